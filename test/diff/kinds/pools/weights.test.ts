/** Canaries whose weights are written by hand. `cut` counts every lost request, even one that a `downtime` excuses. */
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { settlingTimeOf } from '../../../../src/model/plan.js';
import { ANY, applyWithCrashes } from '../balancing/fixtures.js';
import { newImage, POOL, running, served, TEMPLATE, targetGroup } from './fixtures.js';

const test = suite('pools: weights by hand');

const [LAG, DRAIN, HOUR] = [60, targetGroup.deregistrationDelay, 3600];
const NEXT = 'AutoScalingGroup/next';

const both = served.with('TargetGroup/next', targetGroup).with(NEXT, { ...served.spec(POOL), targetGroups: 'next' });

function split(weights, stickiness?) {
  const forward = Object.entries(weights).map(([targetGroup, weight]) => ({ targetGroup, weight }));
  const rules = [{ paths: '/*', forward, stickiness }];
  return both.with('LoadBalancer/web', { listeners: [{ port: 80, respond: { status: 404 }, rules }] });
}

const halves = split({ web: 50, next: 50 });
const sticky = split({ web: 50, next: 50 }, HOUR);
const promoted = split({ web: 0, next: 100 }, HOUR);

/** From the change of weights to the first call that takes targets from the losing side. */
function secondsKept({ writes }) {
  const emptied = writes.find(({ action }) => /^(Detach|Deregister|(Update|Delete)AutoScalingGroup)/.test(action));
  return (emptied.at - writes.find(({ action }) => action === 'ModifyRule').at) / 1000;
}

for (const [name, stack] of [
  ['promoted', split({ web: 0, next: 100 }).without(POOL)],
  ['promoted, and the old pool emptied', split({ web: 0, next: 100 }).with(POOL, { size: 0 })],
  ['aborted', split({ web: 100 }).without(NEXT, 'TargetGroup/next')],
]) {
  test(`a 50/50 split is ${name}: the losing side stays until the weight has settled, whenever the run is killed`, async () => {
    const applied = await applyWithCrashes(await running(halves), stack, ANY);
    assert.equal([applied.cut.size, secondsKept(applied), applied.plan.warnings], [0, LAG + DRAIN, []]);
  });
}

for (const [name, stack] of [
  ['removed', promoted.without(POOL)],
  ['emptied', promoted.with(POOL, { size: 0 })],
  ['detached', promoted.with(POOL, { targetGroups: [] })],
]) {
  test(`a pool that clients are pinned to is ${name} only after their hour, as the plan says, whenever the run is killed`, async () => {
    const applied = await applyWithCrashes(await running(sticky), stack, ANY);
    assert.match(applied.plan.warnings.join(), 'Clients stay pinned to TargetGroup/web for 3600 s');
    assert.equal([applied.cut.size, secondsKept(applied)], [0, LAG + HOUR + DRAIN]);
    assert.ok(settlingTimeOf(applied.plan) >= LAG + HOUR + DRAIN);
  });
}

test('so is one whose weight an earlier apply set to 0, and a shorter stickiness does not shorten the pins that exist', async () => {
  const account = await running(sticky);
  const shortened = await account.copy().apply(split({ web: 0, next: 100 }, 60).without(POOL));
  assert.is(secondsKept(shortened), LAG + HOUR + DRAIN);
  assert.is(settlingTimeOf((await account.apply(promoted)).plan), 0);
  const { cut, plan } = await account.apply(promoted.without(POOL));
  assert.equal([cut.size, settlingTimeOf(plan) >= LAG + HOUR + DRAIN], [0, true]);
});

for (const [name, stack] of [
  ['leaves the action', split({ next: 100 }, HOUR).without(POOL, 'TargetGroup/web')],
  ['is no longer sticky', split({ web: 0, next: 100 }).without(POOL)],
]) {
  test(`where the old group ${name}, the plan says that it breaks the pins, and does so first`, async () => {
    const applied = await applyWithCrashes(await running(sticky), stack, ANY);
    assert.match(applied.plan.warnings.join(), 'pinned to TargetGroup/web lose their pins');
    assert.equal([applied.cut.size, secondsKept(applied)], [0, LAG + DRAIN]);
  });
}

test('a pool that stands by at weight 0 is rolled out or shrunk without waiting for any pin', async () => {
  const account = await running(sticky);
  await account.apply(promoted);
  for (const stack of [promoted.with(TEMPLATE, { image: newImage(account) }), promoted.with(POOL, { size: 1 })]) {
    const { plan, cut } = await account.copy().apply(stack);
    assert.equal([cut.size, settlingTimeOf(plan) < HOUR, plan.warnings], [0, true, []]);
  }
});

test.run();
