/** Instance refreshes. One advances by a step each time that its group looks at its members. */
import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, acceptOnly, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { stateOf } from '../cloudwatch/evaluation.js';
import { lookup, optionalDate } from '../data.js';
import { checkRange, invalid, refuse, unsupported } from '../errors.js';
import { SECONDS } from '../timings.js';
import { reportsOn } from './attachments.js';
import { hookSeconds, LAUNCHING, retire } from './members.js';
import {
  activeMembers,
  activeRefresh,
  findGroup,
  findLiveGroup,
  GROUP,
  isLeaving,
  isSuspended,
  namedIn,
  newestFirst,
  PAGING,
  wake,
} from './resources.js';
import {
  checkCapacityType,
  checkFitsWarmPool,
  imageParameterOf,
  matchesSource,
  readSource,
  templateOf,
  weightOf,
} from './sources.js';
import type { Group, LaunchSource, Member, Refresh } from './state.js';
import { discard } from './warm-pools.js';

/** The group's own source changes only when a refresh succeeds, but it launches the refresh's goal from the start. */
export function sourceToLaunch(group: Group): LaunchSource {
  const refresh = activeRefresh(group);
  return refresh?.desired && refresh.rollbackStartedAt === undefined ? refresh.desired : group.source;
}

/** How many members make up the group's desired capacity. */
export const headcountOf = (group: Group): number =>
  Math.ceil(group.desired / Number(weightOf(sourceToLaunch(group)) ?? 1));

function markOutdated(cloud: Cloud, group: Group, refresh: Refresh, skipMatching: boolean): void {
  const source = sourceToLaunch(group);
  refresh.outdatedIds = activeMembers(group)
    .filter((member) => !(skipMatching && matchesSource(cloud, member, source)))
    .filter((member) => !(member.protected && refresh.preferences.ScaleInProtectedInstances === 'Ignore'))
    .map(({ id }) => id);
  refresh.total = refresh.outdatedIds.length;
  refresh.progressedAt = cloud.now;
}

