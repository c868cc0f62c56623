import type * as Ec2 from '@aws-sdk/client-ec2';
import { acceptOnly, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { fromPairs, hasRepeats, isBetween, lookup, type Tags, toPairs, unique } from '../data.js';
import { badCombination, badValue, refuse } from '../errors.js';
import { usableProfile } from '../identities.js';
import { enterState } from './instance-lifecycle.js';
import { checkInstanceType, checkInterfacesFit, checkOffered, typeNamed } from './instance-types.js';
import { addInterface, attachInterface, pickAddresses } from './interface-lifecycle.js';
import { checkUnattached, INTERFACE_FIELDS, readInterfaceRequest } from './interfaces.js';
import { checkKeyPair } from './key-pairs.js';
import { checkFeatures, checkUserData, readLaunchOptions } from './launch-options.js';
import { findTemplate, findVersion } from './launch-templates.js';
import { checkPlacement, checkReservationHasRoom, inTenancyOf } from './placement.js';
import { find, follow, insert } from './resources.js';
import { type Image, type Instance, LAUNCH_OPTIONS } from './state.js';
import { checkKeysFitMetadata, tagsByType } from './tags.js';
import { attachmentPoint, checkDeviceName, readVolumeRequest, VOLUME_FIELDS } from './volume-lifecycle.js';

export type LaunchRequest = Omit<Ec2.RunInstancesRequest, 'MinCount' | 'MaxCount'>;

/** What a launch template and RunInstances have in common. */
export const MACHINE_FIELDS = [
  'ImageId',
  'InstanceType',
  'KeyName',
  'UserData',
  'SecurityGroupIds',
  'NetworkInterfaces',
  'BlockDeviceMappings',
  'IamInstanceProfile',
  'Monitoring',
  'MetadataOptions',
  'InstanceMarketOptions',
  'EbsOptimized',
  'DisableApiTermination',
  'DisableApiStop',
  'InstanceInitiatedShutdownBehavior',
  ...LAUNCH_OPTIONS,
  'TagSpecifications',
] as const;

const DEFAULT_METADATA_OPTIONS: Ec2.InstanceMetadataOptionsRequest = {
  HttpEndpoint: 'enabled',
  HttpTokens: 'optional',
  HttpPutResponseHopLimit: 1,
  HttpProtocolIpv6: 'disabled',
  InstanceMetadataTags: 'disabled',
};

export function checkMetadataOptions(options: Ec2.InstanceMetadataOptionsRequest, tags: Tags): void {
  if (!isBetween(options.HttpPutResponseHopLimit ?? 1, 1, 64)) {
    badValue('The hop limit must be from 1 to 64.');
  }
  checkKeysFitMetadata(tags, options);
}

/** The request laid over its launch template, if it has one, and the tags by which AWS records the template. */
export function withTemplate(cloud: Cloud, request: LaunchRequest): { merged: LaunchRequest; awsTags: Tags } {
  if (!request.LaunchTemplate) return { merged: request, awsTags: {} };
  const template = findTemplate(cloud, request.LaunchTemplate);
  const { number, version } = findVersion(template, request.LaunchTemplate.Version);
  acceptOnly(version.data, MACHINE_FIELDS, 'a launch template that is launched');
  const base = version.data as LaunchRequest;
  const specifications = [...(base.TagSpecifications ?? []), ...(request.TagSpecifications ?? [])];
  const TagSpecifications = unique(specifications.map(({ ResourceType }) => ResourceType)).map((ResourceType) => ({
    ResourceType,
    Tags: toPairs(
      fromPairs(specifications.flatMap((each) => (each.ResourceType === ResourceType ? (each.Tags ?? []) : []))),
    ),
  }));
  const mappings = [...(base.BlockDeviceMappings ?? []), ...(request.BlockDeviceMappings ?? [])];
  const BlockDeviceMappings = [...new Map(mappings.map((mapping) => [mapping.DeviceName, mapping])).values()];
  const merged = { ...base, ...request, TagSpecifications, BlockDeviceMappings };
  if (base.NetworkInterfaces?.length && !request.NetworkInterfaces && request.SubnetId) {
    merged.NetworkInterfaces = base.NetworkInterfaces.map((each) => ({ ...each, SubnetId: request.SubnetId }));
    delete merged.SubnetId;
  }
  return {
    merged,
    awsTags: { 'aws:ec2launchtemplate:id': template.id, 'aws:ec2launchtemplate:version': String(number) },
  };
}

/** A device index counts within its network card. The primary interface has the place 0. */
const placeOf = ({ NetworkCardIndex = 0, DeviceIndex }: Ec2.InstanceNetworkInterfaceSpecification) =>
  NetworkCardIndex * 1000 + need(DeviceIndex, 'DeviceIndex');

function interfaceSpecifications(request: LaunchRequest): Ec2.InstanceNetworkInterfaceSpecification[] {
  const { NetworkInterfaces, SubnetId, SecurityGroupIds, PrivateIpAddress } = request;
  if (!NetworkInterfaces?.length) return [{ DeviceIndex: 0, SubnetId, Groups: SecurityGroupIds, PrivateIpAddress }];
  if (SubnetId || SecurityGroupIds?.length || PrivateIpAddress) {
    badCombination(
      'Network interfaces and an instance-level subnet, address or security groups may not be specified on the same request',
    );
  }
  const indexes = NetworkInterfaces.map(placeOf);
  if (hasRepeats(indexes) || !indexes.includes(0)) {
    badValue('Each network interface requires a unique device index, and one must be 0.');
  }
  if (
    NetworkInterfaces.some((each) => each.AssociatePublicIpAddress && (indexes.length > 1 || each.NetworkInterfaceId))
  ) {
    badCombination('The associatePublicIPAddress parameter needs a single, new network interface.');
  }
  return NetworkInterfaces.toSorted((left, right) => placeOf(left) - placeOf(right));
}

function checkCardsAndEfas(type: string, specifications: Ec2.InstanceNetworkInterfaceSpecification[] = []): void {
  const { cards, efas } = typeNamed(type);
  const adapters = specifications.filter(({ InterfaceType }) => InterfaceType?.startsWith('efa'));
  if (specifications.some(({ NetworkCardIndex = 0 }) => NetworkCardIndex >= cards))
    badValue(`The network card index exceeds the limit for ${type}.`);
  if (adapters.length > efas) refuse('AttachmentLimitExceeded', `EFA interface count exceeds the limit for ${type}`);
  if (adapters.some((each) => each.InterfaceType === 'efa-only' && placeOf(each) === 0))
    badValue('The primary network interface cannot be EFA-only.');
}

const PLACEMENT_FIELDS = [
  'DeviceIndex',
  'NetworkCardIndex',
  'InterfaceType',
  'NetworkInterfaceId',
  'SubnetId',
  'DeleteOnTermination',
] as const;

function planInterfaces(cloud: Cloud, request: LaunchRequest) {
  const specifications = interfaceSpecifications(request);
  return specifications.map((each) => {
    acceptOnly(
      each,
      [...PLACEMENT_FIELDS, ...INTERFACE_FIELDS, 'PrimaryIpv6', 'AssociatePublicIpAddress'],
      'NetworkInterfaces',
    );
    const deviceIndex = each.DeviceIndex ?? 0;
    if (each.NetworkInterfaceId) {
      const existing = find(cloud, 'networkInterfaces', each.NetworkInterfaceId);
      checkUnattached(existing);
      if (
        each.SubnetId ||
        each.Groups?.length ||
        each.PrivateIpAddress ||
        each.Ipv6AddressCount ||
        each.DeleteOnTermination
      ) {
        badCombination('An existing network interface takes only a device index.');
      }
      return { existing, subnet: follow(cloud, 'subnets', existing.subnetId), deviceIndex, deleteOnTermination: false };
    }
    const subnet = find(cloud, 'subnets', each.SubnetId ?? refuse('VPCIdNotSpecified', 'No default VPC for this user'));
    const wantsPublicIp = each.AssociatePublicIpAddress ?? (subnet.publicIpOnLaunch && specifications.length === 1);
    const fields = {
      ...readInterfaceRequest(cloud, subnet, each),
      wantsPublicIp,
      type: each.InterfaceType as Ec2.NetworkInterfaceType | undefined,
    };
    if (!fields.privateIp) pickAddresses(subnet, specifications.length, fields.secondaryIps);
    return {
      fields,
      subnet,
      deviceIndex,
      card: each.NetworkCardIndex || undefined,
      deleteOnTermination: each.DeleteOnTermination ?? true,
    };
  });
}

function planDisks(cloud: Cloud, image: Image, mappings: Ec2.BlockDeviceMapping[] = []) {
  const hasRoot = mappings.some(({ DeviceName }) => DeviceName === image.rootDevice);
  const disks = [...(hasRoot ? [] : [{ DeviceName: image.rootDevice }]), ...mappings].map(
    (mapping: Ec2.BlockDeviceMapping) => {
      acceptOnly(mapping, ['DeviceName', 'Ebs'], 'BlockDeviceMappings');
      acceptOnly(mapping.Ebs, ['VolumeSize', ...VOLUME_FIELDS, 'DeleteOnTermination'], 'Ebs');
      const device = need(mapping.DeviceName, 'DeviceName');
      checkDeviceName(device);
      const fromImage: Ec2.EbsBlockDevice =
        device === image.rootDevice ? { SnapshotId: image.snapshotId, VolumeType: 'gp3' } : {};
      const fields = readVolumeRequest(cloud, { ...fromImage, ...mapping.Ebs });
      return { device, fields, deleteOnTermination: mapping.Ebs?.DeleteOnTermination ?? true };
    },
  );
  if (hasRepeats(disks.map(({ device }) => attachmentPoint(device)))) {
    refuse('InvalidBlockDeviceMapping', 'A device is used in more than one block-device mapping');
  }
  return disks;
}

function marketOf(request: LaunchRequest): Ec2.SpotInstanceType | undefined {
  const { InstanceMarketOptions: market, HibernationOptions, Placement } = request;
  if (market?.MarketType !== 'spot') return undefined;
  const hibernates = HibernationOptions?.Configured;
  const { SpotInstanceType = 'one-time', InstanceInterruptionBehavior: given } = market.SpotOptions ?? {};
  const behavior = given ?? (hibernates ? 'hibernate' : 'terminate');
  if (hibernates && behavior !== 'hibernate') badCombination('With hibernation, a Spot Instance must hibernate.');
  if ((SpotInstanceType === 'persistent') === (behavior === 'terminate'))
    badCombination(`The request with type '${SpotInstanceType}' is not supported with the behavior '${behavior}'.`);
  if (request.DisableApiTermination || request.DisableApiStop)
    badCombination('Spot Instances cannot be protected from being stopped or terminated.');
  if (Placement?.Tenancy === 'host') badCombination('Spot Instances cannot run on Dedicated Hosts.');
  return SpotInstanceType;
}

/** Checks a launch and changes nothing. */
export function planLaunch(cloud: Cloud, given: LaunchRequest) {
  const { merged: request, awsTags } = withTemplate(cloud, given);
  const image = find(cloud, 'images', need(request.ImageId, 'ImageId'));
  const type = request.InstanceType ?? 'm1.small';
  checkInstanceType(type, image);
  checkKeyPair(cloud, request.KeyName);
  checkUserData(request.UserData);
  acceptOnly(request.Placement, ['AvailabilityZone', 'Tenancy', 'GroupName'], 'Placement');
  const options = readLaunchOptions(request, type);
  checkFeatures({ type, options, ebsOptimized: request.EbsOptimized });
  const spot = marketOf(request);
  if (spot && !typeNamed(type).takesSpot) refuse('Unsupported', `The instance type ${type} is not supported for Spot.`);
  const tagsFor = tagsByType(request.TagSpecifications, [
    'instance',
    'volume',
    'network-interface',
    ...(spot ? ['spot-instances-request'] : []),
  ]);
  const metadataOptions = { ...DEFAULT_METADATA_OPTIONS, ...request.MetadataOptions };
  checkMetadataOptions(metadataOptions, tagsFor('instance'));
  const interfaces = planInterfaces(cloud, request);
  const { subnet } = need(interfaces[0], 'SubnetId');
  const zones = [request.Placement?.AvailabilityZone ?? subnet.zone, ...interfaces.map((each) => each.subnet.zone)];
  if (unique(zones).length > 1) {
    badValue('The placement and the network interfaces must be in one availability zone.');
  }
  checkOffered(cloud, type, subnet.zone);
  checkPlacement(cloud, { type, zone: subnet.zone, options });
  checkCardsAndEfas(type, request.NetworkInterfaces);
  checkInterfacesFit(
    type,
    interfaces.map(({ existing, fields }) =>
      Math.max(1 + ((existing ?? fields).secondaryIps?.length ?? 0), fields?.ipv6Count ?? 0),
    ),
  );
  if (interfaces.every((each) => each.existing) && Object.keys(tagsFor('network-interface')).length > 0) {
    badValue('Network interface tags were specified, but the request creates no network interface.');
  }
  const { BlockDeviceMappings: mappings = [] } = request;
  const stores = mappings.filter(({ VirtualName }) => VirtualName);
  const disks = planDisks(
    cloud,
    image,
    mappings.filter(({ VirtualName }) => !VirtualName),
  );
  if (
    options?.HibernationOptions?.Configured &&
    !disks.find(({ device }) => device === image.rootDevice)?.fields.encrypted
  )
    refuse('UnsupportedHibernationConfiguration', 'For hibernation, the root device volume must be encrypted.');
  const profile = request.IamInstanceProfile && usableProfile(cloud, request.IamInstanceProfile);
  const settings = {
    clientToken: request.ClientToken,
    imageId: image.id,
    type,
    options: inTenancyOf(follow(cloud, 'vpcs', subnet.vpcId), options),
    vpcId: subnet.vpcId,
    subnetId: subnet.id,
    zone: subnet.zone,
    keyName: request.KeyName,
    userData: request.UserData || undefined,
    monitoring: request.Monitoring?.Enabled ?? false,
    metadataOptions,
    ebsOptimized: request.EbsOptimized ?? false,
    terminationProtection: request.DisableApiTermination ?? false,
    stopProtection: request.DisableApiStop || undefined,
    shutdownBehavior: request.InstanceInitiatedShutdownBehavior ?? 'stop',
    instanceStores:
      stores.length > 0 ? Object.fromEntries(stores.map((one) => [one.DeviceName, one.VirtualName])) : undefined,
    tags: { ...tagsFor('instance'), ...awsTags },
  } satisfies Partial<Instance>;
  return { settings, spot, profile, interfaces, disks, tagsFor };
}

/** `standing` is the persistent spot request that launches the instance, if that exists already. */
export function launch(
  cloud: Cloud,
  given: LaunchRequest,
  reservationId = cloud.newId('r'),
  standing?: string,
): Instance {
  const { settings, spot, profile, interfaces, disks, tagsFor } = planLaunch(cloud, given);
  checkReservationHasRoom(cloud, settings);
  const instance = insert(cloud, 'instances', {
    ...settings,
    state: 'pending',
    reservationId,
    launchedAt: cloud.now,
    interfaceIds: [],
    volumeIds: [],
    profile: profile && { ...profile, associationId: cloud.newId('iip-assoc') },
    spotRequestId: spot === 'one-time' ? `sir-${cloud.newHex(8)}` : standing,
  });
  if (spot === 'persistent' && !standing) {
    const { TagSpecifications, ClientToken, ...specification } = given;
    const request = { instanceId: instance.id, specification, tags: tagsFor('spot-instances-request') };
    instance.spotRequestId = insert(cloud, 'spotRequests', request).id;
  }
  for (const { existing, fields, subnet, ...placement } of interfaces) {
    const eni = existing ?? addInterface(cloud, subnet, { ...fields, tags: tagsFor('network-interface') });
    attachInterface(cloud, eni, instance, placement);
  }
  for (const { fields, ...placement } of disks) {
    const volume = insert(cloud, 'volumes', {
      ...fields,
      zone: instance.zone,
      state: 'available',
      attachment: { ...placement, instanceId: instance.id, state: 'attached', attachedAt: cloud.now },
      tags: tagsFor('volume'),
    });
    instance.volumeIds.push(volume.id);
  }
  enterState(cloud, instance, 'pending');
  return instance;
}

/** A RunInstances token is scoped to the zone that the request names. */
export function requestedZone(cloud: Cloud, request: LaunchRequest): string {
  const primary = request.NetworkInterfaces?.find(({ DeviceIndex }) => DeviceIndex === 0);
  const subnet = lookup(cloud.state.subnets, request.SubnetId ?? primary?.SubnetId);
  return subnet?.zone ?? request.Placement?.AvailabilityZone ?? cloud.state.region;
}
