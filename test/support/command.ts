import { spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const scratch = mkdtempSync(join(tmpdir(), 'trueup-test-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

let files = 0;

/** A new path that goes when the tests end. */
export function scratchFile(name, content?) {
  const path = join(scratch, `${++files}-${name}`);
  if (content !== undefined) writeFileSync(path, content);
  return path;
}

export const jsonFile = (value) => scratchFile('stored.json', JSON.stringify(value));

export const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

/** Nothing of the developer's own AWS set-up reaches a test. */
export const SEALED_ENV = {
  PATH: process.env.PATH,
  HOME: scratch,
  AWS_ACCESS_KEY_ID: 'testing',
  AWS_SECRET_ACCESS_KEY: 'testing',
  AWS_EC2_METADATA_DISABLED: 'true',
  // Nothing listens here, so a call that misses its emulator fails on this machine.
  AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
};

/** Starts the built command. `ended` gives its exit code and all that it wrote. */
export function startTrueup(args, { env = {}, input = '', nodeArgs = [] } = {}) {
  const child = spawn(process.execPath, [...nodeArgs, resolve('dist/trueup.js'), ...args], {
    env: { ...SEALED_ENV, ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  const ended = new Promise((done) => child.on('close', (code, signal) => done({ code, signal, ...output })));
  return { child, output, ended };
}

export const trueup = (args, options?) => startTrueup(args, options).ended;
