import type { Instance } from '@aws-sdk/client-ec2';
import { listInstances } from '../../../aws/listings.js';
import { isDefined, sortBy, sortedSet } from '../../../model/collections.js';
import type { InstanceFacts } from '../../../model/kinds/machines/instance.js';
import { folderIn } from '../../../model/kinds/machines/user-data.js';
import { notesOf, ownerOf } from '../../../model/ownership.js';
import { internetOf } from '../../../model/snapshot.js';
import { fromAwsTags } from '../../../model/tags.js';
import { readFolder } from '../../objects.js';
import type { Found, Reader, Reading } from '../../reader.js';
import { listAddresses } from '../network/addresses.js';
import { withLostNetworks } from './dying-instances.js';

export const POOL_TAG = 'aws:autoscaling:groupName';

const PHASES: Record<string, InstanceFacts['phase']> = {
  pending: 'pending',
  running: 'running',
  stopping: 'stopping',
  stopped: 'stopped',
  'shutting-down': 'terminating',
};

function interfacesOf({ NetworkInterfaces = [] }: Instance) {
  const all = NetworkInterfaces.map(
    ({ Attachment, NetworkInterfaceId = '', SubnetId = '', Groups = [], PrivateIpAddress }) => ({
      port: {
        index: Attachment?.DeviceIndex ?? 0,
        id: NetworkInterfaceId,
        subnet: SubnetId,
        privateIp: PrivateIpAddress,
        securityGroups: sortedSet(Groups.map(({ GroupId = '' }) => GroupId)),
      },
      attachment: Attachment?.AttachmentId ?? '',
      isInline: Attachment?.DeleteOnTermination ?? false,
      isDetaching: Attachment?.Status === 'detaching',
    }),
  );
  return sortBy(all, ({ port }) => port.index);
}

function toInstance(found: Instance): Found<'Instance'> {
  const { VpcId = '', SubnetId = '', PublicIpAddress, MetadataOptions: imds, BlockDeviceMappings = [] } = found;
  const tags = fromAwsTags(found.Tags);
  // What AWS does not tell, or only in a call for each instance, was noted at the launch.
  const notes = notesOf(tags);
  const [size, digest] = notes.userData?.split('.') ?? [];
  const phase = PHASES[found.State?.Name ?? ''] ?? 'terminating';
  const interfaces = interfacesOf(found);
  return {
    id: found.InstanceId ?? '',
    awsName: found.PrivateDnsName || undefined,
    tags,
    fields: {
      vpc: VpcId,
      subnet: SubnetId,
      image: found.ImageId ?? '',
      imageLookup: notes.image,
      type: found.InstanceType ?? '',
      securityGroups: interfaces[0]?.port.securityGroups ?? [],
      keyName: found.KeyName || undefined,
      instanceProfile: found.IamInstanceProfile?.Arn,
      publicIp: notes.publicIp ? notes.publicIp === 'true' : undefined,
      monitoring: found.Monitoring?.State === 'enabled' || found.Monitoring?.State === 'pending',
      spot: found.InstanceLifecycle === 'spot' ? (notes.spot ?? 'market') : undefined,
      imds: {
        tokens: imds?.HttpTokens ?? 'optional',
        hopLimit: imds?.HttpPutResponseHopLimit,
        tags: imds?.InstanceMetadataTags === 'enabled',
      },
      userData: digest ? { size: Number(size), digest, s3: notes.s3?.replace(/\/[^/]*\/$/, '') } : undefined,
      disks: [],
      privateIp: found.PrivateIpAddress,
      networkInterfaces: interfaces.map(({ port }) => port),
      sourceDestCheck: found.SourceDestCheck ?? true,
      state: phase === 'stopping' || phase === 'stopped' ? 'stopped' : 'running',
    },
    facts: {
      phase,
      zone: found.Placement?.AvailabilityZone ?? '',
      privateIp: found.PrivateIpAddress,
      publicIp: PublicIpAddress,
      privateDnsName: found.PrivateDnsName || undefined,
      publicDnsName: found.PublicDnsName || undefined,
      rootDevice: found.RootDeviceName ?? '',
      volumes: Object.fromEntries(BlockDeviceMappings.map(({ DeviceName, Ebs }) => [DeviceName, Ebs?.VolumeId])),
      interfaces: interfaces.map(({ port: { index, id }, ...attachment }) => ({ index, id, ...attachment })),
      pool: tags[POOL_TAG],
    },
    holds: [
      SubnetId,
      ...interfaces.flatMap(({ port, isInline }) => (isInline ? [port.subnet, ...port.securityGroups] : [port.id])),
      ...(PublicIpAddress ? [internetOf(VpcId)] : []),
    ],
    createdAt: found.LaunchTime?.toISOString(),
    isGoing: phase === 'terminating' || undefined,
    isPart: POOL_TAG in tags,
  };
}

/** A terminated instance stays listed for an hour. It counts as absent, unless it has left its user data in S3. */
async function withRemains(terminated: Found<'Instance'>[], present: Found<'Instance'>[], reading: Reading) {
  const inUse = new Set(present.map(({ tags }) => folderIn(tags)));
  const reads = terminated.map(async (one) => {
    const folder = reading.stacks.includes(ownerOf(one.tags)?.stack ?? '') && folderIn(one.tags);
    return folder && !inUse.has(folder) && (await readFolder(folder, reading))?.length ? [{ ...one, holds: [] }] : [];
  });
  return [...present, ...(await Promise.all(reads)).flat()];
}

export const instance: Reader<'Instance'> = {
  filters: { id: 'instance-id', name: 'private-dns-name' },

  async list(reading, filters) {
    const found = await withLostNetworks(await listInstances(reading.aws, filters), reading.aws);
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
      if (!found || primary?.isInline === false) return one;
      return {
        ...one,
        fields: { ...one.fields, elasticIp: found.AllocationId },
        facts: { ...one.facts, addressAssociation: found.AssociationId },
        holds: [...one.holds, found.AllocationId].filter(isDefined),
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
