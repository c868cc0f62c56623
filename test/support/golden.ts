/**
 * A golden case is a folder. `manifests.yaml` and `snapshot.json` go into the diff, with `options.json` if there is one,
 * and `plan.txt` must come out. `npm run golden` makes the snapshot by applying `before.yaml` to a sandbox and running
 * the default export of `by-hand.ts` on it, where the case has them.
 */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dump } from 'js-yaml';
import { diff } from '../../src/diff/index.js';
import { loadManifests } from '../../src/manifest/load.js';
import { KIND_NAMES } from '../../src/model/address.js';
import { renderPlanText } from '../../src/report/plan-text.js';
import { renderProblems } from '../../src/report/problem-text.js';

export const GOLDEN_CASES = readdirSync('test/golden').map((name) => ({ name, folder: `test/golden/${name}` }));

export const optionsOf = (folder) =>
  existsSync(`${folder}/options.json`) ? JSON.parse(readFileSync(`${folder}/options.json`, 'utf8')) : {};

export async function goldenPlan(folder, kinds?) {
  const { desired } = await loadManifests([`${folder}/manifests.yaml`]);
  const snapshot = JSON.parse(readFileSync(`${folder}/snapshot.json`, 'utf8'));
  // A case lists only the kinds that it has something of.
  for (const kind of KIND_NAMES) snapshot.answers[`owned ${kind}`] ??= [];
  snapshot.answers[`services ${desired.stack.name}`] ??= [];
  const result = diff(desired, snapshot, optionsOf(folder), kinds);
  if ('questions' in result)
    throw new Error(`The snapshot lacks ${JSON.stringify(result.questions)}. Run npm run golden.`);
  if ('problems' in result) return renderProblems(result.problems);

  const inputs = result.plan.steps.map(({ id, call, wait, input }) => {
    const { Tags, TagSpecifications, ...untagged } = input;
    const tags = (TagSpecifications?.[0]?.Tags ?? Tags)?.map(({ Key, Value }) =>
      Value === undefined ? Key : `${Key}=${Value}`,
    );
    return dump(
      { [`${id} ${call ?? wait}`]: tags ? { ...untagged, tags } : untagged },
      { flowLevel: 2, lineWidth: -1 },
    );
  });
  return [renderPlanText(result.plan, { steps: true }), inputs.join('')].filter(Boolean).join('\n');
}
