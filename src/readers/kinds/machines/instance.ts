import { listBy } from '../../../aws/filters.js';
import { type Listed, listInstances, listNetworkInterfaces } from '../../../aws/listings.js';
import { having } from '../../../aws/replies.js';
import { sortBy } from '../../../model/collections.js';
import { BLANK } from '../../../model/id.js';
import { roleHeldThrough } from '../../../model/kinds/identity/names.js';
import type { InstanceFacts } from '../../../model/kinds/machines/instance.js';
import { ipv6AddressesIn, readIpv6 } from '../../../model/kinds/machines/ipv6.js';
import { MACHINE_FIELDS, readMachineSettings } from '../../../model/kinds/machines/machine.js';
import { PERSISTENT_PART } from '../../../model/kinds/machines/spot.js';
import { folderIn, locationOf } from '../../../model/kinds/machines/user-data.js';
import { isRecorded, notesOf, ownerOf } from '../../../model/ownership.js';
import { internetOf } from '../../../model/snapshot.js';
import { fromAwsTags } from '../../../model/tags.js';
import { readFolder } from '../../objects.js';
import type { Found, Reader, Reading } from '../../reader.js';
import { listAddresses } from '../network/elastic-ip.js';
import { groupIdsIn } from '../security/rules.js';
import { readSpotRequests } from './placement.js';

export const POOL_TAG = 'aws:autoscaling:groupName';

type Instance = Listed<typeof listInstances>;

function phaseOf({ State }: Instance): InstanceFacts['phase'] {
  const name = State?.Name;
  return !name || name === 'shutting-down' || name === 'terminated' ? 'terminating' : name;
}

function interfacesOf({ NetworkInterfaces = [] }: Instance) {
  const all = NetworkInterfaces.flatMap(
    ({ Attachment, NetworkInterfaceId: id, SubnetId, Groups = [], PrivateIpAddress }) => {
      if (!id) return [];
      const index = Attachment?.DeviceIndex ?? 0;
      const securityGroups = groupIdsIn(Groups);
      return {
        fields: { index, id, subnet: SubnetId, privateIp: PrivateIpAddress, securityGroups },
        facts: {
          index,
          id,
          attachment: Attachment?.AttachmentId,
          isInline: Attachment?.DeleteOnTermination ?? false,
          isDetaching: Attachment?.Status === 'detaching',
        },
      };
    },
  );
  return sortBy(all, ({ fields }) => fields.index);
}

function toInstance(found: Instance): Found<'Instance'> {
  const { VpcId = BLANK, SubnetId = BLANK, PublicIpAddress, BlockDeviceMappings = [] } = found;
  const tags = fromAwsTags(found.Tags);
  // What AWS does not tell, or only in a call for each instance, was noted at the launch.
  const notes = notesOf(tags);
  const [size, digest] = notes.userData?.split('.') ?? [];
  const phase = phaseOf(found);
  const interfaces = interfacesOf(found);
  const primary = found.NetworkInterfaces?.find((one) => one.NetworkInterfaceId === interfaces[0]?.fields.id);
  return {
    id: found.InstanceId,
    awsName: found.PrivateDnsName || undefined,
    tags,
    fields: {
      ...readMachineSettings(MACHINE_FIELDS, found),
      ...readIpv6(interfaces[0]?.facts.isInline ? primary : undefined),
      vpc: VpcId,
      subnet: SubnetId,
      image: found.ImageId,
      imageLookup: notes.image,
      securityGroups: interfaces[0]?.fields.securityGroups ?? [],
      instanceProfile: found.IamInstanceProfile?.Arn,
      publicIp: notes.publicIp ? notes.publicIp === 'true' : undefined,
      monitoring: found.Monitoring?.State === 'enabled' || found.Monitoring?.State === 'pending',
      spot: found.InstanceLifecycle === 'spot' ? (notes.spot ?? 'market') : undefined,
      userData: digest ? { size: Number(size), digest, s3: notes.s3 && locationOf(notes.s3) } : undefined,
      disks: [],
      instanceStores: notes.stores?.split(',').map((device) => `/dev/${device}`),
      privateIp: found.PrivateIpAddress,
      networkInterfaces: interfaces.map(({ fields }) => fields),
      sourceDestCheck: found.SourceDestCheck ?? true,
      state: phase === 'stopping' || phase === 'stopped' ? 'stopped' : 'running',
    },
    facts: {
      phase,
      zone: having(found.Placement, 'AvailabilityZone').AvailabilityZone,
      privateIp: found.PrivateIpAddress,
      publicIp: PublicIpAddress,
      ipv6: ipv6AddressesIn(primary),
      privateDnsName: found.PrivateDnsName || undefined,
      publicDnsName: found.PublicDnsName || undefined,
      rootDevice: found.RootDeviceName,
      volumes: Object.fromEntries(BlockDeviceMappings.map(({ DeviceName, Ebs }) => [DeviceName, Ebs?.VolumeId])),
      boundVolumes: BlockDeviceMappings.flatMap(({ Ebs }) => (Ebs?.DeleteOnTermination && Ebs.VolumeId) || []),
      interfaces: interfaces.map(({ facts }) => facts),
      // Some emulators give the id of the association here.
      profileId: found.IamInstanceProfile?.Id?.match(/^AIPA.*/)?.[0],
      pool: tags[POOL_TAG],
      spotRequest: found.SpotInstanceRequestId || undefined,
    },
    holds: [
      SubnetId,
      ...interfaces.flatMap(({ fields, facts }) =>
        facts.isInline ? [fields.subnet ?? SubnetId, ...fields.securityGroups] : [fields.id],
      ),
      ...(PublicIpAddress ? [internetOf(VpcId)] : []),
      ...roleHeldThrough(found.IamInstanceProfile?.Arn),
    ],
    createdAt: found.LaunchTime?.toISOString(),
    isGoing: phase === 'terminating' || undefined,
    isPart: POOL_TAG in tags,
  };
}

