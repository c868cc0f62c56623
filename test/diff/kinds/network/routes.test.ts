import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { succeeded } from '../../../../src/model/progress.js';
import { Account, changesOf } from '../../../support/account.js';
import { Stack } from '../../../support/stack.js';
import {
  actionsOf,
  allow,
  applyWithCrashes,
  assertOrder,
  cluster,
  ec2,
  failing,
  instancesIn,
  platform,
  privateNetwork,
  routesIn,
  running,
  single,
  statusOf,
} from '../machines/fixtures.js';

const test = suite('routes');

const TO = '192.168.0.0/16';
const routed = (via, stack = single) => stack.with('RouteTable/inner', { routes: via ? [{ to: TO, via }] : [] });

async function targetOf(account, stack, to = TO, table = 'RouteTable/inner') {
  const status = await statusOf(account, stack);
  const via = routesIn(account, status[table].id)[to];
  return Object.keys(status).find((address) => status[address].id === via) ?? via;
}

for (const [name, stack, around] of [
  ['a private network', privateNetwork, []],
  ['a cluster', cluster, [platform]],
]) {
  test(`${name} converges in one apply and is destroyed without a trace`, async () => {
    const account = await running(...around);
    const before = account.sandbox.inventory();
    assert.equal((await account.apply(stack)).plan.warnings, []);
    await account.destroy(stack);
    assert.equal(account.sandbox.inventory(), before);
  });
}

test('a machine in a private subnet boots once its way out is there', async () => {
  const applied = await new Account().apply(privateNetwork);
  assertOrder(applied, 'CreateRoute', 'CreateRoute', 'RunInstances');
});

test('each change of target is one ReplaceRoute', async () => {
  const stack = privateNetwork
    .with('Instance/worker', { sourceDestCheck: false })
    .with('NetworkInterface/spare', { subnet: 'public-a', sourceDestCheck: false });
  const account = await running(routed({ internetGateway: 'main' }, stack));
  for (const via of [
    { natGateway: 'main' },
    { instance: 'worker' },
    { networkInterface: 'spare' },
    { transitGateway: 'tgw-0123456789abcdef0' },
    { peeringConnection: 'pcx-0123456789abcdef0' },
    { internetGateway: 'main' },
  ])
    assert.equal(actionsOf(await account.apply(routed(via, stack))), ['ReplaceRoute']);
});

test('a route whose instance was terminated is repointed or removed', async () => {
  const stack = routed({ instance: 'app' });
  const account = await running(stack);
  ec2(account, 'TerminateInstances', { InstanceIds: [instancesIn(account)[0].InstanceId] });
  account.sandbox.advance(60);
  assert.is(await targetOf(account, stack), 'blackhole');
  assert.equal(actionsOf(await account.copy().apply(routed().without('Instance/app'))), ['DeleteRoute']);
  await account.apply(stack);
  assert.is(await targetOf(account, stack), 'Instance/app');
});

test('a route moves to the successor before its instance goes', async () => {
  const stack = routed({ instance: 'app' });
  const applied = await applyWithCrashes(
    await running(stack),
    stack.with('Instance/app', { keyName: 'ops' }),
    async (one) => assert.is(await targetOf(one, stack), 'Instance/app'),
  );
  assertOrder(applied, 'RunInstances', 'ModifyInstanceAttribute', 'ReplaceRoute', 'TerminateInstances');
});

for (const [name, networkInterfaces] of [
  ['two interfaces', [{ subnet: 'public-a' }, { subnet: 'public-a' }]],
  ['a second interface of its own', [{ subnet: 'public-a' }, 'vip']],
  ['a primary interface of its own', ['vip', { subnet: 'public-a' }]],
]) {
  test(`a route through an instance with ${name} takes the primary, with its check off`, async () => {
    const machines = single
      .with('NetworkInterface/vip', { subnet: 'public-a' })
      .with('Instance/app', { subnet: undefined, networkInterfaces });
    const stack = routed({ instance: 'app' }, machines);
    for (const account of [await running(machines), await running()]) {
      assert.equal((await account.apply(stack)).plan.warnings, []);
      assert.is(await targetOf(account, stack), 'Instance/app');
      assert.is(instancesIn(account)[0].SourceDestCheck, false);
      await account.apply(stack, { allow, replace: ['Instance/app'] });
      assert.is(await targetOf(account, stack), 'Instance/app');
    }
  });
}

test("a check that is left on, or on someone else's instance, is a warning", async () => {
  const account = await running(single);
  const status = await statusOf(account, single);
  const guest = Stack.named('guest', { vpc: status['Vpc/main'].id });
  for (const stack of [
    routed({ instance: 'app' }).with('Instance/app', { sourceDestCheck: true }),
    routed({ instance: status['Instance/app'].providerId }, guest),
  ]) {
    const applied = await account.apply(stack);
    assert.match(applied.plan.warnings.join(), 'source/destination check on');
    assert.equal(actionsOf(applied), ['CreateRouteTable', 'CreateRoute']);
  }
});

