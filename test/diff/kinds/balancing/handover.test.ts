import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { changesOf } from '../../../support/account.js';
import {
  ANY,
  alb,
  applyWithCrashes,
  balancerOf,
  certificate,
  group,
  hazardsOf,
  ingressOf,
  LB,
  listening,
  nlb,
  portsBehind,
  running,
} from './fixtures.js';

const test = suite('handing traffic over');

const toGreen = { port: 80, forward: 'green' };
const split = (blue, green, spec = {}) => ({
  port: 80,
  forward: [
    { targetGroup: 'blue', weight: blue },
    { targetGroup: 'green', weight: green },
  ],
  ...spec,
});
const api = (forward) => ({ paths: ['/api/*'], forward });
const groupCount = ({ sandbox }) => Object.keys(sandbox.state.targetGroups).length;

async function expectHeldBack(account, stack, options = {}) {
  const { outcome, cut } = await account.attempt(stack, { timeoutSeconds: 60, ...options });
  assert.match(outcome.failed[0]?.error ?? 'no failure', /unhealthy \(Health checks failed\)/);
  assert.equal([...cut], []);
}

for (const [type, base] of Object.entries({ application: alb, network: nlb })) {
  test(`${type}: green gets traffic only after the two minutes that it needs, crash or not`, async () => {
    const account = await running(base);
    account.sandbox.hooks.slowTargets({ port: 8002 }, 120);
    const { writes } = await applyWithCrashes(account, listening(base, toGreen));
    const [parked, switched] = writes.filter(({ action }) => action === 'ModifyListener');
    assert.ok(switched.at - parked.at >= 120_000);
    assert.equal(portsBehind(account), [8002]);
  });

  test(`${type}: while green never passes blue serves on, and the next apply resumes`, async () => {
    const account = await running(base);
    account.sandbox.hooks.failTargets({ port: 8002 });
    await expectHeldBack(account, listening(base, toGreen));
    await expectHeldBack(account, listening(base, toGreen));
    assert.equal(portsBehind(account), [8001]);
    account.sandbox.hooks.healTargets();
    const { calls } = await account.apply(listening(base, toGreen));
    assert.equal(calls, ['elbv2:ModifyListener', 'ec2:RevokeSecurityGroupIngress']);
  });

  test(`${type}: a sticky group is replaced without a gap`, async () => {
    const sticky = base.with('TargetGroup/blue', { stickiness: {} });
    const account = await running(sticky);
    await account.apply(sticky.with('TargetGroup/blue', { port: 9001 }));
    assert.equal(portsBehind(account), [9001]);
  });
}

test('putting the manifest back undoes a replacement that never turned healthy', async () => {
  const account = await running(alb);
  const found = account.sandbox.inventory();
  account.sandbox.hooks.failTargets({ port: 9001 });
  await expectHeldBack(account, alb.with('TargetGroup/blue', { port: 9001 }));
  const { cut } = await account.apply(alb);
  assert.is(cut.size, 0);
  assert.equal(Object.keys(account.sandbox.inventory().targetGroups), Object.keys(found.targetGroups));
});

test('a failing group that already has a test port does not get the main one', async () => {
  const account = await running(alb);
  account.sandbox.hooks.failTargets({ port: 8002 });
  const testPort = { port: 81, forward: 'green' };
  await account.apply(listening(alb, { port: 80, forward: 'blue' }, testPort));
  account.sandbox.advance(60);
  await expectHeldBack(account, listening(alb, toGreen, testPort));
});

test('a new port and a switch to the same slow group survive a crash at any write', async () => {
  const account = await running(alb);
  account.sandbox.hooks.slowTargets({ port: 8002 }, 60);
  await applyWithCrashes(account, listening(alb, toGreen, { port: 81, forward: 'green' }));
  assert.equal(portsBehind(account), [8002]);
});

test('a failing canary gets no more weight, but can be given less or none at once', async () => {
  const account = await running(listening(alb, split(90, 10)));
  account.sandbox.hooks.failTargets({ port: 8002 });
  account.sandbox.advance(60);
  await expectHeldBack(account, listening(alb, split(50, 50)));
  for (const weights of [split(95, 5), split(1, 0)])
    assert.equal((await account.apply(listening(alb, weights))).calls, ['elbv2:ModifyListener']);
});

