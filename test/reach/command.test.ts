/** `trueup reach`, but for its flags, which test/cli/reach.test.ts has. */
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { renderReach } from '../../src/report/reach-text.js';
import { reachInSnapshot, reachLive } from '../../src/workflows/reach.js';
import { takeSnapshot } from '../../src/workflows/snapshot.js';
import { Account } from '../support/account.js';
import { jsonFile } from '../support/command.js';
import { defaultRoute, front, machine, neighbour, openShop, shop } from '../support/three-tiers.js';

const [APP, DB, FRONT] = ['AutoScalingGroup/app', 'Instance/db', 'LoadBalancer/front'];
const APP_TO_DB = { from: APP, to: DB, protocol: 'tcp', port: 5432 };

const ask = async (account, stack, query) => reachLive(await account.sessionInRole(stack), query);
const live = async (query) => ask(await openShop(), shop, query);
const planned = async (stack, query) => ask(await openShop(), stack, { ...query, planned: true });

const linesOf = ({ paths }) =>
  paths.map(({ from, to, protocol, ports, through }) => [from, '→', to, protocol, ports, through].join(' ').trim());
const stopsOf = ({ blocked }) => blocked.flatMap(({ hops }) => hops.filter(({ passes }) => passes === false));
const failureOf = (promise) =>
  promise.then(
    () => 'no failure',
    ({ message }) => message,
  );

/** The line of a field of a resource. */
function lineOf(stack, address, field) {
  const [kind, name] = address.split('/');
  const start = stack.text.search(new RegExp(`"kind": "${kind}",\\s+"metadata": {\\s+"name": "${name}"`));
  return stack.text.slice(0, stack.text.indexOf(`"${field}"`, start)).split('\n').length;
}

test('--to lists who can connect, and through what', async () => {
  assert.equal(linesOf(await live({ to: DB })), [`${APP} → ${DB} tcp 5432`]);
  assert.equal(linesOf(await live({ to: APP })), [`internet → ${APP} tcp 8080 ${FRONT}`, `${FRONT} → ${APP} tcp 8080`]);
});

test('--from lists what it can reach, and a port narrows a list', async () => {
  assert.equal(linesOf(await live({ from: APP })), [
    `${APP} → internet all all NatGateway/main`,
    `${APP} → ${DB} tcp 5432`,
    `${APP} → ${FRONT} tcp 80 NatGateway/main`,
  ]);
  assert.equal(linesOf(await live({ from: 'internet', protocol: 'tcp', port: 80 })), [`internet → ${FRONT} tcp 80`]);
});

test('each port is listed with the fewest ranges', async () => {
  const ingress = [
    { ports: 22, from: '10.0.0.0/16' },
    { ports: 5432, from: '10.0.3.0/24' },
  ];
  const lines = linesOf(await planned(shop.with('SecurityGroup/db', { ingress }), { to: DB }));
  assert.equal(lines.slice(0, 2), [`10.0.0.0/16 → ${DB} tcp 22`, `10.0.3.0/24 → ${DB} tcp 5432`]);
});

test('an open path names the rule that admits each port', async () => {
  const ingress = [22, 5432].map((ports) => ({ ports, from: 'app' }));
  const { reachable, paths, blocked } = await planned(shop.with('SecurityGroup/db', { ingress }), {
    from: APP,
    to: DB,
  });
  assert.equal([reachable, blocked], [true, []]);
  assert.equal(
    paths.map(({ hops }) => hops.at(-1)),
    [22, 5432].map((port) => ({ passes: true, text: `SecurityGroup/db admits tcp ${port} from SecurityGroup/app` })),
  );
});

test('a blocked path names the rule that would open it, with its line, and the ports that are open', async () => {
  const answer = await live({ ...APP_TO_DB, port: 5433 });
  assert.equal([answer.reachable, answer.paths], [false, []]);
  const text = renderReach(answer);
  assert.match(text, `No: ${APP} cannot reach ${DB} on tcp 5433.`);
  assert.match(text, `blocked  SecurityGroup/db does not admit tcp 5433 from ${APP}`);
  const line = lineOf(shop, 'SecurityGroup/db', 'ingress');
  assert.match(text, new RegExp(`stack.yaml:${line}:\\d+ Add an ingress rule for tcp 5433 from SecurityGroup/app.`));
  assert.match(text, `Open on other ports: ${APP} → ${DB} on tcp 5432.`);
});

test("a missing route has its table's line, and a derived rule that of allowFrom", async () => {
  const unrouted = shop.with('RouteTable/private', { routes: [] });
  const [{ fix }] = stopsOf(await planned(unrouted, { from: DB, to: 'internet' }));
  assert.equal(
    [fix.address, fix.position.line],
    ['RouteTable/private', lineOf(unrouted, 'RouteTable/private', 'routes')],
  );
  const narrow = shop.with(FRONT, { allowFrom: ['203.0.113.0/24'] });
  const [derived] = stopsOf(await planned(narrow, { from: '198.51.100.7', to: FRONT }));
  assert.equal([derived.fix.address, derived.fix.position.line], [FRONT, lineOf(narrow, FRONT, 'allowFrom')]);
});

test("another stack's rule has no line, and its machine is a party by its id", async () => {
  const account = await openShop();
  const [{ text, fix }] = stopsOf(
    await ask(account, neighbour, { from: '10.0.0.9', to: await account.idOf(shop, DB) }),
  );
  assert.match(text, 'SecurityGroup/db of "shop" does not admit');
  assert.not.ok(fix.position);
});

