import { readFileSync, writeFileSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { scratchFile, trueup } from '../support/command.js';
import { fleetOf, vpcIn } from '../support/importing.js';
import { platform } from '../support/stack.js';

const test = suite('docs/importing.md');

const cluster = platform.with('SecurityGroup/nodes').with('Instance/node', {
  image: 'ami-12c6146b',
  type: 't3.micro',
  subnet: 'private-a',
  securityGroups: ['nodes'],
  tags: { 'kubernetes.io/cluster/prod': 'owned' },
});

test('its commands succeed, in order, with results on stdout and warnings on stderr', async () => {
  const account = await fleetOf(cluster);
  const sandbox = ['--sandbox', scratchFile('aws.json', JSON.stringify(account.sandbox))];
  const words = {
    'vpc-0123456789abcdef0': vpcIn(account),
    stack: scratchFile('stack'),
    'services.yaml': 'examples/kubernetes/services.yaml',
    'edge.yaml': scratchFile('edge.yaml'),
  };
  const results = {};
  for (const line of readFileSync('docs/importing.md', 'utf8').match(/(?<=^trueup ).*/gm)) {
    const [command, file] = line.split(' > ');
    const args = command.split(' ').map((word) => words[word] ?? word);
    const result = await trueup(file ? args : [...args, ...sandbox]);
    assert.is(result.code, 0, `${line}\n${result.stderr}`);
    if (file) writeFileSync(words[file], result.stdout);
    results[args[0]] = result;
  }
  assert.match(results.import.stdout, /Described 9 resources:[\s\S]*Left as found:\n {2}SecurityGroup sg-/);
  assert.match(results.import.stderr, /^Warning: Instance\/platform-node: A Kubernetes controller/);
  assert.match(results.convert.stderr, /^Warning: \S+services.yaml:30:24 .*sessionAffinity is not carried over.\n$/);
});

test('a flag that makes no sense is refused before AWS is asked', async () => {
  const flags = ['--vpc', 'vpc-12345678', '--stack', 'shop', '--out', scratchFile('none')];
  for (const [wrong, expected] of [
    [['--vpc', 'main'], 'Give an id such as'],
    [['--tag', 'team'], 'Give KEY=VALUE'],
    [['--stack', 'my shop'], 'cannot name a stack'],
  ]) {
    const { code, stderr } = await trueup(['import', ...flags, ...wrong]);
    assert.is(code, 1);
    assert.match(stderr, expected);
  }
});

test.run();
