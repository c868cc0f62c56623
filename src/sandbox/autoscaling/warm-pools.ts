/** A warm pool is checked and kept. The sandbox launches nothing into it. */
import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { invalid } from '../errors.js';
import { findLiveGroup, GROUP } from './resources.js';
import { templateDataOf, templateOf, weightOf } from './sources.js';
import type { Group, LaunchSource } from './state.js';

export function checkFitsWarmPool(cloud: Cloud, warmPool: Group['warmPool'], source: LaunchSource): void {
  if (!warmPool) return;
  const onDemand = source.MixedInstancesPolicy?.InstancesDistribution?.OnDemandPercentageAboveBaseCapacity ?? 100;
  if (onDemand < 100 || templateDataOf(cloud, templateOf(source))?.InstanceMarketOptions || weightOf(source))
    invalid('An Auto Scaling group with a warm pool cannot request Spot Instances or use instance weights');
}

export const warmPoolActions = {
  PutWarmPool: action(
    [GROUP, 'MinSize', 'MaxGroupPreparedCapacity', 'PoolState', 'InstanceReusePolicy'],
    (cloud, { AutoScalingGroupName, ...given }) => {
      const group = findLiveGroup(cloud, { AutoScalingGroupName });
      checkFitsWarmPool(cloud, given, group.source);
      group.warmPool = { MinSize: 0, PoolState: 'Stopped', ...group.warmPool, ...given };
    },
  ),
} satisfies Actions<Scaling.AutoScaling>;
