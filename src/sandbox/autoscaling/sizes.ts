import type { Cloud } from '../cloud.js';
import { checkRange, invalid } from '../errors.js';
import { wake } from './resources.js';
import type { Group } from './state.js';

type Sizes = Pick<Group, 'min' | 'max' | 'desired'>;

export const sizesIn = (input: { MinSize?: number; MaxSize?: number; DesiredCapacity?: number }): Partial<Sizes> => ({
  min: input.MinSize,
  max: input.MaxSize,
  desired: input.DesiredCapacity,
});

/** A bound that moves drags the desired capacity along, unless that is given too. */
export function mergeSizes(current: Sizes, changes: Partial<Sizes>): Sizes {
  const { min = current.min, max = current.max } = changes;
  const desired = changes.desired ?? Math.min(max, Math.max(min, current.desired));
  for (const size of [min, max, desired]) checkRange('A size', size, 0, 2 ** 31);
  if (min > max) invalid(`Max bound, ${max}, must be greater than or equal to min bound, ${min}`);
  if (desired < min || desired > max)
    invalid(`Desired capacity:${desired} must be between the specified min size:${min} and max size:${max}`);
  return { min, max, desired };
}

export function resize(cloud: Cloud, group: Group, changes: Partial<Sizes>): void {
  Object.assign(group, mergeSizes(group, changes));
  wake(cloud, group);
}
