/**
 * Plays the simulation's cases for a range of seeds.
 *
 *   npm run soak -- [COUNT] [SEED] [--jobs N] [--log FILE] [--no-shrink]
 *   npm run soak -- --replay CASE
 *
 * With --parts, the cases hold the plans of --since and --only to the full plan.
 * With --log, each result is appended to the file, and a later run skips the seeds that passed there.
 */
import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { caseOf, shrink } from '../test/simulation/cases.js';
import { simulateParts } from '../test/simulation/parts.js';
import { simulate as simulateWhole } from '../test/simulation/simulate.js';
import { compile, startWorker } from './workers.js';

const THIS_FILE = 'scripts/soak.ts';

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    jobs: { type: 'string', default: '1' },
    log: { type: 'string' },
    replay: { type: 'string' },
    'no-shrink': { type: 'boolean' },
    parts: { type: 'boolean' },
  },
});
const simulate = (given, count?, parts = flags.parts) => (parts ? simulateParts : simulateWhole)(given, count);
const mode = flags.parts ? ['--parts'] : [];

async function resultOf({ seed, parts }) {
  const counts = {};
  const failure = await simulate(
    caseOf(seed),
    (group, name) => {
      counts[group] ??= {};
      counts[group][name] = (counts[group][name] ?? 0) + 1;
    },
    parts,
  );
  return { seed, failure: failure?.what, counts };
}

async function playAll(seeds, jobs, onResult) {
  const queue = [...seeds];
  const compiledOf = await compile([THIS_FILE]);
  const work = async () => {
    const worker = startWorker(compiledOf(THIS_FILE));
    let seed: number | undefined;
    const died = (code) => {
      throw new Error(`The process that played seed ${seed} ended with ${code}.`);
    };
    worker.on('exit', died);
    for (seed = queue.shift(); seed !== undefined; seed = queue.shift()) {
      worker.send({ seed, parts: flags.parts });
      onResult((await once(worker, 'message'))[0]);
    }
    worker.off('exit', died).disconnect();
  };
  await Promise.all(Array.from({ length: jobs }, work));
}

function printCounts(results) {
  const totals = {};
  for (const { counts } of results)
    for (const [group, names] of Object.entries(counts))
      for (const [name, count] of Object.entries(names)) {
        totals[group] ??= {};
        totals[group][name] = (totals[group][name] ?? 0) + count;
      }
  for (const group of Object.keys(totals).sort()) {
    const entries = Object.entries(totals[group]).sort(([, left], [, right]) => right - left);
    const example = (name) => results.find(({ counts }) => counts.refusal?.[name]).seed;
    if (group !== 'refusal') console.log(`${group}: ${entries.map(([name, count]) => `${count} ${name}`).join(', ')}`);
    else for (const [name, count] of entries) console.log(`refusal: ${count}, such as seed ${example(name)}: ${name}`);
  }
}

function printJudgedShare(results) {
  const sum = (name) => results.reduce((total, { counts }) => total + (counts['traffic check']?.[name] ?? 0), 0);
  const [judged, all] = [sum('judged'), sum('judged') + sum('with nothing to judge')];
  console.log(`\nThe traffic oracle judged ${judged} of ${all} checks (${Math.round((100 * judged) / (all || 1))}%).`);
}

/** Of the cases that fail alike, the first is shrunk. */
async function printFailures(failed) {
  for (const what of new Set(failed.map(({ failure }) => failure))) {
    const seeds = failed.filter(({ failure }) => failure === what).map(({ seed }) => seed);
    const failsAlike = async (simpler) => (await simulate(simpler))?.what === what;
    const smallest = flags['no-shrink'] ? caseOf(seeds[0]) : await shrink(caseOf(seeds[0]), failsAlike);
    console.log(`\n${what}\n  ${seeds.length} of the seeds: ${seeds.slice(0, 8).join(' ')}`);
    console.log(`  npm run soak -- ${[...mode, '--replay'].join(' ')} '${JSON.stringify(smallest)}'`);
  }
}

async function soak() {
  const [count = 1000, first = 1, jobs] = [positionals[0], positionals[1], flags.jobs].map(
    (text) => text && Number(text),
  );
  if (![count, first, jobs].every((number) => Number.isInteger(number) && number > 0))
    throw new Error('The count, the seed and --jobs are whole numbers from 1.');
  const logged = flags.log && existsSync(flags.log) ? readFileSync(flags.log, 'utf8').split('\n').filter(Boolean) : [];
  const earlier = logged.map((line) => JSON.parse(line));
  const passed = earlier.filter(({ seed, failure }) => !failure && seed >= first && seed < first + count);
  const results = new Map(passed.map((result) => [result.seed, result]));
  const seeds = Array.from({ length: count }, (_, index) => first + index).filter((seed) => !results.has(seed));

  const start = performance.now();
  await playAll(seeds, jobs, (result) => {
    results.set(result.seed, result);
    if (flags.log) appendFileSync(flags.log, `${JSON.stringify(result)}\n`);
    if (results.size % 500 === 0) console.error(`${results.size} of ${count}`);
  });
  const seconds = Math.round((performance.now() - start) / 1000);
  const failed = [...results.values()].filter(({ failure }) => failure);
  printCounts([...results.values()]);
  printJudgedShare([...results.values()]);
  console.log(
    `\nSeeds ${first} to ${first + count - 1}: ${count - failed.length} clean, ${failed.length} failed. This run played ${seeds.length} in ${seconds} s.`,
  );
  await printFailures(failed);
  return failed.length === 0;
}

async function replay(text) {
  const failure = await simulate(JSON.parse(text));
  console.log(failure?.message ?? 'It passes.');
  return !failure;
}

if (process.send) process.on('message', async (task) => process.send(await resultOf(task)));
else process.exitCode = (await (flags.replay ? replay(flags.replay) : soak())) ? 0 : 1;
