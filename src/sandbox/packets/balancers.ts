/** A packet's two legs through a load balancer: from the client to a node, and from that node to each target. */
import { isIpv6 } from '../cidr.js';
import { lookup, rowsOf, unique } from '../data.js';
import type { NetworkInterface } from '../ec2/state.js';
import type { ClassicLoadBalancer } from '../elb/state.js';
import { groupsInFrontOf } from '../elbv2/lone-targets.js';
import { actionsOf, endpointsOf } from '../elbv2/routing.js';
import type { BalancerNode, LoadBalancer, Target } from '../elbv2/state.js';
import type { Flow } from '../firewall.js';
import { isFunctionArn } from '../lambda.js';
import type { SandboxState } from '../state.js';
import { interfaceAt, nodeOverIpv6 } from './nodes.js';
import { type Answer, allOf, anyOf } from './subnets.js';
import { isPublic, publicSourceOf, walkIn, walkOut, walkWithin } from './walk.js';

export type Balancer = LoadBalancer | ClassicLoadBalancer;

/** An interface in the load balancer's VPC, or an address outside it. */
export type Client = NetworkInterface | string;

const carries = (listener: { protocol: string; port: number }, { protocol, port }: Flow): boolean =>
  listener.port === port && (protocol === 'udp' ? listener.protocol.endsWith('UDP') : listener.protocol !== 'UDP');

const addressOf = (client: Client): string => (typeof client === 'string' ? client : client.privateIp);

const familiesOf = (balancer: Balancer) => ('arn' in balancer ? balancer.ipAddressType : 'ipv4');

/** A node's interface as an IPv6 client or target meets it. */
export const ipv6EndOf = (state: SandboxState, balancer: Balancer, node: BalancerNode): NetworkInterface | undefined =>
  familiesOf(balancer) === 'ipv4' ? undefined : nodeOverIpv6(state, node);

/** The name of an internet-facing load balancer gives public IPv4 addresses, also to a client in its VPC. */
function sourceOf(state: SandboxState, client: Client, { publicIp }: NetworkInterface): string | undefined {
  if (typeof client === 'string' || !publicIp || isIpv6(client.privateIp)) return addressOf(client);
  return publicSourceOf(state, client, publicIp);
}

