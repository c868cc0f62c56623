import { readFileSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { GOLDEN_CASES, goldenPlan } from './support/golden.js';
import { REVERSED_KINDS } from './support/kinds.js';

const test = suite('golden plans');

for (const { name, folder } of GOLDEN_CASES) {
  test(name, async () => assert.fixture(await goldenPlan(folder), readFileSync(`${folder}/plan.txt`, 'utf8')));

  test(`${name}, with the kinds in reverse order`, async () =>
    assert.fixture(await goldenPlan(folder, REVERSED_KINDS), readFileSync(`${folder}/plan.txt`, 'utf8')));
}

test.run();
