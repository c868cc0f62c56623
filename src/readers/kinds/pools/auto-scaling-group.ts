import type { Instance, ScheduledUpdateGroupAction } from '@aws-sdk/client-auto-scaling';
import { isDenial } from '../../../aws/errors.js';
import { listBy } from '../../../aws/filters.js';
import { type Listed, listInstances } from '../../../aws/listings.js';
import { having, type Reply } from '../../../aws/replies.js';
import { groupBy, orNothing, sortBy, sortedSet, without } from '../../../model/collections.js';
import { type Declared, isOfKind } from '../../../model/desired.js';
import { asId } from '../../../model/id.js';
import {
  type Member,
  machinesOf,
  autoScalingGroup as model,
  poolId,
  poolName,
} from '../../../model/kinds/pools/auto-scaling-group.js';
import { templateIdsOf } from '../../../model/kinds/pools/mix.js';
import { SCHEDULE_NAMES } from '../../../model/kinds/pools/pool-extras.js';
import { POLICY_NAMES } from '../../../model/kinds/pools/scaling.js';
import { schedulePart } from '../../../model/kinds/pools/schedules.js';
import { type Schedule, type Size, turndownIn } from '../../../model/kinds/pools/turndown.js';
import { isRecorded, notesOf, ownerOf } from '../../../model/ownership.js';
import { readSettings, settingPart } from '../../../model/setting.js';
import type { Question } from '../../../model/snapshot.js';
import { fromAwsTags } from '../../../model/tags.js';
import { type Found, listWhole, type Reader, type Reading } from '../../reader.js';
import { templateData } from '../machines/machine-sources.js';
import { poolExtrasOf, toScalingPolicy, toScheduledAction } from './pool-extras.js';
import { launchOf, listPolicies, listPools, listScheduledActions, listWarmMachines, mixOf } from './pools.js';

type ListedPool = Listed<typeof listPools>;

/** VPC Lattice's target groups are traffic sources too, and are left alone. */
function attachmentsOf(
  { TargetGroupARNs = [], LoadBalancerNames = [], TrafficSources = [] }: ListedPool,
  classicPrefix: string,
) {
  const sourcesOf = (type: string) =>
    TrafficSources.flatMap(({ Type, Identifier }) => (Type === type && Identifier) || []);
  const classicIds = (names: string[]) => names.map((name) => asId(classicPrefix + name));
  const targetGroups = sortedSet([...TargetGroupARNs, ...sourcesOf('elbv2').map(asId)]);
  const classicLoadBalancers = sortedSet(classicIds([...LoadBalancerNames, ...sourcesOf('elb')]));
  const older = [...TargetGroupARNs, ...classicIds(LoadBalancerNames)];
  const trafficSources = [...targetGroups, ...classicLoadBalancers].filter((id) => !older.includes(id));
  return { targetGroups, classicLoadBalancers, trafficSources };
}

function toMember(found: Reply<Instance>): Member {
  const member = having(found, 'InstanceId', 'AvailabilityZone', 'LifecycleState');
  return {
    id: member.InstanceId,
    zone: member.AvailabilityZone,
    type: member.InstanceType,
    weight: Number(member.WeightedCapacity) || undefined,
    launch: launchOf(member),
    state: member.LifecycleState,
    isHealthy: member.HealthStatus?.toLowerCase() === 'healthy',
    isProtected: member.ProtectedFromScaleIn ?? false,
  };
}

