/** What a trial has left in an account that holds other things too. It reads AWS without trueup's readers. */
import { paginateDescribeAutoScalingGroups } from '@aws-sdk/client-auto-scaling';
import { paginateDescribeLoadBalancers, paginateDescribeTargetGroups } from '@aws-sdk/client-elastic-load-balancing-v2';
import { lockName } from '../../src/executors/lock.js';
import { STACK_TAG } from '../../src/model/ownership.js';

/** These lists cannot be filtered by tag, but every name starts with the stack's. */
async function namedAfter({ stack, elbv2, autoscaling }) {
  const arns = [];
  for await (const { LoadBalancers = [] } of paginateDescribeLoadBalancers({ client: elbv2 }, {}))
    arns.push(...LoadBalancers.map(({ LoadBalancerArn }) => LoadBalancerArn));
  for await (const { TargetGroups = [] } of paginateDescribeTargetGroups({ client: elbv2 }, {}))
    arns.push(...TargetGroups.map(({ TargetGroupArn }) => TargetGroupArn));
  for await (const { AutoScalingGroups = [] } of paginateDescribeAutoScalingGroups({ client: autoscaling }, {}))
    arns.push(...AutoScalingGroups.map(({ AutoScalingGroupARN }) => AutoScalingGroupARN));
  return arns.filter((arn) => arn.includes(`/${stack}-`));
}

export async function leftoversOf(site) {
  const { stack, ec2 } = site;
  const owned = { Filters: [{ Name: `tag:${STACK_TAG}`, Values: [stack] }] };
  const lock = { Filters: [{ Name: 'launch-template-name', Values: [lockName(stack)] }] };
  const instances = (await ec2.describeInstances(owned)).Reservations.flatMap(({ Instances }) => Instances);
  const lists = [
    [(await ec2.describeVpcs(owned)).Vpcs, 'VpcId'],
    [(await ec2.describeSubnets(owned)).Subnets, 'SubnetId'],
    [(await ec2.describeInternetGateways(owned)).InternetGateways, 'InternetGatewayId'],
    [(await ec2.describeRouteTables(owned)).RouteTables, 'RouteTableId'],
    [(await ec2.describeSecurityGroups(owned)).SecurityGroups, 'GroupId'],
    [instances.filter(({ State }) => State.Name !== 'terminated'), 'InstanceId'],
    [(await ec2.describeVolumes(owned)).Volumes, 'VolumeId'],
    [(await ec2.describeLaunchTemplates(owned)).LaunchTemplates, 'LaunchTemplateId'],
    [(await ec2.describeLaunchTemplates(lock)).LaunchTemplates, 'LaunchTemplateId'],
  ];
  return [...lists.flatMap(([items = [], key]) => items.map((item) => item[key])), ...(await namedAfter(site))].sort();
}
