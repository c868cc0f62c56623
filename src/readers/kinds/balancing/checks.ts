/** The reads that only serve to check a change of a load balancer. */
import { listBy } from '../../../aws/filters.js';
import { listListenerRules, listSubnets } from '../../../aws/listings.js';
import type { Id } from '../../../model/id.js';
import type { Answer } from '../../../model/snapshot.js';
import type { Reading } from '../../reader.js';
import { fromAwsAttributes, readElbv2Tags } from './listings.js';

export async function readSubnetRoom(ids: Id[], { aws }: Reading): Promise<Answer<'subnetRoom'>[]> {
  const subnets = await listBy('subnet-id', ids, (filters) => listSubnets(aws, filters));
  return ids.map((id) => {
    const found = subnets.find(({ SubnetId }) => SubnetId === id);
    if (!found) return null;
    const ranges = found.Ipv6CidrBlockAssociationSet ?? [];
    return {
      freeAddresses: found.AvailableIpAddressCount,
      hasIpv6: ranges.some(({ Ipv6CidrBlockState }) => Ipv6CidrBlockState?.State?.startsWith('associat')),
    };
  });
}

export async function readListenerTags(arns: Id[], reading: Reading): Promise<Answer<'listenerTags'>[]> {
  const tags = await readElbv2Tags(reading, arns);
  return arns.map((arn) => tags.get(arn) ?? {});
}

export const readListenerAttributes = async (ListenerArn: Id, { aws }: Reading) =>
  fromAwsAttributes((await aws.call('elbv2:DescribeListenerAttributes', { ListenerArn })).Attributes);

export const readRulePriorities = async (listener: Id, { aws }: Reading) =>
  (await listListenerRules(aws, listener))
    .flatMap(({ IsDefault, Priority }) => (IsDefault ? [] : Number(Priority)))
    .sort((left, right) => left - right);

export const readWebAcl = async (ResourceArn: Id, { aws }: Reading) =>
  (await aws.call('wafv2:GetWebACLForResource', { ResourceArn })).WebACL?.ARN ?? null;

export async function readReservedCapacity(LoadBalancerArn: Id, { aws }: Reading): Promise<number> {
  const { MinimumLoadBalancerCapacity } = await aws.call('elbv2:DescribeCapacityReservation', { LoadBalancerArn });
  return MinimumLoadBalancerCapacity?.CapacityUnits ?? 0;
}

/** AWS has no filter for a service's load balancers. */
export async function readEndpointServices(arns: Id[], { aws }: Reading): Promise<string[][]> {
  const services = await aws.list(
    'ec2:DescribeVpcEndpointServiceConfigurations',
    {},
    (page) => page.ServiceConfigurations,
  );
  return arns.map((arn) =>
    services
      .flatMap(({ ServiceId, NetworkLoadBalancerArns }) =>
        ServiceId && NetworkLoadBalancerArns?.includes(arn) ? ServiceId : [],
      )
      .sort(),
  );
}
