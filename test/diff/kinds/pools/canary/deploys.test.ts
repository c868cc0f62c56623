import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { renderPlanText } from '../../../../../src/report/plan-text.js';
import { changesOf } from '../../../../support/account.js';
import { killsOf } from '../../../../support/kills.js';
import { sampleOf } from '../../../../support/sample.js';
import { applySaved, saved } from '../../../../support/saved-plans.js';
import { machinesIn, POOL, poolsAt, running, scaleTo, served, sizeIn, TEMPLATE } from '../fixtures.js';
import {
  failingAFifth,
  guarded,
  killedAt,
  release,
  shareOf,
  stateOf,
  stopsIn,
  takenBack,
  withCanary,
} from './fixtures.js';

const test = suite('a canary');

const imagesIn = (account) => machinesIn(account).map(({ imageId }) => imageId);

test('a good image is promoted in steps, with no hazard and no request lost', async () => {
  const account = await running(guarded);
  const { next, imageId } = release(account);
  const { plan } = await account.apply(next);
  assert.equal(changesOf(plan), [
    'update LaunchTemplate/web',
    'replace TargetGroup/web',
    'update LoadBalancer/web',
    'replace AutoScalingGroup/web',
  ]);
  assert.equal(plan.access, { gained: [], lost: [] });
  assert.match(renderPlanText(plan), 'Apply gives the new AutoScalingGroup/web 5%, then 25% of the traffic');
  assert.equal([poolsAt(account).length, sizeIn(account), imagesIn(account)], [1, '4/4/4', Array(4).fill(imageId)]);
});

test('the same holds with a kill at each call', async () => {
  const account = await running(guarded);
  const { next, imageId } = release(account);
  for (const killed of sampleOf(await account.crashesOf(next))) {
    await killed.apply(next);
    killed.sandbox.advance(300);
    assert.equal([poolsAt(killed).length, stateOf(killed).groups.length], [1, 1]);
    assert.equal(imagesIn(killed), Array(4).fill(imageId));
  }
});

test('an image that fails a fifth of its requests gets 5% at most, and the account ends as it began', async () => {
  const account = await running(guarded);
  const before = stateOf(account);
  const { next, imageId } = release(account, guarded, failingAFifth);
  assert.match(
    await takenBack(account, next),
    /At 5% of the traffic, \d+ of \d+ requests failed \(20%\), and maxErrorPercent is 1/,
  );
  assert.equal([shareOf(account, imageId), stateOf(account)], [5, before]);
  assert.equal((await account.plan(guarded)).steps, []);
  await takenBack(account, next);
  assert.equal(stateOf(account), before);
});

const ranged = withCanary(served).with(POOL, { scaling: { cpu: 50 } });

async function scaledOut() {
  const account = await running(ranged);
  scaleTo(account, 8);
  return account;
}

test('the same holds with a kill at each call, those that take it back too', async () => {
  const account = await scaledOut();
  const before = stateOf(account);
  const { next, imageId } = release(account, ranged, failingAFifth);
  for (const killed of sampleOf(await killsOf(account, next))) {
    await takenBack(killed, next);
    assert.is(shareOf(killed, imageId), 5);
    assert.equal(stateOf(killed), before);
  }
});

test('the new pool grows ahead of its share, and the old keeps its capacity until the end', async () => {
  const account = await scaledOut();
  const { next } = release(account, ranged);
  const seen = [];
  account.sandbox.intercept((call, proceed) => {
    if (call.action === 'ModifyListener')
      seen.push(
        poolsAt(account).map(
          ({ min, members }) => `${min}:${members.filter(({ state }) => state === 'InService').length}`,
        ),
      );
    return proceed();
  });
  await account.apply(next);
  assert.equal(seen.slice(1), [
    ['8:8', '1:1'],
    ['8:8', '2:2'],
    ['8:8', '8:8'],
  ]);
  assert.is(sizeIn(account), '2/12/8');
});

test('the old manifest moves the traffic back at once and launches nothing, wherever the run was killed', async () => {
  const account = await scaledOut();
  const { pools } = stateOf(account);
  const kills = await killsOf(account, release(account, ranged).next);
  const hasOldPool = (one) => poolsAt(one).some(({ name, deleting }) => name === pools[0][0] && !deleting);
  for (const killed of sampleOf(kills.filter(hasOldPool))) {
    const { plan, calls } = await killed.apply(ranged);
    assert.equal(stopsIn(plan), []);
    assert.not.match(calls.join(), /CreateAutoScalingGroup|InstanceRefresh/);
    const after = stateOf(killed);
    assert.equal([after.pools, after.groups.length], [pools, 1]);
  }
  const atAQuarter = await killedAt(25, account, release(account, ranged).next);
  const { steps } = await atAQuarter.plan(ranged);
  assert.equal(steps.find(({ call }) => call === 'elbv2:ModifyListener').after, []);
});

