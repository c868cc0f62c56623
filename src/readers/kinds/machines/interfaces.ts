import { listBy } from '../../../aws/filters.js';
import { listNetworkInterfaces } from '../../../aws/listings.js';
import { isIpv6 } from '../../../model/cidr.js';
import type { Id } from '../../../model/id.js';
import type { AddressUser } from '../../../model/kinds/machines/network-interface.js';
import { ownerOf } from '../../../model/ownership.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reading } from '../../reader.js';
import { groupIdsIn } from '../security/rules.js';

/** The security groups that guard each private address, which is all that an IP target tells of itself. */
export async function readGroupsAtAddresses(addresses: { vpc: Id; ip: string }[], { aws }: Reading) {
  const ips = addresses.map(({ ip }) => ip);
  const having = (filter: string, some: string[]) =>
    listBy(filter, some, (filters) => listNetworkInterfaces(aws, filters));
  const found = await Promise.all([
    having(
      'addresses.private-ip-address',
      ips.filter((ip) => !isIpv6(ip)),
    ),
    having('ipv6-addresses.ipv6-address', ips.filter(isIpv6)),
  ]);
  const entries = found
    .flat()
    .flatMap(({ VpcId, PrivateIpAddresses = [], Ipv6Addresses = [], Groups = [] }) =>
      [...PrivateIpAddresses.map((one) => one.PrivateIpAddress), ...Ipv6Addresses.map((one) => one.Ipv6Address)].map(
        (ip) => [`${VpcId} ${ip}`, Groups] as const,
      ),
    );
  const groupsAt = new Map(entries);
  return addresses.map(({ vpc, ip }) => groupIdsIn(groupsAt.get(`${vpc} ${ip}`) ?? []));
}

export async function readAddressUsers(addresses: { subnet: Id; ip: string }[], { aws }: Reading) {
  const ips = addresses.map(({ ip }) => ip);
  const found = await listBy('addresses.private-ip-address', ips, (filters) => listNetworkInterfaces(aws, filters));
  return addresses.map(({ subnet, ip }): AddressUser | null => {
    const user = found.find(
      ({ SubnetId, PrivateIpAddresses = [] }) =>
        SubnetId === subnet && PrivateIpAddresses.some(({ PrivateIpAddress }) => PrivateIpAddress === ip),
    );
    if (!user) return null;
    const { NetworkInterfaceId: id, Description, Attachment, TagSet } = user;
    const instance = Attachment?.InstanceId;
    const description = instance
      ? `instance ${instance}`
      : `network interface ${id}${Description ? ` (${Description})` : ''}`;
    return { id, description, instance, stack: ownerOf(fromAwsTags(TagSet))?.stack };
  });
}
