/** `npm run bench`: prints the tables of docs/performance.md, redraws its chart, and fails if a target is missed. */
import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { accessCosts } from './access.js';
import { race } from './race.js';
import { accessTable, chart, raceTable, scaleTable, speedUp } from './report.js';
import { scale } from './scale.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '5' }, 'limited-rounds': { type: 'string', default: '3' } },
});
const parts = positionals.length > 0 ? positionals : ['small', 'large', 'scale', 'access'];
const rounds = Number(values.rounds);

const results = {
  ...(parts.includes('small') && (await race(1, { rounds, limitedRounds: 0 }))),
  ...(parts.includes('large') && (await race(50, { rounds, limitedRounds: Number(values['limited-rounds']) }))),
};
if (Object.keys(results).length > 0)
  console.log(`${raceTable(results)}\n\ntrueup applies with --settle 0, since moto carries no traffic.\n`);
if (parts.includes('small') && parts.includes('large')) writeFileSync('docs/performance.svg', chart(results));

const sizes = parts.includes('scale') ? [await scale(50, rounds), await scale(500, rounds)] : [];
if (sizes.length > 0) console.log(`${scaleTable(sizes)}\n`);

const costs = parts.includes('access') ? await accessCosts(rounds) : undefined;
if (costs) console.log(`${accessTable(costs)}\n`);

const [small, large, limited] = ['1 service', '50 services', '50 services, rate limits on'].map(
  (name) => results[`Plan, ${name}`],
);
const [few, many] = sizes;
const targets = {
  '1 service: 8 times as fast': small && speedUp(small) >= 8,
  '50 services: 6 times as fast': large && speedUp(large) >= 6,
  '50 services: a quarter of the calls': large && large.trueup.calls <= large.tofu.calls / 4,
  '50 services: a third of the memory': large && large.trueup.megabytes <= large.tofu.megabytes / 3,
  '50 services, rate limits on: 4 times as fast': limited && speedUp(limited) >= 4,
  'ten times the work: at most ten times the time and memory':
    many && many.seconds <= 10 * few.seconds && many.megabytes <= 10 * few.megabytes,
  '500 services: the diff takes under a second': many && many.diffSeconds < 1,
  'access: at most a quarter slower': costs?.every(({ plain, analysed }) => analysed.seconds <= 1.25 * plain.seconds),
};
for (const [target, isMet] of Object.entries(targets))
  if (isMet !== undefined) console.log(`${isMet ? 'met   ' : 'MISSED'}  ${target}`);
process.exitCode = Object.values(targets).includes(false) ? 1 : 0;
