import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Account } from '../support/account.js';
import { scratchFile, trueup } from '../support/command.js';
import { firstService } from '../support/stack.js';

const test = suite('--settle');

const moved = scratchFile('moved.yaml', firstService.with('TargetGroup/web', { port: 9090 }).text);
const saved = Account.running(firstService).then(({ sandbox }) => JSON.stringify(sandbox.toJSON()));

async function applyWith(flags, env = {}) {
  const file = scratchFile('sandbox.json', await saved);
  return trueup(['apply', moved, '--sandbox', file, '--yes', '--steps', ...flags], { env });
}

const lengthsIn = (text) => text.match(/(?<=settle .*\[)\d+(?= s;)|(?<=done .*settle .*\()\d+/g);

test('the flag, or else TRUEUP_SETTLE, replaces the length of every wait, in the plan shown and in the run', async () => {
  const fromEnvironment = await applyWith([], { TRUEUP_SETTLE: '7' });
  const fromFlag = await applyWith(['--settle', '10m', '--timeout', '60'], { TRUEUP_SETTLE: '7' });
  assert.equal(lengthsIn(fromEnvironment.stdout + fromEnvironment.stderr), Array(4).fill('7'));
  assert.equal(lengthsIn(fromFlag.stdout + fromFlag.stderr), Array(4).fill('600'));
  assert.match(fromFlag.stdout, 'Apply waits 1200 s in all');
});

test('a value that is no duration is refused, and its source named', async () => {
  const { code, stderr } = await applyWith([], { TRUEUP_SETTLE: '-1' });
  assert.is(code, 1);
  assert.match(stderr, /TRUEUP_SETTLE.*number of seconds/s);
});

test.run();