function toPool(found: ListedPool, classicPrefix: string): Found<'AutoScalingGroup'> {
  const { AutoScalingGroupName, MinSize: min = 0, MaxSize: max = 0, DesiredCapacity: count = 0 } = found;
  const tags = fromAwsTags(found.Tags);
  const launchTemplate = launchOf(found);
  const mix = mixOf(found);
  const subnets = sortedSet(found.VPCZoneIdentifier?.match(/[^,\s]+/g) ?? []).map(asId);
  const { targetGroups, classicLoadBalancers, trafficSources } = attachmentsOf(found, classicPrefix);
  const instances = sortBy((found.Instances ?? []).map(toMember), ({ id }) => id);
  return {
    id: poolId(AutoScalingGroupName),
    awsName: AutoScalingGroupName,
    tags,
    fields: {
      ...readSettings(model.fields, found),
      launchTemplate,
      subnets,
      size: { min, max, count },
      targetGroups,
      classicLoadBalancers,
      healthCheck: {
        type: found.HealthCheckType?.includes('ELB') ? 'elb' : 'ec2',
        grace: found.HealthCheckGracePeriod ?? 0,
      },
      scaling: {},
      mix,
      hooks: [],
      turndown: {},
      kops: notesOf(tags).kops,
    },
    facts: {
      arn: found.AutoScalingGroupARN,
      capacity: { min, max, count },
      zones: sortedSet(found.AvailabilityZones ?? []),
      members: instances.filter(({ state }) => !/^(Terminat|Detach|Warmed)/.test(state)),
      leavers: instances.filter(({ state }) => state.startsWith('Terminat')).map(({ id }) => id),
      trafficSources: orNothing(trafficSources),
      launchConfiguration: found.LaunchConfigurationName || undefined,
      isTurnedDown: false,
      isWarmPoolGoing: Boolean(found.WarmPoolConfiguration?.Status) || undefined,
      extras: poolExtrasOf(found),
    },
    holds: [launchTemplate.id, ...templateIdsOf(mix), ...subnets, ...targetGroups, ...classicLoadBalancers].filter(
      Boolean,
    ),
    createdAt: found.CreatedTime?.toISOString(),
    isGoing: found.Status?.toLowerCase().includes('delet') || undefined,
  };
}

const toSchedule = (found: ScheduledUpdateGroupAction | undefined): Schedule | undefined =>
  found && {
    cron: found.Recurrence,
    timeZone: found.TimeZone || undefined,
    min: found.MinSize ?? 0,
    max: found.MaxSize ?? 0,
    count: found.DesiredCapacity,
  };

/** A turndown is known by the limits that it has set. */
function isTurnedDown({ tags, facts, fields }: Found<'AutoScalingGroup'>): boolean {
  const { capacity, extras } = facts;
  const { down, up } = fields.turndown;
  const hasLimitsOf = (other: Size | undefined) => other?.min === capacity.min && other.max === capacity.max;
  const record = turndownIn(tags);
  if (!record) return hasLimitsOf(down) && !hasLimitsOf(up);
  // Once `up` has ended a turndown, the pool's own schedules may have moved its limits away from the record.
  const hasSchedules = extras?.schedules?.some((one) => isRecorded(tags, schedulePart(one)));
  return !hasLimitsOf(record) && !(hasSchedules && up && capacity.max >= up.max && up.max > (down?.max ?? 0));
}

/** A role that may not read them has been made for manifests with no warm pool, which is then about to go. */
export async function withWarmMembers<Pool extends Found<'AutoScalingGroup'>>(pool: Pool, reading: Reading) {
  const { id, fields, facts, isGoing } = pool;
  if (isGoing || facts.warmMembers || !(fields.warmPool || facts.isWarmPoolGoing)) return pool;
  const found = await listWarmMachines(poolName(id), reading).catch((error) => {
    if (!isDenial(error)) throw error;
    return [];
  });
  const all = sortBy(found.map(toMember), (one) => one.id);
  const leaving = all.filter(({ state }) => facts.isWarmPoolGoing || state.includes('Terminat'));
  const leavers = [...facts.leavers, ...leaving.map((one) => one.id)];
  return { ...pool, facts: { ...facts, warmMembers: without(all, leaving), leavers } };
}

/** Only a stack that gives or gave a warm pool pays for the read. */
function withOwnWarmMembers(pool: Found<'AutoScalingGroup'>, reading: Reading) {
  const givesOne = (one: Declared) => isOfKind(one, 'AutoScalingGroup') && one.spec.warmPool !== undefined;
  const isOurs =
    isRecorded(pool.tags, settingPart('warmPool')) || (pool.fields.warmPool && reading.declared.some(givesOne));
  return isOurs ? withWarmMembers(pool, reading) : pool;
}

async function templateType({ fields, facts }: Found<'AutoScalingGroup'>, reading: Reading) {
  const { id, version } = fields.launchTemplate;
  if (!id || facts.members.length > 0 || fields.mix?.types.length) return undefined;
  return (await templateData(id, version, reading))?.InstanceType;
}

