import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { TrueupError } from '../../src/model/problem.js';
import { renderFailure } from '../../src/report/outcome-text.js';
import { awsError, Sandbox } from '../../src/sandbox/index.js';
import { Account, counts, locksIn } from '../support/account.js';
import { lostReply, once } from '../support/faults.js';
import { firstService, moved, network } from '../support/stack.js';

const test = suite('executors');

let running: Account;
test.before(async () => {
  running = await Account.running(firstService);
});

test("a failed step names the resource, AWS's error and what was skipped, while other branches finish", async () => {
  const account = new Account();
  account.sandbox.hooks.deny('ec2:RunInstances');
  const applied = await account.attempt(firstService, { retries: true });
  const report = renderFailure(applied);
  assert.match(report, /Failed: Instance\/web-a: .*\n.*UnauthorizedOperation/);
  assert.match(report, /Skipped:\n(.*\n)* {2}TargetGroup\/web: register/);
  assert.ok(applied.calls.includes('elbv2:CreateLoadBalancer'));
  const launches = applied.writes.filter(({ action }) => action === 'RunInstances');
  assert.ok(launches.at(-1).at - launches[0].at < 90_000, 'a denial is given up once new tags have had time');
  assert.equal(locksIn(account), []);

  account.sandbox.hooks.allow('ec2:RunInstances');
  await account.apply(firstService);
  assert.equal(counts(account), counts(running));
});

test("user data that AWS's error quotes is not passed on", async () => {
  const account = new Account();
  once(account, 'RunInstances', (_, { input }) => {
    throw awsError('ec2', 'InvalidParameterValue', `Bad ${input.UserData} ${atob(input.UserData)}`);
  });
  const { outcome } = await account.attempt(firstService);
  assert.match(outcome.failed[0].error, 'Bad <user data> <user data>');
});

test('with reads a minute behind, apply, apply again at once, replace and destroy all succeed', async () => {
  const account = new Account(new Sandbox({ lagSeconds: 60 }));
  const found = account.sandbox.inventory();
  await account.apply(firstService, { retries: true });
  assert.equal((await account.apply(firstService, { retries: true })).calls, []);
  await account.apply(moved, { retries: true });
  await account.destroy(moved, { retries: true });
  assert.equal(account.sandbox.inventory(), found);
});

for (const lagSeconds of [0, 20]) {
  for (const [fault, isSent] of [
    ['reply', true],
    ['request', false],
  ]) {
    test(`the ${fault} of every write is lost once, with ${lagSeconds} s of lag, and nothing is doubled`, async () => {
      const account = new Account(new Sandbox({ lagSeconds }));
      const found = account.sandbox.inventory();
      const seen = new Set();
      account.sandbox.intercept(async ({ write, action, input }, proceed) => {
        // A heartbeat is never the same twice, so one is lost for each lock.
        const key = JSON.stringify([action, input.Resources ?? input]);
        if (!write || seen.has(key)) return proceed();
        if (isSent) await proceed();
        seen.add(key);
        throw lostReply();
      });
      await account.apply(firstService, { retries: true });
      assert.equal(counts(account), counts(running));
      await account.apply(moved, { retries: true });
      await account.destroy(moved, { retries: true });
      assert.equal(account.sandbox.inventory(), found);
    });
  }
}

test('a call that AWS keeps failing is given up', async () => {
  const account = new Account();
  account.sandbox.intercept(({ action }, proceed) =>
    action === 'CreateSubnet' ? Promise.reject(lostReply()) : proceed(),
  );
  const { outcome } = await account.attempt(network, { retries: true });
  assert.equal(
    outcome.failed.map(({ address }) => address),
    ['Subnet/public-a', 'Subnet/public-b'],
  );
});

test('timeouts that are scattered over a long wait do not add up to giving up', async () => {
  const account = await Account.running(network);
  let attempts = 0;
  account.sandbox.intercept(({ action }, proceed) => {
    if (action !== 'DeleteVpc' || ++attempts > 16) return proceed();
    throw attempts % 2 ? lostReply() : awsError('ec2', 'DependencyViolation', 'It is in use.');
  });
  await account.destroy(network, { retries: true });
});

test('an apply that creates nothing reads nothing back', async () => {
  const account = running.copy();
  const { writes, endpoints } = await account.attempt(firstService.with('Vpc/main', { tags: { cost: '1' } }));
  const { calls } = account.sandbox;
  assert.equal(
    calls.slice(calls.indexOf(writes.at(-1))).filter(({ write }) => !write),
    [],
  );
  assert.equal(
    endpoints.map(({ address }) => address),
    ['LoadBalancer/web'],
  );
});

test('a successor that never turns healthy times out, names its targets, and leaves the old path serving', async () => {
  const account = running.copy();
  account.sandbox.hooks.failTargets({ port: 9090 });
  const { outcome, cut } = await account.attempt(moved, { timeoutSeconds: 100 });
  assert.match(outcome.failed[0].error, /After 10\d s, i-\w+:9090 is unhealthy/);
  assert.is(cut.size, 0);
  assert.is((await account.apply(firstService)).cut.size, 0);
  assert.equal(counts(account), counts(running));
});

test('on a first apply, unhealthy targets are only a warning', async () => {
  const account = new Account();
  account.sandbox.hooks.failTargets({ port: 8080 });
  const { outcome } = await account.apply(firstService);
  assert.match(outcome.warnings.join(), 'unhealthy');
});

test('a holder that turns up after the plan is named when the delete gives up', async () => {
  const account = await Account.running(network);
  let holder: string;
  once(account, 'DeleteSubnet', (proceed, { input }) => {
    holder = account.sandbox.call('ec2', 'CreateNetworkInterface', input).NetworkInterface.NetworkInterfaceId;
    return proceed();
  });
  const { outcome } = await account.attempt(network, { destroy: true, retries: true, timeoutSeconds: 30 });
  assert.match(outcome.failed[0].error, new RegExp(`DependencyViolation.*held by .*${holder}`));
});

for (const during of ['CreateVpc', 'DescribeTargetHealth']) {
  test(`Ctrl-C during ${during} starts no new step, frees the lock and says how to go on`, async () => {
    const account = new Account();
    const interrupt = new AbortController();
    once(account, during, (proceed) => {
      interrupt.abort(new TrueupError({ cause: 'Interrupted.' }));
      return proceed();
    });
    const late = [];
    const onProgress = ({ type, step }) => type === 'started' && interrupt.signal.aborted && late.push(step);
    const applied = await account.attempt(firstService, { signal: interrupt.signal, onProgress });
    assert.equal([late, applied.outcome.failed, locksIn(account)], [[], [], []]);
    assert.match(renderFailure(applied), /Interrupted[\s\S]*run the same command again/);
    await account.apply(firstService);
    assert.equal(counts(account), counts(running));
  });
}

test.run();
