/** Carries out an instance refresh, one step each time that its group looks at its members. */
import type { Cloud } from '../cloud.js';
import { SECONDS } from '../timings.js';
import { hookSeconds, LAUNCHING, retire } from './members.js';
import { reportsOn } from './registrations.js';
import { activeMembers, isLeaving, isSuspended } from './resources.js';
import { matchesSource, weightOf } from './sources.js';
import type { Group, LaunchSource, Member, Refresh } from './state.js';

export const activeRefresh = (group: Group): Refresh | undefined =>
  group.refreshes.find(({ endedAt }) => endedAt === undefined);

/** The group's own source changes only when a refresh succeeds, but it launches the refresh's goal from the start. */
export function sourceToLaunch(group: Group): LaunchSource {
  const refresh = activeRefresh(group);
  return refresh?.desired && refresh.rollbackStartedAt === undefined ? refresh.desired : group.source;
}

/** How many members make up the group's desired capacity. */
export const headcountOf = (group: Group): number =>
  Math.ceil(group.desired / Number(weightOf(sourceToLaunch(group)) ?? 1));

export function markOutdated(cloud: Cloud, group: Group, refresh: Refresh, skipMatching: boolean): void {
  const source = sourceToLaunch(group);
  refresh.outdatedIds = activeMembers(group)
    .filter((member) => !(skipMatching && matchesSource(cloud, member, source)))
    .filter((member) => !(member.protected && refresh.preferences.ScaleInProtectedInstances === 'Ignore'))
    .map(({ id }) => id);
  refresh.total = refresh.outdatedIds.length;
  refresh.progressedAt = cloud.now;
}

export function beginRollback(cloud: Cloud, group: Group, refresh: Refresh): void {
  refresh.status = 'RollbackInProgress';
  refresh.rollbackStartedAt = cloud.now;
  markOutdated(cloud, group, refresh, true);
}

export function endRefresh(cloud: Cloud, refresh: Refresh, status: Refresh['status']): void {
  Object.assign(refresh, { status, endedAt: cloud.now });
}

function boundsOf(desired: number, { preferences: { MinHealthyPercentage = 90, MaxHealthyPercentage } }: Refresh) {
  const least = Math.ceil((desired * MinHealthyPercentage) / 100);
  // Where the bounds leave no room, a maximum that was given is exceeded by one, and otherwise the minimum is broken.
  if (MaxHealthyPercentage === undefined) return { least: Math.min(least, desired - 1), most: desired };
  return { least, most: Math.max(Math.floor((desired * MaxHealthyPercentage) / 100), least + 1) };
}

function giveUp(cloud: Cloud, group: Group, refresh: Refresh, reason: string): void {
  refresh.reason = reason;
  if (refresh.status === 'RollbackInProgress') endRefresh(cloud, refresh, 'RollbackFailed');
  else if (refresh.preferences.AutoRollback) beginRollback(cloud, group, refresh);
  else endRefresh(cloud, refresh, 'Failed');
}

function succeed(cloud: Cloud, group: Group, refresh: Refresh): void {
  group.source = sourceToLaunch(group);
  if (refresh.status === 'InProgress') delete refresh.reason;
  endRefresh(cloud, refresh, refresh.status === 'RollbackInProgress' ? 'RollbackSuccessful' : 'Successful');
}

const reasonToWait = (warming: Member | undefined) =>
  warming && `Waiting for instances to warm up before continuing. For example: ${warming.id} is warming up.`;

/** Gives the number of members that the group should have for now. */
export function stepRefresh(cloud: Cloud, group: Group, refresh: Refresh): number {
  if (refresh.status === 'Cancelling') {
    endRefresh(cloud, refresh, 'Cancelled');
    return headcountOf(group);
  }
  const headcount = headcountOf(group);
  if (isSuspended(group, 'InstanceRefresh', 'Launch', 'Terminate')) {
    refresh.reason = 'Paused because a process that the instance refresh needs is suspended.';
    return headcount;
  }
  if (refresh.status === 'Pending') refresh.status = 'InProgress';
  const { InstanceWarmup, ScaleInProtectedInstances } = refresh.preferences;
  const warmup = InstanceWarmup ?? group.settings.DefaultInstanceWarmup ?? group.settings.HealthCheckGracePeriod ?? 0;
  const isOutdated = ({ id }: Member) => refresh.outdatedIds.includes(id);
  const isServing = (member: Member) =>
    member.state === 'InService' &&
    (isOutdated(member) || cloud.now >= member.changedAt + warmup * 1000) &&
    reportsOn(cloud, group, member.id).every((state) => state === 'healthy' || state === 'unused');
  const { least, most } = boundsOf(headcount, refresh);

  let spare = activeMembers(group).filter(isServing).length - least;
  for (const member of activeMembers(group).filter(isOutdated)) {
    if (member.protected && ScaleInProtectedInstances !== 'Refresh') continue;
    if (isServing(member) && spare-- <= 0) continue;
    retire(cloud, group, member);
    refresh.progressedAt = cloud.now;
  }
  const members = activeMembers(group);
  refresh.outdatedIds = members.filter(isOutdated).map(({ id }) => id);

  const patience = SECONDS.refreshPatience + warmup + hookSeconds(group, LAUNCHING);
  if (refresh.outdatedIds.length === 0 && members.filter(isServing).length >= headcount) {
    refresh.progressedAt = cloud.now;
    if (!group.members.some(isLeaving)) succeed(cloud, group, refresh);
  } else if (cloud.now > refresh.progressedAt + patience * 1000) {
    const isBlocked = members.some((member) => member.protected && isOutdated(member));
    const launchFailure =
      group.retryAt === undefined ? undefined : group.activities.find(({ failure }) => failure)?.failure;
    giveUp(
      cloud,
      group,
      refresh,
      launchFailure ??
        (isBlocked ? 'Instances are protected from scale in.' : 'New instances did not pass their health checks.'),
    );
  } else if (refresh.status === 'InProgress') {
    refresh.reason = reasonToWait(members.find((member) => !isOutdated(member) && !isServing(member)));
  }
  return activeRefresh(group) ? Math.min(most, headcount + refresh.outdatedIds.length) : headcountOf(group);
}
