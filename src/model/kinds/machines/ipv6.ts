/** The IPv6 addresses of a machine's first interface, or of an interface of its own. AWS picks them. */
import type { Instance } from '@aws-sdk/client-ec2';
import { orNothing, sortBy } from '../../collections.js';
import type { Refuse } from '../../problem.js';
import { optional } from '../../schema.js';
import { type SettingValues, settingsIn } from '../../setting.js';
import { flag, integer } from '../../values.js';
import type { Launch } from './options.js';

const setting = settingsIn<Instance, Launch>();

export const IPV6_FIELDS = {
  ipv6Addresses: setting(
    optional(integer(0, 50), 'How many IPv6 addresses it has; at first as its subnet says.', { leftAsFound: true }),
    { awsDefault: 0 },
  ),
  primaryIpv6: setting(
    optional(
      flag,
      'Whether the first of those is fixed, as an IPv6 target group needs. Only a successor can lose it.',
      {
        leftAsFound: true,
      },
    ),
    { awsDefault: false },
  ),
};

export type Ipv6Fields = SettingValues<typeof IPV6_FIELDS>;

interface Described {
  Ipv6Addresses?: { Ipv6Address?: string | undefined; IsPrimaryIpv6?: boolean | undefined }[] | undefined;
}

/** The primary one comes first. */
export const ipv6AddressesIn = ({ Ipv6Addresses = [] }: Described = {}): string[] | undefined =>
  orNothing(
    sortBy(Ipv6Addresses, (one) => `${Number(!one.IsPrimaryIpv6)} ${one.Ipv6Address}`).flatMap(
      (one) => one.Ipv6Address ?? [],
    ),
  );

export const readIpv6 = ({ Ipv6Addresses = [] }: Described = {}): Ipv6Fields => ({
  ipv6Addresses: Ipv6Addresses.length || undefined,
  primaryIpv6: Ipv6Addresses.some(({ IsPrimaryIpv6 }) => IsPrimaryIpv6) || undefined,
});

export function checkIpv6({ ipv6Addresses, primaryIpv6 }: Ipv6Fields, refuse: Refuse): void {
  if (primaryIpv6 && ipv6Addresses === 0)
    refuse('/spec/primaryIpv6', 'It has no IPv6 address to fix.', 'Give it ipv6Addresses: 1.');
}
