import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { LIMITS } from '../../src/manifest/limits.js';
import { SEALED_ENV, scratchFile, startTrueup, trueup } from '../support/command.js';
import { ENCODINGS } from '../support/encodings.js';
import { firstService, network } from '../support/stack.js';

const test = suite('what the commands write');

const EXAMPLE = 'examples/first-service.yaml';
const CONVERT = ['convert', 'examples/kubernetes/services.yaml', '--stack=a', '--vpc=vpc-12345678', '--cluster=a'];
const emptySandbox = () => ['--sandbox', scratchFile('aws.json')];

/** Runs the command with one of its streams sent to a file that cannot grow past so many blocks, as on a full disk. */
function withRoom(blocks, args, redirection = '>') {
  const script = `ulimit -f ${blocks}; exec "$@" ${redirection} "$0"`;
  const command = [scratchFile('output'), process.execPath, 'dist/trueup.js', ...args];
  return spawnSync('sh', ['-c', script, ...command], { env: SEALED_ENV, encoding: 'utf8' });
}

for (const args of [
  ['iam-policy', EXAMPLE],
  ['graph', EXAMPLE],
  ['plan', EXAMPLE, '--detailed-exitcode', ...emptySandbox()],
  ['watch', EXAMPLE, ...emptySandbox()],
  CONVERT,
  ['help', 'plan'],
  ['--version'],
]) {
  test(`${args[0]} exits 1 and says so when standard output has no room`, () => {
    const { status, stderr } = withRoom(0, args);
    assert.equal([status, stderr], [1, 'Cannot write to standard output (EFBIG). Check the file that it goes to.\n']);
  });
}

test('a result that only partly fits exits 1, and one that fits exits 0', () => {
  assert.equal(
    [1, 1000].map((blocks) => withRoom(blocks, ['iam-policy', EXAMPLE]).status),
    [1, 0],
  );
});

test('warnings that cannot be written exit 1', () => {
  assert.equal(
    [0, 1000].map((blocks) => withRoom(blocks, CONVERT, '2>').status),
    [1, 0],
  );
});

test('an apply that cannot show its plan does not run it', () => {
  const sandbox = emptySandbox();
  const full = scratchFile(
    'full.mjs',
    `
    import fs from 'node:fs';
    import { syncBuiltinESMExports } from 'node:module';
    fs.writeFileSync = () => { throw Object.assign(new Error(), { code: 'ENOSPC' }); };
    syncBuiltinESMExports();
  `,
  );
  const { status, stderr } = spawnSync(
    process.execPath,
    ['--import', full, 'dist/trueup.js', 'apply', EXAMPLE, '--yes', ...sandbox],
    {
      env: SEALED_ENV,
      encoding: 'utf8',
      stdio: ['ignore', 'ignore', 'pipe'],
    },
  );
  assert.equal([status, stderr], [1, 'Cannot write to standard output (ENOSPC). Free some space on that disk.\n']);
  assert.equal(JSON.parse(readFileSync(sandbox[1], 'utf8')).state.vpcs, {});
});

test('a closed pipe is quiet', async () => {
  const { child, ended } = startTrueup(['iam-policy', EXAMPLE]);
  child.stdout.destroy();
  const { code, stderr } = await ended;
  assert.equal([code, stderr], [0, '']);
});

function folderOf(files) {
  const folder = scratchFile('stack');
  mkdirSync(folder);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return (name = '') => join(folder, name);
}

test('--out overwrites neither manifests nor any other file that the command reads', async () => {
  const files = {
    'a.yaml': firstService.with('Instance/web-a', { userData: { file: 'boot.sh' } }).text,
    'boot.sh': '#!/bin/sh\n',
    'other.yaml': network.text,
  };
  const path = folderOf(files);
  symlinkSync('boot.sh', path('link'));
  for (const [command, out, cause] of [
    ['plan', 'a.yaml', 'the command reads'],
    ['snapshot', 'a.yaml', 'the command reads'],
    ['plan', 'link', 'the command reads'],
    ['plan', 'aws.json', 'the command reads'],
    ['plan', 'other.yaml', 'holds manifests'],
  ]) {
    const result = await trueup([command, path('a.yaml'), '--sandbox', path('aws.json'), '--out', path(out)]);
    assert.equal([result.code, result.stdout], [1, '']);
    assert.match(result.stderr, `${out}  --out would overwrite this file, which ${cause}.`);
  }
  for (const [name, content] of Object.entries(files)) assert.is(readFileSync(path(name), 'utf8'), content);
  assert.not(existsSync(path('aws.json')));
});

test("trueup's own files are skipped in a folder of manifests, and refused by name", async () => {
  const path = folderOf({ 'a.yaml': network.text, 'huge.json': `{"formatVersion":1${' '.repeat(LIMITS.fileBytes)}}` });
  async function run(command, ...args) {
    const { code, stdout, stderr } = await trueup([command, path(), ...args]);
    assert.is(code, 0, stderr);
    return stdout;
  }
  const sandbox = ['--sandbox', path('aws.json')];
  writeFileSync(path('policy.json'), await run('iam-policy'));
  writeFileSync(path('result.json'), await run('apply', ...sandbox, '--yes', '--format', 'json'));
  await run('snapshot', ...sandbox, '--out', path('snapshot.json'));
  await run('plan', ...sandbox, '--out', path('plan.json'));
  assert.match(await run('plan', ...sandbox, '--out', path('plan.json')), 'No changes');

  assert.match(
    (await trueup(['apply', path('plan.json'), '--yes', ...sandbox])).stderr,
    /^\S+ {2}This is trueup's own output.*--plan.*\n$/,
  );
  const overSnapshot = await trueup([
    'plan',
    path(),
    '--snapshot',
    path('snapshot.json'),
    '--out',
    path('snapshot.json'),
  ]);
  assert.match(overSnapshot.stderr, '--out would overwrite');
});

test('a saved plan applies after Windows has saved it again', async () => {
  const saved = scratchFile('plan.json');
  await trueup(['plan', '-', '--out', saved, ...emptySandbox()], {
    input: network.with('Vpc/main', { tags: { city: 'Zürich' } }).text,
  });
  for (const encode of Object.values(ENCODINGS)) {
    const file = scratchFile('plan.json', encode(readFileSync(saved, 'utf8')));
    const { code, stdout, stderr } = await trueup(['apply', '--plan', file, '--yes', ...emptySandbox()]);
    assert.is(code, 0, stderr);
    assert.match(stdout, 'Zürich');
  }
});

test.run();
