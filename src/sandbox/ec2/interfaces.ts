import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, need } from '../action.js';
import { containsAddress, isAddress } from '../cidr.js';
import type { Cloud } from '../cloud.js';
import { lookup, rowsOf, toPairs, without } from '../data.js';
import { badCombination, badValue, refuse } from '../errors.js';
import { checkSteady } from './instance-lifecycle.js';
import { checkInterfacesFit } from './instance-types.js';
import {
  addInterface,
  addressCountsOf,
  attachInterface,
  checkAddressesFree,
  checkIpv6Block,
  detachInterface,
  type InterfaceFields,
  interfacesOf,
  pickAddresses,
  pickIpv6Addresses,
  removeInterface,
} from './interface-lifecycle.js';
import { LISTING, list } from './listing.js';
import { all, checkOneAttribute, createOnce, find, follow } from './resources.js';
import { groupsForInterface } from './security-groups.js';
import type { NetworkInterface, Subnet } from './state.js';
import { tagsOnCreate } from './tags.js';

const dashed = (address: string): string => address.replaceAll('.', '-');

export function privateDnsName({ state: { region } }: Cloud, address: string): string {
  return `ip-${dashed(address)}.${region === 'us-east-1' ? 'ec2' : `${region}.compute`}.internal`;
}

export function publicDnsName({ state }: Cloud, eni: NetworkInterface | undefined): string {
  if (!eni?.publicIp || !state.vpcs[eni.vpcId]?.dnsHostnames) return '';
  const domain = state.region === 'us-east-1' ? 'compute-1' : `${state.region}.compute`;
  return `ec2-${dashed(eni.publicIp)}.${domain}.amazonaws.com`;
}

export function groupIdentifiers(cloud: Cloud, eni: NetworkInterface | undefined): Ec2.GroupIdentifier[] {
  return rowsOf(cloud.state.securityGroups, eni?.groupIds ?? []).map(({ id, name }) => ({
    GroupId: id,
    GroupName: name,
  }));
}

const statusOf = (eni: NetworkInterface) => (eni.attachment || eni.requester ? 'in-use' : 'available');

/** The fields that DescribeInstances shows too. */
export function renderForInstance(cloud: Cloud, eni: NetworkInterface) {
  const { attachment } = eni;
  const Association = eni.publicIp
    ? {
        PublicIp: eni.publicIp,
        PublicDnsName: publicDnsName(cloud, eni),
        IpOwnerId: eni.allocationId ? cloud.state.account : 'amazon',
      }
    : undefined;
  return {
    NetworkInterfaceId: eni.id,
    VpcId: eni.vpcId,
    SubnetId: eni.subnetId,
    OwnerId: cloud.state.account,
    Description: eni.description,
    InterfaceType: eni.type,
    Status: statusOf(eni),
    SourceDestCheck: eni.sourceDestCheck,
    Groups: groupIdentifiers(cloud, eni),
    PrivateIpAddress: eni.privateIp,
    PrivateDnsName: privateDnsName(cloud, eni.privateIp),
    PrivateIpAddresses: [
      { PrivateIpAddress: eni.privateIp, Primary: true, Association },
      ...eni.secondaryIps.map((PrivateIpAddress) => ({ PrivateIpAddress, Primary: false })),
    ],
    Ipv6Addresses: (eni.ipv6Addresses ?? []).map((Ipv6Address, index) => ({
      Ipv6Address,
      IsPrimaryIpv6: index === 0 && eni.hasPrimaryIpv6 === true,
    })),
    ConnectionTrackingConfiguration: eni.connectionTracking,
    Association,
    Attachment: attachment && {
      AttachmentId: attachment.id,
      DeviceIndex: attachment.deviceIndex,
      NetworkCardIndex: attachment.card,
      DeleteOnTermination: attachment.deleteOnTermination,
      AttachTime: new Date(attachment.attachedAt),
      Status: 'attached',
    },
  } satisfies Ec2.InstanceNetworkInterface;
}

