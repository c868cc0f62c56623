import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { KIND_NAMES } from '../../src/model/address.js';
import { sized } from '../support/sample.js';
import { caseOf, SORT_COUNT, shrink } from './cases.js';
import { simulate } from './simulate.js';
import { stackOf } from './stacks.js';

const test = suite('the simulation');

/** One of each sort of case, so that they have the shares that they have in a soak. */
const SEEDS = Array.from({ length: SORT_COUNT }, (_, index) => index + 1);
const seen = [];

/** A few seeds whose first stacks have every kind between them. Each is the one that adds the most. */
function coveringSeeds() {
  const kindsOf = ({ before, under }) => (under ? [] : stackOf(before).documents.map(({ kind }) => kind));
  const cases = SEEDS.slice(0, 50).map((seed) => ({ seed, kinds: kindsOf(caseOf(seed)) }));
  const chosen = [];
  for (let lacking = KIND_NAMES; ; ) {
    const gainOf = ({ kinds }) => lacking.filter((kind) => kinds.includes(kind)).length;
    const [best] = cases.toSorted((left, right) => gainOf(right) - gainOf(left));
    if (gainOf(best) === 0) return chosen;
    chosen.push(best.seed);
    lacking = lacking.filter((kind) => !best.kinds.includes(kind));
  }
}

for (const seed of sized(coveringSeeds(), SEEDS)) {
  test(`seed ${seed} keeps the promises`, async () => {
    const failure = await simulate(caseOf(seed), (group, name) => seen.push(group, name));
    assert.not(failure, `${failure?.message}\nTo shrink it: npm run soak -- 1 ${seed}`);
  });
}

const times = (name) => seen.filter((one) => one === name).length;
const unseen = (names) => names.filter((name) => times(name) === 0);

test('those seeds reach every kind', () => assert.equal(unseen(KIND_NAMES), []));

sized(test.skip, test)('all the seeds edit rules, and most of their traffic checks have something to judge', () => {
  assert.equal(unseen(['elbv2:ModifyRule', 'elbv2:DeleteRule']), []);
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
