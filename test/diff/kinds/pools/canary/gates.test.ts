import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { killsOf } from '../../../../support/kills.js';
import { sampleOf } from '../../../../support/sample.js';
import { POOL, poolsAt, running } from '../fixtures.js';
import {
  failingAFifth,
  GROUP,
  guarded,
  killedAt,
  release,
  shareOf,
  stateOf,
  stopsIn,
  takenBack,
  withCanary,
} from './fixtures.js';

const test = suite("a canary's gates");

async function verdictOn(stack, prepare, options = {}) {
  const account = await running(stack);
  const before = stateOf(account);
  const { next, imageId } = release(account, stack, prepare);
  const told = await takenBack(account, next, options);
  assert.equal([shareOf(account, imageId) <= 5, stateOf(account)], [true, before]);
  return told;
}

test('errors above the limit in half of the minutes fail it, though the whole is below', async () => {
  const prepare = (hooks, match) => hooks.failRequests(match, 0.03, { everyOtherMinute: true });
  const stack = withCanary(guarded, { bake: 300, maxErrorPercent: 2, minRequests: 900 });
  assert.match(
    await verdictOn(stack, prepare),
    /in 2 of \d minutes \d+ of \d+ requests failed, and maxErrorPercent is 2/,
  );
});

test('errors below the limit pass', async () => {
  const account = await running(guarded);
  await account.apply(release(account, guarded, (hooks, match) => hooks.failRequests(match, 0.005)).next);
});

test('requests that get no answer are errors, though AWS counts them only for the load balancer', async () => {
  const prepare = (hooks, match) => hooks.failRequests(match, 0.2, { unanswered: true });
  assert.match(await verdictOn(guarded, prepare), /requests failed \(20%\)/);
});

test("the old side's errors are not the canary's", async () => {
  const account = await running(guarded);
  account.sandbox.hooks.failRequests({ imageId: guarded.spec('LaunchTemplate/web').image }, 0.5, { unanswered: true });
  await account.apply(release(account).next);
});

test('slow answers fail it', async () => {
  const stack = withCanary(guarded, { maxLatency: { p99: 0.8, average: 5 } });
  const told = await verdictOn(stack, (hooks, match) => hooks.slowRequests(match, 2, 0.05));
  assert.match(told, 'the p99 latency was too high, at worst 2 s, and maxLatency.p99 is 0.8');
  const account = await running(stack);
  await account.apply(release(account, stack).next);
});

test('with too few requests it is undecided until the timeout, and is then taken back', async () => {
  const told = await verdictOn(guarded, (hooks) => hooks.setRequestRate(0), { timeoutSeconds: 1000 });
  assert.match(told, /After 100\d s, it is undecided at 5%, with 0 of the 100 requests that it needs/);
});

test('it goes on watching until it has enough requests', async () => {
  const account = await running(guarded);
  await account.apply(release(account, guarded, (hooks) => hooks.setRequestRate(4)).next);
});

test('a timeout does not cut the baking short', async () => {
  const stack = withCanary(guarded, { bake: 900, steps: [5] });
  const account = await running(stack);
  await account.apply(release(account, stack).next, { timeoutSeconds: 600 });
});

test('a member that turns unhealthy fails it at once', async () => {
  const account = await running(guarded);
  const { next, imageId } = release(account);
  const onProgress = ({ type, step }) =>
    type === 'started' && step.wait === 'canaryPassed' && account.sandbox.hooks.failTargets({ imageId });
  assert.match(await takenBack(account, next, { onProgress }), /The new member i-\w+ has turned unhealthy/);
});

test('progress shows the share, the time left and the figures', async () => {
  const stack = withCanary(guarded, { maxLatency: { p99: 0.8 } });
  const account = await running(stack);
  const lines = [];
  await account.apply(release(account, stack).next, { onProgress: ({ detail }) => lines.push(detail) });
  assert.match(lines.join('\n'), /^25% of the traffic, 1 min left, 1\d{3} requests, 0% errors, p99 0.\d+ s$/m);
});

