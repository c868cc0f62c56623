/** The two ends of a packet from a load balancer's node to a target. */

import { isIpv6, offsetIn } from '../cidr.js';
import { lookup } from '../data.js';
import type { NetworkInterface } from '../ec2/state.js';
import type { BalancerNode, Target } from '../elbv2/state.js';
import type { SandboxState } from '../state.js';
import { overIpv6, subnetOf } from './walk.js';

/** Where nobody chose the node's address, this picks one that no other node has. */
export function nodeOverIpv6(state: SandboxState, node: BalancerNode): NetworkInterface | undefined {
  const eni = state.networkInterfaces[node.interfaceId];
  if (!eni) return undefined;
  const { cidr, ipv6Cidr } = subnetOf(state, eni);
  const address = node.ipv6Address ?? ipv6Cidr?.replace('/64', `ffff:${offsetIn(cidr, eni.privateIp).toString(16)}`);
  return address ? overIpv6(eni, address) : undefined;
}

/** The interface at which a target's traffic arrives. An instance is an IPv6 target only at its primary address. */
export function interfaceAt(
  state: SandboxState,
  vpcId: string,
  { id, isIpv6: isOverIpv6 }: Pick<Target, 'id' | 'isIpv6'>,
): NetworkInterface | undefined {
  const { networkInterfaces: all, instances, subnets } = state;
  if (isIpv6(id)) {
    const holder = Object.values(all).find(({ ipv6Addresses }) => ipv6Addresses?.includes(id));
    return holder && overIpv6(holder, id);
  }
  const leased = () => Object.values(subnets).find((one) => one.vpcId === vpcId && one.leases[id])?.leases[id];
  const found = lookup(all, instances[id]?.interfaceIds[0] ?? leased());
  if (!found || !isOverIpv6) return found;
  const [primary] = found.ipv6Addresses ?? [];
  return primary && found.hasPrimaryIpv6 ? overIpv6(found, primary) : undefined;
}
