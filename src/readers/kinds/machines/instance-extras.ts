/** Finds what an instance has that no manifest describes. */
import type { Instance, NetworkInterface } from '@aws-sdk/client-ec2';
import { ignoring } from '../../../aws/errors.js';
import {
  type Listed,
  listHealth,
  listInstances,
  listNetworkInterfaces,
  listRouteTables,
  listVolumes,
} from '../../../aws/listings.js';
import { cidrContains } from '../../../model/cidr.js';
import { groupBy } from '../../../model/collections.js';
import type { Extra } from '../../../model/extras.js';
import { givenDiskTags } from '../../../model/kinds/machines/disks.js';
import { familyOf } from '../../../model/kinds/machines/offerings.js';
import { reservationIn } from '../../../model/kinds/machines/options.js';
import { awsDestinationOf, rangesIn } from '../../../model/kinds/network/routes.js';
import { fromAwsTags } from '../../../model/tags.js';
import { type Finding, type Findings, listWithIds, type Search, tagsOnPart } from '../../extras/extra.js';
import type { Reading } from '../../reader.js';
import { answerSettings } from '../../settings.js';
import { listClassicBalancers, listTargetGroups } from '../balancing/listings.js';
import { findImages } from './images.js';
import { ignoreUnlisted } from './instance-details.js';
import { listInstanceTypes } from './offerings.js';

const instancesWithIds = listWithIds(listInstances, 'instance-id', 'i');

/** The interfaces that go when their instance does. */
export const inlineInterfacesOf = async (...args: Parameters<Search>) =>
  (await listWithIds(listNetworkInterfaces, 'attachment.instance-id', 'i')(...args)).filter(
    ({ Attachment }) => Attachment?.DeleteOnTermination,
  );

const carried = (noun: string, input: object, ...ifSame: string[]): Extra => ({ noun, input, ifSame });

const dropped = (noun: string, field: string): Extra => ({ noun, field });

/**
 * A placement group, a host or a licence would take further permissions, a reservation may be full while the
 * predecessor runs, and a machine with no metadata service cannot fetch its user data. So none of those is carried.
 */
function launchSettingsOf(found: Instance, usualHopLimit: number): Finding[] {
  const { Placement = {}, MetadataOptions = {}, PrivateDnsNameOptions = {}, MaintenanceOptions = {} } = found;
  const { Tenancy, GroupName, HostId } = Placement;
  const { HttpEndpoint, HttpProtocolIpv6, HttpPutResponseHopLimit = usualHopLimit } = MetadataOptions;
  const { AutoRecovery, RebootMigration } = MaintenanceOptions;
  const { BandwidthWeighting = 'default' } = found.NetworkPerformanceOptions ?? {};
  const { HostnameType, EnableResourceNameDnsARecord, EnableResourceNameDnsAAAARecord } = PrivateDnsNameOptions;
  const reservation = reservationIn(found.CapacityReservationSpecification ?? {});
  return [
    Tenancy === 'dedicated' && carried('dedicated tenancy', { Placement: { Tenancy } }),
    Tenancy === 'host' && dropped(`its place on the dedicated host ${HostId}`, 'placement.tenancy'),
    GroupName && dropped(`its place in the placement group ${GroupName}`, 'placement.group'),
    reservation === 'only' && dropped('its running only in capacity reservations', 'capacityReservation'),
    /^(cr-|arn:)/.test(reservation) &&
      dropped(`its use of the capacity reservation ${reservation}`, 'capacityReservation'),
    reservation === 'none' &&
      carried('its opting out of capacity reservations', {
        CapacityReservationSpecification: { CapacityReservationPreference: reservation },
      }),
    found.EbsOptimized && carried('EBS optimization', { EbsOptimized: true }, 'type'),
    found.EnclaveOptions?.Enabled &&
      carried('Nitro Enclaves', { EnclaveOptions: { Enabled: true } }, 'type', 'hibernation', 'amdSevSnp'),
    found.HibernationOptions?.Configured && dropped('hibernation', 'hibernation'),
    AutoRecovery === 'disabled' &&
      carried('its opting out of automatic recovery', { MaintenanceOptions: { AutoRecovery } }),
    RebootMigration === 'disabled' && 'its opting out of reboot migration',
    BandwidthWeighting !== 'default' &&
      carried(
        `the bandwidth weighting ${BandwidthWeighting}`,
        { NetworkPerformanceOptions: { BandwidthWeighting } },
        'type',
      ),
    HostnameType === 'resource-name' &&
      carried('its host name from its id', { PrivateDnsNameOptions: { HostnameType } }, 'subnet'),
    EnableResourceNameDnsARecord &&
      carried('the A record of its id', { PrivateDnsNameOptions: { EnableResourceNameDnsARecord } }, 'subnet'),
    EnableResourceNameDnsAAAARecord &&
      carried('the AAAA record of its id', { PrivateDnsNameOptions: { EnableResourceNameDnsAAAARecord } }, 'subnet'),
    HttpEndpoint === 'disabled' && { noun: 'the block on its metadata service', hazard: 'exposure' },
    HttpProtocolIpv6 === 'enabled' &&
      carried('metadata over IPv6', { MetadataOptions: { HttpProtocolIpv6 } }, 'type', 'subnet'),
    HttpPutResponseHopLimit !== usualHopLimit && {
      ...carried(`the metadata hop limit of ${HttpPutResponseHopLimit}`, {
        MetadataOptions: { HttpPutResponseHopLimit },
      }),
      field: 'imds.hopLimit',
    },
    ...(found.Licenses ?? []).map(({ LicenseConfigurationArn }) =>
      dropped(`the licence ${LicenseConfigurationArn}`, 'licenses'),
    ),
  ];
}

