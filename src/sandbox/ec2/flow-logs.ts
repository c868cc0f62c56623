import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { lookup, toPairs } from '../data.js';
import { badValue, refuse, unsupported } from '../errors.js';
import { list } from './listing.js';
import { all, find, insert, oncePerToken } from './resources.js';
import type { FlowLog } from './state.js';
import { tagsOnCreate } from './tags.js';

const WATCHABLE = { VPC: 'vpcs', Subnet: 'subnets', NetworkInterface: 'networkInterfaces' } as const;
const SERVICES = { 'cloud-watch-logs': 'logs', s3: 's3', 'kinesis-data-firehose': 'firehose' };

const DEFAULT_FORMAT =
  'version account-id interface-id srcaddr dstaddr srcport dstport protocol packets bytes start end action log-status'
    .split(' ')
    .map((field) => `\${${field}}`)
    .join(' ');

function readSettings(input: Ec2.CreateFlowLogsRequest): FlowLog['settings'] {
  const { LogDestinationType: type = 'cloud-watch-logs', LogDestination, MaxAggregationInterval = 600 } = input;
  const isLogGroup = type === 'cloud-watch-logs';
  if (input.LogGroupName && (LogDestination || !isLogGroup))
    badValue('LogGroupName is only for CloudWatch Logs, and only in place of LogDestination.');
  if (!input.LogGroupName && need(LogDestination, 'LogDestination').split(':')[2] !== SERVICES[type])
    badValue(`The destination ${LogDestination} is not of the type ${type}.`);
  if (isLogGroup) need(input.DeliverLogsPermissionArn, 'DeliverLogsPermissionArn');
  if (type === 's3' && input.DeliverLogsPermissionArn) badValue('DeliverLogsPermissionArn is not applicable for s3.');
  if (type !== 's3' && input.DestinationOptions) badValue('DestinationOptions are only for s3.');
  if (![60, 600].includes(MaxAggregationInterval)) badValue('The aggregation interval is 60 or 600 seconds.');
  const options = { FileFormat: 'plain-text', HiveCompatiblePartitions: false, PerHourPartition: false } as const;
  return {
    TrafficType: input.TrafficType,
    LogDestinationType: type,
    LogDestination,
    LogGroupName: isLogGroup ? (input.LogGroupName ?? LogDestination?.split(':')[6]) : undefined,
    DeliverLogsPermissionArn: input.DeliverLogsPermissionArn,
    DeliverCrossAccountRole: input.DeliverCrossAccountRole,
    LogFormat: input.LogFormat ?? DEFAULT_FORMAT,
    MaxAggregationInterval,
    DestinationOptions: type === 's3' ? { ...options, ...input.DestinationOptions } : undefined,
  };
}

const purposeOf = ({ TrafficType, LogGroupName, LogDestination }: FlowLog['settings']) =>
  `${TrafficType} ${LogGroupName ?? LogDestination}`;

/** A flow log goes with what it watches. */
export function removeFlowLogsOf(cloud: Cloud, id: string): void {
  for (const log of all(cloud, 'flowLogs')) if (log.resourceId === id) delete cloud.state.flowLogs[log.id];
}

const render = ({ id, resourceId, settings, tags }: FlowLog): Ec2.FlowLog => ({
  FlowLogId: id,
  ResourceId: resourceId,
  FlowLogStatus: 'ACTIVE',
  DeliverLogsStatus: 'SUCCESS',
  ...settings,
  Tags: toPairs(tags),
});

export const flowLogActions = {
  CreateFlowLogs: action(
    [
      'ResourceType!',
      'ResourceIds!',
      'TrafficType!',
      'LogDestinationType',
      'LogDestination',
      'LogGroupName',
      'DeliverLogsPermissionArn',
      'DeliverCrossAccountRole',
      'LogFormat',
      'MaxAggregationInterval',
      'DestinationOptions',
      'ClientToken',
      'TagSpecifications',
    ],
    (cloud, input) => {
      const FlowLogIds = oncePerToken(cloud, 'flowLogs', input, () => {
        const kind = lookup(WATCHABLE, input.ResourceType) ?? unsupported(`flow logs of a ${input.ResourceType}`);
        const ids = input.ResourceIds.map((id) => find(cloud, kind, id).id);
        const settings = readSettings(input);
        const isTwin = (log: FlowLog) =>
          ids.includes(log.resourceId) && purposeOf(log.settings) === purposeOf(settings);
        if (all(cloud, 'flowLogs').some(isTwin))
          refuse('FlowLogAlreadyExists', 'There is an existing Flow Log with the same configuration and destination.');
        return ids.map(
          (resourceId) => insert(cloud, 'flowLogs', { resourceId, settings, tags: tagsOnCreate('flowLogs', input) }).id,
        );
      });
      return { FlowLogIds, Unsuccessful: [] };
    },
  ),

  DescribeFlowLogs: action(['Filter', 'FlowLogIds', 'MaxResults', 'NextToken'], (cloud, input) => {
    const listing = { ids: input.FlowLogIds, filters: { 'resource-id': ({ resourceId }: FlowLog) => resourceId } };
    const page = list(cloud, 'flowLogs', { ...input, Filters: input.Filter }, listing);
    return { FlowLogs: page.items.map(render), NextToken: page.token };
  }),

  DeleteFlowLogs: action(['FlowLogIds!'], (cloud, { FlowLogIds }) => {
    for (const { id } of FlowLogIds.map((id) => find(cloud, 'flowLogs', id))) delete cloud.state.flowLogs[id];
    return { Unsuccessful: [] };
  }),
} satisfies Actions<Ec2.EC2>;
