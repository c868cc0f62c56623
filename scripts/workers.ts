/** Starts processes that run tests for minutes. They run a bundle, since tsx slows every closure, import and error. */
import { fork } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

/** Tests make much short-lived garbage, and every core has a worker of its own. */
const GC_FLAGS = ['--min-semi-space-size=128', '--max-semi-space-size=128', '--single-threaded-gc'];

/** Node 20 spends a quarter of its time on optimizing code that is only lukewarm. Later releases lack this flag. */
const JIT_FLAGS = process.version.startsWith('v20.') ? ['--interrupt-budget=1000000'] : [];

/** Compiles these files and all that they import. Gives a function from each to its compiled path. */
export async function compile(files) {
  const outdir = mkdtempSync(join(tmpdir(), 'trueup-compiled-'));
  process.on('exit', () => rmSync(outdir, { recursive: true, force: true }));
  symlinkSync(resolve('node_modules'), join(outdir, 'node_modules'));
  await build({
    entryPoints: files,
    outdir,
    outbase: '.',
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    packages: 'external',
    format: 'esm',
    platform: 'node',
    sourcemap: 'external',
    sourcesContent: false,
    logLevel: 'error',
  });
  return (file) => join(outdir, file.replace(/\.ts$/, '.mjs'));
}

export const startWorker = (compiled, options = {}) =>
  fork(compiled, { execArgv: [...GC_FLAGS, ...JIT_FLAGS], ...options });

/** Points the stack traces in a worker's text at the source. */
export const withSourceLines = (text) =>
  text.replace(/(file:\S+trueup-compiled-\S+\.mjs):(\d+):(\d+)/g, (place, url, line, column) => {
    const path = fileURLToPath(url);
    const map = new SourceMap(JSON.parse(readFileSync(`${path}.map`, 'utf8')));
    const { originalSource, originalLine, originalColumn } = map.findEntry(line - 1, column - 1);
    return originalSource
      ? `${resolve(dirname(path), originalSource)}:${originalLine + 1}:${originalColumn + 1}`
      : place;
  });
