/**
 * The rules of one listener: which live rule each wanted one comes from.
 * Rules are known by their conditions, so a change of those is usually a new rule and a deletion. It is an edit in
 * place where that keeps a login or a transform, or saves room.
 */

import { groupBy } from '../../model/collections.js';
import { canonicalJson, differs, mapStrings } from '../../model/json.js';
import type { ListenerRule, LiveRule } from '../../model/kinds/balancing/listeners.js';
import { covers, mayOverlap, valuesBySubject } from '../../model/kinds/balancing/overlap.js';
import { diffSet } from './diff-set.js';

/** For each wanted rule that is not new, the live rule that becomes it. */
export type Origins = ReadonlyMap<ListenerRule, LiveRule>;

/** Picks what a live rule is to become, among the new rules that could take its place. */
type Choice = (live: LiveRule, candidates: ListenerRule[]) => ListenerRule | undefined;

export function removedRules(existing: LiveRule[], origins: Origins): LiveRule[] {
  const kept = new Set([...origins.values()].map(({ arn }) => arn));
  return existing.filter(({ arn }) => !kept.has(arn));
}

/** Groups the rules that are not paired yet by their anchor: the live side of the last paired rule before them. */
function gapsIn<Rule>(rules: Rule[], anchorOf: (rule: Rule) => LiveRule | undefined) {
  let last: LiveRule | undefined;
  const gaps = groupBy(rules, (rule) => {
    last = anchorOf(rule) ?? last;
    return last;
  });
  return new Map([...gaps].map(([anchor, members]) => [anchor, members.filter((rule) => !anchorOf(rule))]));
}

/** An edit cannot also move a rule, so only rules in the same place pair up, and in their order. */
function withEdits(origins: Origins, existing: LiveRule[], wanted: ListenerRule[], choose: Choice): Origins {
  const kept = new Set(origins.values());
  const newRules = gapsIn(wanted, (rule) => origins.get(rule));
  const result = new Map(origins);
  for (const [anchor, leaving] of gapsIn(existing, (live) => (kept.has(live) ? live : undefined))) {
    let candidates = newRules.get(anchor) ?? [];
    for (const live of leaving) {
      const chosen = choose(live, candidates);
      if (!chosen) continue;
      result.set(chosen, live);
      candidates = candidates.slice(candidates.indexOf(chosen) + 1);
    }
  }
  return result;
}

/** Edits come after creations, so a new rule would for a moment catch the requests of an edited one before it. */
function withoutOvertaken(origins: Origins, wanted: ListenerRule[]): Origins {
  const result = new Map(origins);
  const created: ListenerRule[] = [];
  for (const rule of wanted.toReversed()) {
    const live = origins.get(rule);
    const gains = live && differs(live.conditions, rule.conditions) && !covers(live.conditions, rule.conditions);
    if (gains && created.some((later) => mayOverlap(rule.conditions, later.conditions))) result.delete(rule);
    if (!result.has(rule)) created.push(rule);
  }
  return result;
}

interface Matching {
  /** The load balancer's quota has no room for a new rule beside the old one, so any rule may be edited in place. */
  isShortOfRoom?: boolean;
  /** Gives a target group and its successor the same name, so that they count as one. */
  nameOf?(group: string): string;
}

export function findOrigins(
  existing: LiveRule[],
  wanted: ListenerRule[],
  { isShortOfRoom = false, nameOf = (group) => group }: Matching = {},
): Origins {
  const actionKey = ({ action }: ListenerRule) => canonicalJson(mapStrings(action, nameOf));
  const subjectsOf = ({ conditions }: ListenerRule) => [...valuesBySubject(conditions).keys()].sort().join();
  const actingAlike = (live: LiveRule, rules: ListenerRule[]) =>
    rules.filter((rule) => actionKey(rule) === actionKey(live));

  // A login on the wrong rule would lock its users out, so the likeness has to single one out.
  const byLikeness: Choice = (live, candidates) => {
    if (!live.extras?.logins && !live.extras?.transforms) return undefined;
    const near = candidates.filter(
      (rule) => subjectsOf(rule) === subjectsOf(live) && mayOverlap(rule.conditions, live.conditions),
    );
    const likeliest = [actingAlike(live, near), near, actingAlike(live, candidates)].find(({ length }) => length > 0);
    return likeliest?.length === 1 ? likeliest[0] : undefined;
  };
  const byPlace: Choice = (live, candidates) =>
    live.extras?.logins || live.extras?.transforms ? undefined : (actingAlike(live, candidates)[0] ?? candidates[0]);

  const { kept } = diffSet<ListenerRule, LiveRule>(existing, wanted, ({ conditions }) => canonicalJson(conditions));
  const alike = withEdits(new Map(kept.map((pair) => [pair.wanted, pair.existing])), existing, wanted, byLikeness);
  return withoutOvertaken(isShortOfRoom ? withEdits(alike, existing, wanted, byPlace) : alike, wanted);
}
