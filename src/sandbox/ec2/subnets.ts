/** Subnets, and the zones that they lie in. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, need } from '../action.js';
import { addressCount, containsBlock, overlaps } from '../cidr.js';
import type { Cloud } from '../cloud.js';
import { toPairs } from '../data.js';
import { badValue, refuse } from '../errors.js';
import { compileFilters } from '../filters.js';
import { subnetIpv6Block } from './block-associations.js';
import { blocksOf, ipv6Associations, networkBlock } from './blocks.js';
import { removeFlowLogsOf } from './flow-logs.js';
import { LISTING, list } from './listing.js';
import { checkOneAttribute, dependencyViolation, find, insert, inVpc } from './resources.js';
import type { Subnet } from './state.js';
import { tagsOnCreate } from './tags.js';

export function checkZone(cloud: Cloud, name: string | undefined): string {
  const zone = need(name, 'availabilityZone');
  if (!cloud.zones.includes(zone)) {
    badValue(`Value (${zone}) for parameter availabilityZone is invalid. The zones are: ${cloud.zones.join(', ')}.`);
  }
  return zone;
}

/** Such as `use1-az1` for us-east-1a. */
function zoneId(cloud: Cloud, zone: string): string {
  const region = cloud.state.region.replace(/-([a-z])[a-z]*-/, '$1');
  return `${region}-az${cloud.zones.indexOf(zone) + 1}`;
}

const RESERVED_ADDRESSES = 5;

export function freeAddressCount(subnet: Subnet): number {
  return addressCount(subnet.cidr) - RESERVED_ADDRESSES - Object.keys(subnet.leases).length;
}

function render(cloud: Cloud, subnet: Subnet): Ec2.Subnet {
  return {
    SubnetId: subnet.id,
    SubnetArn: cloud.arn('ec2', `subnet/${subnet.id}`),
    VpcId: subnet.vpcId,
    OwnerId: cloud.state.account,
    State: 'available',
    CidrBlock: subnet.cidr,
    Ipv6CidrBlockAssociationSet: ipv6Associations(subnet),
    AvailabilityZone: subnet.zone,
    AvailabilityZoneId: zoneId(cloud, subnet.zone),
    AvailableIpAddressCount: freeAddressCount(subnet),
    DefaultForAz: false,
    MapPublicIpOnLaunch: subnet.publicIpOnLaunch,
    AssignIpv6AddressOnCreation: false,
    EnableDns64: false,
    PrivateDnsNameOptionsOnLaunch: { HostnameType: 'ip-name' },
    ...subnet.attributes,
    Tags: toPairs(subnet.tags),
  };
}

export const subnetActions = {
  CreateSubnet: action(
    ['VpcId!', 'CidrBlock!', 'Ipv6CidrBlock', 'AvailabilityZone', 'TagSpecifications'],
    (cloud, input) => {
      const vpc = find(cloud, 'vpcs', input.VpcId);
      const cidr = networkBlock(input.CidrBlock, 'InvalidSubnet.Range');
      if (!blocksOf(vpc).some((block) => containsBlock(block, cidr)))
        refuse('InvalidSubnet.Range', `The CIDR '${cidr}' is invalid.`);
      const ipv6Cidr = input.Ipv6CidrBlock && subnetIpv6Block(cloud, vpc, input.Ipv6CidrBlock);
      const siblings = inVpc(cloud, 'subnets', vpc.id);
      if (siblings.some((sibling) => overlaps(sibling.cidr, cidr))) {
        refuse('InvalidSubnet.Conflict', `The CIDR '${cidr}' conflicts with another subnet`);
      }
      if (siblings.length >= 200) refuse('SubnetLimitExceeded', 'The maximum number of subnets has been reached.');
      const subnet = insert(cloud, 'subnets', {
        vpcId: vpc.id,
        cidr,
        ipv6Cidr,
        zone: checkZone(cloud, input.AvailabilityZone ?? cloud.zones[0]),
        publicIpOnLaunch: false,
        leases: {},
        tags: tagsOnCreate('subnets', input),
      });
      return { Subnet: render(cloud, subnet) };
    },
  ),

  DescribeSubnets: action([...LISTING, 'SubnetIds'], (cloud, input) => {
    const page = list(cloud, 'subnets', input, {
      ids: input.SubnetIds,
      filters: {
        'vpc-id': (subnet) => subnet.vpcId,
        'cidr-block': (subnet) => subnet.cidr,
        'availability-zone': (subnet) => subnet.zone,
        'default-for-az': () => false,
        state: () => 'available',
      },
    });
    return { Subnets: page.items.map((subnet) => render(cloud, subnet)), NextToken: page.token };
  }),

  ModifySubnetAttribute: action(
    [
      'SubnetId!',
      'MapPublicIpOnLaunch',
      'AssignIpv6AddressOnCreation',
      'EnableDns64',
      'PrivateDnsHostnameTypeOnLaunch',
    ],
    (cloud, { SubnetId, ...attributes }) => {
      const subnet = find(cloud, 'subnets', SubnetId);
      checkOneAttribute(attributes);
      if ((attributes.AssignIpv6AddressOnCreation?.Value || attributes.EnableDns64?.Value) && !subnet.ipv6Cidr)
        badValue(`The subnet ${SubnetId} has no IPv6 CIDR block.`);
      const { MapPublicIpOnLaunch, PrivateDnsHostnameTypeOnLaunch: HostnameType } = attributes;
      if (MapPublicIpOnLaunch) subnet.publicIpOnLaunch = MapPublicIpOnLaunch.Value ?? false;
      if (HostnameType) subnet.attributes = { ...subnet.attributes, PrivateDnsNameOptionsOnLaunch: { HostnameType } };
      for (const flag of ['AssignIpv6AddressOnCreation', 'EnableDns64'] as const)
        if (attributes[flag]) subnet.attributes = { ...subnet.attributes, [flag]: attributes[flag].Value ?? false };
    },
  ),

  DeleteSubnet: action(['SubnetId!'], (cloud, { SubnetId }) => {
    if (Object.keys(find(cloud, 'subnets', SubnetId).leases).length > 0) dependencyViolation('subnets', SubnetId);
    removeFlowLogsOf(cloud, SubnetId);
    delete cloud.state.subnets[SubnetId];
  }),

  DescribeAvailabilityZones: action(
    ['Filters', 'ZoneNames', 'AllAvailabilityZones'],
    (cloud, input): Ec2.DescribeAvailabilityZonesResult => {
      const passes = compileFilters<string>(input.Filters, {
        'zone-name': (zone) => zone,
        'zone-id': (zone) => zoneId(cloud, zone),
        'zone-type': () => 'availability-zone',
        'region-name': () => cloud.state.region,
        'opt-in-status': () => 'opt-in-not-required',
        state: () => 'available',
      });
      const zones = input.ZoneNames?.length ? input.ZoneNames.map((zone) => checkZone(cloud, zone)) : cloud.zones;
      return {
        AvailabilityZones: zones.filter(passes).map((zone) => ({
          ZoneName: zone,
          ZoneId: zoneId(cloud, zone),
          ZoneType: 'availability-zone',
          RegionName: cloud.state.region,
          OptInStatus: 'opt-in-not-required',
          State: 'available',
        })),
      };
    },
  ),
} satisfies Actions<Ec2.EC2>;
