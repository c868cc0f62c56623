/** `npm run bench`: prints the tables of docs/performance.md, redraws its chart, and fails if a target is missed. */
import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { note } from './measure.js';
import { partsFor } from './parts.js';
import { chart } from './report.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '3' }, services: { type: 'string', default: '50' } },
});
const sizes = { services: Number(values.services), rounds: Number(values.rounds) };
// `applies` has no target, and is mostly waiting.
const isChosen = (name) => (positionals.length > 0 ? positionals.includes(name) : name !== 'applies');
const parts = partsFor(sizes, isChosen);
const names = Object.keys(parts);
if (
  positionals.some((name) => !names.includes(name)) ||
  !Object.values(sizes).every((n) => Number.isInteger(n) && n > 0)
) {
  console.error(`Usage: npm run bench -- [${names.join('|')}]... [--rounds COUNT] [--services COUNT]`);
  process.exit(1);
}
const chosen = names.filter(isChosen);

const verdicts = (targets) =>
  Object.entries(targets)
    .map(([target, isMet]) => `${isMet ? 'met   ' : 'MISSED'}  ${target}`)
    .join('\n');

const [allRows, allTargets] = [{}, {}];
for (const name of chosen) {
  // A part that fails does not cost the others their run.
  const { rows, table, targets } = await parts[name]().catch((error) => ({
    table: error.stack,
    targets: { [`The part ${name} runs to its end`]: false },
  }));
  console.log(`\n${table}\n\n${verdicts(targets)}\n`);
  Object.assign(allRows, rows);
  Object.assign(allTargets, targets);
  if (name === 'large' && rows && 'Plan, 1 service' in allRows && sizes.services === 50)
    writeFileSync('docs/performance.svg', chart(allRows));
}
note('done');
if (chosen.length > 1) console.log(verdicts(allTargets));
// This also ends the servers that are left.
process.exit(Object.values(allTargets).includes(false) ? 1 : 0);