test('the same version resumes at its step, and time that nobody watched does not count', async () => {
  const stack = withCanary(guarded, { steps: [5, 25, 50] });
  const account = await running(stack);
  const { next } = release(account, stack);
  const killed = await killedAt(25, account, next);
  killed.sandbox.advance(3600);
  const seconds = [];
  const onProgress = (event) =>
    event.type === 'done' && event.step.wait === 'canaryPassed' && seconds.push(event.seconds);
  assert.equal(stopsIn((await killed.apply(next, { onProgress })).plan), [25, 50]);
  assert.ok(seconds.length === 2 && seconds.every((one) => one >= 120), `${seconds}`);
});

test('a newer version starts again at the first step, and the first version stays what it goes back to', async () => {
  const account = await running(guarded);
  const { pools, groups, rules } = stateOf(account);
  const killed = await killedAt(25, account, release(account).next);
  const good = killed.copy();
  const third = release(good);
  assert.equal(stopsIn((await good.apply(third.next)).plan), [5, 25]);
  assert.equal([poolsAt(good).length, imagesIn(good)], [1, Array(4).fill(third.imageId)]);

  const bad = release(killed, guarded, failingAFifth);
  await takenBack(killed, bad.next);
  const after = stateOf(killed);
  assert.equal([shareOf(killed, bad.imageId), after.pools, after.groups, after.rules], [5, pools, groups, rules]);
});

for (const [name, edit, options] of [
  ['--skip-canary', (stack) => stack, { skipCanary: true }],
  ['removing canary', (stack) => stack.with(POOL, { rollout: undefined }), {}],
])
  test(`${name} half way goes to 100%, once the new pool has the old one's size`, async () => {
    const account = await scaledOut();
    const { next } = release(account, ranged);
    const killed = await killedAt(5, account, next);
    assert.equal(stopsIn((await killed.apply(edit(next), options)).plan), []);
    assert.is(sizeIn(killed), '2/12/8');
  });

test('--skip-canary still waits for health, and takes an unhealthy pool away again', async () => {
  const account = await running(guarded);
  const before = stateOf(account);
  const { next, imageId } = release(account, guarded, (hooks, match) => hooks.failTargets(match));
  for (const skipCanary of [true, false]) {
    assert.match(await takenBack(account, next, { skipCanary }), "fails its load balancer's health check");
    assert.equal([shareOf(account, imageId), stateOf(account)], [0, before]);
  }
});

test('the steps that take it back are in the saved plan, which also resumes', async () => {
  const account = await running(guarded);
  const before = stateOf(account);
  const { next } = release(account, guarded, failingAFifth);
  const file = await saved(account, next);
  const killed = await killedAt(5, account, next);
  for (const one of [account, killed]) {
    const { plan, outcome } = await applySaved(one, file);
    const [{ step }] = outcome.failed;
    assert.equal(
      plan.steps.flatMap(({ undoes, call, wait }) => (undoes === step ? (call ?? wait) : [])),
      [
        'elbv2:ModifyListener',
        'settled',
        'autoscaling:DeleteAutoScalingGroup',
        'poolState',
        'elbv2:DeleteTargetGroup',
        'ec2:DeleteLaunchTemplateVersions',
      ],
    );
    assert.equal(stateOf(one), before);
  }
});

test('new user data is a deploy too, and a change that launches nothing new is none', async () => {
  const account = await running(guarded);
  assert.equal(stopsIn(await account.plan(guarded.with(TEMPLATE, { userData: '#!/bin/sh\n' }))), [5, 25]);
  assert.equal(changesOf(await account.plan(guarded.with(POOL, { size: 5 }))), [`update ${POOL}`]);
  assert.equal(changesOf(await account.plan(guarded, { replace: [POOL] })), [`replace ${POOL}`]);
  assert.equal((await account.plan(withCanary(guarded, { steps: [10] }))).steps, []);
});

test('a pool with no members just takes the new version', async () => {
  const idle = guarded.with(POOL, { size: { min: 0, max: 4 } });
  const account = await running(idle);
  assert.equal(changesOf((await account.apply(release(account, idle).next)).plan), [
    `update ${TEMPLATE}`,
    `update ${POOL}`,
  ]);
});

test.run();
