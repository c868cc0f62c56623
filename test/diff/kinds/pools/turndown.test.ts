import { readFileSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Sandbox } from '../../../../src/sandbox/index.js';
import { Account } from '../../../support/account.js';
import { scratchFile, trueup } from '../../../support/command.js';
import { sampleOf } from '../../../support/sample.js';
import {
  bare,
  byHand,
  POOL,
  poolIn,
  running,
  scaleTo,
  sizeIn,
  surroundings,
  TEMPLATE,
  turn,
  versionsIn,
  webPlatform,
} from './fixtures.js';

const test = suite('pools: turndown');

const HOUR = 3600;
const allow = ['downtime'];
const recordIn = (account) => poolIn(account).tags['trueup:turndown']?.value;
const detailsIn = async (account, stack) =>
  (await account.status(stack)).resources.find(({ address }) => address === POOL).details;

async function turnedDown(stack = bare) {
  const account = await running(stack);
  if (stack.spec(POOL).size.max) scaleTo(account, 9);
  await turn(account, stack, 'down');
  account.sandbox.advance(120);
  return account;
}

test('the web platform keeps a size set by hand through turndowns, turnups and applies, and leaves nothing', async () => {
  const account = await running(surroundings);
  const found = account.sandbox.inventory();
  const sizes = () => ['stable', 'canary'].map((name) => sizeIn(account, `AutoScalingGroup/${name}`));
  await account.apply(webPlatform);
  scaleTo(account, 9, 'AutoScalingGroup/stable');
  assert.equal((await account.plan(webPlatform)).steps, []);
  for (const [way, expected] of Object.entries({ down: ['0/0/0', '0/0/0'], up: ['2/12/9', '1/1/1'] })) {
    await turn(account, webPlatform, way);
    assert.equal((await turn(account, webPlatform, way)).calls, []);
    assert.equal((await account.apply(webPlatform)).calls, []);
    assert.equal(sizes(), expected);
  }
  await account.destroy(webPlatform);
  assert.equal(account.sandbox.inventory(), found);
});

test('either can be stopped at any write, and then repeated or reversed', async () => {
  const awake = await running(bare);
  scaleTo(awake, 9);
  const crashes = [
    ...(await awake.crashesOf(bare, { turn: 'down', allow })),
    ...(await (await turnedDown()).crashesOf(bare, { turn: 'up' })),
  ];
  assert.is(crashes.length, 4);
  for (const crashed of sampleOf(crashes)) {
    for (const ways of [['up'], ['down', 'up']]) {
      const account = crashed.copy();
      for (const way of ways) await turn(account, bare, way);
      assert.equal([sizeIn(account), recordIn(account)], ['2/12/9', undefined]);
    }
  }
});

test('a pool can be exempt, or keep some members', async () => {
  assert.is(sizeIn(await turnedDown(bare.with(POOL, { turndown: false }))), '2/12/9');
  const account = await turnedDown(bare.with(POOL, { turndown: { size: 1 } }));
  assert.equal([sizeIn(account), recordIn(account)], ['1/1/1', '2/12/9']);
});

test('a size, a template and a replacement that come meanwhile take effect on the way up', async () => {
  const account = await turnedDown();
  const edited = bare.with(POOL, { size: { min: 3, max: 6 } }).with(TEMPLATE, { type: 't3.large' });
  await account.apply(edited);
  await account.apply(edited, { replace: [POOL] });
  assert.is(sizeIn(account), '0/0/0');
  await turn(account, edited, 'up');
  account.sandbox.advance(120);
  assert.equal([sizeIn(account), versionsIn(account)[0]], ['3/6/6', '2']);
});

test('a size that is edited to the one it is down at ends the turndown in one apply', async () => {
  const account = await turnedDown();
  await account.apply(bare.with(POOL, { size: 0 }));
  assert.is(recordIn(account), undefined);
});

test('status says that it is down, and what it would launch', async () => {
  const { min, max, size, turnedDown: isDown, types, zones, members } = await detailsIn(await turnedDown(), bare);
  assert.equal(
    [min, max, size, isDown, types, zones, members],
    [0, 0, 0, true, ['t3.micro'], ['us-east-1a', 'us-east-1b'], []],
  );
});

test("Kubecost's record is respected by apply, and restored and dropped by turnup", async () => {
  const account = await running(bare);
  const Key = 'cluster.turndown.previous';
  const tag = { ResourceId: poolIn(account).name, ResourceType: 'auto-scaling-group', PropagateAtLaunch: false };
  byHand(account, 'UpdateAutoScalingGroup', { MinSize: 0, MaxSize: 0 });
  account.sandbox.call('autoscaling', 'CreateOrUpdateTags', { Tags: [{ ...tag, Key, Value: '2/12/7' }] });
  assert.equal((await account.apply(bare)).calls, []);
  await turn(account, bare, 'up');
  assert.equal([sizeIn(account), poolIn(account).tags[Key]], ['2/12/7', undefined]);
});