test('a route that comes and goes in reads is made once, and "already exists" is done', async () => {
  const account = await running(routed());
  const stack = routed({ internetGateway: 'main' });
  await account.apply(stack);
  let reads = 0;
  const steady = account.sandbox.intercept(async (call, proceed) => {
    const reply = await proceed();
    const isPlanning = !account.sandbox.calls.some(({ error }) => error === 'RouteAlreadyExists');
    if (call.action !== 'DescribeRouteTables' || !(isPlanning || reads++ % 2 === 0)) return reply;
    const RouteTables = reply.RouteTables.map((table) => ({
      ...table,
      Routes: table.Routes.filter((route) => route.DestinationCidrBlock !== TO),
    }));
    return { ...reply, RouteTables };
  });
  const { outcome, writes } = await account.attempt(stack, { retries: true });
  steady();
  assert.ok(succeeded(outcome));
  assert.equal(
    writes.map(({ error }) => error),
    ['RouteAlreadyExists'],
  );
});

test("a gateway endpoint's route is no drift, and one made by hand is", async () => {
  const account = await running(routed());
  const RouteTableId = await account.idOf(routed(), 'RouteTable/inner');
  const VpcId = await account.idOf(routed(), 'Vpc/main');
  ec2(account, 'CreateVpcEndpoint', {
    VpcId,
    ServiceName: 'com.amazonaws.us-east-1.s3',
    RouteTableIds: [RouteTableId],
  });
  ec2(account, 'CreateRoute', { RouteTableId, DestinationCidrBlock: TO, TransitGatewayId: 'tgw-0123456789abcdef0' });
  assert.equal(
    (await account.copy().apply(routed().with('RouteTable/inner', { lifecycle: { ignore: ['routes'] } }))).calls,
    [],
  );
  assert.equal(actionsOf(await account.apply(routed())), ['DeleteRoute']);
});

const secondSubnet = privateNetwork.with('Subnet/public-b', {
  cidr: '10.2.1.0/24',
  zone: 'us-east-1b',
  routeTable: 'public',
});

for (const [name, spec, order, hazards] of [
  [
    'another address serves before the old one goes',
    { elasticIp: undefined },
    ['CreateNatGateway', 'ReplaceRoute', 'DeleteNatGateway'],
    '',
  ],
  [
    'the same address follows the old one',
    { subnet: 'public-b' },
    ['DeleteNatGateway', 'CreateNatGateway', 'ReplaceRoute'],
    ' downtime',
  ],
]) {
  test(`a NAT gateway with ${name}`, async () => {
    const next = secondSubnet.with('NatGateway/main', spec);
    const applied = await applyWithCrashes(await running(secondSubnet), next, async (one) =>
      assert.is(await targetOf(one, next, '0.0.0.0/0', 'RouteTable/private'), 'NatGateway/main'),
    );
    assertOrder(applied, ...order);
    assert.ok(changesOf(applied.plan).includes(`replace NatGateway/main${hazards}`));
  });
}

test('a RouteSet follows its nodes, and touches nothing outside its range', async () => {
  const account = await running(platform, cluster);
  const RouteTableId = await account.idOf(platform, 'RouteTable/private');
  for (const DestinationCidrBlock of ['100.96.9.0/24', '100.64.0.0/10'])
    ec2(account, 'CreateRoute', { RouteTableId, DestinationCidrBlock, TransitGatewayId: 'tgw-0123456789abcdef0' });
  const next = cluster
    .without('Instance/node-b')
    .with('Instance/node-a', { keyName: 'ops' })
    .with('RouteSet/pods', { routes: cluster.spec('RouteSet/pods').routes.slice(0, 2) });
  await applyWithCrashes(account, next, async (one) => {
    const routes = routesIn(one, RouteTableId);
    assert.equal(Object.keys(routes).sort(), ['0.0.0.0/0', '100.64.0.0/10', '100.96.0.0/24', '100.96.1.0/24']);
    assert.is(routes['100.96.1.0/24'], await one.idOf(next, 'Instance/node-a'));
  });
});

test("a RouteSet's range can widen, is no drift for the table's owner, and is nobody else's", async () => {
  const account = await running(platform, cluster);
  assert.equal(
    actionsOf(await applyWithCrashes(account, cluster.with('RouteSet/pods', { within: '100.96.0.0/11' }))),
    [],
  );
  assert.equal((await account.plan(platform)).steps, []);
  const rival = Stack.named('rival').with('RouteSet/pods', {
    table: { tags: { tier: 'private' } },
    within: '100.97.0.0/16',
  });
  assert.match(await account.refusal(rival), 'the stack "cluster" owns 100.96.0.0/11');
});

test('a RouteSet takes several routes via one gateway', async () => {
  const account = await running(platform);
  const via = { internetGateway: await account.idOf(platform, 'InternetGateway/main') };
  const routes = ['100.96.1.0/24', '100.96.2.0/24'].map((to) => ({ to, via }));
  const stack = Stack.named('guest').with('RouteSet/pods', { ...cluster.spec('RouteSet/pods'), routes });
  assert.equal(actionsOf(await account.apply(stack)), ['CreateRoute', 'CreateRoute']);
});

test("a NAT gateway's address is released though it still names the gateway's interface", async () => {
  const account = await running(privateNetwork);
  const heal = failing(account, 'ReleaseAddress', 'InvalidNetworkInterfaceID.NotFound');
  await account.destroy(privateNetwork, {
    retries: true,
    onProgress: ({ detail }) => /retrying/.test(detail) && heal(),
  });
  assert.equal(ec2(account, 'DescribeAddresses').Addresses, []);
});

test.run();
