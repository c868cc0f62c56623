import { ignoring } from '../../aws/errors.js';
import { listHealth } from '../../aws/listings.js';
import { isDraining, isHealthy, isUnused, type TargetHealth, targetKey } from '../../model/kinds/balancing/targets.js';
import { type Job, StepError } from '../job.js';
import { listed, type Watches, withReason } from './watch.js';

const describeHealth = (target: TargetHealth) => withReason(`${targetKey(target)} is ${target.state}`, target.reason);

const healthIn = async (registry: string, { aws }: Job) =>
  (await listHealth(aws, registry).catch(ignoring('TargetGroupNotFound', 'LoadBalancerNotFound'))) ?? [];

export const BALANCER_WATCHES = {
  balancerActive: {
    seconds: 900,
    async pending({ balancer }, { polls }) {
      const [{ State } = {}] = await polls.balancer(balancer);
      if (State?.Code === 'failed')
        throw new StepError(`AWS could not set it up: ${State.Reason ?? 'no reason given'}`);
      return State?.Code?.startsWith('active') ? undefined : `it is ${State?.Code ?? 'not listed yet'}`;
    },
  },

  checked: {
    seconds: 120,
    advice:
      'It seems that this network load balancer checks no target group at weight 0. No traffic has moved. Apply again: the plan will then offer to switch unchecked, which is downtime.',
    async pending({ registry }, job) {
      const all = await healthIn(registry, job);
      return all.length > 0 && all.every(isUnused) ? listed(all.map(describeHealth)) : undefined;
    },
  },

  healthy: {
    seconds: 600,
    leastSeconds: ({ within }) => within,
    targetsOf: ({ registry }) => registry,
    async pending({ registry, targets, except = [], needsOthers }, job) {
      const all = await healthIn(registry, job);
      const byKey = new Map(all.map((target) => [targetKey(target), target]));
      const awaited =
        targets?.map(
          ({ id, port = 0 }) => byKey.get(targetKey({ id, port })) ?? { id, port, state: 'not registered' },
        ) ?? all.filter((target) => !isDraining(target) && !(needsOthers && except.includes(target.id)));
      if (awaited.length === 0) return 'it has no target';
      const others = awaited.filter(({ id }) => !except.includes(id));
      // AWS never checks a target that is stopped, or outside the load balancer's zones.
      const ignoresUnused = !targets && others.some(isHealthy);
      const failing = others.filter((target) => !isHealthy(target) && !(ignoresUnused && isUnused(target)));
      return listed(failing.map(describeHealth));
    },
  },

  drained: {
    // The longest deregistration delay is an hour.
    seconds: 3900,
    async pending({ registry, targets }, job) {
      const leaving = new Set(targets.map(targetKey));
      const left = (await healthIn(registry, job)).filter((one) => leaving.has(targetKey(one)) && !isUnused(one));
      return listed(left.map(describeHealth));
    },
  },
} satisfies Partial<Watches>;
