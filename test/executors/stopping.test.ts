/** However a run ends, the next one must see all that it made. */
import { once as event } from 'node:events';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { TrueupError } from '../../src/model/problem.js';
import { succeeded } from '../../src/model/progress.js';
import { awsError, Sandbox } from '../../src/sandbox/index.js';
import { Account, counts, locksIn } from '../support/account.js';
import { scratchFile, startTrueup } from '../support/command.js';
import { lostReply, once } from '../support/faults.js';
import { ADMINISTRATOR } from '../support/role.js';
import { firstService, network, Stack } from '../support/stack.js';

const test = suite('a run that stops early');

const lagging = () => new Account(new Sandbox({ lagSeconds: 12 }));
const stack = network.with('ElasticIp/spare');

function ctrlC() {
  const controller = new AbortController();
  return { signal: controller.signal, press: () => controller.abort(new TrueupError({ cause: 'Interrupted.' })) };
}

/** An apply at once makes each thing that is missing, and nothing that is not. */
async function assertResumes(account, goal = stack) {
  const { writes } = await account.apply(goal, { retries: true });
  assert.equal(
    writes.filter(({ action, error }) => action.startsWith('Delete') || /Duplicate|Conflict|Already/.test(error)),
    [],
  );
  assert.equal(counts(account), counts(await Account.running(goal)));
}

for (const [action, goal] of [
  ...['CreateVpc', 'CreateSubnet', 'CreateRouteTable', 'CreateRoute'].map((name) => [name, stack]),
  ...['AuthorizeSecurityGroupIngress', 'RunInstances', 'CreateListener'].map((name) => [name, firstService]),
]) {
  test(`after Ctrl-C during ${action}, the lock is freed once reads show what was made`, async () => {
    const account = lagging();
    const { signal, press } = ctrlC();
    const stop = account.sandbox.intercept(async (call, proceed) => {
      await proceed();
      if (call.action === action) press();
    });
    const { outcome } = await account.attempt(goal, { signal, retries: true });
    stop();
    assert.equal([outcome.failed, locksIn(account), account.sandbox.state.lagging], [[], [], {}]);
    await assertResumes(account, goal);
  });
}

test('after a failed step, the lock is freed once reads show what was made, and the wait is explained', async () => {
  const account = lagging();
  const notices = [];
  const onProgress = ({ type, detail }) => type === 'notice' && notices.push(detail);
  const { outcome } = await account.attempt(stack, { onProgress, retries: false });
  assert.not.ok(succeeded(outcome));
  assert.equal([notices, locksIn(account)], [['Keeping the lock until AWS lists what was just made.'], []]);
  await assertResumes(account);
});

test('Ctrl-C after the last step does not cut the wait for reads short', async () => {
  const account = lagging();
  const { signal, press } = ctrlC();
  const goal = Stack.named('shop').with('ElasticIp/only');
  await account.attempt(goal, { signal, onProgress: ({ type }) => type === 'done' && press() });
  assert.equal(account.sandbox.state.lagging, {});
  await assertResumes(account, goal);
});

test('a run that has lost its lease still lets reads catch up before it frees the lock', async () => {
  const account = lagging();
  const { clock } = account.sandbox;
  let suspended = 0;
  clock.wallTime = () => clock.now() + suspended;
  once(account, 'CreateVpc', (proceed) => {
    suspended = 31_000;
    return proceed();
  });
  assert.match((await account.attempt(stack, { retries: true })).outcome.stopped, 'The lock was lost');
  assert.equal(account.sandbox.state.lagging, {});
  await assertResumes(account);
});

test('stopped while the outcome of a create is unknown, a run leaves the lock to be taken over', async () => {
  const account = lagging();
  const { signal, press } = ctrlC();
  const lone = Stack.named('shop').with('Vpc/main', { cidr: '10.0.0.0/16' });
  once(account, 'CreateVpc', async (proceed) => {
    await proceed();
    press();
    throw lostReply();
  });
  const notices = [];
  const onProgress = ({ type, detail }) => type === 'notice' && notices.push(detail);
  await account.attempt(lone, { signal, onProgress, retries: true });
  assert.match(notices.join(), 'The lock is left');
  await assertResumes(account, lone);
});

test('a run that cannot read back what it made leaves the lock to be taken over', async () => {
  const account = lagging();
  once(account, 'CreateVpc', (proceed) => {
    once(account, 'DescribeVpcs', () => Promise.reject(awsError('ec2', 'RequestExpired', 'Request has expired.')));
    return proceed();
  });
  account.sandbox.options.policy = ADMINISTRATOR;
  await account.attempt(stack, { retries: false });
  assert.is(locksIn(account).length, 1);
  await assertResumes(account);
});

test('SIGHUP, even twice, stops watch as SIGTERM does', async () => {
  const file = scratchFile('stack.yaml', network.text);
  const { child, ended } = startTrueup(['watch', file, '--sandbox', scratchFile('sandbox.json'), '--apply']);
  await Promise.race([event(child.stdout, 'data'), ended]);
  child.kill('SIGHUP');
  child.kill('SIGHUP');
  const { code, stderr } = await ended;
  assert.equal([code, stderr.match(/Stopping/g)], [0, ['Stopping']]);
});

test.run();
