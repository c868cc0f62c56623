import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, acceptOnly, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { optionalDate } from '../data.js';
import { checkRange, invalid, refuse, unsupported } from '../errors.js';
import { findGroup, findLiveGroup, GROUP, namedIn, newestFirst, PAGING } from './resources.js';
import { activeRefresh, beginRollback, markOutdated } from './rollout.js';
import { imageParameterOf, readSource, templateOf } from './sources.js';
import type { Group, Refresh } from './state.js';
import { wake } from './waking.js';
import { checkFitsWarmPool } from './warm-pools.js';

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
      'ScaleInProtectedInstances',
      'StandbyInstances',
    ],
    'Preferences',
  );
  const { MinHealthyPercentage: least, MaxHealthyPercentage: most } = given;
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
    if (preferences.AutoRollback && !isReversible(cloud, group, { desired })) invalid(IRREVERSIBLE);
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
    const page = newestFirst(
      cloud,
      group.refreshes.filter(({ id }) => isNamed(id)),
      input,
    );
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