/** From a client to one node. */
export function walkToNode(
  state: SandboxState,
  client: Client,
  balancer: Balancer,
  node: BalancerNode,
  flow: Flow,
): Answer {
  if (!balancer.listeners.some((listener) => carries(listener, flow))) return 'no';
  if (isIpv6(addressOf(client))) {
    const end = ipv6EndOf(state, balancer, node);
    if (!end || !('arn' in balancer)) return 'no';
    if (typeof client !== 'string') return walkWithin(state, client, end, flow);
    return walkIn(state, client, end, flow, balancer.attributes['ipv6.deny_all_igw_traffic'] !== 'true');
  }
  const eni = state.networkInterfaces[node.interfaceId];
  if (!eni) return 'no';
  const publicIp = familiesOf(balancer) === 'dualstack-without-public-ipv4' ? undefined : eni.publicIp;
  if (typeof client === 'string') return walkIn(state, client, eni, flow, publicIp !== undefined);
  if (balancer.scheme === 'internal') return walkWithin(state, client, eni, flow);
  if (!publicIp) return 'no';
  const source = sourceOf(state, client, eni);
  return allOf(walkOut(state, client, publicIp, flow), source ? walkIn(state, source, eni, flow) : 'unknown');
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

/** A load balancer is a target at each of its nodes. A function is invoked by AWS, and meets no packet. */
function placesOf(state: SandboxState, target: Target): Target[] {
  const nodes = lookup(state.loadBalancers, target.id)?.nodes;
  if (!nodes) return isFunctionArn(target.id) ? [] : [target];
  const interfaceIds = nodes.map((node) => node.interfaceId);
  return rowsOf(state.networkInterfaces, interfaceIds).map(({ privateIp, zone }) => ({
    ...target,
    id: privateIp,
    zone,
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
    Object.values(targets)
      .flatMap((target) => placesOf(state, target))
      .map((target) => ({
        ...target,
        checkPort: Number(healthCheck.port) || target.port,
        crossesZones:
          attributes[key] === 'true' || (attributes[key] !== 'false' && balancer.attributes[key] === 'true'),
        preservesClient: attributes['preserve_client_ip.enabled'] === 'true',
      })),
  );
}

export const sendsTo = (node: BalancerNode, { crossesZones, zone }: Backend): boolean =>
  crossesZones || zone === 'all' || zone === node.zone;

/** From a node to a target, for a client with this address. With no client, the packet is a health check. */
export function walkFromNode(
  state: SandboxState,
  balancer: Balancer,
  node: BalancerNode,
  backend: Backend,
  request?: { client: string; protocol: Flow['protocol'] },
): Answer {
  const from = backend.isIpv6 ? ipv6EndOf(state, balancer, node) : state.networkInterfaces[node.interfaceId];
  if (!from || !sendsTo(node, backend)) return 'no';
  const flow: Flow = { protocol: request?.protocol ?? 'tcp', port: request ? backend.port : backend.checkPort };
  if (backend.zone === 'all') return walkOut(state, from, backend.id, flow);
  const to = interfaceAt(state, balancer.vpcId, backend);
  if (!to) return 'no';
  // A client's address cannot be shown to a target of the other family.
  const client =
    backend.preservesClient && request && isIpv6(request.client) === isIpv6(to.privateIp) ? request.client : undefined;
  // A target drops a packet that seems to come from itself.
  return allOf(client !== to.privateIp, walkWithin(state, from, to, flow, client));
}

/** From a node to the provider of a login, at an address on the internet. Undefined if no login calls that port. */
export function walkToProvider(
  state: SandboxState,
  balancer: Balancer,
  node: BalancerNode,
  address: string,
  flow: Flow,
): Answer | undefined {
  const urls = 'arn' in balancer ? actionsOf(balancer).flatMap(endpointsOf) : [];
  const isCalled = flow.protocol === 'tcp' && urls.some((url = '') => Number(new URL(url).port || 443) === flow.port);
  const eni = state.networkInterfaces[node.interfaceId];
  if (!eni || !isCalled || !isPublic(address) || isIpv6(address)) return undefined;
  const publicIp = familiesOf(balancer) === 'dualstack-without-public-ipv4' ? undefined : eni.publicIp;
  return walkOut(state, { ...eni, publicIp }, address, flow);
}

/** From a client to a node of an application load balancer, by each network one that has it as a target. */
function walksByFronts(state: SandboxState, client: Client, balancer: Balancer, eni: NetworkInterface, flow: Flow) {
  const groups = 'arn' in balancer ? groupsInFrontOf(state, balancer.arn, flow.port) : [];
  const fronts = rowsOf(state.loadBalancers, unique(groups.flatMap(({ loadBalancerArn }) => loadBalancerArn ?? [])));
  return fronts.flatMap((front) =>
    front.listeners.flatMap(({ port }) => {
      const entering = { ...flow, port };
      return backendsOf(state, front, entering)
        .filter((backend) => backend.id === eni.privateIp && backend.port === flow.port)
        .flatMap((backend) => front.nodes.map((node) => walkThrough(state, client, front, node, backend, entering)));
    }),
  );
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
  if (!eni || !sendsTo(node, backend)) return 'no';
  const front = anyOf(
    walkToNode(state, client, balancer, node, flow),
    ...walksByFronts(state, client, balancer, eni, flow),
  );
  if (front === 'no') return 'no';
  const source = backend.preservesClient && !backend.isIpv6 ? sourceOf(state, client, eni) : addressOf(client);
  const check = walkFromNode(state, balancer, node, backend);
  return allOf(
    front,
    source ? walkFromNode(state, balancer, node, backend, { client: source, protocol: flow.protocol }) : 'unknown',
    check === 'no' && 'arn' in balancer ? 'unknown' : check,
  );
}
