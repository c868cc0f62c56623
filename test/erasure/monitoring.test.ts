import { network } from '../support/stack.js';
import { dropped } from './ec2.js';
import { testErasure } from './harness.js';

const TOPIC = 'arn:aws:sns:us-east-1:123456789012:pager';
const disk = { size: 10, zone: 'us-east-1a' };

function describe(sandbox, ResourceARN) {
  const { MetricAlarms } = sandbox.call('cloudwatch', 'DescribeAlarms', {});
  const { StateValue, ...alarm } = MetricAlarms.find(({ AlarmArn }) => AlarmArn === ResourceARN);
  return { ...alarm, ...sandbox.call('cloudwatch', 'ListTagsForResource', { ResourceARN }) };
}

const comparison = (name) => ({
  stack: (stack) => stack.with('Alarm/slow', { above: undefined, [name]: 7 }),
  changes: /^(Threshold|ComparisonOperator)/,
});

testErasure('monitoring', [
  {
    address: 'Alarm/slow',
    stack: network
      .with('Volume/one', disk)
      .with('Volume/two', disk)
      .with('Alarm/slow', { of: 'Volume/one', metric: 'VolumeQueueLength', statistic: 'p90', above: 5 }),
    furnish(sandbox, id) {
      const { AlarmArn, Tags, ...settings } = describe(sandbox, id);
      sandbox.call('cloudwatch', 'TagResource', { ResourceARN: id, Tags: [{ Key: 'rota', Value: 'storage' }] });
      sandbox.call('cloudwatch', 'PutMetricAlarm', {
        ...settings,
        AlarmDescription: 'See the runbook.',
        ActionsEnabled: false,
        OKActions: [TOPIC],
        InsufficientDataActions: [TOPIC],
        ActionConfiguration: { AlarmTagsPropagation: 'ENABLED' },
        DatapointsToAlarm: 2,
        Unit: 'Count',
        EvaluateLowSampleCountPercentile: 'ignore',
        EvaluationWindow: { WallClockWindow: { Timezone: 'UTC' } },
        WarmUpConfiguration: { WarmUpPeriodDurationInMinutes: 5 },
      });
    },
    describe,
    renewed: /^AlarmName /,
    shown: [
      dropped(/^Unit/, 'the unit Count'),
      dropped(/^DatapointsToAlarm/, 'firing at 2 out of 3 periods'),
      dropped(/^EvaluateLowSample/, 'its rule for periods with few samples'),
    ],
    edits: {
      of: { to: 'Volume/two', changes: /^Dimensions/ },
      namespace: { to: 'Shop', changes: /^Namespace/ },
      dimensions: { to: { Disk: 'data' }, changes: /^Dimensions/ },
      metric: { to: 'BurstBalance', changes: /^MetricName/ },
      statistic: [
        { to: 'p99', changes: /Statistic/ },
        { to: 'maximum', changes: /Statistic/ },
      ],
      ...Object.fromEntries(['above', 'below', 'atLeast', 'atMost'].map((name) => [name, comparison(name)])),
      period: { to: 300, changes: /^Period/ },
      periods: [
        { to: 5, changes: /^EvaluationPeriods/ },
        { to: 1, changes: /^EvaluationPeriods/ },
      ],
      missing: { to: 'alarm', changes: /^TreatMissingData/ },
      notify: { to: TOPIC, changes: /^AlarmActions/ },
      description: { to: 'Add IOPS.', changes: /^AlarmDescription/ },
      awsName: { to: 'slow disk', changes: /^AlarmName/ },
    },
  },
]);
