import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { succeeded } from '../../../../src/model/progress.js';
import { renderFailure } from '../../../../src/report/outcome-text.js';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { changesOf } from '../../../support/account.js';
import { hasRecord, killsOf, later } from '../../../support/kills.js';
import { sampleOf } from '../../../support/sample.js';
import { applySaved, saved } from '../../../support/saved-plans.js';
import {
  badImage,
  bare,
  byHand,
  foreignTemplate,
  IMAGE,
  machinesIn,
  newImage,
  POOL,
  pinnedIn,
  poolIn,
  running,
  served,
  TEMPLATE,
  versionsIn,
} from './fixtures.js';

const test = suite('pools: rollbacks');

const unchecked = served.with(POOL, { healthCheck: { grace: 120 } });
const hasty = unchecked.with(POOL, { rollout: { warmup: 0 } });
const errors = {
  of: 'TargetGroup/web',
  metric: 'HTTPCode_Target_5XX_Count',
  statistic: 'sum',
  above: 10,
  missing: 'ok',
};
const alarmed = served.with('Alarm/errors', errors).with(POOL, { rollout: { alarms: 'errors' } });

const FAILING = /The new member i-\w+ fails its load balancer's health check/g;
const FIRING = /The alarm \S+ fires/g;
const idsIn = (account) => machinesIn(account).map(({ id }) => id);
const statusesIn = (account) => poolIn(account).refreshes.map(({ status }) => status);

/** An image that passes its health check, and fails a fifth of its requests. */
function faultyImage(account) {
  const imageId = newImage(account);
  account.sandbox.hooks.failRequests({ imageId }, 0.2);
  return imageId;
}

function assertTakenBack(account, applied, cause) {
  const message = renderFailure(applied);
  assert.is(message.match(cause)?.length, 1, message);
  assert.match(message, 'The change was taken back.');
  assert.equal([pinnedIn(account), ...new Set(versionsIn(account)), hasRecord(poolIn(account))], ['1', '1', false]);
}

async function assertTouchesNoMachine(account, stack) {
  const before = idsIn(account);
  const { plan } = await account.apply(stack);
  assert.equal([changesOf(plan), idsIn(account)], [[`update ${TEMPLATE}`], before]);
}

test('the plan holds the steps that take a rollout back, and a pool with nothing to watch has none', async () => {
  const text = renderPlanText(await (await running(served)).plan(served.with(TEMPLATE, { type: 't3.large' })), {
    steps: true,
  });
  assert.match(text, /If step 4 fails:\n.*cancel the rollout.*\n.*\n.*version 1 of LaunchTemplate\/web again/);
  const { steps } = await (await running(bare)).plan(bare.with(TEMPLATE, { type: 't3.large' }));
  assert.equal(
    steps.map(({ call, wait }) => call ?? wait),
    ['ec2:CreateLaunchTemplateVersion', 'autoscaling:StartInstanceRefresh', 'refreshEnded'],
  );
});

for (const [type, stack] of [
  ['ec2', served.with(POOL, { healthCheck: undefined, size: 4 })],
  ['elb', served],
]) {
  test(`under ${type} health checks, a member that fails takes the rollout back within minutes, with no request lost`, async () => {
    const account = await running(stack);
    const [before, start] = [idsIn(account), account.sandbox.state.now];
    const applied = await account.attempt(stack.with(TEMPLATE, { image: badImage(account) }));
    assertTakenBack(account, applied, FAILING);
    assert.equal([applied.cut.size, applied.plan.warnings], [0, []]);
    assert.ok(account.sandbox.state.now - start < 1500_000);
    assert.ok(idsIn(account).filter((id) => before.includes(id)).length >= before.length - 1);
    await assertTouchesNoMachine(account, stack);
  });
}

test('a refresh that has ended before its members fail is rolled back too', async () => {
  const account = await running(unchecked);
  assertTakenBack(account, await account.attempt(hasty.with(TEMPLATE, { image: badImage(account) })), FAILING);
  assert.equal(statusesIn(account), ['Successful', 'Successful']);
  await assertTouchesNoMachine(account, hasty);
});

