import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { changesOf } from '../../../support/account.js';
import { sampleOf } from '../../../support/sample.js';
import { Stack } from '../../../support/stack.js';
import { workingPaths } from '../../../support/traffic.js';
import {
  bare,
  byHand,
  machinesIn,
  POOL,
  poolIn,
  poolsAt,
  running,
  scaleTo,
  served,
  sizeIn,
  TEMPLATE,
  targetGroup,
  turn,
  versionsIn,
} from './fixtures.js';

const test = suite('pools: traffic');

const GROUP = 'TargetGroup/web';
const ported = served.with(GROUP, { port: 9090 });
const pathsIn = ({ sandbox }) =>
  [...new Set(workingPaths(sandbox).map((path) => `${path.target}:${path.targetPort}`))].sort();
const membersAt = (account, port, address?) =>
  machinesIn(account, address)
    .map(({ id }) => `${id}:${port}`)
    .sort();
const attachedIn = (account) => Object.keys(poolIn(account).targetGroups);

test('a target group is replaced under a pool with no gap and no member lost, whenever the run is stopped', async () => {
  const start = await running(served);
  for (const account of sampleOf(await start.crashesOf(ported))) {
    const { plan } = await account.apply(ported);
    assert.not.match(changesOf(plan).join(), 'downtime');
    assert.equal(pathsIn(account), membersAt(start, 9090));
  }
});

test('a successor that never passes is never attached, so the pool kills no member over it', async () => {
  const account = await running(served);
  const before = pathsIn(account);
  account.sandbox.hooks.failTargets({ port: 9090 });
  const { outcome, calls } = await account.attempt(ported);
  assert.is(outcome.failed.length, 1);
  assert.not.ok(calls.includes('autoscaling:AttachLoadBalancerTargetGroups'));
  assert.equal(pathsIn(account), before);
});

for (const type of ['elb', 'ec2']) {
  test(`a rollout waits for the handover to a new target group, with ${type} checks`, async () => {
    const account = await running(served);
    const healthCheck = { type, grace: 30 };
    await account.apply(served.with(POOL, { healthCheck }));
    const { calls } = await account.apply(ported.with(TEMPLATE, { type: 't3.large' }).with(POOL, { healthCheck }));
    assert.ok(calls.indexOf('autoscaling:StartInstanceRefresh') > calls.lastIndexOf('elbv2:ModifyListener'));
    assert.equal(versionsIn(account), ['2', '2']);
    assert.equal(pathsIn(account), membersAt(account, 9090));
  });
}

test('a new port and a new security group at once are refused, since the old members could not be checked', async () => {
  const both = ported.with('SecurityGroup/next').with(TEMPLATE, { securityGroups: 'next' });
  const account = await running(served);
  assert.match(await account.refusal(both), 'two applies');
  await account.apply(both, { replace: [POOL] });
  assert.equal(pathsIn(account), membersAt(account, 9090));
});

test('a target group is replaced while its pool is turned down', async () => {
  const account = await running(served);
  await turn(account, served, 'down');
  account.sandbox.advance(300);
  await account.apply(ported);
  assert.is(sizeIn(account), '0/0/0');
});

test('scaling on requests follows a target group to its successor', async () => {
  const scaling = { requestsPerTarget: 500 };
  const account = await running(served);
  await account.apply(served.with(POOL, { scaling }));
  await account.apply(ported.with(POOL, { scaling }));
  const { TargetTrackingConfiguration } = poolIn(account).policies['trueup-requests'];
  const [, label] = (await account.idOf(ported, GROUP)).split(':targetgroup');
  assert.ok(TargetTrackingConfiguration.PredefinedMetricSpecification.ResourceLabel.endsWith(label));
});

test('a pool is replaced at its current size with no downtime, whenever the run is stopped', async () => {
  const start = await running(served);
  scaleTo(start, 5);
  const renamed = served.with(POOL, { awsName: 'web-2' });
  for (const account of sampleOf(await start.crashesOf(renamed))) {
    await account.apply(renamed);
    account.sandbox.advance(120);
    assert.equal([poolsAt(account).length, sizeIn(account)], [1, '2/12/5']);
    assert.equal(pathsIn(account), membersAt(account, 8080));
  }
});

