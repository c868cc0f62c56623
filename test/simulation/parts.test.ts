import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { sized } from '../support/sample.js';
import { caseOf } from './cases.js';
import { simulateParts } from './parts.js';

const test = suite('the simulation of --since and --only');

const SEEDS = sized([1], [1, 6, 11, 16, 21, 31]);
const seen = [];

for (const seed of SEEDS) {
  test(`seed ${seed} gives the full plans`, async () => {
    const failure = await simulateParts(caseOf(seed), (group, name) => seen.push(`${group} ${name}`));
    assert.not(failure, `${failure?.message}\nTo shrink it: npm run soak -- 1 ${seed} --parts`);
  });
}

test('most of those plans leave something unread', () => {
  const times = (what) => seen.filter((one) => one === `--since changes, ${what} read`).length;
  assert.ok(times('a part') > times('all'), `${times('a part')} against ${times('all')}`);
});

test.run();
