/**
 * The priorities that put a resource's rules in order, among themselves and among the rules that others have on the same
 * listener. Others' rules never move, and their order against ours matters only where both can match a request.
 */

import { differs } from '../../model/json.js';
import {
  LAST_PRIORITY,
  type ListenerRule,
  type LiveListener,
  type LiveRule,
  type OthersRule,
} from '../../model/kinds/balancing/listeners.js';
import { hides, mayOverlap } from '../../model/kinds/balancing/overlap.js';
import { type Origins, removedRules } from './listener-rules.js';

const SPACING = 10;

/** Guests start somewhere in this range, each with a spacing of its own, so that two rarely want one priority. */
const GUESTS = { first: 10_000, starts: 20_000, spacings: 89 };

type Present = Pick<LiveListener, 'rules' | 'others' | 'guestNumber'>;

/** The nearest rules of others that a rule has to follow and to precede. */
interface Bounds {
  follows?: OthersRule | undefined;
  precedes?: OthersRule | undefined;
}

interface Placed extends Bounds {
  rule: ListenerRule;
  /** The live rule that it keeps. */
  live?: LiveRule | undefined;
  /** The priority that it has or is created at. 0 where its bounds leave none. */
  priority: number;
}

interface RuleLayout {
  /** Every wanted rule, in order. */
  wanted: Placed[];
  removed: LiveRule[];
  /** If the priorities above do not give the wanted order: new ones for the wanted rules, then for the removed. */
  reordered?: number[];
}

const floorOf = ({ follows }: Bounds) => follows?.priority ?? 0;

const ceilingOf = ({ precedes }: Bounds) => precedes?.priority ?? LAST_PRIORITY + 1;

/** A listener's owner may take requests from its guests. Beyond that, one may take only from a rule that one is ahead of already. */
function mayOvertake(
  { conditions }: ListenerRule,
  other: OthersRule,
  { rules, others, guestNumber }: Present,
): boolean {
  if (guestNumber === undefined && other.owner) return true;
  return [...rules, ...others.filter(({ isLeaving }) => isLeaving)].some(
    (own) =>
      own.priority < other.priority &&
      mayOverlap(own.conditions, conditions) &&
      mayOverlap(own.conditions, other.conditions),
  );
}

/** Which side of someone else's rule a rule has to be on, if that matters. `live` is the rule as it stands. */
function sideOf(rule: ListenerRule, live: LiveRule | undefined, other: OthersRule, present: Present) {
  if (!mayOverlap(rule.conditions, other.conditions)) return undefined;
  const [isHiding, isHidden] = [hides(rule.conditions, other.conditions), hides(other.conditions, rule.conditions)];
  if (live && !differs(live.conditions, rule.conditions)) {
    // Two stacks that apply at once can leave the broad rule ahead of the narrow one.
    const mustYield = isHiding && !isHidden && other.owner && !other.isLeaving;
    return other.priority < live.priority || mustYield ? 'behind' : 'ahead';
  }
  if (isHiding || other.isLeaving || !mayOvertake(rule, other, present)) return 'behind';
  return isHidden ? 'ahead' : undefined;
}

/** What a rule follows, so do all after it. What a rule precedes, so do all before it. */
function withBounds(rules: ListenerRule[], origins: Origins, present: Present): Omit<Placed, 'priority'>[] {
  const sides = rules.map((rule) => present.others.map((other) => sideOf(rule, origins.get(rule), other, present)));
  const firstBehind = present.others.map((_, column) => sides.findIndex((row) => row[column] === 'behind'));
  const lastAhead = present.others.map((_, column) => sides.findLastIndex((row) => row[column] === 'ahead'));
  return rules.map((rule, index) => ({
    rule,
    live: origins.get(rule),
    follows: present.others[firstBehind.findLastIndex((first) => first >= 0 && first <= index)],
    precedes: present.others[lastAhead.findIndex((last) => last >= index)],
  }));
}

