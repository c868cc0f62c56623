/** The lists that both readers and executors need, each with the largest page that AWS gives. */
import type { Aws } from './aws.js';
import type { Filter } from './filters.js';

export const listVpcs = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeVpcs', { Filters, MaxResults: 1000 }, (page) => page.Vpcs);

export const listInternetGateways = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeInternetGateways', { Filters, MaxResults: 1000 }, (page) => page.InternetGateways);

export const listRouteTables = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeRouteTables', { Filters, MaxResults: 100 }, (page) => page.RouteTables);

export const listSubnets = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeSubnets', { Filters, MaxResults: 1000 }, (page) => page.Subnets);

export const listSecurityGroups = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeSecurityGroups', { Filters, MaxResults: 1000 }, (page) => page.SecurityGroups);

export const listSecurityGroupRules = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeSecurityGroupRules', { Filters, MaxResults: 1000 }, (page) => page.SecurityGroupRules);

export const listInstances = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeInstances', { Filters, MaxResults: 1000 }, (page) =>
    page.Reservations?.flatMap((reservation) => reservation.Instances ?? []),
  );

export const listNetworkInterfaces = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeNetworkInterfaces', { Filters, MaxResults: 1000 }, (page) => page.NetworkInterfaces);

export const listLaunchTemplates = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeLaunchTemplates', { Filters, MaxResults: 200 }, (page) => page.LaunchTemplates);

export const listVolumes = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeVolumes', { Filters, MaxResults: 500 }, (page) => page.Volumes);

export const listVolumeModifications = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeVolumesModifications', { Filters, MaxResults: 500 }, (page) => page.VolumesModifications);

export const listAddresses = async (aws: Aws, Filters: Filter[]) =>
  (await aws.call('ec2:DescribeAddresses', { Filters })).Addresses ?? [];

export const listNatGateways = (aws: Aws, Filter: Filter[]) =>
  aws.list('ec2:DescribeNatGateways', { Filter, MaxResults: 1000 }, (page) => page.NatGateways);

export const listVpcEndpoints = (aws: Aws, Filters: Filter[]) =>
  aws.list('ec2:DescribeVpcEndpoints', { Filters, MaxResults: 1000 }, (page) => page.VpcEndpoints);

export const listListeners = (aws: Aws, LoadBalancerArn: string | undefined) =>
  aws.list('elbv2:DescribeListeners', { LoadBalancerArn, PageSize: 400 }, (page) => page.Listeners);

export const listListenerRules = (aws: Aws, ListenerArn: string | undefined) =>
  aws.list('elbv2:DescribeRules', { ListenerArn, PageSize: 400 }, (page) => page.Rules);

async function listTargetHealth(aws: Aws, TargetGroupArn: string) {
  const { TargetHealthDescriptions = [] } = await aws.call('elbv2:DescribeTargetHealth', { TargetGroupArn });
  return TargetHealthDescriptions.map(({ Target, TargetHealth }) => ({
    id: Target?.Id ?? '',
    port: Target?.Port ?? 0,
    state: TargetHealth?.State ?? 'unavailable',
    reason: TargetHealth?.Description ?? TargetHealth?.Reason,
  }));
}

/** The Classic API has two states, and tells the others only in words. */
async function listInstanceHealth(aws: Aws, LoadBalancerName: string | undefined) {
  const { InstanceStates = [] } = await aws.call('elb:DescribeInstanceHealth', { LoadBalancerName });
  return InstanceStates.map(({ InstanceId = '', State, Description = '' }) => {
    const progress = /(de)?registration.*in progress/i.exec(Description);
    const settled =
      State === 'InService'
        ? 'healthy'
        : /availability zone|stopped|terminated/i.test(Description)
          ? 'unused'
          : 'unhealthy';
    const state = progress ? (progress[1] ? 'draining' : 'initial') : settled;
    return { id: InstanceId, port: 0, state, reason: state === 'healthy' ? undefined : Description };
  });
}

/** The members of a target group or a Classic load balancer, in the words of the former. */
export async function listHealth(aws: Aws, arn: string) {
  const members = await (arn.includes(':targetgroup/')
    ? listTargetHealth(aws, arn)
    : listInstanceHealth(aws, arn.split('/').at(-1)));
  return members.sort(
    (left, right) => Number(left.id > right.id) - Number(left.id < right.id) || left.port - right.port,
  );
}
