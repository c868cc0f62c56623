/** A packet's two legs through a load balancer: from the client to a node, and from that node to each target. */
import { isIpv6 } from '../cidr.js';
import { lookup, rowsOf } from '../data.js';
import type { NetworkInterface } from '../ec2/state.js';
import type { ClassicLoadBalancer } from '../elb/state.js';
import type { BalancerNode, LoadBalancer, Target } from '../elbv2/state.js';
import type { Flow } from '../firewall.js';
import type { SandboxState } from '../state.js';
import { type Answer, allOf } from './subnets.js';
import { publicSourceOf, walkIn, walkOut, walkWithin } from './walk.js';

export type Balancer = LoadBalancer | ClassicLoadBalancer;

/** An interface in the load balancer's VPC, or an address outside it. */
export type Client = NetworkInterface | string;

const carries = (listener: { protocol: string; port: number }, { protocol, port }: Flow): boolean =>
  listener.port === port && (protocol === 'udp' ? listener.protocol.endsWith('UDP') : listener.protocol !== 'UDP');

/** The name of an internet-facing load balancer gives public addresses, also to a client in its VPC. */
function sourceOf(state: SandboxState, client: Client, { publicIp }: NetworkInterface): string | undefined {
  if (typeof client === 'string') return client;
  return publicIp ? publicSourceOf(state, client, publicIp) : client.privateIp;
}

/** From a client to one node. */
export function walkToNode(
  state: SandboxState,
  client: Client,
  balancer: Balancer,
  node: BalancerNode,
  flow: Flow,
): Answer {
  const eni = state.networkInterfaces[node.interfaceId];
  if (!eni || !balancer.listeners.some((listener) => carries(listener, flow))) return 'no';
  if (typeof client !== 'string') {
    if (!eni.publicIp) return walkWithin(state, client, eni, flow);
    const source = sourceOf(state, client, eni);
    const arrives = source ? walkToNode(state, source, balancer, node, flow) : 'unknown';
    return allOf(walkOut(state, client, eni.publicIp, flow), arrives);
  }
  const families = 'arn' in balancer ? balancer.ipAddressType : 'ipv4';
  if (!isIpv6(client)) {
    const isExposed = balancer.scheme === 'internet-facing' && families !== 'dualstack-without-public-ipv4';
    return walkIn(state, client, eni, flow, isExposed);
  }
  if (!('arn' in balancer) || families === 'ipv4') return 'no';
  return walkIn(state, client, eni, flow, balancer.attributes['ipv6.deny_all_igw_traffic'] !== 'true');
}

export interface Backend extends Omit<Target, 'health'> {
  checkPort: number;
  crossesZones: boolean;
  preservesClient: boolean;
}

/** The targets that a listener gives traffic to: those with a weight, in an enabled zone, and not draining. */
export function backendsOf(state: SandboxState, balancer: Balancer, flow: Flow): Backend[] {
  const backends = 'arn' in balancer ? targetsOf(state, balancer, flow) : instancesOf(balancer, flow);
  const zones = ['all', ...balancer.nodes.map(({ zone }) => zone)];
  return backends.filter(({ zone, drainedAt }) => drainedAt === undefined && zones.includes(zone));
}

function instancesOf({ listeners, instances, attributes, healthCheck }: ClassicLoadBalancer, flow: Flow): Backend[] {
  const listener = listeners.find((each) => carries(each, flow));
  if (!listener) return [];
  return Object.values(instances).map((instance) => ({
    ...instance,
    port: listener.instancePort,
    checkPort: Number(/\d+/.exec(healthCheck.target)?.[0]),
    crossesZones: attributes.CrossZoneLoadBalancing?.Enabled === true,
    preservesClient: false,
  }));
}

function targetsOf(state: SandboxState, balancer: LoadBalancer, flow: Flow): Backend[] {
  const arns = balancer.listeners
    .filter((listener) => carries(listener, flow))
    .flatMap(({ defaultActions, rules }) => [...defaultActions, ...rules.flatMap(({ actions }) => actions)])
    .flatMap(({ ForwardConfig }) => ForwardConfig?.TargetGroups ?? [])
    .flatMap(({ TargetGroupArn, Weight }) => (TargetGroupArn && Weight !== 0 ? [TargetGroupArn] : []));
  const key = 'load_balancing.cross_zone.enabled';
  return rowsOf(state.targetGroups, arns).flatMap(({ targets, attributes, healthCheck }) =>
    Object.values(targets).map((target) => ({
      ...target,
      checkPort: Number(healthCheck.port) || target.port,
      crossesZones: attributes[key] === 'true' || (attributes[key] !== 'false' && balancer.attributes[key] === 'true'),
      preservesClient: attributes['preserve_client_ip.enabled'] === 'true',
    })),
  );
}

/** The interface at which a target's traffic arrives. */
export function interfaceOf(state: SandboxState, { vpcId }: Balancer, { id }: Backend): NetworkInterface | undefined {
  const subnet = Object.values(state.subnets).find((each) => each.vpcId === vpcId && each.leases[id]);
  return lookup(state.networkInterfaces, state.instances[id]?.interfaceIds[0] ?? subnet?.leases[id]);
}

/** From a node to a target, for a client with this address. With no client, the packet is a health check. */
export function walkFromNode(
  state: SandboxState,
  balancer: Balancer,
  node: BalancerNode,
  backend: Backend,
  request?: { client: string; protocol: Flow['protocol'] },
): Answer {
  const from = state.networkInterfaces[node.interfaceId];
  if (!from || !(backend.crossesZones || backend.zone === 'all' || backend.zone === node.zone)) return 'no';
  const flow: Flow = { protocol: request?.protocol ?? 'tcp', port: request ? backend.port : backend.checkPort };
  if (backend.zone === 'all') return walkOut(state, from, backend.id, flow);
  const to = interfaceOf(state, balancer, backend);
  if (!to) return 'no';
  // An IPv6 client's address cannot be shown to an IPv4 target.
  const client = backend.preservesClient && request && !isIpv6(request.client) ? request.client : undefined;
  // A target drops a packet that seems to come from itself.
  return allOf(client !== to.privateIp, walkWithin(state, from, to, flow, client));
}

/** Both legs. Where every target fails its check, a Classic load balancer sends to none and the others to all. */
export function walkThrough(
  state: SandboxState,
  client: Client,
  balancer: Balancer,
  node: BalancerNode,
  backend: Backend,
  flow: Flow,
): Answer {
  const eni = state.networkInterfaces[node.interfaceId];
  const front = walkToNode(state, client, balancer, node, flow);
  if (!eni || front === 'no') return 'no';
  const source = sourceOf(state, client, eni);
  const check = walkFromNode(state, balancer, node, backend);
  return allOf(
    front,
    source ? walkFromNode(state, balancer, node, backend, { client: source, protocol: flow.protocol }) : 'unknown',
    check === 'no' && 'arn' in balancer ? 'unknown' : check,
  );
}