class FreePriorities {
  readonly #taken: Set<number>;
  readonly #spacing: number;
  /** Where the first rule goes if nothing binds it. */
  readonly #start: number;
  /** Among others' rules any gap will do. Alone, a rule does better to go last and have all renumbered. */
  readonly #isShared: boolean;

  constructor(own: LiveRule[], { others, guestNumber }: Present) {
    this.#taken = new Set([...own, ...others].map(({ priority }) => priority));
    this.#isShared = others.length > 0;
    this.#spacing = SPACING + (guestNumber === undefined ? 0 : guestNumber % GUESTS.spacings);
    this.#start = guestNumber === undefined ? 0 : GUESTS.first + (guestNumber % GUESTS.starts);
  }

  /** Takes one between the two, and leaves room for `count` rules in all. */
  take(above: number, below: number, count = 1): number | undefined {
    const from = this.#start + count < below ? Math.max(above, this.#start) : above;
    const stride = Math.max(1, Math.min(this.#spacing, Math.floor((below - from) / (count + 1))));
    const spaced = this.#takeFirst(from + stride, below, stride);
    return spaced ?? (this.#isShared ? this.#takeFirst(above + 1, below, 1) : undefined);
  }

  /** Takes one behind every rule that is between the two. */
  takeLast(above: number, below: number): number | undefined {
    return this.take(Math.max(above, ...[...this.#taken].filter((priority) => priority < below)), below);
  }

  #takeFirst(from: number, below: number, stride: number): number | undefined {
    for (let priority = from; priority < below; priority += stride) {
      if (this.#taken.has(priority)) continue;
      this.#taken.add(priority);
      return priority;
    }
    return undefined;
  }
}

/** Ascending priorities within the bounds, with 0 for a rule that finds none. */
function renumber(rules: Bounds[], free: FreePriorities): number[] {
  let previous = 0;
  return rules.map((one, index) => {
    const count = rules.slice(index).filter(({ precedes }) => precedes === one.precedes).length;
    const priority = free.take(Math.max(previous, floorOf(one)), ceilingOf(one), count);
    previous = priority ?? previous;
    return priority ?? 0;
  });
}

export function layOutRules(present: Present, rules: ListenerRule[], origins: Origins): RuleLayout {
  const { others } = present;
  const removed = removedRules(present.rules, origins);
  const free = new FreePriorities(present.rules, present);

  let previous = 0;
  const wanted = withBounds(rules, origins, present).map((one, index, all): Placed => {
    const [floor, ceiling] = [floorOf(one), ceilingOf(one)];
    const next = all.slice(index + 1).find(({ live }) => live)?.live?.priority ?? ceiling;
    // A new rule goes into its place if there is room, or else behind the other rules, where it takes none of their traffic.
    previous =
      one.live?.priority ??
      free.take(Math.max(previous, floor), Math.min(next, ceiling)) ??
      free.takeLast(floor, ceiling) ??
      free.take(floor, ceiling) ??
      0;
    return { ...one, priority: previous };
  });
  const isInPlace = (one: Placed, index: number) =>
    one.priority > Math.max(wanted[index - 1]?.priority ?? 0, floorOf(one)) && one.priority < ceilingOf(one);
  if (wanted.every(isInPlace)) return { wanted, removed };

  // The removed rules move too, or a broad one could come to stand before a narrow one that stays.
  const leaving = removed.map(({ conditions, priority }) => ({
    follows: others.findLast((other) => other.priority < priority && mayOverlap(other.conditions, conditions)),
  }));
  const reordered = renumber([...wanted, ...leaving], free);
  // One call may swap priorities, so where the bounds are tight the rules can take each other's.
  const isTight = reordered.includes(0);
  return {
    wanted,
    removed,
    reordered: isTight ? renumber([...wanted, ...leaving], new FreePriorities([], present)) : reordered,
  };
}
