/** `npm run test:aws`, with moto standing in for the account and a local server for its load balancers. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as assert from 'uvu/assert';
import { withServer } from '../real-aws/local-server.js';
import { SEALED_ENV } from '../support/command.js';
import { firstService } from '../support/stack.js';
import { converge, endpoint, inventory, motoSuite, run } from './moto.js';

const test = motoSuite('the command for a real account');

const CONSENT = ['--account', '123456789012', '--yes'];

/** In a process group of its own, which `onLog` can interrupt as a terminal's Ctrl-C does. */
async function testAws(args, onLog?) {
  const child = spawn(process.execPath, ['--import', 'tsx', 'scripts/test-aws.ts', ...args], {
    env: { ...SEALED_ENV, AWS_ENDPOINT_URL: endpoint },
    detached: true,
  });
  const output = { report: '', log: '' };
  child.stdout.on('data', (text) => {
    output.report += text;
  });
  child.stderr.on('data', (text) => {
    output.log += text;
    onLog?.(String(text), () => process.kill(-child.pid, 'SIGINT'));
  });
  const [code] = await once(child, 'close');
  return { code, ...output, shown: output.log + output.report };
}

const withStandIn = (status, args, onLog?) =>
  withServer(
    (_, reply) => reply.writeHead(status()).end('stand-in'),
    (url) => testAws([...CONSENT, '--stand-in', url, ...args], onLog),
  );

// The part `calls` sends no request, so a guard that failed would reach only moto.
for (const [args, message] of [
  [['--yes'], '--account'],
  [['--account', '210987654321', '--yes'], 'for account 123456789012, not 210987654321'],
  [['--account', '123456789012', '--stand-in', endpoint], 'no terminal to ask on'],
  [CONSENT, 'an emulator carries no requests'],
  [[...CONSENT, 'netwrok'], 'calls, network, application'],
]) {
  test(`it refuses to start, and says "${message}"`, async () => {
    const { code, log } = await testAws(['calls', ...args]);
    assert.is(code, 1);
    assert.match(log, message);
    assert.not.match(log, 'Cleaning up');
  });
}

test('it passes beside someone’s copy of the example, and leaves that alone', async () => {
  await converge(firstService);
  const found = await inventory();
  const { code, report, shown } = await withStandIn(() => 200, []);
  assert.is(code, 0, shown);
  assert.match(report, /^trueup \S+ against an emulator, .*--settle 0.*: passed/);
  assert.match(report, /Move to a new port \| [1-9]\d* \| 0 \| passed/);
  assert.match(report, /Edit the rule that serves \| [1-9]\d* \| 0 \| passed/);
  assert.match(report, /Roll out a new version .* not tried/);
  assert.match(report, /client-tokens .* \*\*did not hold\*\* \| RunInstances: made a second/);
  assert.not.match(report, /\d{12}|arn:|trueup-test|127\.0\.0\.1/);
  assert.equal(await inventory(), found);
  await run('plan', firstService, ['--detailed-exitcode']);
});

test('requests that are lost during the move fail it', async () => {
  let status = 200;
  const onLog = (text) => {
    if (text.includes('Move to a new port')) status = 502;
  };
  const { code, report, shown } = await withStandIn(() => status, ['network'], onLog);
  assert.is(code, 1, shown);
  assert.match(report, /Move to a new port .*lost requests .* HTTP 502/);
});

test('interrupted twice in the middle, it still removes what it made', async () => {
  const found = await inventory();
  const onLog = (text, interrupt) => /Vpc\/main: create|Cleaning up/.test(text) && interrupt();
  const { code, log, shown } = await withStandIn(() => 200, [], onLog);
  assert.is(code, 1, shown);
  assert.is(log.match(/Nothing of trueup-test-\w+ is left/g).length, 1);
  assert.equal(await inventory(), found);
});

test.run();
