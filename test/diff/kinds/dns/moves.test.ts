import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { HAZARDS } from '../../../../src/model/plan.js';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { cachedAnswers, finalAnswers } from '../../../../src/sandbox/index.js';
import { Account, changesOf } from '../../../support/account.js';
import { addZone, aliasSet, changeRecords, recordsIn } from '../../../support/dns.js';
import { sampleOf } from '../../../support/sample.js';
import { Stack } from '../../../support/stack.js';
import { balancer, batchesOf, dnsNameOf, group, service, settled, withoutMarkers } from './fixtures.js';

const test = suite('names that lead to load balancers and machines');

const NAME = 'shop.example.com';
const RECORD = `DnsRecord/LoadBalancer/front/${NAME}`;
const replacing = { replace: ['LoadBalancer/front'], allow: ['address-change'] };
const front = (spec) => service.with('LoadBalancer/front', spec);
const hazardsOf = (plan) => changesOf(plan).filter((line) => line.split(' ').length > 2);
const lossesByName = ({ cut }) => [...cut].filter(([{ question }]) => question).map(([, cause]) => cause);

/** Kills the apply after each write, and lets a fresh run finish at once. */
async function survivesEveryKill(account, stack, options, resumed = { allow: options.allow }) {
  const crashes = await account.crashesOf(stack, options);
  for (const crashed of new Set([crashes[0], ...sampleOf(crashes)])) {
    const applied = await crashed.apply(stack, resumed);
    assert.equal(lossesByName(applied), [], renderPlanText(applied.plan, { steps: true }));
  }
  return crashes;
}

test('dns gives a load balancer its alias, AAAA with IPv6, and a destroy leaves none', async () => {
  const account = await settled(service);
  const target = dnsNameOf(account, 'LoadBalancer/front');
  assert.equal(withoutMarkers(account), [`${NAME}. A ${target}.`]);
  const { resources } = await account.status(service);
  assert.is(resources.find(({ address }) => address === RECORD).state, 'present');

  account.sandbox.hooks.addIpv6(await account.idOf(service, 'Vpc/main'));
  await account.apply(front({ ipAddressType: 'dualstack' }));
  assert.equal(withoutMarkers(account), [`${NAME}. A ${target}.`, `${NAME}. AAAA dualstack.${target}.`]);
  const { calls } = await account.destroy(service);
  assert.ok(calls.indexOf('route53:ChangeResourceRecordSets') < calls.indexOf('elbv2:DeleteLoadBalancer'));
  assert.equal(recordsIn(account.sandbox), []);
});

test("an internal load balancer's name goes to the VPC's private zone, and a public one's does not", async () => {
  const account = await settled(service);
  const zone = addZone(account.sandbox, 'example.com', await account.idOf(service, 'Vpc/main'));
  const inner = balancer({ scheme: 'internal', listeners: [], dns: 'inner.example.com' });
  await account.apply(service.with('LoadBalancer/inner', inner));
  assert.equal([withoutMarkers(account).length, withoutMarkers(account, zone).length], [1, 1]);
  assert.match(withoutMarkers(account, zone)[0], /^inner.example.com. A internal-/);
});

test('--replace LoadBalancer/front loses no request of a client that resolves the name', async () => {
  const account = await settled(service);
  const old = dnsNameOf(account, 'LoadBalancer/front');
  const applied = await account.apply(service, replacing);
  assert.equal(hazardsOf(applied.plan), ['replace LoadBalancer/front address-change']);
  assert.match(renderPlanText(applied.plan), `${old} goes away`);
  assert.equal(lossesByName(applied), []);
  assert.equal(withoutMarkers(account), [`${NAME}. A ${dnsNameOf(account, 'LoadBalancer/front')}.`]);
});

test('it loses none with a kill at each call, however long Route 53 takes', async () => {
  const account = await settled(service);
  account.sandbox.options.dnsSyncSeconds = 400;
  assert.ok((await survivesEveryKill(account, service, replacing)).length >= 8);
});

test('--settle replaces the wait for caches, and the oracle sees what that costs', async () => {
  const account = await settled(service);
  const { lost } = await account.attempt(service, { ...replacing, settleSeconds: 0 });
  assert.match(lost[0].cause, /DeleteLoadBalancer, resolvers may give .* for shop.example.com, and it is gone/);
});

