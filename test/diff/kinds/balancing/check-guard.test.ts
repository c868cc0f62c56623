import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { succeeded } from '../../../../src/model/progress.js';
import { renderFailure } from '../../../../src/report/outcome-text.js';
import { healthOf } from '../../../../src/sandbox/health.js';
import { changesOf } from '../../../support/account.js';
import { hasRecord, killsOf, later } from '../../../support/kills.js';
import { sampleOf } from '../../../support/sample.js';
import { applySaved, saved } from '../../../support/saved-plans.js';
import { byHand, machinesIn, POOL, poolIn, served, TEMPLATE } from '../pools/fixtures.js';
import { ANY, alb, applyWithCrashes, CLASSIC, classic, inputsOf, LB, listening, nlb, running } from './fixtures.js';

const test = suite('a changed health check');

const BLUE = 'TargetGroup/blue';
const WEB = 'TargetGroup/web';
const lean = (stack) => stack.without('TargetGroup/green', 'TargetGroup/red');
const checking = (stack, address, more) => stack.with(address, { healthCheck: { interval: 10, ...more } });

const site = lean(alb);
const byHttp = checking(lean(nlb), BLUE, { path: '/' });
const TYPO = { checkPath: '/typo' };

const registryIn = ({ sandbox: { state } }) =>
  Object.values({ ...state.targetGroups, ...state.classicLoadBalancers })[0];
const settingsIn = (account) => structuredClone([registryIn(account).healthCheck, registryIn(account).attributes]);
const statesIn = (account) =>
  Object.values(registryIn(account).targets ?? registryIn(account).instances).map(
    (target) => healthOf(target, account.sandbox.state.now).state,
  );

function assertPutBack(account, applied, before) {
  const message = renderFailure(applied);
  assert.is(message.match(/under the new settings/g)?.length, 1, message);
  assert.match(message, 'The change was taken back.');
  assert.equal([settingsIn(account), hasRecord(registryIn(account))], [before, false]);
  assert.equal(statesIn(account), ['healthy', 'healthy']);
}

for (const [name, stack, changed, fault] of [
  ["a target group's path", site, checking(site, BLUE, { path: '/typo' }), TYPO],
  ['the proxy protocol', byHttp, byHttp.with(BLUE, { proxyProtocol: true }), { proxyProtocol: true }],
  ["a Classic load balancer's port", classic, checking(classic, CLASSIC, { port: 9100 }), { port: 9100 }],
  ['the path for a pool with elb health checks', served, checking(served, WEB, { path: '/typo' }), TYPO],
]) {
  test(`${name} is put back if the targets fail, after a kill at each call too, and no machine goes`, async () => {
    const start = await running(stack);
    start.sandbox.advance(300);
    start.sandbox.hooks.failTargets(fault);
    const [before, inventory] = [settingsIn(start), start.sandbox.inventory()];
    const kills = sampleOf(await killsOf(start, changed)).flatMap((one) => [one, later(one, 600)]);
    for (const account of [start, ...kills]) {
      const again = account.copy();
      assertPutBack(again, await again.attempt(changed), before);
      await account.apply(stack);
      assert.equal([settingsIn(account), statesIn(account)], [before, ['healthy', 'healthy']]);
      for (const one of [account, again])
        assert.equal(Object.keys(one.sandbox.inventory().instances), Object.keys(inventory.instances));
    }
  });

  test(`${name} stays if they pass, and its saved plan watches again from the start after a kill`, async () => {
    const start = await running(stack);
    const file = await saved(start, changed);
    const kills = await killsOf(start, changed);
    await start.apply(changed);
    for (const account of sampleOf(kills.map((one) => later(one, 600)))) {
      const [wasRecorded, began] = [hasRecord(registryIn(account)), account.sandbox.state.now];
      assert.ok(succeeded((await applySaved(account, file)).outcome));
      if (wasRecorded) assert.ok(account.sandbox.state.now - began >= 90_000);
      assert.equal([settingsIn(account), (await account.plan(changed)).steps], [settingsIn(start), []]);
    }
  });
}

test('it is put back within seconds of the first target that fails, though the other passes', async () => {
  const account = await running(site);
  account.sandbox.hooks.failTargets({ ...TYPO, id: await account.idOf(site, 'Instance/web-a') });
  const before = settingsIn(account);
  const applied = await account.attempt(checking(site, BLUE, { path: '/typo' }));
  assertPutBack(account, applied, before);
  const [made, undone] = applied.writes.filter(({ action }) => action === 'ModifyTargetGroup');
  assert.ok(undone.at - made.at <= 22_000);
  assert.is(applied.cut.size, 0);
});

test('a target that was failing before does not take a sound change back, and a short timeout does not either', async () => {
  const account = await running(site);
  account.sandbox.hooks.failTargets({ id: await account.idOf(site, 'Instance/web-a') });
  account.sandbox.advance(60);
  await account.apply(checking(site, BLUE, { path: '/up' }), { timeoutSeconds: 10 });
});

