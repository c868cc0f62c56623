import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { HAZARDS } from '../../../../src/model/plan.js';
import { renderMermaid } from '../../../../src/report/mermaid.js';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { tracePaths } from '../../../../src/workflows/graph.js';
import { Account, changesOf, counts, serving } from '../../../support/account.js';
import { denial, lostReply, once } from '../../../support/faults.js';
import { disowned, imported } from '../../../support/importing.js';
import { refusalOf } from '../../../support/refusals.js';
import { sampleOf } from '../../../support/sample.js';
import { applySaved, saved } from '../../../support/saved-plans.js';
import { firstService, network, Stack } from '../../../support/stack.js';

const test = suite('alarms');

const TOPIC = 'arn:aws:sns:us-east-1:123456789012:pager';
const queue = { namespace: 'Shop', metric: 'Queue', above: 100 };
const custom = (spec = {}) => Stack.named('shop').with('Alarm/queue', { ...queue, ...spec });
const watched = firstService.with('Alarm/hosts', { of: 'TargetGroup/web', metric: 'HealthyHostCount', below: 1 });

const cloudwatch = ({ sandbox }, action, input) => sandbox.call('cloudwatch', action, input);
const alarmsIn = (account) => cloudwatch(account, 'DescribeAlarms', {}).MetricAlarms;
const dimensionsOf = ({ Dimensions }) => Object.fromEntries(Dimensions.map(({ Name, Value }) => [Name, Value]));

const putByHand = (account, AlarmName, settings = {}) =>
  cloudwatch(account, 'PutMetricAlarm', {
    AlarmName,
    Namespace: 'AWS/EC2',
    MetricName: 'CPUUtilization',
    Statistic: 'Average',
    Period: 300,
    EvaluationPeriods: 2,
    ComparisonOperator: 'GreaterThanOrEqualToThreshold',
    Threshold: 80,
    AlarmActions: [TOPIC],
    ...settings,
  });

async function watching() {
  const account = await serving();
  await account.apply(watched);
  return account;
}

test("a stranger's alarm is never overwritten, even one that appears after the plan", async () => {
  const stack = custom({ awsName: 'cpu-high' });
  const [early, late] = [new Account(), new Account()];
  putByHand(early, 'cpu-high');
  const theirs = alarmsIn(early);
  assert.match(await early.refusal(stack), /The name "cpu-high" is taken by .*lifecycle.adopt/s);

  const { outcome, calls } = await late.attempt(stack, { review: () => putByHand(late, 'cpu-high') });
  assert.match(outcome.failed[0].error, 'someone else has an alarm named "cpu-high"');
  assert.not(calls.includes('cloudwatch:PutMetricAlarm'));
  assert.equal([alarmsIn(early), alarmsIn(late)], [theirs, theirs]);
});

test("nor is a stranger's alarm that takes the place of the stack's after the plan", async () => {
  const account = await Account.running(custom({ awsName: 'cpu-high' }));
  const review = () => {
    cloudwatch(account, 'DeleteAlarms', { AlarmNames: ['cpu-high'] });
    putByHand(account, 'cpu-high');
  };
  const { outcome } = await account.attempt(custom({ awsName: 'cpu-high', above: 5 }), { review });
  assert.match(outcome.failed[0].error, 'someone else has an alarm');
  assert.is(alarmsIn(account)[0].Threshold, 80);
});

test('two alarms cannot have one name, and a composite alarm has its name too', async () => {
  const twice = custom({ awsName: 'cpu-high' }).with('Alarm/other', { ...queue, awsName: 'cpu-high' });
  assert.match((await refusalOf(() => twice.load())).join(), /Alarm\/queue/);

  const account = new Account();
  putByHand(account, 'part');
  cloudwatch(account, 'PutCompositeAlarm', { AlarmName: 'whole', AlarmRule: 'ALARM(part)' });
  assert.match(await account.refusal(custom({ awsName: 'whole' })), 'The name "whole" is taken');
  assert.match(await account.refusal(custom({ lifecycle: { adopt: 'whole' } })), 'differs in type');
});