test('a new port for a group behind a listener and a rule moves every reference in one apply', async () => {
  const stack = listening(alb, { port: 80, forward: 'blue' }, { port: 81, forward: 'green', rules: [api('blue')] });
  const account = await running(stack);
  await applyWithCrashes(account, stack.with('TargetGroup/blue', { port: 9001 }));
  assert.equal([portsBehind(account), portsBehind(account, 81, { path: '/api/x' })], [[9001], [9001]]);
  assert.is(groupCount(account), 3);
});

test('a rule and the default trade groups, and neither group loses its health', async () => {
  const account = await running(listening(alb, { port: 80, forward: 'blue', rules: [api('green')] }));
  await applyWithCrashes(account, listening(alb, { port: 80, forward: 'green', rules: [api('blue')] }));
  assert.equal([portsBehind(account), portsBehind(account, 80, { path: '/api/x' })], [[8002], [8001]]);
});

test('a new rule takes requests from the default only once its group is healthy', async () => {
  const account = await running(alb);
  const stack = listening(alb, { port: 80, forward: 'blue', rules: [api('green')] });
  account.sandbox.hooks.failTargets({ port: 8002 });
  await expectHeldBack(account, stack);
  assert.equal(portsBehind(account, 80, { path: '/api/x' }), [8001]);
  account.sandbox.hooks.healTargets();
  await account.apply(stack);
  assert.equal(portsBehind(account, 80, { path: '/api/x' }), [8002]);
});

test('an old port stays open, run after run, until the successor behind the new one is healthy', async () => {
  const account = await running(nlb);
  const moved = listening(nlb, { port: 81, forward: 'blue' }).with('TargetGroup/blue', { port: 9001 });
  account.sandbox.hooks.failTargets({ port: 9001 });
  await expectHeldBack(account, moved, ANY);
  await expectHeldBack(account, moved, ANY);
  account.sandbox.hooks.healTargets();
  await account.apply(moved, ANY);
  assert.equal([portsBehind(account, 80), portsBehind(account, 81)], [[], [9001]]);
});

const tls = listening(nlb, { port: 443, protocol: 'tls', certificates: certificate('a'), forward: 'blue' });

for (const [name, start, change] of [
  ['a tcp and a tls group', tls, { protocol: 'tls' }],
  ['a sticky group behind a tls listener', tls.with('TargetGroup/blue', { stickiness: {} }), { port: 9001 }],
]) {
  test(`AWS cannot weigh ${name}, so the plan says downtime`, async () => {
    const account = await running(start);
    const goal = start.with('TargetGroup/blue', change);
    assert.match(await account.refusal(goal), /downtime: AWS cannot check/);
    await account.apply(goal, { allow: ['downtime'] });
    assert.is(portsBehind(account, 443).length, 1);
  });
}

test('a replaced load balancer takes its groups with it, and goes once the new one is healthy', async () => {
  const account = await running(nlb);
  const before = balancerOf(account).dnsName;
  const internal = nlb.with(LB, { scheme: 'internal' });
  const unlucky = account.copy();
  account.sandbox.intercept((call, proceed) => {
    if (call.action !== 'DeleteLoadBalancer') return proceed();
    return proceed().finally(() => assert.equal(portsBehind(account), [8001]));
  });
  const { plan } = await applyWithCrashes(account, internal, ANY);
  assert.equal(changesOf(plan), ['replace TargetGroup/blue', `replace ${LB} downtime address-change`]);
  assert.is.not(balancerOf(account).dnsName, before);

  unlucky.sandbox.hooks.failTargets({ port: 9001 });
  await expectHeldBack(unlucky, internal.with('TargetGroup/blue', { port: 9001 }), { ...ANY, timeoutSeconds: 120 });
});

test('a group that was already failing does not hold up the replacement of its load balancer', async () => {
  const stack = listening(alb, { port: 80, forward: 'blue', rules: [api('green')] });
  const account = await running(stack);
  account.sandbox.hooks.failTargets({ port: 8002 });
  account.sandbox.advance(60);
  await account.apply(stack.with(LB, { scheme: 'internal' }), ANY);
  assert.equal([balancerOf(account).scheme, portsBehind(account)], ['internal', [8001]]);
});