export const launchSettings: Search = async (ids, reading) => {
  const instances = await instancesWithIds(ids, reading);
  const imageIds = instances.map(({ ImageId }) => ImageId);
  const images = await findImages(imageIds, reading);
  // An image that asks for IMDSv2 also raises the hop limit.
  return instances.map((one, index) => [one.InstanceId, launchSettingsOf(one, images[index]?.ImdsSupport ? 2 : 1)]);
};

/** What no manifest can give an interface, be it an instance's or one of its own. */
export function addressesOn(found: NetworkInterface, hasIpv6Field = true): Finding[] {
  const { PrivateIpAddresses = [], Ipv6Addresses = [], Ipv4Prefixes = [], Ipv6Prefixes = [] } = found;
  return [
    ...PrivateIpAddresses.map(
      ({ Primary, Association, PrivateIpAddress }) =>
        !Primary && Association && `the public address ${Association.PublicIp} on ${PrivateIpAddress}`,
    ),
    ...Ipv6Addresses.map(({ Ipv6Address }) => ({
      noun: `the address ${Ipv6Address}`,
      field: hasIpv6Field ? 'ipv6Addresses' : undefined,
    })),
    ...Ipv4Prefixes.map(({ Ipv4Prefix }) => `the prefix ${Ipv4Prefix}`),
    ...Ipv6Prefixes.map(({ Ipv6Prefix }) => `the prefix ${Ipv6Prefix}`),
    found.InterfaceType?.startsWith('efa') && 'its Elastic Fabric Adapter',
  ];
}

export const hasTimeouts = ({ ConnectionTrackingConfiguration = {} }: NetworkInterface): boolean =>
  Object.values(ConnectionTrackingConfiguration).some(Boolean);

export const ownInterfaces: Search = async (ids, reading) =>
  (await inlineInterfacesOf(ids, reading)).map((found) => {
    const { Attachment, Description, PrivateIpAddresses = [] } = found;
    const name = `its interface ${Attachment?.DeviceIndex}`;
    const isPrimary = Attachment?.DeviceIndex === 0;
    return [
      Attachment?.InstanceId,
      [
        ...PrivateIpAddresses.map(({ Primary, PrivateIpAddress }) => !Primary && `the address ${PrivateIpAddress}`),
        ...addressesOn(found, isPrimary),
        // The console describes the first interface of whatever it launches.
        Description && Description !== 'Primary network interface' && `the description of ${name}`,
        hasTimeouts(found) && `the connection tracking timeouts of ${name}`,
        !isPrimary && found.Association && `the public address ${found.Association.PublicIp} on ${name}`,
        !isPrimary && found.SourceDestCheck === false && `the skipping of the source/destination check on ${name}`,
      ],
    ];
  });

export const tagsOnParts: Search = async (ids, reading) => {
  const [instances, interfaces, volumes] = await Promise.all([
    instancesWithIds(ids, reading),
    inlineInterfacesOf(ids, reading),
    listWithIds(listVolumes, 'attachment.instance-id', 'i')(ids, reading),
  ]);
  const tagsOf = new Map<string | undefined, Record<string, string>>(
    instances.map(({ InstanceId, Tags }) => [InstanceId, fromAwsTags(Tags)]),
  );
  return [
    ...interfaces.map(
      ({ Attachment: { InstanceId, DeviceIndex } = {}, TagSet }): Findings => [
        InstanceId,
        tagsOnPart(`its interface ${DeviceIndex}`, TagSet, tagsOf.get(InstanceId)),
      ],
    ),
    ...volumes.flatMap(({ VolumeId: resource, Attachments = [], Tags }) =>
      Attachments.map(
        ({ InstanceId, Device }): Findings => [
          InstanceId,
          tagsOnPart(`its disk ${Device}`, Tags, {
            ...tagsOf.get(InstanceId),
            ...givenDiskTags(fromAwsTags(Tags)),
          }).map((noun) => ({ noun, resource })),
        ],
      ),
    ),
  ];
};

