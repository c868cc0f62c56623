/** moto does not tell which composite alarms name another, so that is tested in the sandbox alone. */
import { CloudWatch } from '@aws-sdk/client-cloudwatch';
import * as assert from 'uvu/assert';
import { firstService } from '../support/stack.js';
import { config, converge, destroy, motoSuite, statusOf } from './moto.js';

const test = motoSuite('alarms');

const alarms = async () => (await new CloudWatch(config).describeAlarms({})).MetricAlarms ?? [];

test('an alarm is made, follows a new target group and goes', async () => {
  const notify = 'arn:aws:sns:us-east-1:123456789012:pager';
  const first = firstService.with('Alarm/hosts', {
    of: 'TargetGroup/web',
    metric: 'HealthyHostCount',
    below: 1,
    notify,
  });
  await converge(first);
  const moved = first.with('TargetGroup/web', { port: 9090 }).with('Alarm/hosts', { tags: { rota: 'web' } });
  await converge(moved);
  const [{ Dimensions, AlarmActions }] = await alarms();
  const { id } = (await statusOf(moved))['TargetGroup/web'];
  assert.is(Dimensions.find(({ Name }) => Name === 'TargetGroup').Value, id.split(':').at(-1));
  assert.equal(AlarmActions, [notify]);
  await destroy(moved);
  assert.equal(await alarms(), []);
});

test.run();
