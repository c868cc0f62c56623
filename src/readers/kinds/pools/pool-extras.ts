/** Picks out of AWS's replies what a pool has beyond its fields. */
import type * as Scaling from '@aws-sdk/client-auto-scaling';
import type { Listed } from '../../../aws/listings.js';
import { filterKeys, sortedSet } from '../../../model/collections.js';
import { withoutPaths } from '../../../model/json.js';
import { autoScalingGroup, MIX_FIELDS } from '../../../model/kinds/pools/auto-scaling-group.js';
import type { MixExtras, PoolExtras, ScalingPolicy, ScheduledAction } from '../../../model/kinds/pools/pool-extras.js';
import { withoutSettings } from '../../../model/setting.js';
import { unusual } from '../../extras/extra.js';
import type { listPolicies, listScheduledActions } from './pools.js';

/** The settings that a successor takes over, each with AWS's default. One that has a row is no extra. */
const POOL_SETTINGS: Partial<Scaling.AutoScalingGroup & Scaling.CreateAutoScalingGroupType> = {
  AvailabilityZoneDistribution: { CapacityDistributionStrategy: 'balanced-best-effort' },
  AvailabilityZoneImpairmentPolicy: undefined,
  CapacityReservationSpecification: { CapacityReservationPreference: 'default' },
  Context: '',
  DefaultCooldown: 300,
  DefaultInstanceWarmup: undefined,
  DesiredCapacityType: 'units',
  InstanceLifecyclePolicy: { RetentionTriggers: { TerminateHookAbandon: 'terminate' } },
  InstanceMaintenancePolicy: undefined,
  MaxInstanceLifetime: 0,
  NewInstancesProtectedFromScaleIn: false,
  PlacementGroup: '',
  TerminationPolicies: ['Default'],
};

function mixExtrasOf({ LaunchTemplate, InstancesDistribution }: Scaling.MixedInstancesPolicy): MixExtras | undefined {
  const { Overrides = [] } = LaunchTemplate ?? {};
  const defaults = { OnDemandAllocationStrategy: 'prioritized', SpotInstancePools: 2, SpotMaxPrice: '' };
  return unusual({
    Overrides: Overrides.some((one) => unusual(withoutPaths(one, ['InstanceType']))) ? Overrides : undefined,
    InstancesDistribution: unusual(withoutSettings(MIX_FIELDS, InstancesDistribution ?? {}), defaults),
  });
}

export function poolExtrasOf(found: Scaling.AutoScalingGroup): PoolExtras | undefined {
  const { HealthCheckType, Tags = [], SuspendedProcesses = [], ServiceLinkedRoleARN: role } = found;
  const settings = filterKeys<unknown>(
    withoutSettings(autoScalingGroup.fields, { ...found }),
    (key) => key in POOL_SETTINGS,
  );
  const unpropagated = Tags.filter(({ Key, PropagateAtLaunch }) => !PropagateAtLaunch && !Key?.startsWith('trueup:'));
  return unusual<PoolExtras>(
    {
      settings: unusual(settings, POOL_SETTINGS),
      healthChecks: sortedSet(HealthCheckType?.match(/\w+/g) ?? []).filter((type) => !['EC2', 'ELB'].includes(type)),
      mix: mixExtrasOf(found.MixedInstancesPolicy ?? {}),
      unpropagatedTags: sortedSet(unpropagated.flatMap(({ Key }) => Key ?? [])),
      suspendedProcesses: sortedSet(SuspendedProcesses.flatMap(({ ProcessName }) => ProcessName ?? [])),
      deletionProtection: found.DeletionProtection,
      serviceRole: role?.endsWith('/AWSServiceRoleForAutoScaling') ? undefined : role,
      hasMetrics: Boolean(found.EnabledMetrics?.length) || undefined,
      hasWarmPool: Boolean(found.WarmPoolConfiguration) || undefined,
    },
    { deletionProtection: 'none' },
  );
}

export function toScalingPolicy(found: Listed<typeof listPolicies>): ScalingPolicy {
  const { PredefinedMetricSpecification: tracked, DisableScaleIn } = found.TargetTrackingConfiguration ?? {};
  return {
    name: found.PolicyName,
    metric: tracked?.PredefinedMetricType,
    label: tracked?.ResourceLabel,
    isDisabled: found.Enabled === false || undefined,
    neverScalesIn: DisableScaleIn || undefined,
    warmup: found.EstimatedInstanceWarmup,
  };
}

export const toScheduledAction = (found: Listed<typeof listScheduledActions>): ScheduledAction => ({
  name: found.ScheduledActionName,
  cron: found.Recurrence,
  timeZone: found.TimeZone || undefined,
  end: found.EndTime?.toISOString(),
});
