import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action } from '../action.js';
import { lookup } from '../data.js';
import { unsupported } from '../errors.js';
import { compileFilters } from '../filters.js';
import { pageOf } from './listing.js';
import { all, find } from './resources.js';

const WATCHABLE = { VPC: 'vpcs', Subnet: 'subnets', NetworkInterface: 'networkInterfaces' } as const;

export const flowLogActions = {
  CreateFlowLogs: action(
    ['ResourceType!', 'ResourceIds!', 'TrafficType!', 'LogDestinationType', 'LogDestination'],
    (cloud, { ResourceType, ResourceIds, TrafficType, LogDestinationType, LogDestination }) => {
      const kind = lookup(WATCHABLE, ResourceType) ?? unsupported(`flow logs of a ${ResourceType}`);
      const FlowLogIds = ResourceIds.map((id) => find(cloud, kind, id)).map((resource) => {
        const log = {
          FlowLogId: cloud.newId('fl'),
          ResourceId: resource.id,
          TrafficType,
          LogDestinationType,
          LogDestination,
        };
        resource.flowLogs = [...(resource.flowLogs ?? []), log];
        return log.FlowLogId;
      });
      return { FlowLogIds, Unsuccessful: [] };
    },
  ),

  DescribeFlowLogs: action(['Filter', 'MaxResults', 'NextToken'], (cloud, input) => {
    const logs = Object.values(WATCHABLE).flatMap((kind) => all(cloud, kind).flatMap(({ flowLogs = [] }) => flowLogs));
    const passes = compileFilters<Ec2.FlowLog>(input.Filter, { 'resource-id': ({ ResourceId }) => ResourceId });
    const page = pageOf(cloud, logs.filter(passes), ({ FlowLogId }) => FlowLogId, input);
    return { FlowLogs: page.items, NextToken: page.token };
  }),
} satisfies Actions<Ec2.EC2>;
