import { readFileSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { scratchFile, trueup } from '../support/command.js';

const test = suite('trueup reach');

const EXAMPLE = 'examples/three-tiers.yaml';
const APP_TO_DB = ['--from', 'AutoScalingGroup/app', '--to', 'Instance/db'];

const reach = (...flags) => trueup(['reach', EXAMPLE, '--sandbox', scratchFile('aws.json'), '--planned', ...flags]);

test('it exits 0 whatever the answer, and gives the line to change', async () => {
  const [yes, no] = await Promise.all(
    ['5432', '22'].map((port) => reach(...APP_TO_DB, '--port', port, '--format', 'json')),
  );
  assert.equal([yes.code, JSON.parse(yes.stdout).reachable], [0, true]);
  const { reachable, paths, blocked } = JSON.parse(no.stdout);
  assert.equal([no.code, reachable, paths], [0, false, []]);
  const { file, line } = blocked[0].hops.at(-1).fix.position;
  assert.match(readFileSync(file, 'utf8').split('\n')[line - 1], 'ingress:');
});

test('a snapshot of the first release says what it could not check', async () => {
  const fixture = (name) => `test/fixtures/v1/every-kind/${name}`;
  const flags = ['--snapshot', fixture('snapshot.json'), '--from', 'internet', '--to', '10.0.0.5'];
  const { code, stdout } = await trueup(['reach', fixture('stack.yaml'), ...flags]);
  assert.is(code, 0);
  assert.match(stdout, /Unknown: .*Warning: Could not check .*: the snapshot lacks it/s);
});

for (const [flags, message] of [
  [[], 'Give --to PARTY, --from PARTY or both'],
  [[...APP_TO_DB, '--port', '70000'], 'from 0 to 65535'],
  [[...APP_TO_DB, '--protocol', 'http'], 'Give tcp, udp'],
  [[...APP_TO_DB, '--protocol', 'icmp', '--port', '8'], 'Only tcp and udp have ports'],
  [['--to', 'db'], 'Did you mean'],
])
  test(`"${flags.join(' ')}" is an error`, async () => {
    const { code, stdout, stderr } = await reach(...flags);
    assert.equal([code, stdout], [1, '']);
    assert.match(stderr, message);
  });

test.run();
