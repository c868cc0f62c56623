import { sortedSet, sumBy } from '../../collections.js';
import { asId, type Id } from '../../id.js';
import { defineKind } from '../../kind.js';
import { reference } from '../../reference.js';
import { type Decoded, decoded, defaulted, InvalidValue, optional, required } from '../../schema.js';
import { anyOf, integer, matching, object, oneOf, oneOrMany, seconds } from '../../values.js';
import { s3Location } from '../machines/user-data.js';
import { type Hook, hooks } from './hooks.js';
import { type Launch, type Mix, mix } from './mix.js';
import type { Policy } from './policies.js';
import { checkPool } from './pool-checks.js';
import type { PoolExtras } from './pool-extras.js';
import { POOL_SETTINGS } from './pool-settings.js';
import { rollout } from './rollout.js';
import { scaling } from './scaling.js';
import { type SizeSchedule, schedules } from './schedules.js';
import { type Capacity, type Schedule, type Size, turndown } from './turndown.js';

/** What members are launched from, which is what a rollout changes. */
export interface LaunchGoal {
  launchTemplate: Launch;
  mix?: Mix | undefined;
}

export interface PoolFieldsWithoutRows extends LaunchGoal {
  subnets: Id[];
  size: Size;
  targetGroups: Id[];
  classicLoadBalancers: Id[];
  healthCheck: Decoded<typeof healthCheck>;
  scaling: {
    cpu?: number | undefined;
    requestsPerTarget?: number | undefined;
    requestsTo?: string | undefined;
    /** By name. */
    policies?: Policy[] | undefined;
  };
  /** Those that have yet to run, by name. */
  schedules?: SizeSchedule[] | undefined;
  hooks: Hook[];
  turndown: { down?: Schedule | undefined; up?: Schedule | undefined };
  /** The URL of the instance group's definition in kOps' state store. */
  kops?: string | undefined;
}

export interface Member {
  id: Id;
  zone: string;
  /** The subnet and the image are read only for the stack's own pools. */
  subnet?: Id | undefined;
  image?: Id | undefined;
  /** The units of capacity that the member counts for, in a weighted mix. */
  weight?: number | undefined;
  type?: string | undefined;
  launch: Launch;
  /** AWS's lifecycle state. */
  state: string;
  isHealthy: boolean;
  isProtected: boolean;
}

export interface PoolFacts {
  arn?: Id | undefined;
  capacity: Capacity;
  zones: string[];
  /** Without those that are terminating. */
  members: Member[];
  /** The members that are terminating. */
  leavers: Id[];
  /** The machines in its warm pool, read only where a manifest gives or gave one. */
  warmMembers?: Member[] | undefined;
  isWarmPoolGoing?: true | undefined;
  /** The registries that AttachTrafficSources attached, which the older calls can neither describe nor detach. */
  trafficSources?: Id[] | undefined;
  /** The template's instance type, read only where neither a member nor a mix tells. */
  type?: string | undefined;
  launchConfiguration?: string | undefined;
  isTurnedDown: boolean;
  extras?: PoolExtras | undefined;
}

export interface Refresh {
  id: Id;
  /** `ending` is being cancelled or rolled back. */
  state: 'running' | 'ending';
  skipsMatching: boolean;
  goal?: LaunchGoal | undefined;
}

/** The API knows a group by its name alone, and its ARN cannot be told from that. */
export const poolId = (name: string): Id => asId(`autoScalingGroup/${name}`);

export const poolName = (id: Id): string => id.slice(id.indexOf('/') + 1);

/** Its members, and the machines that wait to become members. */
export const machinesOf = ({ members, warmMembers = [] }: PoolFacts): Member[] => [...members, ...warmMembers];

/** The units of capacity that these members count for. */
export const unitsOf = (members: Member[]): number => sumBy(members, ({ weight = 1 }) => weight);

/** Whether the mix lists types, and the member is of none of them. */
export const isOutsideMix = (member: Member, mix: Mix | undefined): boolean =>
  Boolean(mix?.types.length) && !mix?.types.some((type) => type === member.type);

const count = integer(0, 100_000);

