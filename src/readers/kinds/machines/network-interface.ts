import { listNetworkInterfaces } from '../../../aws/listings.js';
import { sortedSet } from '../../../model/collections.js';
import { ipv6AddressesIn, readIpv6 } from '../../../model/kinds/machines/ipv6.js';
import { networkInterface as model } from '../../../model/kinds/machines/network-interface.js';
import { readSettings } from '../../../model/setting.js';
import { internetOf } from '../../../model/snapshot.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader } from '../../reader.js';
import { groupIdsIn } from '../security/rules.js';

export const networkInterface: Reader<'NetworkInterface'> = {
  filters: { id: 'network-interface-id' },

  list: async ({ aws }, filters) =>
    (await listNetworkInterfaces(aws, filters)).map((found) => {
      const { VpcId, SubnetId, PrivateIpAddresses = [], Groups = [], Association, Attachment } = found;
      const securityGroups = groupIdsIn(Groups);
      const addresses = PrivateIpAddresses.flatMap((one) => one.PrivateIpAddress ?? []);
      const elasticIp = Association?.AllocationId;
      return {
        id: found.NetworkInterfaceId,
        tags: fromAwsTags(found.TagSet),
        fields: {
          ...readSettings(model.fields, found),
          ...readIpv6(found),
          vpc: VpcId,
          subnet: SubnetId,
          secondaryIps: sortedSet(addresses.filter((address) => address !== found.PrivateIpAddress)),
          securityGroups,
          elasticIp,
          sourceDestCheck: found.SourceDestCheck ?? true,
        },
        facts: {
          phase: found.Status,
          zone: found.AvailabilityZone,
          publicIp: Association?.PublicIp,
          ipv6: ipv6AddressesIn(found),
          addressAssociation: Association?.AssociationId,
          instance: Attachment?.InstanceId,
        },
        holds: [SubnetId, ...securityGroups, ...(elasticIp ? [elasticIp, internetOf(VpcId)] : [])],
      };
    }),
};
