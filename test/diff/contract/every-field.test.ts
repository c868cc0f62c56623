/** Holds every field of every kind to the contract, with no case written for any of them. */

import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { diff } from '../../../src/diff/index.js';
import { KINDS } from '../../../src/diff/kinds/index.js';
import { KIND_NAMES } from '../../../src/model/address.js';
import { differs } from '../../../src/model/json.js';
import { MODELS } from '../../../src/model/kinds/index.js';
import { TrueupError } from '../../../src/model/problem.js';
import { Survey } from '../../../src/readers/survey.js';
import { Account } from '../../support/account.js';
import { oneOfEach, surroundingsOfEach } from '../../support/one-of-each.js';
import { sampleOf, sized } from '../../support/sample.js';
import { otherValues } from './other-values.js';

const test = suite('every field');

let survey: Survey;

test.before(async () => {
  const account = await Account.running(surroundingsOfEach, oneOfEach);
  account.sandbox.advance(600);
  const { aws, desired } = await account.session(oneOfEach);
  survey = new Survey(aws, desired);
});

const UNEDITED = oneOfEach.load().desired;

/** Undefined if the manifests are invalid, or say the same as before in other words. */
async function outcomeOf(stack, kinds) {
  try {
    const { desired } = stack.load();
    if (!differs(desired, UNEDITED)) return undefined;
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

const MOST_PLANS = sized(1, 3);

/**
 * Tries other values in turn, and says whether any leads to steps. The diff itself throws at a difference that no step
 * resolves. A field that takes a replacement may also be refused, which shows that it was compared, and so may one for
 * which AWS would take no other value here.
 */
async function isAnyEditNoticed(kind, field, kinds = KINDS) {
  const schema = MODELS[kind].fields[field];
  const edits = addressesOf(kind)
    .toReversed()
    .flatMap((address) =>
      otherValues(oneOfEach, address, field, schema).map((value) => oneOfEach.with(address, { [field]: value })),
    );
  const seen = { steps: 0, empty: 0, refused: 0 };
  for (const edited of edits) {
    const { plan, problems } = (await outcomeOf(edited, kinds)) ?? {};
    if (plan) seen[plan.steps.length > 0 ? 'steps' : 'empty']++;
    if (problems) seen.refused++;
    if (seen.steps === MOST_PLANS) break;
  }
  return seen.steps > 0 || (seen.refused > 0 && (seen.empty === 0 || /replace|never/.test(schema.change)));
}

for (const kind of KIND_NAMES) {
  test(`test/support/one-of-each.ts has a ${kind}`, () => assert.ok(addressesOf(kind).length > 0));

  const compared = Object.entries(MODELS[kind].fields).filter(([, { change }]) => change !== 'uncompared');
  for (const [field] of sampleOf(compared, 2)) {
    test(`an edit of the ${field} of a ${kind} is noticed`, async () => assert.ok(await isAnyEditNoticed(kind, field)));
  }
}

test('a kind that forgets a field in update is an internal error, and no empty plan', async () => {
  const kinds = { ...KINDS, Subnet: { ...KINDS.Subnet, update() {} } };
  const error = await isAnyEditNoticed('Subnet', 'routeTable', kinds).catch((thrown) => thrown);
  assert.match(error.message, 'No step changes the routeTable of Subnet/');
});

test('a kind that forgets a field in resolve plans nothing, which these tests notice', async () => {
  const resolve = (spec, scope) => KINDS.NetworkInterface.resolve({ ...spec, secondaryIps: [] }, scope);
  const kinds = { ...KINDS, NetworkInterface: { ...KINDS.NetworkInterface, resolve } };
  assert.is(await isAnyEditNoticed('NetworkInterface', 'secondaryIps', kinds), false);
});

test.run();
