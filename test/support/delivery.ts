/** Whether packets get from a client to a load balancer, and from there to a target: security groups and routes. */

import { containsBlock, isIpv6, prefixLength } from '../../src/sandbox/cidr.js';
import { blocksIn } from '../../src/sandbox/ec2/prefix-list-references.js';
import type { ClassicLoadBalancer } from '../../src/sandbox/elb/state.js';
import type { BalancerNode, LoadBalancer, TargetGroup } from '../../src/sandbox/elbv2/state.js';
import { machineOf } from '../../src/sandbox/health.js';
import type { SandboxState } from '../../src/sandbox/index.js';
import { isFunctionArn, mayInvoke } from '../../src/sandbox/lambda.js';

export interface Party {
  range: string;
  groupIds: readonly string[];
}

export type Balancer = LoadBalancer | ClassicLoadBalancer;

export const EVERYONE = '0.0.0.0/0';

const asRange = (address: string) => (address.includes('/') ? address : `${address}/${isIpv6(address) ? 128 : 32}`);

export function partyOf(state: SandboxState, client: string): Party {
  if (!/^(sg|pl)-/.test(client)) return { range: asRange(client), groupIds: [] };
  return { range: state.vpcs[state.securityGroups[client]?.vpcId ?? '']?.cidr ?? EVERYONE, groupIds: [client] };
}

export const rulesOf = (state: SandboxState, groupIds: readonly string[], egress: boolean) =>
  groupIds
    .flatMap((id) => state.securityGroups[id]?.ruleIds ?? [])
    .flatMap((id) => state.securityGroupRules[id] ?? [])
    .filter((rule) => rule.egress === egress);

function admits(
  state: SandboxState,
  groupIds: readonly string[],
  direction: 'in' | 'out',
  peer: Party,
  protocol: string,
  port: number,
): boolean {
  if (groupIds.length === 0) return true;
  return rulesOf(state, groupIds, direction === 'out').some(
    (rule) =>
      (rule.protocol === '-1' || (rule.protocol === protocol && rule.fromPort <= port && port <= rule.toPort)) &&
      (peer.groupIds.includes(rule.peer) ||
        blocksIn(state, rule.peer).some((block) => containsBlock(block, peer.range))),
  );
}

export function routeTableOf(state: SandboxState, subnetId: string) {
  const subnet = state.subnets[subnetId];
  return state.routeTables[subnet?.routeTable?.id ?? state.vpcs[subnet?.vpcId]?.mainRouteTableId];
}

/** Where a subnet sends packets for this range: `local`, the id of a gateway or an interface, or nowhere. */
export function nextHop(state: SandboxState, subnetId: string, range: string): string | undefined {
  return routeTableOf(state, subnetId)
    ?.routes.flatMap(({ destination, target }) =>
      blocksIn(state, destination)
        .filter((block) => containsBlock(block, range))
        // The longest prefix wins, and of two as long, the one that is not from a prefix list.
        .map((block) => ({ target, rank: 2 * prefixLength(block) + Number(block === destination) })),
    )
    .sort((left, right) => right.rank - left.rank)[0]?.target;
}

/**
 * DNS gives a client any of the nodes, so each node of a public load balancer needs a way back to it. How clients get
 * into the VPC of an internal one is not known, and taken to work.
 */
export function lets(state: SandboxState, balancer: Balancer, client: Party, protocol: string, port: number): boolean {
  const answers = ({ subnetId }: BalancerNode) => {
    const hop = nextHop(state, subnetId, client.range);
    return hop === 'local' || (hop !== undefined && hop === state.vpcs[balancer.vpcId]?.internetGatewayId);
  };
  return (
    (!('state' in balancer) || balancer.state === 'active') &&
    (balancer.scheme === 'internal' || balancer.nodes.every(answers)) &&
    admits(state, balancer.groupIds, 'in', client, protocol, port)
  );
}

/** The client, where the group's targets see its address and not the load balancer's. */
export const seenBy = (group: TargetGroup | undefined, client: Party): Party | undefined =>
  group?.attributes['preserve_client_ip.enabled'] === 'true' && !isIpv6(client.range) ? client : undefined;

interface Destination {
  id: string;
  zone: string;
  port: number;
  /** The ARN of its target group. */
  group?: string;
}

export const nodesFor = ({ nodes }: Balancer, { zone }: Pick<Destination, 'zone'>) =>
  nodes.filter((node) => zone === 'all' || zone === node.zone);

/** Whether that one serves is for its own entrances to say. */
function obstacleToBalancer(state: SandboxState, front: Balancer, { id, port }: Destination, seen?: Party) {
  const target = state.loadBalancers[id];
  if (!target?.listeners.some((listener) => listener.port === port)) return `has no listener on port ${port}`;
  const inside = state.vpcs[front.vpcId].cidr;
  if (!admits(state, front.groupIds, 'out', { range: inside, groupIds: target.groupIds }, 'tcp', port))
    return 'is closed to the load balancer';
  const client = { range: seen?.range ?? inside, groupIds: front.groupIds };
  return admits(state, target.groupIds, 'in', client, 'tcp', port) ? undefined : `has closed port ${port}`;
}

/** What keeps a request from this target. Undefined if nothing does. */
export function obstacleTo(
  state: SandboxState,
  balancer: Balancer,
  target: Destination,
  protocol: string,
  seen?: Party,
): string | undefined {
  const { id, port, zone, group = '' } = target;
  if (isFunctionArn(id)) return mayInvoke(state, group, id) ? undefined : 'may not be invoked';
  if (id.includes(':loadbalancer/')) return obstacleToBalancer(state, balancer, target, seen);
  const machine = machineOf(state, balancer.vpcId, target);
  if (!machine || (machine.instance?.state ?? 'running') !== 'running') return 'is not running';
  const { privateIp, groupIds } = machine.endpoint;
  const destination = { range: asRange(privateIp), groupIds };
  if (!admits(state, balancer.groupIds, 'out', destination, protocol, port)) return 'is closed to the load balancer';

  const home = Object.values(state.subnets).find(({ vpcId, leases }) => vpcId === balancer.vpcId && leases[privateIp]);
  const addressOf = ({ interfaceId }: BalancerNode) =>
    asRange(state.networkInterfaces[interfaceId]?.privateIp ?? EVERYONE);
  const isRouted = (node: BalancerNode) => {
    const there = nextHop(state, node.subnetId, destination.range);
    if (zone === 'all' || !home) return there !== undefined;
    return node.subnetId === home.id || (there === 'local' && nextHop(state, home.id, addressOf(node)) === 'local');
  };
  const routed = nodesFor(balancer, target).filter(isRouted);
  if (routed.length === 0) return 'has no route';
  const isAdmitted = (node: BalancerNode) =>
    admits(
      state,
      groupIds,
      'in',
      { range: seen?.range ?? addressOf(node), groupIds: balancer.groupIds },
      protocol,
      port,
    );
  return routed.some(isAdmitted) ? undefined : `has closed port ${port}`;
}
