import { listBy } from '../../../aws/filters.js';
import { listNetworkInterfaces } from '../../../aws/listings.js';
import { sortedSet } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import type { AddressUser } from '../../../model/kinds/machines/network-interface.js';
import { ownerOf } from '../../../model/ownership.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reading } from '../../reader.js';

/** The security groups that guard each private address, which is all that an IP target tells of itself. */
export async function readGroupsAtAddresses(addresses: { vpc: Id; ip: string }[], { aws }: Reading) {
  const ips = addresses.map(({ ip }) => ip);
  const found = await listBy('addresses.private-ip-address', ips, (filters) => listNetworkInterfaces(aws, filters));
  const entries = found.flatMap(({ VpcId, PrivateIpAddresses = [], Groups = [] }) =>
    PrivateIpAddresses.map(({ PrivateIpAddress }) => [`${VpcId} ${PrivateIpAddress}`, Groups] as const),
  );
  const groupsAt = new Map(entries);
  return addresses.map(({ vpc, ip }) =>
    sortedSet((groupsAt.get(`${vpc} ${ip}`) ?? []).flatMap(({ GroupId }) => GroupId ?? [])),
  );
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
