import type { Id } from '../../../model/id.js';
import { internetOf } from '../../../model/snapshot.js';
import type { Drafter } from '../../contract/drafter.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import { tagSpecifications } from '../../contract/tags.js';
import { drawInternetGateway } from './drawing.js';
import { othersGateway } from './requirements.js';

function attach(vpc: Id, steps: Drafter<'InternetGateway'>): void {
  const rival = steps.graph.declaredOf('InternetGateway').find((one) => one !== steps.node && one.wanted?.vpc === vpc);
  const taken = rival?.address ?? othersGateway(vpc, steps);
  if (taken) steps.refuse('', `${steps.label(vpc)} already has ${taken}.`, 'A VPC takes one gateway.');
  const input = { InternetGatewayId: steps.id, VpcId: vpc };
  steps.call(`attach to ${steps.label(vpc)}`, 'ec2:AttachInternetGateway', input, {
    readies: [steps.id, internetOf(vpc)],
    occupies: [internetOf(vpc)],
  });
}

export const internetGateway: KindDiff<'InternetGateway'> = {
  sharing: 'network',
  ownership: ec2Tags,

  resolve: (_, scope) => ({ vpc: scope.vpc }),

  // A detached gateway suits any VPC. Moving an attached one would cut the old VPC off before the new one is served.
  observe: ({ fields }, { vpc }) => (fields.vpc ? fields : { vpc, state: 'detached' }),

  // An abandoned run may have left a detached gateway, which must not replace the one that the VPC has.
  forces: ({ fields }, { vpc }, { node }) =>
    !fields.vpc && node.candidates.some((other) => other.fields.vpc === vpc) ? ['vpc'] : [],

  create(_, steps) {
    steps.create('ec2:CreateInternetGateway', { TagSpecifications: tagSpecifications(steps.tags, 'internet-gateway') });
    return { state: 'detached' };
  },

  update({ state }, { vpc }, steps) {
    if (vpc && state === 'detached') steps.changing('state', () => attach(vpc, steps));
  },

  delete({ id, fields: { vpc } }, steps) {
    // A successor is attached only once this gateway is detached, so the routes cannot move to it first.
    const hasSuccessor = steps.graph
      .declaredOf('InternetGateway')
      .some((one) => !one.current?.fields.vpc && one.wanted?.vpc === vpc);
    if (vpc) {
      const relations = { deletes: [...(hasSuccessor ? [] : [id]), internetOf(vpc)], frees: [internetOf(vpc)] };
      steps.call('detach', 'ec2:DetachInternetGateway', { InternetGatewayId: id, VpcId: vpc }, relations);
    }
    steps.delete('ec2:DeleteInternetGateway', { InternetGatewayId: id });
  },

  draw: drawInternetGateway,
};