/** An instance that is shutting down may show no network, while its interfaces still hold their addresses. */
async function withLostNetworks(instances: Instance[], { aws }: Reading): Promise<Instance[]> {
  const bare = instances.filter(({ State, PrivateIpAddress }) => State?.Name === 'shutting-down' && !PrivateIpAddress);
  const ids = bare.map(({ InstanceId }) => InstanceId);
  const attached = await listBy('attachment.instance-id', ids, (filters) => listNetworkInterfaces(aws, filters));
  return instances.map((instance) => {
    const NetworkInterfaces = attached.filter(({ Attachment }) => Attachment?.InstanceId === instance.InstanceId);
    const primary = NetworkInterfaces.find(({ Attachment }) => Attachment?.DeviceIndex === 0);
    if (!primary) return instance;
    const { VpcId, SubnetId, PrivateIpAddress, Association: { PublicIp: PublicIpAddress } = {} } = primary;
    return { ...instance, VpcId, SubnetId, PrivateIpAddress, PublicIpAddress, NetworkInterfaces };
  });
}

async function hasStandingRequest({ tags, facts: { spotRequest } }: Found<'Instance'>, reading: Reading) {
  if (!spotRequest || !isRecorded(tags, PERSISTENT_PART)) return false;
  const [request] = await readSpotRequests([spotRequest], reading);
  return request?.isStanding;
}

/**
 * A terminated instance stays listed for an hour. It counts as absent, unless it has left its user data in S3 or a
 * persistent spot request.
 */
async function withRemains(terminated: Found<'Instance'>[], present: Found<'Instance'>[], reading: Reading) {
  const inUse = new Set(present.map(({ tags }) => folderIn(tags)));
  const reads = terminated.map(async (one) => {
    const owner = ownerOf(one.tags);
    if (!owner || !reading.stacks.includes(owner.stack)) return [];
    const folder = folderIn(one.tags);
    const hasUserData = folder && !inUse.has(folder) && (await readFolder(folder, reading))?.length;
    return hasUserData || (await hasStandingRequest(one, reading)) ? [{ ...one, holds: [] }] : [];
  });
  return [...present, ...(await Promise.all(reads)).flat()];
}

export const instance: Reader<'Instance'> = {
  filters: { id: 'instance-id', name: 'private-dns-name' },

  async list(reading, filters) {
    const found = await withLostNetworks(await listInstances(reading.aws, filters), reading);
    const isTerminated = ({ State }: Instance) => State?.Name === 'terminated';
    const present = found.filter((one) => !isTerminated(one));
    return withRemains(found.filter(isTerminated).map(toInstance), present.map(toInstance), reading);
  },

  async complete(reading, instances) {
    const addresses = await listAddresses(reading);
    return instances.map((one) => {
      const [primary] = one.facts.interfaces;
      const found = addresses.find(
        ({ InstanceId, NetworkInterfaceId, PrivateIpAddress }) =>
          InstanceId === one.id &&
          (NetworkInterfaceId || primary?.id) === primary?.id &&
          (PrivateIpAddress ?? one.facts.privateIp) === one.facts.privateIp,
      );
      // The address of an interface that outlives the instance is that interface's.
      if (!found?.AllocationId || primary?.isInline === false) return one;
      return {
        ...one,
        fields: { ...one.fields, elasticIp: found.AllocationId },
        facts: { ...one.facts, addressAssociation: found.AssociationId },
        holds: [...one.holds, found.AllocationId],
      };
    });
  },

  foreseen: ({ id, fields, facts }) => [
    { topic: 'disks', about: id },
    { topic: 'profileAssociation', about: id },
    { topic: 'rootDevice', about: fields.image },
    ...Object.values(facts.volumes).map((about) => ({ topic: 'modification' as const, about })),
  ],
};
