import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, action, type Given } from '../action.js';
import type { Cloud } from '../cloud.js';
import { copy, lookup, rowsOf, store, unique } from '../data.js';
import { peek } from '../ec2/resources.js';
import { checkRange, invalid, refuse } from '../errors.js';
import { compileFilters } from '../filters.js';
import { attach, attachedKeys, renderTrafficSources } from './attachments.js';
import { putHook } from './lifecycle-hooks.js';
import { renderMember, retire } from './members.js';
import { deletePoliciesOf } from './policies.js';
import { endRefresh } from './refreshes.js';
import {
  activeMembers,
  activeRefresh,
  findGroup,
  findLiveGroup,
  GROUP,
  groupsInScope,
  lagKey,
  namedIn,
  newestFirst,
  PAGING,
  pageOf,
  wake,
} from './resources.js';
import { mergeSizes, resize, sizesIn } from './sizes.js';
import { checkCapacityType, checkFitsWarmPool, namesSource, readSource } from './sources.js';
import { GROUP_SETTINGS, type Group, type GroupSettings, SOURCE_FIELDS } from './state.js';
import { addTags, plainTags, renderTags } from './tags.js';

const CHANGEABLE = [...GROUP_SETTINGS, ...SOURCE_FIELDS, 'DesiredCapacity', 'VPCZoneIdentifier'] as const;

const DEFAULT_SETTINGS: GroupSettings = {
  DefaultCooldown: 300,
  HealthCheckType: 'EC2',
  HealthCheckGracePeriod: 0,
  TerminationPolicies: ['Default'],
  NewInstancesProtectedFromScaleIn: false,
};

const TERMINATION_POLICY =
  /^(Default|AllocationStrategy|ClosestToNextInstanceHour|(Newest|Oldest)Instance|OldestLaunch(Configuration|Template)|arn:[^:]+:lambda:.+)$/;

function checkReplacement({ TerminationPolicies = [], MaxInstanceLifetime, ...settings }: GroupSettings): void {
  const unknown = TerminationPolicies.find((policy) => !TERMINATION_POLICY.test(policy));
  if (unknown) invalid(`The termination policy '${unknown}' is not valid`);
  if (TerminationPolicies.slice(1).some((policy) => policy.startsWith('arn:')))
    invalid('A Lambda function must be the first termination policy, and there can be only one');
  if (MaxInstanceLifetime) checkRange('MaxInstanceLifetime', MaxInstanceLifetime, 86_400, 31_536_000);
  if (!settings.InstanceMaintenancePolicy) return;
  const { MinHealthyPercentage: least = -1, MaxHealthyPercentage: most = -1 } = settings.InstanceMaintenancePolicy;
  checkRange('MinHealthyPercentage', least, 0, 100);
  checkRange('MaxHealthyPercentage', most, 100, 100 + least);
}

function mergeSettings(current: GroupSettings, input: Partial<GroupSettings>): GroupSettings {
  const settings: GroupSettings = copy({
    ...current,
    ...Object.fromEntries(GROUP_SETTINGS.map((field) => [field, input[field] ?? current[field]])),
  });
  if (!settings.HealthCheckType?.split(',').every((type) => ['EC2', 'ELB', 'EBS', 'VPC_LATTICE'].includes(type))) {
    invalid(`The health check type '${settings.HealthCheckType}' is not valid`);
  }
  if (settings.DefaultInstanceWarmup === -1) delete settings.DefaultInstanceWarmup;
  const { MinHealthyPercentage, MaxHealthyPercentage } = settings.InstanceMaintenancePolicy ?? {};
  if (MinHealthyPercentage === -1 && MaxHealthyPercentage === -1) delete settings.InstanceMaintenancePolicy;
  checkReplacement(settings);
  return settings;
}

