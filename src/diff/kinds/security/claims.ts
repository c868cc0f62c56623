/** Which of a group's rules are a resource's to change. A rule carries one claim tag for each stack that needs it. */
import { stackNames } from '../../../model/desired.js';
import { DIRECTIONS, type Direction, type LiveRule, type Rule, ruleKey } from '../../../model/kinds/security/rules.js';
import { claimTag, toRecord } from '../../../model/ownership.js';
import { toAwsTags } from '../../../model/tags.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Scope } from '../../contract/scope.js';
import { diffSet } from '../../sets/diff-set.js';
import { isDefaultEgress, isGroupPeer, type RuleSets, toPermission } from './rules.js';
import { draftRuleChanges } from './steps.js';

const REWORD = {
  ingress: 'ec2:UpdateSecurityGroupRuleDescriptionsIngress',
  egress: 'ec2:UpdateSecurityGroupRuleDescriptionsEgress',
} as const;

export interface RuleHolding {
  group: string;
  /** Every rule in the group. */
  live: LiveRule[];
  /**
   * `whole`: the stack's group, where an unclaimed rule is the stack's. `shared`: the stack's group, where it is not.
   * `guest`: someone else's group, where an unclaimed rule is used and never claimed.
   */
  tenure: 'whole' | 'shared' | 'guest';
  /** For a guest: whether a rule that the stack claims is this resource's to give up. */
  isMine?(rule: LiveRule): boolean;
}

function judge({ tenure, isMine }: RuleHolding, scope: Scope) {
  const stacks = stackNames(scope.graph.desired.stack);
  const isClaimed = ({ claims }: LiveRule) => stacks.some((stack) => Object.hasOwn(claims, stack));
  const isShared = ({ claims }: LiveRule) => Object.keys(claims).some((stack) => !stacks.includes(stack));
  const isInnate = (rule: LiveRule) =>
    tenure === 'whole' || (tenure === 'shared' && rule.direction === 'egress' && isDefaultEgress(rule));
  return {
    isShared,
    /** Nobody else needs it or made it. */
    isOnlyOurs: (rule: LiveRule) => !isShared(rule) && (isClaimed(rule) || isInnate(rule) || tenure === 'shared'),
    isOursToDrop: (rule: LiveRule) => (isClaimed(rule) ? (isMine?.(rule) ?? true) : isInnate(rule) && !isShared(rule)),
    needsClaim: (rule: LiveRule) => isShared(rule) || (!isInnate(rule) && (tenure === 'shared' || isClaimed(rule))),
  };
}

function compare(holding: RuleHolding, wanted: RuleSets, direction: Direction, scope: Scope) {
  const { isShared, isOnlyOurs, isOursToDrop, needsClaim } = judge(holding, scope);
  const present = holding.live.filter((rule) => rule.direction === direction);
  const { added, removed, kept } = diffSet<Rule, LiveRule>(present, wanted[direction], ruleKey);
  return { isShared, isOnlyOurs, needsClaim, present, added, kept, dropped: removed.filter(isOursToDrop) };
}

/** The rules that the resource answers for, as they are now. */
export function observeRules(holding: RuleHolding, wanted: RuleSets, scope: Scope): RuleSets {
  const observed = (direction: Direction) => {
    const { kept, dropped, isOnlyOurs } = compare(holding, wanted, direction, scope);
    const asKept = kept.map(({ existing, wanted: rule }) =>
      isOnlyOurs(existing) ? { ...rule, description: existing.description } : rule,
    );
    return [...asKept, ...dropped.map(({ id, claims, direction: _, ...rule }) => rule)];
  };
  return { ingress: observed('ingress'), egress: observed('egress') };
}

/** The rules that the resource neither wants nor answers for. */
export const othersRules = (holding: RuleHolding, wanted: RuleSets, scope: Scope): LiveRule[] =>
  DIRECTIONS.flatMap((direction) => {
    const { present, kept, dropped } = compare(holding, wanted, direction, scope);
    const ours = new Set([...dropped, ...kept.map(({ existing }) => existing)]);
    return present.filter((rule) => !ours.has(rule));
  });

export function dropClaims(rules: LiveRule[], stacks: string[], steps: Drafter) {
  const claimed = rules.filter(({ claims }) => stacks.some((stack) => Object.hasOwn(claims, stack)));
  if (claimed.length === 0) return undefined;
  const input = { Resources: claimed.map(({ id }) => id), Tags: stacks.map((stack) => ({ Key: claimTag(stack) })) };
  const touches = claimed.map(({ peer }) => peer).filter(isGroupPeer);
  return steps.call('give up the claim on rules', 'ec2:DeleteTags', input, { stage: 'close', touches });
}

export function syncRules(holding: RuleHolding, wanted: RuleSets, steps: Drafter): void {
  const { group, tenure } = holding;
  const stacks = stackNames(steps.graph.desired.stack);
  const [stack = '', ...formerNames] = stacks;
  const record = tenure === 'guest' ? toRecord(steps.tags) : steps.node.address;
  const claim = { [claimTag(stack)]: record };

  for (const direction of DIRECTIONS) {
    const { present, added, kept, dropped, ...verdicts } = compare(holding, wanted, direction, steps);
    const staying = kept.map(({ existing }) => existing);
    const unclaimed = staying.filter((rule) => verdicts.needsClaim(rule) && rule.claims[stack] !== record);
    const tagging = { Resources: unclaimed.map(({ id }) => id), Tags: toAwsTags(claim) };
    const claiming = unclaimed.length > 0 ? steps.call('claim rules', 'ec2:CreateTags', tagging) : undefined;
    Object.assign(dropClaims(staying, formerNames, steps) ?? {}, { after: [claiming] });
    dropClaims(dropped.filter(verdicts.isShared), stacks, steps);

    const reworded = kept.filter(
      (pair) => pair.existing.description !== pair.wanted.description && verdicts.isOnlyOurs(pair.existing),
    );
    if (reworded.length > 0) {
      const input = { GroupId: group, IpPermissions: reworded.map((pair) => toPermission(pair.wanted)) };
      steps.call('change the descriptions of rules', REWORD[direction], input);
    }
    const revoked = dropped.filter((rule) => !verdicts.isShared(rule));
    draftRuleChanges(
      { group, direction, present, added, revoked, claim: tenure === 'whole' ? undefined : claim },
      steps,
    );
  }
}
