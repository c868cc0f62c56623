/** The settings of a load balancer that no manifest can express, on their way through a call or to a successor. */

import type { BalancerExtras } from '../../../../model/kinds/balancing/load-balancer.js';
import type { Fields } from '../../../../model/kinds/index.js';

type Balancer = Fields<'LoadBalancer'>;

/** The extras that AWS takes on the successor. IPv6 addresses are not among them: the predecessor still has those. */
export function inheritExtras({ extras = {}, type, scheme }: Balancer, successor: Balancer): BalancerExtras {
  if (type !== successor.type) return {};
  const { exemptsPrivateLink, sourceNat, ipamPool, customerOwnedPool } = extras;
  return {
    ...(successor.securityGroups?.length && { exemptsPrivateLink }),
    ...(successor.ipAddressType !== 'ipv4' && { sourceNat }),
    ...(successor.scheme === scheme && { ipamPool, customerOwnedPool }),
  };
}

export const sourceNatInput = (extras?: BalancerExtras) => ({
  EnablePrefixForIpv6SourceNat: extras?.sourceNat && ('on' as const),
});

export const privateLinkInput = (extras?: BalancerExtras) => ({
  EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic: extras?.exemptsPrivateLink && ('off' as const),
});

export const poolInput = ({ ipamPool, customerOwnedPool }: BalancerExtras = {}) => ({
  IpamPools: ipamPool ? { Ipv4IpamPoolId: ipamPool } : undefined,
  CustomerOwnedIpv4Pool: customerOwnedPool,
});