function beginRollback(cloud: Cloud, group: Group, refresh: Refresh): void {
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

const alarmsOf = ({ state }: Cloud, { AlarmSpecification }: Scaling.RefreshPreferences) =>
  (AlarmSpecification?.Alarms ?? []).map((name) => ({ name, state: stateOf(state, lookup(state.alarms, name)) }));

/** How many outdated members stay until the next checkpoint has passed. A rollback has no checkpoints. */
function keptBack({ preferences, checkpointsPassed = 0, total, status }: Refresh): number {
  const percent = status === 'RollbackInProgress' ? 100 : preferences.CheckpointPercentages?.[checkpointsPassed];
  return total - Math.ceil((total * (percent ?? 100)) / 100);
}

/** The last checkpoint ends the refresh, even if it is below 100. */
function pauseAtCheckpoint(cloud: Cloud, refresh: Refresh): boolean {
  const { CheckpointPercentages = [], CheckpointDelay = 3600 } = refresh.preferences;
  const checkpointsPassed = (refresh.checkpointsPassed ?? 0) + 1;
  if (refresh.outdatedIds.length === 0 || checkpointsPassed >= CheckpointPercentages.length) return false;
  const pausedUntil = cloud.now + CheckpointDelay * 1000;
  const reason = 'Waiting at a checkpoint before continuing.';
  Object.assign(refresh, { checkpointsPassed, pausedUntil, progressedAt: pausedUntil, reason });
  return true;
}

/** The warm pool's turn comes last. Gives whether none of its outdated machines is left. */
function refreshWarmPool(cloud: Cloud, group: Group, refresh: Refresh): boolean {
  const skipsMatching = refresh.preferences.SkipMatching || refresh.status === 'RollbackInProgress';
  const outdated = (group.warmMembers ?? []).filter((member) =>
    skipsMatching ? !matchesSource(cloud, member, sourceToLaunch(group)) : member.bornAt <= refresh.startedAt,
  );
  for (const member of outdated) discard(cloud, member);
  return outdated.length === 0;
}

/** Gives the number of members that the group should have for now. */
export function stepRefresh(cloud: Cloud, group: Group, refresh: Refresh): number {
  if (refresh.status === 'Cancelling') {
    endRefresh(cloud, refresh, 'Cancelled');
    return headcountOf(group);
  }
  const firing = alarmsOf(cloud, refresh.preferences).find(({ state }) => state === 'ALARM');
  if (firing && refresh.status !== 'RollbackInProgress') {
    giveUp(cloud, group, refresh, `The CloudWatch alarm ${firing.name} is in the ALARM state.`);
    return headcountOf(group);
  }
  const headcount = headcountOf(group);
  if (isSuspended(group, 'InstanceRefresh', 'Launch', 'Terminate')) {
    refresh.reason = 'Paused because a process that the instance refresh needs is suspended.';
    return headcount;
  }
  if (refresh.status === 'Pending') refresh.status = 'InProgress';
  if (refresh.status === 'InProgress' && cloud.now < (refresh.pausedUntil ?? 0)) return headcount;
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
    if (activeMembers(group).filter(isOutdated).length <= keptBack(refresh)) break;
    if (member.protected && ScaleInProtectedInstances !== 'Refresh') continue;
    if (isServing(member) && spare-- <= 0) continue;
    retire(cloud, group, member);
    refresh.progressedAt = cloud.now;
  }
  const members = activeMembers(group);
  refresh.outdatedIds = members.filter(isOutdated).map(({ id }) => id);

  const patience = SECONDS.refreshPatience + warmup + hookSeconds(group, LAUNCHING);
  const due = Math.max(0, refresh.outdatedIds.length - keptBack(refresh));
  if (due === 0 && members.filter(isServing).length >= headcount) {
    refresh.progressedAt = cloud.now;
    if (pauseAtCheckpoint(cloud, refresh)) return headcount;
    if (!group.members.some(isLeaving) && refreshWarmPool(cloud, group, refresh)) succeed(cloud, group, refresh);
  } else if (cloud.now > refresh.progressedAt + patience * 1000) {
    const isBlocked = members.some((member) => member.protected && isOutdated(member));
    const launchFailure =
      group.retryAt === undefined ? undefined : group.activities.find(({ failure }) => failure)?.failure;
    const obstacle = isBlocked
      ? 'Instances are protected from scale in.'
      : 'New instances did not pass their health checks.';
    giveUp(cloud, group, refresh, launchFailure ?? obstacle);
  } else if (refresh.status === 'InProgress') {
    refresh.reason = reasonToWait(members.find((member) => !isOutdated(member) && !isServing(member)));
  }
  return activeRefresh(group) ? Math.min(most, headcount + due) : headcountOf(group);
}

function render(group: Group, refresh: Refresh): Scaling.InstanceRefresh {
  const left = refresh.outdatedIds.length;
  const share = refresh.total > 0 ? Math.floor((100 * (refresh.total - left)) / refresh.total) : 100;
  return {
    InstanceRefreshId: refresh.id,
    AutoScalingGroupName: group.name,
    Status: refresh.status,
    StatusReason: refresh.reason,
    StartTime: new Date(refresh.startedAt),
    EndTime: optionalDate(refresh.endedAt),
    PercentageComplete: refresh.status === 'Pending' ? undefined : share,
    InstancesToUpdate: refresh.status === 'Pending' ? undefined : left,
    Preferences: refresh.preferences,
    DesiredConfiguration: refresh.desired,
    RollbackDetails: refresh.rollbackStartedAt
      ? { RollbackReason: refresh.reason, RollbackStartTime: new Date(refresh.rollbackStartedAt) }
      : undefined,
  };
}

function readPreferences(given: Scaling.RefreshPreferences = {}): Scaling.RefreshPreferences {
  acceptOnly(
    given,
    [
      'MinHealthyPercentage',
      'MaxHealthyPercentage',
      'InstanceWarmup',
      'SkipMatching',
      'AutoRollback',
      'AlarmSpecification',
      'ScaleInProtectedInstances',
      'StandbyInstances',
      'CheckpointPercentages',
      'CheckpointDelay',
    ],
    'Preferences',
  );
  const { MinHealthyPercentage: least, MaxHealthyPercentage: most } = given;
  checkRange('The number of alarms', given.AlarmSpecification?.Alarms?.length, 0, 10);
  const { CheckpointPercentages: checkpoints, CheckpointDelay } = given;
  if (checkpoints?.some((percent, index) => percent > 100 || percent <= (checkpoints[index - 1] ?? 0)))
    invalid('Checkpoint percentages must be unique, between 1 and 100, and in ascending order');
  if (CheckpointDelay !== undefined && !checkpoints) invalid('CheckpointDelay needs CheckpointPercentages');
  checkRange('CheckpointDelay', CheckpointDelay, 0, 172_800);
  checkRange('MinHealthyPercentage', least, 0, 100);
  if (most !== undefined && least === undefined) invalid('MaxHealthyPercentage needs MinHealthyPercentage');
  checkRange('MaxHealthyPercentage', most, 100, 100 + (least ?? 0));
  return {
    MinHealthyPercentage: 90,
    SkipMatching: false,
    AutoRollback: false,
    ScaleInProtectedInstances: 'Wait',
    StandbyInstances: 'Wait',
    ...given,
  };
}

