import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { program } from '../../src/cli/program.js';
import { readJson, scratchFile, startTrueup, trueup } from '../support/command.js';
import { network } from '../support/stack.js';

const test = suite('snapshots, saved plans and watch, by the built command');

const modeOf = (file) => statSync(file).mode & 0o777;

test('a snapshot is planned with no credentials, and that plan is saved and applied', async () => {
  const stack = scratchFile('stack.yaml', network.text);
  const [sandbox, snapshot] = [scratchFile('sandbox.json'), scratchFile('snapshot.json')];
  const plan = scratchFile('plan.json', 'readable by all');
  assert.is((await trueup(['snapshot', stack, '--sandbox', sandbox, '--out', snapshot])).code, 0);
  const flags = ['--snapshot', snapshot, '--out', plan, '--format', 'markdown', '--detailed-exitcode'];
  const planned = await trueup(['plan', stack, ...flags], {
    env: { AWS_ACCESS_KEY_ID: '', AWS_SECRET_ACCESS_KEY: '' },
  });
  const { digest } = readJson(plan).plan;
  assert.is(planned.code, 2);
  assert.ok(planned.stdout.startsWith(`<!-- trueup plan shop 123456789012 us-east-1 ${digest} -->`));
  const applied = await trueup(['apply', '--plan', plan, '--expect', digest, '--sandbox', sandbox, '--yes']);
  assert.match(applied.stdout, 'Done:');
  assert.equal([plan, snapshot, sandbox].map(modeOf), [0o600, 0o600, 0o600]);
});

test('flags that make no sense together are refused', async () => {
  const cases = [
    ['apply', 'Give either paths or --plan'],
    ['apply stack.yaml --plan plan.json', 'brings its own manifests'],
    ['apply --plan plan.json --only Vpc/main', 'cannot be used with'],
    ['watch -', 'cannot be read again'],
    ['watch stack.yaml --interval 0', 'more than 0 seconds'],
    ['watch stack.yaml --listen 9464', 'Give HOST:PORT'],
  ];
  for (const [line, message] of cases) {
    const { code, stderr } = await trueup(line.split(' '));
    assert.is(code, 1);
    assert.match(stderr, message);
  }
});

test('watch picks up mended manifests, serves its metrics, and ends with 0 on SIGTERM', async () => {
  const stack = scratchFile('stack.yaml', 'kind: [');
  const flags = ['--apply', '--interval', '0.05', '--listen', '127.0.0.1:0', '--format', 'json'];
  const { child, output, ended } = startTrueup(['watch', stack, '--sandbox', scratchFile('sandbox.json'), ...flags]);
  async function until(result) {
    while (!output.stdout.includes(`"result":"${result}"`)) {
      assert.is(child.exitCode, null, output.stderr);
      await Promise.race([once(child.stdout, 'data'), ended]);
    }
  }
  try {
    await until('failed');
    writeFileSync(stack, network.text);
    await until('in-sync');
    const metrics = await fetch(`http://127.0.0.1:${/port (\d+)/.exec(output.stderr)[1]}/metrics`);
    assert.match(await metrics.text(), 'trueup_rounds_total{result="corrected"} 1');
  } finally {
    child.kill('SIGTERM');
  }
  assert.is((await ended).code, 0);
  for (const line of output.stdout.trim().split('\n')) assert.is(JSON.parse(line).formatVersion, 1);
});

test('every command has an example in its help, and is in the manual with all its flags', () => {
  const manual = readFileSync('docs/commands.md', 'utf8');
  for (const command of program.commands) {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    assert.match(help, new RegExp(`\\$ .*trueup ${command.name()} `));
    const names = [command.name(), ...command.options.map(({ long }) => long)];
    assert.equal(
      names.filter((name) => !new RegExp(`\`${name}[ \`]`).test(manual)),
      [],
    );
  }
});

test.run();
