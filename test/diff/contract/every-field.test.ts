/** Holds every field of every kind to the contract, with no case written for any of them. */
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { diff } from '../../../src/diff/index.js';
import { KINDS } from '../../../src/diff/kinds/index.js';
import { KIND_NAMES } from '../../../src/model/address.js';
import { MODELS } from '../../../src/model/kinds/index.js';
import { TrueupError } from '../../../src/model/problem.js';
import { Survey } from '../../../src/readers/survey.js';
import { Account } from '../../support/account.js';
import { oneOfEach, surroundingsOfEach } from '../../support/one-of-each.js';
import { otherValues } from './other-values.js';

const test = suite('every field');

let survey: Survey;

test.before(async () => {
  const account = await Account.running(surroundingsOfEach, oneOfEach);
  account.sandbox.advance(600);
  const { aws, desired } = await account.session(oneOfEach);
  survey = new Survey(aws, desired);
});

/** Undefined if the manifests are invalid. */
async function outcomeOf(stack, kinds) {
  try {
    const { desired } = stack.load();
    for (let questions = []; ; ) {
      const result = diff(desired, await survey.ask(questions), {}, kinds);
      if (!result.questions) return result;
      questions = result.questions;
    }
  } catch (error) {
    if (error instanceof TrueupError) return undefined;
    throw error;
  }
}

const addressesOf = (kind) =>
  oneOfEach.documents.filter((one) => one.kind === kind).map(({ metadata }) => `${kind}/${metadata.name}`);

/** Tries other values in turn. The diff itself throws at one whose difference no step resolves. */
async function isAnyEditPlanned(kind, field, kinds = KINDS) {
  const schema = MODELS[kind].fields[field];
  let isPlanned = false;
  for (const address of addressesOf(kind)) {
    for (const value of otherValues(oneOfEach, address, field, schema)) {
      const { plan, problems } = (await outcomeOf(oneOfEach.with(address, { [field]: value }), kinds)) ?? {};
      isPlanned ||= plan?.steps.length > 0 || (schema.change === 'never' && problems?.length > 0);
    }
  }
  return isPlanned;
}

for (const kind of KIND_NAMES) {
  test(`test/support/one-of-each.ts has a ${kind}`, () => assert.ok(addressesOf(kind).length > 0));

  for (const [field, { change }] of Object.entries(MODELS[kind].fields)) {
    if (change === 'uncompared') continue;
    test(`an edit of the ${field} of a ${kind} gives steps`, async () =>
      assert.ok(await isAnyEditPlanned(kind, field)));
  }
}

test('a kind that forgets a field in update is an internal error, and no empty plan', async () => {
  const kinds = { ...KINDS, Subnet: { ...KINDS.Subnet, update() {} } };
  const error = await isAnyEditPlanned('Subnet', 'routeTable', kinds).catch((thrown) => thrown);
  assert.match(error.message, 'No step changes the routeTable of Subnet/side');
});

test('a kind that forgets a field in resolve plans nothing, which these tests notice', async () => {
  const resolve = (spec, scope) => KINDS.NetworkInterface.resolve({ ...spec, secondaryIps: [] }, scope);
  const kinds = { ...KINDS, NetworkInterface: { ...KINDS.NetworkInterface, resolve } };
  assert.is(await isAnyEditPlanned('NetworkInterface', 'secondaryIps', kinds), false);
});

test.run();
