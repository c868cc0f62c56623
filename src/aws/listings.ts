/** The lists that both readers and executors need. Those that can be long ask for the largest page that AWS gives. */

import { sortBy } from '../model/collections.js';
import { fromAwsConditions } from '../model/kinds/balancing/aws-conditions.js';
import { classicName } from '../model/kinds/balancing/classic-load-balancer.js';
import { type TargetHealth, UNCHECKED } from '../model/kinds/balancing/targets.js';
import type { Aws } from './aws.js';
import { ignoring } from './errors.js';
import type { Filter } from './filters.js';
import { having } from './replies.js';

/** One item of a listing, such as `Listed<typeof listVpcs>`. */
export type Listed<List extends (...args: never) => Promise<unknown[]>> = Awaited<ReturnType<List>>[number];

export type FilteredList<T> = (aws: Aws, filters: Filter[]) => Promise<T[]>;

export const listVpcs = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeVpcs', { Filters, MaxResults: 1000 }, (page) => page.Vpcs, ['VpcId', 'CidrBlock']);

export const listInternetGateways = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeInternetGateways', { Filters, MaxResults: 1000 }, (page) => page.InternetGateways, [
    'InternetGatewayId',
  ]);

export const listRouteTables = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeRouteTables', { Filters, MaxResults: 100 }, (page) => page.RouteTables, [
    'RouteTableId',
    'VpcId',
  ]);

export const listSubnets = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeSubnets', { Filters, MaxResults: 1000 }, (page) => page.Subnets, [
    'SubnetId',
    'VpcId',
    'AvailabilityZone',
  ]);

export const listSecurityGroups = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeSecurityGroups', { Filters, MaxResults: 1000 }, (page) => page.SecurityGroups, [
    'GroupId',
    'GroupName',
  ]);

export const listSecurityGroupRules = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeSecurityGroupRules', { Filters, MaxResults: 1000 }, (page) => page.SecurityGroupRules, [
    'SecurityGroupRuleId',
    'GroupId',
    'IpProtocol',
  ]);

export const listPrefixLists = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeManagedPrefixLists', { Filters, MaxResults: 100 }, (page) => page.PrefixLists, [
    'PrefixListId',
  ]);

export const listInstances = (aws: Aws, Filters: Filter[]) =>
  aws.list(
    'ec2:DescribeInstances',
    { Filters, MaxResults: 1000 },
    (page) => page.Reservations?.flatMap((reservation) => reservation.Instances ?? []),
    ['InstanceId', 'ImageId', 'InstanceType'],
  );

export const listNetworkInterfaces = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeNetworkInterfaces', { Filters, MaxResults: 1000 }, (page) => page.NetworkInterfaces, [
    'NetworkInterfaceId',
    'SubnetId',
    'VpcId',
  ]);

export const listLaunchTemplates = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeLaunchTemplates', { Filters, MaxResults: 200 }, (page) => page.LaunchTemplates, [
    'LaunchTemplateId',
    'LaunchTemplateName',
  ]);

export const listVolumes = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeVolumes', { Filters, MaxResults: 500 }, (page) => page.Volumes, [
    'VolumeId',
    'AvailabilityZone',
  ]);

export const listVolumeModifications = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeVolumesModifications', { Filters, MaxResults: 500 }, (page) => page.VolumesModifications, [
    'VolumeId',
  ]);

export const listAddresses = async (aws: Aws, Filters: Filter[]) => {
  const { Addresses = [] } = await aws.call('ec2:DescribeAddresses', { Filters });
  return Addresses.map((address) => having(address, 'AllocationId'));
};

export const listNatGateways = (aws: Aws, Filter: Filter[]) =>
  aws.list('ec2:DescribeNatGateways', { Filter, MaxResults: 1000 }, (page) => page.NatGateways, ['NatGatewayId']);

export const listVpcEndpoints = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeVpcEndpoints', { Filters, MaxResults: 1000 }, (page) => page.VpcEndpoints, ['VpcEndpointId']);

export const listNetworkAcls = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeNetworkAcls', { Filters, MaxResults: 1000 }, (page) => page.NetworkAcls, [
    'NetworkAclId',
    'VpcId',
  ]);

export const listEgressOnlyGateways = (aws: Aws, Filters: Filter[]) =>
  aws.list(
    'ec2:DescribeEgressOnlyInternetGateways',
    { Filters, MaxResults: 255 },
    (page) => page.EgressOnlyInternetGateways,
    ['EgressOnlyInternetGatewayId'],
  );

