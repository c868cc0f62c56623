/**
 * How long a load balancer may go on using a target, a machine or a port after AWS has said that it stopped. No read
 * shows when traffic moved, so these times follow from what exists, and a resumed run waits them out again.
 */

import { looksLikeAddress } from '../../model/cidr.js';
import { sortedSet } from '../../model/collections.js';
import type { Fields } from '../../model/kinds/index.js';
import { groupsFedThrough } from '../../model/listeners.js';
import type { Direction, Rule } from '../../model/rules.js';
import type { Resource } from '../../model/snapshot.js';
import type { Relations } from '../draft.js';
import type { Graph } from '../graph.js';
import { holdsWantedName } from '../names.js';
import type { Scope } from '../scope.js';
import { fedGroups, listenedTo, seatOn, targetsIn } from './health.js';
import { isNetwork, registryKind } from './registry.js';

/** AWS gives no upper bound. These are the least that reports from production found to be enough. */
const LAG_SECONDS = { network: 180, other: 60 };

const USUAL_DRAIN_SECONDS = 300;

type Balancer = Resource<'LoadBalancer'> | Resource<'ClassicLoadBalancer'>;

const longest = (times: number[]) => Math.max(0, ...times);

const lagOfBalancer = (balancer: Balancer) =>
  LAG_SECONDS[balancer.kind === 'LoadBalancer' && balancer.fields.type === 'network' ? 'network' : 'other'];

/** How long the nodes take to follow a change to this target group or Classic load balancer. */
export const lagOf = (registry: string, scope: Scope) => LAG_SECONDS[isNetwork(registry, scope) ? 'network' : 'other'];

/** Relations for a wait for health. A network load balancer may send nothing yet to a target that it calls healthy. */
export const verifying = (registry: string, scope: Scope): Relations => ({
  stage: 'verify',
  uses: [listenedTo(registry)],
  lags: isNetwork(registry, scope) ? LAG_SECONDS.network : undefined,
});

/** Seconds for which its leaving targets drain, as it is now or will be made. Only a full read has other people's. */
function drainTimeOf(registry: string, scope: Scope): number {
  const { graph } = scope;
  const kind = registryKind(registry);
  const own = graph.withId(registry) && scope.withId(kind, registry);
  const [found] = own
    ? [own.live ?? own]
    : (graph.inquiry.resources<typeof kind>(scope.check('full', { kind, key: registry })) ?? []);
  const fields: { deregistrationDelay?: number | undefined; connectionDraining?: number | undefined } =
    found?.fields ?? {};
  return fields.deregistrationDelay ?? fields.connectionDraining ?? USUAL_DRAIN_SECONDS;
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
    !graph.memo(fedGroups).has(registry) &&
    !goesWithItsBalancer(registry, scope)
  );
}

/** How long after traffic has moved away from it, or from one of its targets, that target may still be in use. */
function settlingOf(registry: string, scope: Scope): number {
  if (goesWithItsBalancer(registry, scope)) return 0;
  // AWS counts the delay down for a target that is deregistered, but not for one whose group lost its listener.
  return lagOf(registry, scope) + (isLosingTraffic(registry, scope) ? drainTimeOf(registry, scope) : 0);
}

/**
 * Relations for a step that takes targets out of these registries. AWS drains them only where a listener goes on
 * sending. Elsewhere they stay until the listener has let go and traffic has settled, unless their group has to go
 * before its successor can be made: waiting would only lengthen that downtime.
 */
export function leavingUnfed(registries: string[], scope: Scope): Relations {
  const unfed = registries.filter((id) => isLosingTraffic(id, scope));
  const patient = unfed.filter((id) => !holdsWantedName(id, scope));
  const seatsOf = (id: string) =>
    (scope.withId('TargetGroup', id)?.live?.facts.balancers ?? []).map((balancer) => seatOn(balancer, id));
  return {
    occupies: unfed.flatMap(seatsOf),
    settles: patient.length > 0 ? longest(patient.map((id) => settlingOf(id, scope))) : undefined,
  };
}

/** How long the nodes take to follow targets that have drained from it. Nothing follows where nothing is sent. */
export const lagOfDraining = (registry: string, scope: Scope): number =>
  isLosingTraffic(registry, scope) ? 0 : settlingOf(registry, scope);

/** How long the nodes take to follow a change of listeners, and connections last to the groups that it abandons. */
export function lagOfListeners(live: Resource<'LoadBalancer'>, wanted: Fields<'LoadBalancer'>, scope: Scope): number {
  const kept = groupsFedThrough(wanted.listeners);
  const abandoned = groupsFedThrough(live.fields.listeners).filter((group) => !kept.includes(group));
  return lagOfBalancer(live) + longest(abandoned.map((group) => drainTimeOf(group, scope)));
}

const stayingBalancers = (graph: Graph): Balancer[] =>
  [...graph.nodesOf('LoadBalancer'), ...graph.nodesOf('ClassicLoadBalancer')].flatMap(({ keeper }) => keeper ?? []);

