/** However a file is damaged, the run ends with a result or a clear error. `FUZZ_RUNS` makes it longer. */

import fc from 'fast-check';
import { produce } from 'immer';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { checksumOf } from '../../src/model/stored.js';
import { withSession } from '../../src/workflows/connect.js';
import { problemsOf } from '../../src/workflows/failures.js';
import { makePlan } from '../../src/workflows/plan.js';
import { readPlanFile } from '../../src/workflows/saved-plan.js';
import { planSnapshotFile, takeSnapshot } from '../../src/workflows/snapshot.js';
import { serving } from '../support/account.js';
import { jsonFile, readJson, scratchFile } from '../support/command.js';
import { failureOf } from '../support/refusals.js';
import { sized } from '../support/sample.js';
import { applySaved, saved } from '../support/saved-plans.js';
import { firstService, moved } from '../support/stack.js';

const test = suite('damaged files');

const settings = process.env.FUZZ_RUNS
  ? { numRuns: Number(process.env.FUZZ_RUNS) }
  : { numRuns: sized(8, 25), seed: 1 };
const manifests = moved.load();

const pathsIn = (value) =>
  typeof value === 'object' && value !== null
    ? Object.entries(value).flatMap(([key, item]) => [[key], ...pathsIn(item).map((path) => [key, ...path])])
    : [];

/** The value with any one part taken out or swapped for other JSON. */
function editsOf(original) {
  const paths = pathsIn(original);
  const part = fc.oneof(fc.constantFrom(undefined, null, '', [], {}, -1, 1e300), fc.jsonValue({ maxDepth: 2 }));
  return fc.tuple(fc.noBias(fc.nat(paths.length - 1)), part).map(([index, value]) => {
    const path = paths[index];
    const edited = produce(original, (draft) => {
      path.slice(0, -1).reduce((parent, key) => parent[key], draft)[path.at(-1)] = value;
    });
    return { text: JSON.stringify(edited), [fc.toStringMethod]: () => `${path.join('/')} = ${JSON.stringify(value)}` };
  });
}

const survives = (original, use) =>
  fc.assert(
    fc.asyncProperty(editsOf(original), async ({ text }) => {
      await use(JSON.parse(text)).catch((error) => assert.ok(problemsOf(error), error.stack));
    }),
    settings,
  );

const planInSandbox = (sandbox) => withSession(manifests, { sandbox }, (session) => makePlan(session));

const OPENERS = {
  'saved plan': (file) => readPlanFile(file),
  snapshot: (file) => planSnapshotFile(manifests, file, {}),
  sandbox: planInSandbox,
};

test('any edit to a saved plan, with its checksum put right, makes no call but the saved ones', async () => {
  const account = await serving();
  const original = readJson(await saved(account, moved));
  const known = new Set(original.plan.steps.map(({ call }) => call));
  const review = ({ steps }) => assert.ok(steps.every(({ call }) => known.has(call)));
  await survives(original, (value) => {
    const stop = new AbortController();
    const options = { review: (plan) => stop.abort(review(plan)), signal: stop.signal };
    return applySaved(account.copy(), jsonFile({ ...value, checksum: checksumOf(value) }), options);
  });
});

test('any edit to a snapshot', async () => {
  const original = await takeSnapshot(await (await serving()).session(firstService));
  await survives(original, (value) => OPENERS.snapshot(jsonFile(value)));
});

test('any edit to a sandbox that has no checksum', async () => {
  await survives((await serving()).sandbox.toJSON(), (value) => planInSandbox(jsonFile(value)));
});

test('a sandbox whose checksum does not match is refused', async () => {
  const file = jsonFile({ ...(await serving()).sandbox.toJSON(), checksum: 'other' });
  assert.match(await failureOf(planInSandbox(file)), 'its checksum does not match');
});

test('a snapshot that lost a resource is refused, and not planned as if that were gone', async () => {
  const snapshot = await takeSnapshot(await (await serving()).session(firstService));
  const resources = Object.fromEntries(Object.entries(snapshot.resources).slice(1));
  assert.match(await failureOf(OPENERS.snapshot(jsonFile({ ...snapshot, resources }))), 'it lacks a resource');
});

test('a field of a saved plan that is missing or malformed is named', async () => {
  const original = readJson(await saved(await serving(), moved));
  for (const [field, value] of [
    ['existing', undefined],
    ['options', { only: 'Vpc/main' }],
    ['plan', { ...original.plan, region: 'example.com/' }],
    ['desired', { ...original.desired, resources: [{ ...original.desired.resources[0], kind: 'Bucket' }] }],
  ]) {
    const edited = JSON.parse(JSON.stringify({ ...original, [field]: value }));
    const refusal = await failureOf(readPlanFile(jsonFile({ ...edited, checksum: checksumOf(edited) })));
    assert.match(refusal, `"${field}" is missing or malformed`);
  }
});

test('a field of a snapshot that is missing or malformed is named', async () => {
  const original = await takeSnapshot(await (await serving()).session(firstService));
  for (const [field, value] of [
    ['time', undefined],
    ['account', '123'],
    ['answers', []],
    ['resources', { 'vpc-1': { ...Object.values(original.resources)[0], tags: { a: 1 } } }],
  ]) {
    const refusal = await failureOf(OPENERS.snapshot(jsonFile({ ...original, [field]: value })));
    assert.match(refusal, `"${field}" is missing or malformed`);
  }
});

test('an option that was added to a saved plan is not obeyed', async () => {
  const account = await serving();
  const edited = { ...readJson(await saved(account, firstService)), options: { destroy: true } };
  const { plan } = await applySaved(account, jsonFile({ ...edited, checksum: checksumOf(edited) }));
  assert.equal(plan.steps, []);
});

for (const [noun, open] of Object.entries(OPENERS)) {
  test(`a ${noun} that is cut short, newer, something else or no file says so, and quotes nothing`, async () => {
    const refusal = (text) => failureOf(open(scratchFile('file.json', text)));
    const cutShort = await refusal('{"userData": secret');
    assert.match(cutShort, `This ${noun} is damaged or was edited: it is not JSON.`);
    assert.not.match(cutShort, 'secret');
    assert.match(await refusal('{"formatVersion": 2}'), 'from a newer release');
    for (const text of ['null', '[]', '{}']) assert.match(await refusal(text), /This is not a/);
    const deep = `${'['.repeat(100_000)}${']'.repeat(100_000)}`;
    assert.match(await refusal(`{"formatVersion": 1, "desired": ${deep}, "answers": ${deep}}`), 'damaged');
    assert.match(await failureOf(open('test')), 'it is not a file');
  });
}

test.run();