export const listFlowLogs = (aws: Aws, Filter: Filter[]) =>
  aws.list('ec2:DescribeFlowLogs', { Filter, MaxResults: 1000 }, (page) => page.FlowLogs, ['FlowLogId', 'ResourceId']);

export const listListeners = (aws: Aws, LoadBalancerArn: string | undefined) =>
  aws.list('elbv2:DescribeListeners', { LoadBalancerArn, PageSize: 400 }, (page) => page.Listeners, ['ListenerArn']);

export const listListenerRules = (aws: Aws, ListenerArn: string | undefined) =>
  aws.list('elbv2:DescribeRules', { ListenerArn, PageSize: 400 }, (page) => page.Rules, ['RuleArn']);

/** Without the default rule. */
export async function listRulesInOrder(aws: Aws, listener: string) {
  const rules = (await listListenerRules(aws, listener)).flatMap(({ IsDefault, RuleArn, Priority, Conditions }) =>
    IsDefault ? [] : { arn: RuleArn, priority: Number(Priority), conditions: fromAwsConditions(Conditions) },
  );
  return sortBy(rules, ({ priority }) => priority);
}

export const listPoolsNamed = (aws: Aws, AutoScalingGroupNames: string[]) =>
  aws.list('autoscaling:DescribeAutoScalingGroups', { AutoScalingGroupNames }, (page) => page.AutoScalingGroups);

export const listRefreshes = (aws: Aws, AutoScalingGroupName: string, InstanceRefreshIds?: string[]) =>
  aws.list(
    'autoscaling:DescribeInstanceRefreshes',
    { AutoScalingGroupName, InstanceRefreshIds },
    (page) => page.InstanceRefreshes,
    ['InstanceRefreshId'],
  );

/** Undefined if there is none of this name. */
export async function getRole(aws: Aws, RoleName: string) {
  const reply = await aws.call('iam:GetRole', { RoleName }).catch(ignoring('NoSuchEntity'));
  return reply && having(reply.Role, 'Arn');
}

export async function getInstanceProfile(aws: Aws, InstanceProfileName: string) {
  const reply = await aws.call('iam:GetInstanceProfile', { InstanceProfileName }).catch(ignoring('NoSuchEntity'));
  return reply && having(reply.InstanceProfile, 'Arn', 'InstanceProfileId');
}

async function listTargetHealth(aws: Aws, TargetGroupArn: string) {
  const { TargetHealthDescriptions = [] } = await aws.call('elbv2:DescribeTargetHealth', { TargetGroupArn });
  return TargetHealthDescriptions.map(({ Target, TargetHealth }) => ({
    id: having(Target, 'Id').Id,
    port: Target?.Port ?? 0,
    state: TargetHealth?.Reason === 'Target.HealthCheckDisabled' ? UNCHECKED : (TargetHealth?.State ?? 'unavailable'),
    reason: TargetHealth?.Description ?? TargetHealth?.Reason,
  }));
}

/** The Classic API has two states, and tells the others only in words. */
function classicState(state: string | undefined, description: string) {
  if (/deregistration.*in progress/i.test(description)) return 'draining';
  if (/registration.*in progress/i.test(description)) return 'initial';
  if (state === 'InService') return 'healthy';
  return /availability zone|stopped|terminated/i.test(description) ? 'unused' : 'unhealthy';
}

async function listInstanceHealth(aws: Aws, LoadBalancerName: string) {
  const { InstanceStates = [] } = await aws.call('elb:DescribeInstanceHealth', { LoadBalancerName });
  return InstanceStates.map((member) => {
    const { InstanceId, State, Description = '' } = having(member, 'InstanceId');
    const state = classicState(State, Description);
    return { id: InstanceId, port: 0, state, reason: state === 'healthy' ? undefined : Description };
  });
}

export const isTargetGroup = (arn: string): boolean => arn.includes(':targetgroup/');

/** The members of a target group or a Classic load balancer, with the states that a target group gives. */
export async function listHealth(aws: Aws, arn: string) {
  const members = await (isTargetGroup(arn) ? listTargetHealth(aws, arn) : listInstanceHealth(aws, classicName(arn)));
  const byPort = sortBy<TargetHealth>(members, ({ port }) => port);
  return sortBy(byPort, ({ id }) => id);
}
