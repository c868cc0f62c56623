/** The reads of CloudWatch that both readers and executors need. */
import type { MetricAlarm } from '@aws-sdk/client-cloudwatch';
import { fromAwsTags, type Tags } from '../model/tags.js';
import type { Aws } from './aws.js';
import { ignoring } from './errors.js';
import type { Reply } from './replies.js';

/** Alarms of every type, since they share their names. */
export const listAlarms = (aws: Aws, AlarmNames?: string[]) =>
  aws.list(
    'cloudwatch:DescribeAlarms',
    { AlarmNames, AlarmTypes: ['MetricAlarm', 'CompositeAlarm', 'LogAlarm'], MaxRecords: 100 },
    ({ MetricAlarms = [], CompositeAlarms = [], LogAlarms = [] }): Reply<MetricAlarm>[] => [
      ...MetricAlarms,
      ...[...CompositeAlarms, ...LogAlarms].map(({ AlarmArn, AlarmName, StateValue, StateReason }) => ({
        AlarmArn,
        AlarmName,
        StateValue,
        StateReason,
      })),
    ],
    ['AlarmArn', 'AlarmName'],
  );

/** Undefined if there is no such alarm. */
export async function readAlarmTags(aws: Aws, ResourceARN: string): Promise<Tags | undefined> {
  const reply = await aws
    .call('cloudwatch:ListTagsForResource', { ResourceARN })
    .catch(ignoring('ResourceNotFoundException', 'ResourceNotFound'));
  return reply && fromAwsTags(reply.Tags);
}
