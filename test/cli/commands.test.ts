import { existsSync, readFileSync, statSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Sandbox } from '../../src/sandbox/index.js';
import { scratchFile, trueup } from '../support/command.js';
import { firstService, network } from '../support/stack.js';

const test = suite('the commands, as processes');

const EXAMPLE = 'examples/first-service.yaml';
const ESCAPE = '\u001b';

const preloading = (code) => ({ nodeArgs: ['--import', scratchFile('preload.mjs', code)] });

const OPENED_A_SOCKET = 97;
const offline = preloading(`
  import dgram from 'node:dgram';
  import net from 'node:net';
  const trip = () => process.exit(${OPENED_A_SOCKET});
  net.Socket.prototype.connect = net.Server.prototype.listen = dgram.Socket.prototype.bind = trip;
`);

const inventoryIn = (file) => Sandbox.fromJSON(JSON.parse(readFileSync(file, 'utf8'))).inventory();
const counts = (inventory) => Object.values(inventory).map((all) => Object.keys(all).length);

const applied = scratchFile('aws.json');
const copyOfApplied = () => scratchFile('aws.json', readFileSync(applied));
let firstApply: { code: number; stdout: string; stderr: string };

test.before(async () => {
  firstApply = await trueup(['apply', EXAMPLE, '--sandbox', applied, '--yes'], offline);
});

test('apply gives the DNS name on stdout and plain lines of progress on stderr, with no socket opened', () => {
  const { code, stdout, stderr } = firstApply;
  assert.is(code, 0, stderr);
  assert.match(stdout, /LoadBalancer\/web +\S+\.elb\.\S+ +tcp 80\n$/);
  assert.match(stderr, /^\[ ?\d+\/\d+\] done +Vpc\/main: create$/m);
  assert.not.match(stdout + stderr, ESCAPE);
  assert.not.match(stdout + stderr, 'http.server');
  assert.is(statSync(applied).mode & 0o077, 0);
});

test('the watch on sockets does trip without --sandbox', async () => {
  assert.is((await trueup(['plan', EXAMPLE], offline)).code, OPENED_A_SOCKET);
});

test('the sandbox lasts: the next plan exits 0 and leaves the file alone', async () => {
  const before = readFileSync(applied, 'utf8');
  const { code, stdout } = await trueup(['plan', EXAMPLE, '--sandbox', applied, '--detailed-exitcode'], offline);
  assert.is(code, 0);
  assert.match(stdout, 'No changes');
  assert.ok(readFileSync(applied, 'utf8') === before);
});

test('a plan with changes exits 2 only when asked to, and its JSON has the promised fields', async () => {
  const input = firstService.with('TargetGroup/web', { port: 9090 }).text;
  const args = ['plan', '-', '--sandbox', applied, '--format', 'json'];
  const [plain, detailed] = await Promise.all([
    trueup(args, { input }),
    trueup([...args, '--detailed-exitcode'], { input }),
  ]);
  assert.equal([plain.code, detailed.code, plain.stdout], [0, 2, detailed.stdout]);
  const plan = JSON.parse(plain.stdout);
  for (const field of ['formatVersion', 'stack', 'account', 'region', 'digest', 'changes', 'steps', 'warnings']) {
    assert.ok(field in plan, field);
  }
  assert.is(plan.changes.find(({ address }) => address === 'TargetGroup/web').action, 'replace');
});

test('status as JSON has every resource, and healthy targets', async () => {
  const { resources } = JSON.parse(
    (await trueup(['status', EXAMPLE, '--sandbox', applied, '--format', 'json'])).stdout,
  );
  assert.ok(resources.every(({ state, id }) => state === 'present' && id));
  const { targets } = resources.find(({ address }) => address === 'TargetGroup/web');
  assert.equal(
    targets.map(({ state }) => state),
    ['healthy', 'healthy'],
  );
});

test('destroy needs data-loss allowed, and then leaves an empty account', async () => {
  const file = copyOfApplied();
  const args = ['destroy', EXAMPLE, '--sandbox', file, '--yes'];
  const refused = await trueup(args);
  assert.is(refused.code, 1);
  assert.match(refused.stderr, '--allow data-loss');
  assert.equal(inventoryIn(file), inventoryIn(applied));

  const { code, stdout } = await trueup([...args, '--allow', 'data-loss', '--format', 'json'], offline);
  assert.equal([code, JSON.parse(stdout).outcome.failed], [0, []]);
  assert.equal(inventoryIn(file), new Sandbox().inventory());
});

