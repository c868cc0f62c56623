/** The rows of a pool's settings. All but the first came after the first release, and so are left as found. */
import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { repeats, sortedSet } from '../../collections.js';
import { decoded, defaulted, InvalidValue, optional, required, type Schema } from '../../schema.js';
import { readSettings, type Spelling, settingsIn } from '../../setting.js';
import { anyOf, flag, integer, matching, object, oneOf, oneOrMany, seconds } from '../../values.js';
import { WARM_POOL_FIELDS, type WarmPool, warmPool } from './warm-pool.js';

/** A pool's settings go in both calls, so a row can name only what both of them take. */
type SettingsInput = Pick<
  Scaling.CreateAutoScalingGroupType,
  keyof Scaling.CreateAutoScalingGroupType & keyof Scaling.UpdateAutoScalingGroupType
>;

const setting = settingsIn<Scaling.AutoScalingGroup, SettingsInput>();

const asFound = <T>(schema: Schema<T>, description: string) => optional(schema, description, { leftAsFound: true });

const orNone = <T>(schema: Schema<T>): Schema<T | false> => anyOf(oneOf(false), schema);

/** For a number that AWS unsets when it is given `none`. */
const unsetBy = (none: number): Spelling<number | false> => ({
  read: (found: number) => found !== none && found,
  write: (value) => (value === false ? none : value),
});

const TERMINATION_POLICIES = [
  'Default',
  'AllocationStrategy',
  'ClosestToNextInstanceHour',
  'NewestInstance',
  'OldestInstance',
  'OldestLaunchConfiguration',
  'OldestLaunchTemplate',
] as const;

const terminationPolicy = anyOf(
  oneOf(...TERMINATION_POLICIES),
  matching('^arn:[^:]+:lambda:.+$', `${TERMINATION_POLICIES.join(', ')}, or a Lambda function's ARN`),
);

const terminationPolicies = decoded(oneOrMany(terminationPolicy, { minItems: 1 }), (given) => {
  if (given.slice(1).some((one) => one.startsWith('arn:')))
    throw new InvalidValue('AWS takes one Lambda function, and only in the first place.', 'Move it there.');
  if (repeats(given, String).length > 0) throw new InvalidValue('A policy is listed twice.', 'Remove one.');
  return given;
});

const maintenance = decoded(
  object({
    minHealthyPercent: required(integer(0, 100), 'Of its size, throughout.'),
    maxHealthyPercent: required(integer(100, 200), 'Room for launching before terminating.'),
  }),
  (given) => {
    if (given.maxHealthyPercent - given.minHealthyPercent <= 100) return given;
    throw new InvalidValue('AWS takes at most 100 between the two percentages.', 'Bring them closer.');
  },
);

const PROCESSES = [
  'AddToLoadBalancer',
  'AlarmNotification',
  'AZRebalance',
  'HealthCheck',
  'InstanceRefresh',
  'Launch',
  'ReplaceUnhealthy',
  'ScheduledActions',
  'Terminate',
] as const;

export const GROUP_METRICS = sortedSet([
  ...['MinSize', 'MaxSize', 'DesiredCapacity'].map((name) => `Group${name}`),
  ...['InService', 'Pending', 'Standby', 'Terminating', 'Total'].flatMap((state) => [
    `Group${state}Instances`,
    `Group${state}Capacity`,
  ]),
  ...['Desired', 'Warmed', 'Pending', 'Terminating', 'Total'].map((state) => `WarmPool${state}Capacity`),
  ...['Desired', 'Total'].map((state) => `GroupAndWarmPool${state}Capacity`),
]);

/** `true` for all and `false` for none. A metric that AWS has added since is left alone. */
function toMetrics(names: (string | undefined)[]): boolean | string[] {
  const known = GROUP_METRICS.filter((name) => names.includes(name));
  return known.length === GROUP_METRICS.length || (known.length > 0 && known);
}

const metrics = decoded(anyOf(flag, oneOrMany(oneOf(...GROUP_METRICS))), (given) =>
  typeof given === 'boolean' ? given : toMetrics(given),
);

/** For a setting that calls of its own write. */
const readAs = <Value>(read: (found: never) => Value): Spelling<Value> => ({ read, write: (value) => value });

const CUSTOM_SERVICE_ROLE =
  '^arn:[^:]+:iam::\\d{12}:role/aws-service-role/([\\w.-]+/)?AWSServiceRoleForAutoScaling_[\\w+=,.@-]+$';

