/** The limits that a pool is to have now. Its manifest's schedules and forecasts move them, and that is no drift. */
import type { Spec } from '../../../model/kinds/index.js';
import { schedulePart } from '../../../model/kinds/pools/schedules.js';
import { startsAfter } from '../../../model/kinds/pools/times.js';
import { type Size, turndownIn } from '../../../model/kinds/pools/turndown.js';
import { isRecorded } from '../../../model/ownership.js';
import type { Scope } from '../../contract/scope.js';
import type { Pool } from './pool.js';
import { observeSchedules, timeOf } from './schedules.js';

type PoolSpec = Spec<'AutoScalingGroup'>;

export const declaredSize = ({ size: { min, max, isFixed } }: PoolSpec): Size => ({
  min,
  max,
  count: isFixed ? min : undefined,
});

/** AWS does not say what set a limit, so one is taken for the work of any schedule that may have run and names it. */
function scheduledLimit(limit: 'min' | 'max', found: number, spec: PoolSpec, pool: Pool, now: number): number {
  const live = observeSchedules(pool, spec.schedules);
  const begun = (spec.schedules ?? [])
    .filter((one) => isRecorded(pool.tags, schedulePart(one)) || live.some(({ name }) => name === one.name))
    .filter((one) => !startsAfter(one, now));
  if ([spec.size, ...begun].some((one) => one[limit] === found)) return found;
  // An edit of the schedule that is in force takes effect at once.
  const setter = live.find((one) => one[limit] === found);
  return begun.find(({ name }) => name === setter?.name)?.[limit] ?? spec.size[limit];
}

export function sizeInForce(spec: PoolSpec, pool: Pool | undefined, scope: Scope): Size {
  const size = declaredSize(spec);
  const found = pool?.facts.isTurnedDown ? turndownIn(pool.tags) : pool?.facts.capacity;
  if (!pool || !found || spec.size.isFixed) return size;
  const min = scheduledLimit('min', found.min, spec, pool, timeOf(scope));
  const max = scheduledLimit('max', found.max, spec, pool, timeOf(scope));
  // A limit that a forecast has raised is put back only once the members above it are gone.
  const isRaised = spec.scaling.predictive?.maxBuffer !== undefined && found.count > max;
  return min <= max ? { min, max: isRaised ? found.max : max, count: undefined } : size;
}
