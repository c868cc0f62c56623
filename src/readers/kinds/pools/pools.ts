/** Auto Scaling groups, and what only some plans need to know about them. */
import type {
  LaunchTemplateOverrides,
  LaunchTemplateSpecification,
  MixedInstancesPolicy,
} from '@aws-sdk/client-auto-scaling';
import { having, type Reply } from '../../../aws/replies.js';
import { sortBy, sortedSet } from '../../../model/collections.js';
import type { Refresh } from '../../../model/kinds/pools/auto-scaling-group.js';
import { HOOK_FIELDS, type Hook } from '../../../model/kinds/pools/hooks.js';
import { type Launch, MIX_FIELDS, type Mix, NO_TEMPLATE } from '../../../model/kinds/pools/mix.js';
import { readRequirements } from '../../../model/kinds/pools/requirements.js';
import { readSettings } from '../../../model/setting.js';
import { unusual } from '../../extras/extra.js';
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

/** Of a list whose only entry is requirements that a manifest can say. */
export function requirementsIn([only, ...others]: LaunchTemplateOverrides[]) {
  const { InstanceRequirements: found, ...rest } = only ?? {};
  return found && others.length === 0 && !unusual(rest) ? readRequirements(found) : undefined;
}

export function mixOf({ MixedInstancesPolicy: policy }: Launching): Mix | undefined {
  if (!policy) return undefined;
  const { Overrides = [] } = policy.LaunchTemplate ?? {};
  function byType<T>(read: (override: (typeof Overrides)[number]) => T | undefined): Record<string, T> | undefined {
    const entries = Overrides.flatMap((one) => (one.InstanceType && read(one) ? [[one.InstanceType, read(one)]] : []));
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  }
  return {
    types: Overrides.flatMap(({ InstanceType }) => InstanceType ?? []),
    ...readSettings(MIX_FIELDS, policy.InstancesDistribution ?? {}),
    weights: byType(({ WeightedCapacity }) => Number(WeightedCapacity)),
    templates: byType(({ LaunchTemplateSpecification: LaunchTemplate }) =>
      LaunchTemplate?.LaunchTemplateId ? launchOf({ LaunchTemplate }) : undefined,
    ),
    requirements: requirementsIn(Overrides),
  };
}

export const listWarmMachines = (AutoScalingGroupName: string, { aws }: Reading) =>
  aws.list('autoscaling:DescribeWarmPool', { AutoScalingGroupName, MaxRecords: 50 }, (page) => page.Instances, [
    'InstanceId',
  ]);

export async function readHooks(AutoScalingGroupName: string, { aws }: Reading): Promise<Hook[]> {
  const { LifecycleHooks = [] } = await aws.call('autoscaling:DescribeLifecycleHooks', { AutoScalingGroupName });
  const hooks = LifecycleHooks.map(
    (found): Hook => ({
      name: having(found, 'LifecycleHookName').LifecycleHookName,
      on: found.LifecycleTransition?.endsWith('LAUNCHING') ? 'launch' : 'terminate',
      ...readSettings(HOOK_FIELDS, found),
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
