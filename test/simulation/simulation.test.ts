import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { KIND_NAMES } from '../../src/model/address.js';
import { caseOf, shrink } from './cases.js';
import { simulate } from './simulate.js';

const test = suite('the simulation');

const SEEDS = Array.from({ length: 50 }, (_, index) => index + 1);
const seen = [];

for (const seed of SEEDS) {
  test(`seed ${seed} keeps the promises`, async () => {
    const failure = await simulate(caseOf(seed), (group, name) => seen.push(group, name));
    assert.not(failure, `${failure?.message}\nTo shrink it: npm run soak -- 1 ${seed}`);
  });
}

test('those seeds reach every kind and edit rules, and most of their traffic checks have something to judge', () => {
  const times = (name) => seen.filter((one) => one === name).length;
  assert.equal(
    [...KIND_NAMES, 'elbv2:ModifyRule', 'elbv2:DeleteRule'].filter((name) => times(name) === 0),
    [],
  );
  assert.ok(times('judged') > times('with nothing to judge'), `${times('judged')} of ${times('traffic check')}`);
});

test('the cases open paths, close them, and cut some that are still wanted', async () => {
  const cutting = { before: { machines: true, nat: true, client: true }, edit: { 'nat.via': 'none' } };
  assert.not(await simulate(cutting, (group, name) => seen.push(group, name)));
  const lacking = ['a gain', 'a loss', 'an outage'].filter((name) => !seen.includes(`plans with ${name}`));
  assert.equal(lacking, []);
});

test('a failing case shrinks to what makes it fail', async () => {
  const given = { before: { pool: true, 'pool.size': 2 }, edit: { nat: true }, weather: { lag: true, pages: true } };
  const smallest = await shrink(given, ({ before, weather }) => before.pool && weather?.lag);
  assert.equal(smallest, { before: { pool: true }, edit: {}, weather: { lag: true } });
});

test.run();
