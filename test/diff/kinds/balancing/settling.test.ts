/** `Account.apply` fails if a request may be lost, so a test that only applies still holds the plan to that. */
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { isSettling } from '../../../../src/model/plan.js';
import { succeeded } from '../../../../src/model/progress.js';
import { ProgressText } from '../../../../src/report/progress-text.js';
import { PLAIN } from '../../../../src/report/terminal.js';
import { changesOf } from '../../../support/account.js';
import { firstService } from '../../../support/stack.js';
import {
  ANY,
  alb,
  applyWithCrashes,
  CLASSIC,
  classic,
  LB,
  listening,
  machineIn,
  nlb,
  portsBehind,
  running,
} from './fixtures.js';

const test = suite('settling');

const movedPort = firstService.with('TargetGroup/web', { port: 9090 });
const DELAY = firstService.spec('TargetGroup/web').deregistrationDelay;

const waitsOf = ({ steps }) => steps.filter(isSettling).map(({ input }) => input.seconds);
const secondsBetween = ({ writes }, first, then) =>
  (writes.findLast(({ action }) => action === then).at - writes.findLast(({ action }) => action === first).at) / 1000;

test("the first example's change of port loses no request", async () => {
  const { lost, outcome } = await (await running(firstService)).attempt(movedPort);
  assert.equal([succeeded(outcome), lost], [true, []]);
});

test('it loses some if the waits take no time, and the digest is the same', async () => {
  const account = await running(firstService);
  const { digest } = await account.plan(movedPort);
  const { lost, plan } = await account.attempt(movedPort, { settleSeconds: 0 });
  assert.equal([lost.length > 0, plan.digest], [true, digest]);
});

test('a run that resumes after any write waits again', async () => {
  await applyWithCrashes(await running(firstService), movedPort);
});

test('a network load balancer gets 180 s for new targets, and 180 s and the delay for old ones', async () => {
  assert.equal(waitsOf(await (await running(firstService)).plan(movedPort)), [180, 180 + DELAY]);
});

test('an application load balancer gets 60 s and the delay, also where the old group stays', async () => {
  const { plan } = await applyWithCrashes(await running(alb), listening(alb, { port: 80, forward: 'green' }));
  assert.equal(waitsOf(plan), [60 + 10]);
});

test('a timeout does not cut the wait short, and a longer settling time lengthens it', async () => {
  const timed = await (await running(firstService)).apply(movedPort, { timeoutSeconds: 60 });
  assert.is(secondsBetween(timed, 'ModifyListener', 'DeregisterTargets'), 180 + DELAY);
  const longer = await (await running(firstService)).apply(movedPort, { settleSeconds: 900 });
  assert.is(secondsBetween(longer, 'ModifyListener', 'DeregisterTargets'), 900);
});

test('progress says what is awaited and how long is left, once a minute in a log', async () => {
  const log = new ProgressText(PLAIN, true);
  const lines = [];
  const onProgress = (event) => lines.push(log.take(event));
  await (await running(alb)).apply(listening(alb, { port: 80, forward: 'green' }), { onProgress, settleSeconds: 150 });
  const waiting = lines.filter((line) => /waiting.*settle away from the old targets.*nodes/.test(line));
  assert.equal(
    waiting.map((line) => /(\d+) s left$/.exec(line)[1]),
    ['150', '120', '60'],
  );
});

test('a run that is stopped while traffic settles has taken nothing away', async () => {
  const account = await running(firstService);
  const stop = new AbortController();
  const onProgress = ({ step, secondsLeft }) => secondsLeft === 100 && /away/.test(step.summary) && stop.abort();
  const { calls, cut } = await account.attempt(movedPort, { onProgress, signal: stop.signal });
  assert.equal([calls.at(-1), cut.size], ['elbv2:ModifyListener', 0]);
});

test('a destroy does not wait', async () => {
  for (const stack of [firstService, classic])
    assert.equal(waitsOf((await (await running(stack)).destroy(stack)).plan), []);
});

for (const [name, stack, lag] of [
  ['an application', alb, 60],
  ['a network', nlb, 180],
  ['a Classic', classic, 60],
]) {
  test(`a machine that is replaced behind ${name} load balancer runs for ${lag} s after it has drained`, async () => {
    const lean = stack === classic ? stack : stack.without('TargetGroup/green', 'TargetGroup/red');
    const applied = await applyWithCrashes(await running(lean), lean.with('Instance/web-a', { userData: 'new' }), ANY);
    const left = stack === classic ? 'DeregisterInstancesFromLoadBalancer' : 'DeregisterTargets';
    assert.ok(secondsBetween(applied, left, 'TerminateInstances') >= lag);
    assert.is(applied.cut.size, 0);
  });
}

test('the port of a health check stays open until the nodes have checked the new one three times', async () => {
  const checked = classic.with(CLASSIC, { healthCheck: { interval: 10, port: 9100 } });
  const applied = await (await running(checked)).apply(classic);
  assert.is(secondsBetween(applied, 'ConfigureHealthCheck', 'RevokeSecurityGroupIngress'), 60 + 3 * 10);
});

test('what no load balancer can reach goes at once', async () => {
  const withDatabase = firstService
    .with('SecurityGroup/db', { ingress: [{ ports: 5432, from: ['web'] }] })
    .with('Instance/db', machineIn('public-a', { securityGroups: ['db'], tags: {} }));
  const account = await running(withDatabase);
  const edits = [
    firstService,
    withDatabase.with('SecurityGroup/web', { ingress: [] }),
    withDatabase.with(LB, { allowFrom: ['203.0.113.0/24'] }),
  ];
  for (const edited of edits) {
    const plan = await account.plan(edited);
    assert.equal([plan.steps.length > 0, waitsOf(plan)], [true, []]);
  }
});

