import { Account } from '../support/account.js';
import { Stack } from '../support/stack.js';
import { dropped, ec2, filter, flowLogsOf, site, tag, vpcs, watch } from './ec2.js';
import { testErasure } from './harness.js';

const aclsIn = (sandbox, name, id) => ec2(sandbox, 'DescribeNetworkAcls', { Filters: filter(name, id) }).NetworkAcls;
const tableWithId = (sandbox, id) => ec2(sandbox, 'DescribeRouteTables', { RouteTableIds: [id] }).RouteTables[0];
const via = (transitGateway) => ({ transitGateway });
const DENY = { RuleNumber: 10, RuleAction: 'deny', Egress: false, Protocol: '-1', CidrBlock: '203.0.113.0/24' };

function describeVpc(sandbox, VpcId) {
  const Filters = filter('vpc-id', VpcId);
  return {
    ...ec2(sandbox, 'DescribeVpcs', { VpcIds: [VpcId] }).Vpcs[0],
    ...ec2(sandbox, 'DescribeVpcAttribute', { VpcId, Attribute: 'enableDnsSupport' }),
    ...ec2(sandbox, 'DescribeVpcAttribute', { VpcId, Attribute: 'enableDnsHostnames' }),
    FlowLogs: flowLogsOf(sandbox, VpcId),
    Acls: aclsIn(sandbox, 'vpc-id', VpcId).map(({ Entries }) => Entries),
    Groups: ec2(sandbox, 'DescribeSecurityGroups', { Filters }).SecurityGroups.map((one) => one.IpPermissionsEgress),
    Routes: ec2(sandbox, 'DescribeRouteTables', { Filters })
      .RouteTables.flatMap(({ Routes }) => Routes)
      .filter(({ GatewayId }) => GatewayId !== 'local'),
  };
}

const vpc = {
  address: 'Vpc/own',
  stack: Stack.named('shop').with('ElasticIp/other'),
  furnish(sandbox) {
    const born = { CidrBlock: '10.0.0.0/16', InstanceTenancy: 'dedicated', AmazonProvidedIpv6CidrBlock: true };
    const { VpcId } = ec2(sandbox, 'CreateVpc', born).Vpc;
    const { mainRouteTableId: RouteTableId, defaultGroupId: GroupId } = sandbox.state.vpcs[VpcId];
    const DhcpConfigurations = [{ Key: 'domain-name-servers', Values: ['10.9.0.2'] }];
    const { DhcpOptionsId } = ec2(sandbox, 'CreateDhcpOptions', { DhcpConfigurations }).DhcpOptions;
    ec2(sandbox, 'AssociateDhcpOptions', { VpcId, DhcpOptionsId });
    ec2(sandbox, 'AssociateVpcCidrBlock', { VpcId, CidrBlock: '100.64.0.0/16' });
    ec2(sandbox, 'ModifyVpcAttribute', { VpcId, EnableDnsSupport: { Value: false } });
    ec2(sandbox, 'CreateNetworkAclEntry', { NetworkAclId: aclsIn(sandbox, 'vpc-id', VpcId)[0].NetworkAclId, ...DENY });
    ec2(sandbox, 'CreateRoute', { RouteTableId, DestinationCidrBlock: '10.9.0.0/16', TransitGatewayId: 'tgw-01' });
    const IpPermissions = [{ IpProtocol: '-1', IpRanges: [{ CidrIp: '0.0.0.0/0' }] }];
    ec2(sandbox, 'RevokeSecurityGroupEgress', { GroupId, IpPermissions });
    watch(sandbox, 'VPC', VpcId);
    tag(sandbox, VpcId);
    return this.stack.with('Vpc/own', { cidr: '10.0.0.0/16', dnsHostnames: false, lifecycle: { adopt: VpcId } });
  },
  describe: describeVpc,
  renewed: /AssociationId /,
  shown: [
    dropped(/^CidrBlockAssociationSet/, 'its second range, 100.64.0.0/16'),
    dropped(/^Ipv6CidrBlockAssociationSet/, 'its IPv6 range'),
    dropped(/^DhcpOptionsId/, 'the DHCP options dopt-'),
    dropped(/^EnableDnsSupport/, "its opting out of AWS's DNS server"),
    dropped(/^FlowLogs/, 'the flow log fl-'),
    [/^Acls/, /exposure.*the entries of its default network ACL/],
    dropped(/^Groups/, 'the edits to its default security group'),
    dropped(/^Routes/, "its main table's route to 10.9.0.0/16"),
  ],
  edits: {
    cidr: { to: '10.2.0.0/16', changes: /CidrBlock = 10\./ },
    secondaryCidrs: { to: ['10.3.0.0/16'], changes: /^CidrBlockAssociationSet/ },
    ipv6: { to: false, changes: /^Ipv6CidrBlockAssociationSet|Ipv6CidrBlock = ::|^Acls.*(32768|deny|Egress|Protocol)/ },
    flowLogs: { to: { to: 'arn:aws:s3:::own' }, changes: /^FlowLogs/ },
  },
};

