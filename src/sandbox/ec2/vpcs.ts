import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action } from '../action.js';
import { isIpv6 } from '../cidr.js';
import type { Cloud } from '../cloud.js';
import { toPairs } from '../data.js';
import { badValue, unsupported } from '../errors.js';
import { compileFilters } from '../filters.js';
import { associationsOf, blocksOf, ipv6Associations, networkBlock, newIpv6Block, renderIpv4 } from './blocks.js';
import { removeFlowLogsOf } from './flow-logs.js';
import { LISTING, list, pageOf } from './listing.js';
import { all, checkOneAttribute, dependencyViolation, find, follow, insert, inVpc } from './resources.js';
import { addRouteTable } from './route-tables.js';
import { addRule, EVERYTHING } from './rules.js';
import { addSecurityGroup, removeSecurityGroup } from './security-groups.js';
import type { DhcpOptions, Vpc } from './state.js';
import { tagsOnCreate } from './tags.js';

/** The set that AWS gives every new VPC of the region. */
const REGIONAL_DHCP_OPTIONS = 'dopt-0a1b2c3d';

function regionalOptions({ state: { region } }: Cloud): DhcpOptions {
  const domain = region === 'us-east-1' ? 'ec2.internal' : `${region}.compute.internal`;
  const values = { 'domain-name': [domain], 'domain-name-servers': ['AmazonProvidedDNS'] };
  return { id: REGIONAL_DHCP_OPTIONS, values, tags: {} };
}

const renderDhcpOptions = ({ id, values }: DhcpOptions): Ec2.DhcpOptions => ({
  DhcpOptionsId: id,
  DhcpConfigurations: Object.entries(values).map(([Key, texts]) => ({
    Key,
    Values: texts.map((Value) => ({ Value })),
  })),
});

function render(cloud: Cloud, vpc: Vpc): Ec2.Vpc {
  return {
    VpcId: vpc.id,
    OwnerId: cloud.state.account,
    State: 'available',
    IsDefault: false,
    InstanceTenancy: vpc.tenancy,
    CidrBlock: vpc.cidr,
    CidrBlockAssociationSet: associationsOf(vpc).flatMap((one) => (isIpv6(one.cidr) ? [] : [renderIpv4(one)])),
    DhcpOptionsId: vpc.dhcpOptionsId ?? REGIONAL_DHCP_OPTIONS,
    Ipv6CidrBlockAssociationSet: ipv6Associations(vpc),
    Tags: toPairs(vpc.tags),
  };
}