function readSubnets(cloud: Cloud, identifier = ''): string[] {
  const ids = unique(identifier.split(',').map((id) => id.trim()));
  const vpcIds = ids.map((id) => peek(cloud, 'subnets', id)?.vpcId ?? invalid(`The subnet ID '${id}' does not exist`));
  return unique(vpcIds).length === 1 ? ids : invalid('The subnets must all belong to one VPC');
}

function render(cloud: Cloud, group: Group): Scaling.AutoScalingGroup {
  return {
    AutoScalingGroupName: group.name,
    AutoScalingGroupARN: group.arn,
    CreatedTime: new Date(group.createdAt),
    Status: group.deleting && 'Delete in progress',
    MinSize: group.min,
    MaxSize: group.max,
    DesiredCapacity: group.desired,
    VPCZoneIdentifier: group.subnetIds.join(','),
    AvailabilityZones: unique(rowsOf(cloud.state.subnets, group.subnetIds).map(({ zone }) => zone)),
    TargetGroupARNs: attachedKeys(group, 'targetGroups'),
    LoadBalancerNames: attachedKeys(group, 'classicLoadBalancers'),
    TrafficSources: renderTrafficSources(group),
    Instances: group.members.map((member) => renderMember(cloud, member)),
    SuspendedProcesses: (group.suspendedProcesses ?? []).map((ProcessName) => ({ ProcessName })),
    EnabledMetrics: (group.metrics ?? []).map((Metric) => ({ Metric, Granularity: '1Minute' })),
    WarmPoolConfiguration: group.warmPool,
    WarmPoolSize: group.warmPool && (group.warmMembers?.length ?? 0),
    Tags: renderTags(group),
    ...group.source,
    ...group.settings,
  };
}

function create(cloud: Cloud, input: Given<Scaling.CreateAutoScalingGroupType>): Group {
  const name = input.AutoScalingGroupName;
  if (!/^[!-9;-~]{1,255}$/.test(name)) invalid(`The group name '${name}' is not valid`);
  const existing = lookup(cloud.state.autoScalingGroups, name);
  if (existing)
    refuse(
      'AlreadyExists',
      `AutoScalingGroup by this name already exists - A group with the name ${name} already exists${existing.deleting ? ' and is pending delete' : ''}`,
    );
  cloud.checkRegionalQuota(() => Object.keys(cloud.state.autoScalingGroups).length, 500, 'LimitExceeded');
  const subnetIds = readSubnets(cloud, input.VPCZoneIdentifier);
  const group: Group = {
    name,
    arn: cloud.arn('autoscaling', `autoScalingGroup:${cloud.newUuid()}:autoScalingGroupName/${name}`),
    createdAt: cloud.now,
    source: readSource(cloud, input, subnetIds),
    ...mergeSizes({ min: 0, max: 0, desired: 0 }, sizesIn(input)),
    subnetIds,
    settings: mergeSettings(DEFAULT_SETTINGS, input),
    tags: {},
    targetGroups: {},
    classicLoadBalancers: {},
    members: [],
    policies: {},
    hooks: {},
    scheduledActions: {},
    refreshes: [],
    activities: [],
  };
  checkCapacityType(group.settings, group.source);
  addTags(group, input.Tags ?? []);
  for (const hook of input.LifecycleHookSpecificationList ?? []) putHook(group, hook);
  attach(cloud, group, 'targetGroups', input.TargetGroupARNs ?? []);
  attach(cloud, group, 'classicLoadBalancers', input.LoadBalancerNames ?? []);
  return store(cloud.state.autoScalingGroups, name, group);
}