const vpcWithAcl = {
  title: 'a VPC with a network ACL',
  address: 'Vpc/main',
  stack: vpcs,
  furnish: (sandbox, VpcId) => void ec2(sandbox, 'CreateNetworkAcl', { VpcId }),
  describe: describeVpc,
  edits: {
    dnsHostnames: { to: false, changes: /^EnableDnsHostnames/ },
    '--replace': { stack: (stack) => stack, refused: /still used by network ACL acl-/ },
  },
};

const internetGateway = {
  address: 'InternetGateway/main',
  stack: vpcs.with('InternetGateway/main'),
  furnish: (sandbox, id) => void tag(sandbox, id),
  describe: (sandbox, id) => ec2(sandbox, 'DescribeInternetGateways', { InternetGatewayIds: [id] }).InternetGateways[0],
  edits: { vpc: { to: 'other', changes: /VpcId/ } },
};

const subnet = {
  address: 'Subnet/a',
  stack: vpcs.with('RouteTable/own').with('Subnet/a', { cidr: '10.0.1.0/24', zone: 'us-east-1a' }),
  furnish(sandbox, SubnetId, idOf) {
    const VpcId = idOf('Vpc/main');
    sandbox.hooks.addIpv6(VpcId);
    for (const attribute of [
      { AssignIpv6AddressOnCreation: { Value: true } },
      { EnableDns64: { Value: true } },
      { PrivateDnsHostnameTypeOnLaunch: 'resource-name' },
    ])
      ec2(sandbox, 'ModifySubnetAttribute', { SubnetId, ...attribute });
    const [{ NetworkAclAssociationId: AssociationId }] = aclsIn(sandbox, 'vpc-id', VpcId)[0].Associations;
    const { NetworkAclId } = ec2(sandbox, 'CreateNetworkAcl', { VpcId }).NetworkAcl;
    ec2(sandbox, 'ReplaceNetworkAclAssociation', { AssociationId, NetworkAclId });
    watch(sandbox, 'Subnet', SubnetId);
    tag(sandbox, SubnetId);
  },
  describe: (sandbox, id) => ({
    ...ec2(sandbox, 'DescribeSubnets', { SubnetIds: [id] }).Subnets[0],
    FlowLogs: flowLogsOf(sandbox, id),
    Acl: aclsIn(sandbox, 'association.subnet-id', id)[0].NetworkAclId,
    Table: sandbox.state.subnets[id].routeTable?.id,
  }),
  shown: [
    dropped(/^Ipv6CidrBlockAssociationSet/, 'its IPv6 range'),
    dropped(/^AssignIpv6AddressOnCreation/, 'IPv6 addresses for new interfaces'),
    dropped(/^EnableDns64/, 'DNS64'),
    dropped(/^PrivateDnsNameOptionsOnLaunch/, 'its host name options'),
    dropped(/^FlowLogs/, 'the flow log fl-'),
    [/^Acl /, /exposure.*the network ACL acl-/],
  ],
  edits: {
    cidr: { to: '10.0.2.0/24', changes: /^CidrBlock/ },
    zone: { to: 'us-east-1b', changes: /^AvailabilityZone/ },
    routeTable: { to: 'own', changes: /^Table/ },
    publicIps: { to: true, changes: /^MapPublicIpOnLaunch/ },
    ipv6: [{ to: 7, changes: /^Ipv6Cidr/, shown: [dropped(/^AssignIpv6/, 'IPv6 addresses for new interfaces')] }],
    assignIpv6: { to: false, changes: /^AssignIpv6/ },
    networkAcl: {
      stack: (stack) => stack.with('NetworkAcl/own').with('Subnet/a', { networkAcl: 'own' }),
      changes: /^Acl /,
    },
    vpc: {
      stack: (stack) => stack.with('Subnet/a', { vpc: 'other', cidr: '10.1.1.0/24' }),
      changes: /^(VpcId|CidrBlock)/,
    },
  },
};