const size = decoded(
  anyOf(
    count,
    object({
      min: required(count, 'The fewest.'),
      max: required(count, 'The most.'),
      initial: optional(count, 'At creation; by default `min`.'),
    }),
  ),
  (value) => {
    if (typeof value === 'number') return { min: value, max: value, initial: value, isFixed: true };
    const { min, max, initial = min } = value;
    if (min <= initial && initial <= max) return { min, max, initial, isFixed: false };
    throw new InvalidValue('These sizes contradict each other.', 'Keep min at most initial, and initial at most max.');
  },
);

const healthCheck = object({
  type: defaulted(oneOf('ec2', 'elb'), 'ec2', "`elb` also replaces members that fail their load balancer's check."),
  grace: defaulted(seconds(0), 300, 'Seconds before a new member is checked.'),
});

const dnsName = matching(
  '^[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?$',
  'up to 63 lower-case letters, digits, dots and hyphens',
);

const kops = object({
  stateStore: required(s3Location, "kOps' state store."),
  cluster: required(dnsName, "The cluster's name."),
  instanceGroup: optional(dnsName, "By default the resource's name."),
});

const describeMember = ({ id, zone, type = 'of unknown type', launch, state }: Member) =>
  `${id} ${type} in ${zone}, version ${launch.version || 'none'}, ${state}`;

export const autoScalingGroup = defineKind<PoolFieldsWithoutRows, PoolFacts>()({
  summary: 'A pool of like machines that AWS keeps at a size.',
  ownedBy: { tags: 'autoscaling', type: 'autoScalingGroup:*:autoScalingGroupName' },
  inVpc: 'implied',
  awsName: {
    pattern: '^[!-9;-~]+$',
    title: 'printable ASCII with no space or colon',
    longest: 255,
    uniqueIn: 'region',
  },
  fields: {
    launchTemplate: required(
      reference('LaunchTemplate'),
      "The group pins the latest version of the stack's own, and the default one of any other.",
    ),
    subnets: required(oneOrMany(reference('Subnet'), { minItems: 1 }), 'Where members run.'),
    size: required(size, 'A number fixes it. With a range, the current size is left to the autoscaler.'),
    targetGroups: defaulted(oneOrMany(reference('TargetGroup')), [], 'Attachments that others made stay.'),
    classicLoadBalancers: defaulted(
      oneOrMany(reference('ClassicLoadBalancer')),
      [],
      'Attachments that others made stay.',
    ),
    healthCheck: defaulted(healthCheck, {}, 'When a member is replaced.'),
    scaling: defaulted(scaling, {}, 'Scaling policies. Those that others made stay.'),
    schedules: optional(schedules, 'Sizes that AWS sets at given times. Scheduled actions that others made stay.'),
    mix: optional(mix, 'Several instance types, and spot beside on-demand.'),
    ...POOL_SETTINGS,
    hooks: defaulted(hooks, [], 'Lifecycle hooks. Those that others made stay.'),
    rollout: defaulted(
      anyOf(oneOf(false), rollout),
      {},
      'How members come to match the template; `false` leaves them alone.',
      { change: 'uncompared' },
    ),
    turndown: defaulted(turndown, {}, 'Shrinking while idle; `false` exempts the group.'),
    kops: optional(kops, 'Makes it a kOps instance group. A change replaces the group.'),
  },
  check: checkPool,
  status: (
    { launchTemplate, mix, suspend },
    { arn, capacity, zones, members, warmMembers, type, isTurnedDown, extras },
  ) => ({
    arn,
    min: capacity.min,
    max: capacity.max,
    size: capacity.count,
    turnedDown: isTurnedDown,
    version: launchTemplate.version || undefined,
    types: mix?.types.length ? mix.types : sortedSet(type ? [type] : members.flatMap((member) => member.type ?? [])),
    images: sortedSet(members.flatMap(({ image }) => image ?? [])),
    zones,
    members: members.map(describeMember),
    warm: warmMembers?.map(describeMember),
    policies: extras?.policies?.map(({ name, isDisabled }) => (isDisabled ? `${name}, disabled` : name)),
    schedules: extras?.schedules?.map(({ name, start }) => (start ? `${name}, next at ${start}` : name)),
    suspended: suspend?.length ? suspend : undefined,
  }),
});
