/**
 * Compares the model of access with the sandbox's packet walk, on random networks and edits.
 *
 *   npm run soak:reach -- [COUNT] [SEED] [STEP]
 *
 * Every fiftieth seed edits a stack, so `20 50 50` plays only those.
 */
import { describeFaults, judge } from '../test/reach/judge.js';

const [count = 1000, first = 1, step = 1] = process.argv.slice(2).map(Number);
if (![count, first, step].every((number) => Number.isInteger(number) && number > 0))
  throw new Error('The count, the seed and the step are whole numbers from 1.');

const seeds = Array.from({ length: count }, (_, index) => first + index * step);
const totals = new Map();
const failed = [];
for (const seed of seeds) {
  const tally = (name, times = 1) => totals.set(name, (totals.get(name) ?? 0) + times);
  const faults = await judge(seed, tally).catch((error) => [error.stack]);
  if (faults.length === 0) continue;
  failed.push(seed);
  console.log(`\nSeed ${seed}\n${describeFaults(faults)}`);
}

const seconds = Math.round((process.cpuUsage().user + process.cpuUsage().system) / 1e6);
console.log(`\n${Array.from(totals, ([name, total]) => `${total} ${name}`).join(', ')}`);
console.log(`Seeds ${first} to ${seeds.at(-1)}: ${count - failed.length} clean, in ${seconds} s of CPU.`);
if (failed.length > 0) console.log(`Failed: ${failed.join(' ')}`);
process.exitCode = failed.length > 0 ? 1 : 0;