export const vpcActions = {
  CreateVpc: action(
    ['CidrBlock!', 'InstanceTenancy', 'AmazonProvidedIpv6CidrBlock', 'TagSpecifications'],
    (cloud, input) => {
      cloud.checkRegionalQuota(() => all(cloud, 'vpcs').length, 5, 'VpcLimitExceeded');
      const vpc = insert(cloud, 'vpcs', {
        cidr: networkBlock(input.CidrBlock, 'InvalidVpc.Range'),
        tags: tagsOnCreate('vpcs', input),
        ipv6Cidr: input.AmazonProvidedIpv6CidrBlock ? newIpv6Block(cloud) : undefined,
        tenancy: input.InstanceTenancy ?? 'default',
        dnsSupport: true,
        dnsHostnames: false,
        mainRouteTableId: '',
        defaultGroupId: '',
      });
      const table = addRouteTable(cloud, vpc, {});
      table.mainAssociationId = cloud.newId('rtbassoc');
      vpc.mainRouteTableId = table.id;
      const group = addSecurityGroup(cloud, vpc, {
        name: 'default',
        description: 'default VPC security group',
        tags: {},
      });
      addRule(cloud, group, false, { ...EVERYTHING, peer: group.id });
      vpc.defaultGroupId = group.id;
      return { Vpc: render(cloud, vpc) };
    },
  ),

  DescribeVpcs: action([...LISTING, 'VpcIds'], (cloud, input) => {
    const page = list(cloud, 'vpcs', input, {
      ids: input.VpcIds,
      filters: {
        cidr: (vpc) => vpc.cidr,
        'cidr-block-association.cidr-block': blocksOf,
        'is-default': () => false,
        'owner-id': () => cloud.state.account,
        state: () => 'available',
      },
    });
    return { Vpcs: page.items.map((vpc) => render(cloud, vpc)), NextToken: page.token };
  }),

  DescribeVpcAttribute: action(
    ['VpcId!', 'Attribute!'],
    (cloud, { VpcId, Attribute }): Ec2.DescribeVpcAttributeResult => {
      const vpc = find(cloud, 'vpcs', VpcId);
      if (Attribute === 'enableDnsSupport') return { VpcId, EnableDnsSupport: { Value: vpc.dnsSupport } };
      if (Attribute === 'enableDnsHostnames') return { VpcId, EnableDnsHostnames: { Value: vpc.dnsHostnames } };
      return unsupported(`the VPC attribute ${Attribute}`);
    },
  ),

  ModifyVpcAttribute: action(
    ['VpcId!', 'EnableDnsSupport', 'EnableDnsHostnames'],
    (cloud, { VpcId, ...attributes }) => {
      const vpc = find(cloud, 'vpcs', VpcId);
      checkOneAttribute(attributes);
      if (attributes.EnableDnsHostnames?.Value && !vpc.dnsSupport) {
        badValue('DNS hostnames need DNS support to be enabled.');
      }
      vpc.dnsSupport = attributes.EnableDnsSupport?.Value ?? vpc.dnsSupport;
      vpc.dnsHostnames = attributes.EnableDnsHostnames?.Value ?? vpc.dnsHostnames;
    },
  ),

  DeleteVpc: action(['VpcId!'], (cloud, { VpcId }) => {
    const vpc = find(cloud, 'vpcs', VpcId);
    const kinds = [
      'subnets',
      'routeTables',
      'securityGroups',
      'networkAcls',
      'egressOnlyGateways',
      'vpcEndpoints',
    ] as const;
    const inside = kinds.flatMap((kind) => inVpc(cloud, kind, VpcId));
    const builtIn = [vpc.mainRouteTableId, vpc.defaultGroupId];
    if (vpc.internetGatewayId || inside.some(({ id }) => !builtIn.includes(id))) {
      dependencyViolation('vpcs', VpcId);
    }
    removeSecurityGroup(cloud, follow(cloud, 'securityGroups', vpc.defaultGroupId));
    delete cloud.state.routeTables[vpc.mainRouteTableId];
    removeFlowLogsOf(cloud, VpcId);
    delete cloud.state.vpcs[VpcId];
  }),

  CreateDhcpOptions: action(['DhcpConfigurations!'], (cloud, input) => {
    const values = Object.fromEntries(input.DhcpConfigurations.map(({ Key, Values = [] }) => [Key, Values]));
    return { DhcpOptions: renderDhcpOptions(insert(cloud, 'dhcpOptions', { values, tags: {} })) };
  }),

  AssociateDhcpOptions: action(['DhcpOptionsId!', 'VpcId!'], (cloud, { DhcpOptionsId, VpcId }) => {
    // `default` stands for no options at all.
    const id = DhcpOptionsId === 'default' ? DhcpOptionsId : find(cloud, 'dhcpOptions', DhcpOptionsId).id;
    find(cloud, 'vpcs', VpcId).dhcpOptionsId = id;
  }),

  DescribeDhcpOptions: action(LISTING, (cloud, input) => {
    const passes = compileFilters<DhcpOptions>(input.Filters, { 'dhcp-options-id': ({ id }) => id });
    const sets = [regionalOptions(cloud), ...all(cloud, 'dhcpOptions')].filter(passes);
    const page = pageOf(cloud, sets, ({ id }) => id, input);
    return { DhcpOptions: page.items.map(renderDhcpOptions), NextToken: page.token };
  }),
} satisfies Actions<Ec2.EC2>;
