import type { Instance, ScheduledUpdateGroupAction } from '@aws-sdk/client-auto-scaling';
import { listBy } from '../../../aws/filters.js';
import { type Listed, listInstances } from '../../../aws/listings.js';
import { having, type Reply } from '../../../aws/replies.js';
import { groupBy, sortBy, sortedSet } from '../../../model/collections.js';
import { asId } from '../../../model/id.js';
import {
  type Member,
  autoScalingGroup as model,
  poolId,
  poolName,
} from '../../../model/kinds/pools/auto-scaling-group.js';
import { POLICY_NAMES, SCHEDULE_NAMES } from '../../../model/kinds/pools/pool-extras.js';
import { type Schedule, type Size, turndownIn } from '../../../model/kinds/pools/turndown.js';
import { notesOf } from '../../../model/ownership.js';
import { readSettings } from '../../../model/setting.js';
import type { Question } from '../../../model/snapshot.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Found, Reader, Reading } from '../../reader.js';
import { templateData } from '../machines/machine-sources.js';
import { poolExtrasOf, toScalingPolicy, toScheduledAction } from './pool-extras.js';
import { launchOf, listPolicies, listPools, listScheduledActions, mixOf } from './pools.js';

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
      mix: mixOf(found),
      hooks: [],
      turndown: {},
      kops: notesOf(tags).kops,
    },
    facts: {
      arn: found.AutoScalingGroupARN,
      capacity: { min, max, count },
      zones: sortedSet(found.AvailabilityZones ?? []),
      members: instances.filter(({ state }) => !/^(Terminat|Detach)/.test(state)),
      leavers: instances.filter(({ state }) => state.startsWith('Terminat')).map(({ id }) => id),
      trafficSources: trafficSources.length > 0 ? trafficSources : undefined,
      launchConfiguration: found.LaunchConfigurationName || undefined,
      isTurnedDown: false,
      extras: poolExtrasOf(found),
    },
    holds: [launchTemplate.id, ...subnets, ...targetGroups, ...classicLoadBalancers].filter(Boolean),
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

/** A plan has no clock, so a scheduled turndown is known by the limits that its action has set. */
function isTurnedDown(
  { tags, facts: { capacity } }: Found<'AutoScalingGroup'>,
  down?: Schedule,
  up?: Schedule,
): boolean {
  const hasLimitsOf = (other: Size | undefined) => other?.min === capacity.min && other.max === capacity.max;
  const record = turndownIn(tags);
  return record ? !hasLimitsOf(record) : hasLimitsOf(down) && !hasLimitsOf(up);
}

async function templateType({ fields, facts }: Found<'AutoScalingGroup'>, reading: Reading) {
  const { id, version } = fields.launchTemplate;
  if (!id || facts.members.length > 0 || fields.mix?.types.length) return undefined;
  return (await templateData(id, version, reading))?.InstanceType;
}

/** What only EC2 knows of each member. */
async function detailsOfMembers(pools: Found<'AutoScalingGroup'>[], { aws }: Reading) {
  const ids = pools.flatMap(({ facts }) => facts.members.map(({ id }) => id));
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

  async complete(reading, pools) {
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
      const members = pool.facts.members.map((member) => ({ ...member, ...details.get(member.id) }));
      const automation = {
        policies: sortedByName(policies.get(pool.awsName)?.map(toScalingPolicy)),
        schedules: sortedByName(actions.get(pool.awsName)?.map(toScheduledAction)),
      };
      const facts = {
        ...pool.facts,
        members,
        type: types[index],
        extras: { ...pool.facts.extras, ...automation },
        isTurnedDown: isTurnedDown(pool, turndown.down, turndown.up),
      };
      return { ...pool, fields: { ...pool.fields, scaling, turndown }, facts };
    });
  },

  foreseen(pool) {
    const { id, version } = pool.fields.launchTemplate;
    const launched: Question = { topic: 'launchSettings', about: { from: 'launchTemplate', name: id, version } };
    return [{ topic: 'hooks', about: poolName(pool.id) }, ...(id ? [launched] : [])];
  },
};
