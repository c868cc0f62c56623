/**
 * What a load balancer's nodes still do after the API has moved on. Each node hears of a change in its own time, so for
 * a while a request may meet any recent version of the listeners, and reach any target that was recently in service.
 */
import { copy, lookup, store } from './data.js';
import type { ClassicLoadBalancer } from './elb/state.js';
import { isHttp } from './elbv2/resources.js';
import type { LoadBalancer, TargetGroup } from './elbv2/state.js';
import { type Checked, healthOf } from './health.js';
import type { NodeState, RoutedListener, Routing, ServicePeriod } from './node-state.js';
import type { SandboxState } from './state.js';
import { SECONDS } from './timings.js';

const LONGEST_CONNECTION_MS = 3_600_000;

const lagOf = (isNetwork: boolean): number => 1000 * (isNetwork ? SECONDS.networkNodesFollow : SECONDS.nodesFollow);

/** The key of a load balancer's routings, or of a target group's services. */
export const routingKey = (owner: LoadBalancer | ClassicLoadBalancer | TargetGroup): string =>
  'arn' in owner ? owner.arn : owner.name;

/** How long a connection to one of the registry's targets may stay open, in milliseconds. */
export function connectionTimeOf(registry: TargetGroup | ClassicLoadBalancer): number {
  if ('arn' in registry) return 1000 * Number(registry.attributes['deregistration_delay.timeout_seconds']);
  const { Enabled, Timeout = 0 } = registry.attributes.ConnectionDraining ?? {};
  return Enabled ? 1000 * Timeout : 0;
}

function listenersOf(balancer: LoadBalancer | ClassicLoadBalancer): RoutedListener[] {
  return balancer.listeners.map((listener) => {
    const { port, protocol } = listener;
    if ('instancePort' in listener)
      return { port, protocol, instancePort: listener.instancePort, defaultActions: [], rules: [] };
    const rules = listener.rules.map(({ priority, conditions, actions }) => ({ priority, conditions, actions }));
    return { port, protocol, defaultActions: listener.defaultActions, rules };
  });
}

function routingsOf({ routings, now }: SandboxState, balancer: LoadBalancer | ClassicLoadBalancer): Routing[] {
  const known = lookup(routings, routingKey(balancer)) ?? [];
  const recent = known.filter(({ until = Infinity }) => until + LONGEST_CONNECTION_MS > now);
  const listeners = listenersOf(balancer);
  const last = recent.at(-1);
  if (JSON.stringify(last?.listeners) === JSON.stringify(listeners)) return recent;
  if (last) last.until = now + lagOf('type' in balancer && balancer.type === 'network');
  return [...recent, { listeners: copy(listeners) }];
}

/** `target` is undefined once it is no longer registered. */
function endOf(target: Checked | undefined, now: number, lag: number, connectionTime: number): ServicePeriod['until'] {
  const state = target && healthOf(target, now).state;
  // The nodes run the checks themselves, so they know at once of a target that fails.
  if (state === 'unhealthy') return { requests: now, connections: now };
  const isDeregistered = !state || state === 'draining';
  return {
    requests: now + lag,
    connections: now + (isDeregistered ? Math.max(lag, connectionTime) : lag + connectionTime),
  };
}

function servicesOf({ services, now }: SandboxState, registry: TargetGroup | ClassicLoadBalancer): ServicePeriod[] {
  const isNetwork = 'arn' in registry && !isHttp(registry.protocol);
  const targets: (Checked & { port?: number })[] = Object.values(
    'arn' in registry ? registry.targets : registry.instances,
  );
  const keyOf = ({ id, port }: Pick<ServicePeriod, 'id' | 'port'>) => `${id}:${port}`;
  const byKey = new Map(targets.map((target) => [keyOf(target), target]));
  const isHealthy = (target: Checked | undefined) => target && healthOf(target, now).state === 'healthy';

  const known = lookup(services, routingKey(registry)) ?? [];
  for (const service of known.filter(({ until }) => !until)) {
    const target = byKey.get(keyOf(service));
    if (isHealthy(target)) byKey.delete(keyOf(service));
    else service.until = endOf(target, now, lagOf(isNetwork), connectionTimeOf(registry));
  }
  const joining = [...byKey.values()].filter(isHealthy).map(({ id, port, zone, health }) => {
    const healthyAt = health.timeline.findLast(({ at }) => at <= now)?.at ?? now;
    return { id, port, zone, from: healthyAt + (isNetwork ? 1000 * SECONDS.networkTargetJoins : 0) };
  });
  return [...known.filter(({ until }) => !until || until.connections > now), ...joining];
}

/** Runs after every round of health checks, and so after every change. */
export function updateNodes(state: SandboxState): void {
  const classics = Object.values(state.classicLoadBalancers);
  const next: NodeState = { routings: {}, services: {} };
  for (const balancer of [...Object.values(state.loadBalancers), ...classics])
    store(next.routings, routingKey(balancer), routingsOf(state, balancer));
  for (const registry of [...Object.values(state.targetGroups), ...classics])
    store(next.services, routingKey(registry), servicesOf(state, registry));
  Object.assign(state, next);
}