test('a group moves from one load balancer of the stack to another', async () => {
  const two = nlb.with('LoadBalancer/other', { ...nlb.spec(LB), listeners: [{ port: 81, forward: 'green' }] });
  const account = await running(two);
  const traded = listening(two, toGreen).with('LoadBalancer/other', { listeners: [{ port: 81, forward: 'blue' }] });
  const { cut } = await account.apply(traded);
  assert.equal([cut.size, portsBehind(account, 80), portsBehind(account, 81)], [0, [8002], [8001]]);
});

test('a load balancer with a fixed name is deleted first, with downtime', async () => {
  const named = nlb.with(LB, { awsName: 'front' });
  const account = await running(named);
  const { plan } = await applyWithCrashes(account, named.with(LB, { scheme: 'internal' }), ANY);
  assert.equal(hazardsOf(plan), ['address-change', 'downtime']);
  assert.equal([balancerOf(account).name, portsBehind(account)], ['front', [8001]]);
});

test('a network group with a fixed name is deleted first, with downtime', async () => {
  const named = nlb.with('TargetGroup/blue', { awsName: 'blue' });
  const account = await running(named);
  const { plan } = await applyWithCrashes(account, named.with('TargetGroup/blue', { port: 9001 }), ANY);
  assert.equal([hazardsOf(plan), portsBehind(account)], [['downtime'], [9001]]);
});

test('replacing a group with a fixed name cuts only the requests that it served', async () => {
  const named = listening(alb, { port: 80, forward: 'blue', rules: [api('green')] }).with('TargetGroup/green', {
    awsName: 'green',
  });
  const account = await running(named);
  const { plan, cut } = await applyWithCrashes(account, named.with('TargetGroup/green', { port: 9002 }), ANY);
  assert.equal(hazardsOf(plan), ['downtime']);
  assert.equal(
    [...cut.keys()].map(({ request }) => request),
    [{ path: '/api/x' }],
  );
  assert.equal(portsBehind(account, 80, { path: '/api/x' }), [9002]);
});

test("someone else's group is checked at weight 0 too, and left in place", async () => {
  const account = await running(alb);
  const { sandbox } = account;
  const VpcId = await account.idOf(alb, 'Vpc/main');
  const [{ TargetGroupArn }] = sandbox.call('elbv2', 'CreateTargetGroup', {
    Name: 'theirs',
    Protocol: 'HTTP',
    Port: 7000,
    VpcId,
  }).TargetGroups;
  sandbox.call('elbv2', 'RegisterTargets', {
    TargetGroupArn,
    Targets: [{ Id: await account.idOf(alb, 'Instance/web-a') }],
  });
  await account.apply(listening(alb, { port: 80, forward: TargetGroupArn }));
  assert.equal(portsBehind(account), [7000]);
  await account.apply(alb);
  assert.is(Object.keys(sandbox.state.targetGroups[TargetGroupArn].targets).length, 1);
});

for (const address of ['SecurityGroup/web', `SecurityGroup/${LB}`]) {
  test(`${address} is replaced without a gap, and its peers follow`, async () => {
    const stack = alb.with('SecurityGroup/db', { ingress: [{ ports: 5432, from: ['web', 'db'] }] });
    const account = await running(stack);
    const before = await account.idOf(stack, address);
    const { cut } = await account.apply(stack, { replace: [address] });
    assert.equal([cut.size, account.sandbox.state.securityGroups[before]], [0, undefined]);
    assert.ok(
      (await ingressOf(account, stack, 'SecurityGroup/db')).includes(
        `tcp 5432 ${await account.idOf(stack, 'SecurityGroup/web')}`,
      ),
    );
  });
}

test('a security group under a new name takes over after a crash at any write', async () => {
  const account = await running(nlb);
  const { cut } = await applyWithCrashes(account, nlb.with('SecurityGroup/web', { awsName: 'machines' }));
  assert.is(cut.size, 0);
});

test('a port, a certificate, a subnet and the targets change together in one apply', async () => {
  const secure = (name) => ({ port: 443, protocol: 'https', certificates: certificate(name), forward: 'blue' });
  const account = await running(listening(alb, secure('a')));
  const goal = listening(alb, secure('b'))
    .with('Subnet/public-b2', { cidr: '10.0.5.0/24', zone: 'us-east-1b', routeTable: 'public' })
    .with(LB, { subnets: ['public-a', 'public-b2'] })
    .with('TargetGroup/blue', group(9001, { targets: ['web-b'] }));
  const { cut } = await account.apply(goal);
  assert.equal([cut.size, portsBehind(account, 443)], [0, [9001]]);
});

test.run();
