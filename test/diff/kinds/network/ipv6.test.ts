import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { changesOf } from '../../../support/account.js';
import { reaches } from '../../../support/traffic.js';
import { service, withoutMarkers } from '../dns/fixtures.js';
import { bare, machinesIn, POOL, scaleTo, TEMPLATE } from '../pools/fixtures.js';
import { actionsOf, loseReplies, machine, pathsOf, running, site } from './fixtures.js';

const test = suite('IPv6 on machines and load balancers');

const APP = 'Instance/app';
const withRanges = (stack, subnets = ['a', 'b']) =>
  subnets.reduce((all, name, ipv6) => all.with(`Subnet/${name}`, { ipv6 }), stack.with('Vpc/main', { ipv6: true }));
const dual = withRanges(site);

const addressesOf = ({ sandbox }, { id } = Object.values(sandbox.state.instances)[0]) =>
  Object.values(sandbox.state.networkInterfaces).find(({ attachment }) => attachment?.instanceId === id)
    .ipv6Addresses ?? [];

test('a machine gets its range, its addresses and its way out in one apply, and gives them back in another', async () => {
  const online = dual
    .with('EgressOnlyGateway/out')
    .with('RouteTable/inner', { routes: [{ to: '::/0', via: { egressOnlyGateway: 'out' } }] })
    .with(APP, { ipv6Addresses: 2 });
  const account = await running(site);
  const id = await account.idOf(site, APP);
  const { plan } = await account.apply(online);
  assert.equal(pathsOf(plan.access.gained), [`${APP} → internet all all`]);
  assert.is(addressesOf(account).length, 2);

  const offline = site.with(APP, { ipv6Addresses: 0 });
  assert.ok(changesOf(await account.plan(offline)).includes(`update ${APP} address-change`));
  await account.apply(offline, { allow: ['address-change', 'downtime'] });
  assert.equal([await account.idOf(site, APP), addressesOf(account)], [id, []]);
});

test('a lost reply leaves no address too many', async () => {
  const account = await running(dual);
  loseReplies(account, /^AssignIpv6Addresses$/);
  await account.apply(dual.with(APP, { ipv6Addresses: 1 }), { retries: true });
  assert.is(addressesOf(account).length, 1);
});

test('a primary address comes in place, outlasts the others, and goes only with the machine', async () => {
  const account = await running(dual);
  const fixed = (spec) => dual.with(APP, { primaryIpv6: true, ...spec });
  const applied = await account.apply(fixed({ ipv6Addresses: 2 }));
  assert.equal(actionsOf(applied), ['AssignIpv6Addresses', 'ModifyNetworkInterfaceAttribute']);
  const [primary] = addressesOf(account);
  await account.apply(fixed({ ipv6Addresses: 1 }), { allow: ['address-change'] });
  assert.equal(addressesOf(account), [primary]);
  assert.match(changesOf(await account.plan(fixed({ primaryIpv6: false })))[0], `replace ${APP}`);
});

test('addresses that AWS would not give are refused', async () => {
  const account = await running(dual);
  for (const [stack, cause] of [
    [site.with(APP, { ipv6Addresses: 1 }), 'Subnet/a has no IPv6 range'],
    [dual.with(APP, { primaryIpv6: true }), 'no IPv6 address to fix'],
    [dual.with(APP, { ipv6Addresses: 9 }), 'A t3.micro takes 2'],
  ])
    assert.match(await account.refusal(stack), cause);
});

test("a pool's template asks for addresses only once its subnets have them", async () => {
  const account = await running(bare);
  const asking = (stack) => stack.with(TEMPLATE, { ipv6Addresses: 1 });
  assert.match(await account.refusal(asking(withRanges(bare, ['a']))), 'Subnet/b has no IPv6 range');
  const actions = actionsOf(await account.apply(asking(withRanges(bare))));
  assert.ok(actions.lastIndexOf('AssociateSubnetCidrBlock') < actions.indexOf('CreateLaunchTemplateVersion'));
  scaleTo(account, 3, POOL);
  assert.is(addressesOf(account, machinesIn(account).at(-1)).length, 1);
});

const FRONT = 'LoadBalancer/front';
const CLIENT = '2a00:1450::7';
const dualStack = withRanges(service, ['public-a', 'public-b'])
  .with('RouteTable/public', { routes: ['0.0.0.0/0', '::/0'].map((to) => ({ to, via: { internetGateway: 'main' } })) })
  .with(FRONT, { ipAddressType: 'dualstack', allowFrom: ['0.0.0.0/0', '::/0'] });

test('a service turns dual-stack in one apply, and gets its AAAA record only once that leads somewhere', async () => {
  const account = await running(service);
  const { sandbox } = account;
  const hasRecord = () => withoutMarkers(account).some((line) => line.includes('AAAA'));
  const stopWatching = sandbox.intercept((call, proceed) => {
    const reply = proceed();
    if (call.write && hasRecord()) assert.ok(reaches(sandbox, { client: CLIENT }), call.action);
    return reply;
  });
  const { plan } = await account.apply(dualStack, { allow: ['exposure'] });
  assert.equal(
    plan.changes.filter(({ action }) => action === 'replace'),
    [],
  );
  assert.ok(hasRecord());
  stopWatching();
  await account.apply(service, { allow: ['address-change'] });
  assert.not.ok(hasRecord());
});

const GROUP = 'TargetGroup/app';
const PRIMARY = { ipv6Addresses: 1, primaryIpv6: true };
const overIpv6 = dualStack.with(GROUP, { ipAddressType: 'ipv6' }).with(APP, PRIMARY);

test('a service goes from no IPv6 to IPv6 targets in one apply, and loses no request', async () => {
  const account = await running(service);
  await account.apply(overIpv6, { allow: ['exposure'] });
  const groups = Object.values(account.sandbox.state.targetGroups);
  assert.equal(
    groups.map(({ ipAddressType }) => ipAddressType),
    ['ipv6'],
  );
  assert.ok(reaches(account.sandbox, { client: CLIENT }));

  assert.match(await account.refusal(service), 'It still sends to IPv6 targets');
  const byAddress = overIpv6.with(GROUP, { targetType: 'ip', targets: addressesOf(account) });
  await account.apply(byAddress);
  assert.ok(reaches(account.sandbox, { client: CLIENT, target: addressesOf(account)[0] }));
});

test('a target, a pool or a load balancer that does not fit an IPv6 group is refused', async () => {
  const account = await running(service);
  const pooled = overIpv6
    .with(TEMPLATE, { ...machine, securityGroups: 'app' })
    .with(POOL, { launchTemplate: 'web', subnets: 'public-a', size: 1, targetGroups: 'app' });
  const groupless = { type: 'network', securityGroups: [] };
  for (const [stack, cause] of [
    [overIpv6.with(APP, { primaryIpv6: undefined }), 'Instance/app has no primary IPv6 address'],
    [overIpv6.with(FRONT, { ipAddressType: 'ipv4' }), 'TargetGroup/app has IPv6 targets'],
    [overIpv6.with(GROUP, { targetType: 'ip', targets: '10.0.0.9' }), '10.0.0.9 cannot be a target of an IPv6 group'],
    [overIpv6.with(GROUP, { protocol: 'tcp' }).with(FRONT, groupless), "only to a load balancer's security group"],
    [pooled, 'Its template gives no primary IPv6 address'],
  ])
    assert.match(await account.refusal(stack), cause);
});

test.run();
