/** A pool's fields as AWS takes them. */

import type { Machine } from '../../../model/kinds/machines/machine.js';
import { type Hook, type PoolFields, poolName } from '../../../model/kinds/pools/auto-scaling-group.js';
import { isPlaceholder, outputOf } from '../../../model/placeholder.js';
import type { Resource } from '../../../model/snapshot.js';
import { type Tags, toAwsTags } from '../../../model/tags.js';
import { ownTags } from '../../contract/ownership.js';
import type { Scope } from '../../contract/scope.js';
import { machineOf } from '../machines/machine.js';
import { mixInput } from './mix.js';

type Pool = Resource<'AutoScalingGroup'>;

export const poolNameIn = (id: string): string => (isPlaceholder(id) ? outputOf(id, 'name') : poolName(id));

/** The pool whose extras count: the one that stays, or else the one that is being replaced. */
export const currentPool = ({ node }: Scope<'AutoScalingGroup'>): Pool | undefined => node.current ?? node.predecessor;

/** The user's tags reach the members, unless someone has turned that off. trueup's own never do. */
export const tagInput = (tags: Tags, ResourceId: string, pool: Pool | undefined) =>
  toAwsTags(tags).map((tag) => ({
    ...tag,
    ResourceId,
    ResourceType: 'auto-scaling-group',
    PropagateAtLaunch:
      !/^(trueup:|cluster\.turndown\.)/.test(tag.Key) && !pool?.facts.extras?.unpropagatedTags?.includes(tag.Key),
  }));

export const poolTags = ownTags({
  set(tags, steps) {
    const Tags = tagInput(tags, poolNameIn(steps.id), steps.withId('AutoScalingGroup', steps.id)?.live);
    return steps.call('set tags', 'autoscaling:CreateOrUpdateTags', { Tags });
  },
  remove(keys, steps) {
    const Tags = keys.map((Key) => ({ Key, ResourceId: poolNameIn(steps.id), ResourceType: 'auto-scaling-group' }));
    return steps.call('remove tags', 'autoscaling:DeleteTags', { Tags });
  },
});

export function launchedMachine({ launchTemplate }: PoolFields, scope: Scope): Machine | undefined {
  const template = scope.withId('LaunchTemplate', launchTemplate.id);
  return template && machineOf(template, scope);
}

export const launchInput = (
  { launchTemplate, mix }: Pick<PoolFields, 'launchTemplate' | 'mix'>,
  pool: Pool | undefined,
) =>
  mix
    ? { MixedInstancesPolicy: mixInput(launchTemplate, mix, pool) }
    : { LaunchTemplate: { LaunchTemplateId: launchTemplate.id, Version: launchTemplate.version } };

/** AWS takes the whole list at once. `EC2` is always on, and is named only to clear the list. */
function healthCheckTypes({ type }: PoolFields['healthCheck'], pool: Pool | undefined): string {
  return [...(pool?.facts.extras?.healthChecks ?? []), ...(type === 'elb' ? ['ELB'] : [])].sort().join(',') || 'EC2';
}

export const settingsInput = ({ subnets, healthCheck, capacityRebalance }: PoolFields, pool: Pool | undefined) => ({
  VPCZoneIdentifier: subnets.join(','),
  HealthCheckType: healthCheckTypes(healthCheck, pool),
  HealthCheckGracePeriod: healthCheck.grace,
  CapacityRebalance: capacityRebalance,
});

export const hookInput = ({ name, on, timeout, defaultResult }: Hook) => ({
  LifecycleHookName: name,
  LifecycleTransition: on === 'launch' ? 'autoscaling:EC2_INSTANCE_LAUNCHING' : 'autoscaling:EC2_INSTANCE_TERMINATING',
  HeartbeatTimeout: timeout,
  DefaultResult: defaultResult.toUpperCase(),
});
