/** The weights by which an action divides one target group's requests between that group and its successor. */
import { sortBy, sumBy } from '../../model/collections.js';
import type { Id } from '../../model/id.js';
import type { Forward } from '../../model/kinds/balancing/listeners.js';

type Weights = Forward['forward'];

const HEAVIEST = 999;

export interface Succession {
  stable: Id;
  next: Id;
  /** These two, and every other generation of the group. */
  family: Id[];
}

const weightOf = (weights: Weights, groups: Id[]) =>
  sumBy(weights, ({ targetGroup, weight }) => (groups.includes(targetGroup) ? weight : 0));

const greatestDivisor = (left: number, right: number): number => (right ? greatestDivisor(right, left % right) : left);

const inOrder = (weights: Weights) => sortBy(weights, ({ targetGroup }) => targetGroup);

export const sendsTo = (weights: Weights, { family }: Succession): boolean => weightOf(weights, family) > 0;

/** The successor's percentage of the family's requests. */
export const shareIn = (weights: Weights, { next, family }: Succession): number =>
  (100 * weightOf(weights, [next])) / weightOf(weights, family);

/** The stable group has all of the family's requests, and the weights are the smallest that keep every proportion. */
export function allToStable(weights: Weights, { stable, family }: Succession): Weights {
  const others = weights.filter(({ targetGroup }) => !family.includes(targetGroup));
  const joined = [...others, { targetGroup: stable, weight: weightOf(weights, family) }];
  const divisor = joined.map(({ weight }) => weight).reduce(greatestDivisor);
  return inOrder(joined.map(({ targetGroup, weight }) => ({ targetGroup, weight: weight / divisor })));
}

/** The successor gets at most `percent` of the family's requests, and the other groups keep their shares. */
export function divided(weights: Weights, succession: Succession, percent: number): Weights {
  const smallest = allToStable(weights, succession);
  const scale = Math.max(1, Math.min(100, Math.floor(HEAVIEST / Math.max(...smallest.map(({ weight }) => weight)))));
  const moved = Math.floor((weightOf(smallest, [succession.stable]) * scale * percent) / 100);
  const rest = smallest.map(({ targetGroup, weight }) => ({
    targetGroup,
    weight: weight * scale - (targetGroup === succession.stable ? moved : 0),
  }));
  return inOrder([...rest, { targetGroup: succession.next, weight: moved }]);
}
