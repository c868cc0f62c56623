/**
 * The rules of a security group in one direction, which AWS calls IP permissions. Several stacks can have rules in one
 * group, so a rule carries a claim, which is a tag, for each stack that needs it.
 */
import { without } from '../../model/collections.js';
import type { Id } from '../../model/id.js';
import { type Direction, isDefaultEgress, type Rule, ruleKey } from '../../model/kinds/security/rules.js';
import { diffSet } from './diff-set.js';

/** A rule as AWS has it. The default rules of a group that does not exist yet have no ids. */
export interface ExistingRule extends Rule {
  id?: Id;
  direction: Direction;
  claims: Record<string, string>;
}

/** What say a resource has over the rules of a group. */
export interface Authority {
  /** The stack's name, and its former one. */
  stacks: string[];
  /**
   * `whole`: the stack's group, where an unclaimed rule is the stack's. `shared`: the stack's group, where it is not.
   * `guest`: someone else's group, where an unclaimed rule is used and never claimed.
   */
  role: 'whole' | 'shared' | 'guest';
  /** Whether a rule that the stack claims is this resource's to give up. By default each is. */
  holdsClaim?(rule: ExistingRule): boolean;
}

interface PermissionDiff {
  added: Rule[];
  /** Wanted rules that exist with another description. */
  reworded: Rule[];
  revoked: ExistingRule[];
  /** No longer wanted, but claimed by another stack too: only the claim goes. */
  released: ExistingRule[];
  kept: ExistingRule[];
  /** Of those that are kept, the ones that must carry the stack's claim. */
  claimed: ExistingRule[];
  /** Neither wanted nor the resource's to remove. */
  foreign: ExistingRule[];
  /** The rules that the resource answers for. They equal the wanted ones exactly when no rule has to change. */
  observed: Rule[];
}

export const isClaimedBy = (stacks: string[], { claims }: ExistingRule): boolean =>
  stacks.some((stack) => Object.hasOwn(claims, stack));

export function diffPermissions(existing: ExistingRule[], wanted: Rule[], authority: Authority): PermissionDiff {
  const { stacks, role, holdsClaim = () => true } = authority;
  const isClaimed = (rule: ExistingRule) => isClaimedBy(stacks, rule);
  const isClaimedByOthers = ({ claims }: ExistingRule) => Object.keys(claims).some((stack) => !stacks.includes(stack));
  const isOursUnclaimed = (rule: ExistingRule) =>
    role === 'whole' || (role === 'shared' && rule.direction === 'egress' && isDefaultEgress(rule));
  const mayKeepAsOurs = (rule: ExistingRule) => role !== 'guest' || isClaimed(rule);
  const mayReword = (rule: ExistingRule) => mayKeepAsOurs(rule) && !isClaimedByOthers(rule);
  const mayDrop = (rule: ExistingRule) =>
    isClaimed(rule) ? holdsClaim(rule) : isOursUnclaimed(rule) && !isClaimedByOthers(rule);
  const needsClaim = (rule: ExistingRule) => isClaimedByOthers(rule) || (mayKeepAsOurs(rule) && !isOursUnclaimed(rule));

  const { added, removed, kept: pairs } = diffSet<Rule, ExistingRule>(existing, wanted, ruleKey);
  const kept = pairs.map((pair) => pair.existing);
  const dropped = removed.filter(mayDrop);
  const isReworded = (old: ExistingRule, rule: Rule) => old.description !== rule.description && mayReword(old);
  return {
    added,
    reworded: pairs.flatMap(({ existing: old, wanted: rule }) => (isReworded(old, rule) ? rule : [])),
    revoked: dropped.filter((rule) => !isClaimedByOthers(rule)),
    released: dropped.filter(isClaimedByOthers),
    kept,
    claimed: kept.filter(needsClaim),
    foreign: without(removed, dropped),
    observed: [
      ...pairs.map(({ existing: old, wanted: rule }) =>
        isReworded(old, rule) ? { ...rule, description: old.description } : rule,
      ),
      ...dropped.map(({ id, direction, claims, ...rule }) => rule),
    ],
  };
}
