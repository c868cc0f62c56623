import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { isSettling } from '../../../../src/model/plan.js';
import { bare, byHand, POOL, poolIn, running, served, TEMPLATE, targetGroup } from './fixtures.js';

const test = suite('pools: attachments');

const GROUP = 'TargetGroup/web';
const ported = served.with(GROUP, { port: 9090 });

/** Collects the attachments that the pool still has whenever a target group is deleted. */
function attachedAtDeletion(account) {
  const seen = [];
  account.sandbox.intercept(({ action, input }, proceed) => {
    if (action === 'DeleteTargetGroup') seen.push(input.TargetGroupArn in poolIn(account).targetGroups);
    return proceed();
  });
  return seen;
}

test('a target group is deleted only once its attachment is gone, wherever a run was stopped', async () => {
  const start = await running(served);
  const options = { settleSeconds: 0 };
  const seen = [];
  for (const account of [...(await start.crashesOf(ported)), start]) {
    const found = attachedAtDeletion(account);
    await account.attempt(ported, options);
    seen.push(...found);
  }
  assert.equal([...new Set(seen)], [false]);
});

test('a role that may not read attachments still replaces the group', async () => {
  const account = await running(served);
  account.sandbox.hooks.deny('autoscaling:DescribeLoadBalancerTargetGroups');
  assert.ok((await account.apply(ported)).calls.includes('elbv2:DeleteTargetGroup'));
});

test('a traffic source counts as attached, and is detached by the call that can', async () => {
  const apart = served.with(POOL, { targetGroups: [], healthCheck: { grace: 30 } });
  const account = await running(apart);
  byHand(account, 'AttachTrafficSources', { TrafficSources: [{ Identifier: await account.idOf(apart, GROUP) }] });
  account.sandbox.advance(60);
  assert.not.match((await account.apply(served)).calls.join(), /Attach/);

  const seen = attachedAtDeletion(account);
  const { calls } = await account.apply(ported);
  assert.equal([calls.filter((call) => /Detach/.test(call)), seen], [['autoscaling:DetachTrafficSources'], [false]]);
});

test('a rollout behind a delay that is shorter than the nodes lag loses requests, and the plan warns of it', async () => {
  const warningsWith = async (deregistrationDelay) => {
    const stack = served.with(GROUP, { ...targetGroup, deregistrationDelay });
    const { plan, lost } = await (await running(stack)).attempt(stack.with(TEMPLATE, { type: 't3.small' }));
    return [lost.length > 0, plan.warnings.join()];
  };
  assert.equal(await warningsWith(60), [false, '']);
  const [isLost, warning] = await warningsWith(10);
  assert.ok(isLost);
  assert.match(warning, /Requests may be lost.*10 s after it leaves TargetGroup\/web.*Raise deregistrationDelay to 60/);
});

test('raising the delay in the same apply as the rollout is enough', async () => {
  const hasty = served.with(GROUP, { deregistrationDelay: 10 });
  const { plan } = await (await running(hasty)).apply(served.with(TEMPLATE, { type: 't3.small' }));
  assert.equal(plan.warnings, []);
});

test('a turndown waits for a listener that has just left, and warns of a short delay', async () => {
  const unused = served.with('LoadBalancer/web', { listeners: [{ port: 80, respond: { status: 200 } }] });
  const waits = (await (await running(unused)).plan(unused, { turn: 'down' })).steps.filter(isSettling);
  assert.equal(
    waits.map(({ input }) => input.seconds),
    [120],
  );
  const hasty = served.with(GROUP, { deregistrationDelay: 10 }).with(POOL, { turndown: { size: 1 } });
  const { plan, lost } = await (await running(hasty)).attempt(hasty, { turn: 'down' });
  assert.equal([lost.length > 0, /Requests may be lost/.test(plan.warnings)], [true, true]);
});

test('a pool that no load balancer can reach is deleted at once', async () => {
  const workers = served
    .with('SecurityGroup/jobs')
    .with('LaunchTemplate/jobs', { ...served.spec(TEMPLATE), securityGroups: 'jobs' })
    .with('AutoScalingGroup/jobs', { ...bare.spec(POOL), launchTemplate: 'jobs' });
  const { steps } = await (await running(workers)).plan(served);
  assert.equal([steps.length > 0, steps.filter(isSettling)], [true, []]);
});

test('a pool in a stack with no load balancer is deleted at once', async () => {
  const plan = await (await running(bare)).plan(bare.without(POOL));
  assert.equal(
    plan.steps.map(({ call, wait }) => call ?? wait),
    ['autoscaling:DeleteAutoScalingGroup', 'poolState'],
  );
});

test.run();
