import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { ec2 } from '../diff/kinds/network/fixtures.js';
import { Account } from '../support/account.js';
import { Stack } from '../support/stack.js';
import { assertCovered } from './coverage.js';
import { FEATURES } from './vpc.features.js';

const test = suite('port of terraform-aws-vpc');

const RANGE = '10.0.0.0/16';
const ZONES = [...'abc'];
const TABLE_OF_TIER = {
  apps: 'private',
  edge: 'public',
  data: 'private',
  cache: 'private',
  reports: 'private',
  sealed: 'sealed',
};

const subnets = Object.entries(TABLE_OF_TIER).flatMap(([tier, routeTable], row) =>
  ZONES.map((zone, column) => [
    `Subnet/${tier}-${zone}`,
    {
      cidr: `10.0.${4 * row + column}.0/24`,
      zone: `us-east-1${zone}`,
      routeTable,
      tags: { tier, ...(tier === 'data' && { Name: `Orders ${zone}` }) },
    },
  ]),
);

const onlyFromHere = (actions) => [
  { effect: 'deny', actions, resources: '*', conditions: { StringNotEquals: { 'aws:SourceVpc': 'Vpc/main' } } },
];

const endpoint = (service, more = {}) => ({
  service,
  subnets: { tags: { tier: 'apps' } },
  privateDns: true,
  securityGroups: 'endpoints',
  tags: { use: 'endpoint' },
  ...more,
});

const flowLogs = { to: '/network/flows', role: 'arn:aws:iam::123456789012:role/flows', interval: 60 };

const { documents } = subnets
  .reduce(
    (stack, [address, spec]) => stack.with(address, spec),
    Stack.named('campus', { vpc: 'main', tags: { team: 'platform' }, environments: { dev: {}, prod: {} } }),
  )
  .with('Vpc/main', { cidr: RANGE, dnsHostnames: true, flowLogs })
  .with('InternetGateway/main')
  .with('NatGateway/out', { subnet: 'edge-a' })
  .with('RouteTable/public', { routes: [{ to: '0.0.0.0/0', via: { internetGateway: 'main' } }] })
  .with('RouteTable/private', { routes: [{ to: '0.0.0.0/0', via: { natGateway: 'out' } }] })
  .with('RouteTable/sealed')
  .with('SecurityGroup/endpoints', { ingress: [{ ports: 443, from: RANGE }] })
  .with('SecurityGroup/postgres', { ingress: [{ ports: 5432, from: RANGE }] })
  .with('VpcEndpoint/s3', endpoint('s3'))
  .with('VpcEndpoint/dynamodb', {
    service: 'dynamodb',
    routeTables: ['public', 'private', 'sealed'],
    policy: onlyFromHere('dynamodb:*'),
  })
  .with(
    'VpcEndpoint/ecs',
    endpoint('ecs', {
      subnets: ZONES.map((zone, index) => ({ subnet: `apps-${zone}`, privateIp: `10.0.${index}.10` })),
    }),
  )
  .with('VpcEndpoint/registry', endpoint('ecr.api', { policy: onlyFromHere('*') }))
  .with('VpcEndpoint/images', endpoint('ecr.dkr', { policy: onlyFromHere('*') }))
  .with('VpcEndpoint/rds', endpoint('rds', { securityGroups: ['endpoints', 'postgres'] }));

const metadata = { name: 'telemetry', environments: ['prod'] };
const switchedOff = { apiVersion: 'trueup/v1', kind: 'VpcEndpoint', metadata, spec: endpoint('ecs-telemetry') };
const port = new Stack([...documents, switchedOff]).in('dev');

test('applies and plans clean, with each endpoint in its place', async () => {
  const account = await Account.running(port);
  const placesOf = ({ ServiceName, SubnetIds = [], RouteTableIds = [], Groups = [] }) =>
    [ServiceName.replace('com.amazonaws.us-east-1.', ''), SubnetIds.length, RouteTableIds.length, Groups.length].join(
      ' ',
    );
  assert.equal(ec2(account, 'DescribeVpcEndpoints').VpcEndpoints.map(placesOf).sort(), [
    'dynamodb 0 3 0',
    'ecr.api 3 0 1',
    'ecr.dkr 3 0 1',
    'ecs 3 0 1',
    'rds 3 0 2',
    's3 3 0 1',
  ]);
  const addresses = ec2(account, 'DescribeNetworkInterfaces').NetworkInterfaces.map((one) => one.PrivateIpAddress);
  assert.equal(addresses.filter((address) => address.endsWith('.10')).sort(), ['10.0.0.10', '10.0.1.10', '10.0.2.10']);
  assert.equal(
    ec2(account, 'DescribeFlowLogs').FlowLogs.map((log) => log.MaxAggregationInterval),
    [60],
  );
});

test('gives every field that its list of features names', () => assertCovered(FEATURES, port));

test.run();