export const POOL_SETTINGS = {
  capacityRebalance: setting(defaulted(flag, false, 'Replace spot members before they are reclaimed.'), {
    at: 'CapacityRebalance',
    awsDefault: false,
  }),
  sizeIn: setting(
    asFound(oneOf('units', 'vcpu', 'memory-mib'), 'What every size counts. The last two need `mix.requirements`.'),
    { at: 'DesiredCapacityType', awsDefault: 'units' },
  ),
  warmup: setting(asFound(orNone(seconds(0)), 'Seconds before a new member counts, for scaling and for rollouts.'), {
    at: 'DefaultInstanceWarmup',
    spelling: unsetBy(-1),
    awsDefault: false,
  }),
  cooldown: setting(
    asFound(seconds(0), 'Seconds between the actions of simple policies. It also stands in for `warmup`.'),
    {
      at: 'DefaultCooldown',
      awsDefault: 300,
    },
  ),
  maxLifetime: setting(asFound(orNone(seconds(86_400, 31_536_000)), 'Seconds after which AWS replaces a member.'), {
    at: 'MaxInstanceLifetime',
    spelling: unsetBy(0),
    awsDefault: false,
  }),
  maintenance: setting(asFound(orNone(maintenance), 'How AWS replaces members outside a rollout, as when one fails.'), {
    at: 'InstanceMaintenancePolicy',
    spelling: {
      read: ({ MinHealthyPercentage = -1, MaxHealthyPercentage = -1 }: Scaling.InstanceMaintenancePolicy) =>
        MinHealthyPercentage >= 0 && {
          minHealthyPercent: MinHealthyPercentage,
          maxHealthyPercent: MaxHealthyPercentage,
        },
      write: (value) => ({
        MinHealthyPercentage: value ? value.minHealthyPercent : -1,
        MaxHealthyPercentage: value ? value.maxHealthyPercent : -1,
      }),
    },
    awsDefault: false,
  }),
  terminationPolicies: setting(asFound(terminationPolicies, 'Which member goes first when it shrinks, in order.'), {
    at: 'TerminationPolicies',
    spelling: readAs((found: string[]) => (found.length > 0 ? found : ['Default'])),
    awsDefault: ['Default'],
  }),
  protectFromScaleIn: setting(
    asFound(flag, 'New members stay when it shrinks, until someone lifts their protection.'),
    {
      at: 'NewInstancesProtectedFromScaleIn',
      awsDefault: false,
    },
  ),
  zoneDistribution: setting(
    asFound(
      oneOf('balanced-best-effort', 'balanced-only', 'reservations-then-balanced'),
      'Whether a launch that fails in one zone may go to another.',
    ),
    { at: 'AvailabilityZoneDistribution.CapacityDistributionStrategy', awsDefault: 'balanced-best-effort' },
  ),
  serviceRole: setting(
    asFound(
      orNone(matching(CUSTOM_SERVICE_ROLE, 'the ARN of a service-linked role with a suffix')),
      "In place of Auto Scaling's default role, as for access to a KMS key.",
    ),
    {
      at: 'ServiceLinkedRoleARN',
      spelling: { read: (found: string) => /Scaling_[^/]+$/.test(found) && found, write: (arn) => arn || undefined },
      awsDefault: false,
    },
  ),
  warmPool: setting(asFound(orNone(warmPool), 'Machines that have booted, and wait until it grows.'), {
    reply: 'WarmPoolConfiguration',
    isGrantedIfGiven: true,
    spelling: readAs(
      ({ Status, MaxGroupPreparedCapacity: max = -1, ...found }: Scaling.WarmPoolConfiguration): WarmPool | false =>
        !Status && { ...readSettings(WARM_POOL_FIELDS, found), max: max < 0 ? undefined : max },
    ),
    awsDefault: false,
  }),
  metrics: setting(asFound(metrics, 'The group metrics that CloudWatch gets: `true` for all, or their names.'), {
    reply: 'EnabledMetrics',
    isGrantedIfGiven: true,
    spelling: readAs((found: Scaling.EnabledMetric[]) => toMetrics(found.map(({ Metric }) => Metric))),
    awsDefault: false,
  }),
  suspend: setting(
    asFound(decoded(oneOrMany<string>(oneOf(...PROCESSES)), sortedSet), 'What AWS stops doing for the group.'),
    {
      reply: 'SuspendedProcesses',
      isGrantedIfGiven: true,
      spelling: readAs((found: Scaling.SuspendedProcess[]): string[] =>
        sortedSet(PROCESSES.filter((name) => found.some(({ ProcessName }) => ProcessName === name))),
      ),
      awsDefault: [],
    },
  ),
};
