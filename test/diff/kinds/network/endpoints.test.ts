import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { HAZARDS } from '../../../../src/model/plan.js';
import { tracePaths } from '../../../../src/workflows/graph.js';
import { changesOf } from '../../../support/account.js';
import { sampleOf } from '../../../support/sample.js';
import { actionsOf, ec2, loseReplies, pathsOf, running, site } from './fixtures.js';

const test = suite('VPC endpoints');

const ANY = { allow: HAZARDS };
const FIREWALL = { service: 'com.amazonaws.vpce.us-east-1.vpce-svc-0123456789abcdef0', type: 'gateway-load-balancer' };
const sts = (more = {}, stack = site) =>
  stack.with('VpcEndpoint/sts', { service: 'sts', subnets: ['a', 'b'], allowFrom: 'app', ...more });
const s3 = (more = {}, stack = site) => stack.with('VpcEndpoint/s3', { service: 's3', routeTables: 'inner', ...more });
const endpointsIn = (account) => ec2(account, 'DescribeVpcEndpoints').VpcEndpoints;

test('an endpoint keeps its subnets when its lookup finds more in the same zones', async () => {
  const tagged = (stack, from) =>
    [...'abc'].reduce(
      (all, zone, index) =>
        all.with(`Subnet/${zone}${from}`, {
          cidr: `10.0.${from + index}.0/24`,
          zone: `us-east-1${zone}`,
          tags: { tier: 'api' },
        }),
      stack,
    );
  const three = tagged(sts({ subnets: { tags: { tier: 'api' } } }), 20);
  const account = await running(three);
  assert.equal(actionsOf(await account.apply(tagged(three, 10))), Array(3).fill('CreateSubnet'));
  assert.match(
    await account.refusal(tagged(sts({ subnets: ['a10', 'a20'] }, three), 10)),
    'already has a subnet in us-east-1a',
  );
});

test('an interface endpoint is a destination, for plans and in the graph, and never a source', async () => {
  const account = await running(site);
  const { plan } = await account.apply(sts());
  assert.equal(pathsOf(plan.access.gained), ['Instance/app → VpcEndpoint/sts tcp 443']);
  assert.equal(tracePaths(sts().load().desired).edges, [
    { from: 'Instance/app', to: 'VpcEndpoint/sts', label: 'tcp 443' },
  ]);
  const cut = await account.plan(sts().with('SecurityGroup/app', { egress: [] }));
  assert.equal(changesOf(cut), ['update SecurityGroup/app downtime']);
  await account.apply(sts({ allowFrom: undefined, securityGroups: 'app' }));
  await account.destroy(sts());
});

test("a gateway endpoint opens the way to its service's addresses, and its end is downtime", async () => {
  const account = await running(site);
  const { plan } = await account.apply(s3());
  assert.equal(
    pathsOf(plan.access.gained),
    ['52.216.0.0/15', '54.231.0.0/16'].map((to) => `Instance/app → ${to} all all`),
  );
  assert.ok(changesOf(await account.plan(site)).includes('delete VpcEndpoint/s3 downtime'));
});

test("a gateway endpoint is in a table's successor before the subnets are, and in the old one until they have left", async () => {
  const account = await running(s3());
  const [joined, first, second, left] = actionsOf(await account.apply(s3(), { replace: ['RouteTable/inner'] })).slice(
    1,
  );
  assert.equal(
    [joined, first, second, left],
    ['ModifyVpcEndpoint', ...Array(2).fill('ReplaceRouteTableAssociation'), 'ModifyVpcEndpoint'],
  );
  const { plan } = await account.apply(s3(), { ...ANY, replace: ['VpcEndpoint/s3'] });
  assert.equal(changesOf(plan), ['replace VpcEndpoint/s3 downtime']);
});

test('an endpoint follows a replaced subnet, wherever that is killed', async () => {
  const moved = sts().with('Subnet/b', { cidr: '10.0.2.0/25' });
  for (const crashed of sampleOf(await (await running(sts())).crashesOf(moved))) await crashed.apply(moved);
});