test('the internet reaches only what most of it does, and the addresses that can are shown', async () => {
  const narrow = shop.with(FRONT, { allowFrom: ['203.0.113.0/24'] });
  const answer = await planned(narrow, { from: 'internet', to: FRONT });
  assert.equal([answer.reachable, linesOf(answer)], [false, [`203.0.113.0/24 → ${FRONT} tcp 80`]]);
  assert.ok((await planned(narrow, { from: '203.0.113.7', to: FRONT })).reachable);
});

test('a path that only some machines have is open in part', async () => {
  const oneSubnet = shop.with('SecurityGroup/db', { ingress: [{ ports: 5432, from: '10.0.2.0/24' }] });
  const answer = await planned(oneSubnet, APP_TO_DB);
  assert.equal([answer.reachable, answer.paths.length, answer.blocked.length], [true, 1, 1]);
  assert.match(renderReach(answer), 'Yes, in part');
});

test('a way round by the internet is no path of a machine, unless the load balancer admits only some', async () => {
  const answer = await live({ from: DB, to: APP });
  assert.is(answer.reachable, false);
  assert.match(answer.notes.join(), `as to anyone on the internet: ${DB} → ${APP} on tcp 8080, through ${FRONT}`);
  const account = await openShop();
  assert.equal((await account.plan(shop.with('Access/a', { never: [{ from: DB, to: APP }] }))).warnings, []);

  const [{ PublicIp }] = account.sandbox.call('ec2', 'DescribeAddresses', {}).Addresses;
  const forNat = await planned(shop.with(FRONT, { ...front, allowFrom: [PublicIp] }), { from: DB, to: APP });
  assert.equal(linesOf(forNat), [`${DB} → ${APP} tcp 8080 ${FRONT}`]);
});

test('beyond an appliance the answer is unknown', async () => {
  const viaAppliance = shop.with('RouteTable/private', defaultRoute({ instance: 'db' }));
  const { reachable, paths } = await planned(viaAppliance, { from: APP, to: 'internet' });
  assert.equal([reachable, paths[0].unknown, paths[0].hops.at(-1).passes], [null, true, null]);
});

test('the live answer ignores the manifests, and the planned one is not held to an Access', async () => {
  const cut = shop
    .with('SecurityGroup/db', { ingress: [] })
    .with('Access/a', { must: [{ from: APP, to: DB, ports: 5432 }] });
  assert.is((await ask(await openShop(), cut, APP_TO_DB)).reachable, true);
  assert.is((await planned(cut, APP_TO_DB)).reachable, false);
  const unplannable = shop.with('Instance/new', machine({ tags: { no: 'such' } }, 'db'));
  assert.is((await ask(await openShop(), unplannable, APP_TO_DB)).reachable, true);
  assert.match(await failureOf(planned(unplannable, APP_TO_DB)), 'no=such');
});

test('a path that was closed by hand is said to be in the manifests', async () => {
  const account = await openShop();
  const [GroupId, peer] = [await account.idOf(shop, 'SecurityGroup/db'), await account.idOf(shop, 'SecurityGroup/app')];
  const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 5432, ToPort: 5432, UserIdGroupPairs: [{ GroupId: peer }] }];
  account.sandbox.call('ec2', 'RevokeSecurityGroupIngress', { GroupId, IpPermissions });
  assert.match((await ask(account, shop, APP_TO_DB)).notes.join(), '"trueup apply" would mend it');
});

test('what does not exist yet has an answer only after the plan', async () => {
  const before = await ask(new Account(), shop, APP_TO_DB);
  assert.is(before.reachable, false);
  assert.match(before.notes.join(), `${DB} does not exist yet`);
  assert.is((await ask(new Account(), shop, { ...APP_TO_DB, planned: true })).reachable, true);
});

for (const [to, message] of [
  ['Instance/bd', '--to: There is no "Instance/bd" in this stack. Did you mean "Instance/db"?'],
  ['front', 'Did you mean "LoadBalancer/front"?'],
  ['RouteTable/public', 'neither opens nor accepts connections'],
  ['10.0.0/33', 'is no IP address or CIDR'],
  ['i-0123456789abcdef0', 'has the id i-0123456789abcdef0'],
])
  test(`${to} is no party`, async () => assert.match(await failureOf(live({ to })), message));

test('a snapshot gives the answers that AWS gave, and a read-only role is enough', async () => {
  const account = await openShop();
  const file = jsonFile(await takeSnapshot(await account.session(shop)));
  const edited = shop.with('SecurityGroup/db', { ingress: [] });
  const start = account.sandbox.calls.length;
  for (const query of [{ to: APP }, APP_TO_DB, { ...APP_TO_DB, planned: true }])
    assert.equal(await reachInSnapshot(edited.load(), file, query), await ask(account, edited, query));
  assert.not.ok(account.sandbox.calls.slice(start).some(({ write }) => write));
});

test('without the network ACLs a yes is unknown, and a no stays', async () => {
  const account = await openShop();
  account.sandbox.hooks.deny('ec2:DescribeNetworkAcls');
  const { reachable, warnings } = await ask(account, shop, APP_TO_DB);
  assert.is(reachable, null);
  assert.match(warnings.join(), 'may not call ec2:DescribeNetworkAcls');
  assert.is((await ask(account, shop, { ...APP_TO_DB, port: 1 })).reachable, false);
});

test.run();