function render(cloud: Cloud, eni: NetworkInterface): Ec2.NetworkInterface {
  const common = renderForInstance(cloud, eni);
  const managedAttachment: Ec2.NetworkInterfaceAttachment | undefined = eni.requester
    ? {
        AttachmentId: eni.id.replace('eni', 'ela-attach'),
        InstanceOwnerId: eni.requester,
        DeviceIndex: 1,
        Status: 'attached',
      }
    : undefined;
  return {
    ...common,
    AvailabilityZone: eni.zone,
    RequesterManaged: eni.requester !== undefined,
    RequesterId: eni.requester,
    Association: common.Association && {
      ...common.Association,
      AllocationId: eni.allocationId,
      AssociationId: lookup(cloud.state.addresses, eni.allocationId)?.association?.id,
    },
    Attachment: eni.attachment
      ? { ...common.Attachment, InstanceId: eni.attachment.instanceId, InstanceOwnerId: cloud.state.account }
      : managedAttachment,
    TagSet: toPairs(eni.tags),
  };
}

/** What CreateNetworkInterface and a launch's interface have in common. */
export const INTERFACE_FIELDS = [
  'Groups',
  'Description',
  'PrivateIpAddress',
  'PrivateIpAddresses',
  'SecondaryPrivateIpAddressCount',
  'Ipv6AddressCount',
] as const;

type InterfaceRequest = Pick<
  Ec2.InstanceNetworkInterfaceSpecification,
  (typeof INTERFACE_FIELDS)[number] | 'PrimaryIpv6'
>;

/** Checks a request for a new interface, and changes nothing. */
export function readInterfaceRequest(cloud: Cloud, subnet: Subnet, request: InterfaceRequest): InterfaceFields {
  const listed = request.PrivateIpAddresses ?? [];
  const privateIp = request.PrivateIpAddress ?? listed.find(({ Primary }) => Primary)?.PrivateIpAddress;
  const secondaries = listed
    .filter(({ Primary }) => !Primary)
    .map((entry) => need(entry.PrivateIpAddress, 'PrivateIpAddress'));
  const fixed = privateIp ? [privateIp, ...secondaries] : secondaries;
  checkAddressesFree(subnet, fixed);
  const ipv6Count = request.Ipv6AddressCount ?? Number(subnet.attributes?.AssignIpv6AddressOnCreation ?? false);
  checkIpv6Block(subnet, ipv6Count);
  if (request.PrimaryIpv6 && ipv6Count === 0) badValue('A primary IPv6 address needs an IPv6 address.');
  return {
    ipv6Count,
    hasPrimaryIpv6: request.PrimaryIpv6 || undefined,
    privateIp,
    secondaryIps: [...secondaries, ...pickAddresses(subnet, request.SecondaryPrivateIpAddressCount ?? 0, fixed)],
    groupIds: groupsForInterface(cloud, follow(cloud, 'vpcs', subnet.vpcId), request.Groups),
    description: request.Description,
  };
}

/** An interface that the account may change, unlike one that a service manages. */
export function findOwnInterface(cloud: Cloud, id: string): NetworkInterface {
  const eni = find(cloud, 'networkInterfaces', id);
  if (eni.requester) refuse('AuthFailure', `You do not have permission to access the specified resource ${id}.`);
  return eni;
}

export function checkUnattached(eni: NetworkInterface): void {
  if (statusOf(eni) === 'in-use') refuse('InvalidNetworkInterface.InUse', `Interface: [${eni.id}] in use.`);
}

function attachmentNotFound(id: string | undefined): never {
  return refuse('InvalidAttachmentID.NotFound', `The attachment ID '${id}' does not exist`);
}

