import { wakeGroupOf } from './autoscaling/resources.js';
import type { Group } from './autoscaling/state.js';
import type { Cloud } from './cloud.js';
import { lookup, rowsOf, type Table } from './data.js';
import type { ClassicLoadBalancer } from './elb/state.js';
import type { LoadBalancer, TargetGroup } from './elbv2/state.js';
import { type Checked, type Checker, check, everyTarget, type Ports } from './health.js';
import { updateNodes } from './nodes.js';

function checkAll<Target extends Checked>(
  cloud: Cloud,
  checker: Checker,
  targets: Table<Target>,
  portsOf: (target: Target) => Ports,
): void {
  for (const [key, target] of Object.entries(targets)) {
    const instance = cloud.state.instances[target.id];
    const before = target.health;
    if (instance?.state === 'terminated') delete targets[key];
    else check(cloud.state, checker, target, portsOf(target));
    if (instance && target.health !== before) wakeGroupOf(cloud, instance);
  }
}

/** A network load balancer may not check a group that no action gives a weight. */
function isChecked(cloud: Cloud, balancer: LoadBalancer, group: string): boolean {
  if (balancer.type !== 'network' || !cloud.options.networkSkipsWeightZero) return true;
  return balancer.listeners
    .flatMap(({ defaultActions }) => defaultActions)
    .flatMap(({ ForwardConfig }) => ForwardConfig?.TargetGroups ?? [])
    .some(({ TargetGroupArn, Weight }) => TargetGroupArn === group && Weight !== 0);
}

/** Time has to stop at the next change of any target's health, for the nodes to follow it. */
function scheduleNextChange(cloud: Cloud): void {
  const { transitions, now } = cloud.state;
  const next = everyTarget(cloud.state)
    .flatMap(({ health }) => health.timeline)
    .reduce((earliest, { at }) => (at > now ? Math.min(earliest, at) : earliest), Infinity);
  if (next < (transitions[0]?.at ?? Infinity)) cloud.schedule('healthChanges', '', (next - now) / 1000);
}

function checkTargetGroup(cloud: Cloud, group: TargetGroup): void {
  const { arn, vpcId, healthCheck, loadBalancerArn, targets } = group;
  if (Object.keys(targets).length === 0) return;
  const user = lookup(cloud.state.loadBalancers, loadBalancerArn);
  const balancer =
    user && isChecked(cloud, user, arn) ? { nodes: user.nodes, ready: user.state === 'active' } : undefined;
  const proxyProtocol = group.attributes['proxy_protocol_v2.enabled'] === 'true';
  checkAll(cloud, { owner: arn, vpcId, balancer, healthCheck, proxyProtocol }, targets, ({ port }) => ({
    traffic: port,
    check: Number(healthCheck.port) || port,
  }));
}

function checkClassic(cloud: Cloud, classic: ClassicLoadBalancer): void {
  const { name, vpcId, nodes, listeners, instances } = classic;
  const [, digits, path] = /(\d+)(\/.*)?/.exec(classic.healthCheck.target) ?? [];
  const port = Number(digits);
  const proxyProtocol = rowsOf(classic.policies, classic.backendPolicies[port] ?? []).some(
    ({ attributes }) => attributes.ProxyProtocol?.toLowerCase() === 'true',
  );
  const healthCheck = { ...classic.healthCheck, path };
  const checker = { owner: name, vpcId, balancer: { nodes, ready: true }, healthCheck, proxyProtocol };
  checkAll(cloud, checker, instances, () => ({ traffic: listeners[0]?.instancePort ?? port, check: port }));
}

/** Looks at every target, if anything changed. Runs before health is read and before time moves, not after each write. */
export function runHealthChecks(cloud: Cloud): void {
  if (!cloud.changed) return;
  cloud.changed = false;
  const { state } = cloud;
  // A load balancer's health as a target follows from that of its own targets.
  const isInFront = ({ targetType }: TargetGroup) => Number(targetType === 'alb');
  for (const group of Object.values(state.targetGroups).sort((left, right) => isInFront(left) - isInFront(right)))
    checkTargetGroup(cloud, group);
  for (const balancer of Object.values(state.classicLoadBalancers)) checkClassic(cloud, balancer);
  updateNodes(state);
  scheduleNextChange(cloud);
  for (const watcher of cloud.watchers) watcher(state);
}

/**
 * Brings up to date the health that one pool acts on. A whole round before each pool's step would take quadratic time,
 * so the round waits until time moves, unless a watcher has to see the state between two steps.
 */
export function runHealthChecksFor(cloud: Cloud, pool: Group): void {
  if (cloud.watchers.size > 0) runHealthChecks(cloud);
  if (!cloud.changed) return;
  const { targetGroups, classicLoadBalancers } = cloud.state;
  for (const group of rowsOf(targetGroups, Object.keys(pool.targetGroups))) checkTargetGroup(cloud, group);
  for (const balancer of rowsOf(classicLoadBalancers, Object.keys(pool.classicLoadBalancers)))
    checkClassic(cloud, balancer);
}
