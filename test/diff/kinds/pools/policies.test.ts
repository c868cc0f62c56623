import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { adopted, disowned } from '../../../support/importing.js';
import { bare, byHand, droppedBy, POOL, poolIn, running, served, sizeIn } from './fixtures.js';

const test = suite('pools: scaling policies');

const queue = { namespace: 'AWS/SQS', metric: 'ApproximateNumberOfMessagesVisible', dimensions: { QueueName: 'jobs' } };
const backlog = {
  name: 'backlog',
  target: 100,
  math: [
    { id: 'waiting', ...queue, statistic: 'sum' },
    { id: 'members', namespace: 'AWS/AutoScaling', metric: 'GroupInServiceInstances', ofPool: true },
    { id: 'each', expression: 'waiting / members', label: 'Backlog' },
  ],
};
const ladder = [
  { past: 0, amount: 1 },
  { past: 20, amount: 3 },
];
const steps = [
  { alarm: 'busy', add: ladder, warmup: 60 },
  { alarm: 'idle', addPercent: ladder.map(({ past, amount }) => ({ past, amount: -10 * amount })), atLeast: 1 },
];
const scaling = {
  metric: [backlog, { name: 'requests', metric: 'requests', target: 800, scaleIn: false }],
  steps,
  predictive: { target: 40, lead: '10m' },
};
const scaled = served
  .with('Alarm/busy', { ...queue, above: 100 })
  .with('Alarm/idle', { of: POOL, metric: 'CPUUtilization', period: 300, below: 30 })
  .with(POOL, { scaling });

const actionsIn = ({ sandbox }) =>
  Object.values(sandbox.state.alarms).map(({ settings }) => settings.AlarmActions ?? []);
const stepArnsIn = (account) =>
  ['busy', 'idle'].map((name) => [poolIn(account).policies[`trueup-on-${name}`].PolicyARN]);
const areWired = (account) => assert.equal(actionsIn(account).sort(), stepArnsIn(account).sort());
const boundsOf = ({ StepAdjustments }) =>
  StepAdjustments.map((one) =>
    [one.MetricIntervalLowerBound, one.MetricIntervalUpperBound, one.ScalingAdjustment].join(),
  );

test("each policy reaches AWS, steps lie on their alarm's side of the threshold, and each alarm calls its own", async () => {
  const account = await running(scaled);
  const { policies, name } = poolIn(account);
  assert.equal(boundsOf(policies['trueup-on-busy']), ['0,20,1', '20,,3']);
  assert.equal(boundsOf(policies['trueup-on-idle']), ['-20,0,-10', ',-20,-30']);
  const { Metrics } = policies.backlog.TargetTrackingConfiguration.CustomizedMetricSpecification;
  assert.equal(
    Metrics.map(({ Id, ReturnData }) => `${Id} ${ReturnData}`),
    ['members false', 'waiting false', 'each true'],
  );
  assert.equal(Metrics[0].MetricStat.Metric.Dimensions, [{ Name: 'AutoScalingGroupName', Value: name }]);
  assert.is(policies['trueup-predictive'].PredictiveScalingConfiguration.SchedulingBufferTime, 600);
  areWired(account);
});

test('policies and alarms follow a replacement, also where the old pool has to go first', async () => {
  const account = await running(scaled);
  const named = scaled.with(POOL, { awsName: 'fixed' });
  const { plan } = await account.apply(named);
  assert.match(renderPlanText(plan), 'the new policy trueup-on-busy of AutoScalingGroup/web');
  assert.equal(droppedBy(plan), []);
  areWired(account);
  await account.apply(named, { replace: [POOL], allow: ['downtime'] });
  areWired(account);
});

test('AWS deletes an alarm with the only pool that it scales, and one that is still declared survives', async () => {
  const account = await running(scaled);
  const careless = account.copy();
  byHand(careless, 'DeleteAutoScalingGroup', { ForceDelete: true });
  assert.equal(actionsIn(careless), []);
  const alone = scaled.without(POOL, 'Alarm/idle');
  await account.apply(alone, { allow: ['downtime'] });
  assert.equal(actionsIn(account), [[]]);
});

test("deleting the lines deletes the policies and the alarms' actions, and leaves those of others", async () => {
  const account = await running(scaled);
  byHand(account, 'PutScalingPolicy', {
    PolicyName: 'theirs',
    AdjustmentType: 'ChangeInCapacity',
    ScalingAdjustment: 1,
  });
  await account.apply(scaled.with(POOL, { scaling: { requestsPerTarget: 500 } }));
  assert.equal(
    [Object.keys(poolIn(account).policies).sort(), actionsIn(account)],
    [
      ['theirs', 'trueup-requests'],
      [[], []],
    ],
  );
});

test('what was set by hand on an own policy is shown going, and a disabled one stays so', async () => {
  const account = await running(scaled);
  const { PolicyARN, Alarms, ...found } = poolIn(account).policies['trueup-on-busy'];
  byHand(account, 'PutScalingPolicy', { ...found, MetricAggregationType: 'Maximum', Enabled: false });
  assert.match(renderPlanText((await account.apply(scaled)).plan), 'MetricAggregationType=Maximum');
  assert.is(poolIn(account).policies['trueup-on-busy'].Enabled, false);
});

test("a second policy on someone else's metric is refused, and its name takes it over", async () => {
  const account = await running(bare);
  const TargetTrackingConfiguration = {
    PredefinedMetricSpecification: { PredefinedMetricType: 'ASGAverageNetworkIn' },
    TargetValue: 9,
  };
  byHand(account, 'PutScalingPolicy', {
    PolicyName: 'theirs',
    PolicyType: 'TargetTrackingScaling',
    TargetTrackingConfiguration,
  });
  const tracking = (more) => bare.with(POOL, { scaling: { metric: { metric: 'networkIn', target: 9, ...more } } });
  assert.match(await account.refusal(tracking({})), 'give "name: theirs"');
  assert.equal((await account.apply(tracking({ name: 'theirs' }))).calls, ['autoscaling:CreateOrUpdateTags']);
});

test('a max that a forecast has raised is put back only once the members above it are gone', async () => {
  const size = { min: 1, max: 2 };
  const stack = bare.with(POOL, { size, turndown: false, scaling: { predictive: { target: 40, maxBuffer: 10 } } });
  const account = await running(stack);
  const seen = [];
  for (const DesiredCapacity of [3, 2]) {
    byHand(account, 'UpdateAutoScalingGroup', { MaxSize: 4, DesiredCapacity });
    account.sandbox.advance(120);
    await account.apply(stack);
    seen.push(sizeIn(account));
  }
  assert.equal(seen, ['1/4/3', '1/2/2']);
});

test('import writes the policies under their names, with their alarms, and names one that no manifest can say', async () => {
  const start = await running(scaled);
  byHand(start, 'PutScalingPolicy', { PolicyName: 'simple', AdjustmentType: 'ChangeInCapacity', ScalingAdjustment: 1 });
  const { left, text } = await adopted(disowned(start));
  assert.equal(
    left.filter((line) => /polic|scaling \||notify/.test(line)).map((line) => line.split(' | ').at(-1)),
    ['A manifest cannot describe the scaling policy simple.'],
  );
  assert.not.match(text, 'scalingPolicy:');
});

test.run();
