/** A group's warm pool: machines that have booted, and wait outside the group until it grows. */
import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { isAmong, without } from '../data.js';
import { enterState, renewPublicIps, terminate } from '../ec2/instance-lifecycle.js';
import { checkRange, invalid, refuse } from '../errors.js';
import { registriesOf } from './attachments.js';
import { abandonsLaunch, hookSeconds, isDraining, LAUNCHING, launchMember, renderMember } from './members.js';
import { activeRefresh, findGroup, findLiveGroup, GROUP, isSuspended, PAGING, pageOf, wake } from './resources.js';
import { checkFitsWarmPool, matchesSource } from './sources.js';
import type { Group, LaunchSource, Member, WarmMember } from './state.js';

const STATES = ['Stopped', 'Running', 'Hibernated'];

const warmMembersOf = (group: Group): WarmMember[] =>
  (group.warmMembers ?? []).filter(({ state }) => state !== 'Warmed:Terminating');

export const isWarmed = ({ state }: WarmMember): boolean => STATES.some((one) => state === `Warmed:${one}`);

function warmSizeOf({ warmPool, deleting, max, desired }: Group): number {
  if (!warmPool || warmPool.Status || deleting) return 0;
  return Math.max(warmPool.MinSize ?? 0, (warmPool.MaxGroupPreparedCapacity ?? max) - desired);
}

export function discard(cloud: Cloud, member: WarmMember): void {
  const instance = cloud.state.instances[member.id];
  member.state = 'Warmed:Terminating';
  if (instance) terminate(cloud, instance);
}

/** Moves a warm machine into the group, if one is ready. It passes the launch hooks again. */
export function drawWarmMember(cloud: Cloud, group: Group): boolean {
  const member = warmMembersOf(group).find(isWarmed);
  const instance = member && cloud.state.instances[member.id];
  if (!member || !instance || activeRefresh(group)) return false;
  group.warmMembers = without(group.warmMembers ?? [], member);
  const { bornAt: _, ...rest } = member;
  const isProtected = group.settings.NewInstancesProtectedFromScaleIn ?? false;
  group.members.push({ ...rest, state: 'Pending', changedAt: cloud.now, protected: isProtected });
  if (instance.state === 'stopped') {
    instance.launchedAt = cloud.now;
    enterState(cloud, instance, 'pending');
    renewPublicIps(cloud, instance);
  }
  return true;
}

/** Takes a member that the group no longer needs, if the warm pool reuses members and has room. */
export function returnToWarmPool(cloud: Cloud, group: Group, member: Member): boolean {
  const hasRoom = warmMembersOf(group).length < warmSizeOf(group);
  if (!group.warmPool?.InstanceReusePolicy?.ReuseOnScaleIn || !hasRoom) return false;
  for (const registry of registriesOf(cloud, group, 'Added')) registry.remove(member.id);
  group.members = without(group.members, member);
  const returned: WarmMember = { ...member, state: 'Warmed:Pending:Proceed', changedAt: cloud.now, bornAt: 0 };
  group.warmMembers = [...(group.warmMembers ?? []), returned];
  return true;
}

function advance(cloud: Cloud, group: Group, member: WarmMember): void {
  const instance = cloud.state.instances[member.id];
  if (!instance || instance.state === 'terminated') {
    group.warmMembers = without(group.warmMembers ?? [], member);
    return;
  }
  if (member.state === 'Warmed:Pending' && instance.state === 'running')
    Object.assign(member, { state: 'Warmed:Pending:Wait', changedAt: cloud.now });
  if (member.state === 'Warmed:Pending:Wait' && cloud.now >= member.changedAt + hookSeconds(group, LAUNCHING) * 1000) {
    if (abandonsLaunch(group)) discard(cloud, member);
    else member.state = 'Warmed:Pending:Proceed';
  }
  if (member.state !== 'Warmed:Pending:Proceed' || isDraining(cloud, group, member.id)) return;
  const { PoolState = 'Stopped' } = group.warmPool ?? {};
  if (instance.state === (PoolState === 'Running' ? 'running' : 'stopped')) member.state = `Warmed:${PoolState}`;
  else if (instance.state === 'running') enterState(cloud, instance, 'stopping');
}

export function tendWarmPool(cloud: Cloud, group: Group, source: LaunchSource): void {
  if (!group.warmPool) return;
  for (const member of group.warmMembers ?? []) advance(cloud, group, member);
  const size = warmSizeOf(group);
  while (warmMembersOf(group).length < size && group.retryAt === undefined && !isSuspended(group, 'Launch'))
    launchMember(cloud, group, source, 'warm');
  const rankToKeep = (member: WarmMember) => Number(matchesSource(cloud, member, source));
  const members = warmMembersOf(group).sort((left, right) => rankToKeep(right) - rankToKeep(left));
  for (const member of members.slice(size)) discard(cloud, member);
  if (group.warmPool.Status && !group.warmMembers?.length) delete group.warmPool;
}

export const warmPoolActions = {
  PutWarmPool: action(
    [GROUP, 'MinSize', 'MaxGroupPreparedCapacity', 'PoolState', 'InstanceReusePolicy'],
    (cloud, { AutoScalingGroupName, ...given }) => {
      const group = findLiveGroup(cloud, { AutoScalingGroupName });
      if (activeRefresh(group)) refuse('InstanceRefreshInProgress', 'An Instance Refresh is in progress.');
      if (group.warmPool?.Status) invalid('The warm pool is pending delete.');
      checkFitsWarmPool(cloud, given, group.source);
      checkRange('MinSize', given.MinSize, 0, 2 ** 31);
      checkRange('MaxGroupPreparedCapacity', given.MaxGroupPreparedCapacity, -1, 2 ** 31);
      const warmPool: Scaling.WarmPoolConfiguration = { MinSize: 0, PoolState: 'Stopped', ...group.warmPool, ...given };
      if (!isAmong(STATES, warmPool.PoolState)) invalid(`The pool state '${warmPool.PoolState}' is not valid`);
      if (warmPool.MaxGroupPreparedCapacity === -1) delete warmPool.MaxGroupPreparedCapacity;
      group.warmPool = warmPool;
      wake(cloud, group);
    },
  ),

  DescribeWarmPool: action([GROUP, ...PAGING], (cloud, input) => {
    const group = findGroup(cloud, input);
    const page = pageOf(cloud, group.warmMembers ?? [], ({ id }) => id, input, { most: 50 });
    const Instances = page.items.map((member) => ({ ...renderMember(cloud, member), HealthStatus: 'Healthy' }));
    return { WarmPoolConfiguration: group.warmPool, Instances, NextToken: page.token };
  }),

  DeleteWarmPool: action([GROUP, 'ForceDelete'], (cloud, input) => {
    const group = findGroup(cloud, input);
    if (!group.warmPool) return invalid(`No warm pool found for Auto Scaling group ${group.name}`);
    if (!input.ForceDelete && group.warmMembers?.length)
      refuse('ResourceInUse', 'You cannot delete a warm pool while there are instances still in it.');
    group.warmPool.Status = 'PendingDelete';
    wake(cloud, group);
  }),
} satisfies Actions<Scaling.AutoScaling>;
