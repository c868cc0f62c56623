import { internetOf } from '../../../model/snapshot.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import { tagSpecifications } from '../../contract/tags.js';
import { othersGateway } from './requirements.js';

export const internetGateway: KindDiff<'InternetGateway'> = {
  ownership: ec2Tags,
  isUnchecked: true,

  resolve: (_, scope) => ({ vpc: scope.vpc }),

  // One that is not attached yet can be kept. Moving an attached one would cut the old VPC off before the new is served.
  observe: ({ fields }, { vpc }) => (fields.vpc ? fields : { vpc, state: 'detached' }),

  // One that was made for another VPC, in a run that was then taken back, must not oust the one that serves.
  forces: ({ fields }, { vpc }, { node }) =>
    !fields.vpc && node.candidates.some((other) => other.fields.vpc === vpc) ? ['vpc'] : [],

  create(_, steps) {
    const TagSpecifications = tagSpecifications(steps.tags, 'internet-gateway');
    steps.call('create', 'ec2:CreateInternetGateway', { TagSpecifications }, { produces: steps.id });
    return { state: 'detached' };
  },

  update(existing, { vpc = '' }, steps) {
    if (existing.state !== 'detached') return;
    const rival = steps.graph
      .declaredOf('InternetGateway')
      .find((one) => one !== steps.node && one.wanted?.vpc === vpc);
    const taken = rival?.address ?? othersGateway(vpc, steps);
    if (taken) steps.refuse('', `${steps.label(vpc)} already has ${taken}.`, 'A VPC takes one gateway.');
    const input = { InternetGatewayId: steps.id, VpcId: vpc };
    const slot = internetOf(vpc);
    steps.call(`attach to ${steps.label(vpc)}`, 'ec2:AttachInternetGateway', input, {
      readies: [steps.id, slot],
      occupies: [slot],
    });
  },

  delete({ id, fields: { vpc } }, steps) {
    // Routes move to a successor only once it is attached, so then they cannot move first.
    const hasSuccessor = steps.graph
      .declaredOf('InternetGateway')
      .some((one) => !one.current?.fields.vpc && one.wanted?.vpc === vpc);
    const detached = vpc
      ? steps.call(
          'detach',
          'ec2:DetachInternetGateway',
          { InternetGatewayId: id, VpcId: vpc },
          { deletes: [...(hasSuccessor ? [] : [id]), internetOf(vpc)], frees: [internetOf(vpc)] },
        )
      : undefined;
    steps.call('delete', 'ec2:DeleteInternetGateway', { InternetGatewayId: id }, { deletes: [id], after: [detached] });
  },
};
