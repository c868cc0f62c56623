/** Brings a group's rules, and the stack's claims on them, to what one resource wants. */
import { without } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { DIRECTIONS, type Direction, groupsNamedIn } from '../../../model/kinds/security/rules.js';
import { claimTag, toRecord } from '../../../model/ownership.js';
import { toAwsTags } from '../../../model/tags.js';
import type { Draft } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { type Authority, diffPermissions, type ExistingRule, isClaimedBy } from '../../sets/ip-permissions.js';
import type { Turnover } from './quota.js';
import type { RuleSets } from './rules.js';
import { addAndRevoke, idsOf, reword } from './steps.js';

/** A group as one resource sees it. */
export interface GroupView extends Authority {
  group: Id;
  /** Every rule in the group. */
  rules: ExistingRule[];
}

export function diffRules(view: GroupView, wanted: RuleSets, direction: Direction) {
  const present = view.rules.filter((rule) => rule.direction === direction);
  return { direction, present, ...diffPermissions(present, wanted[direction], view) };
}

export const observeRules = (view: GroupView, wanted: RuleSets): RuleSets => ({
  ingress: diffRules(view, wanted, 'ingress').observed,
  egress: diffRules(view, wanted, 'egress').observed,
});

export function dropClaims(rules: ExistingRule[], stacks: string[], steps: Drafter, after?: Draft): void {
  const claimed = rules.filter((rule) => isClaimedBy(stacks, rule));
  if (claimed.length === 0) return;
  const input = { Resources: idsOf(claimed), Tags: stacks.map((stack) => ({ Key: claimTag(stack) })) };
  const relations = { stage: 'close' as const, touches: groupsNamedIn(claimed), after: [after] };
  steps.call('give up the claim on rules', 'ec2:DeleteTags', input, relations);
}

/** `earlier` gives what the resources that get the group's free room first add and revoke there. */
export function changeRules(
  view: GroupView,
  wanted: RuleSets,
  steps: Drafter<'SecurityGroup' | 'SecurityGroupRules'>,
  earlier?: (direction: Direction) => Turnover[],
): void {
  const { group, role, stacks } = view;
  const { name } = steps.graph.desired.stack;
  const record = role === 'guest' ? toRecord(steps.tags) : steps.node.address;
  const claim = { [claimTag(name)]: record };

  for (const direction of DIRECTIONS) {
    const diff = diffRules(view, wanted, direction);
    const unclaimed = diff.claimed.filter(({ claims }) => claims[name] !== record);
    const tagging = { Resources: idsOf(unclaimed), Tags: toAwsTags(claim) };
    const claiming = unclaimed.length > 0 ? steps.call('claim rules', 'ec2:CreateTags', tagging) : undefined;
    dropClaims(diff.kept, without(stacks, [name]), steps, claiming);
    steps.changing(direction, () => {
      const changes = { ...diff, group, claim: role === 'whole' ? undefined : claim };
      dropClaims(diff.released, stacks, steps);
      reword(changes, diff.reworded, steps);
      addAndRevoke(changes, steps, earlier?.(direction));
    });
  }
}
