/** An application load balancer's simulated requests, as CloudWatch reports them. */
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { greatestShareOf, Sandbox } from '../../src/sandbox/index.js';
import { lossAt } from '../support/losses.js';
import { forward, refuses, service } from './fixtures.js';

const test = suite('sandbox: requests and their metrics');

const ENTRANCE = { balancer: 'web', port: 80, protocol: 'tcp', client: '10.0.0.0/8', request: {} };

/** Blue has all the traffic, and green stands ready with a newer image. A minute has just begun. */
function blueAndGreen({ pinSeconds = 0 } = {}) {
  const base = service();
  const { sandbox, ListenerArn, LoadBalancerArn, TargetGroupArn: blue } = base;
  const [green, imageId] = [base.targetGroup('green'), sandbox.hooks.addImage({ name: 'second' })];
  const successor = sandbox.call('ec2', 'RunInstances', {
    ImageId: imageId,
    MinCount: 1,
    MaxCount: 1,
    SubnetId: base.subnets[0],
    SecurityGroupIds: [base.back],
    UserData: btoa('serve --release 2'),
  }).Instances[0].InstanceId;
  const send = (weights, DurationSeconds = pinSeconds) => {
    const DefaultActions = forward(weights);
    if (DurationSeconds)
      DefaultActions[0].ForwardConfig.TargetGroupStickinessConfig = { Enabled: true, DurationSeconds };
    sandbox.call('elbv2', 'ModifyListener', { ListenerArn, DefaultActions });
  };
  send({ [blue]: 1, [green]: 0 });
  sandbox.advance(60);
  sandbox.call('elbv2', 'RegisterTargets', { TargetGroupArn: green, Targets: [{ Id: successor }] });
  sandbox.advance(120 + pinSeconds);

  const start = sandbox.clock.now();
  const LoadBalancer = LoadBalancerArn.replace(/.*:loadbalancer\//, '');
  const of = (group) => ({ LoadBalancer, ...(group && { TargetGroup: group.replace(/.*:/, '') }) });
  const metric = (MetricName, dimensions) => ({
    Namespace: 'AWS/ApplicationELB',
    MetricName,
    Dimensions: Object.entries(dimensions).map(([Name, Value]) => ({ Name, Value })),
  });
  const query = (name, dimensions, { Stat = 'Sum', Period = 60 } = {}) => ({
    MetricDataQueries: [{ Id: 'one', MetricStat: { Metric: metric(name, dimensions), Period, Stat } }],
    StartTime: new Date(start),
    EndTime: new Date(start + 86_400_000),
  });
  /** Oldest first. */
  const read = (name, dimensions, options = {}) =>
    (options.from ?? sandbox)
      .call('cloudwatch', 'GetMetricData', query(name, dimensions, options))
      .MetricDataResults[0].Values.reverse();
  return { ...base, blue, green, imageId, successor, start, send, of, metric, query, read };
}

test('points come late, newest first, and the latest two are partial', () => {
  const { sandbox, blue, start, of, query, read } = blueAndGreen();
  sandbox.advance(59);
  assert.equal(read('RequestCount', of(blue)), []);
  sandbox.advance(181);
  const [{ Timestamps, Values }] = sandbox.call(
    'cloudwatch',
    'GetMetricData',
    query('RequestCount', of(blue)),
  ).MetricDataResults;
  assert.equal(Values, [2000, 4000, 6000, 6000]);
  assert.equal(
    Timestamps.map((at) => (at - start) / 1000),
    [180, 120, 60, 0],
  );
  assert.equal(read('RequestCount', of(blue), { Period: 180 }), [16_000, 2000]);
  assert.equal(read('RequestCount', of(blue), { Period: 300, Stat: 'Average' }), [1]);
  refuses('ValidationError', () => read('RequestCount', of(blue), { Period: 90 }));
});

test('there is no point without requests or errors, nor under wrong dimensions', () => {
  const { sandbox, blue, green, of, read } = blueAndGreen();
  sandbox.advance(60);
  sandbox.hooks.setRequestRate(0);
  sandbox.advance(300);
  assert.equal(read('RequestCount', of()), [6000]);
  const { TargetGroup, LoadBalancer } = of(blue);
  for (const dimensions of [of(green), { TargetGroup }, { LoadBalancer, TargetGroup: blue }, { ...of(), Tier: 'a' }])
    assert.equal(read('RequestCount', dimensions), []);
  assert.equal(read('HTTPCode_Target_5XX_Count', of(blue)), []);
});

test('requests follow a new weight late, and an image fails its share while it stays healthy', () => {
  const { sandbox, blue, green, imageId, send, of, read, health } = blueAndGreen();
  sandbox.hooks.failRequests({ imageId }, 0.2);
  send({ [blue]: 95, [green]: 5 });
  sandbox.advance(120);
  sandbox.hooks.healRequests();
  sandbox.advance(180);
  assert.equal(read('RequestCount', of(blue)).slice(0, 3), [6000, 5700, 5700]);
  assert.equal(read('HTTPCode_Target_5XX_Count', of(green)), [60]);
  assert.equal([health(green), read('HTTPCode_Target_5XX_Count', of(blue))], ['healthy', []]);
});

test('user data can fail in every other minute, or answer slowly', () => {
  const { sandbox, blue, green, send, of, read } = blueAndGreen();
  sandbox.hooks.failRequests({ userData: '--release 2' }, 0.5, { everyOtherMinute: true });
  sandbox.hooks.slowRequests({ userData: '--release 2' }, 3, 0.05);
  send({ [blue]: 1, [green]: 1 });
  sandbox.advance(420);
  assert.equal(read('HTTPCode_Target_5XX_Count', of(green)), [1500, 1500, 1000]);
  const latency = (group, Stat) => read('TargetResponseTime', of(group), { Stat, Period: 600 })[0];
  assert.equal(
    ['p50', 'p90', 'p99', 'Maximum'].map((Stat) => latency(green, Stat)),
    [0.02, 0.05, 3, 3],
  );
  assert.equal([latency(blue, 'p99'), latency(blue, 'Average').toFixed(3)], [0.1, '0.027']);
});

test("the load balancer's own errors have no target group", () => {
  const { sandbox, blue, green, imageId, send, of, read } = blueAndGreen();
  sandbox.hooks.failRequests({ imageId }, 0.1, { unanswered: true });
  send({ [blue]: 1, [green]: 1 });
  sandbox.advance(60);
  sandbox.hooks.failTargets({ imageId });
  sandbox.advance(240);
  assert.equal(read('HTTPCode_ELB_5XX_Count', of()).slice(0, 2), [300, 3000]);
  assert.equal(read('HTTPCode_ELB_5XX_Count', of(green)), []);
  assert.equal([read('RequestCount', of(green)), read('HTTPCode_Target_5XX_Count', of(green))], [[3000], []]);
});

test('an alarm fires on these metrics once they are complete', () => {
  const { sandbox, blue, of, metric } = blueAndGreen();
  sandbox.call('cloudwatch', 'PutMetricAlarm', {
    AlarmName: 'slow',
    ...metric('TargetResponseTime', of(blue)),
    ExtendedStatistic: 'p99',
    Period: 60,
    EvaluationPeriods: 2,
    ComparisonOperator: 'GreaterThanThreshold',
    Threshold: 1,
  });
  sandbox.hooks.slowRequests({ targetGroup: blue }, 2, 0.02);
  const states = [239, 1].map((seconds) => {
    sandbox.advance(seconds);
    return sandbox.call('cloudwatch', 'DescribeAlarms', {}).MetricAlarms[0].StateValue;
  });
  assert.equal(states, ['OK', 'ALARM']);
});

test('the past outlasts its machine and its group, and survives a file', () => {
  const { sandbox, blue, green, imageId, successor, send, of, read } = blueAndGreen();
  sandbox.hooks.failRequests({ imageId });
  assert.is(greatestShareOf(sandbox.state, { imageId }), 0);
  for (const weights of [{ [blue]: 3, [green]: 1 }, { [blue]: 1 }]) {
    send(weights);
    sandbox.advance(60);
  }
  sandbox.call('ec2', 'TerminateInstances', { InstanceIds: [successor] });
  sandbox.call('elbv2', 'DeleteTargetGroup', { TargetGroupArn: green });
  sandbox.advance(7200);
  const from = Sandbox.fromJSON(JSON.parse(JSON.stringify(sandbox)));
  assert.equal(read('HTTPCode_Target_5XX_Count', of(green), { from }), [1500]);
  assert.is(greatestShareOf(from.state, { imageId }), 0.25);
});

test('pinned clients stay with a group at weight 0 until their pins expire', () => {
  const { sandbox, blue, green, machine, send, of, read } = blueAndGreen({ pinSeconds: 600 });
  send({ [blue]: 0, [green]: 1 });
  sandbox.advance(659);
  sandbox.call('elbv2', 'DeregisterTargets', { TargetGroupArn: blue, Targets: [{ Id: machine }] });
  assert.match(lossAt(sandbox.state, ENTRANCE), /^for pinned clients, nodes still send to blue, which has no target/);
  sandbox.advance(1);
  assert.not(lossAt(sandbox.state, ENTRANCE));
  sandbox.advance(300);
  assert.equal(read('RequestCount', of(blue)), [6000, 5700, 5100, 4500, 3900, 3300, 2700, 2100, 1500, 900, 300]);
});

for (const [cause, end] of Object.entries({
  'the group leaves the action': ({ send, green }) => send({ [green]: 1 }),
  'stickiness is turned off': ({ send, blue, green }) => send({ [blue]: 0, [green]: 1 }, 0),
})) {
  test(`pins end when ${cause}`, () => {
    const site = blueAndGreen({ pinSeconds: 600 });
    const { sandbox, blue, green, machine, send, of, read } = site;
    send({ [blue]: 0, [green]: 1 });
    sandbox.advance(120);
    end(site);
    sandbox.advance(60);
    sandbox.call('elbv2', 'DeregisterTargets', { TargetGroupArn: blue, Targets: [{ Id: machine }] });
    assert.not(lossAt(sandbox.state, ENTRANCE));
    sandbox.advance(300);
    assert.equal(read('RequestCount', of(blue)), [6000, 5700, 5100]);
  });
}

test.run();
