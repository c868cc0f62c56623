import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { changesOf } from '../../../support/account.js';
import { sampleOf } from '../../../support/sample.js';
import {
  badImage,
  bare,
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
  targetGroup,
  versionsIn,
} from './fixtures.js';

const test = suite('pools: members that fail');

const unchecked = served.with(POOL, { healthCheck: undefined });
const FAILING = /The new member i-\w+ fails its load balancer's health check/;
const idsIn = (account) => machinesIn(account).map(({ id }) => id);
const errorsOf = ({ outcome }) => outcome.failed.map(({ error }) => error);
const imagesIn = async (account, stack) =>
  (await account.status(stack)).resources.find(({ address }) => address === POOL).details.images;

test('with wait: false the plan says that nothing stops a bad rollout, and the old manifest replaces only the bad members', async () => {
  const six = unchecked.with(POOL, { size: 6 });
  const account = await running(six);
  const before = idsIn(account);
  const image = badImage(account);
  const { plan } = await account.attempt(six.with(TEMPLATE, { image }).with(POOL, { rollout: { wait: false } }));
  assert.match(plan.warnings.join(), 'healthCheck: {type: elb}');
  account.sandbox.advance(200);
  assert.equal(await imagesIn(account, six), [IMAGE, image].sort());
  await account.apply(six);
  assert.equal(versionsIn(account), Array(6).fill('1'));
  assert.ok(idsIn(account).filter((id) => before.includes(id)).length >= 5);
});

test('a rollout that only changes subnets has no version to go back to, and fails at its first failing member', async () => {
  const account = await running(unchecked);
  account.sandbox.hooks.failTargets();
  const applied = await account.attempt(unchecked.with(POOL, { subnets: ['a'] }));
  assert.match(errorsOf(applied)[0], FAILING);
  assert.match(errorsOf(applied)[0], /AWS (is going on with|has finished) the rollout: apply the previous manifests/);
});

test('a member that is unhealthy while it boots fails no rollout, even with no grace', async () => {
  const graceless = served.with(POOL, { healthCheck: { grace: 0 } });
  const account = await running(graceless);
  const image = newImage(account);
  account.sandbox.hooks.slowTargets({ imageId: image }, 200);
  const { outcome } = await account.attempt(graceless.with(TEMPLATE, { image }));
  assert.equal([outcome.failed, versionsIn(account)], [[], ['2', '2']]);
});

test('old members that fail do not fail the rollout that cures them', async () => {
  const account = await running(unchecked);
  account.sandbox.hooks.failTargets({ imageId: IMAGE });
  account.sandbox.advance(120);
  await account.apply(unchecked.with(TEMPLATE, { image: newImage(account) }));
  assert.equal(versionsIn(account), ['2', '2']);
});

test('after a rollback the old manifest touches no machine, whenever the run is stopped, and a new image still rolls out', async () => {
  const start = await running(served);
  await start.attempt(served.with(TEMPLATE, { image: badImage(start) }));
  const before = idsIn(start);
  assert.equal(changesOf(await start.plan(served)), [`update ${TEMPLATE}`]);
  for (const account of sampleOf(await start.crashesOf(served))) {
    await account.apply(served);
    assert.equal([pinnedIn(account), idsIn(account)], ['1', before]);
    await account.apply(served.with(TEMPLATE, { image: newImage(account) }));
    assert.equal(versionsIn(account), ['4', '4']);
  }
});

test('the old manifest stops a rollout that has launched nothing yet', async () => {
  const hasty = bare.with(POOL, { rollout: { wait: false } });
  const start = await running(bare);
  const before = idsIn(start);
  const account = (await start.crashesOf(hasty.with(TEMPLATE, { type: 't3.large' }))).at(-1);
  assert.equal([poolIn(account).refreshes[0].status, idsIn(account)], ['Pending', before]);
  await account.apply(bare);
  account.sandbox.advance(900);
  assert.equal([pinnedIn(account), ...versionsIn(account)], ['1', '1', '1']);
});

test('a canary pool in a crash loop gets no traffic, and the apply names the cause once', async () => {
  const account = await running(served);
  const canary = served
    .with('LaunchTemplate/canary', { ...served.spec(TEMPLATE), image: badImage(account) })
    .with('TargetGroup/canary', targetGroup)
    .with('AutoScalingGroup/canary', { ...served.spec(POOL), launchTemplate: 'canary', targetGroups: 'canary' })
    .with('LoadBalancer/web', {
      listeners: [
        {
          port: 80,
          forward: [
            { targetGroup: 'web', weight: 90 },
            { targetGroup: 'canary', weight: 10 },
          ],
        },
      ],
    });
  const applied = await account.attempt(canary);
  assert.is(errorsOf(applied).length, 1);
  assert.match(errorsOf(applied)[0], FAILING);
  assert.equal([applied.outcome.warnings, applied.cut.size], [[], 0]);
});

test('a new pool whose members fail fails the apply in a target group that was there, and is one warning in a new one', async () => {
  const account = await running(served);
  const second = served
    .with('LaunchTemplate/second', { ...served.spec(TEMPLATE), image: badImage(account) })
    .with('AutoScalingGroup/second', { ...unchecked.spec(POOL), launchTemplate: 'second' });
  assert.match(errorsOf(await account.attempt(second)).join(), FAILING);

  const empty = await running(bare.without(POOL, TEMPLATE));
  const { outcome } = await empty.attempt(served.with(TEMPLATE, { image: badImage(empty) }));
  assert.equal([outcome.failed, outcome.warnings.length], [[], 1]);
  assert.match(outcome.warnings[0], FAILING);
});

test('a pool whose launch hook abandons every member says so', async () => {
  const account = await running(bare.without(POOL));
  const { outcome } = await account.attempt(bare.with(POOL, { hooks: [{ name: 'warm', on: 'launch', timeout: 30 }] }));
  assert.match(outcome.warnings[0], '0 of 2 members are in service (a member was replaced after a launch failure)');
});

test('a rollout from or to an image that is an SSM parameter goes without a rollback, and the plan says so', async () => {
  const account = await running(bare);
  account.sandbox.hooks.setParameter('/images/web', IMAGE);
  const launchTemplate = foreignTemplate(account, 'by-parameter', { ImageId: 'resolve:ssm:/images/web' });
  for (const stack of [bare.with(POOL, { launchTemplate }), bare]) {
    const { plan } = await account.apply(stack);
    assert.match(plan.warnings.join(), 'cannot roll this rollout back if it fails, because of the image resolve:ssm:');
    assert.is(poolIn(account).refreshes[0].status, 'Successful');
  }
});

test.run();
