/** Runs the tests with uvu, one process for each folder and as many at once as there are cores. */
import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import pLimit from 'p-limit';

const wanted = process.argv[2] ?? '';
const files = readdirSync('test', { recursive: true }).filter(
  (file) => file.endsWith('.test.ts') && file.includes(wanted),
);
const limit = pLimit(availableParallelism());

function run(folder) {
  const pattern = `^(${files
    .filter((file) => dirname(file) === folder)
    .map((file) => file.split('/').at(-1))
    .join('|')})$`;
  const args = ['--import', 'tsx', 'node_modules/uvu/bin.js', `test/${folder}`, pattern];
  return new Promise((resolve) => {
    execFile(process.execPath, args, { maxBuffer: Number.POSITIVE_INFINITY }, (error, stdout, stderr) => {
      const count = (name) => Number(new RegExp(`${name}: +(\\d+)`).exec(stripVTControlCharacters(stdout))?.[1] ?? 0);
      process.stdout.write(`== test/${folder}\n${stdout.replace(/\n {2}Total:.*/s, '')}\n${stderr}`);
      // A file that fails to load is counted as one failure.
      resolve({ passed: count('Passed'), failed: Math.max(count('Total') - count('Passed'), Number(Boolean(error))) });
    });
  });
}

const results = await Promise.all([...new Set(files.map(dirname))].map((folder) => limit(run, folder)));
const [passed, failed] = ['passed', 'failed'].map((name) => results.reduce((sum, result) => sum + result[name], 0));
console.log(`  Total:     ${passed + failed}\n  Passed:    ${passed}`);
process.exitCode = failed > 0 || passed === 0 ? 1 : 0;