test('a pool whose successor never passes serves on', async () => {
  const account = await running(served);
  const before = pathsIn(account);
  const image = account.sandbox.hooks.addImage({ name: 'next' });
  account.sandbox.hooks.failTargets({ imageId: image });
  const { outcome } = await account.attempt(served.with(TEMPLATE, { image }), { replace: [POOL], timeoutSeconds: 200 });
  assert.match(
    outcome.failed.map(({ error }) => error).join(),
    /^The new member i-\w+ fails its load balancer's health check \([^,]*\)\.$/,
  );
  assert.equal(pathsIn(account), before);
});

test('under a fixed name the old pool goes first, the plan says downtime, and the size is kept', async () => {
  const named = served.with(POOL, { awsName: 'web' });
  const account = await running(named);
  scaleTo(account, 5);
  const { plan } = await account.apply(named, { replace: [POOL], allow: ['downtime'] });
  assert.equal(changesOf(plan), [`replace ${POOL} downtime`]);
  assert.is(sizeIn(account), '2/12/5');
  assert.is(machinesIn(account).length, 5);
});

const GREEN = 'AutoScalingGroup/green';
const green = served.with(GREEN, served.spec(POOL));
const greenBehindItsOwn = green
  .with('TargetGroup/green', targetGroup)
  .with(GREEN, { targetGroups: 'green' })
  .with('LoadBalancer/web', { listeners: [{ port: 80, forward: 'green' }] });

for (const [name, stack] of Object.entries({
  'is emptied': green.with(POOL, { size: 0 }),
  'is removed': green.without(POOL),
  'is emptied behind another target group': greenBehindItsOwn.with(POOL, { size: 0 }),
  'is removed with its target group': greenBehindItsOwn.without(POOL, GROUP),
})) {
  test(`green serves before blue ${name}`, async () => {
    const account = await running(served);
    const { cut } = await account.apply(stack, { allow: ['downtime'] });
    assert.equal([...cut.values()], []);
    account.sandbox.advance(60);
    assert.equal(pathsIn(account), membersAt(account, 8080, GREEN));
  });
}

test('12 target groups are swapped in calls of at most 10, attaches first, each retried while others are under way', async () => {
  const behind = (prefix) => {
    const names = Array.from({ length: 12 }, (_, index) => `${prefix}-${index}`);
    const declared = names.reduce((stack, name) => stack.with(`TargetGroup/${name}`, targetGroup), bare);
    return declared.with(POOL, { targetGroups: names });
  };
  const account = await running(bare);
  await account.apply(behind('old'), { retries: true });
  const { writes } = await account.apply(behind('new'), { retries: true });
  assert.ok(writes.some(({ error }) => error === 'ValidationError'));
  const made = writes.flatMap(({ action, input, error }) =>
    input.TargetGroupARNs && !error ? `${action.slice(0, 6)} ${input.TargetGroupARNs.length}` : [],
  );
  assert.equal(
    [made.slice(0, 2).sort(), made.slice(2).sort()],
    [
      ['Attach 10', 'Attach 2'],
      ['Detach 10', 'Detach 2'],
    ],
  );
});

test('a Classic load balancer reaches the members, also once it is replaced', async () => {
  const classic = bare
    .with('ClassicLoadBalancer/web', {
      scheme: 'internal',
      subnets: ['a', 'b'],
      allowFrom: '10.0.0.0/8',
      listeners: [{ port: 80, instancePort: 8080 }],
    })
    .with(POOL, { classicLoadBalancers: 'web', healthCheck: { type: 'elb' } });
  const account = await running(classic);
  const before = membersAt(account, 8080);
  assert.equal(pathsIn(account), before);
  await account.apply(classic, { replace: ['ClassicLoadBalancer/web'], allow: ['downtime', 'address-change'] });
  assert.equal(pathsIn(account), before);
  await account.destroy(classic);
});

test('members are no strays to a list of targets, and an attachment made by hand stays', async () => {
  const account = await running(served);
  const VpcId = await account.idOf(served, 'Vpc/main');
  const [{ TargetGroupArn }] = account.sandbox.call('elbv2', 'CreateTargetGroup', {
    Name: 'theirs',
    Protocol: 'HTTP',
    Port: 80,
    VpcId,
  }).TargetGroups;
  byHand(account, 'AttachLoadBalancerTargetGroups', { TargetGroupARNs: [TargetGroupArn] });
  assert.equal((await account.apply(served.with(GROUP, { targets: [] }))).calls, []);
  await account.apply(served.with(POOL, { targetGroups: [] }), { allow: ['downtime'] });
  assert.equal(attachedIn(account), [TargetGroupArn]);
});

