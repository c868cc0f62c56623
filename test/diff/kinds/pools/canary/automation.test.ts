/** A canary of a pool that has schedules, step policies and a warm pool. */
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { POOL, poolIn, poolsAt, running, served, sizeIn, untilHour } from '../fixtures.js';
import { failingAFifth, killedAt, release, takenBack, withCanary } from './fixtures.js';

const test = suite('canary: automation');

const cpu = { of: POOL, metric: 'CPUUtilization', period: 300 };
const automated = withCanary(served, { steps: [25], bake: 600 }, ['judged'])
  .with('Alarm/judged', { ...cpu, above: 95 })
  .with('Alarm/idle', { ...cpu, below: 10 })
  .with('Alarm/queue', { namespace: 'Shop', metric: 'Queue', above: 100 })
  .with(POOL, {
    size: { min: 1, max: 6, initial: 4 },
    warmPool: { max: 5 },
    metrics: true,
    schedules: [
      { name: 'night', cron: '10 22 * * *', min: 0, max: 1 },
      { name: 'peak', cron: '0 12 1 1 *', min: 5, max: 6 },
    ],
    scaling: { steps: ['judged', 'idle', 'queue'].map((alarm) => ({ alarm, add: alarm === 'idle' ? -1 : 1 })) },
  });

/** Five minutes before the schedule would shrink it. */
async function atDusk() {
  const account = await running(automated);
  untilHour(account, 22);
  return account;
}

const schedulesOf = ({ scheduledActions }) => Object.keys(scheduledActions).sort();
const poolCalledBy = ({ settings }) => /autoScalingGroupName\/([^:]+)/.exec(settings.AlarmActions?.[0])?.[1];

test('the old pool keeps its members through a schedule, alarms scale the pool that they watch, and the new pool has everything', async () => {
  const account = await atDusk();
  const old = poolIn(account);
  const moments = [];
  account.sandbox.intercept((call, proceed) => {
    const reply = proceed();
    if (!call.write || account.isLockCall(call)) return reply;
    for (const alarm of Object.values(account.sandbox.state.alarms)) {
      const watched = alarm.settings.Dimensions?.[0].Value;
      if (watched && poolCalledBy(alarm)) assert.is(poolCalledBy(alarm), watched);
    }
    const fresh = poolsAt(account).find((pool) => pool !== old);
    const alarms = Object.values(account.sandbox.state.alarms).filter(({ name }) => !name.includes('judged'));
    moments.push({
      call,
      members: old.members.length,
      scaled: alarms.map(poolCalledBy),
      has: fresh && [schedulesOf(fresh), Object.keys(fresh.policies).length, Boolean(fresh.warmPool)],
    });
    return reply;
  });
  const { plan } = await account.apply(release(account, automated).next);
  assert.match(plan.warnings.join(), 'A run of night that falls within this deploy is skipped');
  const grown = moments.findIndex(
    ({ call }) => call.input.AutoScalingGroupName !== old.name && call.input.MinSize === 4,
  );
  const switched = moments.findIndex(({ call }, index) => index > grown && call.action === 'ModifyListener');
  for (const { members, scaled } of moments.slice(0, grown + 1))
    assert.equal([members, scaled], [4, [old.name, old.name]]);
  assert.equal([moments[switched].members, moments[switched].has], [4, [['night', 'peak'], 3, true]]);
  assert.equal([sizeIn(account), moments.at(-1).scaled], ['1/6/4', [poolIn(account).name, poolIn(account).name]]);
});

test('taking it back removes its warm pool and gives the old pool its schedule again, also after a kill', async () => {
  const start = await atDusk();
  const { next, imageId } = release(start, automated, failingAFifth);
  for (const account of [start.copy(), await killedAt(25, start, next)]) {
    await takenBack(account, next);
    const left = Object.values(account.sandbox.state.instances).filter(
      (one) => one.imageId === imageId && one.state !== 'terminated',
    );
    assert.equal([left, schedulesOf(poolIn(account)), sizeIn(account)], [[], ['night', 'peak'], '1/6/4']);
    assert.equal((await account.plan(automated)).steps, []);
  }
});

test.run();
