import { addressOf } from '../../../model/address.js';
import { BLANK } from '../../../model/id.js';
import { PLAIN_LIFECYCLE } from '../../../model/kind.js';
import { natGateway as model } from '../../../model/kinds/network/nat-gateway.js';
import { writeSettings } from '../../../model/setting.js';
import { internetOf } from '../../../model/snapshot.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import { tagSpecifications } from '../../contract/tags.js';
import { resolveAddress } from './exclusive.js';
import { requireGateway } from './requirements.js';

const ownAddressOf = (gateway: string) => addressOf('ElasticIp', gateway);

export const natGateway: KindDiff<'NatGateway'> = {
  ownership: ec2Tags,

  companions({ kind, name, address, spec: { elasticIp, tags, lifecycle } }) {
    if (elasticIp || lifecycle.ignore.includes('elasticIp')) return [];
    const renamedFrom = lifecycle.renamedFrom && addressOf(kind, lifecycle.renamedFrom);
    const spec = { tags, lifecycle: { ...PLAIN_LIFECYCLE, onRemove: lifecycle.onRemove, renamedFrom } };
    return [{ kind: 'ElasticIp', name: `${name}-nat`, address: ownAddressOf(address), spec }];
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
    steps.call('create', 'ec2:CreateNatGateway', input, {
      produces: steps.id,
      uses: [internetOf(vpc)],
      takes: elasticIp ? [elasticIp] : [],
    });
    return {};
  },

  update(_, __, steps) {
    const { id, live } = steps;
    if (live?.facts.phase === 'available') return;
    steps.wait(
      'wait until it is available',
      'natGatewayState',
      { gateway: id, state: 'available' },
      { readies: [id], keep: live ? undefined : 'required' },
    );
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
    steps.wait(
      'wait until it is deleted',
      'natGatewayState',
      { gateway: id, state: 'deleted' },
      { after: [deleted], keep: deleted && 'required' },
    );
  },

  show: () => ({ vpc: undefined }),
};
