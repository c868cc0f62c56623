/**
 * How long a load balancer may go on using a target after AWS has said that it stopped. No read shows when traffic
 * moved, so these times follow from what exists, and a resumed run waits them out again.
 */

import { activeGroupsBehind } from '../../../../model/kinds/balancing/listeners.js';
import type { Fields } from '../../../../model/kinds/index.js';
import type { Resource } from '../../../../model/snapshot.js';
import type { Relations } from '../../../contract/draft.js';
import type { Scope } from '../../../contract/scope.js';
import { attachmentSlot, checksRunning } from '../keys.js';
import { groupsGettingTraffic } from './health.js';
import { isNetworkGroup, registryKind } from './registry.js';

/** AWS gives no upper bound. These are the least that reports from production found to be enough. */
const LAG_SECONDS = { network: 180, other: 60 };

const USUAL_DRAIN_SECONDS = 300;

export type Balancer = Resource<'LoadBalancer'> | Resource<'ClassicLoadBalancer'>;

export const longest = (times: number[]) => Math.max(0, ...times);

export const lagOfBalancer = (balancer: Balancer) =>
  LAG_SECONDS[balancer.kind === 'LoadBalancer' && balancer.fields.type === 'network' ? 'network' : 'other'];

/** How long the nodes take to follow a change to this target group or Classic load balancer. */
export const lagOf = (registry: string, scope: Scope) =>
  LAG_SECONDS[isNetworkGroup(registry, scope) ? 'network' : 'other'];

/** Relations for a wait for health. A network load balancer may send nothing yet to a target that it calls healthy. */
export const healthWaitRelations = (registry: string, scope: Scope): Relations => ({
  stage: 'verify',
  uses: [checksRunning(registry)],
  lags: isNetworkGroup(registry, scope) ? LAG_SECONDS.network : undefined,
});

interface Draining {
  deregistrationDelay?: number | undefined;
  connectionDraining?: number | undefined;
}

/** Seconds for which a registry's leaving targets drain, before the plan and after it. */
function drainTimesOf(registry: string, scope: Scope) {
  const { graph } = scope;
  const kind = registryKind(registry);
  const own = graph.withId(registry) && scope.withId(kind, registry);
  // Only a full read has the attributes of someone else's.
  const theirs = own ? [] : graph.inquiry.resources<typeof kind>(scope.check('full', { kind, key: registry }));
  const secondsIn = (fields: Draining = {}) => fields.deregistrationDelay ?? fields.connectionDraining;
  const before = secondsIn((own?.live ?? theirs?.[0])?.fields) ?? USUAL_DRAIN_SECONDS;
  return { before, after: secondsIn(own?.fields) ?? before };
}

/** Connections outlive a change of listener, but not their load balancer. */
export function goesWithItsBalancer(registry: string, scope: Scope): boolean {
  if (registryKind(registry) !== 'TargetGroup') return scope.graph.isRetiring(registry);
  const balancers = scope.withId('TargetGroup', registry)?.live?.facts.balancers ?? [];
  return balancers.length > 0 && balancers.every((id) => scope.graph.isRetiring(id));
}

/** Whether it is one of the stack's target groups that no listener will send to, and that one may just have left. */
export function isLosingTraffic(registry: string, scope: Scope): boolean {
  const { graph } = scope;
  if (registryKind(registry) !== 'TargetGroup' || !graph.withId(registry)) return false;
  const balancers = scope.withId('TargetGroup', registry)?.live?.facts.balancers;
  const isStrangersToo = balancers?.some((id) => !graph.withId(id));
  return (
    Boolean(balancers) &&
    !isStrangersToo &&
    !graph.index(groupsGettingTraffic).has(registry) &&
    !goesWithItsBalancer(registry, scope)
  );
}

/** How long after traffic has moved away from it, or from one of its targets, that target may still be in use. */
export function settleTimeOf(registry: string, scope: Scope): number {
  if (goesWithItsBalancer(registry, scope)) return 0;
  // AWS counts the delay down for a target that is deregistered, but not for one whose group lost its listener.
  return lagOf(registry, scope) + (isLosingTraffic(registry, scope) ? drainTimesOf(registry, scope).before : 0);
}

/**
 * Relations for a step that takes targets out of these registries. AWS drains them only where a listener goes on
 * sending. Elsewhere they stay until the listener has let go and traffic has settled, unless their group has to go
 * before its successor can be made: waiting would only lengthen that downtime.
 */
export function afterTrafficStops(registries: string[], scope: Scope): Relations {
  const unfed = registries.filter((id) => isLosingTraffic(id, scope));
  const patient = unfed.filter((id) => !scope.graph.holdsWantedName(id));
  const seatsOf = (id: string) =>
    (scope.withId('TargetGroup', id)?.live?.facts.balancers ?? []).map((balancer) => attachmentSlot(balancer, id));
  return {
    occupies: unfed.flatMap(seatsOf),
    settles: patient.length > 0 ? longest(patient.map((id) => settleTimeOf(id, scope))) : undefined,
  };
}

/** How long the nodes take to follow targets that have drained from it. Nothing follows where nothing is sent. */
export const lagOfDraining = (registry: string, scope: Scope): number =>
  isLosingTraffic(registry, scope) ? 0 : settleTimeOf(registry, scope);

/** How long the nodes take to follow a change of listeners, and connections last to the groups that it abandons. */
export function lagOfListeners(live: Resource<'LoadBalancer'>, wanted: Fields<'LoadBalancer'>, scope: Scope): number {
  const kept = activeGroupsBehind(wanted.listeners);
  const abandoned = activeGroupsBehind(live.fields.listeners).filter((group) => !kept.includes(group));
  return lagOfBalancer(live) + longest(abandoned.map((group) => drainTimesOf(group, scope).before));
}

/** For a step after which Auto Scaling terminates members of a pool that stays in these registries. */
export function settlingToShrink(registries: string[], scope: Scope): number | undefined {
  for (const id of registries.filter((one) => !isLosingTraffic(one, scope) && !scope.graph.isRetiring(one))) {
    const [lag, drainTime] = [lagOf(id, scope), drainTimesOf(id, scope).after];
    if (drainTime >= lag) continue;
    const field = registryKind(id) === 'TargetGroup' ? 'deregistrationDelay' : 'connectionDraining';
    scope.warn(
      `Requests may be lost: AWS terminates a member ${drainTime} s after it leaves ${scope.label(id)}, and the load balancer may send to it for ${lag} s. Raise ${field} to ${lag}.`,
    );
  }
  return afterTrafficStops(registries, scope).settles;
}
