/** A pool's warm pool. One that others made stays. */
import { differs } from '../../../model/json.js';
import { outlastsMembers, WARM_POOL_FIELDS } from '../../../model/kinds/pools/warm-pool.js';
import { writeSettings } from '../../../model/setting.js';
import type { Draft, Relations } from '../../contract/draft.js';
import { type PoolFields, poolNameIn, type Steps } from './pool.js';

/** Returns the step after which the pool has none, where one has to go. */
export function removeWarmPool(existing: PoolFields, wanted: PoolFields, steps: Steps): Draft | undefined {
  const pool = poolNameIn(steps);
  const isUnwanted = existing.warmPool && !wanted.warmPool;
  if (!isUnwanted && !steps.live?.facts.isWarmPoolGoing) return undefined;
  const input = { AutoScalingGroupName: pool, ForceDelete: true };
  const deleted = isUnwanted ? steps.call('delete the warm pool', 'autoscaling:DeleteWarmPool', input) : undefined;
  const relations: Relations = { after: [deleted], keep: deleted && 'required' };
  return steps.wait('wait until the warm pool is gone', 'poolState', { pool, state: 'without a warm pool' }, relations);
}

type Given = PoolFields['warmPool'];

export function putWarmPool(existing: Given, wanted: Given, steps: Steps, relations: Relations) {
  if (!wanted || !differs(existing, wanted)) return undefined;
  const input = {
    AutoScalingGroupName: poolNameIn(steps),
    ...(existing && existing.max !== undefined && { MaxGroupPreparedCapacity: -1 }),
    ...writeSettings(WARM_POOL_FIELDS, wanted),
  };
  return steps.call(`${existing ? 'change' : 'add'} the warm pool`, 'autoscaling:PutWarmPool', input, relations);
}

/** Whether the manifest's warm pool will hold machines, in a pool that may have at most `max` members. */
export function keepsWarmMachines({ warmPool }: PoolFields, max: number, { node }: Steps): boolean {
  return Boolean(warmPool && node.givenSettings.includes('warmPool') && (max > 0 || outlastsMembers(warmPool)));
}
