import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { succeeded } from '../../src/model/progress.js';
import { Sandbox } from '../../src/sandbox/index.js';
import { unlock } from '../../src/workflows/locking.js';
import { Account, counts, locksIn } from '../support/account.js';
import { denial, lostReply, once } from '../support/faults.js';
import { firstService, moved, network, Stack } from '../support/stack.js';
import { reaches } from '../support/traffic.js';

const test = suite('the lock');

let running: Account;
test.before(async () => {
  running = await Account.running(firstService);
});

test('of two applies at once, the second waits and then finds nothing to do', async () => {
  const account = new Account();
  const notices = [];
  const onProgress = ({ type, detail }) => type === 'notice' && notices.push(detail);
  const both = await Promise.all([1, 2].map(() => account.attempt(firstService, { onProgress, lockWaitSeconds: 900 })));
  assert.ok(both.every(({ outcome }) => succeeded(outcome)));
  assert.equal(both.map(({ plan }) => plan.steps.length > 0).sort(), [false, true]);
  assert.match(notices.join(), /^Waiting for the lock, which process \d+ on [^,]+ holds.$/);
  assert.equal(counts(account), counts(running));
});

/** The account as a run that died would leave it. */
async function leftLocked() {
  const account = new Account();
  let abandoned: Account;
  once(account, 'CreateVpc', (proceed) => {
    abandoned = account.copy();
    return proceed();
  });
  await account.apply(network);
  return abandoned;
}

test('a lock that outlasts --lock-wait stops an apply, but not a plan or another stack', async () => {
  const account = await leftLocked();
  assert.match(await account.refusal(network, { lockWaitSeconds: 10 }), /locked by process .*trueup unlock/);
  assert.ok((await account.plan(network)).steps.length > 0);
  await account.apply({ load: () => network.load({ stack: 'other' }) }, { lockWaitSeconds: 0 });
  assert.is(locksIn(account).length, 1);
});

test('a stack that is being renamed waits for a run under its former name, and unlock frees both', async () => {
  const account = await leftLocked();
  const renamed = Stack.named('market', { renamedFrom: 'shop' });
  assert.match(await account.refusal(renamed, { lockWaitSeconds: 10 }), '"shop" is locked');
  assert.is(locksIn(account).length, 1);
  await unlock(await account.session(renamed));
  assert.equal(locksIn(account), []);
});

test("a dead run's lock is taken over after two leases", async () => {
  const account = await leftLocked();
  const start = account.sandbox.clock.now();
  const { writes } = await account.attempt(network);
  assert.ok(writes[0].at - start >= 60_000);
  assert.equal([(await account.plan(network)).steps, locksIn(account)], [[], []]);
});

test('unlock frees the lock at once, and says who held it', async () => {
  const account = await leftLocked();
  assert.match(await unlock(await account.session(network)), 'process');
  assert.is(await unlock(await account.session(network)), undefined);
  await account.apply(network, { lockWaitSeconds: 0 });
});

test("a run whose lock is taken from it stops, and leaves the new holder's lock alone", async () => {
  const account = running.copy();
  const { sandbox } = account;
  sandbox.hooks.slowTargets({ port: 9090 }, 100);
  once(account, 'ModifyListener', (proceed) => {
    const [{ LaunchTemplateId, LaunchTemplateName }] = locksIn(account);
    sandbox.call('ec2', 'DeleteLaunchTemplate', { LaunchTemplateId });
    sandbox.call('ec2', 'CreateLaunchTemplate', {
      LaunchTemplateName,
      LaunchTemplateData: { InstanceType: 't3.nano' },
    });
    return proceed();
  });
  const { outcome, calls } = await account.attempt(moved);
  assert.match(outcome.stopped, 'The lock was lost');
  assert.is(calls.at(-1), 'elbv2:ModifyListener');
  assert.is(locksIn(account).length, 1);
  assert.ok(reaches(sandbox, { port: 80, targetPort: 8080 }));
});

test('a run that stalls past its lease makes no further write', async () => {
  const account = new Account();
  once(account, 'CreateSubnet', async (proceed) => {
    await proceed();
    account.sandbox.advance(31);
  });
  const { outcome, writes } = await account.attempt(firstService);
  assert.match(outcome.stopped, 'not renewed in time');
  assert.equal(
    writes.filter(({ at }) => at - writes[0].at >= 31_000),
    [],
  );
});