test('an alarm on a target group has both dimensions, follows its successor in the same apply, and fires', async () => {
  const account = await watching();
  const moved = watched.with('TargetGroup/web', { port: 9090 });
  const { plan, calls } = await account.apply(moved);
  assert.match(renderPlanText(plan), /dimensions.TargetGroup +TargetGroup\/web → the new TargetGroup\/web/);
  const put = calls.indexOf('cloudwatch:PutMetricAlarm');
  assert.ok(calls.lastIndexOf('elbv2:ModifyListener') < put && put < calls.indexOf('elbv2:DeleteTargetGroup'));

  const [targetGroup, balancer] = await Promise.all(
    ['TargetGroup/web', 'LoadBalancer/web'].map((address) => account.idOf(moved, address)),
  );
  assert.equal(dimensionsOf(alarmsIn(account)[0]), {
    LoadBalancer: balancer.split(':loadbalancer/')[1],
    TargetGroup: targetGroup.split(':').at(-1),
  });
  const state = async () => (await account.status(moved)).resources.at(-1).details.state;
  assert.is(await state(), 'OK');
  account.sandbox.hooks.failTargets({ targetGroup });
  account.sandbox.advance(600);
  assert.is(await state(), 'ALARM');
});

test('it follows a new load balancer without firing, with a kill at each write', async () => {
  const account = await watching();
  const renamed = watched.with('LoadBalancer/web', { awsName: 'second' });
  const states = new Set();
  const run = account.copy();
  run.sandbox.hooks.watch(({ alarms }) => states.add(Object.values(alarms)[0].state));
  await run.apply(renamed, { allow: HAZARDS });
  assert.not(states.has('ALARM'));

  for (const crashed of sampleOf(await account.crashesOf(renamed, { allow: HAZARDS }))) {
    await crashed.apply(renamed, { allow: HAZARDS, retries: true });
    assert.equal(
      alarmsIn(crashed).map((one) => dimensionsOf(one).LoadBalancer.split('/')[1]),
      ['second'],
    );
  }
});

test('a saved plan goes on after the successor that it names was made', async () => {
  const account = await watching();
  const moved = watched.with('TargetGroup/web', { port: 9090 });
  const file = await saved(account, moved);
  once(account, 'PutMetricAlarm', () => Promise.reject(denial()));
  assert.is((await applySaved(account, file, { retries: false })).outcome.failed.length, 1);
  assert.equal((await applySaved(account, file)).outcome.failed, []);
  assert.equal((await account.plan(moved)).steps, []);
});

test('where the old resource has to go first, the alarm follows afterwards, and that is no hazard', async () => {
  const machine = { image: 'ami-12c6146b', type: 't3.micro', subnet: 'public-a', privateIp: '10.0.0.50' };
  const stack = network.with('Instance/db', machine);
  const alarmed = stack.with('Alarm/db', { of: 'Instance/db', metric: 'StatusCheckFailed', above: 0 });
  const account = await Account.running(alarmed);
  const options = { replace: ['Instance/db'], allow: HAZARDS };
  const without = changesOf(await (await Account.running(stack)).plan(stack, options));
  const { plan } = await account.apply(alarmed, options);
  assert.equal(changesOf(plan), [...without, 'update Alarm/db']);
  assert.equal(dimensionsOf(alarmsIn(account)[0]), { InstanceId: await account.idOf(alarmed, 'Instance/db') });
});

