/** The model of access and the sandbox's packet walk have to agree. `npm run soak:reach` plays more seeds. */

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { sized } from '../support/sample.js';
import { describeFaults, judge } from './judge.js';

/** Every fiftieth seed is a stack, which costs as much as fifty networks. The last two that once failed are stacks. */
const SEEDS = Array.from({ length: sized(81, 204) }, (_, index) => index + 1).filter((seed) => seed % 50 > 0);
const ONCE_FAILED = [273, 107200, 107700];

const seen = new Set();

async function play(seeds) {
  for (const seed of seeds) {
    const faults = await judge(seed, (name, times = 1) => times > 0 && seen.add(name));
    assert.is(faults.length, 0, `npm run soak:reach -- 1 ${seed}\n${describeFaults(faults)}`);
  }
}

test(`they agree on ${SEEDS.length} random networks`, () => play(SEEDS));

test('and on the seeds that once failed', () => play(ONCE_FAILED));

test('those cases hold every answer and every sort of path', () => {
  const paths = [
    'over IPv6',
    'from outside',
    'to the outside',
    'by a NAT gateway',
    "with the client's address",
    "to a login's provider",
    'to one load balancer through another',
    ...['application', 'network', 'classic'].map((type) => `through ${type} load balancers`),
  ];
  const expected = ['yes', 'no', 'unknown', 'edits', 'outages', ...paths.map((sort) => `paths ${sort}`)];
  assert.equal(
    expected.filter((name) => !seen.has(name)),
    [],
  );
});

test.run();
