import type { Aws } from '../../aws/aws.js';
import { AwsError } from '../../aws/errors.js';
import { classicName } from '../../model/kinds/balancing/classic-load-balancer.js';
import type { Waits } from '../../model/waits.js';
import { listed, type Watches } from './watch.js';

const isGroup = (registry: string) => registry.includes(':targetgroup/');

/** The target groups' ARNs and the Classic load balancers' names that a pool has, in any state. */
async function attachmentsOf({ pool, registries, trafficSources = [] }: Waits['detached'], aws: Aws) {
  const input = { AutoScalingGroupName: pool };
  const forOlderCalls = registries.filter((one) => !trafficSources.includes(one));
  const found = await Promise.all([
    forOlderCalls.some(isGroup)
      ? aws.list('autoscaling:DescribeLoadBalancerTargetGroups', input, (page) =>
          page.LoadBalancerTargetGroups?.map((one) => one.LoadBalancerTargetGroupARN),
        )
      : [],
    forOlderCalls.every(isGroup)
      ? []
      : aws.list('autoscaling:DescribeLoadBalancers', input, (page) =>
          page.LoadBalancers?.map((one) => one.LoadBalancerName),
        ),
    trafficSources.length > 0
      ? aws.list('autoscaling:DescribeTrafficSources', input, (page) =>
          page.TrafficSources?.map((one) => one.Identifier),
        )
      : [],
  ]);
  return found.flat();
}

/** A role from the first release may not read attachments, and a pool that is gone has none. The members drain either way. */
function noneIfUnreadable(error: unknown): never[] {
  if (error instanceof AwsError && (error.isDenied || /ValidationError.*not found/i.test(error.message))) return [];
  throw error;
}

export const ATTACHMENT_WATCHES: Watches<'detached'> = {
  detached: {
    // A removal lasts as long as the pool's members drain, and the longest deregistration delay is an hour.
    seconds: 3900,
    async pending(input, { aws }) {
      const attached: unknown[] = await attachmentsOf(input, aws).catch(noneIfUnreadable);
      const left = input.registries.filter((one) => attached.includes(isGroup(one) ? one : classicName(one)));
      return listed(left.map((one) => `${one.split('/')[1]} is still being removed`));
    },
  },
};
