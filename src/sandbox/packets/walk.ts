/** Follows one packet and its reply. This is the judge of the product's model of access, and shares no code with it. */
import { containsAddress, isIpv6 } from '../cidr.js';
import { lookup } from '../data.js';
import type { NetworkInterface, Subnet } from '../ec2/state.js';
import { allows, type Flow } from '../firewall.js';
import type { SandboxState } from '../state.js';
import { type Answer, allOf, type Crossing, nextHop, passesAcls } from './subnets.js';

const PRIVATE_BLOCKS = ['10.0.0.0/8', '100.64.0.0/10', '172.16.0.0/12', '192.168.0.0/16', 'fc00::/7'];

export const isPublic = (address: string): boolean => !PRIVATE_BLOCKS.some((block) => containsAddress(block, address));

const isA = (type: string, target: string | undefined): boolean => target?.startsWith(`${type}-`) === true;

/** What lies behind a transit gateway, a peering connection, a VPN, a firewall's endpoint or an appliance is not known. */
const isEdge = (target: string | undefined): boolean => /^(tgw|pcx|vgw|vpce|eni)-/.test(String(target));

const stranger = (address: string) => ({ privateIp: address, groupIds: [] });

export function subnetOf(state: SandboxState, { subnetId }: NetworkInterface): Subnet {
  const subnet = state.subnets[subnetId];
  if (!subnet) throw new Error(`The sandbox has an interface in ${subnetId}, but no such subnet.`);
  return subnet;
}

const crossing = (state: SandboxState, eni: NetworkInterface, way: 'out' | 'in', peer: string): Crossing => ({
  subnet: subnetOf(state, eni),
  leaves: way === 'out',
  peer,
});

/** The interface as one end of an IPv6 connection. */
export const overIpv6 = (eni: NetworkInterface, address: string): NetworkInterface => ({ ...eni, privateIp: address });

/**
 * From one interface to another's private address in the same VPC. `client` is the source address that a network load
 * balancer has preserved: the receiver sees that address, and still the sender's groups.
 */
export function walkWithin(
  state: SandboxState,
  from: NetworkInterface,
  to: NetworkInterface,
  flow: Flow,
  client = from.privateIp,
): Answer {
  const isNeighbour = from.subnetId === to.subnetId;
  const hops = isNeighbour
    ? []
    : [nextHop(state, subnetOf(state, from), to.privateIp), nextHop(state, subnetOf(state, to), from.privateIp)];
  const isDirect = hops.every((hop) => hop === 'local');
  // A reference to a group does not match through a middlebox.
  const seen = ({ groupIds }: NetworkInterface, privateIp: string) => ({
    privateIp,
    groupIds: isDirect ? groupIds : [],
  });
  const crossings = isNeighbour ? [] : [crossing(state, from, 'out', to.privateIp), crossing(state, to, 'in', client)];
  return allOf(
    !hops.includes(undefined),
    isDirect || 'unknown',
    allows(state, from, 'egress', seen(to, to.privateIp), flow),
    allows(state, to, 'ingress', seen(from, client), flow) && passesAcls(state, crossings, flow),
  );
}

/** From an interface to an address outside its VPC. */
export function walkOut(state: SandboxState, from: NetworkInterface, address: string, flow: Flow): Answer {
  return allOf(allows(state, from, 'egress', stranger(address), flow), leave(state, [from], address, flow));
}

/** `senders` starts with the interface that now sends the packet. The rest sent it before, to a NAT gateway. */
function leave(state: SandboxState, senders: NetworkInterface[], address: string, flow: Flow): Answer {
  const [from] = senders;
  if (!from) return 'no';
  const hop = nextHop(state, subnetOf(state, from), address);
  const out = crossing(state, from, 'out', address);
  const gateway = lookup(state.natGateways, hop);
  const nat = lookup(state.networkInterfaces, gateway?.interfaceId);
  if (nat) {
    if (senders.includes(nat) || isIpv6(address)) return 'no';
    const back = nextHop(state, subnetOf(state, nat), from.privateIp);
    return allOf(
      gateway?.state === 'available',
      back === 'local' || (back !== undefined && 'unknown'),
      passesAcls(state, [out, crossing(state, nat, 'in', from.privateIp)], flow),
      leave(state, [nat, ...senders], address, flow),
    );
  }
  if (lookup(state.vpcEndpoints, hop)?.type === 'Gateway') return passesAcls(state, [out], flow);
  const isOnline = isIpv6(address) ? isA('igw', hop) || isA('eigw', hop) : isA('igw', hop) && Boolean(from.publicIp);
  return allOf(isEdge(hop) ? 'unknown' : isOnline && isPublic(address), passesAcls(state, [out], flow));
}

/**
 * The address that the internet sees an interface's packets come from: its own, or that of the last NAT gateway.
 * Undefined where they leave by no internet gateway of this VPC.
 */
export function publicSourceOf(state: SandboxState, from: NetworkInterface, address: string): string | undefined {
  const senders = new Set([from]);
  for (const sender of senders) {
    const hop = nextHop(state, subnetOf(state, sender), address);
    if (isA('igw', hop)) return sender.publicIp;
    const nat = lookup(state.networkInterfaces, lookup(state.natGateways, hop)?.interfaceId);
    if (nat) senders.add(nat);
  }
  return undefined;
}

/**
 * From an address that no interface has: one outside the VPC, or a free one in it. `isExposed` says whether an internet
 * gateway delivers to the interface.
 */
export function walkIn(
  state: SandboxState,
  address: string,
  to: NetworkInterface,
  flow: Flow,
  isExposed = isIpv6(address) || to.publicIp !== undefined,
): Answer {
  const { cidr, ipv6Cidr = cidr } = subnetOf(state, to);
  if (!allows(state, to, 'ingress', stranger(address), flow)) return 'no';
  if (containsAddress(cidr, address) || containsAddress(ipv6Cidr, address)) return 'yes';
  const back = nextHop(state, subnetOf(state, to), address);
  const isFromInternet = isExposed && isPublic(address);
  // Only the internet gateway turns a reply's private address into the public one. A firewall's endpoint may lead to it.
  const needsGateway = isFromInternet && !isIpv6(address) && !isA('vpce', back);
  return allOf(
    isEdge(back) && !needsGateway ? 'unknown' : back === 'local' || (isA('igw', back) && isFromInternet),
    passesAcls(state, [crossing(state, to, 'in', address)], flow),
  );
}
