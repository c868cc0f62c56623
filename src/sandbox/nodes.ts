/**
 * What a load balancer's nodes still do after the API has moved on. Each node hears of a change in its own time, so for
 * a while a request may meet any recent version of the listeners, and reach any target that was recently in service.
 * What has ended is kept, since metrics are worked out from it when they are read.
 */
import { copy, lookup, store, type Table } from './data.js';
import type { ClassicLoadBalancer } from './elb/state.js';
import { isHttp } from './elbv2/resources.js';
import type { LoadBalancer, TargetGroup } from './elbv2/state.js';
import { type Checked, healthOf, isInService, machineOf } from './health.js';
import type { NodeState, RoutedListener, Routing, ServicePeriod, Software } from './node-state.js';
import type { SandboxState } from './state.js';
import { SECONDS } from './timings.js';

const isRemembered = (end: number | undefined, now: number): boolean =>
  end === undefined || end + 1000 * SECONDS.metricsKept > now;

const lagOf = (isNetwork: boolean): number => 1000 * (isNetwork ? SECONDS.networkNodesFollow : SECONDS.nodesFollow);

/** The key of a load balancer's routings, or of a target group's services. */
export const routingKey = (owner: LoadBalancer | ClassicLoadBalancer | TargetGroup): string =>
  'arn' in owner ? owner.arn : owner.name;

/** How long a connection to one of the registry's targets may stay open, in milliseconds. */
export function connectionTimeOf(registry: TargetGroup | ClassicLoadBalancer): number {
  if ('arn' in registry) return 1000 * Number(registry.attributes['deregistration_delay.timeout_seconds'] ?? 0);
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
  const recent = known.filter(({ until }) => isRemembered(until, now));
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

/** What a target of this registry runs, or ran. Undefined for an address that is no instance's. */
export function softwareOf(state: SandboxState, registryKey: string, service: ServicePeriod): Software | undefined {
  if (service.until) return service.software;
  const vpcId = lookup(state.targetGroups, registryKey)?.vpcId;
  const instance = lookup(state.instances, service.id) ?? (vpcId && machineOf(state, vpcId, service)?.instance);
  return instance ? { imageId: instance.imageId, userData: instance.userData } : undefined;
}

function servicesOf(state: SandboxState, registry: TargetGroup | ClassicLoadBalancer): ServicePeriod[] {
  const { services, now } = state;
  const isNetwork = 'arn' in registry && !isHttp(registry.protocol);
  const targets: (Checked & { port?: number })[] = Object.values(
    'arn' in registry ? registry.targets : registry.instances,
  );
  const keyOf = ({ id, port }: Pick<ServicePeriod, 'id' | 'port'>) => `${id}:${port}`;
  const byKey = new Map(targets.map((target) => [keyOf(target), target]));
  const isHealthy = (target: Checked | undefined) => target && isInService(target, now);

  const known = lookup(services, routingKey(registry)) ?? [];
  for (const service of known.filter(({ until }) => !until)) {
    const target = byKey.get(keyOf(service));
    if (isHealthy(target)) byKey.delete(keyOf(service));
    else {
      service.software = softwareOf(state, routingKey(registry), service);
      service.until = endOf(target, now, lagOf(isNetwork), connectionTimeOf(registry));
    }
  }
  const joining = [...byKey.values()].filter(isHealthy).map(({ id, port, zone, health }) => {
    const healthyAt = health.timeline.findLast(({ at }) => at <= now)?.at ?? now;
    return { id, port, zone, from: healthyAt + (isNetwork ? 1000 * SECONDS.networkTargetJoins : 0) };
  });
  return [...known.filter(({ until }) => isRemembered(until?.connections, now)), ...joining];
}

/** Ends and keeps the past of what has been deleted. A Classic load balancer's goes, since its name may come back. */
function keepDeleted(state: SandboxState, next: NodeState): void {
  const { now } = state;
  const deletedFrom = <Row>(known: Table<Row>, living: Table<Row>) =>
    Object.entries(known).filter(([key]) => !Object.hasOwn(living, key) && key.startsWith('arn:'));
  for (const [arn, routings] of deletedFrom(state.routings, next.routings)) {
    for (const routing of routings) routing.until = Math.min(routing.until ?? now, now);
    if (routings.some(({ until }) => isRemembered(until, now))) next.routings[arn] = routings;
  }
  for (const [arn, services] of deletedFrom(state.services, next.services)) {
    for (const service of services) {
      service.software = softwareOf(state, arn, service);
      service.until ??= { requests: now, connections: now };
    }
    if (services.some(({ until }) => isRemembered(until?.connections, now))) next.services[arn] = services;
  }
}

/** Runs after every round of health checks, and so after every change. */
export function updateNodes(state: SandboxState): void {
  const classics = Object.values(state.classicLoadBalancers);
  const next: NodeState = { routings: {}, services: {} };
  for (const balancer of [...Object.values(state.loadBalancers), ...classics])
    store(next.routings, routingKey(balancer), routingsOf(state, balancer));
  for (const registry of [...Object.values(state.targetGroups), ...classics])
    store(next.services, routingKey(registry), servicesOf(state, registry));
  keepDeleted(state, next);
  Object.assign(state, next);
}
