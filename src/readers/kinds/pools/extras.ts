/** Picks out of AWS's replies what pools and launch templates have beyond their fields. */
import type * as Scaling from '@aws-sdk/client-auto-scaling';
import type { LaunchTemplateBlockDeviceMapping, ResponseLaunchTemplateData } from '@aws-sdk/client-ec2';
import equal from 'fast-deep-equal';
import { filterKeys, sortedSet } from '../../../model/collections.js';
import type { MixExtras, PoolExtras, ScalingPolicy, ScheduledAction } from '../../../model/kinds/pools/pool-extras.js';
import type { TemplateExtras } from '../../../model/kinds/pools/template-extras.js';

const isEmpty = (value: unknown) =>
  value === undefined || (typeof value === 'object' && JSON.stringify(value).length <= 2);

/** Without the entries that are empty or at their default. Undefined if none is left. */
function unusual<T extends object>(found: T, defaults: Record<string, unknown> = {}): T | undefined {
  const kept = Object.entries(found).filter(([key, value]) => !isEmpty(value) && !equal(value, defaults[key]));
  return kept.length > 0 ? (Object.fromEntries(kept) as T) : undefined;
}

const omitting = <T extends object>(found: T | undefined, keys: string[]) =>
  filterKeys({ ...found } as Record<string, unknown>, (key) => !keys.includes(key)) as T;

/** The keys that the machine fields stand for, and those that AWS only reports. */
const MACHINE_KEYS = {
  template: [
    'ImageId',
    'InstanceType',
    'SecurityGroupIds',
    'KeyName',
    'IamInstanceProfile',
    'Monitoring',
    'UserData',
    'Operator',
  ],
  disk: [
    'VolumeSize',
    'VolumeType',
    'Iops',
    'Throughput',
    'Encrypted',
    'KmsKeyId',
    'SnapshotId',
    'DeleteOnTermination',
  ],
  metadata: ['HttpTokens', 'HttpPutResponseHopLimit', 'InstanceMetadataTags', 'State'],
};

function diskExtrasOf(mapping: LaunchTemplateBlockDeviceMapping) {
  if (!mapping.Ebs) return mapping;
  const Ebs = unusual(omitting(mapping.Ebs, MACHINE_KEYS.disk));
  return Ebs ? { DeviceName: mapping.DeviceName, Ebs } : [];
}

export function templateExtrasOf(data: ResponseLaunchTemplateData): TemplateExtras {
  const { InstanceMarketOptions: market, BlockDeviceMappings = [], MetadataOptions } = data;
  const SpotOptions = unusual(omitting(market?.SpotOptions, ['MaxPrice']), { SpotInstanceType: 'one-time' });
  const extras = unusual({
    ...omitting(data, MACHINE_KEYS.template),
    BlockDeviceMappings: BlockDeviceMappings.flatMap(diskExtrasOf),
    MetadataOptions: omitting(MetadataOptions, MACHINE_KEYS.metadata),
    InstanceMarketOptions: market?.MarketType === 'spot' ? { SpotOptions } : market,
  });
  // A snapshot is JSON, so dates become text.
  return JSON.parse(JSON.stringify(extras ?? {}));
}

/** The settings that a successor takes over, each with AWS's default. */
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
  const mixFields = ['OnDemandBaseCapacity', 'OnDemandPercentageAboveBaseCapacity', 'SpotAllocationStrategy'];
  const defaults = { OnDemandAllocationStrategy: 'prioritized', SpotInstancePools: 2, SpotMaxPrice: '' };
  return unusual({
    Overrides: Overrides.some((one) => unusual(omitting(one, ['InstanceType']))) ? Overrides : undefined,
    InstancesDistribution: unusual(omitting(InstancesDistribution, mixFields), defaults),
  });
}

export function poolExtrasOf(found: Scaling.AutoScalingGroup): PoolExtras | undefined {
  const { HealthCheckType = '', Tags = [], SuspendedProcesses = [], ServiceLinkedRoleARN: role } = found;
  const settings = filterKeys<unknown>({ ...found }, (key) => key in POOL_SETTINGS);
  const unpropagated = Tags.filter(({ Key = '', PropagateAtLaunch }) => !PropagateAtLaunch && !/^trueup:/.test(Key));
  return unusual<PoolExtras>(
    {
      settings: unusual(settings, POOL_SETTINGS),
      healthChecks: sortedSet(HealthCheckType.match(/\w+/g) ?? []).filter((type) => !['EC2', 'ELB'].includes(type)),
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

export function toScalingPolicy(found: Scaling.ScalingPolicy): ScalingPolicy {
  const { PredefinedMetricSpecification: tracked, DisableScaleIn } = found.TargetTrackingConfiguration ?? {};
  return {
    name: found.PolicyName ?? '',
    metric: tracked?.PredefinedMetricType,
    label: tracked?.ResourceLabel,
    isDisabled: found.Enabled === false || undefined,
    neverScalesIn: DisableScaleIn || undefined,
    warmup: found.EstimatedInstanceWarmup,
  };
}

export const toScheduledAction = (found: Scaling.ScheduledUpdateGroupAction): ScheduledAction => ({
  name: found.ScheduledActionName ?? '',
  cron: found.Recurrence,
  timeZone: found.TimeZone || undefined,
  end: found.EndTime?.toISOString(),
});