const routeTable = {
  address: 'RouteTable/own',
  stack: vpcs.with('RouteTable/own', { routes: [{ to: '10.8.0.0/16', via: via('tgw-01') }] }),
  async furnish(sandbox, RouteTableId, idOf) {
    const ServiceName = 'com.amazonaws.us-east-1.s3';
    ec2(sandbox, 'CreateVpcEndpoint', { VpcId: idOf('Vpc/main'), ServiceName, RouteTableIds: [RouteTableId] });
    ec2(sandbox, 'CreateRoute', { RouteTableId, DestinationPrefixListId: 'pl-02cd2c6b', TransitGatewayId: 'tgw-01' });
    ec2(sandbox, 'EnableVgwRoutePropagation', { RouteTableId, GatewayId: 'vgw-01' });
    tag(sandbox, RouteTableId);
    const routes = [{ to: '100.96.1.0/24', via: via('tgw-02') }];
    await new Account(sandbox).apply(
      Stack.named('cluster').with('RouteSet/pods', { table: RouteTableId, within: '100.96.0.0/11', routes }),
    );
  },
  describe: tableWithId,
  shown: [
    dropped(/^Routes\[pl-63/, 'the route to pl-63a5400a'),
    dropped(/^Routes\[pl-02/, 'the route to pl-02cd2c6b'),
    dropped(/^PropagatingVgws/, 'route propagation from vgw-01'),
    dropped(/^Routes\[100.96/, 'the routes within 100.96.0.0/11, which the stack "cluster" keeps in it'),
  ],
  edits: {
    routes: { to: [{ to: '10.7.0.0/16', via: via('tgw-01') }], changes: /^Routes\[10\.[78]/ },
    vpc: { to: 'other', changes: /^(VpcId|Routes\[10\.[01]\.)/ },
  },
};

const theirTable = (sandbox, VpcId) => ec2(sandbox, 'CreateRouteTable', { VpcId }).RouteTable.RouteTableId;

const routeSet = {
  address: 'RouteSet/pods',
  tables: [],
  stack: vpcs,
  async furnish(sandbox, _, idOf) {
    this.tables = [1, 2].map(() => theirTable(sandbox, idOf('Vpc/main')));
    const [table] = this.tables;
    ec2(sandbox, 'CreateRoute', {
      RouteTableId: table,
      DestinationCidrBlock: '100.65.0.0/24',
      TransitGatewayId: 'tgw-03',
    });
    ec2(sandbox, 'EnableVgwRoutePropagation', { RouteTableId: table, GatewayId: 'vgw-01' });
    tag(sandbox, table);
    const routes = [{ to: '100.64.1.0/24', via: via('tgw-01') }];
    const stack = vpcs.with('RouteSet/pods', { table, within: '100.64.0.0/16', routes });
    await new Account(sandbox).apply(stack);
    return stack;
  },
  describe: (sandbox) =>
    routeSet.tables
      .map((id) => tableWithId(sandbox, id))
      .map(({ Routes, ...rest }) => ({
        ...rest,
        Routes: Routes.map((route) => ({ ...route, In: rest.RouteTableId })),
      })),
  edits: {
    table: {
      stack: (stack) => stack.with('RouteSet/pods', { table: routeSet.tables[1] }),
      changes: /Routes\[100.64.1/,
    },
    within: { to: '100.64.0.0/15', shown: [[/Routes\[100.65/, /The route to 100.65.0.0.24 lies within/]] },
    routes: { to: [{ to: '100.64.2.0/24', via: via('tgw-01') }], changes: /Routes\[100.64/ },
    vpc: { to: 'main' },
  },
};

const natGateway = {
  address: 'NatGateway/out',
  stack: site.with('ElasticIp/first').with('ElasticIp/second'),
  furnish(sandbox, _, idOf) {
    const input = { SubnetId: idOf('Subnet/a'), AllocationId: idOf('ElasticIp/first') };
    const { NatGateway } = ec2(sandbox, 'CreateNatGateway', { ...input, SecondaryPrivateIpAddresses: ['10.0.1.9'] });
    const adopt = NatGateway.NatGatewayId;
    tag(sandbox, adopt);
    return this.stack.with('NatGateway/out', { subnet: 'a', elasticIp: 'first', lifecycle: { adopt } });
  },
  describe(sandbox, id) {
    const [{ NatGatewayAddresses, ...found }] = ec2(sandbox, 'DescribeNatGateways', {
      NatGatewayIds: [id],
    }).NatGateways;
    const [Primary, ...Secondary] = NatGatewayAddresses;
    return { ...found, Primary, Secondary };
  },
  renewed: /^Primary.PrivateIp/,
  shown: [dropped(/^Secondary/, 'the address 10.0.1.9')],
  edits: {
    subnet: { to: 'b', changes: /^SubnetId/ },
    elasticIp: { to: 'second', changes: /^Primary.(AllocationId|PublicIp)/ },
    vpc: { to: 'main' },
  },
};

testErasure('networks', [vpc, vpcWithAcl, internetGateway, subnet, routeTable, routeSet, natGateway]);
