/** A group's metrics and notifications are kept. The sandbox publishes neither. */
import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, action } from '../action.js';
import { unique } from '../data.js';
import { invalid } from '../errors.js';
import { findLiveGroup, GROUP, groupsInScope, namedIn, PAGING, pageOf } from './resources.js';

const METRICS = ['GroupMinSize', 'GroupMaxSize', 'GroupDesiredCapacity', 'GroupInServiceInstances'];

export const monitoringActions = {
  EnableMetricsCollection: action([GROUP, 'Granularity!', 'Metrics'], (cloud, input) => {
    const group = findLiveGroup(cloud, input);
    if (input.Granularity !== '1Minute') invalid('The only valid granularity is 1Minute');
    group.metrics = unique([...(group.metrics ?? []), ...(input.Metrics ?? METRICS)]);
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