// The sandbox starts at noon UTC, which is 13:00 in Berlin.
const nightly = { down: '0 20 * * *', up: '0 7 * * *', timeZone: 'Europe/Berlin' };
const scheduled = bare.with(POOL, { size: 2, turndown: nightly });

async function atNight(stack = scheduled) {
  const account = await running(stack);
  account.sandbox.advance(7.5 * HOUR);
  return account;
}

test('AWS turns it down and up by the schedule, and apply undoes neither', async () => {
  const account = await atNight();
  assert.equal((await account.apply(scheduled)).calls, []);
  assert.equal([sizeIn(account), (await detailsIn(account, scheduled)).turnedDown], ['0/0/0', true]);
  account.sandbox.advance(11 * HOUR);
  assert.equal((await account.apply(scheduled)).calls, []);
  assert.is(sizeIn(account), '2/2/2');
});

for (const [name, edit, morning] of [
  ['size', { size: 4 }, '4/4/4'],
  ['range', { size: { min: 3, max: 8 } }, '3/8/3'],
  ['size and turndown size', { size: 4, turndown: { ...nightly, size: 1 } }, '4/4/4'],
  ['name and size', { awsName: 'other', size: 4 }, '4/4/4'],
]) {
  test(`a new ${name} at night takes effect in the morning, whenever the run is stopped`, async () => {
    const edited = scheduled.with(POOL, edit);
    for (const account of sampleOf(await (await atNight()).crashesOf(edited))) {
      await account.apply(edited);
      assert.is(sizeIn(account), '0/0/0');
      account.sandbox.advance(11 * HOUR);
      assert.is(sizeIn(account), morning);
      await account.apply(edited);
      assert.equal([sizeIn(account), recordIn(account)], [morning, undefined]);
    }
  });
}

test('with its schedules left as found, a new size at night waits until the pool is up again', async () => {
  const edited = scheduled.with(POOL, { size: 4, lifecycle: { ignore: ['turndown'] } });
  const account = await atNight();
  await account.apply(edited);
  assert.is(sizeIn(account), '0/0/0');
  account.sandbox.advance(11 * HOUR);
  await account.apply(edited);
  assert.is(sizeIn(account), '4/4/4');
});

test('a pool that grows from its turndown size by day is not taken to be down after a crash', async () => {
  const small = scheduled.with(POOL, { size: 1, turndown: { ...nightly, size: 1 } });
  const grown = small.with(POOL, { size: 3 });
  for (const account of sampleOf(await (await running(small)).crashesOf(grown))) {
    await account.apply(grown);
    assert.is(sizeIn(account), '3/3/3');
  }
});

test('turnup wakes a pool that its schedule took down, even once the schedule is gone', async () => {
  for (const stack of [scheduled, scheduled.with(POOL, { turndown: undefined })]) {
    const account = await atNight();
    await account.apply(stack);
    assert.is(sizeIn(account), '0/0/0');
    await turn(account, stack, 'up');
    assert.is(sizeIn(account), '2/2/2');
  }
});

test('a bad schedule is an error with a position', () => {
  for (const [turndown, cause] of [
    [{ down: '0 25 * * *' }, 'not a cron expression'],
    [{ down: '@daily' }, 'not a cron expression'],
    [{ up: '0 0 7 * * *' }, 'not a cron expression'],
    [{ timeZone: 'Mars/Olympus' }, 'not a time zone'],
    [{ ...nightly, size: 13 }, 'larger'],
  ]) {
    assert.throws(() => bare.with(POOL, { turndown }).load(), new RegExp(`stack.yaml:\\d+:\\d+ .*${cause}`));
  }
});

test('the commands show a plan, need consent, and take --yes for it', async () => {
  const file = scratchFile('aws.json', JSON.stringify((await running(bare)).sandbox.toJSON()));
  const stack = scratchFile('stack.yaml', bare.text);
  const run = async (command, ...flags) => {
    const result = await trueup([command, stack, '--sandbox', file, ...flags]);
    return { ...result, size: sizeIn(new Account(Sandbox.fromJSON(JSON.parse(readFileSync(file, 'utf8'))))) };
  };
  const unasked = await run('turndown');
  assert.equal([unasked.code, unasked.size], [1, '2/12/2']);
  const down = await run('turndown', '--yes');
  assert.equal([down.code, down.size], [0, '0/0/0'], down.stderr);
  assert.match(down.stdout, /size.max +12 → 0/);
  const up = await run('turnup', '--yes');
  assert.equal([up.code, up.size], [0, '2/12/2'], up.stderr);
});

test.run();
