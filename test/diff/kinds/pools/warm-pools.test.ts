import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { sampleOf } from '../../../support/sample.js';
import {
  bare,
  byHand,
  droppedBy,
  newImage,
  POOL,
  poolIn,
  running,
  scaleTo,
  TEMPLATE,
  turn,
  warmIn,
} from './fixtures.js';

const test = suite('pools: warm pools');

const warmed = (warmPool, more = {}) => bare.with(POOL, { warmPool, ...more });
const stopped = warmed({ min: 1, max: 4, reuse: true });
const hot = warmed({ state: 'running', min: 1, max: 3 });

async function settled(stack) {
  const account = await running(stack);
  account.sandbox.advance(300);
  return account;
}

test('machines wait stopped, join as the pool grows and return as it shrinks, with no drift', async () => {
  const account = await settled(stopped);
  const waiting = poolIn(account).warmMembers.map(({ id }) => id);
  assert.equal(warmIn(account), ['Warmed:Stopped 1', 'Warmed:Stopped 1']);
  const { details } = (await account.status(stopped)).resources.find(({ address }) => address === POOL);
  assert.match(details.warm[0], /t3.micro in us-east-1., version 1, Warmed:Stopped/);
  scaleTo(account, 4);
  assert.equal(
    poolIn(account)
      .members.slice(2)
      .map(({ id }) => id),
    waiting,
  );
  scaleTo(account, 2);
  assert.equal([warmIn(account).length, (await account.plan(stopped)).steps], [2, []]);
});

test('deleting max undoes it, and deleting the line deletes the warm pool', async () => {
  const account = await settled(stopped);
  await account.apply(warmed({ min: 1 }, { size: { min: 2, max: 3 } }));
  assert.equal(poolIn(account).warmPool, {
    MinSize: 1,
    PoolState: 'Stopped',
    InstanceReusePolicy: { ReuseOnScaleIn: false },
  });
  await account.apply(bare);
  assert.equal([poolIn(account).warmPool, warmIn(account)], [undefined, []]);
});

test('warm machines get a new version, and let go of an old security group, even while the pool is down', async () => {
  const account = await settled(stopped);
  await turn(account, stopped, 'down');
  account.sandbox.advance(300);
  await account.apply(stopped, { replace: ['SecurityGroup/web'] });
  assert.equal([poolIn(account).members, [...new Set(warmIn(account).map((one) => one.at(-1)))]], [[], ['2']]);
});

test('a warm pool goes before a rollout to spot, and comes after one from it, wherever the run is killed', async () => {
  const account = await settled(stopped);
  const spot = bare.with(TEMPLATE, { spot: true });
  for (const stack of [spot, stopped]) {
    for (const killed of sampleOf(await account.crashesOf(stack))) await killed.apply(stack);
    await account.apply(stack);
  }
  assert.is(poolIn(account).warmPool.MinSize, 1);
});

test('a turndown ends running warm machines, an apply leaves it so, and a turnup brings them back', async () => {
  const account = await settled(hot);
  await turn(account, hot, 'down');
  await account.apply(hot.with(TEMPLATE, { image: newImage(account) }));
  account.sandbox.advance(300);
  assert.equal(
    Object.values(account.sandbox.state.instances).filter(({ state }) => state === 'running'),
    [],
  );
  await account.attempt(hot, { turn: 'up' });
  account.sandbox.advance(300);
  assert.equal(warmIn(account), ['Warmed:Running 2']);
});

test("someone else's warm pool is neither read, changed nor copied, and a turndown says that it keeps running", async () => {
  const account = await running(bare);
  byHand(account, 'PutWarmPool', { MinSize: 1, MaxGroupPreparedCapacity: 1, PoolState: 'Running' });
  account.sandbox.advance(120);
  const start = account.sandbox.calls.length;
  assert.match((await account.plan(bare, { turn: 'down' })).warnings.join(), 'Its warm pool keeps running');
  assert.equal((await account.plan(bare)).steps, []);
  const { plan } = await account.apply(bare, { replace: [POOL] });
  assert.equal(droppedBy(plan), ['the warm pool']);
  assert.equal(
    account.sandbox.calls.slice(start).filter(({ action }) => /WarmPool/.test(action)),
    [],
  );
});

test.run();
