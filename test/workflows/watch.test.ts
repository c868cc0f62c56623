import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Monitor } from '../../src/workflows/monitor.js';
import { openSession } from '../../src/workflows/session.js';
import { watchStack } from '../../src/workflows/watch.js';
import { serving } from '../support/account.js';
import { openPort } from '../support/faults.js';
import { firstService } from '../support/stack.js';

const test = suite('watch');

/** Runs one round for each function, which may change AWS first, and may give other manifests. */
async function watch({ sandbox }, script, { monitor = undefined, stop = new AbortController(), ...options } = {}) {
  const rounds = [];
  await watchStack({
    async inSession(work) {
      const stack = (await script[rounds.length]()) ?? firstService;
      return work(await openSession(stack.load(), { emulator: sandbox, onRequest: monitor?.onRequest }));
    },
    onRound(round) {
      monitor?.onRound(round);
      if (rounds.push(round) === script.length) stop.abort();
    },
    intervalSeconds: 300,
    allowed: [],
    signal: stop.signal,
    clock: sandbox.clock,
    ...options,
  });
  return rounds;
}

const nothing = () => undefined;
const resultsOf = (rounds) => rounds.map(({ result }) => result);
const hasWritten = ({ sandbox }) => sandbox.calls.some(({ write }) => write);
const drift = (account) => async () =>
  void openPort(account, await account.idOf(firstService, 'SecurityGroup/web'), 3306);
const exposed = () => firstService.with('SecurityGroup/ssh', { ingress: [{ ports: 22, from: '0.0.0.0/0' }] });

test('it reports drift, and writes nothing', async () => {
  const account = await serving();
  assert.equal(resultsOf(await watch(account, [nothing, drift(account), nothing])), ['in-sync', 'drifted', 'drifted']);
  assert.not(hasWritten(account));
});

test('--apply corrects it', async () => {
  const account = await serving();
  assert.equal(resultsOf(await watch(account, [drift(account), nothing], { apply: true })), ['corrected', 'in-sync']);
});

test('a hazard blocks it, with no lock taken, until it is allowed', async () => {
  const account = await serving();
  const [round] = await watch(account, [exposed], { apply: true, allowed: ['downtime'] });
  assert.is(round.result, 'blocked');
  assert.match(round.problems.at(-1).fix, '--allow exposure:SecurityGroup/ssh');
  assert.not(hasWritten(account));
  assert.equal(resultsOf(await watch(account, [exposed], { apply: true, allowed: ['exposure'] })), ['corrected']);
});

test('so does a hazard that arises while it takes the lock', async () => {
  const account = await serving();
  await account.apply(exposed(), { allow: ['exposure'] });
  const GroupId = await account.idOf(exposed(), 'SecurityGroup/ssh');
  openPort(account, GroupId, 3306);
  account.sandbox.intercept(({ action }, proceed) => {
    const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '0.0.0.0/0' }] }];
    if (action === 'CreateLaunchTemplate')
      account.sandbox.call('ec2', 'RevokeSecurityGroupIngress', { GroupId, IpPermissions });
    return proceed();
  });
  assert.equal(resultsOf(await watch(account, [exposed], { apply: true })), ['blocked']);
});

test('it outlives broken manifests, AWS errors and failed steps, and backs off until one round succeeds', async () => {
  const account = await serving();
  const { hooks } = account.sandbox;
  const script = [
    () => firstService.with('Vpc/main', { cidr: 'wide' }),
    () => void hooks.deny('ec2:DescribeVpcs'),
    async () => {
      hooks.allow('ec2:DescribeVpcs');
      hooks.deny('ec2:RevokeSecurityGroupIngress');
      await drift(account)();
    },
    () => void hooks.allow('ec2:RevokeSecurityGroupIngress'),
  ];
  const rounds = await watch(account, script, { apply: true });
  assert.equal(
    rounds.map(({ result, pauseSeconds }) => `${result} ${pauseSeconds}`),
    ['failed 300', 'failed 600', 'failed 900', 'corrected 300'],
  );
  assert.match(rounds[1].problems[0].cause, 'ec2:DescribeVpcs failed');
  assert.match(rounds[2].problems[0].cause, 'revoke tcp 3306');
});

