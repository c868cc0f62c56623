/** A group's members: their states, from launch through the lifecycle hooks to termination, and the calls on them. */
import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { rowsOf, without } from '../data.js';
import { terminate } from '../ec2/instance-lifecycle.js';
import { launch } from '../ec2/launch.js';
import { invalid, refusalOf } from '../errors.js';
import { SECONDS } from '../timings.js';
import { attachmentsOf, registriesOf, reportsOn } from './attachments.js';
import {
  activeMembers,
  activeRefresh,
  findLiveGroup,
  GROUP,
  GROUP_NAME_TAG,
  groupsInScope,
  isLeaving,
  isSuspended,
  namedIn,
  PAGING,
  pageOf,
  recordActivity,
  wake,
} from './resources.js';
import { resize } from './sizes.js';
import { launchRequest, pinnedTemplate, weightOf } from './sources.js';
import type { Group, LaunchSource, Member, WarmMember } from './state.js';

export const LAUNCHING = 'autoscaling:EC2_INSTANCE_LAUNCHING';
export const TERMINATING = 'autoscaling:EC2_INSTANCE_TERMINATING';

const hooksOn = (group: Group, transition: string): Scaling.LifecycleHook[] =>
  group.deleting ? [] : Object.values(group.hooks).filter((hook) => hook.LifecycleTransition === transition);

export const hookSeconds = (group: Group, transition: string): number =>
  Math.max(0, ...hooksOn(group, transition).map((hook) => hook.HeartbeatTimeout ?? 0));

export const abandonsLaunch = (group: Group): boolean =>
  hooksOn(group, LAUNCHING).some(({ DefaultResult }) => DefaultResult === 'ABANDON');

export const isDraining = (cloud: Cloud, group: Group, id: string): boolean =>
  registriesOf(cloud, group, 'Added', 'Removing').some((registry) => registry.find(id)?.drainedAt !== undefined);

const instancesOf = (cloud: Cloud, group: Group) =>
  rowsOf(
    cloud.state.instances,
    activeMembers(group).map(({ id }) => id),
  );

function enter(cloud: Cloud, member: Member, state: Member['state']): void {
  Object.assign(member, { state, changedAt: cloud.now });
}

function nextIsSpot(cloud: Cloud, group: Group, source: LaunchSource): boolean {
  const { OnDemandBaseCapacity: base = 0, OnDemandPercentageAboveBaseCapacity: percent = 100 } =
    source.MixedInstancesPolicy?.InstancesDistribution ?? {};
  const instances = instancesOf(cloud, group);
  const onDemandWanted = base + Math.ceil((Math.max(0, instances.length + 1 - base) * percent) / 100);
  return instances.filter(({ spotRequestId }) => !spotRequestId).length >= onDemandWanted;
}

/** AWS keeps the zones even, also through a refresh, so the members that it is replacing do not count. */
function emptiestSubnet(cloud: Cloud, group: Group): string | undefined {
  const leaving = activeRefresh(group)?.outdatedIds ?? [];
  const instances = instancesOf(cloud, group).filter(({ id }) => !leaving.includes(id));
  const count = (id: string) => instances.filter(({ subnetId }) => subnetId === id).length;
  return group.subnetIds.toSorted((left, right) => count(left) - count(right))[0];
}

function addMember(cloud: Cloud, group: Group, source: LaunchSource, place?: 'warm'): void {
  const lost = attachmentsOf(cloud, group).find(({ registry }) => !registry);
  if (lost) invalid(`'${lost.key}' not found. Validating load balancer configuration failed.`);
  const request = launchRequest(cloud, source, emptiestSubnet(cloud, group), nextIsSpot(cloud, group, source));
  const instance = launch(cloud, request);
  const propagated = Object.entries(group.tags).flatMap(([key, { value, propagate }]) =>
    propagate ? [[key, value]] : [],
  );
  instance.tags = { ...instance.tags, ...Object.fromEntries(propagated), [GROUP_NAME_TAG]: group.name };
  const member: Member = {
    id: instance.id,
    state: 'Pending',
    changedAt: cloud.now,
    protected: group.settings.NewInstancesProtectedFromScaleIn ?? false,
    template: pinnedTemplate(cloud, source),
    launchConfiguration: source.LaunchConfigurationName,
    weight: weightOf(source),
  };
  const warm: WarmMember = { ...member, state: 'Warmed:Pending', protected: false, bornAt: cloud.now };
  if (place) group.warmMembers = [...(group.warmMembers ?? []), warm];
  else group.members.push(member);
  recordActivity(cloud, group, { description: `Launching a new EC2 instance: ${instance.id}` });
}

/** A launch that fails is recorded, and holds off the next for a while. */
export function launchMember(cloud: Cloud, group: Group, source: LaunchSource, place?: 'warm'): void {
  const refusal = refusalOf(() => addMember(cloud, group, source, place));
  if (refusal) {
    recordActivity(cloud, group, { description: 'Launching a new EC2 instance', failure: refusal.message });
    group.retryAt = cloud.now + SECONDS.launchRetry * 1000;
  }
}

