import { defineSlot } from '../../contract/keys.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import { tagSpecifications } from '../../contract/tags.js';

const gatewayOf = defineSlot('the egress-only gateway of');

const ONLY_ONE = 'A VPC takes one egress-only gateway.';

export const egressOnlyGateway: KindDiff<'EgressOnlyGateway'> = {
  sharing: 'network',
  ownership: ec2Tags,

  resolve(_, scope) {
    const { vpc } = scope;
    scope.claim(gatewayOf(vpc), '', (rival) => `${scope.label(vpc)} already has ${rival}.`, ONLY_ONE);
    return { vpc };
  },

  create({ vpc }, steps) {
    const taken = steps.withId('Vpc', vpc)?.live && steps.check('egressOnlyGateway', vpc);
    if (taken && !steps.graph.withId(taken)) steps.refuse('', `${steps.label(vpc)} already has ${taken}.`, ONLY_ONE);
    const input = { VpcId: vpc, TagSpecifications: tagSpecifications(steps.tags, 'egress-only-internet-gateway') };
    steps.create('ec2:CreateEgressOnlyInternetGateway', input, { occupies: [gatewayOf(vpc)] });
    return {};
  },

  delete({ id, fields: { vpc } }, steps) {
    // A successor in the same VPC can only be made afterwards, so the routes cannot move first.
    const goesFirst = steps.graph
      .declaredOf('EgressOnlyGateway')
      .some(({ current, wanted }) => !current && wanted?.vpc === vpc);
    steps.delete(
      'ec2:DeleteEgressOnlyInternetGateway',
      { EgressOnlyInternetGatewayId: id },
      {
        frees: [gatewayOf(vpc)],
        ...(goesFirst && { deletes: [], hazards: { downtime: 'cuts the way out until its successor exists' } }),
      },
    );
  },

  // Only routes show it, and one that is deleted turns them into blackholes.
  draw() {},
};
