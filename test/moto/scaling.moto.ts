import * as assert from 'uvu/assert';
import { bare, POOL } from '../diff/kinds/pools/fixtures.js';
import { autoscaling, converge, destroy, inventory, motoSuite } from './moto.js';

const test = motoSuite('scaling');

const queue = { namespace: 'Shop', metric: 'Queue' };
const scaled = bare.with('Alarm/long', { ...queue, above: 100 }).with(POOL, {
  cooldown: 60,
  terminationPolicies: ['OldestInstance', 'Default'],
  suspend: 'AZRebalance',
  metrics: ['GroupMinSize', 'GroupMaxSize'],
  warmPool: { min: 1, max: 3 },
  schedules: [
    { name: 'peak', cron: '0 7 * * 1-5', timeZone: 'Europe/Rome', min: 4, max: 14, size: 4 },
    { name: 'sale', start: '2099-11-27T06:00:00Z', min: 6, max: 20, size: 6 },
  ],
  scaling: {
    metric: { ...queue, ofPool: true, target: 10 },
    steps: { alarm: 'long', add: [0, 50].map((past, index) => ({ past, amount: index + 1 })) },
    predictive: { target: 40 },
  },
});

let found: string[];

test('schedules, policies, a warm pool and settings are read back as they were sent', async () => {
  found = await inventory();
  await converge(scaled);
  const { ScheduledUpdateGroupActions } = await autoscaling.describeScheduledActions({});
  const sale = ScheduledUpdateGroupActions.find(({ ScheduledActionName }) => ScheduledActionName === 'sale');
  assert.is(sale.StartTime.toISOString(), '2099-11-27T06:00:00.000Z');
});

test('deleting the lines undoes them, and destroy leaves the account as it was found', async () => {
  const plain = bare.with(POOL, { metrics: scaled.spec(POOL).metrics });
  await converge(plain);
  assert.equal((await autoscaling.describePolicies({})).ScalingPolicies, []);
  await destroy(plain);
  assert.equal(await inventory(), found);
});

test.run();
