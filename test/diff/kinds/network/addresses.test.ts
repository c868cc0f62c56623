import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { changesOf } from '../../../support/account.js';
import { network, Stack } from '../../../support/stack.js';
import {
  actionsOf,
  allow,
  applyWithCrashes,
  assertOrder,
  database,
  ec2,
  failing,
  machine,
  running,
  single,
  site,
  statusOf,
} from '../machines/fixtures.js';

const test = suite('addresses and interfaces');

const addressed = single.with('ElasticIp/app').with('Instance/app', { elasticIp: 'app' });
const vip = (spec) => site.with('NetworkInterface/vip', { subnet: 'public-a', ...spec });

test('an address whose association failed is used by the next apply', async () => {
  const account = await running(single);
  const heal = failing(account, 'AssociateAddress');
  await account.attempt(addressed);
  heal();
  assert.equal(actionsOf(await account.apply(addressed)), ['AssociateAddress']);
  assert.is(ec2(account, 'DescribeAddresses').Addresses.length, 1);
});

test('an address is kept if the next cannot be allocated', async () => {
  const account = await running(addressed);
  failing(account, 'AllocateAddress', 'AddressLimitExceeded');
  const next = single.with('ElasticIp/next').with('Instance/app', { elasticIp: 'next' });
  assert.equal(actionsOf(await account.attempt(next, { allow })), []);
});

test('an address is disassociated before it is released', async () => {
  const applied = await applyWithCrashes(await running(addressed), single);
  assert.equal(actionsOf(applied), ['DisassociateAddress', 'ReleaseAddress']);
});

test('two instances swap their addresses', async () => {
  const pair = (first, second) =>
    addressed
      .with('ElasticIp/other')
      .with('Instance/app', { elasticIp: first })
      .with('Instance/other', { ...machine, elasticIp: second });
  const account = await running(pair('app', 'other'));
  await applyWithCrashes(account, pair('other', 'app'));
  const status = await statusOf(account, pair('other', 'app'));
  assert.is(status['ElasticIp/app'].usedBy, status['Instance/other'].id);
  assert.match(await account.refusal(pair('app', 'app'), { allow }), 'uses ElasticIp/app too');
});

test('an address is neither taken from a stranger nor released under one', async () => {
  const account = await running(database);
  const status = await statusOf(account, database);
  const subnet = status['Subnet/public-a'].id;
  const guest = Stack.named('guest').with('Instance/app', { ...machine, subnet });
  assert.match(
    await account.refusal(guest.with('Instance/app', { elasticIp: status['ElasticIp/db'].id })),
    "not this stack's",
  );

  const lender = Stack.named('lender').with('ElasticIp/spare');
  await account.apply(lender);
  await account.apply(guest.with('Instance/app', { elasticIp: await account.idOf(lender, 'ElasticIp/spare') }));
  assert.match(await account.refusal(lender, { destroy: true, allow }), 'still used by instance');
});

test("a network load balancer's addresses are released once its interfaces have gone", async () => {
  const stack = network
    .with('ElasticIp/a')
    .with('ElasticIp/b')
    .with('TargetGroup/web', { protocol: 'tcp', port: 80 })
    .with('LoadBalancer/web', {
      type: 'network',
      scheme: 'internet-facing',
      subnets: ['a', 'b'].map((zone) => ({ subnet: `public-${zone}`, elasticIp: zone })),
      listeners: [{ port: 80, protocol: 'tcp', forward: 'web' }],
      allowFrom: '0.0.0.0/0',
    });
  const account = await running(stack);
  for (const one of [...(await account.crashesOf(network, { allow })), account.copy()]) {
    await one.apply(network, { allow });
    assert.equal(ec2(one, 'DescribeAddresses').Addresses, []);
  }
  assertOrder(await account.destroy(stack), 'DeleteLoadBalancer', 'ReleaseAddress', 'ReleaseAddress');
});

test('an interface keeps its primary address while the others change', async () => {
  const account = await running(vip({ secondaryIps: ['10.1.0.101', '10.1.0.102'] }));
  const before = (await statusOf(account, vip()))['NetworkInterface/vip'];
  const secondaryIps = ['10.1.0.102', '10.1.0.103'];
  const { plan } = await applyWithCrashes(account, vip({ secondaryIps }));
  assert.equal(changesOf(plan), ['update NetworkInterface/vip address-change']);
  assert.equal((await statusOf(account, vip()))['NetworkInterface/vip'], { ...before, secondaryIps });
});

test('a private address moves from an instance to an interface, and between interfaces', async () => {
  const account = await running(single.with('Instance/app', { privateIp: '10.1.0.50' }));
  for (const stack of [
    vip({ privateIp: '10.1.0.50' }),
    site.with('NetworkInterface/other', { subnet: 'public-a', privateIp: '10.1.0.60', secondaryIps: ['10.1.0.50'] }),
    single.with('Instance/app', { privateIp: '10.1.0.50' }),
  ]) {
    await account.apply(stack, { allow });
    assert.match(JSON.stringify(await statusOf(account, stack)), '10.1.0.50');
  }
});

test('a second interface is attached, moved and deleted while its instances run', async () => {
  const on = (owner) =>
    ['app', 'other'].reduce(
      (stack, name) =>
        stack.with(`Instance/${name}`, {
          ...machine,
          ...(name === owner && { subnet: undefined, networkInterfaces: [{ subnet: 'public-a' }, 'vip'] }),
        }),
      vip(),
    );
  const account = await running(on());
  assert.equal(actionsOf(await account.apply(on('app'))), ['AttachNetworkInterface']);
  assert.match(await account.refusal(on('other')), '--allow downtime:Instance/app');
  assert.equal(actionsOf(await applyWithCrashes(account, on('other'))), [
    'DetachNetworkInterface',
    'AttachNetworkInterface',
  ]);
  assert.equal(actionsOf(await account.apply(on().without('NetworkInterface/vip'), { allow })), [
    'DetachNetworkInterface',
    'DeleteNetworkInterface',
  ]);
});

test('one private address on two interfaces of a machine is refused', async () => {
  const account = await running(network);
  const place = { subnet: 'public-a', privateIp: '10.0.0.9' };
  const spec = { image: 'ami-12c6146b', type: 't3.micro', networkInterfaces: [place, place] };
  assert.match(await account.refusal(network.with('Instance/app', spec)), 'Instance/app wants 10.0.0.9 too');
});

test.run();