test('the name stays with the old load balancer while the successor is unhealthy', async () => {
  const account = await settled(service);
  const before = recordsIn(account.sandbox);
  account.sandbox.hooks.failTargets({ port: 9090 });
  const applied = await account.attempt(service.with('TargetGroup/app', { port: 9090 }), replacing);
  assert.match(applied.outcome.failed[0].summary, 'healthy');
  assert.equal([recordsIn(account.sandbox), lossesByName(applied)], [before, []]);
});

for (const [what, stack] of [
  ['a successor that lacks a port', front({ listeners: [{ port: 81, forward: 'app' }] })],
  ['a name that is dropped', front({ dns: undefined })],
]) {
  test(`with ${what}, a replacement is still downtime`, async () => {
    const plan = await (await settled(service)).plan(stack, replacing);
    assert.ok(hazardsOf(plan).includes('replace LoadBalancer/front downtime address-change'));
  });
}

test('a fixed awsName is downtime, since the old load balancer goes first', async () => {
  const stack = front({ awsName: 'front' });
  const { plan } = await (await settled(stack)).apply(stack, { ...replacing, allow: HAZARDS });
  assert.ok(hazardsOf(plan).some((line) => line.includes('downtime')));
});

test("a stranger's alias of a load balancer that goes is a warning, and its clients are cut off", async () => {
  const account = await settled(service);
  changeRecords(account.sandbox, { CREATE: [aliasSet('old.example.com', dnsNameOf(account, 'LoadBalancer/front'))] });
  const plan = await account.plan(service, replacing);
  assert.match(plan.warnings.join(), 'old.example.com will point at a load balancer that is gone');
  assert.equal(hazardsOf(plan), ['replace LoadBalancer/front downtime address-change']);
});

test("a stranger's alias in the way of dns is adopted by its entry", async () => {
  const account = await settled(service);
  const theirs = aliasSet('app.example.com', `dualstack.${dnsNameOf(account, 'LoadBalancer/front')}`);
  changeRecords(account.sandbox, { CREATE: [theirs] });
  const message = await account.refusal(front({ dns: [NAME, theirs.Name] }));
  assert.match(message, /^stack.yaml:\d+.*the A record app.example.com/);
  const [, adopt] = /adopt: "(.*)"/.exec(message);
  await account.apply(front({ dns: [NAME, { name: theirs.Name, adopt }] }));
  assert.ok(withoutMarkers(account).includes(`app.example.com. A ${theirs.AliasTarget.DNSName}.`));
});

test('a CNAME becomes an alias and goes back, each time in one batch with the deletions first', async () => {
  const account = await settled(service);
  const cname = { name: 'www.example.com', type: 'CNAME', values: 'elsewhere.example.org' };
  const others = (stack, value) =>
    [1, 2, 3].reduce(
      (all, n) => all.with(`DnsRecord/t${n}`, { name: `t${n}.example.com`, type: 'TXT', values: value }),
      stack,
    );
  const before = others(service.with('DnsRecord/www', cname), 'one');
  await account.apply(before);
  account.sandbox.hooks.watch((state) => assert.ok(finalAnswers(state, { name: cname.name, type: 'A' })[0].type));
  const batchOf = async (stack) => batchesOf(await account.apply(stack)).find(([first]) => first.includes('www'));
  const sets = (action, type) => [
    `${action} ${type} ${cname.name}`,
    `${action} TXT _owner.${type.toLowerCase()}.${cname.name}`,
  ];
  assert.equal(await batchOf(others(front({ dns: [NAME, cname.name] }), 'two')), [
    ...sets('DELETE', 'CNAME'),
    ...sets('CREATE', 'A'),
  ]);
  assert.equal(await batchOf(before), [...sets('DELETE', 'A'), ...sets('CREATE', 'CNAME')]);
});

const closed = { port: 80, respond: { status: 404 } };
const serving = (forward) => [{ ...closed, rules: [{ hosts: NAME, forward }] }];
const onA = front({ listeners: serving('app') }).with('LoadBalancer/b', balancer({ listeners: [closed] }));
const onB = onA
  .without('TargetGroup/app')
  .with('TargetGroup/next', group)
  .with('LoadBalancer/front', { listeners: [closed], dns: undefined })
  .with('LoadBalancer/b', { listeners: serving('next'), dns: NAME });

