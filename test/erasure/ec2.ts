/** What the subjects of the EC2 kinds share. */
import { Stack } from '../support/stack.js';

export const ec2 = (sandbox, action, input = {}) => sandbox.call('ec2', action, input);

export const filter = (Name, ...Values) => [{ Name, Values }];

export const tag = (sandbox, id) =>
  ec2(sandbox, 'CreateTags', {
    Resources: [id],
    Tags: [
      { Key: 'cost-centre', Value: '42' },
      { Key: 'Name', Value: 'by-hand' },
    ],
  });

export function watch(sandbox, ResourceType, id) {
  const destination = { LogDestinationType: 's3', LogDestination: 'arn:aws:s3:::audit' };
  ec2(sandbox, 'CreateFlowLogs', { ResourceType, ResourceIds: [id], TrafficType: 'ALL', ...destination });
}

export const flowLogsOf = (sandbox, id) =>
  ec2(sandbox, 'DescribeFlowLogs', { Filter: filter('resource-id', id) }).FlowLogs;

/** For `shown`: these lines may differ if the plan lists this as dropped. */
export const dropped = (lines, noun) => [lines, new RegExp(`- dropped +${noun}`)];

export const vpcs = Stack.named('shop', { vpc: 'main' })
  .with('Vpc/main', { cidr: '10.0.0.0/16' })
  .with('Vpc/other', { cidr: '10.1.0.0/16' });

export const site = vpcs
  .with('InternetGateway/main')
  .with('Subnet/a', { cidr: '10.0.1.0/24', zone: 'us-east-1a' })
  .with('Subnet/b', { cidr: '10.0.2.0/24', zone: 'us-east-1a' });
