/** Picks out of AWS's replies what a pool has beyond its fields. */
import type * as Scaling from '@aws-sdk/client-auto-scaling';
import type { Listed } from '../../../aws/listings.js';
import { filterKeys, sortedSet } from '../../../model/collections.js';
import { withoutPaths } from '../../../model/json.js';
import { MIX_FIELDS } from '../../../model/kinds/pools/mix.js';
import { readPolicy } from '../../../model/kinds/pools/policies.js';
import type { MixExtras, PoolExtras, ScalingPolicy, ScheduledAction } from '../../../model/kinds/pools/pool-extras.js';
import { isPostponed, writeMoment } from '../../../model/kinds/pools/times.js';
import { withoutSettings } from '../../../model/setting.js';
import { unusual } from '../../extras/extra.js';
import { type listPolicies, type listScheduledActions, requirementsIn } from './pools.js';

/** The settings that have no row and that a successor takes over, each with AWS's default. */
const OTHER_SETTINGS: Partial<Scaling.AutoScalingGroup & Scaling.CreateAutoScalingGroupType> = {
  AvailabilityZoneImpairmentPolicy: undefined,
  CapacityReservationSpecification: { CapacityReservationPreference: 'default' },
  Context: '',
  InstanceLifecyclePolicy: { RetentionTriggers: { TerminateHookAbandon: 'terminate' } },
  PlacementGroup: '',
};

function withoutMixFields(override: Scaling.LaunchTemplateOverrides): Scaling.LaunchTemplateOverrides {
  if (!override.InstanceType) return override;
  const hasTemplateId = override.LaunchTemplateSpecification?.LaunchTemplateId;
  return withoutPaths(override, ['WeightedCapacity', ...(hasTemplateId ? ['LaunchTemplateSpecification'] : [])]);
}

function mixExtrasOf({ LaunchTemplate, InstancesDistribution }: Scaling.MixedInstancesPolicy): MixExtras | undefined {
  const { Overrides = [] } = LaunchTemplate ?? {};
  const requirements = requirementsIn(Overrides);
  const rest = requirements ? [] : Overrides.map(withoutMixFields);
  const OnDemandAllocationStrategy = requirements ? 'lowest-price' : 'prioritized';
  const defaults = { OnDemandAllocationStrategy, SpotInstancePools: 2, SpotMaxPrice: '' };
  return unusual({
    Overrides: rest.some((one) => unusual(withoutPaths(one, ['InstanceType']))) ? rest : undefined,
    InstancesDistribution: unusual(withoutSettings(MIX_FIELDS, InstancesDistribution ?? {}), defaults),
  });
}

export function poolExtrasOf(found: Scaling.AutoScalingGroup): PoolExtras | undefined {
  const { HealthCheckType, Tags = [] } = found;
  const settings = filterKeys<unknown>({ ...found }, (key) => key in OTHER_SETTINGS);
  const unpropagated = Tags.filter(({ Key, PropagateAtLaunch }) => !PropagateAtLaunch && !Key?.startsWith('trueup:'));
  return unusual<PoolExtras>(
    {
      settings: unusual(settings, OTHER_SETTINGS),
      healthChecks: sortedSet(HealthCheckType?.match(/\w+/g) ?? []).filter((type) => !['EC2', 'ELB'].includes(type)),
      mix: mixExtrasOf(found.MixedInstancesPolicy ?? {}),
      unpropagatedTags: sortedSet(unpropagated.flatMap(({ Key }) => Key ?? [])),
      deletionProtection: found.DeletionProtection,
    },
    { deletionProtection: 'none' },
  );
}

export function toScalingPolicy(found: Listed<typeof listPolicies>): ScalingPolicy {
  const { PredefinedMetricSpecification: tracked, DisableScaleIn } = found.TargetTrackingConfiguration ?? {};
  return {
    name: found.PolicyName,
    arn: found.PolicyARN,
    metric: tracked?.PredefinedMetricType,
    label: tracked?.ResourceLabel,
    isDisabled: found.Enabled === false || undefined,
    neverScalesIn: DisableScaleIn || undefined,
    warmup: found.EstimatedInstanceWarmup,
    form: readPolicy(found.PolicyName, found, found.AutoScalingGroupName ?? ''),
  };
}

export function toScheduledAction(found: Listed<typeof listScheduledActions>, now: number): ScheduledAction {
  const action = {
    name: found.ScheduledActionName,
    cron: found.Recurrence || undefined,
    timeZone: found.TimeZone || undefined,
    start: found.StartTime && writeMoment(found.StartTime),
    end: found.EndTime && writeMoment(found.EndTime),
    min: found.MinSize,
    max: found.MaxSize,
    size: found.DesiredCapacity,
  };
  return { ...action, isPostponed: isPostponed(action, now) || undefined };
}
