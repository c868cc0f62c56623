import { ec2, filter, site, tag } from './ec2.js';
import { testErasure } from './harness.js';

const furnish = (sandbox, id) => void tag(sandbox, id);
const moved = { to: 'other', changes: /VpcId/ };

const egressOnlyGateway = {
  address: 'EgressOnlyGateway/out',
  stack: site.with('EgressOnlyGateway/out'),
  furnish,
  describe: (sandbox, id) => ec2(sandbox, 'DescribeEgressOnlyInternetGateways', { EgressOnlyInternetGatewayIds: [id] }),
  edits: { vpc: moved },
};

const networkAcl = {
  address: 'NetworkAcl/edge',
  stack: site.with('NetworkAcl/edge', { ingress: [{ allow: '10.0.0.0/8' }], egress: [{ allow: '10.0.0.0/8' }] }),
  furnish,
  describe: (sandbox, id) =>
    ec2(sandbox, 'DescribeNetworkAcls', { Filters: filter('network-acl-id', id) }).NetworkAcls[0],
  edits: {
    ingress: { to: [{ allow: '10.0.0.0/9' }], changes: /CidrBlock = 10/ },
    egress: { to: [{ allow: '10.0.0.0/9' }], changes: /CidrBlock = 10/ },
    vpc: moved,
  },
};

const describeEndpoint = (sandbox, id) =>
  ec2(sandbox, 'DescribeVpcEndpoints', { VpcEndpointIds: [id] }).VpcEndpoints[0];
const policy = [{ actions: 's3:GetObject', resources: '*' }];

const interfaceEndpoint = {
  title: 'an interface endpoint',
  address: 'VpcEndpoint/s3',
  stack: site
    .with('Vpc/main', { ipv6: true })
    .with('Subnet/a', { ipv6: 1 })
    .with('SecurityGroup/own')
    .with('VpcEndpoint/s3', { service: 's3', subnets: 'a', allowFrom: '10.0.0.0/16', policy }),
  furnish,
  describe: describeEndpoint,
  edits: {
    service: { to: 'sts', changes: /^(ServiceName|DnsOptions)/ },
    subnets: { to: 'b', changes: /^SubnetIds/ },
    allowFrom: { to: '10.0.0.0/8' },
    ports: { to: [443, 80] },
    securityGroups: { to: 'own', changes: /^Groups/ },
    privateDns: { to: false, changes: /PrivateDns/ },
    ipAddressType: { to: 'dualstack', changes: /^IpAddressType/ },
    policy: { to: undefined, changes: /^PolicyDocument/ },
    vpc: { to: 'main' },
  },
};

const gatewayEndpoint = {
  title: 'a gateway endpoint',
  address: 'VpcEndpoint/s3',
  stack: site
    .with('RouteTable/a')
    .with('RouteTable/b')
    .with('VpcEndpoint/s3', { service: 's3', routeTables: 'a', policy }),
  furnish,
  describe: describeEndpoint,
  edits: { routeTables: { to: 'b', changes: /^RouteTableIds/ }, type: { to: 'gateway' } },
};

const role = (name) => `arn:aws:iam::123456789012:role/${name}`;
const describeLog = (sandbox, id) => ec2(sandbox, 'DescribeFlowLogs', { FlowLogIds: [id] }).FlowLogs[0];

const logInFiles = {
  title: 'a flow log in S3',
  address: 'FlowLog/all',
  stack: site.with('FlowLog/all', { of: 'Subnet/a', to: 'arn:aws:s3:::audit' }),
  furnish,
  describe: describeLog,
  edits: {
    of: { to: 'Vpc/main', changes: /^ResourceId/ },
    to: { to: 'arn:aws:s3:::audit/shop', changes: /^LogDestination / },
    traffic: { to: 'reject', changes: /^TrafficType/ },
    interval: { to: 60, changes: /^MaxAggregationInterval/ },
    format: { to: ['srcaddr'], changes: /^LogFormat/ },
    fileFormat: { to: 'parquet', changes: /FileFormat/ },
    hivePartitions: { to: true, changes: /Hive/ },
    hourlyPartitions: { to: true, changes: /PerHour/ },
  },
};

const logInStream = {
  title: 'a flow log in Firehose',
  address: 'FlowLog/all',
  stack: site.with('FlowLog/all', {
    of: 'Subnet/a',
    to: 'arn:aws:firehose:us-east-1:210987654321:deliverystream/all',
    role: role('a'),
  }),
  furnish,
  describe: describeLog,
  edits: {
    role: { to: role('b'), changes: /^DeliverLogsPermissionArn/ },
    crossAccountRole: { to: role('b'), changes: /^DeliverCrossAccountRole/ },
  },
};

testErasure('network-parts', [
  egressOnlyGateway,
  networkAcl,
  interfaceEndpoint,
  gatewayEndpoint,
  logInFiles,
  logInStream,
]);
