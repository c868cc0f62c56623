import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Sandbox } from '../../src/sandbox/index.js';

const test = suite('sandbox: CloudWatch');

const QUEUE = { namespace: 'Shop', name: 'Queue', dimensions: {} };
const ARN = 'arn:aws:cloudwatch:us-east-1:123456789012:alarm:queue';

function account() {
  const sandbox = new Sandbox();
  const call = (action, input) => sandbox.call('cloudwatch', action, input);
  const put = (settings = {}) =>
    call('PutMetricAlarm', {
      AlarmName: 'queue',
      Namespace: 'Shop',
      MetricName: 'Queue',
      Statistic: 'Maximum',
      Period: 60,
      EvaluationPeriods: 3,
      ComparisonOperator: 'GreaterThanThreshold',
      Threshold: 10,
      ...settings,
    });
  const alarm = () => call('DescribeAlarms', {}).MetricAlarms[0];
  /** The state after a minute of each value. */
  const statesAt = (...values) =>
    values.map((value) => {
      sandbox.hooks.setMetric(QUEUE, value);
      sandbox.advance(60);
      return alarm().StateValue;
    });
  return { call, put, alarm, statesAt };
}

test('a put overwrites an alarm whole, keeps its state and ignores tags', () => {
  const { call, put, alarm, statesAt } = account();
  put({ AlarmDescription: 'Ours', Tags: [{ Key: 'owner', Value: 'first' }] });
  assert.is(alarm().StateValue, 'INSUFFICIENT_DATA');
  statesAt(11);
  put({ Tags: [{ Key: 'owner', Value: 'second' }] });
  assert.equal([alarm().StateValue, alarm().AlarmDescription], ['ALARM', undefined]);
  assert.equal(call('ListTagsForResource', { ResourceARN: ARN }).Tags, [{ Key: 'owner', Value: 'first' }]);
});

test('an alarm fires after its periods, and treats missing data as it is told', () => {
  const silence = [undefined, undefined, undefined];
  const ends = { missing: 'INSUFFICIENT_DATA', notBreaching: 'OK', breaching: 'ALARM', ignore: 'ALARM' };
  for (const [TreatMissingData, end] of Object.entries(ends)) {
    const { put, statesAt } = account();
    put({ TreatMissingData });
    assert.equal(statesAt(10, 11, 11, 11), ['OK', 'OK', 'OK', 'ALARM']);
    assert.is(statesAt(...silence).at(-1), end);
  }
});

test('wrong dimensions are accepted, and have no data', () => {
  const { put, statesAt } = account();
  put({ Dimensions: [{ Name: 'Shelf', Value: 'top' }] });
  assert.equal(statesAt(11), ['INSUFFICIENT_DATA']);
});

test('a composite alarm is listed only when asked for, follows its rule and keeps its parts', () => {
  const { call, put, statesAt } = account();
  const cover = () => call('PutCompositeAlarm', { AlarmName: 'any', AlarmRule: `ALARM("${ARN}")` });
  assert.throws(cover, /does not exist/);
  put();
  cover();
  statesAt(11);
  assert.equal(call('DescribeAlarms', {}).CompositeAlarms, []);
  assert.is(call('DescribeAlarms', { AlarmTypes: ['CompositeAlarm'] }).CompositeAlarms[0].StateValue, 'ALARM');
  assert.throws(() => put({ AlarmName: 'any' }), /another type/);
  assert.throws(() => call('DeleteAlarms', { AlarmNames: ['queue'] }), /composite alarm\(s\) depending on it/);
  for (const name of ['any', 'queue']) call('DeleteAlarms', { AlarmNames: [name, 'no such alarm'] });
  assert.throws(() => call('ListTagsForResource', { ResourceARN: ARN }), /does not exist/);
});

test('it refuses what AWS refuses', () => {
  const faults = [
    { ExtendedStatistic: 'p99' },
    { Period: 90 },
    { Period: 10, Namespace: 'AWS/EC2' },
    { EvaluationPeriods: 1441 },
    { DatapointsToAlarm: 4 },
    { AlarmActions: ['pager'] },
  ];
  for (const fault of faults)
    assert.throws(
      () => account().put(fault),
      ({ Code }) => Code === 'ValidationError',
    );
});

test.run();