test('nothing is watched where no target is healthy, or no traffic arrives', async () => {
  const down = await running(site);
  down.sandbox.hooks.failTargets();
  down.sandbox.advance(60);
  const forward = [
    { targetGroup: 'blue', weight: 1 },
    { targetGroup: 'green', weight: 0 },
  ];
  const standing = listening(alb, { port: 80, forward });
  for (const [account, stack] of [
    [down, checking(site, BLUE, { path: '/up' })],
    [await running(standing), checking(standing, 'TargetGroup/green', { path: '/up' })],
  ])
    assert.equal((await account.apply(stack)).calls, ['elbv2:ModifyTargetGroup']);
});

test('after a kill, a third value that the targets pass is kept', async () => {
  const start = await running(site);
  start.sandbox.hooks.failTargets(TYPO);
  const account = later((await killsOf(start, checking(site, BLUE, { path: '/typo' })))[1], 600);
  assert.equal(statesIn(account), ['unhealthy', 'unhealthy']);
  await account.apply(checking(site, BLUE, { path: '/up' }));
  assert.equal(statesIn(account), ['healthy', 'healthy']);
});

test('the longest path, with characters that no tag takes, is put back after a kill', async () => {
  const odd = checking(site, BLUE, { path: `/a?b=%20&${'c'.repeat(1000)}`, codes: '200,204' });
  const start = await running(odd);
  start.sandbox.hooks.failTargets(TYPO);
  const changed = checking(site, BLUE, { path: '/typo' });
  const account = later((await killsOf(start, changed))[1], 600);
  assertPutBack(account, await account.attempt(changed), settingsIn(start));
});

test('the old port of a check stays open while the new one may have to be put back', async () => {
  const before = checking(site, BLUE, { port: 9100 });
  const account = await running(before);
  account.sandbox.hooks.failTargets({ port: 9200 });
  const settings = settingsIn(account);
  assertPutBack(account, await account.attempt(checking(site, BLUE, { port: 9200 })), settings);
});

test("a pool's own edits come after the watch, and it keeps the checks that others gave it", async () => {
  const account = await running(served);
  byHand(account, 'UpdateAutoScalingGroup', { HealthCheckType: 'EBS,ELB' });
  const machines = machinesIn(account).map(({ id }) => id);
  const applied = await account.apply(
    checking(served, WEB, { path: '/up' }).with(POOL, { healthCheck: { grace: 60 } }),
  );
  assert.equal(
    inputsOf(applied, 'UpdateAutoScalingGroup').map(({ HealthCheckType }) => HealthCheckType),
    ['EBS', 'EBS,ELB', 'EBS'],
  );
  assert.equal(
    poolIn(account).members.map(({ id }) => id),
    machines,
  );
});

test('a pool that was left sparing its members gets its check back when the group is replaced instead', async () => {
  const changed = checking(served, WEB, { path: '/up' });
  const account = (await killsOf(await running(served), changed))[2];
  assert.equal(changesOf(await account.plan(changed)), [`update ${WEB}`]);
  await account.apply(changed.with(WEB, { port: 9090 }));
  assert.is(poolIn(account).settings.HealthCheckType, 'ELB');
});

const up = checking(site, BLUE, { path: '/up' });
const alone = site.without('Instance/web-b').with(BLUE, { targets: ['web-a'] });
const aloneUp = checking(alone, BLUE, { path: '/up' });

for (const [name, before, after] of [
  ['machines that restart', site, up.with('Instance/web-a', { type: 't3.small' })],
  ['the only machine restarting', alone, aloneUp.with('Instance/web-a', { type: 't3.small' })],
  ['the only machine being replaced', alone, aloneUp.with('Instance/web-a', { userData: 'new' })],
  ['the only machine being stopped', alone, aloneUp.with('Instance/web-a', { state: 'stopped' })],
  ['every target leaving', site, up.with(BLUE, { targets: [] })],
  ['the load balancer going', site, up.without(LB)],
  ['a rollout', served, checking(served, WEB, { path: '/up' }).with(TEMPLATE, { type: 't3.large' })],
  ['the pool going', served, checking(served, WEB, { path: '/up' }).without(POOL)],
]) {
  test(`a sound check is not put back for ${name} in the same apply, wherever that is killed`, async () => {
    await applyWithCrashes(await running(before), after, ANY);
  });
}

test('a tcp check cannot see a server that does not speak the proxy protocol, and the plan says so', async () => {
  const account = await running(lean(nlb));
  account.sandbox.hooks.failTargets({ proxyProtocol: true });
  const { plan } = await account.apply(lean(nlb).with(BLUE, { proxyProtocol: true }));
  assert.match(plan.warnings.join(), 'A tcp health check passes whether or not');
});

test.run();
