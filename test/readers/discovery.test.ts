import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { awsError } from '../../src/sandbox/index.js';
import { Account, changesOf } from '../support/account.js';
import { firstService, network } from '../support/stack.js';

const test = suite('discovery');

let running: Account;
test.before(async () => {
  running = await Account.running(firstService);
});

test("among 5,000 strangers' target groups, under throttling, reads grow with pages", async () => {
  const groups = Array.from({ length: 10 }, (_, index) => `TargetGroup/g${index}`);
  const stack = groups.reduce((all, address) => all.with(address, { protocol: 'tcp', port: 80 }), network);
  const account = await Account.running(stack);
  const { sandbox } = account;
  const VpcId = await account.idOf(stack, 'Vpc/main');
  for (let index = 0; index < 5000; index++) {
    sandbox.call('elbv2', 'CreateTargetGroup', { Name: `other-${index}`, Protocol: 'TCP', Port: 80, VpcId });
  }
  sandbox.options.throttle = true;
  const start = sandbox.calls.length;
  const plan = await account.plan(stack.with(groups[3], { healthCheck: { interval: 10 } }));
  assert.equal(changesOf(plan), ['update TargetGroup/g3']);
  // AWS lists 400 groups a call, and gives the tags of 20.
  const answered = sandbox.calls.slice(start).filter(({ error }) => !error).length;
  assert.ok(answered < 5010 / 400 + 5010 / 20 + 60, `${answered} reads`);
  // Only those that were already on their way when the first refusal came.
  const throttled = sandbox.calls.length - start - answered;
  assert.ok(throttled > 0 && throttled < 75, `${throttled} throttled`);
});

test("a stranger's load balancer that vanishes between the list and the tag read changes nothing", async () => {
  const account = running.copy();
  const { sandbox } = account;
  const Subnets = [await account.idOf(firstService, 'Subnet/public-a')];
  const [{ LoadBalancerArn }] = sandbox.call('elbv2', 'CreateLoadBalancer', {
    Name: 'other',
    Type: 'network',
    Subnets,
  }).LoadBalancers;
  sandbox.intercept(({ action, input }, proceed) => {
    if (action === 'DescribeTags' && input.ResourceArns.includes(LoadBalancerArn)) {
      sandbox.call('elbv2', 'DeleteLoadBalancer', { LoadBalancerArn });
    }
    return proceed();
  });
  assert.equal((await account.plan(firstService)).steps, []);
  assert.ok(sandbox.calls.some(({ error }) => error === 'LoadBalancerNotFound'));
});

test('whichever read is denied, the plan fails and names it, and nothing is taken for absent', async () => {
  const probe = running.copy();
  await probe.plan(firstService);
  for (const denied of new Set(probe.sandbox.calls.map(({ action }) => action))) {
    const account = running.copy();
    account.sandbox.intercept(({ service, action }, proceed) => {
      if (action === denied) throw awsError(service, 'AccessDenied', 'Not allowed');
      return proceed();
    });
    const ending = await account.plan(firstService).then(() => 'it planned', String);
    assert.match(ending, new RegExp(`${denied}.*AccessDenied`));
  }
});

test('short, empty and shuffled pages give the same plan', async () => {
  const moved = firstService.with('TargetGroup/web', { port: 9090 });
  const expected = JSON.stringify(await running.copy().plan(moved));
  for (const seed of [1, 2, 3]) {
    const account = running.copy();
    Object.assign(account.sandbox.options, { seed, pageSize: 1 });
    assert.is(JSON.stringify(await account.plan(moved)), expected);
  }
});

test('a plan writes nothing and makes no read twice', async () => {
  const account = running.copy();
  await account.plan(firstService, { destroy: true });
  const { calls } = account.sandbox;
  assert.not(calls.some(({ write }) => write));
  assert.is(
    new Set(calls.map(({ service, action, input }) => JSON.stringify([service, action, input]))).size,
    calls.length,
  );
});

test.run();
