/** Auto Scaling groups, and what only some plans need to know about them. */
import type { LaunchTemplateSpecification, MixedInstancesPolicy } from '@aws-sdk/client-auto-scaling';
import { sortBy, sortedSet } from '../../../model/collections.js';
import type { Launch, LiveHook, PoolFields, Refresh } from '../../../model/kinds/pools/auto-scaling-group.js';
import type { Reading } from '../../reader.js';

interface Configured {
  LaunchTemplate?: LaunchTemplateSpecification | undefined;
  MixedInstancesPolicy?: MixedInstancesPolicy | undefined;
}

/** Listed whole, since strangers' groups matter too: they hold target groups, and their members are not strays. */
export const listPools = ({ aws }: Reading) =>
  aws.list('autoscaling:DescribeAutoScalingGroups', { MaxRecords: 100 }, (page) => page.AutoScalingGroups);

export const listPolicies = ({ aws }: Reading) =>
  aws.list('autoscaling:DescribePolicies', { MaxRecords: 50 }, (page) => page.ScalingPolicies);

export const listScheduledActions = ({ aws }: Reading) =>
  aws.list('autoscaling:DescribeScheduledActions', { MaxRecords: 100 }, (page) => page.ScheduledUpdateGroupActions);

export function launchOf({ LaunchTemplate, MixedInstancesPolicy }: Configured): Launch {
  const template = MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification ?? LaunchTemplate;
  return { id: template?.LaunchTemplateId ?? '', version: template ? (template.Version ?? '$Default') : '' };
}

export function mixOf({ MixedInstancesPolicy: policy }: Configured): PoolFields['mix'] {
  const {
    OnDemandBaseCapacity = 0,
    OnDemandPercentageAboveBaseCapacity = 100,
    SpotAllocationStrategy = 'lowest-price',
  } = policy?.InstancesDistribution ?? {};
  return (
    policy && {
      types: (policy.LaunchTemplate?.Overrides ?? []).flatMap(({ InstanceType }) => InstanceType ?? []),
      onDemandBase: OnDemandBaseCapacity,
      spotPercent: 100 - OnDemandPercentageAboveBaseCapacity,
      strategy: SpotAllocationStrategy as 'lowest-price',
    }
  );
}

export async function readHooks(AutoScalingGroupName: string, { aws }: Reading): Promise<LiveHook[]> {
  const { LifecycleHooks = [] } = await aws.call('autoscaling:DescribeLifecycleHooks', { AutoScalingGroupName });
  const hooks = LifecycleHooks.map(
    (found): LiveHook => ({
      name: found.LifecycleHookName ?? '',
      on: found.LifecycleTransition?.endsWith('LAUNCHING') ? 'launch' : 'terminate',
      timeout: found.HeartbeatTimeout ?? 3600,
      defaultResult: found.DefaultResult === 'CONTINUE' ? 'continue' : 'abandon',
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
  );
  for (const { InstanceRefreshId: id = '', Status = '', DesiredConfiguration: goal, Preferences } of all) {
    const state = REFRESH_STATES[Status];
    const skipsMatching = Preferences?.SkipMatching ?? false;
    if (state) return { id, state, skipsMatching, goal: goal && { launchTemplate: launchOf(goal), mix: mixOf(goal) } };
  }
  return null;
}
