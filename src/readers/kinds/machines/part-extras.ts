/** The extras of what outlives a machine: volumes, interfaces and Elastic IPs. */
import { listNetworkInterfaces, listVolumes } from '../../../aws/listings.js';
import { listWithIds, type Search } from '../../extras/extra.js';
import { listAddresses } from '../network/elastic-ip.js';
import { addressesOn, hasTimeouts } from './instance-extras.js';

export const volumes: Search = async (ids, reading) =>
  (await listWithIds(listVolumes, 'volume-id', 'vol')(ids, reading)).map(
    ({ VolumeId, MultiAttachEnabled, OutpostArn, Attachments = [] }) => [
      VolumeId,
      [
        MultiAttachEnabled && { noun: 'Multi-Attach', input: { MultiAttachEnabled }, ifSame: ['type'] },
        OutpostArn && `its place on the Outpost ${OutpostArn}`,
        Attachments.length > 1 &&
          `its attachments to ${Attachments.map(({ InstanceId }) => InstanceId)
            .sort()
            .join(' and ')}`,
      ],
    ],
  );

export const interfaces: Search = async (ids, reading) =>
  (await listWithIds(listNetworkInterfaces, 'network-interface-id', 'eni')(ids, reading)).map((found) => [
    found.NetworkInterfaceId,
    [
      ...addressesOn(found),
      hasTimeouts(found) && {
        noun: 'its connection tracking timeouts',
        input: { ConnectionTrackingSpecification: found.ConnectionTrackingConfiguration },
      },
    ],
  ]);

export const addresses: Search = async (ids, reading) =>
  (ids.some((id) => id.startsWith('eipalloc-')) ? await listAddresses(reading) : []).map(
    ({ AllocationId, PublicIpv4Pool = 'amazon', NetworkBorderGroup = reading.aws.region }) => [
      AllocationId,
      [
        PublicIpv4Pool !== 'amazon' && `its place in the address pool ${PublicIpv4Pool}`,
        NetworkBorderGroup !== reading.aws.region && {
          noun: `the network border group ${NetworkBorderGroup}`,
          input: { NetworkBorderGroup },
        },
      ],
    ],
  );