/** What only EC2 knows of each member. */
async function detailsOfMembers(pools: Found<'AutoScalingGroup'>[], { aws }: Reading) {
  const ids = pools.flatMap(({ facts }) => machinesOf(facts).map(({ id }) => id));
  const found = await listBy('instance-id', ids, (filters) => listInstances(aws, filters));
  return new Map(
    found
      .filter(({ State }) => State?.Name !== 'terminated')
      .map(({ InstanceId, SubnetId, ImageId }) => [InstanceId, { subnet: SubnetId, image: ImageId }]),
  );
}

const byPool = <T extends { AutoScalingGroupName?: string | undefined }>(all: T[]) =>
  groupBy(all, (one) => one.AutoScalingGroupName);

const sortedByName = <T extends { name: string }>(all: T[] | undefined) => all && sortBy(all, ({ name }) => name);

export const autoScalingGroup: Reader<'AutoScalingGroup'> = {
  async list(reading) {
    const [found, classicPrefix] = await Promise.all([
      listPools(reading),
      reading.aws.arn('elasticloadbalancing', 'loadbalancer/'),
    ]);
    return found.map((one) => toPool(one, classicPrefix));
  },

  async complete(reading, listed) {
    const pools = await Promise.all(listed.map((pool) => withOwnWarmMembers(pool, reading)));
    const [policies, actions, details, types] = await Promise.all([
      listPolicies(reading).then(byPool),
      listScheduledActions(reading).then(byPool),
      detailsOfMembers(pools, reading),
      Promise.all(pools.map((pool) => templateType(pool, reading))),
    ]);
    return pools.map((pool, index) => {
      const policy = (name: string) =>
        policies.get(pool.awsName)?.find(({ PolicyName }) => PolicyName === name)?.TargetTrackingConfiguration;
      const schedule = (name: string) =>
        toSchedule(actions.get(pool.awsName)?.find(({ ScheduledActionName }) => ScheduledActionName === name));
      const requests = policy(POLICY_NAMES.requestsPerTarget);
      const scaling = {
        cpu: policy(POLICY_NAMES.cpu)?.TargetValue,
        requestsPerTarget: requests?.TargetValue,
        requestsTo: requests?.PredefinedMetricSpecification?.ResourceLabel,
      };
      const turndown = { down: schedule(SCHEDULE_NAMES.down), up: schedule(SCHEDULE_NAMES.up) };
      const detailed = (member: Member) => ({ ...member, ...details.get(member.id) });
      const automation = {
        policies: sortedByName(policies.get(pool.awsName)?.map(toScalingPolicy)),
        schedules: sortedByName(
          actions.get(pool.awsName)?.map((one) => toScheduledAction(one, reading.aws.clock.now())),
        ),
      };
      const facts = {
        ...pool.facts,
        members: pool.facts.members.map(detailed),
        warmMembers: pool.facts.warmMembers?.map(detailed),
        type: types[index],
        extras: { ...pool.facts.extras, ...automation },
      };
      const whole = { ...pool, fields: { ...pool.fields, scaling, turndown }, facts };
      return { ...whole, facts: { ...facts, isTurnedDown: isTurnedDown(whole) } };
    });
  },

  foreseen(pool) {
    const { id, version } = pool.fields.launchTemplate;
    const launched: Question = { topic: 'launchSettings', about: { from: 'launchTemplate', name: id, version } };
    return [{ topic: 'hooks', about: poolName(pool.id) }, ...(id ? [launched] : [])];
  },
};

/** Every pool, and for the stack's own also the machines in their warm pools. */
export async function poolsWithWarmMembers(reading: Reading): Promise<Found<'AutoScalingGroup'>[]> {
  const isOwn = ({ tags }: Found<'AutoScalingGroup'>) => reading.stacks.some((stack) => stack === ownerOf(tags)?.stack);
  const all = await listWhole(autoScalingGroup, reading);
  return Promise.all(all.map((pool) => (isOwn(pool) ? withOwnWarmMembers(pool, reading) : pool)));
}