test('a fixed address, IPv6 and private DNS change in place, though replies are lost', async () => {
  const account = await running(sts());
  const [{ VpcEndpointId }] = endpointsIn(account);
  loseReplies(account, /^ModifyVpcEndpoint$/);
  const dual = site.with('Vpc/main', { ipv6: true }).with('Subnet/a', { ipv6: 1 }).with('Subnet/b', { ipv6: 2 });
  const subnets = ['a', { subnet: 'b', privateIp: '10.0.2.10' }];
  await account.apply(sts({ subnets, ipAddressType: 'dualstack', privateDns: false }, dual), { retries: true });
  assert.ok(Object.values(account.sandbox.state.networkInterfaces).some(({ privateIp }) => privateIp === '10.0.2.10'));
  await account.apply(sts(), { ...ANY, retries: true });
  assert.equal(
    endpointsIn(account).map((one) => one.VpcEndpointId),
    [VpcEndpointId],
  );
});

test("a policy can name the stack's VPC, and lifting it is exposure", async () => {
  const policy = [
    {
      actions: 's3:GetObject',
      resources: '*',
      principals: '123456789012',
      conditions: { StringEquals: { 'aws:SourceVpc': 'Vpc/main' } },
    },
  ];
  const account = await running(s3({ policy }));
  const [{ VpcId, PolicyDocument }] = endpointsIn(account);
  const [{ Condition, Principal }] = JSON.parse(PolicyDocument).Statement;
  assert.equal([Condition.StringEquals, Principal], [{ 'aws:SourceVpc': [VpcId] }, { AWS: ['123456789012'] }]);
  assert.equal(changesOf((await account.apply(s3(), ANY)).plan), ['update VpcEndpoint/s3 exposure']);
});

test("a route leads through a firewall's endpoint, which goes only after it", async () => {
  const routes = [{ to: '0.0.0.0/0', via: { vpcEndpoint: 'wall' } }];
  const walled = (subnets) =>
    site.with('VpcEndpoint/wall', { ...FIREWALL, subnets }).with('RouteTable/inner', { routes });
  const account = await running(site);
  const { plan } = await account.apply(walled('a'));
  assert.ok(plan.access.gained.length > 0 && plan.access.gained.every(({ unknown }) => unknown));
  assert.equal(actionsOf(await account.apply(walled('b'))), [
    'CreateVpcEndpoint',
    'ReplaceRoute',
    'DeleteVpcEndpoints',
  ]);
  assert.match(await account.refusal(walled(['a', 'b'])), 'exactly one subnet');
  await account.apply(site, ANY);
});

test('what AWS would refuse of an endpoint is refused first', async () => {
  const account = await running(site);
  account.sandbox.hooks.withdrawService('com.amazonaws.us-east-1.stz');
  account.sandbox.hooks.withdrawService('com.amazonaws.us-east-1.ecs', 'us-east-1b');
  const [VpcId, table] = await Promise.all(
    ['Vpc/main', 'RouteTable/inner'].map((address) => account.idOf(site, address)),
  );
  ec2(account, 'CreateVpcEndpoint', { VpcId, ServiceName: 'com.amazonaws.us-east-1.dynamodb', RouteTableIds: [table] });
  for (const [stack, message] of [
    [sts({ service: 'stz' }), 'sees no service com.amazonaws.us-east-1.stz'],
    [sts({ service: 'ecs' }), 'not offered in us-east-1b'],
    [sts({ service: 'dynamodb', privateDns: true }), 'has no private DNS name'],
    [sts({ ipAddressType: 'dualstack' }), 'Subnet/a has no IPv6 range'],
    [sts().with('Vpc/main', { dnsHostnames: false }), 'has dnsHostnames off'],
    [
      sts().with('VpcEndpoint/twin', { service: 'sts', subnets: 'a' }),
      'has the private name of com.amazonaws.us-east-1.sts too',
    ],
    [s3({ service: 'sts' }), 'no endpoint of the type gateway'],
    [s3({ service: 'dynamodb' }), /vpce-\w+ routes RouteTable\/inner to/],
    [
      s3().with('RouteTable/inner', { routes: [{ to: '0.0.0.0/0', via: { vpcEndpoint: 's3' } }] }),
      'No route can lead to',
    ],
  ])
    assert.match(await account.refusal(stack), message);
  assert.match(await account.refusal(site, { ...ANY, destroy: true }), 'still used by endpoint vpce-');
  assert.throws(() => s3({ subnets: 'a' }).load(), /type gateway has no subnets/);
});

test.run();
