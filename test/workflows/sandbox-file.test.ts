import { existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Sandbox } from '../../src/sandbox/index.js';
import { applyStack } from '../../src/workflows/apply.js';
import { withSession } from '../../src/workflows/connect.js';
import { scratchFile, startTrueup, trueup } from '../support/command.js';
import { refusalOf } from '../support/refusals.js';
import { network } from '../support/stack.js';

const test = suite('commands that share a sandbox file');

const manifests = scratchFile('network.yaml', network.text);
const writing = { seconds: 0, onWait() {} };
const applyIn = (session) => applyStack(session, { review() {} });
const apply = (file, ...flags) => ['apply', manifests, '--sandbox', file, '--yes', ...flags];
const vpcsIn = (file) => Sandbox.fromJSON(JSON.parse(readFileSync(file, 'utf8'))).call('ec2', 'DescribeVpcs', {}).Vpcs;
const whileWriting = (file, work) => withSession(network.load(), { sandbox: file, writing }, work);

/** Fails if the command ends first. */
const printed = ({ child, output, ended }, stream, words) =>
  new Promise((resolve, reject) => {
    child[stream].on('data', () => output[stream].includes(words) && resolve(undefined));
    ended.then(({ stderr }) => reject(new Error(`It ended without "${words}": ${stderr}`)));
  });

test('two applies at once take turns, and both are kept', async () => {
  const file = scratchFile('aws.json');
  const second = await whileWriting(file, async (session) => {
    const waiting = startTrueup(apply(file, '--stack', 'second'));
    await printed(waiting, 'stderr', 'Waiting for another command');
    await applyIn(session);
    return waiting;
  });
  assert.is((await second.ended).code, 0);
  assert.is(vpcsIn(file).length, 2);
  assert.equal(
    readdirSync(dirname(file)).filter((name) => name.endsWith('.lock')),
    [],
  );
});

test('a writer gives up after --lock-wait, and a reader does not wait', async () => {
  const file = scratchFile('aws.json');
  await whileWriting(file, async () => {
    for (const command of ['apply', 'destroy', 'turndown']) {
      const { code, stderr } = await trueup([command, manifests, '--sandbox', file, '--yes', '--lock-wait', '0']);
      assert.is(code, 1);
      assert.match(stderr, 'Another command is writing to this sandbox.');
    }
    assert.is((await trueup(['plan', manifests, '--sandbox', file])).code, 0);
  });
  assert.not(existsSync(file));
});

test('the lock of a command that was killed is taken over', async () => {
  const file = scratchFile('aws.json');
  const lock = join(dirname(file), `.${basename(file)}.lock`);
  mkdirSync(lock);
  utimesSync(lock, 0, 0);
  assert.is((await trueup(apply(file, '--lock-wait', '0'))).code, 0);
});

test('a file that cannot be written is refused before any plan is shown', async () => {
  const { code, stdout, stderr } = await trueup(apply(join(scratchFile('missing'), 'aws.json')));
  assert.equal([code, stdout], [1, '']);
  assert.match(stderr, /^\S+ {2}Cannot write this sandbox \(ENOENT\).*\n$/);
});

test('a file that changed in spite of the lock is not overwritten', async () => {
  const file = scratchFile('aws.json');
  const errors = await refusalOf(() =>
    whileWriting(file, (session) => {
      writeFileSync(file, JSON.stringify(new Sandbox()));
      return applyIn(session);
    }),
  );
  assert.match(errors[0], 'this run is not saved');
  assert.equal(vpcsIn(file), []);
});

test('watch --apply waits its turn, and still stops in good order', async () => {
  const file = scratchFile('aws.json');
  await whileWriting(file, async () => {
    const watching = startTrueup(['watch', manifests, '--sandbox', file, '--apply']);
    await printed(watching, 'stderr', 'Waiting for another command');
    watching.child.kill('SIGTERM');
    assert.is((await watching.ended).code, 0);
  });
});

test.run();
