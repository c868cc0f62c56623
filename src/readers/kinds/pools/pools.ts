/** Auto Scaling groups, and what only some plans need to know about them. */
import type { LaunchTemplateSpecification, MixedInstancesPolicy } from '@aws-sdk/client-auto-scaling';
import { having, type Reply } from '../../../aws/replies.js';
import { sortBy, sortedSet } from '../../../model/collections.js';
import {
  HOOK_FIELDS,
  type Launch,
  type LiveHook,
  MIX_FIELDS,
  type Mix,
  NO_TEMPLATE,
  type Refresh,
} from '../../../model/kinds/pools/auto-scaling-group.js';
import { readSettings } from '../../../model/setting.js';
import type { Reading } from '../../reader.js';

/** A pool, a member or the goal of a refresh. */
interface Launching {
  LaunchTemplate?: Reply<LaunchTemplateSpecification> | undefined;
  MixedInstancesPolicy?: Reply<MixedInstancesPolicy> | undefined;
}

/** Listed whole, since strangers' groups matter too: they hold target groups, and their members are not strays. */
export const listPools = ({ aws }: Reading) =>
  aws.list('autoscaling:DescribeAutoScalingGroups', { MaxRecords: 100 }, (page) => page.AutoScalingGroups, [
    'AutoScalingGroupName',
  ]);

export const listPolicies = ({ aws }: Reading) =>
  aws.list('autoscaling:DescribePolicies', { MaxRecords: 50 }, (page) => page.ScalingPolicies, ['PolicyName']);

export const listScheduledActions = ({ aws }: Reading) =>
  aws.list('autoscaling:DescribeScheduledActions', { MaxRecords: 100 }, (page) => page.ScheduledUpdateGroupActions, [
    'ScheduledActionName',
  ]);

export function launchOf({ LaunchTemplate, MixedInstancesPolicy }: Launching): Launch {
  const template = MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification ?? LaunchTemplate;
  const { LaunchTemplateId: id, Version: version = '$Default' } = template ?? {};
  return id ? { id, version } : NO_TEMPLATE;
}

export const mixOf = ({ MixedInstancesPolicy: policy }: Launching): Mix | undefined =>
  policy && {
    types: (policy.LaunchTemplate?.Overrides ?? []).flatMap(({ InstanceType }) => InstanceType ?? []),
    ...readSettings(MIX_FIELDS, policy.InstancesDistribution ?? {}),
  };

export async function readHooks(AutoScalingGroupName: string, { aws }: Reading): Promise<LiveHook[]> {
  const { LifecycleHooks = [] } = await aws.call('autoscaling:DescribeLifecycleHooks', { AutoScalingGroupName });
  const hooks = LifecycleHooks.map(
    (found): LiveHook => ({
      name: having(found, 'LifecycleHookName').LifecycleHookName,
      on: found.LifecycleTransition?.endsWith('LAUNCHING') ? 'launch' : 'terminate',
      ...readSettings(HOOK_FIELDS, found),
      notifies: Boolean(found.NotificationTargetARN || found.NotificationMetadata) || undefined,
    }),
  );
  return sortBy(hooks, ({ name }) => name);
}

export async function readNotifications(pool: string, { aws }: Reading): Promise<string[]> {
  const all = await aws.list(
    'autoscaling:DescribeNotificationConfigurations',
    { AutoScalingGroupNames: [pool], MaxRecords: 100 },
    (page) => page.NotificationConfigurations,
  );
  return sortedSet(all.flatMap(({ TopicARN }) => TopicARN ?? []));
}

const REFRESH_STATES: Record<string, Refresh['state']> = {
  Pending: 'running',
  InProgress: 'running',
  Baking: 'running',
  Cancelling: 'ending',
  RollbackInProgress: 'ending',
};

/** The instance refresh that is under way, if one is. */
export async function readRefresh(AutoScalingGroupName: string, { aws }: Reading): Promise<Refresh | null> {
  const all = await aws.list(
    'autoscaling:DescribeInstanceRefreshes',
    { AutoScalingGroupName, MaxRecords: 100 },
    (page) => page.InstanceRefreshes,
    ['InstanceRefreshId', 'Status'],
  );
  for (const { InstanceRefreshId: id, Status, DesiredConfiguration: goal, Preferences } of all) {
    const state = REFRESH_STATES[Status];
    const skipsMatching = Preferences?.SkipMatching ?? false;
    if (state) return { id, state, skipsMatching, goal: goal && { launchTemplate: launchOf(goal), mix: mixOf(goal) } };
  }
  return null;
}
