/** Whether any request may be lost at this moment, whichever node it meets and however far behind that node is. */
import type { Routing } from '../../src/sandbox/node-state.js';
import { connectionTimeOf, routingKey } from '../../src/sandbox/nodes.js';
import { pinTimeOf } from '../../src/sandbox/requests/shares.js';
import { lets, nodesFor, obstacleTo, partyOf, seenBy } from './delivery.js';
import { ruleFor, sharesOf } from './requests.js';
import type { Entrance } from './traffic.js';

export const balancerOf = (state, { balancer: name }: Entrance) =>
  [...Object.values(state.loadBalancers), ...Object.values(state.classicLoadBalancers)].find(
    (balancer) => balancer.name === name,
  );

/** Where one version of the listeners sends an entrance's requests. Undefined if it has no such port. */
export function forwardsOf(state, balancer, routing: Routing, entrance: Entrance) {
  const listener = routing.listeners.find(({ port }) => port === entrance.port);
  if (!listener) return undefined;
  if (listener.instancePort) return [{ key: balancer.name, registry: balancer, share: 1, port: listener.instancePort }];
  const { actions } = ruleFor(listener, partyOf(state, entrance.client), entrance.request);
  const pinTime = pinTimeOf(actions);
  return sharesOf(actions).map(({ arn, share }) => ({ key: arn, registry: state.targetGroups[arn], share, pinTime }));
}

/**
 * When the last client that one version of the listeners pinned to a group is sent elsewhere. A pin holds at any weight,
 * until it expires, stickiness is turned off or the group leaves the action.
 */
function endOfPins(routings: Routing[], versions, index: number, { key, pinTime }): number | undefined {
  const { until } = routings[index];
  if (!until || !pinTime) return until;
  const breaking = versions.findIndex(
    (forwards, later) => later > index && !forwards?.some((forward) => forward.key === key && forward.pinTime),
  );
  return Math.min(until + pinTime, routings[breaking - 1]?.until ?? Infinity);
}

function isRegistered(registry, { id, port }) {
  const target = registry.instances?.[id] ?? registry.targets?.[`${id}:${port}`];
  return target && target.drainedAt === undefined;
}

/** `until` is when the last node stops forwarding here, if the listeners no longer do. */
function lossBehind(state, balancer, entrance, { key, registry, port }, knownBy: number, until?: number) {
  const { now } = state;
  const isSending = now < (until ?? Infinity);
  if (!registry) return isSending ? 'nodes still send to a target group that is gone' : undefined;
  if (until && now >= until + connectionTimeOf(registry)) return undefined;

  const services = (state.services[key] ?? []).filter((service) => nodesFor(balancer, service).length > 0);
  const isSentTo = (service) => now < (service.until?.requests ?? Infinity);
  const isAnswering = (service) =>
    until
      ? isSentTo(service) && isRegistered(registry, service)
      : !service.until && service.from <= Math.max(now, knownBy);
  if (isSending && !services.some(isAnswering))
    return `${until ? 'nodes still send' : 'requests go'} to ${registry.name}, which has no target in service`;

  const seen = seenBy('arn' in registry ? registry : undefined, partyOf(state, entrance.client));
  for (const service of services.filter((one) => now < (one.until?.connections ?? Infinity))) {
    const obstacle = obstacleTo(
      state,
      balancer,
      { ...service, group: key, port: service.port ?? port },
      entrance.protocol,
      seen,
    );
    const user = isSending && isSentTo(service) ? 'nodes send to' : 'connections are open to';
    if (obstacle) return `${user} ${service.id}, which ${obstacle}`;
  }
}

/**
 * Why a request through this entrance, or a connection that is open, may be lost now. Undefined if none can be.
 * A target that every node will know by `knownBy` counts as known already.
 */
export function lossAt(state, entrance: Entrance, knownBy = 0): string | undefined {
  const balancer = balancerOf(state, entrance);
  if (!balancer) return 'the load balancer is gone';
  if (!lets(state, balancer, partyOf(state, entrance.client), entrance.protocol, entrance.port))
    return 'the client cannot reach the load balancer';
  const routings = state.routings[routingKey(balancer)];
  const versions = routings.map((routing) => forwardsOf(state, balancer, routing, entrance));
  if (!versions.at(-1)) return 'there is no listener';
  if (versions.at(-1).length === 0) return 'the listener forwards it nowhere';

  for (const [index, { until }] of [...routings.entries()].reverse()) {
    for (const forward of (versions[index] ?? []).filter(({ share }) => share > 0)) {
      const isWeightless = versions[index + 1]?.some(({ key, share }) => key === forward.key && share === 0);
      if (balancer.type === 'network' && isWeightless && state.now < until) return 'weight 0 closes open connections';
      const end = endOfPins(routings, versions, index, forward);
      const loss = lossBehind(state, balancer, entrance, forward, knownBy, end);
      if (loss) return end > until && state.now >= until ? `for pinned clients, ${loss}` : loss;
    }
  }
}
