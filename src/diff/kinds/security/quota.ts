/** The order in which rules come and go, so that a group stays within its quota. */
import { isIpv6, leadingBits, looksLikeAddress } from '../../../model/cidr.js';
import { sortBy, without } from '../../../model/collections.js';
import { isPrefixList } from '../../../model/id.js';
import type { Direction, Rule } from '../../../model/kinds/security/rules.js';
import type { Scope } from '../../contract/scope.js';
import type { ExistingRule } from '../../sets/ip-permissions.js';
import { sizeOfList } from '../network/list-sizes.js';

export const RULE_QUOTA = 60;
/** A full group changes one rule at a time, or as many as it takes to be done in this many rounds. */
const MOST_ROUNDS = 60;

/** What one resource adds to a group and revokes there, in one direction. */
export interface Turnover {
  direction: Direction;
  /** Every rule that the group has in this direction. */
  present: ExistingRule[];
  added: Rule[];
  revoked: ExistingRule[];
}

/** The rules of one call. With `isUnrelated`, they make room for later rules, none of which takes their traffic. */
type Batch = { added: Rule[] } | { revoked: ExistingRule[]; isUnrelated: boolean };

const remainingAfter = ({ present, revoked, added }: Turnover): Rule[] => [...without(present, revoked), ...added];

/** Two peers overlap if the key of one starts with that of the other. */
function overlapKey({ peer }: Rule): string {
  if (looksLikeAddress(peer)) return leadingBits(peer);
  return isPrefixList(peer) ? 'l' : 'g';
}

const startsOf = (key: string) => Array.from(key, (_, index) => key.slice(0, index + 1));

/**
 * For each old rule, the position of its last successor among the `added`, or -1. A new rule succeeds an old one if their
 * peers overlap or are both groups or both lists, since it may then take the old one's traffic. An index spares trying every pair.
 */
export function lastSuccessors(old: Rule[], added: Rule[]): Map<Rule, number> {
  const lastWith = new Map<string, number>();
  const lastWithin = new Map<string, number>();
  for (const [position, key] of added.map(overlapKey).entries()) {
    lastWith.set(key, position);
    for (const start of startsOf(key)) lastWithin.set(start, position);
  }
  const lastOverlapping = (key: string) =>
    Math.max(lastWithin.get(key) ?? -1, ...startsOf(key).map((start) => lastWith.get(start) ?? -1));
  return new Map(old.map((rule) => [rule, lastOverlapping(overlapKey(rule))]));
}

/**
 * The quota is per address family. A rule that names a group counts in both, and one that names a prefix list counts
 * as all the entries that the list has room for. Gives the use after each rule.
 */
export function runningUse(rules: { peer: string }[], scope: Scope): number[] {
  let [ipv4, ipv6] = [0, 0];
  return rules.map(({ peer }) => {
    const list = sizeOfList(peer, scope);
    const isOfIpv6 = list?.isIpv6 ?? isIpv6(peer);
    if (!isOfIpv6) ipv4 += list?.weight ?? 1;
    if (isOfIpv6 || !(list || looksLikeAddress(peer))) ipv6 += list?.weight ?? 1;
    return Math.max(ipv4, ipv6);
  });
}

/** AWS's default, unless the group's use before or after the plan shows that the account has more. */
function quotaOf(own: Turnover, earlier: Turnover[], scope: Scope): number {
  const useOf = (rules: Rule[]) => runningUse(rules, scope).at(-1) ?? 0;
  const all = [own, ...earlier];
  const [added, revoked] = [all.flatMap((one) => one.added), all.flatMap((one) => one.revoked)];
  const finalUse = useOf(remainingAfter({ ...own, added, revoked }));
  if (finalUse > RULE_QUOTA)
    scope.warn(`${finalUse} ${own.direction} rules are more than AWS's default quota of ${RULE_QUOTA} a group.`);
  return Math.max(RULE_QUOTA, useOf(own.present), finalUse);
}

/**
 * Adds, then revokes. Where that would pass the quota, the two alternate, and rules with a successor go last. The steps
 * of the `earlier` resources may run at any time, so their new rules take room throughout.
 */
export function inBatches(own: Turnover, earlier: Turnover[], scope: Scope): Batch[] {
  const { present, added, revoked } = own;
  if (added.length === 0) return revoked.length > 0 ? [{ revoked, isUnrelated: false }] : [];
  const quota = quotaOf(own, earlier, scope);
  const pending = [...added];
  const successors = revoked.length > 0 ? lastSuccessors(revoked, added) : undefined;
  const awaitsSuccessor = (old: Rule) => (successors?.get(old) ?? -1) >= added.length - pending.length;
  const fewest = Math.max(1, Math.ceil(revoked.length / MOST_ROUNDS));
  const batches: Batch[] = [];
  let rules: Rule[] = [...present, ...earlier.flatMap((one) => one.added)];
  let leaving = revoked;

  while (true) {
    const fitting = runningUse([...rules, ...pending], scope).filter((use) => use <= quota);
    const coming = pending.splice(0, leaving.length > 0 ? fitting.length - rules.length : pending.length);
    if (coming.length > 0) batches.push({ added: coming });
    if (pending.length === 0) break;

    leaving = sortBy(leaving, (rule) => Number(awaitsSuccessor(rule)));
    const going = leaving.splice(0, Math.max(fewest, Math.min(coming.length, pending.length)));
    batches.push({ revoked: going, isUnrelated: !going.some(awaitsSuccessor) });
    rules = [...without(rules, going), ...coming];
  }
  return leaving.length > 0 ? [...batches, { revoked: leaving, isUnrelated: false }] : batches;
}
