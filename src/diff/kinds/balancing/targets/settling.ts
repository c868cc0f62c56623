/**
 * A load balancer's nodes go on using a target for a while after AWS has said that they stopped. Two times cover that:
 *
 * - The lag: how long the nodes take to hear of a change.
 * - The drain time: how long open connections may last once no new ones arrive.
 *
 * No read shows when traffic moved, so both follow from what exists, and a resumed run waits them out again. Steps state
 * them as `lags` and `settles`, which `passes/settle.ts` turns into waits. `docs/traffic.md` has the user's view.
 */

import { without } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { activeGroupsBehind, isHttp, type Listener } from '../../../../model/kinds/balancing/listeners.js';
import { DEFAULT_DRAIN_SECONDS } from '../../../../model/kinds/balancing/target-group.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Relations } from '../../../contract/draft.js';
import type { Scope } from '../../../contract/scope.js';
import { attachmentSlot, checksRunning } from '../keys.js';
import { othersBalancerOf } from '../senders.js';
import { groupsGettingTraffic } from './health.js';
import { pinTimeOf } from './pins.js';
import { balancersOf, isNetworkGroup, registryKind } from './registry.js';

/** AWS gives no upper bound. These are the least that reports from production found to be enough. */
export const LAG_SECONDS = { network: 180, other: 60 };

export type Balancer = Resource<'LoadBalancer'> | Resource<'ClassicLoadBalancer'>;

export const longest = (times: number[]) => Math.max(0, ...times);

export const lagOfBalancer = (balancer: Balancer) =>
  LAG_SECONDS[balancer.kind === 'LoadBalancer' && balancer.fields.type === 'network' ? 'network' : 'other'];

/** The lag of a change to this registry. */
export const lagOf = (registry: Id, scope: Scope) => LAG_SECONDS[isNetworkGroup(registry, scope) ? 'network' : 'other'];

/** Relations for a wait for health. A network load balancer may send nothing yet to a target that it calls healthy. */
export const healthWaitRelations = (registry: Id, scope: Scope): Relations => ({
  stage: 'verify',
  uses: [checksRunning(registry)],
  lags: isNetworkGroup(registry, scope) ? LAG_SECONDS.network : undefined,
});

/** A target group's drain time, and a Classic load balancer's. */
interface Draining {
  deregistrationDelay?: number | undefined;
  connectionDraining?: number | undefined;
}

/** A registry's drain time, before the plan and after it. */
function drainTimesOf(registry: Id, scope: Scope) {
  const { graph } = scope;
  const kind = registryKind(registry);
  const own = graph.withId(registry) && scope.withId(kind, registry);
  // Only a full read has the attributes of someone else's registry.
  const theirs = own ? [] : graph.inquiry.resources<typeof kind>(scope.check('full', { kind, key: registry }));
  const secondsIn = (fields: Draining = {}) => fields.deregistrationDelay ?? fields.connectionDraining;
  const before = secondsIn((own?.live ?? theirs?.[0])?.fields) ?? DEFAULT_DRAIN_SECONDS;
  return { before, after: secondsIn(own?.fields) ?? before };
}

/** Whether the registry's load balancer is being deleted. That ends its connections, so there is nothing to wait for. */
export function goesWithItsBalancer(registry: Id, scope: Scope): boolean {
  const balancers = registryKind(registry) === 'TargetGroup' ? balancersOf(registry, scope) : [registry];
  return balancers.length > 0 && balancers.every((id) => scope.graph.isRetiring(id));
}

/**
 * Whether this is one of the stack's existing target groups that no listener will send to. A listener leaves it in this
 * plan, or may have left it a moment ago.
 */
export function isLosingTraffic(registry: Id, scope: Scope): boolean {
  const { graph } = scope;
  const isOwnGroup = registryKind(registry) === 'TargetGroup' && graph.withId(registry);
  const group = isOwnGroup ? scope.withId('TargetGroup', registry) : undefined;
  if (!group?.live || othersBalancerOf(group, graph)) return false;
  return !graph.index(groupsGettingTraffic).has(registry) && !goesWithItsBalancer(registry, scope);
}

/** A new drain time may be set before the listeners let go, or after. */
const longestDrainOf = (group: Id, scope: Scope) => longest(Object.values(drainTimesOf(group, scope)));

/** For how long a target group is in use after its listeners have let go of it. */
export const timeToEmpty = (group: Id, scope: Scope): number => lagOf(group, scope) + longestDrainOf(group, scope);

/** For how long a target may still be in use after traffic has moved away from it, or from its whole registry. */
export function settleTimeOf(registry: Id, scope: Scope): number {
  if (goesWithItsBalancer(registry, scope)) return 0;
  // AWS counts the drain time down for a target that is deregistered, but not for one whose group lost its listener.
  return isLosingTraffic(registry, scope) ? timeToEmpty(registry, scope) : lagOf(registry, scope);
}

/**
 * Relations for a step that takes targets out of these registries. AWS drains a target only where a listener still
 * sends to its group. In a group that is losing its traffic, the targets stay until the listener has let go and the
 * connections have ended. Unless the group `keepsServing` with other targets, they also stay for its pinned clients.
 */
export function afterTrafficStops(registries: Id[], scope: Scope, keepsServing = (_: Id) => false): Relations {
  const losing = registries.filter((id) => isLosingTraffic(id, scope));
  // A group that must give up its name is down until its successor exists, and waiting would only lengthen that.
  const awaited = losing.filter((id) => !scope.graph.holdsWantedName(id));
  const timeOf = (id: Id) => settleTimeOf(id, scope) + (keepsServing(id) ? 0 : pinTimeOf(id, scope));
  return {
    occupies: losing.flatMap((group) => balancersOf(group, scope).map((balancer) => attachmentSlot(balancer, group))),
    settles: awaited.length > 0 ? longest(awaited.map(timeOf)) : undefined,
  };
}

/** The lag of a wait for targets to drain. A group that is losing its traffic has settled before its targets leave. */
export const lagOfDraining = (registry: Id, scope: Scope): number =>
  isLosingTraffic(registry, scope) ? 0 : settleTimeOf(registry, scope);

/** The lag of a change of listeners, with the drain time of the groups that they stop sending to. */
export function lagOfListeners(existing: Listener[], wanted: Listener[], scope: Scope): number {
  const abandoned = without(activeGroupsBehind(existing), activeGroupsBehind(wanted));
  const lag = LAG_SECONDS[existing.some(({ protocol }) => isHttp(protocol)) ? 'other' : 'network'];
  return lag + longest(abandoned.map((group) => longestDrainOf(group, scope)));
}

/**
 * `settles` for a step after which Auto Scaling terminates members of a pool in these registries. Auto Scaling does so
 * as soon as a member has drained, so where the drain time is shorter than the lag, all that trueup can do is warn.
 */
export function settlingToShrink(registries: Id[], scope: Scope): number | undefined {
  for (const id of registries.filter((one) => !isLosingTraffic(one, scope) && !scope.graph.isRetiring(one))) {
    const [lag, drainTime] = [lagOf(id, scope), drainTimesOf(id, scope).after];
    if (drainTime >= lag) continue;
    const field = registryKind(id) === 'TargetGroup' ? 'deregistrationDelay' : 'connectionDraining';
    scope.warn(
      `Requests may be lost: AWS terminates a member ${drainTime} s after it leaves ${scope.label(id)}, and the load balancer may send to it for ${lag} s. Raise ${field} to ${lag}.`,
    );
  }
  return afterTrafficStops(registries, scope, () => true).settles;
}