test('a run whose machine was suspended past its lease makes no further write', async () => {
  const account = new Account();
  const { clock } = account.sandbox;
  let suspended = 0;
  clock.wallTime = () => clock.now() + suspended;
  const review = () => {
    suspended = 31_000;
  };
  const { outcome, writes } = await account.attempt(network, { review });
  assert.match(outcome.stopped, 'this machine was asleep');
  assert.equal(writes, []);
});

test('the lock is kept alive while a person reads the plan', async () => {
  const account = new Account();
  const { outcome } = await account.attempt(network, { review: () => account.sandbox.clock.sleep(600_000) });
  assert.ok(succeeded(outcome));
});

test('a run that holds the lock for minutes is not taken for dead', async () => {
  const account = new Account();
  const review = async () => assert.match(await account.refusal(network, { lockWaitSeconds: 150 }), 'is locked by');
  assert.ok(succeeded((await account.attempt(network, { review })).outcome));
});

test('a run whose reply to taking the lock is lost knows the lock for its own', async () => {
  const account = new Account();
  once(account, 'CreateLaunchTemplate', async (proceed) => {
    await proceed();
    throw lostReply();
  });
  await account.apply(network, { lockWaitSeconds: 10 });
});

test('a lease counts from when its renewal was sent, however late the reply', async () => {
  const account = new Account();
  once(account, 'CreateTags', async (proceed) => {
    await proceed();
    account.sandbox.advance(31);
  });
  const { outcome, writes } = await account.attempt(network);
  assert.match(outcome.stopped, 'not renewed in time');
  assert.equal(writes, []);
});

test('a lock that was removed is given up at the next heartbeat, before its lease is over', async () => {
  const account = new Account();
  const review = async () => {
    await unlock(await account.session(network));
    await account.sandbox.clock.sleep(10_000);
  };
  const { outcome, writes } = await account.attempt(network, { review });
  assert.match(outcome.stopped, 'it was removed');
  assert.equal(writes, []);
});

test('a lock that reads do not show yet is awaited, and then kept', async () => {
  await new Account(new Sandbox({ lagSeconds: 40 })).apply(network, { retries: true });
});

/** Passes each heartbeat, with its number from 1, to `handle`. */
function onHeartbeat({ sandbox }, handle) {
  let beats = 0;
  sandbox.intercept(({ input }, proceed) =>
    input.Tags?.[0]?.Key === 'trueup:heartbeat' ? handle(++beats, proceed) : proceed(),
  );
}

const applySlowly = (account) => account.apply(network, { review: () => account.sandbox.clock.sleep(120_000) });

test('two heartbeats in a row may stall until their sockets time out, and the lock is kept', async () => {
  const account = new Account();
  onHeartbeat(account, async (beat, proceed) => {
    if (beat !== 2 && beat !== 3) return proceed();
    await account.sandbox.clock.sleep(20_000);
    throw lostReply();
  });
  await applySlowly(account);
});

test('on a line where every heartbeat takes seven seconds, the lock is kept', async () => {
  const account = new Account();
  onHeartbeat(account, (_, proceed) => account.sandbox.clock.sleep(7000).then(proceed));
  await applySlowly(account);
});

test('a lock that reads show, but whose tags IAM does not know yet, is awaited and later freed', async () => {
  const account = new Account();
  onHeartbeat(account, (beat, proceed) => (beat <= 5 ? Promise.reject(denial()) : proceed()));
  once(account, 'DeleteLaunchTemplate', () => Promise.reject(denial()));
  await account.apply(network);
  assert.equal(locksIn(account), []);
});

test('a role that may not renew the lock is told so within two minutes, and writes nothing', async () => {
  const account = new Account();
  const { clock, hooks } = account.sandbox;
  const start = clock.now();
  hooks.deny('ec2:CreateTags');
  const error = await account.attempt(network).catch((thrown) => thrown);
  assert.match(error.message, 'ec2:CreateTags failed with UnauthorizedOperation');
  assert.ok(clock.now() - start < 120_000);
  assert.equal([account.writesSince(0), locksIn(account)], [[], []]);
});

test('the lock names no instance type, since an account may be barred from some', async () => {
  const account = await Account.running(network);
  const { input } = account.sandbox.calls.find(({ action }) => action === 'CreateLaunchTemplate');
  assert.is(input.LaunchTemplateData.InstanceType, undefined);
});

test.run();