const ALARM = 'Alarm/errors';
const errors = { of: GROUP, metric: 'HTTPCode_Target_5XX_Count', statistic: 'sum', above: 10, periods: 1 };
const alarmed = withCanary(guarded, { maxErrorPercent: 100, bake: 300 }, ['errors']).with(ALARM, errors);

test('an alarm on the target group judges the new side, and the old side keeps its own', async () => {
  assert.match(await verdictOn(alarmed, failingAFifth), /The alarm \S*errors\S* fires/);
});

test('with a kill at each call, each side ends with one alarm or none', async () => {
  const account = await running(alarmed);
  const before = stateOf(account);
  const bad = release(account, alarmed, failingAFifth).next;
  for (const killed of sampleOf(await killsOf(account, bad))) {
    await takenBack(killed, bad);
    assert.equal(stateOf(killed), before);
  }
  await account.apply(release(account, alarmed).next);
  const { alarms, groups } = stateOf(account);
  assert.equal(
    alarms.map(([, dimensions]) => groups[0].TargetGroupArn.endsWith(dimensions[1].Value)),
    [true],
  );
});

test('an alarm that is no gate moves only with the promotion', async () => {
  const watched = guarded.with(ALARM, errors).with('Alarm/busy', { of: POOL, metric: 'StatusCheckFailed', above: 0 });
  await verdictOn(watched, failingAFifth);
  const account = await running(watched);
  await account.apply(release(account, watched).next);
});

test('a gate with a fixed name cannot watch both sides, and the plan says so', async () => {
  const named = alarmed.with(ALARM, { awsName: 'errors' });
  const account = await running(named);
  const { plan } = await account.apply(release(account, named).next);
  assert.match(plan.warnings.join(), 'Alarm/errors watches only the old side');
});

const metric = { Namespace: 'Shop', MetricName: 'Failures' };
const byName = withCanary(guarded, {}, ['checkout errors']);

async function withStrangersAlarm() {
  const account = await running(byName);
  const limit = { Statistic: 'Sum', Period: 60, EvaluationPeriods: 1, Threshold: 0 };
  account.sandbox.call('cloudwatch', 'PutMetricAlarm', {
    ...metric,
    ...limit,
    AlarmName: 'checkout errors',
    ComparisonOperator: 'GreaterThanThreshold',
  });
  return account;
}

function fire({ sandbox }) {
  sandbox.hooks.setMetric({ namespace: 'Shop', name: 'Failures', dimensions: {} }, 5);
  sandbox.advance(300);
}

test('an alarm that fires beforehand stops the deploy, and the plan says how to go on', async () => {
  const account = await withStrangersAlarm();
  fire(account);
  const { next } = release(account, byName);
  assert.match(await account.refusal(next), /was firing before this deploy.*--ignore-alarm "checkout errors"/);
  const { plan } = await account.apply(next, { ignoreAlarm: ['checkout errors'] });
  assert.equal(stopsIn(plan), [5, 25]);
  assert.match(plan.warnings.join(), 'does not watch the alarm checkout errors');
});

test('an alarm that fires half way holds up no rollback', async () => {
  const account = await withStrangersAlarm();
  const { next } = release(account, byName);
  const killed = await killedAt(5, account, next);
  fire(killed);
  assert.match(await takenBack(killed.copy(), next), 'The alarm checkout errors fires');
  await killed.apply(byName);
  assert.is(poolsAt(killed).length, 1);
});

test('an alarm that does not exist is refused', async () => {
  const account = await running(alarmed);
  const { next } = release(account, withCanary(alarmed, {}, ['erors']));
  assert.match(
    await account.refusal(next),
    'There is no alarm "erors", in this stack or in CloudWatch. Did you mean "errors"?',
  );
});

test.run();