test('the only machine of a group is not kept down for longer', async () => {
  const alone = firstService.without('Instance/web-b');
  const { plan } = await (await running(alone)).apply(alone.with('Instance/web-a', { type: 't3.small' }), ANY);
  assert.equal(waitsOf(plan), []);
});

test('a machine leaves the group that it serves alone only once it has drained from the others', async () => {
  const both = listening(alb, { port: 80, forward: 'blue' }, { port: 81, forward: 'green' })
    .with('TargetGroup/green', { targets: ['web-b'] })
    .without('TargetGroup/red');
  const larger = ['a', 'b'].reduce((stack, zone) => stack.with(`Instance/web-${zone}`, { type: 't3.small' }), both);
  const applied = await (await running(both)).apply(larger, ANY);
  const leavesGreen = applied.writes.findLast(({ action }) => action === 'DeregisterTargets');
  assert.match(leavesGreen.input.TargetGroupArn, 'green');
  assert.ok(secondsBetween(applied, 'DeregisterTargets', 'StopInstances') < 20);
});

const retyped = (stack, ...names) =>
  names.reduce((all, name) => all.with(`Instance/${name}`, { type: 't3.small' }), stack);

test('machines whose group is being left stop only once the listener has gone, unless they serve its successor too', async () => {
  const lean = alb.without('TargetGroup/red').with('Instance/web-c', machineIn('public-a'));
  for (const [blue, green] of [
    [['web-a'], ['web-c']],
    [['web-a', 'web-b'], ['web-c']],
    [
      ['web-a', 'web-b'],
      ['web-a', 'web-b'],
    ],
  ]) {
    const stack = lean.with('TargetGroup/blue', { targets: blue }).with('TargetGroup/green', { targets: green });
    const next = retyped(listening(stack, { port: 80, forward: 'green' }), ...blue);
    assert.equal([...(await (await running(stack)).apply(next, ANY)).cut.values()], []);
  }
});

const byAddress = alb
  .without('TargetGroup/green', 'TargetGroup/red')
  .with('Instance/web-a', { privateIp: '10.0.0.10' })
  .with('Instance/web-b', { privateIp: '10.0.1.10' })
  .with('TargetGroup/blue', { targetType: 'ip', targets: ['10.0.0.10', '10.0.1.10'], deregistrationDelay: 300 });

test('a machine that is a target by its address is drained before it goes', async () => {
  const next = byAddress.without('Instance/web-b').with('TargetGroup/blue', { targets: ['10.0.0.10'] });
  const applied = await applyWithCrashes(await running(byAddress), next, { allow: ['data-loss'] });
  assert.ok(secondsBetween(applied, 'DeregisterTargets', 'TerminateInstances') >= 360);
});

test('to remove such a machine and leave its address listed is downtime', async () => {
  const { changes } = await (await running(byAddress)).plan(byAddress.without('Instance/web-b'));
  assert.is(
    changes.find(({ action }) => action === 'delete').reasons.downtime,
    'TargetGroup/blue still lists its address',
  );
});

test('a machine is drained from a group whose targets are left as found, and the last one is downtime', async () => {
  const lean = alb.without('TargetGroup/green', 'TargetGroup/red');
  const asFound = lean.with('TargetGroup/blue', { targets: undefined });
  const account = await running(lean);
  const { calls } = await applyWithCrashes(account, asFound.without('Instance/web-b'), { allow: ['data-loss'] });
  assert.equal(calls, ['elbv2:DeregisterTargets', 'ec2:TerminateInstances']);
  const emptied = await account.plan(asFound.without('Instance/web-a', 'Instance/web-b'));
  assert.ok(changesOf(emptied).includes('delete Instance/web-a data-loss downtime'));
});

test("a network load balancer's health wait allows for registration, every check and a boot", async () => {
  const account = await running(firstService);
  const slow = movedPort.with('TargetGroup/web', { healthCheck: { interval: 30, healthyThreshold: 5 } });
  account.sandbox.hooks.slowTargets({ port: 9090 }, 300 + 150 + 290);
  await account.apply(slow);
  assert.equal(portsBehind(account), [9090]);
});

test('where a group at weight 0 is left unchecked, apply says so early, and the next plan offers downtime', async () => {
  const account = await running(firstService);
  account.sandbox.options.networkSkipsWeightZero = true;
  const start = account.sandbox.clock.now();
  const { outcome, cut } = await account.attempt(movedPort);
  assert.match(outcome.failed[0].error, /checks no target group at weight 0.*Apply again.*downtime/);
  assert.equal([cut.size, account.sandbox.clock.now() - start < 180_000], [0, true]);

  assert.match(await account.refusal(movedPort), /switches unchecked.*--allow downtime:LoadBalancer\/web/s);
  const { plan } = await applyWithCrashes(account, movedPort, { allow: ['downtime'] });
  assert.ok(changesOf(plan).includes('update LoadBalancer/web downtime'));
  assert.equal(portsBehind(account), [9090]);
});

test('there, putting the manifest back undoes the attempt with no gap', async () => {
  const account = await running(firstService);
  account.sandbox.options.networkSkipsWeightZero = true;
  await account.attempt(movedPort);
  assert.is((await account.apply(firstService)).cut.size, 0);
});

test.run();