export const interfaceActions = {
  CreateNetworkInterface: action(
    [
      'SubnetId!',
      ...INTERFACE_FIELDS,
      'EnablePrimaryIpv6',
      'ConnectionTrackingSpecification',
      'ClientToken',
      'TagSpecifications',
    ],
    (cloud, input) => {
      const eni = createOnce(cloud, 'networkInterfaces', input, () => {
        const subnet = find(cloud, 'subnets', input.SubnetId);
        cloud.checkRegionalQuota(() => all(cloud, 'networkInterfaces').length, 5000, 'NetworkInterfaceLimitExceeded');
        const tags = tagsOnCreate('networkInterfaces', input);
        return addInterface(cloud, subnet, {
          ...readInterfaceRequest(cloud, subnet, { ...input, PrimaryIpv6: input.EnablePrimaryIpv6 }),
          connectionTracking: input.ConnectionTrackingSpecification,
          tags,
        });
      });
      return { NetworkInterface: render(cloud, eni), ClientToken: input.ClientToken };
    },
  ),

  DescribeNetworkInterfaces: action([...LISTING, 'NetworkInterfaceIds'], (cloud, input) => {
    const page = list(cloud, 'networkInterfaces', input, {
      ids: input.NetworkInterfaceIds,
      filters: {
        'vpc-id': (eni) => eni.vpcId,
        'subnet-id': (eni) => eni.subnetId,
        'availability-zone': (eni) => eni.zone,
        'group-id': (eni) => eni.groupIds,
        'interface-type': (eni) => eni.type,
        'requester-id': (eni) => eni.requester,
        'requester-managed': (eni) => eni.requester !== undefined,
        'private-ip-address': (eni) => eni.privateIp,
        'addresses.private-ip-address': (eni) => [eni.privateIp, ...eni.secondaryIps],
        'ipv6-addresses.ipv6-address': (eni) => eni.ipv6Addresses ?? [],
        'association.allocation-id': (eni) => eni.allocationId,
        'association.public-ip': (eni) => eni.publicIp,
        'attachment.attachment-id': (eni) => eni.attachment?.id,
        'attachment.instance-id': (eni) => eni.attachment?.instanceId,
        description: (eni) => eni.description,
        status: statusOf,
      },
    });
    return { NetworkInterfaces: page.items.map((eni) => render(cloud, eni)), NextToken: page.token };
  }),

  ModifyNetworkInterfaceAttribute: action(
    [
      'NetworkInterfaceId!',
      'Groups',
      'Description',
      'SourceDestCheck',
      'Attachment',
      'EnablePrimaryIpv6',
      'ConnectionTrackingSpecification',
    ],
    (cloud, { NetworkInterfaceId, ...attributes }) => {
      const eni = findOwnInterface(cloud, NetworkInterfaceId);
      const { Groups, Description, SourceDestCheck, Attachment } = attributes;
      checkOneAttribute(attributes);
      if (Groups) eni.groupIds = groupsForInterface(cloud, follow(cloud, 'vpcs', eni.vpcId), Groups);
      if (attributes.EnablePrimaryIpv6 === false && eni.hasPrimaryIpv6)
        badValue('A primary IPv6 address cannot be disabled.');
      if (attributes.EnablePrimaryIpv6 && !eni.ipv6Addresses?.length) badValue(`${eni.id} has no IPv6 address.`);
      if (attributes.EnablePrimaryIpv6) eni.hasPrimaryIpv6 = true;
      if (Description) eni.description = Description.Value ?? '';
      if (SourceDestCheck) eni.sourceDestCheck = need(SourceDestCheck.Value, 'SourceDestCheck.Value');
      eni.connectionTracking = attributes.ConnectionTrackingSpecification ?? eni.connectionTracking;
      if (Attachment) {
        if (!eni.attachment || eni.attachment.id !== Attachment.AttachmentId)
          attachmentNotFound(Attachment.AttachmentId);
        eni.attachment.deleteOnTermination = need(Attachment.DeleteOnTermination, 'DeleteOnTermination');
      }
    },
  ),

  DeleteNetworkInterface: action(['NetworkInterfaceId!'], (cloud, input) => {
    checkUnattached(find(cloud, 'networkInterfaces', input.NetworkInterfaceId));
    removeInterface(cloud, input.NetworkInterfaceId);
  }),

  AttachNetworkInterface: action(
    ['NetworkInterfaceId!', 'InstanceId!', 'DeviceIndex!'],
    (cloud, { NetworkInterfaceId, InstanceId, DeviceIndex }) => {
      const eni = find(cloud, 'networkInterfaces', NetworkInterfaceId);
      const instance = find(cloud, 'instances', InstanceId);
      checkUnattached(eni);
      checkSteady(instance);
      if (eni.zone !== instance.zone) {
        badCombination(
          'You may not attach a network interface to an instance if they are not in the same availability zone',
        );
      }
      const attached = interfacesOf(cloud, instance);
      if (attached.some(({ attachment }) => attachment?.deviceIndex === DeviceIndex)) {
        badValue(`Instance '${InstanceId}' already has an interface attached at device index '${DeviceIndex}'.`);
      }
      checkInterfacesFit(instance.type, [...addressCountsOf(cloud, instance), 1 + eni.secondaryIps.length]);
      return {
        AttachmentId: attachInterface(cloud, eni, instance, { deviceIndex: DeviceIndex, deleteOnTermination: false }),
      };
    },
  ),

  DetachNetworkInterface: action(['AttachmentId!', 'Force'], (cloud, input) => {
    const eni =
      all(cloud, 'networkInterfaces').find(({ attachment }) => attachment?.id === input.AttachmentId) ??
      attachmentNotFound(input.AttachmentId);
    if (eni.attachment?.deviceIndex === 0) {
      refuse('OperationNotPermitted', 'The network interface at device index 0 cannot be detached.');
    }
    detachInterface(cloud, eni);
  }),

  AssignPrivateIpAddresses: action(
    ['NetworkInterfaceId!', 'PrivateIpAddresses', 'SecondaryPrivateIpAddressCount'],
    (cloud, input) => {
      const eni = findOwnInterface(cloud, input.NetworkInterfaceId);
      const subnet = follow(cloud, 'subnets', eni.subnetId);
      const asked =
        input.PrivateIpAddresses ??
        pickAddresses(subnet, need(input.SecondaryPrivateIpAddressCount, 'PrivateIpAddresses'));
      const added = without(asked, ...eni.secondaryIps);
      checkAddressesFree(subnet, added);
      const instance = lookup(cloud.state.instances, eni.attachment?.instanceId);
      if (instance) checkInterfacesFit(instance.type, [1 + eni.secondaryIps.length + added.length]);
      for (const address of added) subnet.leases[address] = eni.id;
      eni.secondaryIps.push(...added);
      return {
        NetworkInterfaceId: eni.id,
        AssignedPrivateIpAddresses: asked.map((PrivateIpAddress) => ({ PrivateIpAddress })),
      };
    },
  ),

  AssignIpv6Addresses: action(['NetworkInterfaceId!', 'Ipv6Addresses', 'Ipv6AddressCount'], (cloud, input) => {
    const eni = findOwnInterface(cloud, input.NetworkInterfaceId);
    const subnet = follow(cloud, 'subnets', eni.subnetId);
    const { ipv6Cidr } = subnet;
    const added =
      input.Ipv6Addresses ?? pickIpv6Addresses(cloud, subnet, need(input.Ipv6AddressCount, 'Ipv6AddressCount'));
    for (const address of added)
      if (!ipv6Cidr || !isAddress(address) || !containsAddress(ipv6Cidr, address))
        badValue(`Address ${address} does not fall within the subnet's address range`);
    const type = cloud.state.instances[String(eni.attachment?.instanceId)]?.type;
    if (type) checkInterfacesFit(type, [(eni.ipv6Addresses?.length ?? 0) + added.length]);
    eni.ipv6Addresses = [...(eni.ipv6Addresses ?? []), ...added];
    return { NetworkInterfaceId: eni.id, AssignedIpv6Addresses: added };
  }),

  UnassignIpv6Addresses: action(
    ['NetworkInterfaceId!', 'Ipv6Addresses!'],
    (cloud, { NetworkInterfaceId, Ipv6Addresses = [] }) => {
      const eni = findOwnInterface(cloud, NetworkInterfaceId);
      const { ipv6Addresses = [], hasPrimaryIpv6 } = eni;
      for (const address of Ipv6Addresses)
        if (ipv6Addresses.indexOf(address) < (hasPrimaryIpv6 ? 1 : 0))
          badValue(`${address} is primary, or not assigned to ${eni.id}`);
      eni.ipv6Addresses = without(ipv6Addresses, ...Ipv6Addresses);
    },
  ),

  UnassignPrivateIpAddresses: action(
    ['NetworkInterfaceId!', 'PrivateIpAddresses!'],
    (cloud, { NetworkInterfaceId, PrivateIpAddresses = [] }) => {
      const eni = findOwnInterface(cloud, NetworkInterfaceId);
      if (without(PrivateIpAddresses, ...eni.secondaryIps).length > 0) {
        badValue(`Some of the specified addresses are not assigned to interface ${eni.id}`);
      }
      for (const address of PrivateIpAddresses) delete follow(cloud, 'subnets', eni.subnetId).leases[address];
      eni.secondaryIps = without(eni.secondaryIps, ...PrivateIpAddresses);
    },
  ),
} satisfies Actions<Ec2.EC2>;
