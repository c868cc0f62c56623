/** Gives an interface its IPv6 addresses, be it an instance's first or a resource of its own. */
import type { Id } from '../../../model/id.js';
import type { Ipv6Fields } from '../../../model/kinds/machines/ipv6.js';
import { ipv6Of } from '../../../model/kinds/network/ranges.js';
import type { Draft } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { defineState } from '../../contract/keys.js';
import type { Scope } from '../../contract/scope.js';
import { requireIpv6 } from '../network/subnet-ipv6.js';
import { typeNamed } from './launchable.js';

type Placed = Ipv6Fields & { subnet: Id; type?: string };

const AT = '/spec/ipv6Addresses';

/** About an instance. */
export const hasPrimaryIpv6 = defineState('has its primary IPv6 address');

export const observeIpv6 = (found: Ipv6Fields, { ipv6Addresses, primaryIpv6 }: Ipv6Fields): Ipv6Fields => ({
  ipv6Addresses: ipv6Addresses === undefined ? undefined : (found.ipv6Addresses ?? 0),
  primaryIpv6: primaryIpv6 === undefined ? undefined : (found.primaryIpv6 ?? false),
});

/** AWS never takes a primary address away. */
export function forcedByIpv6(found: Ipv6Fields, { ipv6Addresses, primaryIpv6 }: Ipv6Fields): string[] {
  if (!found.primaryIpv6) return [];
  return primaryIpv6 === false ? ['primaryIpv6'] : ipv6Addresses === 0 ? ['ipv6Addresses'] : [];
}

/** Whether a new interface gets any. */
export function getsIpv6Address(subnet: Id, count: number | undefined, scope: Scope): boolean {
  const { fields, live } = scope.withId('Subnet', subnet) ?? {};
  return Boolean(count ?? fields?.assignIpv6 ?? live?.fields.assignIpv6);
}

/** For the addresses that the plan gives. `present` is how many the interface has, if it exists. */
export function checkIpv6Addresses(
  { subnet, type, ipv6Addresses, primaryIpv6 }: Placed,
  scope: Scope,
  present?: number,
): void {
  if (primaryIpv6 && !getsIpv6Address(subnet, ipv6Addresses ?? present, scope))
    scope.refuse('/spec/primaryIpv6', 'It has no IPv6 address to fix.', 'Give it ipv6Addresses: 1.');
  if (!ipv6Addresses || ipv6Addresses <= (present ?? 0)) return;
  requireIpv6(subnet, AT, scope);
  // Each type that takes IPv6 takes as many of those addresses as of IPv4.
  const most = type && ipv6Addresses > 1 ? typeNamed(type, scope)?.mostAddressesPerInterface : undefined;
  if (most && ipv6Addresses > most)
    scope.refuse(AT, `A ${type} takes ${most} on an interface.`, 'Ask for fewer, or choose a larger type.');
}

interface Interface {
  id: Id | undefined;
  /** The primary one first. */
  addresses: string[] | undefined;
}

export function changeIpv6Addresses(
  { id: NetworkInterfaceId, addresses = [] }: Interface,
  existing: Ipv6Fields,
  wanted: Placed,
  steps: Drafter<'Instance'> | Drafter<'NetworkInterface'>,
  ready?: Draft,
): void {
  const { ipv6Addresses: count = addresses.length, primaryIpv6, subnet } = wanted;
  const [missing, surplus] = [count - addresses.length, addresses.slice(count)];
  checkIpv6Addresses(wanted, steps, addresses.length);
  const taken = steps.changing('ipv6Addresses', () => {
    if (missing > 0) {
      const input = { NetworkInterfaceId, Ipv6AddressCount: missing };
      const summary = missing > 1 ? `take ${missing} IPv6 addresses` : 'take an IPv6 address';
      return steps.call(summary, 'ec2:AssignIpv6Addresses', input, { after: [ready], uses: [ipv6Of(subnet)] });
    }
    if (surplus.length === 0) return undefined;
    const summary = `give up ${surplus.join(', ')}`;
    return steps.call(
      summary,
      'ec2:UnassignIpv6Addresses',
      { NetworkInterfaceId, Ipv6Addresses: surplus },
      {
        releases: count === 0 ? [ipv6Of(subnet)] : [],
        hazards: { 'address-change': `gives up ${surplus.join(', ')}` },
      },
    );
  });
  if (!primaryIpv6 || existing.primaryIpv6) return;
  const input = { NetworkInterfaceId, EnablePrimaryIpv6: true };
  const relations = { after: [taken], readies: [hasPrimaryIpv6(steps.id)] };
  steps.changing('primaryIpv6', () =>
    steps.call('fix its first IPv6 address', 'ec2:ModifyNetworkInterfaceAttribute', input, relations),
  );
}
