import { readFileSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { stateOf, stopsIn, takenBack } from '../diff/kinds/pools/canary/fixtures.js';
import { Account } from '../support/account.js';
import { Stack } from '../support/stack.js';

const test = suite('the production example');

const production = Stack.example('production');

test('both environments run in one account, and each deploys a release in steps', async () => {
  const account = new Account();
  for (const env of ['dev', 'prod']) await account.apply(production.in(env));
  for (const env of ['dev', 'prod']) {
    const { plan } = await account.apply(production.in(env, { release: '2' }));
    assert.equal([stopsIn(plan), plan.access, plan.warnings], [[5, 25], { gained: [], lost: [] }, []]);
  }
  for (const env of ['dev', 'prod']) await account.destroy(production.in(env));
});

test('a bad release in production takes itself back', async () => {
  const account = await Account.running(production.in('prod'));
  const before = stateOf(account);
  account.sandbox.hooks.failRequests({ userData: 'release 2' }, 0.2);
  const told = await takenBack(account, production.in('prod', { release: '2' }));
  const [quoted] = /^Failed: AutoScalingGroup[^`]+(?=\n```)/m.exec(readFileSync('README.md', 'utf8'));
  const withoutCounts = (text) => text.replace(/\d+ of \d+/, '');
  assert.match(withoutCounts(told), withoutCounts(quoted), told);
  assert.equal(stateOf(account), before);
  assert.equal((await account.plan(production.in('prod'))).steps, []);
});

test.run();
