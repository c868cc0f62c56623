import { addressOf } from '../../../model/address.js';
import { BLANK } from '../../../model/id.js';
import { natGateway as model } from '../../../model/kinds/network/nat-gateway.js';
import { writeSettings } from '../../../model/setting.js';
import { internetOf } from '../../../model/snapshot.js';
import { companionSpec } from '../../contract/declaring.js';
import { completing, type Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import { tagSpecifications } from '../../contract/tags.js';
import { drawNatGateway } from './drawing.js';
import { resolveAddress } from './exclusive.js';
import { requireGateway } from './requirements.js';

const ownAddressOf = (gateway: string) => addressOf('ElasticIp', gateway);

const awaitState = (state: 'available' | 'deleted', steps: Drafter, relations: Relations) =>
  steps.wait(`wait until it is ${state}`, 'natGatewayState', { gateway: steps.id, state }, relations);

export const natGateway: KindDiff<'NatGateway'> = {
  sharing: 'network',
  ownership: ec2Tags,

  companions({ kind, name, address, spec }) {
    if (spec.elasticIp || spec.lifecycle.ignore.includes('elasticIp')) return [];
    return [
      { kind: 'ElasticIp', name: `${name}-nat`, address: ownAddressOf(address), spec: companionSpec(kind, spec) },
    ];
  },

  resolve(spec, scope) {
    const subnet = scope.one(spec.subnet);
    const elasticIp = spec.elasticIp
      ? resolveAddress(spec.elasticIp, scope)
      : scope.graph.at(ownAddressOf(scope.node.address))?.id;
    return { vpc: subnet.fields?.vpc ?? BLANK, subnet: subnet.id, elasticIp };
  },

  create(wanted, steps) {
    const { vpc, subnet, elasticIp } = wanted;
    if (elasticIp) requireGateway(vpc, steps);
    const input = {
      ...writeSettings(model.fields, wanted),
      SubnetId: subnet,
      AllocationId: elasticIp,
      ConnectivityType: elasticIp ? undefined : ('private' as const),
      TagSpecifications: tagSpecifications(steps.tags, 'natgateway'),
    };
    steps.create('ec2:CreateNatGateway', input, { uses: [internetOf(vpc)], takes: elasticIp ? [elasticIp] : [] });
    return {};
  },

  update(_, __, steps) {
    const { id, live } = steps;
    if (live?.facts.phase !== 'available')
      awaitState('available', steps, { readies: [id], keep: live ? undefined : 'required' });
  },

  delete({ id, fields, isGoing }, steps) {
    // A successor that needs this gateway's address can only be made afterwards, so the routes cannot move first.
    const goesFirst = steps.graph
      .declaredOf('NatGateway')
      .some(({ wanted }) => fields.elasticIp && wanted?.elasticIp === fields.elasticIp);
    const relations = goesFirst
      ? { hazards: { downtime: 'cuts the way out until its successor has the address' } }
      : { deletes: [id] };
    const deleted = isGoing ? undefined : steps.call('delete', 'ec2:DeleteNatGateway', { NatGatewayId: id }, relations);
    awaitState('deleted', steps, completing(deleted));
  },

  hidden: ['vpc'],

  draw: drawNatGateway,
};
