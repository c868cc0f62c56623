/**
 * Runs the test files whose paths hold one of the arguments, or all. One process for each core takes them in turn.
 * With --soak, the tests play all of what test/support/sample.ts otherwise samples.
 */
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { parseArgs, stripVTControlCharacters } from 'node:util';
import { compile, startWorker, withSourceLines } from './workers.js';

const WORKER = 'scripts/test-worker.ts';

const { values: flags, positionals: wanted } = parseArgs({
  allowPositionals: true,
  options: { soak: { type: 'boolean' } },
});
if (flags.soak) process.env.TRUEUP_SOAK = '1';

const queue = readdirSync('test', { recursive: true })
  .filter((file) => file.endsWith('.test.ts') && (wanted.length === 0 || wanted.some((part) => file.includes(part))))
  .map((file) => `test/${file}`);
const totals = { passed: 0, failed: 0 };

/** What the worker printed for the file, and its CPU time. There is no time if the worker died. */
function runIn(worker, compiled) {
  return new Promise((resolve) => {
    let output = '';
    const end = (seconds?) => {
      worker.removeAllListeners('message').removeAllListeners('close');
      resolve({ output, seconds });
    };
    const print = (text) => {
      output += text;
    };
    worker.stderr.removeAllListeners('data').setEncoding('utf8').on('data', print);
    worker.on('message', ({ text, seconds }) => (text === undefined ? end(seconds) : print(text)));
    worker.on('close', () => end()).send(compiled);
  });
}

function report(file, { output, seconds }) {
  const count = (name) =>
    Number(new RegExp(`^  ${name}: +(\\d+)`, 'm').exec(stripVTControlCharacters(output))?.[1] ?? 0);
  const hasDied = seconds === undefined;
  totals.passed += count('Passed');
  // A file that does not load, or that ends its process, counts as one failure.
  totals.failed += Math.max(count('Total') - count('Passed'), Number(hasDied));
  const heading = hasDied ? `FAIL ${file} ended its process` : `${file} (${seconds.toFixed(1)} s)`;
  console.log(`== ${heading}\n${withSourceLines(output.replace(/\n {2}Total:.*Duration:.*?\n\n/s, ''))}`);
}

async function work(compiledOf) {
  while (queue.length > 0) {
    const worker = startWorker(compiledOf(WORKER), { stdio: ['ignore', 'inherit', 'pipe', 'ipc'] });
    while (queue.length > 0 && worker.connected) {
      const file = queue.shift();
      report(file, await runIn(worker, compiledOf(file)));
    }
    if (worker.connected) worker.disconnect();
  }
}

const compiledOf = await compile([WORKER, ...queue]).catch(() => undefined);
if (compiledOf) await Promise.all(Array.from({ length: availableParallelism() }, () => work(compiledOf)));
else totals.failed++;
console.log(`  Total:     ${totals.passed + totals.failed}\n  Passed:    ${totals.passed}`);
process.exitCode = totals.failed > 0 || totals.passed === 0 ? 1 : 0;