test('with no terminal and no --yes nothing is written, even if "yes" is piped in', async () => {
  const file = scratchFile('aws.json');
  const runs = ['apply', 'destroy', 'unlock'].map((verb) =>
    trueup([verb, EXAMPLE, '--sandbox', file], { input: 'yes\n' }),
  );
  for (const { code, stderr } of await Promise.all(runs)) {
    assert.is(code, 1);
    assert.match(stderr, 'Pass --yes');
  }
  assert.not(existsSync(file));
});

test('faulty manifests give one line each on stderr, exit 1 and no write', async () => {
  const file = scratchFile('aws.json');
  const input = network.with('Vpc/main', { cidr: `${ESCAPE}[2J`, colour: 'red' }).text;
  const { code, stdout, stderr } = await trueup(['apply', '-', '--sandbox', file, '--yes'], { input });
  assert.equal([code, stdout, existsSync(file)], [1, '', false]);
  assert.match(stderr, /^(<stdin>:\d+:\d+ {2}Vpc\/main: .+\n){2}$/);
  assert.not.match(stderr, ESCAPE);
});

test('NO_COLOR wins over FORCE_COLOR', async () => {
  const plan = (env) => trueup(['plan', EXAMPLE, '--sandbox', scratchFile('aws.json')], { env });
  const [coloured, plain] = await Promise.all([plan({ FORCE_COLOR: '1' }), plan({ FORCE_COLOR: '1', NO_COLOR: '1' })]);
  assert.match(coloured.stdout, ESCAPE);
  assert.match(plain.stdout, 'to create');
  assert.not.match(plain.stdout, ESCAPE);
});

test('a log gets no colours in CI, or with FORCE_COLOR=0', async () => {
  const env = { CI: 'true', FORCE_COLOR: '0' };
  const { stdout } = await trueup(['plan', EXAMPLE, '--sandbox', applied], { env });
  assert.match(stdout, 'No changes');
  assert.not.match(stdout, ESCAPE);
});

test('a failed step exits 1 and says what failed', async () => {
  const sandbox = new Sandbox();
  sandbox.hooks.deny('ec2:CreateSubnet');
  const { code, stderr } = await trueup([
    'apply',
    EXAMPLE,
    '--yes',
    '--sandbox',
    scratchFile('aws.json', JSON.stringify(sandbox)),
  ]);
  assert.is(code, 1);
  assert.match(stderr, /Failed: Subnet\/public-a: create\n.*UnauthorizedOperation[\s\S]*Skipped:/);
});

test('after Ctrl-C the lock is free, and the same command finishes the job', async () => {
  const interrupting = preloading(`
    const write = process.stderr.write.bind(process.stderr);
    process.stderr.write = (text, ...rest) => {
      if (String(text).includes('Vpc/main: create')) process.kill(process.pid, 'SIGINT');
      return write(text, ...rest);
    };
  `);
  const file = scratchFile('aws.json');
  const args = ['apply', EXAMPLE, '--sandbox', file, '--yes', '--lock-wait', '0'];
  const { code, stderr } = await trueup(args, interrupting);
  assert.is(code, 1);
  assert.match(stderr, /Interrupted[\s\S]*run the same command again/);
  assert.is((await trueup(args)).code, 0);
  assert.equal(counts(inventoryIn(file)), counts(inventoryIn(applied)));
});

for (const [fault, args, words] of [
  ['an unknown hazard', ['apply', '--sandbox', applied, '--yes', '--allow', 'dataloss'], 'Did you mean "data-loss"?'],
  ['a damaged sandbox', ['plan', '--sandbox', scratchFile('aws.json', '{"formatVersion": 1}')], 'Cannot open'],
  ['a sandbox of another region', ['status', '--sandbox', applied, '--region', 'eu-west-1'], 'is in us-east-1'],
  ['an empty --sandbox, as from an unset variable', ['apply', '--yes', '--sandbox', ''], '--sandbox'],
]) {
  test(`${fault} exits 1 with no stack trace`, async () => {
    const { code, stderr } = await trueup([...args, EXAMPLE], offline);
    assert.is(code, 1);
    assert.match(stderr, words);
    assert.not.match(stderr, /^\s+at /m);
  });
}

test.run();
