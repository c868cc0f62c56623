/** The targets of a target group or a Classic load balancer. */
import { sortedSetBy } from '../../model/collections.js';
import type { Id } from '../../model/id.js';
import {
  isDraining,
  isHealthy,
  type Target,
  type TargetHealth,
  targetKey,
} from '../../model/kinds/balancing/targets.js';
import { diffSet } from './diff-set.js';

/** The normal form. A target on its group's own port has none of its own, so that it follows the group to another. */
export const targetSet = (targets: Target[], groupPort: number): Target[] =>
  sortedSetBy(
    targets.map(({ id, port }) => (port === undefined || port === groupPort ? { id } : { id, port })),
    targetKey,
  );

interface Circumstances {
  /** The group's own port. */
  port: number;
  /** Every target that AWS reports, the draining ones too. */
  health: TargetHealth[];
  /** Instances that leave and rejoin by steps of their own. */
  restarting?: ReadonlySet<Id> | undefined;
  /** The members of the group's pools, which an attachment brings back. */
  poolMembers?: Id[] | undefined;
}

export interface TargetsDiff {
  added: Target[];
  removed: Target[];
  /** Whether one of the removed targets is serving. */
  removesHealthy: boolean;
  /** The removed targets, and those that an earlier run left draining and that do not come back. */
  toDrain: Target[];
}

/** Both sides are in normal form, and a draining target is not among the `existing`. */
export function diffTargets(
  existing: Target[],
  wanted: Target[],
  { port, health, restarting, poolMembers = [] }: Circumstances,
): TargetsDiff {
  const isSteady = ({ id }: Target) => !restarting?.has(id);
  const { added, removed } = diffSet(existing.filter(isSteady), wanted.filter(isSteady), targetKey);
  const healthy = new Set(targetSet(health.filter(isHealthy), port).map(targetKey));
  const draining = targetSet(health.filter(isDraining), port).filter(isSteady);
  const gone = diffSet(draining, wanted, targetKey).removed.filter(({ id }) => !poolMembers.includes(id));
  return {
    added,
    removed,
    removesHealthy: removed.some((target) => healthy.has(targetKey(target))),
    toDrain: targetSet([...removed, ...gone], port),
  };
}
