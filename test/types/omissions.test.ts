/** Makes each mistake in a copy of the source, and expects the compiler to name the table or the line at fault. */
import { spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';

const test = suite('what no longer compiles');

/** The compiler's errors, each with the lines that explain it. */
function errorsAfter(change) {
  const folder = mkdtempSync(join(tmpdir(), 'trueup-types-'));
  try {
    for (const name of ['src', 'tsconfig.json', 'package.json']) cpSync(name, join(folder, name), { recursive: true });
    symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));
    const pathOf = (file) => join(folder, 'src', file);
    change({
      append: (file, text) => appendFileSync(pathOf(file), text),
      insert(file, after, text) {
        const source = readFileSync(pathOf(file), 'utf8');
        assert.ok(source.includes(after), `${file} has no ${after}`);
        writeFileSync(pathOf(file), source.replace(after, after + text));
      },
    });
    const { stdout } = spawnSync(resolve('node_modules/.bin/tsc'), ['--pretty', 'false'], {
      cwd: folder,
      maxBuffer: 2 ** 28,
    });
    return String(stdout).split(/\n(?=src\/)/);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Each goes on a line of its own, after `PREAMBLE`. */
const MISTAKES = {
  'a create that is resent blindly': `const a: PolicyOf<'ec2:CreateVpc'> = { resend: 'safe', outputs: () => ({}) };`,
  'a create that is searched for, with no search': `const b: PolicyOf<'ec2:CreateVpc'> = { resend: 'after a search', outputs: () => ({}) };`,
  'a write that says nothing of resending': `const c: PolicyOf<'ec2:DeleteVpc'> = {};`,
  'a state that is spelt out': `const d: Relations = { uses: ['targets healthy: arn'] };`,
  'a state in the place of a slot': `const e: Relations = { occupies: [defineState('healthy')(id)] };`,
  'an id in the place of a gate': `const f: Relations = { gatedBy: [id] };`,
  'empty text in the place of an id': `const g: Relations = { deletes: [''] };`,
  'a setting at a path that AWS does not have': `settingsIn<Subnet, CreateSubnetRequest>()(flag, { at: 'MapPublicIp' });`,
};

const PREAMBLE = `import type { CreateSubnetRequest, Subnet } from '@aws-sdk/client-ec2';
import type { Relations } from './diff/contract/draft.js';
import { defineState } from './diff/contract/keys.js';
import type { PolicyOf } from './executors/policy.js';
import type { Id } from './model/id.js';
import { flag } from './model/values.js';
import { settingsIn } from './model/setting.js';
declare const id: Id;
export const right: Relations = { uses: [id, defineState('healthy')(id)], deletes: [id] };
`;

let errors: string[];

test.before(() => {
  errors = errorsAfter(({ insert, append }) => {
    insert('model/address.ts', 'KIND_NAMES = [', "'Widget', ");
    insert('model/iam/writes.ts', 'WRITES = [', "ec2(['Vpc'], 'new', ['CreateCarrierGateway']), ");
    const lines = Object.values(MISTAKES).map((line) => line.replace(/^const/, 'export const'));
    append('mistakes.ts', PREAMBLE + lines.join('\n'));
  });
});

const OMISSIONS = {
  'how a lost create is found again': ['executors/services', 'CreateCarrierGateway'],
  'the search for holders': ['readers/holders/index.ts', 'Widget'],
  'the import inventory': ['readers/inventory.ts', 'Widget'],
  'the id prefix': ['model/id.ts', 'Widget'],
  'the extras': ['model/extras.ts', 'Widget'],
  'the import writer': ['manifest/import/adoption.ts', 'Widget'],
  'the lookup of a missing one': ['executors/lookups.ts', 'Widget'],
};

for (const [omission, [file, name]] of Object.entries(OMISSIONS)) {
  test(`a new kind that omits ${omission}`, () => {
    const missing = new RegExp(`Property '\\S*${name}\\S*' is missing`);
    assert.ok(errors.some((error) => error.startsWith(`src/${file}`) && missing.test(error)));
  });
}

const failingLines = () => errors.flatMap((error) => /^src\/mistakes\.ts\((\d+)/.exec(error)?.[1] ?? []).map(Number);
const FIRST_LINE = PREAMBLE.split('\n').length;

test('the right use of the same types compiles', () => {
  assert.equal(
    failingLines().filter((line) => line < FIRST_LINE),
    [],
  );
});

for (const [index, mistake] of Object.keys(MISTAKES).entries())
  test(mistake, () => assert.ok(failingLines().includes(FIRST_LINE + index)));

test.run();