const mistyped = () => firstService.with('TargetGroup/web', { healthCheck: { path: '/typo' } });
const checksSetIn = ({ sandbox }) => sandbox.calls.filter(({ action }) => action === 'ModifyTargetGroup').length;

test('a change that was taken back is not tried again until the manifests change', async () => {
  const account = await serving();
  account.sandbox.hooks.failTargets({ checkPath: '/typo' });
  const mended = () => firstService.with('TargetGroup/web', { healthCheck: { path: '/up' } });
  const rounds = await watch(account, [mistyped, mistyped, mistyped, mended, mended], { apply: true });
  assert.equal(resultsOf(rounds), ['failed', 'blocked', 'blocked', 'corrected', 'in-sync']);
  assert.is(checksSetIn(account), 3);
  for (const { problems } of rounds.slice(0, 3))
    assert.match(problems.map(({ cause }) => cause).join(), /fails its health check.*until the manifests change/);
});

test('it corrects drift again once someone has made that change by hand', async () => {
  const account = await serving();
  account.sandbox.hooks.failTargets({ checkPath: '/typo' });
  async function byHand() {
    account.sandbox.hooks.healTargets();
    await account.apply(mistyped());
    await drift(account)();
    return mistyped();
  }
  assert.equal(resultsOf(await watch(account, [mistyped, byHand], { apply: true })), ['failed', 'corrected']);
});

test('a change that could not be taken back whole is tried again, so that it is not left half done', async () => {
  const account = await serving();
  const { hooks } = account.sandbox;
  hooks.failTargets({ checkPath: '/typo' });
  const script = [
    () => hooks.deny('elbv2:RemoveTags') ?? mistyped(),
    () => hooks.allow('elbv2:RemoveTags') ?? mistyped(),
  ];
  assert.equal(resultsOf(await watch(account, [...script, mistyped], { apply: true })), [
    'failed',
    'failed',
    'blocked',
  ]);
});

test('a stop in the middle of an apply frees the lock', async () => {
  const account = await serving();
  const stop = new AbortController();
  const onProgress = () => stop.abort();
  await watch(account, [() => firstService.with('TargetGroup/web', { port: 9090 })], { apply: true, stop, onProgress });
  assert.ok(hasWritten(account));
  assert.equal(account.sandbox.call('ec2', 'DescribeLaunchTemplates', {}).LaunchTemplates, []);
});

test('a stop does not wait for a read that hangs', async () => {
  const account = await serving();
  const stop = new AbortController();
  account.sandbox.intercept(() => new Promise(() => stop.abort()));
  assert.equal(await watch(account, [nothing], { stop }), []);
});

test('the metrics count requests, failures and drift, and the health follows the last round', async () => {
  const account = await serving();
  const monitor = new Monitor();
  const server = await monitor.listen('127.0.0.1', 0);
  const get = (path) => fetch(`http://127.0.0.1:${server.address().port}${path}`);
  try {
    const [{ endedAt }] = await watch(account, [drift(account)], { monitor });
    assert.is((await get('/healthz')).status, 200);
    await watch(account, [() => void account.sandbox.hooks.deny('ec2:DescribeVpcs')], { monitor });
    assert.is((await get('/healthz')).status, 503);
    assert.is((await get('/')).status, 404);
    const metrics = (await (await get('/metrics')).text()).split('\n');
    const expected = [
      'trueup_aws_requests_total{service="sts",action="GetCallerIdentity"} 2',
      'trueup_aws_request_failures_total{service="ec2",action="DescribeVpcs"} 1',
      'trueup_drifted_resources 1',
      'trueup_rounds_total{result="failed"} 1',
      'trueup_round_duration_seconds_count 2',
      `trueup_last_success_timestamp_seconds ${endedAt / 1000}`,
    ];
    assert.equal(
      expected.filter((line) => !metrics.includes(line)),
      [],
    );
  } finally {
    server.close().closeAllConnections();
  }
});

test.run();