const isReversible = (cloud: Cloud, { source }: Group, { desired }: Pick<Refresh, 'desired'>) =>
  desired &&
  !templateOf(source)?.Version?.startsWith('$') &&
  !imageParameterOf(cloud, source) &&
  !imageParameterOf(cloud, desired);

const IRREVERSIBLE =
  'A rollback needs a desired configuration, a launch template version that is a number, and an AMI ID instead of a Systems Manager parameter';

function findActive(group: Group): Refresh {
  return (
    activeRefresh(group) ??
    refuse(
      'ActiveInstanceRefreshNotFound',
      `No in progress or pending Instance Refresh found for Auto Scaling group ${group.name}`,
    )
  );
}

export const refreshActions = {
  StartInstanceRefresh: action([GROUP, 'Strategy', 'DesiredConfiguration', 'Preferences'], (cloud, input) => {
    const group = findLiveGroup(cloud, input);
    if ((input.Strategy ?? 'Rolling') !== 'Rolling') unsupported(`the refresh strategy ${input.Strategy}`);
    if (activeRefresh(group))
      refuse(
        'InstanceRefreshInProgress',
        'An Instance Refresh is already in progress and blocks the execution of this Instance Refresh.',
      );
    const preferences = readPreferences(input.Preferences);
    const desired = input.DesiredConfiguration && readSource(cloud, input.DesiredConfiguration, group.subnetIds);
    if (desired) checkFitsWarmPool(cloud, group.warmPool, desired);
    if (desired) checkCapacityType(group.settings, desired);
    if (preferences.AutoRollback && !isReversible(cloud, group, { desired })) invalid(IRREVERSIBLE);
    const unfit = alarmsOf(cloud, preferences).find(({ state }) => state !== 'OK');
    if (unfit) invalid(`The CloudWatch alarm ${unfit.name} must exist and be in the OK state`);
    const refresh: Refresh = {
      id: cloud.newUuid(),
      status: 'Pending',
      preferences,
      desired,
      startedAt: cloud.now,
      progressedAt: cloud.now,
      outdatedIds: [],
      total: 0,
    };
    group.refreshes.unshift(refresh);
    markOutdated(cloud, group, refresh, preferences.SkipMatching ?? false);
    wake(cloud, group);
    return { InstanceRefreshId: refresh.id };
  }),

  DescribeInstanceRefreshes: action([GROUP, 'InstanceRefreshIds', ...PAGING], (cloud, input) => {
    const group = findGroup(cloud, input);
    const isNamed = namedIn(input.InstanceRefreshIds);
    const named = group.refreshes.filter(({ id }) => isNamed(id));
    const page = newestFirst(cloud, named, input);
    return { InstanceRefreshes: page.items.map((refresh) => render(group, refresh)), NextToken: page.token };
  }),

  CancelInstanceRefresh: action([GROUP, 'WaitForTransitioningInstances'], (cloud, input) => {
    const refresh = findActive(findGroup(cloud, input));
    refresh.status = 'Cancelling';
    return { InstanceRefreshId: refresh.id };
  }),

  RollbackInstanceRefresh: action([GROUP], (cloud, input) => {
    const group = findGroup(cloud, input);
    const refresh = findActive(group);
    if (!isReversible(cloud, group, refresh)) refuse('IrreversibleInstanceRefresh', IRREVERSIBLE);
    if (refresh.rollbackStartedAt === undefined) beginRollback(cloud, group, refresh);
    return { InstanceRefreshId: refresh.id };
  }),
} satisfies Actions<Scaling.AutoScaling>;
