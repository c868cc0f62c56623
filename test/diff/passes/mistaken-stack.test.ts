import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { renderPlanText } from '../../../src/report/plan-text.js';
import { Account } from '../../support/account.js';
import { firstService, network, Stack } from '../../support/stack.js';

const test = suite('the wrong stack name, and the wrong files');

const named = (stack, name) => ({ load: () => stack.load({ stack: name }) });

for (const [command, options] of Object.entries({ destroy: { destroy: true }, turndown: { turn: 'down' } })) {
  test(`${command} under the wrong name says which stack has these addresses`, async () => {
    const account = await Account.running(named(network, 'shop-prod'));
    const { steps, warnings } = await account.plan(named(network, 'shop'), options);
    assert.equal(steps, []);
    assert.match(
      warnings.join(),
      /^There is nothing in the stack "shop". The stack "shop-prod" already has InternetGateway\/main, /,
    );
    assert.equal((await account.plan(named(network, 'shop-prod'), options)).warnings, []);
  });
}

test('a second environment is told what a rename would do to the first, and is not advised to rename', async () => {
  const account = await Account.running(named(network, 'shop-prod'), named(network, 'shop-dev'));
  const { warnings } = await account.plan(named(network, 'shop-qa'));
  assert.is(warnings.length, 1);
  assert.match(warnings[0], /"shop-dev" already has .* also in "shop-prod".* starts the separate stack "shop-qa"/);
  assert.match(warnings[0], 'would end "shop-dev": "shop-qa" would take its resources');
  assert.not.match(warnings[0], 'renamedFrom: ');
  assert.equal((await account.plan(named(network, 'shop-dev'))).warnings, []);
});

test("another stack's files get a warning ahead of all else", async () => {
  const account = await Account.running(named(Stack.example('shared-network'), 'shared'));
  const plan = await account.plan(named(Stack.example('database'), 'shared'));
  assert.match(
    plan.warnings[0],
    /^These manifests keep (none|only 1) of the \d+ resources in the stack "shared". They may be another stack's files/,
  );
  assert.is(renderPlanText(plan).split('\n\n')[1], `Warning: ${plan.warnings[0]}`);
});

test('so does the Stack alone, but neither a destroy nor the removal of half a stack', async () => {
  const account = await Account.running(firstService);
  assert.match(
    (await account.plan(new Stack(firstService.documents.slice(0, 1)).with('Stack', { vpc: undefined }))).caution,
    'keep none of',
  );
  assert.is((await account.plan(firstService, { destroy: true })).caution, undefined);
  assert.is((await account.plan(network)).caution, undefined);
});

test.run();
