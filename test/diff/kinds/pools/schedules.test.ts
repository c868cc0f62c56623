import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { adopted, disowned } from '../../../support/importing.js';
import { sampleOf } from '../../../support/sample.js';
import { bare, byHand, droppedBy, POOL, poolIn, running, sizeIn, turn, untilHour } from './fixtures.js';

const test = suite('pools: schedules');

const morning = { name: 'morning', cron: '0 7 * * *', min: 4, max: 14 };
const evening = { name: 'evening', cron: '0 19 * * *', min: 2, max: 12, size: 2 };
const withSchedules = (schedules, more = {}) => bare.with(POOL, { schedules, ...more });
const daily = withSchedules([morning, evening]);
const namesIn = (account) => Object.keys(poolIn(account).scheduledActions).sort();
const isClean = async (account, stack) => assert.equal((await account.plan(stack)).steps, []);
const inDays = ({ sandbox }, days) =>
  `${new Date(sandbox.state.now + days * 86_400_000).toISOString().slice(0, 11)}12:30Z`;

async function byDay(stack = daily) {
  const account = await running(stack);
  untilHour(account, 7);
  return account;
}

test('the limits that a schedule sets are no drift, and other limits are', async () => {
  const account = await byDay();
  assert.is(sizeIn(account), '4/14/4');
  await isClean(account, daily);
  byHand(account, 'UpdateAutoScalingGroup', { MaxSize: 30 });
  await account.apply(daily);
  assert.is(sizeIn(account), '4/12/4');
});

test('an edit of the schedule in force takes effect at once, wherever the run is killed, and its removal undoes it', async () => {
  const account = await byDay();
  const raised = withSchedules([{ ...morning, min: 5 }, evening]);
  for (const killed of sampleOf(await account.crashesOf(raised))) {
    await killed.apply(raised);
    assert.is(sizeIn(killed), '5/14/5');
  }
  await account.apply(bare);
  assert.equal([sizeIn(account), namesIn(account)], ['2/12/4', []]);
});

test('a successor starts with the limits in force and its own schedules, and drops only those of others', async () => {
  const account = await byDay();
  byHand(account, 'PutScheduledUpdateGroupAction', {
    ScheduledActionName: 'sale',
    Recurrence: '0 3 1 12 *',
    MinSize: 9,
  });
  await isClean(account, daily);
  const { plan } = await account.apply(daily, { replace: [POOL] });
  assert.equal(
    [sizeIn(account), namesIn(account), droppedBy(plan)],
    ['4/14/4', ['evening', 'morning'], ['the scheduled action sale']],
  );
});

test('two schedules swap their moments, and one gives its moment to the turndown', async () => {
  const account = await running(daily);
  await account.apply(
    withSchedules([
      { ...morning, cron: evening.cron },
      { ...evening, cron: morning.cron },
    ]),
  );
  await account.apply(withSchedules([], { turndown: { down: evening.cron, up: morning.cron } }));
  assert.equal(namesIn(account), ['trueup-down', 'trueup-up']);
});

test('a schedule that starts later, runs once or ends plans clean before and after', async () => {
  const account = await running(bare);
  const stack = withSchedules([
    { name: 'sale', start: inDays(account, 1), min: 3 },
    {
      name: 'season',
      cron: '0 9 * * *',
      timeZone: 'Europe/Rome',
      start: inDays(account, 2),
      end: inDays(account, 4),
      max: 20,
    },
  ]);
  await account.apply(stack);
  const seen = [];
  for (const days of [1.7, 1, 3]) {
    account.sandbox.advance(days * 86_400);
    await isClean(account, stack);
    seen.push(`${sizeIn(account)} ${namesIn(account)}`);
  }
  assert.equal(seen, ['3/12/3 season', '3/20/3 season', '3/20/3 ']);
});

test('no schedule wakes a pool that is turned down, even across an apply, and turnup brings them back', async () => {
  const stack = withSchedules([morning, evening, { name: 'noon', cron: '0 12 * * *', min: 3 }]);
  const account = await byDay(stack);
  await turn(account, stack, 'down');
  await account.apply(stack, { replace: [POOL] });
  account.sandbox.advance(2 * 86_400);
  assert.equal([sizeIn(account), namesIn(account)], ['0/0/0', ['noon']]);
  await turn(account, stack, 'up');
  assert.equal([sizeIn(account), namesIn(account)], ['4/14/4', ['evening', 'morning', 'noon']]);
});

test('with turndown.up, they resume by themselves once that has run', async () => {
  const stack = withSchedules([{ ...morning, cron: '0 9 * * *' }, evening], { turndown: { up: '0 8 * * *' } });
  const account = await running(stack);
  untilHour(account, 9);
  await turn(account, stack, 'down');
  untilHour(account, 19);
  assert.is(sizeIn(account), '0/0/0');
  await isClean(account, stack);
  untilHour(account, 9);
  untilHour(account, 19);
  const { details } = (await account.status(stack)).resources.find(({ address }) => address === POOL);
  assert.equal([sizeIn(account), details.turnedDown], ['2/12/2', false]);
  assert.equal((await account.apply(stack)).calls, ['autoscaling:DeleteTags']);
});

test('a pool that its own schedule has emptied can be turned down, and stays down in the morning', async () => {
  const stack = withSchedules([morning, { name: 'night', cron: '0 22 * * *', min: 0, max: 0 }]);
  const account = await running(stack);
  untilHour(account, 22);
  await turn(account, stack, 'down');
  untilHour(account, 7);
  assert.is(sizeIn(account), '0/0/0');
  await turn(account, stack, 'up');
  untilHour(account, 7);
  assert.is(sizeIn(account), '4/14/4');
});

test("a moment that someone else's action has is refused", async () => {
  const account = await running(bare);
  byHand(account, 'PutScheduledUpdateGroupAction', {
    ScheduledActionName: 'theirs',
    Recurrence: '0 7 * * 0-6',
    MinSize: 3,
  });
  assert.match(await account.refusal(daily), 'theirs runs at the same moment as morning');
});

test('import takes over schedules of every sort, with tag writes only', async () => {
  const start = await running(bare);
  const later = [
    { name: 'sale', start: inDays(start, 9), size: 5 },
    { name: 'season', cron: '0 9 * * *', start: inDays(start, 20), end: inDays(start, 40), min: 3 },
  ];
  await start.apply(withSchedules([morning, ...later]));
  const { left, text } = await adopted(disowned(start));
  assert.not.match(left.join('\n'), /schedule/);
  assert.is(text.match(/\bstart: /g).length, 2);
});

test.run();