test('a host moves to another load balancer, and the first serves it until caches have expired', async () => {
  const account = await settled(onA);
  const crashes = await survivesEveryKill(account, onB, { allow: ['downtime'] });
  assert.equal(withoutMarkers(crashes[0]), [`${NAME}. A ${dnsNameOf(account, 'LoadBalancer/b')}.`]);
  assert.equal(lossesByName(await account.apply(onB, { allow: ['downtime'] })), []);
});

test('a name follows a Classic load balancer, by dns and by a bare alias', async () => {
  const { subnets, scheme, allowFrom } = balancer();
  const listeners = [{ port: 80, instancePort: 8080 }];
  const stack = service
    .without('LoadBalancer/front', 'TargetGroup/app')
    .with('ClassicLoadBalancer/front', { subnets, scheme, allowFrom, listeners, instances: ['app'], dns: NAME })
    .with('DnsRecord/www', { name: 'www.example.com', alias: 'front' });
  const account = await settled(stack);
  const crashes = await survivesEveryKill(account, stack, { ...replacing, replace: ['ClassicLoadBalancer/front'] });
  const target = dnsNameOf(crashes[0], 'ClassicLoadBalancer/front');
  assert.equal(withoutMarkers(crashes[0]), [`${NAME}. A ${target}.`, `www.example.com. A ${target}.`]);
});

test("a stack that shares a name leaves it, and the other's load balancer takes every client", async () => {
  const sharing = (stack, setId) => stack.with('LoadBalancer/front', { dns: [{ name: NAME, weight: 1, setId }] });
  const blue = sharing(service, 'blue');
  const green = sharing(
    new Stack([...Stack.named('green', { vpc: 'main' }).documents, ...service.without('Stack').documents]),
    'green',
  );
  const account = await settled(blue);
  await account.apply(green);
  account.sandbox.advance(300);
  const leaving = blue.without('LoadBalancer/front', 'TargetGroup/app');
  const crashes = await survivesEveryKill(account, leaving, { allow: HAZARDS });
  assert.match(withoutMarkers(crashes[0]).join('\n'), /^shop.example.com. A green=1 \S+$/);
  assert.equal(lossesByName(await account.destroy(blue)), []);
});

test('a value follows its instance and its Elastic IP, which outlast the cached answers', async () => {
  const stack = service
    .without('LoadBalancer/front', 'TargetGroup/app')
    .with('ElasticIp/out')
    .with('DnsRecord/app', { name: 'app.example.com', type: 'A', values: [{ instance: 'app' }, { elasticIp: 'out' }] });
  const account = await settled(stack);
  const existing = ({ instances, addresses, networkInterfaces }) => [
    ...Object.values(addresses).map(({ publicIp }) => publicIp),
    ...Object.values(instances).flatMap(({ state, interfaceIds }) =>
      state === 'running' ? networkInterfaces[interfaceIds[0]].privateIp : [],
    ),
  ];
  const given = (state) => cachedAnswers(state, { name: 'app.example.com', type: 'A' }).flatMap(({ values }) => values);
  const dead = new Set();
  account.sandbox.hooks.watch((state) => {
    for (const address of given(state)) if (!existing(state).includes(address)) dead.add(address);
  });
  const before = given(account.sandbox.state);
  await account.apply(stack, { replace: ['Instance/app', 'ElasticIp/out'], allow: ['data-loss', 'address-change'] });
  const { state } = account.sandbox;
  assert.equal([[...dead], given(state).sort()], [[], existing(state).sort()]);
  assert.not(given(state).some((address) => before.includes(address)));
});

test("an alias may name another stack's load balancer", async () => {
  const account = await settled(service);
  const alias = await account.idOf(service, 'LoadBalancer/front');
  await new Account(account.sandbox).apply(
    Stack.named('names').with('DnsRecord/www', { name: 'www.example.com', alias }),
  );
  assert.ok(withoutMarkers(account).includes(`www.example.com. A ${dnsNameOf(account, 'LoadBalancer/front')}.`));
});

test.run();
