import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action } from '../action.js';
import { addressCount, canonicalCidr, containsBlock, overlaps } from '../cidr.js';
import type { Cloud } from '../cloud.js';
import { toPairs } from '../data.js';
import { refuse } from '../errors.js';
import { blocksOf, ipv6Associations, networkBlock } from './blocks.js';
import { LISTING, list } from './listing.js';
import { checkOneAttribute, dependencyViolation, find, insert, inVpc } from './resources.js';
import type { Subnet } from './state.js';
import { tagsOnCreate } from './tags.js';
import { checkZone, zoneId } from './zones.js';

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
    Ipv6CidrBlockAssociationSet: ipv6Associations(subnet.id, subnet.ipv6Cidr),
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
      const ipv6Cidr = input.Ipv6CidrBlock && canonicalCidr(input.Ipv6CidrBlock);
      if (input.Ipv6CidrBlock && !(ipv6Cidr && vpc.ipv6Cidr && containsBlock(vpc.ipv6Cidr, ipv6Cidr))) {
        refuse('InvalidSubnet.Range', `The IPv6 CIDR '${input.Ipv6CidrBlock}' is invalid.`);
      }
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
      const { MapPublicIpOnLaunch, PrivateDnsHostnameTypeOnLaunch: HostnameType } = attributes;
      if (MapPublicIpOnLaunch) subnet.publicIpOnLaunch = MapPublicIpOnLaunch.Value ?? false;
      if (HostnameType) subnet.attributes = { ...subnet.attributes, PrivateDnsNameOptionsOnLaunch: { HostnameType } };
      for (const flag of ['AssignIpv6AddressOnCreation', 'EnableDns64'] as const)
        if (attributes[flag]) subnet.attributes = { ...subnet.attributes, [flag]: attributes[flag].Value ?? false };
    },
  ),

  DeleteSubnet: action(['SubnetId!'], (cloud, { SubnetId }) => {
    if (Object.keys(find(cloud, 'subnets', SubnetId).leases).length > 0) dependencyViolation('subnets', SubnetId);
    delete cloud.state.subnets[SubnetId];
  }),
} satisfies Actions<Ec2.EC2>;