test('an alarm that fires only after the last member was replaced takes the rollout back', async () => {
  const account = await running(alarmed);
  const applied = await account.attempt(alarmed.with(TEMPLATE, { image: faultyImage(account) }));
  assertTakenBack(account, applied, FIRING);
  assert.equal([statusesIn(account), applied.cut.size], [['Successful', 'Successful'], 0]);
  await assertTouchesNoMachine(account, alarmed);
});

test('an alarm that the same apply creates is watched, and one with no data holds nothing up', async () => {
  const [bad, good] = [await running(served), await running(served)];
  assertTakenBack(bad, await bad.attempt(alarmed.with(TEMPLATE, { image: faultyImage(bad) })), FIRING);
  await good.apply(alarmed.with('Alarm/errors', { missing: 'insufficient' }).with(TEMPLATE, { image: newImage(good) }));
  assert.equal([versionsIn(good), hasRecord(poolIn(good))], [['2', '2'], false]);
});

test('an alarm that fires beforehand refuses the rollout, unless it is ignored', async () => {
  const account = await running(alarmed);
  account.sandbox.hooks.failRequests({ imageId: IMAGE }, 0.2);
  account.sandbox.advance(600);
  const cure = alarmed.with(TEMPLATE, { image: newImage(account) });
  assert.match(await account.refusal(cure), '--ignore-alarm "errors"');
  await account.apply(cure, { ignoreAlarm: ['errors'] });
  assert.equal(versionsIn(account), ['2', '2']);
});

test('members that cannot launch are left to AWS for its hour, and the cause is given once', async () => {
  const account = await running(served);
  const before = idsIn(account);
  const onProgress = ({ type, step }) =>
    type === 'done' &&
    step.summary === 'start the rollout' &&
    account.sandbox.hooks.setInstanceProfile('lost', 'never');
  const applied = await account.attempt(served.with(TEMPLATE, { instanceProfile: 'lost' }), { onProgress });
  assertTakenBack(account, applied, /failed and was rolled back: .*lost/g);
  assert.equal(idsIn(account), before);
});

for (const [name, stack, imageFor, cause] of [
  ['failing members', hasty, badImage, FAILING],
  ['an alarm', alarmed, faultyImage, FIRING],
]) {
  test(`with ${name} and a kill at each call, either manifest ends on the old version, however late it comes`, async () => {
    const start = await running(stack);
    const broken = stack.with(TEMPLATE, { image: imageFor(start) });
    const kills = await killsOf(start, broken);
    assert.is(kills.length, 7);
    // The last call ends the rollback, and what comes after it is a new deploy.
    for (const killed of sampleOf(kills.slice(0, -1)).flatMap((one) => [one, later(one, 900)])) {
      const again = killed.copy();
      assertTakenBack(again, await again.attempt(broken), cause);

      const good = machinesIn(killed).filter(({ id, imageId }) => {
        const { state } = poolIn(killed).members.find((member) => member.id === id);
        return imageId === IMAGE && state === 'InService';
      });
      const { outcome } = await killed.attempt(stack);
      assert.ok(succeeded(outcome), JSON.stringify(outcome.failed));
      assert.equal([pinnedIn(killed), ...versionsIn(killed), hasRecord(poolIn(killed))], ['1', '1', '1', false]);
      assert.ok(good.every(({ id }) => idsIn(killed).includes(id)));
      assert.equal((await killed.plan(stack)).steps, []);
    }
  });
}

test('a sound rollout that ended unwatched is watched again, by its saved plan too, and replaces nothing more', async () => {
  const start = await running(alarmed);
  const next = alarmed.with(TEMPLATE, { image: newImage(start) });
  const file = await saved(start, next);
  for (const killed of sampleOf(await killsOf(start, next)).flatMap((one) => [one, later(one, 900)])) {
    assert.ok(succeeded((await applySaved(killed, file)).outcome));
    assert.equal([versionsIn(killed), statusesIn(killed)], [['2', '2'], ['Successful']]);
    assert.equal((await killed.plan(next)).steps, []);
  }
});

test('a third version after a kill still goes back to the first', async () => {
  const start = await running(hasty);
  const broken = hasty.with(TEMPLATE, { image: badImage(start) });
  const account = later((await killsOf(start, broken))[2], 900);
  assert.is(pinnedIn(account), '2');
  assertTakenBack(account, await account.attempt(broken.with(TEMPLATE, { type: 't3.large' })), FAILING);
});

