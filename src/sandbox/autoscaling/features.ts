/** The features of a group that calls of their own switch on and off. */
import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, action } from '../action.js';
import { unique, without } from '../data.js';
import { invalid } from '../errors.js';
import { findLiveGroup, GROUP, groupsInScope, namedIn, PAGING, pageOf, wake } from './resources.js';

const PROCESSES = [
  'Launch',
  'Terminate',
  'AddToLoadBalancer',
  'AlarmNotification',
  'AZRebalance',
  'HealthCheck',
  'InstanceRefresh',
  'ReplaceUnhealthy',
  'ScheduledActions',
];

function processesIn({ ScalingProcesses = PROCESSES }: Scaling.ScalingProcessQuery): string[] {
  const unknown = ScalingProcesses.find((process) => !PROCESSES.includes(process));
  return unknown ? invalid(`The scaling process '${unknown}' is not valid`) : ScalingProcesses;
}

const METRICS = [
  ...['GroupMinSize', 'GroupMaxSize', 'GroupDesiredCapacity'],
  ...['InService', 'Pending', 'Standby', 'Terminating', 'Total'].flatMap((state) => [
    `Group${state}Instances`,
    `Group${state}Capacity`,
  ]),
  ...['Desired', 'Warmed', 'Pending', 'Terminating', 'Total'].map((state) => `WarmPool${state}Capacity`),
  ...['GroupAndWarmPoolDesiredCapacity', 'GroupAndWarmPoolTotalCapacity'],
];

function metricsIn({ Metrics = METRICS }: Scaling.DisableMetricsCollectionQuery): string[] {
  const unknown = Metrics.find((metric) => !METRICS.includes(metric));
  return unknown ? invalid(`The metric '${unknown}' is not valid`) : Metrics;
}

export const featureActions = {
  SuspendProcesses: action([GROUP, 'ScalingProcesses'], (cloud, input) => {
    const group = findLiveGroup(cloud, input);
    group.suspendedProcesses = unique([...(group.suspendedProcesses ?? []), ...processesIn(input)]);
  }),

  ResumeProcesses: action([GROUP, 'ScalingProcesses'], (cloud, input) => {
    const group = findLiveGroup(cloud, input);
    group.suspendedProcesses = without(group.suspendedProcesses ?? [], ...processesIn(input));
    wake(cloud, group);
  }),

  // A group's metrics and notifications are kept. The sandbox publishes neither.
  EnableMetricsCollection: action([GROUP, 'Granularity!', 'Metrics'], (cloud, input) => {
    const group = findLiveGroup(cloud, input);
    if (input.Granularity !== '1Minute') invalid('The only valid granularity is 1Minute');
    group.metrics = unique([...(group.metrics ?? []), ...metricsIn(input)]);
  }),

  DisableMetricsCollection: action([GROUP, 'Metrics'], (cloud, input) => {
    const group = findLiveGroup(cloud, input);
    group.metrics = without(group.metrics ?? [], ...metricsIn(input));
  }),

  PutNotificationConfiguration: action([GROUP, 'TopicARN!', 'NotificationTypes!'], (cloud, input) => {
    const group = findLiveGroup(cloud, input);
    group.notifications = { ...group.notifications, [input.TopicARN]: input.NotificationTypes };
  }),

  DescribeNotificationConfigurations: action(['AutoScalingGroupNames', ...PAGING], (cloud, input) => {
    const isNamed = namedIn(input.AutoScalingGroupNames);
    const all = groupsInScope(cloud, {})
      .filter(({ name }) => isNamed(name))
      .flatMap(({ name: AutoScalingGroupName, notifications = {} }) =>
        Object.entries(notifications).flatMap(([TopicARN, types]) =>
          types.map((NotificationType) => ({ AutoScalingGroupName, TopicARN, NotificationType })),
        ),
      );
    const page = pageOf(cloud, all, (one) => Object.values(one).join(' '), input);
    return { NotificationConfigurations: page.items, NextToken: page.token };
  }),
} satisfies Actions<Scaling.AutoScaling>;
