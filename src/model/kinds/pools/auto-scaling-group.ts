import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { repeats, sortedSet } from '../../collections.js';
import { asId, BLANK, type Id } from '../../id.js';
import { defineKind } from '../../kind.js';
import { reference } from '../../reference.js';
import { constrained, type Decoded, decoded, defaulted, InvalidValue, optional, required } from '../../schema.js';
import { inCapitals, settingsIn } from '../../setting.js';
import { anyOf, flag, integer, list, matching, object, oneOf, oneOrMany, seconds } from '../../values.js';
import { instanceType } from '../machines/machine.js';
import { s3Location } from '../machines/user-data.js';
import type { PoolExtras } from './pool-extras.js';
import { rollout } from './rollout.js';
import { type Capacity, type Schedule, type Size, turndown } from './turndown.js';

export type Hook = Decoded<typeof hook>;

/** A hook as AWS has it. A manifest's has no queue or topic to notify. */
export type LiveHook = Hook & { notifies?: true | undefined };

export type Mix = Decoded<typeof mix>;

export interface Launch {
  id: Id;
  version: string;
}

/** How snapshots record a pool or a member that launches from a launch configuration. */
export const NO_TEMPLATE: Launch = { id: BLANK, version: '' };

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
  scaling: { cpu?: number | undefined; requestsPerTarget?: number | undefined; requestsTo?: string | undefined };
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

/** Whether the mix lists types, and the member is of none of them. */
export const isOutsideMix = (member: Member, mix: Mix | undefined): boolean =>
  Boolean(mix?.types.length) && !mix?.types.some((type) => type === member.type);

const MOST_HOOKS = 50;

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

const mixSetting = settingsIn<Scaling.InstancesDistribution, Scaling.InstancesDistribution>();

const ofTheOthers = (percent: number) => 100 - percent;

export const MIX_FIELDS = {
  types: defaulted(oneOrMany(instanceType, { maxItems: 40 }), [], "In order of preference; by default the template's."),
  onDemandBase: mixSetting(defaulted(count, 0, 'Members that are never spot.'), {
    at: 'OnDemandBaseCapacity',
    awsDefault: 0,
  }),
  spotPercent: mixSetting(defaulted(integer(0, 100), 0, 'Of the rest.'), {
    at: 'OnDemandPercentageAboveBaseCapacity',
    spelling: { read: ofTheOthers, write: ofTheOthers },
    awsDefault: 0,
  }),
  strategy: mixSetting(
    defaulted(
      oneOf('price-capacity-optimized', 'capacity-optimized', 'capacity-optimized-prioritized', 'lowest-price'),
      'price-capacity-optimized',
      'How spot pools are chosen.',
    ),
    { at: 'SpotAllocationStrategy', awsDefault: 'lowest-price' },
  ),
};

const mix = object(MIX_FIELDS);

const hookSetting = settingsIn<Scaling.LifecycleHook, Scaling.LifecycleHookSpecification>();

export const HOOK_FIELDS = {
  name: required(matching('^[A-Za-z0-9_/-]{1,255}$', 'letters, digits and _/-'), 'Its name in AWS.'),
  on: required(oneOf('launch', 'terminate'), 'When a member is held.'),
  timeout: hookSetting(defaulted(seconds(30, 7200), 3600, 'Seconds for which it is held.'), {
    at: 'HeartbeatTimeout',
    awsDefault: 3600,
  }),
  defaultResult: hookSetting(defaulted(oneOf('continue', 'abandon'), 'abandon', 'What happens then.'), {
    at: 'DefaultResult',
    spelling: inCapitals(),
    awsDefault: 'abandon',
  }),
};

const hook = object(HOOK_FIELDS);

const hooks = constrained(
  list(hook),
  { maxItems: MOST_HOOKS },
  { cause: `AWS allows a group ${MOST_HOOKS} hooks.`, fix: 'Remove some.' },
);

const dnsName = matching(
  '^[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?$',
  'up to 63 lower-case letters, digits, dots and hyphens',
);

const kops = object({
  stateStore: required(s3Location, "kOps' state store."),
  cluster: required(dnsName, "The cluster's name."),
  instanceGroup: optional(dnsName, "By default the resource's name."),
});

/** A pool's settings go in both calls, so a row can name only what both of them take. */
type SettingsInput = Pick<
  Scaling.CreateAutoScalingGroupType,
  keyof Scaling.CreateAutoScalingGroupType & keyof Scaling.UpdateAutoScalingGroupType
>;

const setting = settingsIn<Scaling.AutoScalingGroup, SettingsInput>();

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
    scaling: defaulted(
      object({
        cpu: optional(integer(1, 100), 'The average CPU use to keep, in percent.'),
        requestsPerTarget: optional(integer(1), 'The requests a minute to keep, in the first of `targetGroups`.'),
      }),
      {},
      'Target tracking.',
    ),
    mix: optional(mix, 'Several instance types, and spot beside on-demand.'),
    capacityRebalance: setting(defaulted(flag, false, 'Replace spot members before they are reclaimed.'), {
      at: 'CapacityRebalance',
      awsDefault: false,
    }),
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
  check(spec, refuse) {
    for (const [{ name }, index] of repeats(spec.hooks, (one) => one.name)) {
      refuse(`/spec/hooks/${index}/name`, `Two hooks are named ${name}.`, 'Rename one.');
    }
    for (const [type] of repeats(spec.mix?.types ?? [], (one) => one))
      refuse('/spec/mix/types', `The type ${type} is listed twice.`, 'Remove one.');
    if (spec.size.isFixed && Object.keys(spec.scaling).length > 0) {
      refuse('/spec/scaling', 'A fixed size leaves nothing to scale.', 'Give size a min and a max.');
    }
    if (spec.scaling.requestsPerTarget && spec.targetGroups.length === 0) {
      refuse('/spec/scaling/requestsPerTarget', 'Requests are counted in a target group.', 'Add targetGroups.');
    }
    if (spec.rollout && spec.rollout.maxHealthyPercent - spec.rollout.minHealthyPercent > 100) {
      refuse('/spec/rollout', 'AWS takes at most 100 between the two percentages.', 'Bring them closer.');
    }
    if (spec.turndown !== false && spec.turndown.down && spec.turndown.down === spec.turndown.up) {
      refuse('/spec/turndown/up', 'It would go down and up at the same moment.', 'Change one of the two.');
    }
    if (spec.turndown !== false && spec.turndown.down && spec.turndown.size > spec.size.max) {
      refuse('/spec/turndown/size', 'Going down would make the group larger.', `Give at most ${spec.size.max}.`);
    }
    if (spec.kops && 'awsName' in spec)
      refuse('/spec/awsName', 'kOps knows a group by a name of its own.', 'Remove awsName.');
  },
  status: ({ launchTemplate, mix }, { arn, capacity, zones, members, type, isTurnedDown }) => ({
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
  }),
});