test('the old template and its security group outlast a rollout that fails', async () => {
  const account = await running(unchecked);
  const moved = hasty
    .without(TEMPLATE, 'SecurityGroup/web')
    .with('SecurityGroup/next')
    .with('LaunchTemplate/next', { image: badImage(account), type: 't3.micro', securityGroups: 'next' })
    .with(POOL, { launchTemplate: 'next' });
  const resumed = later(
    (await killsOf(account, moved)).find((one) => statusesIn(one).length > 0),
    900,
  );
  for (const one of [account, resumed]) {
    assertTakenBack(one, await one.attempt(moved), FAILING);
    assert.equal(
      machinesIn(one).map(({ imageId }) => imageId),
      [IMAGE, IMAGE],
    );
  }
});

test('it goes back to what the members ran, where the pool had been given a version without a rollout', async () => {
  const account = await running(served);
  const broken = served.with(TEMPLATE, { image: badImage(account) });
  await account.apply(broken.with(POOL, { rollout: false }));
  assertTakenBack(account, await account.attempt(broken), FAILING);
});

test('it goes back to an image that is an SSM parameter, which AWS cannot', async () => {
  const account = await running(served);
  account.sandbox.hooks.setParameter('/images/web', IMAGE);
  const SecurityGroupIds = [await account.idOf(served, 'SecurityGroup/web')];
  const launchTemplate = foreignTemplate(account, 'theirs', { ImageId: 'resolve:ssm:/images/web', SecurityGroupIds });
  await account.apply(served.with(POOL, { launchTemplate }));
  const applied = await account.attempt(served.with(TEMPLATE, { image: badImage(account) }));
  assertTakenBack(account, applied, FAILING);
  assert.equal([poolIn(account).source.LaunchTemplate.LaunchTemplateId, applied.plan.warnings], [launchTemplate, []]);
});

test('with wait: false AWS is given the alarms once they are OK, and rolls back by itself', async () => {
  const account = await running(served);
  const unwatched = alarmed.with(POOL, { rollout: { alarms: 'errors', wait: false, warmup: 600 } });
  const broken = unwatched.with(TEMPLATE, { image: faultyImage(account) });
  const untouched = account.copy();
  const { outcome } = await account.attempt(broken);
  assert.equal([succeeded(outcome), hasRecord(poolIn(account))], [true, false]);
  account.sandbox.advance(1800);
  assert.equal([statusesIn(account), versionsIn(account)], [['RollbackSuccessful'], ['1', '1']]);

  const dataless = await untouched.attempt(broken.with('Alarm/errors', { missing: 'insufficient' }));
  assert.match(dataless.outcome.failed[0].error, /is INSUFFICIENT_DATA.*unless every alarm is OK/);
  assert.not(dataless.calls.includes('autoscaling:StartInstanceRefresh'));
});

test('a pool whose tags are full is still rolled back, and the plan says what a kill would cost', async () => {
  const account = await running(served);
  const { name, tags } = poolIn(account);
  const Tags = Array.from({ length: 50 - Object.keys(tags).length }, (_, index) => ({
    ResourceId: name,
    ResourceType: 'auto-scaling-group',
    Key: `other-${index}`,
    PropagateAtLaunch: false,
  }));
  account.sandbox.call('autoscaling', 'CreateOrUpdateTags', { Tags });
  const applied = await account.attempt(served.with(TEMPLATE, { image: badImage(account) }));
  assert.match(applied.plan.warnings.join(), 'Its tags have no room');
  assertTakenBack(account, applied, FAILING);
});

test('a rollout that someone cancels is taken back, and not left half done', async () => {
  const account = await running(served);
  const onProgress = ({ step, detail }) =>
    !step?.undoes &&
    detail?.startsWith('it is 50%') &&
    statusesIn(account)[0] === 'InProgress' &&
    byHand(account, 'CancelInstanceRefresh', {});
  const applied = await account.attempt(served.with(TEMPLATE, { image: newImage(account) }), { onProgress });
  assertTakenBack(account, applied, /ended as Cancelled/g);
});

test.run();