test('each kind gives its namespace and its dimension, also while it is being made', async () => {
  const on = (of, metric, more = {}) => ({ of, metric, above: 1, awsName: metric, period: '5m', ...more });
  const stack = network
    .with('Volume/data', { size: 10, zone: 'us-east-1a' })
    .with('NatGateway/out', { subnet: 'public-a' })
    .with('LoadBalancer/tcp', { type: 'network', awsName: 'tcp', subnets: 'public-a' })
    .with('ClassicLoadBalancer/old', {
      awsName: 'old',
      subnets: 'public-a',
      listeners: [{ port: 80, instancePort: 80 }],
    })
    .with('LaunchTemplate/app', { image: 'ami-12c6146b', type: 't3.micro' })
    .with('AutoScalingGroup/app', { awsName: 'app', launchTemplate: 'app', subnets: 'public-a', size: 0 })
    .with('Alarm/a', on('Volume/data', 'BurstBalance'))
    .with('Alarm/b', on('NatGateway/out', 'ErrorPortAllocation'))
    .with('Alarm/c', on('LoadBalancer/tcp', 'TCP_Target_Reset_Count'))
    .with('Alarm/d', on('ClassicLoadBalancer/old', 'Latency', { statistic: 'P99' }))
    .with('Alarm/e', on('AutoScalingGroup/app', 'CPUUtilization'))
    .with('Alarm/f', on('AutoScalingGroup/app', 'GroupInServiceInstances'))
    .with('Alarm/g', on('AutoScalingGroup/app', 'disk_used', { namespace: 'CWAgent', dimensions: { path: '/' } }));
  const account = await Account.running(stack);
  const lines = alarmsIn(account).map((one) =>
    [one.Namespace, one.ExtendedStatistic ?? [], Object.entries(dimensionsOf(one))].flat(2).join(' '),
  );
  assert.equal(
    lines.map((line) => line.replace(/[0-9a-f]{16,}/, '*')),
    [
      'AWS/EBS VolumeId vol-*',
      'AWS/EC2 AutoScalingGroupName app',
      'AWS/NATGateway NatGatewayId nat-*',
      'AWS/AutoScaling AutoScalingGroupName app',
      'AWS/ELB p99 LoadBalancerName old',
      'AWS/NetworkELB LoadBalancer net/tcp/*',
      'CWAgent AutoScalingGroupName app path /',
    ],
  );
  const { warnings } = await account.plan(stack.with('Alarm/e', { period: 60 }));
  assert.match(warnings.join(), 'Alarm/e: EC2 publishes CPUUtilization every 5 minutes');
});

const FAULTS = [
  [{ of: 'LoadBalancer/web', metric: 'HealthyHostCount' }, 'counted for each target group'],
  [{ of: undefined, namespace: 'AWS/NetworkELB', dimensions: { LoadBalancer: 'net/a/1' } }, 'for each target group'],
  [{ metric: 'HTTPCode_ELB_5XX_Count' }, 'counted for a whole load balancer'],
  [{ metric: 'UnhealthyHostCount' }, 'Did you mean "UnHealthyHostCount"?'],
  [{ of: 'TargetGroup/wbe' }, 'Did you mean "web"?'],
  [{ of: 'Targetgroup/web' }, 'Did you mean "TargetGroup"?'],
  [{ of: 'web' }, 'Give the Kind/name or the id'],
  [{ of: undefined }, 'It watches nothing.'],
  [{ dimensions: { LoadBalancer: 'app/a/1' } }, 'comes from of'],
  [{ below: undefined }, 'It has no threshold.'],
  [{ below: 'few' }, /must be a number\b(?! of)/],
  [{ above: 5 }, 'one threshold'],
  [{ period: 90 }, 'no period of 90 seconds'],
  [{ periods: 1441 }, 'looks back a day at most'],
  [{ statistic: 'median' }, 'a percentile such as p99'],
];

test('an alarm that could never fire, or that AWS would refuse, is refused with no call', async () => {
  for (const [spec, words] of FAULTS)
    assert.match((await refusalOf(() => watched.with('Alarm/hosts', spec).load())).join('\n'), words);
});

test('an alarm on a target group that no load balancer uses is refused', async () => {
  assert.match(await new Account().refusal(watched.without('LoadBalancer/web')), 'so it has no metrics');
});

test("a stranger's composite alarm is named as what blocks a deletion, and is left alone", async () => {
  const both = custom({ awsName: 'x' }).with('Alarm/y', { ...queue, awsName: 'y' });
  const account = await Account.running(both);
  const cover = (AlarmRule) => cloudwatch(account, 'PutCompositeAlarm', { AlarmName: 'any', AlarmRule });
  cover('ALARM(x) OR ALARM("y")');
  assert.match(await account.refusal(both.without('Alarm/y')), 'is still used by the composite alarm any');
  cover('ALARM(x)');
  assert.equal((await account.apply(both.without('Alarm/y'))).calls, ['cloudwatch:DeleteAlarms']);
});

