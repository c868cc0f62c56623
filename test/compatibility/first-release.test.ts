/** What the first release stored before, during and after an apply. scripts/record-release.ts recorded it. */

import { readdirSync, readFileSync } from 'node:fs';
import { brotliDecompressSync } from 'node:zlib';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { KIND_NAMES } from '../../src/model/address.js';
import { requireAllowed } from '../../src/model/hazards.js';
import { succeeded } from '../../src/model/progress.js';
import { renderFailure } from '../../src/report/outcome-text.js';
import { Sandbox } from '../../src/sandbox/index.js';
import { withSession } from '../../src/workflows/connect.js';
import { makePlan } from '../../src/workflows/plan.js';
import { planSnapshotFile } from '../../src/workflows/snapshot.js';
import { Account, changesOf } from '../support/account.js';
import { scratchFile } from '../support/command.js';
import { loadText } from '../support/manifests.js';
import { sampleOf } from '../support/sample.js';
import { applySaved } from '../support/saved-plans.js';

const test = suite('what the first release left behind');

const FOLDER = 'test/fixtures/v1/applies';

const recordings = readdirSync(FOLDER).map((file) => ({
  name: file.replace('.json.br', ''),
  ...JSON.parse(brotliDecompressSync(readFileSync(`${FOLDER}/${file}`))),
}));

const accountIn = (text) => new Account(Sandbox.fromJSON(JSON.parse(text)));

/** How many of each thing the account holds. Ids depend on the order of the calls. */
const countsIn = ({ sandbox }) =>
  Object.entries(sandbox.inventory()).map(([kind, all]) => `${kind} ${Object.keys(all).length}`);

for (const { name, manifests, before, savedPlan, crashes, after } of recordings) {
  const stack = { load: () => loadText(manifests) };
  const { plan: reviewed } = JSON.parse(savedPlan);
  const allow = reviewed.changes.flatMap(({ address, hazards }) => hazards.map((hazard) => `${hazard}:${address}`));
  const planOffline = async (text) =>
    (await planSnapshotFile(stack.load(), scratchFile('snapshot.json', text), {})).plan;

  /** With no more allowances than its reviewers gave. It must end where the first release ended. */
  async function applyReviewedPlan(sandbox) {
    const account = accountIn(sandbox);
    const review = (plan) => requireAllowed(plan, allow);
    const applied = await applySaved(account, scratchFile('plan.json', savedPlan), { review });
    assert.ok(succeeded(applied.outcome), renderFailure(applied));
    assert.equal((await account.plan(stack)).steps, []);
    assert.equal(countsIn(account), countsIn(accountIn(after.sandbox)));
    return applied.plan;
  }

  test(`${name}: once applied, its sandbox file and its snapshot plan no change`, async () => {
    const sandbox = scratchFile('sandbox.json', after.sandbox);
    const { plan } = await withSession(stack.load(), { sandbox }, (session) => makePlan(session));
    for (const { changes, steps } of [plan, await planOffline(after.snapshot)])
      assert.equal([...changes, ...steps], []);
  });

  test(`${name}: the snapshot from before still plans the same changes`, async () => {
    assert.equal(changesOf(await planOffline(before.snapshot)), changesOf(reviewed));
  });

  test(`${name}: its saved plan applies whole`, async () => {
    assert.equal(changesOf(await applyReviewedPlan(before.sandbox)), changesOf(reviewed));
  });

  test(`${name}: its saved plan finishes an apply that died half way, holding the lock`, async () => {
    assert.ok(crashes.length > 0);
    for (const crash of sampleOf(crashes)) await applyReviewedPlan(crash);
  });
}

test('the recordings hold every kind of that release, and each tag that marks work under way', () => {
  const addresses = recordings.flatMap(({ savedPlan }) => JSON.parse(savedPlan).plan.changes.map((one) => one.address));
  const kinds = new Set(addresses.map((address) => address.split('/')[0]));
  assert.is(KIND_NAMES.filter((kind) => kinds.has(kind)).length, 17);
  const halfDone = recordings.flatMap(({ crashes }) => crashes).join();
  for (const mark of [/"trueup:disk":"i-\w+ \/dev\/sdf"/, /\/dev\/sdh keep"/, /generation=1/, /"trueup:heartbeat"/])
    assert.ok(mark.test(halfDone), String(mark));
});

test.run();
