/** Rewrites the snapshots and plans of the golden cases named, or of all. Fails if a plan changed, so that it is read. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { loadAll } from 'js-yaml';
import { diff } from '../src/diff/index.js';
import { loadManifests } from '../src/manifest/load.js';
import { Survey } from '../src/readers/survey.js';
import { openSession } from '../src/workflows/session.js';
import { Account } from '../test/support/account.js';
import { GOLDEN_CASES, goldenPlan, optionsOf } from '../test/support/golden.js';
import { Stack } from '../test/support/stack.js';

async function snapshotFor(folder) {
  const before = existsSync(`${folder}/before.yaml`)
    ? [new Stack(loadAll(readFileSync(`${folder}/before.yaml`, 'utf8')))]
    : [];
  const { sandbox } = await Account.running(...before);
  if (existsSync(`${folder}/by-hand.ts`)) await (await import(resolve(folder, 'by-hand.ts'))).default(sandbox);

  const { aws, desired } = await openSession(await loadManifests([`${folder}/manifests.yaml`]), { emulator: sandbox });
  const survey = new Survey(aws, desired);
  for (let snapshot = survey.blank(); ; ) {
    const result = diff(desired, snapshot, optionsOf(folder));
    if (!('questions' in result)) return snapshot;
    snapshot = await survey.ask(result.questions);
  }
}

/** One line for each resource and answer. */
function serialize({ resources, answers, ...head }) {
  const block = (entries) =>
    `{${entries.map(([key, value]) => `\n  ${JSON.stringify(key)}: ${JSON.stringify(value)}`).join(',')}\n}`;
  const telling = Object.entries(answers).filter(
    ([key, answer]) => !/^(owned|services) /.test(key) || answer.length > 0,
  );
  return `${JSON.stringify(head).slice(0, -1)},\n"resources": ${block(Object.entries(resources))},\n"answers": ${block(telling)}}\n`;
}

const chosen = process.argv.slice(2);
for (const { name, folder } of GOLDEN_CASES.filter((one) => chosen.length === 0 || chosen.includes(one.name))) {
  writeFileSync(`${folder}/snapshot.json`, serialize(await snapshotFor(folder)));
  const plan = await goldenPlan(folder);
  if (existsSync(`${folder}/plan.txt`) && readFileSync(`${folder}/plan.txt`, 'utf8') === plan) continue;
  writeFileSync(`${folder}/plan.txt`, plan);
  console.log(`Rewrote ${name}: read its plan.txt before you commit it.`);
  process.exitCode = 1;
}
