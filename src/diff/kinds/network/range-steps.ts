/** The steps by which a range joins or leaves a VPC or a subnet. AWS finishes each call a moment later. */
import type { Id } from '../../../model/id.js';
import { IPV6, type RangeAssociation, rangeIn } from '../../../model/kinds/network/ranges.js';
import { placeholder } from '../../../model/placeholder.js';
import { completing, type Draft, type Relations } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Node } from '../../contract/graph.js';

type Steps = Drafter<'Vpc'> | Drafter<'Subnet'>;

export const describeRange = (range: string): string => (range === IPV6 ? 'IPv6 range' : `range ${range}`);

/** The placeholder for a new range's association. */
export const newAssociation = ({ address }: Node, range: string): Id => placeholder(`${address}/${range}/association`);

function awaitRange(
  association: Id,
  range: string,
  state: 'associated' | 'disassociated',
  steps: Steps,
  relations: Relations,
) {
  const summary = `wait until its ${describeRange(range)} is ${state}`;
  return steps.wait(summary, 'rangeState', { kind: steps.node.kind, id: steps.id, association, state }, relations);
}

/** Whatever uses the VPC or the subnet waits too, if the range is its IPv6 one. */
export function awaitJoining(association: Id, range: string, steps: Steps, relations: Relations = {}): Draft {
  const readies = [rangeIn(steps.id, range), ...(range === IPV6 ? [steps.id] : []), ...(relations.readies ?? [])];
  return awaitRange(association, range, 'associated', steps, { ...relations, readies });
}

/** Returns the wait for its end, which gets `ended`. A range that is leaving already needs nothing more. */
export function removeRange(
  { id, range, cidr, state }: RangeAssociation,
  steps: Steps,
  ended: Relations,
  after?: Draft,
): Draft {
  if (state === 'disassociating') return awaitRange(id, range, 'disassociated', steps, ended);
  const joined = state === 'associating' ? awaitRange(id, range, 'associated', steps, {}) : undefined;
  const isVpcs = steps.node.kind === 'Vpc';
  const call = steps.call(
    `give up its ${describeRange(range)}`,
    isVpcs ? 'ec2:DisassociateVpcCidrBlock' : 'ec2:DisassociateSubnetCidrBlock',
    { AssociationId: id },
    {
      after: [joined, after],
      deletes: [rangeIn(steps.id, range)],
      ifHeld: { at: range === IPV6 ? '/spec/ipv6' : '/spec/secondaryCidrs', noun: `Its ${describeRange(range)}` },
      hazards: {
        'address-change': isVpcs && range === IPV6 && `gives ${cidr ?? 'its IPv6 range'} back to AWS for good`,
      },
    },
  );
  return awaitRange(id, range, 'disassociated', steps, { ...ended, ...completing(call) });
}
