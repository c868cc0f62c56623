import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { fleet } from '../../bench/fleet.js';
import { summarize } from '../../src/report/rows.js';
import { Account, changesOf } from '../support/account.js';
import { changesBetween } from '../support/since.js';

const test = suite('a plan of a part of the stack');

const accounts = new Map();

/** Each service has a role and an alarm too, and admits the one before it. */
function services(count) {
  const names = Array.from({ length: count }, (_, index) => `svc${index}`);
  return names.reduce(
    (stack, name, index) =>
      stack
        .with(`Role/${name}`, {})
        .with(`LaunchTemplate/${name}`, { role: name })
        .with(`Alarm/${name}`, { of: `TargetGroup/${name}-9000`, metric: 'UnHealthyHostCount', above: 0 })
        .with(`SecurityGroup/${name}`, { ingress: [{ ports: 7000, from: [names.at(index - 1)] }] }),
    fleet(count),
  );
}

async function running(count) {
  if (!accounts.has(count)) accounts.set(count, Account.running(services(count)));
  return { account: (await accounts.get(count)).copy(), stack: services(count) };
}

const moved = (stack) => stack.with('TargetGroup/svc1-80', { port: 81 });
const since = (former, stack) => ({ changed: changesBetween(former.load(), stack.load()) });

async function counted({ sandbox }, work) {
  const start = sandbox.calls.length;
  return { result: await work(), calls: sandbox.calls.length - start };
}

test('takes as many calls among twelve services as among three, and is the full plan', async () => {
  const calls = [];
  for (const count of [3, 12]) {
    const { account, stack } = await running(count);
    const full = await account.plan(moved(stack));
    for (const options of [since(stack, moved(stack)), { only: full.changes.map(({ address }) => address) }]) {
      const { result: plan, calls: made } = await counted(account, () => account.plan(moved(stack), options));
      assert.equal([plan.steps, plan.changes, plan.access], [full.steps, full.changes, full.access]);
      assert.match(summarize(plan), ` ${8 * (count - 1)} resources were not checked.`);
      calls.push(made);
    }
  }
  assert.equal(calls.slice(2), calls.slice(0, 2));
});

test('is applied without reading the other services', async () => {
  const { account, stack } = await running(3);
  const start = account.sandbox.calls.length;
  const { endpoints } = await account.attempt(moved(stack), since(stack, moved(stack)));
  assert.equal(
    endpoints.map(({ address }) => address),
    ['LoadBalancer/svc1'],
  );
  const asked = account.sandbox.calls.slice(start).map(({ input }) => JSON.stringify(input));
  assert.equal(
    asked.filter((input) => /fleet-svc[02]/.test(input)),
    [],
  );
  assert.equal((await account.plan(moved(stack))).steps, []);
});

test('mends drift in what it reads, and leaves the rest', async () => {
  const { account, stack } = await running(3);
  for (const name of ['svc1', 'svc2']) {
    const { awsName } = (await account.status(stack)).resources.find(
      ({ address }) => address === `AutoScalingGroup/${name}`,
    );
    account.sandbox.call('autoscaling', 'UpdateAutoScalingGroup', { AutoScalingGroupName: awsName, MaxSize: 9 });
  }
  const edited = stack.with('Alarm/svc1', { above: 1 });
  assert.equal(changesOf(await account.plan(edited, since(stack, edited))), [
    'update AutoScalingGroup/svc1',
    'update Alarm/svc1',
  ]);
});

test('finds a target group under the name that it had before it was renamed', async () => {
  const { account, stack } = await running(3);
  const named = (name, spec = {}) =>
    stack
      .without('TargetGroup/svc1-80')
      .with(`TargetGroup/${name}`, { protocol: 'tcp', port: 80, ...spec })
      .with('LoadBalancer/svc1', {
        listeners: [
          { port: 80, forward: name },
          { port: 9000, forward: 'svc1-9000' },
        ],
      })
      .with('AutoScalingGroup/svc1', { targetGroups: [name, 'svc1-9000'] });
  await account.apply(named('other', { lifecycle: { renamedFrom: 'svc1-80' } }));
  const wanted = named('other', { port: 81 });
  for (const crashed of (await account.crashesOf(wanted)).filter((_, index) => index % 3 === 0)) {
    const { steps } = await crashed.plan(wanted, since(named('other'), wanted));
    assert.equal(steps, (await crashed.plan(wanted)).steps);
  }
});

test('keeps the note of a service that only unread resources use', async () => {
  const { account, stack } = await running(3);
  const fewer = stack.without('Alarm/svc1');
  assert.equal(changesOf(await account.plan(fewer, since(stack, fewer))), ['delete Alarm/svc1']);
  const none = fewer.without('Alarm/svc0', 'Alarm/svc2');
  assert.equal((await account.plan(none, since(stack, none))).steps, (await account.plan(none)).steps);
});

test('is held to an Access rule whose other end it would not read', async () => {
  const { account, stack } = await running(3);
  const guarded = stack.with('Access/mesh', {
    must: [{ from: 'AutoScalingGroup/svc0', to: 'AutoScalingGroup/svc1', ports: 7000 }],
  });
  const cut = guarded.with('SecurityGroup/svc1', { ingress: [] });
  assert.match(await account.refusal(cut, since(guarded, cut)), 'The plan breaks this');
  assert.is((await account.plan(moved(guarded), since(guarded, moved(guarded)))).unchecked, 8);
});

test('is held to a rule about a range only if it opens or cuts some path', async () => {
  const { account, stack } = await running(3);
  const guarded = stack.with('Access/closed', {
    never: [{ from: 'AutoScalingGroup/svc0', to: '10.0.0.0/16', ports: 22 }],
  });
  const larger = guarded.with('AutoScalingGroup/svc1', { size: { min: 2, max: 5 } });
  assert.is((await account.plan(larger, since(guarded, larger))).unchecked, 16);
  const open = guarded.with('SecurityGroup/svc1', { ingress: [{ ports: 22, from: '10.0.0.0/8' }] });
  assert.match(await account.refusal(open, since(guarded, open)), 'The plan breaks this');
});

test.run();