export const groupActions = {
  CreateAutoScalingGroup: action(
    [
      GROUP,
      'MinSize!',
      'MaxSize!',
      ...CHANGEABLE,
      'Tags',
      'TargetGroupARNs',
      'LoadBalancerNames',
      'LifecycleHookSpecificationList',
    ],
    (cloud, input) => {
      const group = create(cloud, input);
      cloud.startLag(lagKey(group.name));
      // The first launch comes at once, so a hook that is added by a later call misses it.
      wake(cloud, group, 0);
    },
  ),

  UpdateAutoScalingGroup: action([GROUP, 'MinSize', 'MaxSize', ...CHANGEABLE], (cloud, input) => {
    const group = findLiveGroup(cloud, input);
    if (namesSource(input) && activeRefresh(group)?.desired) {
      invalid(
        'An active instance refresh with a desired configuration exists. What it configures cannot be updated while it is active.',
      );
    }
    const subnetIds =
      input.VPCZoneIdentifier === undefined ? group.subnetIds : readSubnets(cloud, input.VPCZoneIdentifier);
    const source = namesSource(input) ? readSource(cloud, input, subnetIds, group.source) : group.source;
    checkFitsWarmPool(cloud, group.warmPool, source);
    const settings = mergeSettings(group.settings, input);
    checkCapacityType(settings, source);
    resize(cloud, group, sizesIn(input));
    Object.assign(group, { subnetIds, source, settings });
  }),

  SetDesiredCapacity: action([GROUP, 'DesiredCapacity!', 'HonorCooldown'], (cloud, input) => {
    resize(cloud, findLiveGroup(cloud, input), sizesIn(input));
  }),

  DescribeAutoScalingGroups: action(
    ['AutoScalingGroupNames', 'Filters', 'IncludeInstances', ...PAGING],
    (cloud, input) => {
      const isNamed = namedIn(input.AutoScalingGroupNames, Math.max(50, input.MaxRecords ?? 0));
      const passes = compileFilters<Group>(input.Filters, {}, { tagsOf: plainTags, wildcards: false });
      const groups = groupsInScope(cloud, {}).filter((group) => isNamed(group.name) && passes(group));
      const page = pageOf(cloud, groups, ({ name }) => name, input);
      const shown = page.items.map((group) => (input.IncludeInstances === false ? { ...group, members: [] } : group));
      return { AutoScalingGroups: shown.map((group) => render(cloud, group)), NextToken: page.token };
    },
  ),

  DescribeScalingActivities: action([GROUP, ...PAGING], (cloud, input) => {
    const group = findGroup(cloud, input);
    const page = newestFirst(cloud, group.activities, input);
    const Activities = page.items.map(
      ({ id, description, at, cause, failure }): Scaling.Activity => ({
        ActivityId: id,
        AutoScalingGroupName: group.name,
        Description: description,
        Cause: cause ?? description,
        StartTime: new Date(at),
        StatusCode: failure ? 'Failed' : 'Successful',
        StatusMessage: failure,
      }),
    );
    return { Activities, NextToken: page.token };
  }),

  DeleteAutoScalingGroup: action([GROUP, 'ForceDelete'], (cloud, input) => {
    const group = findGroup(cloud, input);
    const { DeletionProtection: protection } = group.settings;
    if (protection === 'prevent-all-deletion' || (protection === 'prevent-force-deletion' && input.ForceDelete))
      invalid(`The group ${group.name} cannot be deleted while its deletion protection is ${protection}`);
    if (!input.ForceDelete && !group.deleting && (group.members.length > 0 || group.desired > 0 || group.warmPool)) {
      if (activeMembers(group).length > 0)
        refuse('ResourceInUse', 'You cannot delete an AutoScalingGroup while there are instances still in the group.');
      refuse(
        'ScalingActivityInProgress',
        'You cannot delete an AutoScalingGroup while there are scaling activities in progress for that group.',
      );
    }
    const refresh = activeRefresh(group);
    if (refresh) endRefresh(cloud, refresh, 'Cancelled');
    group.deleting = true;
    deletePoliciesOf(cloud, group);
    for (const member of group.members) retire(cloud, group, member);
    resize(cloud, group, { min: 0, max: 0 });
  }),
} satisfies Actions<Scaling.AutoScaling>;