async function twoStacks(poolStack) {
  const account = await running(poolStack);
  const [vpc, ...subnets] = await Promise.all(
    ['Vpc/main', 'Subnet/a', 'Subnet/b'].map((one) => account.idOf(bare, one)),
  );
  const front = Stack.named('front', { vpc })
    .with(GROUP, targetGroup)
    .with('LoadBalancer/web', { ...served.spec('LoadBalancer/web'), subnets });
  return { account, front };
}

test("a target group attaches someone else's pool, hands it to its successor, and leaves it as found", async () => {
  const { account, front } = await twoStacks(bare.with(POOL, { healthCheck: { type: 'elb', grace: 30 } }));
  const [found, members] = [account.sandbox.inventory(), membersAt(account, 9090)];
  const attaching = front.with(GROUP, { targets: [{ autoScalingGroup: poolIn(account).name }] });
  await account.apply(attaching);
  assert.is(pathsIn(account).length, 2);
  await account.apply(attaching.with(GROUP, { port: 9090 }));
  assert.equal(pathsIn(account), members);
  await account.destroy(attaching);
  assert.equal(account.sandbox.inventory(), found);
  assert.match(await account.refusal(front.with(GROUP, { targets: [{ autoScalingGroup: 'typo' }] })), '"typo"');
});

test("a pool behind someone else's target group is replaced with no gap", async () => {
  const { account, front } = await twoStacks(bare);
  await account.apply(front);
  const behind = bare
    .with('SecurityGroup/web', {
      ingress: [{ ports: 8080, from: await account.idOf(front, 'SecurityGroup/LoadBalancer/web') }],
    })
    .with(POOL, { targetGroups: await account.idOf(front, GROUP) });
  await account.apply(behind);
  account.sandbox.advance(60);
  assert.is(pathsIn(account).length, 2);
  await account.apply(behind, { replace: [POOL] });
  assert.equal(pathsIn(account), membersAt(account, 8080));
});

test("members outside the load balancer's zones are a warning, and hold up no handover", async () => {
  const account = await running(served);
  const wider = served
    .with('Subnet/c', { cidr: '10.0.2.0/24', zone: 'us-east-1c' })
    .with(POOL, { subnets: ['a', 'b', 'c'], size: 3, healthCheck: { grace: 30 } });
  await account.apply(wider);
  account.sandbox.advance(120);
  const { plan, cut } = await account.apply(wider.with('TargetGroup/web', { port: 9090 }));
  assert.match(plan.warnings.join(), `Members of ${POOL} in us-east-1c get no traffic`);
  assert.is(cut.size, 0);
});

for (const [address, stack, edit] of [
  ['TargetGroup/web', served.with('TargetGroup/web', { awsName: 'fixed' }), { port: 9090 }],
  [
    'ClassicLoadBalancer/web',
    bare
      .with('InternetGateway/main')
      .with('ClassicLoadBalancer/web', {
        awsName: 'fixed',
        subnets: ['a', 'b'],
        allowFrom: '10.0.0.0/8',
        listeners: [{ port: 80, instancePort: 8080 }],
      })
      .with(POOL, { classicLoadBalancers: 'web' }),
    { scheme: 'internet-facing' },
  ],
]) {
  test(`a pool lets go first of a ${address} that is replaced under a fixed name, whenever the run is stopped`, async () => {
    const account = await running(stack);
    account.sandbox.advance(120);
    const next = stack.with(address, edit);
    const allow = ['downtime', 'address-change'];
    assert.match(await account.refusal(next), 'downtime');
    for (const crashed of sampleOf(await account.crashesOf(next, { allow }))) {
      await crashed.apply(next, { allow });
      const { targetGroups, classicLoadBalancers } = poolIn(crashed);
      assert.is(Object.keys({ ...targetGroups, ...classicLoadBalancers }).length, 1);
    }
  });
}

test.run();