test('a lost reply makes one alarm, and a destroy leaves nothing', async () => {
  const account = new Account();
  const before = counts(account);
  once(account, 'PutMetricAlarm', (proceed) => proceed().then(() => Promise.reject(lostReply())));
  await account.apply(custom(), { retries: true });
  assert.is(alarmsIn(account).length, 1);
  await account.apply(Stack.named('shop'));
  assert.equal(counts(account), before);
});

test('an alarm takes its own name again', async () => {
  const stack = custom({ awsName: 'queue' });
  const { calls } = await (await Account.running(stack)).apply(stack, { replace: ['Alarm/queue'] });
  assert.equal(calls, ['cloudwatch:DeleteAlarms', 'cloudwatch:PutMetricAlarm']);
});

test('a stack with no alarm makes no call to CloudWatch', async () => {
  const account = await Account.running(network);
  await account.status(network);
  await account.destroy(network);
  assert.not(account.sandbox.calls.some(({ service }) => service === 'cloudwatch'));
});

test("another stack's role can neither overwrite, retag nor delete an alarm", async () => {
  const account = await Account.running(custom({ awsName: 'queue' }));
  const { aws } = await account.sessionInRole({ load: () => custom().load({ stack: 'other' }) });
  const [{ AlarmArn, StateValue, ...settings }] = alarmsIn(account);
  const Tags = [{ Key: 'trueup:stack', Value: 'other' }];
  const attempts = [
    aws.call('cloudwatch:PutMetricAlarm', { ...settings, Tags }),
    aws.call('cloudwatch:TagResource', { ResourceARN: AlarmArn, Tags }),
    aws.call('cloudwatch:DeleteAlarms', { AlarmNames: ['queue'] }),
  ];
  assert.equal(await Promise.all(attempts.map((one) => one.catch(({ isDenied }) => isDenied))), [true, true, true]);
});

test('import adopts the alarms on what it imports, and goes on where it may not read them', async () => {
  const account = disowned(await watching());
  const InstanceId = Object.keys(account.sandbox.state.instances)[0];
  const Dimensions = [{ Name: 'InstanceId', Value: InstanceId }];
  putByHand(account, 'CPU is high', { Dimensions, OKActions: [TOPIC] });
  putByHand(account, 'TargetTracking-web-AlarmHigh', { Dimensions });
  putByHand(account, 'elsewhere');

  const { manifests, resources, left } = await imported(account);
  const alarms = resources.flatMap(({ address }) => (address.startsWith('Alarm/') ? manifests.spec(address) : []));
  assert.equal(
    alarms.map(({ of, namespace, dimensions, metric, atLeast }) => [
      of.split('/')[0],
      namespace,
      dimensions,
      metric,
      atLeast,
    ]),
    [
      ['Instance', undefined, undefined, 'CPUUtilization', 80],
      ['TargetGroup', undefined, undefined, 'HealthyHostCount', undefined],
    ],
  );
  assert.match(left.join('\n'), 'cannot describe its OKActions');

  const denied = account.copy();
  denied.sandbox.hooks.deny('cloudwatch:DescribeAlarms');
  const without = await imported(denied);
  assert.match(
    without.warnings.join(),
    'No Alarm is imported: these credentials may not call cloudwatch:DescribeAlarms.',
  );
  assert.is(without.resources.length, resources.length - 2);

  assert.not((await account.apply(manifests)).calls.includes('cloudwatch:PutMetricAlarm'));
});

test('graph shows what each alarm watches', () => {
  assert.match(
    renderMermaid(tracePaths(watched.load().desired)),
    /(n\d+)>"Alarm\/hosts<br>below 1"\].*"HealthyHostCount"\| \1/s,
  );
});

test.run();