export function retire(cloud: Cloud, group: Group, member: Member, reason?: string): void {
  if (isLeaving(member)) return;
  enter(cloud, member, 'Terminating');
  for (const registry of registriesOf(cloud, group, 'Added')) registry.remove(member.id);
  const cause =
    reason && `At ${new Date(cloud.now).toISOString()} an instance was taken out of service in response to ${reason}.`;
  recordActivity(cloud, group, { description: `Terminating EC2 instance: ${member.id}`, cause });
}

/** Takes a member past its hooks. */
export function proceed(cloud: Cloud, group: Group, member: Member, result = 'CONTINUE'): void {
  const instance = cloud.state.instances[member.id];
  if (!instance) return;
  if (isLeaving(member)) {
    enter(cloud, member, 'Terminating:Proceed');
    terminate(cloud, instance);
  } else if (result === 'ABANDON') {
    retire(cloud, group, member, 'a launch failure');
  } else {
    enter(cloud, member, 'InService');
    if (isSuspended(group, 'AddToLoadBalancer')) return;
    for (const registry of registriesOf(cloud, group, 'Added')) registry.add(instance);
  }
}

function passHooks(cloud: Cloud, group: Group, member: Member): void {
  const [transition, waiting] = isLeaving(member)
    ? ([TERMINATING, 'Terminating:Wait'] as const)
    : ([LAUNCHING, 'Pending:Wait'] as const);
  if (member.state !== waiting) enter(cloud, member, waiting);
  if (cloud.now < member.changedAt + hookSeconds(group, transition) * 1000) return;
  proceed(cloud, group, member, abandonsLaunch(group) ? 'ABANDON' : 'CONTINUE');
}

function replace(cloud: Cloud, group: Group, member: Member, reason: string): void {
  if (!isSuspended(group, 'HealthCheck', 'ReplaceUnhealthy', 'Terminate')) retire(cloud, group, member, reason);
}

export function advanceMember(cloud: Cloud, group: Group, member: Member): void {
  const machine = cloud.state.instances[member.id]?.state ?? 'terminated';
  if (machine === 'terminated') {
    group.members = without(group.members, member);
  } else if (isLeaving(member)) {
    if (member.state !== 'Terminating:Proceed' && (group.deleting || !isDraining(cloud, group, member.id)))
      passHooks(cloud, group, member);
  } else if (machine !== 'running') {
    if (machine !== 'pending')
      replace(cloud, group, member, 'an EC2 health check indicating it has been terminated or stopped');
  } else if (member.state !== 'InService') {
    passHooks(cloud, group, member);
  } else if (cloud.now >= member.changedAt + (group.settings.HealthCheckGracePeriod ?? 0) * 1000) {
    if (reportsOn(cloud, group, member.id).includes('unhealthy'))
      replace(cloud, group, member, 'an ELB system health check failure');
  }
}

export function renderMember(cloud: Cloud, member: Member | WarmMember): Scaling.Instance {
  const instance = cloud.state.instances[member.id];
  return {
    InstanceId: member.id,
    InstanceType: instance?.type,
    AvailabilityZone: instance?.zone,
    LifecycleState: member.state,
    HealthStatus: instance?.state === 'running' || instance?.state === 'pending' ? 'Healthy' : 'Unhealthy',
    LaunchTemplate: member.template,
    LaunchConfigurationName: member.launchConfiguration,
    ProtectedFromScaleIn: member.protected,
    ImageId: instance?.imageId,
    WeightedCapacity: member.weight,
  };
}

const allMembers = (cloud: Cloud) =>
  groupsInScope(cloud, {}).flatMap((group) => group.members.map((member) => ({ group, member })));

export const instanceActions = {
  DescribeAutoScalingInstances: action(['InstanceIds', ...PAGING], (cloud, input) => {
    const isNamed = namedIn(input.InstanceIds);
    const named = allMembers(cloud).filter(({ member }) => isNamed(member.id));
    const page = pageOf(cloud, named, ({ member }) => member.id, input, { most: 50 });
    const AutoScalingInstances = page.items.map(({ group, member }) => {
      const rendered = renderMember(cloud, member);
      // Unlike DescribeAutoScalingGroups, this call gives the health in capitals.
      return { ...rendered, HealthStatus: rendered.HealthStatus?.toUpperCase(), AutoScalingGroupName: group.name };
    });
    return { AutoScalingInstances, NextToken: page.token };
  }),

  SetInstanceProtection: action([GROUP, 'InstanceIds!', 'ProtectedFromScaleIn!'], (cloud, input) => {
    const group = findLiveGroup(cloud, input);
    const members = input.InstanceIds.map(
      (id) =>
        group.members.find((member) => member.id === id && !isLeaving(member)) ??
        invalid(`The instance ${id} is not part of Auto Scaling group ${group.name}.`),
    );
    for (const member of members) member.protected = input.ProtectedFromScaleIn;
    wake(cloud, group);
  }),

  TerminateInstanceInAutoScalingGroup: action(['InstanceId!', 'ShouldDecrementDesiredCapacity!'], (cloud, input) => {
    const { group, member } =
      allMembers(cloud).find((each) => each.member.id === input.InstanceId) ??
      invalid(`Instance Id not found - No managed instance found for instance ID: ${input.InstanceId}`);
    resize(cloud, group, {
      desired: group.desired - Number(input.ShouldDecrementDesiredCapacity && !isLeaving(member)),
    });
    retire(cloud, group, member);
  }),
} satisfies Actions<Scaling.AutoScaling>;
