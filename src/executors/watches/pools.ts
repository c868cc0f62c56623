import type { Aws } from '../../aws/aws.js';
import { AwsError } from '../../aws/errors.js';
import { isTargetGroup } from '../../aws/listings.js';
import { classicName } from '../../model/kinds/balancing/classic-load-balancer.js';
import type { Waits } from '../../model/waits.js';
import { StepError, StepTimeout } from '../job.js';
import { capacityOf, checkMembers, inService, recentTrouble } from './members.js';
import { listed, type Watches, withReason } from './watch.js';

/** The target groups' ARNs and the Classic load balancers' names that a pool has, in any state. */
async function attachmentsOf({ pool, registries, trafficSources = [] }: Waits['detached'], aws: Aws) {
  const input = { AutoScalingGroupName: pool };
  const forOlderCalls = registries.filter((one) => !trafficSources.includes(one));
  const found = await Promise.all([
    forOlderCalls.some(isTargetGroup)
      ? aws.list('autoscaling:DescribeLoadBalancerTargetGroups', input, (page) =>
          page.LoadBalancerTargetGroups?.map((one) => one.LoadBalancerTargetGroupARN),
        )
      : [],
    forOlderCalls.every(isTargetGroup)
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

export const POOL_WATCHES = {
  poolState: {
    seconds: 1800,
    async pending({ pool, state }, job) {
      const [found] = await job.polls.pool(pool);
      if (state === 'deleted') return found && `${found.Instances?.length ?? 0} of its members are left`;
      if (state === 'without a warm pool')
        return found?.WarmPoolConfiguration && `${found.WarmPoolSize ?? 0} of its warm machines are left`;
      if (!found) return 'it is not listed yet';
      const { DesiredCapacity = 0 } = found;
      const ready = capacityOf(inService(found));
      if (ready >= DesiredCapacity) return undefined;
      return withReason(`${ready} of ${DesiredCapacity} members are in service`, await recentTrouble(pool, job));
    },
  },

  poolServing: {
    seconds: 900,
    // Time to launch a member, and then to tell whether it fails.
    leastSeconds: ({ grace, within }) => 300 + Math.max(grace, within),
    targetsOf: ({ registry }) => registry,
    async pending({ pool, registry, grace, isNew }, job) {
      const [found] = await job.polls.pool(pool);
      if (!found) return 'it is not listed yet';
      const { DesiredCapacity = 0 } = found;
      const { passing, failure } = await checkMembers(inService(found), { registries: [registry], grace }, job);
      // A service that is being set up may get its software later, so its failure is only a warning unless a step waits for it.
      if (failure) throw isNew ? new StepTimeout(failure) : new StepError(failure);
      const count = capacityOf(passing);
      if (count >= DesiredCapacity) return undefined;
      return withReason(`${count} of ${DesiredCapacity} members are healthy`, await recentTrouble(pool, job));
    },
  },

  detached: {
    // A removal lasts as long as the pool's members drain, and the longest deregistration delay is an hour.
    seconds: 3900,
    async pending(input, { aws }) {
      const attached: unknown[] = await attachmentsOf(input, aws).catch(noneIfUnreadable);
      const left = input.registries.filter((one) => attached.includes(isTargetGroup(one) ? one : classicName(one)));
      return listed(left.map((one) => `${one.split('/')[1]} is still being removed`));
    },
  },
} satisfies Partial<Watches>;
