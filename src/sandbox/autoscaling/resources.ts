import type * as Scaling from '@aws-sdk/client-auto-scaling';
import type { Cloud } from '../cloud.js';
import { isAmong, lookup } from '../data.js';
import type { Instance } from '../ec2/state.js';
import { checkRange, invalid } from '../errors.js';
import { paginate } from '../paging.js';
import { SECONDS } from '../timings.js';
import type { Activity, Group, Member, Refresh } from './state.js';

export const GROUP = 'AutoScalingGroupName!';
export const PAGING = ['MaxRecords', 'NextToken'] as const;

export const lagKey = (name: string): string => `group ${name}`;

export const activeRefresh = (group: Group): Refresh | undefined =>
  group.refreshes.find(({ endedAt }) => endedAt === undefined);

export function peekGroup(cloud: Cloud, name: string | undefined): Group | undefined {
  const group = lookup(cloud.state.autoScalingGroups, name);
  return group && cloud.sees(lagKey(group.name)) ? group : undefined;
}

export function findGroup(cloud: Cloud, { AutoScalingGroupName: name }: { AutoScalingGroupName?: string }): Group {
  return peekGroup(cloud, name) ?? invalid(`AutoScalingGroup name not found - AutoScalingGroup '${name}' not found`);
}

/** A group that can still be changed. */
export function findLiveGroup(cloud: Cloud, input: { AutoScalingGroupName?: string }): Group {
  const group = findGroup(cloud, input);
  return group.deleting ? invalid(`AutoScalingGroup ${group.name} is pending delete.`) : group;
}

/** The group named, or else all. */
export function groupsInScope(cloud: Cloud, input: { AutoScalingGroupName?: string }): Group[] {
  if (input.AutoScalingGroupName) return [findGroup(cloud, input)];
  return Object.values(cloud.state.autoScalingGroups).filter(({ name }) => cloud.sees(lagKey(name)));
}

type Paged = Pick<Scaling.AutoScalingGroupNamesType, (typeof PAGING)[number]>;

export function pageOf<Item>(
  cloud: Cloud,
  items: readonly Item[],
  keyOf: (item: Item) => string,
  input: Paged,
  { most = 100, ordered = false } = {},
) {
  checkRange('MaxRecords', input.MaxRecords, 1, most);
  return paginate(cloud, items, keyOf, { token: input.NextToken, size: input.MaxRecords ?? 50, ordered });
}

/** For a list that is kept newest first, and whose ids grow with time. */
export function newestFirst<Item extends { id: string }>(cloud: Cloud, items: readonly Item[], input: Paged) {
  return pageOf(cloud, items, ({ id }) => String(9e7 - Number.parseInt(id.slice(0, 6), 16)), input, { ordered: true });
}

/** An empty list of names picks everything, and an unknown name nothing. */
export function namedIn(names: string[] = [], most = 50): (name: string | undefined) => boolean {
  if (names.length > most) invalid(`At most ${most} names can be given in one call`);
  return (name) => names.length === 0 || isAmong(names, name);
}

export const isLeaving = (member: Member): boolean => member.state.startsWith('Terminating');

export const activeMembers = (group: Group): Member[] => group.members.filter((member) => !isLeaving(member));

export function recordActivity(cloud: Cloud, group: Group, activity: Omit<Activity, 'id' | 'at'>): void {
  group.activities = [{ id: cloud.newUuid(), at: cloud.now, ...activity }, ...group.activities.slice(0, 99)];
}

export const isSuspended = (group: Group, ...processes: string[]): boolean =>
  processes.some((process) => group.suspendedProcesses?.includes(process));

export const GROUP_NAME_TAG = 'aws:autoscaling:groupName';

/** Has the group look at its members soon. A group with nothing to do sleeps, so long waits stay cheap. */
export function wake(cloud: Cloud, group: Group, seconds: number = SECONDS.groupReconciliation): void {
  const at = cloud.now + seconds * 1000;
  if (group.reconcileAt !== undefined && group.reconcileAt <= at) return;
  group.reconcileAt = at;
  cloud.schedule('groupReconciles', group.name, seconds);
}

export function wakeGroupOf(cloud: Cloud, instance: Instance): void {
  const group = lookup(cloud.state.autoScalingGroups, instance.tags[GROUP_NAME_TAG]);
  if (group) wake(cloud, group);
}