/** The stack's target groups and Classic load balancers that exist, with the ports that they are known to send to. */
function liveRegistries(graph: Graph) {
  const groups = graph.nodesOf('TargetGroup').flatMap(({ candidates, wanted }) =>
    candidates.map(({ id, fields, facts }) => ({
      id,
      balancers: facts.balancers,
      hasList: Boolean(wanted?.targets),
      ports: [fields.port, fields.healthCheck.port, ...(wanted?.targets ?? []).map(({ port }) => port)],
    })),
  );
  const classics = graph.nodesOf('ClassicLoadBalancer').flatMap(({ candidates, wanted }) =>
    candidates.map(({ id, fields }) => ({
      id,
      balancers: [id],
      hasList: Boolean(wanted?.instances),
      ports: [...fields.listeners.map(({ instancePort }) => instancePort), fields.healthCheck?.port],
    })),
  );
  return [...groups, ...classics];
}

type LiveRegistry = ReturnType<typeof liveRegistries>[number];

const balancersIn = (group: string, { graph }: Scope) =>
  graph.memo(stayingBalancers).filter(({ fields }) => fields.securityGroups?.includes(group));

/** Those on these load balancers, and those on none, which may have been on one a moment ago. */
const registriesOn = (balancers: Balancer[], { graph }: Scope): LiveRegistry[] =>
  graph
    .memo(liveRegistries)
    .filter((registry) =>
      balancers.some(({ id }) => registry.balancers.length === 0 || registry.balancers.includes(id)),
    );

/** The registries whose traffic an ingress rule may let in. */
function registriesAdmittedBy({ peer, protocol, fromPort, toPort }: Rule, scope: Scope): LiveRegistry[] {
  const senders = balancersIn(peer, scope);
  if (senders.length > 0) return registriesOn(senders, scope);
  // One of the stack's own groups that no load balancer has stands for other machines.
  if (!looksLikeAddress(peer) && scope.graph.withId(peer)) return [];
  const isOpen = (port: unknown) =>
    protocol === '-1' || (typeof port === 'number' && fromPort <= port && port <= toPort);
  return scope.graph.memo(liveRegistries).filter(({ ports }) => ports.some(isOpen));
}

/** For a step that closes these rules of a security group. */
export function settlingToClose(group: string, rules: Rule[], direction: Direction, scope: Scope): number {
  const own = balancersIn(group, scope);
  // A load balancer's ingress faces its clients, and a machine's egress does not stop replies.
  if (own.length > 0 !== (direction === 'egress')) return 0;
  const senders = own.length > 0 ? own : rules.flatMap(({ peer }) => balancersIn(peer, scope));
  const registries =
    own.length > 0 ? registriesOn(own, scope) : rules.flatMap((rule) => registriesAdmittedBy(rule, scope));
  return longest([...senders.map(lagOfBalancer), ...registries.map(({ id }) => settlingOf(id, scope))]);
}

/** The registries that may reach a machine in these groups. The rules of other people's groups are not read for this. */
function registriesReaching(groups: string[], scope: Scope): LiveRegistry[] {
  const registries = sortedSet(groups).flatMap((id) => {
    const live = scope.graph.withId<'SecurityGroup'>(id)?.candidates.find((one) => one.id === id);
    return (
      live?.fields.ingress.flatMap((rule) => registriesAdmittedBy(rule, scope)) ?? scope.graph.memo(liveRegistries)
    );
  });
  return [...new Set(registries)];
}

/** For a step that takes these security groups off a machine or a load balancer. */
export function settlingToLeaveGroups(groups: string[], scope: Scope): number {
  const senders = groups.flatMap((group) => balancersIn(group, scope));
  const registries = senders.length > 0 ? registriesOn(senders, scope) : registriesReaching(groups, scope);
  return longest(registries.map(({ id }) => settlingOf(id, scope)));
}

/** For a step that stops or terminates a machine. */
export function settlingToStop({ id, fields }: Resource<'Instance'>, scope: Scope): number | undefined {
  if (fields.state !== 'running') return undefined;
  // A list that still has the machine is left in this run, and one that does not may just have been.
  const mayHaveLeft = (registry: LiveRegistry) =>
    isLosingTraffic(registry.id, scope) ||
    (registry.hasList && !targetsIn(registry.id, scope).some((target) => target.id === id));
  const left = registriesReaching(fields.securityGroups, scope).filter(mayHaveLeft);
  return longest(left.map((registry) => settlingOf(registry.id, scope)));
}

/** For a step that terminates every member of a pool, which may just have left any of the stack's registries. */
export const settlingToEmpty = (scope: Scope): number =>
  longest(scope.graph.memo(liveRegistries).map(({ id }) => settlingOf(id, scope)));

/** For a step after which Auto Scaling terminates members of a pool that stays in these registries. */
export function settlingToShrink(registries: string[], scope: Scope): number | undefined {
  for (const id of registries.filter((one) => !isLosingTraffic(one, scope) && !scope.graph.isRetiring(one))) {
    const [lag, drainTime] = [lagOf(id, scope), drainTimeOf(id, scope)];
    if (drainTime >= lag) continue;
    const field = registryKind(id) === 'TargetGroup' ? 'deregistrationDelay' : 'connectionDraining';
    scope.warn(
      `Requests may be lost: AWS terminates a member ${drainTime} s after it leaves ${scope.label(id)}, and the load balancer may send to it for ${lag} s. First raise ${field} to ${lag}.`,
    );
  }
  return leavingUnfed(registries, scope).settles;
}
