/** Both sides of a canary keep their capacity, so a schedule that could shrink one does not run until the end. */
import { sortedSetBy } from '../../../../model/collections.js';
import { canShrink, type SizeSchedule, schedulePart } from '../../../../model/kinds/pools/schedules.js';
import { isRecorded } from '../../../../model/ownership.js';
import type { PoolFields } from '../pool.js';
import { observeSchedules } from '../schedules.js';
import type { Canary } from './canary.js';

/** The schedules that the new pool gets only at its promotion. */
export const heldBackBy = ({ capacity }: Canary, { schedules = [] }: PoolFields): SizeSchedule[] =>
  schedules.filter((one) => canShrink(one, capacity.count));

/** The schedules that the old pool has, and has to do without. */
export const threatsTo = ({ stable, stops }: Canary): SizeSchedule[] =>
  stops.length > 0 ? observeSchedules(stable).filter((one) => canShrink(one, stable.facts.capacity.count)) : [];

/** Only the manifest remembers those that an earlier run has taken from the old pool. */
export function schedulesToGiveBack(canary: Canary, { schedules = [] }: PoolFields): SizeSchedule[] {
  const live = observeSchedules(canary.stable).map(({ name }) => name);
  const taken = schedules.filter(
    (one) => isRecorded(canary.stable.tags, schedulePart(one)) && !live.includes(one.name),
  );
  return sortedSetBy([...threatsTo(canary), ...taken], ({ name }) => name);
}