/** The routes of the stack's own route sets follow a successor, as do those of its own tables. */
export const routesThrough: Search = async (ids, reading) => {
  const vpcs = (await instancesWithIds(ids, reading)).flatMap(({ VpcId }) => VpcId ?? []);
  const tables = await listWithIds(listRouteTables, 'vpc-id', 'vpc')(vpcs, reading);
  return tables.flatMap(({ RouteTableId: resource, Routes = [], Tags }) => {
    const ownRanges = rangesIn(fromAwsTags(Tags)).filter(({ stack }) => reading.stacks.includes(stack));
    return Routes.map(({ InstanceId, ...route }): Findings => {
      const range = route.DestinationCidrBlock ?? route.DestinationIpv6CidrBlock;
      const isOurs = range && ownRanges.some(({ within }) => cidrContains(within, range));
      const noun = `the route to ${awsDestinationOf(route)} in ${resource}`;
      return [InstanceId, [!isOurs && { noun, resource, hazard: 'downtime' }]];
    });
  });
};

async function cpuSettingsOf(found: Listed<typeof listInstances>, reading: Reading): Promise<Finding[]> {
  const { InstanceId: id, InstanceType, CpuOptions = {} } = found;
  const family = familyOf(InstanceType);
  const type = (await listInstanceTypes(family, reading)).find((one) => one.InstanceType === InstanceType);
  const answers = type?.BurstablePerformanceSupported
    ? await answerSettings([{ kind: 'Instance', id, name: 'cpuCredits' }], reading).catch(ignoreUnlisted)
    : [];
  const CpuCredits = answers?.[0] ?? undefined;
  const hasOtherCredits = CpuCredits && CpuCredits !== (/^t[12]$/.test(family) ? 'standard' : 'unlimited');
  const { DefaultCores, DefaultThreadsPerCore } = type?.VCpuInfo ?? {};
  const {
    CoreCount = DefaultCores,
    ThreadsPerCore = DefaultThreadsPerCore,
    AmdSevSnp,
    NestedVirtualization,
  } = CpuOptions;
  const isResized = DefaultCores && (CoreCount !== DefaultCores || ThreadsPerCore !== DefaultThreadsPerCore);
  return [
    hasOtherCredits && carried(`${CpuCredits} CPU credits`, { CreditSpecification: { CpuCredits } }, 'type'),
    isResized && carried('its CPU options', { CpuOptions: { CoreCount, ThreadsPerCore } }, 'type'),
    AmdSevSnp === 'enabled' && carried('AMD SEV-SNP', { CpuOptions: { AmdSevSnp } }, 'type', 'hibernation', 'enclaves'),
    NestedVirtualization === 'enabled' &&
      carried('nested virtualization', { CpuOptions: { NestedVirtualization } }, 'type'),
  ];
}

export const cpuSettings: Search = async (ids, reading) => {
  const instances = await instancesWithIds(ids, reading);
  return Promise.all(instances.map(async (one) => [one.InstanceId, await cpuSettingsOf(one, reading)]));
};

/** A one-time spot instance always terminates on shutdown, so it is not asked. */
export const shutdownBehaviour: Search = async (ids, reading) => {
  const Attribute = 'instanceInitiatedShutdownBehavior';
  const onDemand = (await instancesWithIds(ids, reading)).filter(({ InstanceLifecycle }) => !InstanceLifecycle);
  return Promise.all(
    onDemand.map(async ({ InstanceId }) => {
      const reply = await reading.aws
        .call('ec2:DescribeInstanceAttribute', { InstanceId, Attribute })
        .catch(ignoreUnlisted);
      const terminates = reply?.InstanceInitiatedShutdownBehavior?.Value === 'terminate';
      return [
        InstanceId,
        [terminates && carried('termination on shutdown', { InstanceInitiatedShutdownBehavior: 'terminate' })],
      ];
    }),
  );
};

/** AWS cannot list an instance's target groups, so every group of its VPC is asked. */
export const registrations: Search = async (ids, reading) => {
  const [instances, groups, classics] = await Promise.all([
    instancesWithIds(ids, reading),
    listTargetGroups(reading),
    listClassicBalancers(reading),
  ]);
  const byVpc = groupBy(instances, ({ VpcId }) => VpcId);
  const registries = [
    ...groups
      .filter(({ TargetType, VpcId }) => TargetType === 'instance' && byVpc.has(VpcId))
      .map(({ TargetGroupArn: arn, TargetGroupName }) => ({ arn, name: `target group ${TargetGroupName}` })),
    ...classics
      .filter(({ Instances = [] }) => Instances.some(({ InstanceId }) => InstanceId && ids.includes(InstanceId)))
      .map(({ arn, LoadBalancerName }) => ({ arn, name: `load balancer ${LoadBalancerName}` })),
  ];
  const found = registries.map(async ({ arn, name }) => {
    const members = await listHealth(reading.aws, arn).catch(ignoring('TargetGroupNotFound', 'LoadBalancerNotFound'));
    const place = { noun: `its place in the ${name}`, resource: arn };
    return (members ?? [])
      .filter(({ state }) => state !== 'draining')
      .map(({ id, state }): Findings => [id, [{ ...place, hazard: state === 'healthy' ? 'downtime' : undefined }]]);
  });
  return (await Promise.all(found)).flat();
};
