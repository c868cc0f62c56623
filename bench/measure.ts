import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';

const SAMPLE_MS = 25;

/** A process and its descendants, each with the most memory that it has had so far. Linux only. */
function peaksOf(pid) {
  try {
    const kilobytes = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0);
    const children = readdirSync(`/proc/${pid}/task`).flatMap(
      (task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').match(/\d+/g) ?? [],
    );
    return [kilobytes, ...children.flatMap(peaksOf)];
  } catch {
    // It ended between two reads.
    return [];
  }
}

/** The processor time of this process's children that have ended, which Linux counts in hundredths of a second. */
function childrensCpuSeconds() {
  const [user, system] = readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1).split(' ').slice(13, 15);
  return (Number(user) + Number(system)) / 100;
}

/** Runs a whole process. Memory is the most that it and its children had between them. */
export async function measure([program, args, options], exitCode = 0) {
  const cpuBefore = childrensCpuSeconds();
  const start = performance.now();
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  let kilobytes = 0;
  const sampler = setInterval(() => {
    kilobytes = Math.max(
      kilobytes,
      peaksOf(child.pid).reduce((sum, peak) => sum + peak, 0),
    );
  }, SAMPLE_MS);
  const [[code], ...output] = await Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
  const seconds = (performance.now() - start) / 1000;
  clearInterval(sampler);
  if (code !== exitCode)
    throw new Error(`${program} ${args.join(' ')} exited ${code}:\n${output.join('').slice(-3000)}`);
  return { seconds, cpuSeconds: childrensCpuSeconds() - cpuBefore, megabytes: kilobytes / 1024 };
}

export const median = (values) => values.toSorted((left, right) => left - right)[Math.floor((values.length - 1) / 2)];

/** The median of each figure. */
export const medians = (runs) => ({
  ...Object.fromEntries(Object.keys(runs[0]).map((name) => [name, median(runs.map((run) => run[name]))])),
  runs: runs.length,
});

export async function repeat(rounds, run) {
  const runs = [];
  while (runs.length < rounds) runs.push(await run());
  return medians(runs);
}

/** Says what is under way, and for how long the benchmark has run. */
export const note = (text) => console.error(`  ${new Date(performance.now()).toISOString().slice(14, 19)} ${text}`);
