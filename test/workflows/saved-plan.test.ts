import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { succeeded } from '../../src/model/progress.js';
import { checksumOf } from '../../src/model/stored.js';
import { Sandbox } from '../../src/sandbox/index.js';
import { Account, serving } from '../support/account.js';
import { jsonFile, readJson } from '../support/command.js';
import { openPort } from '../support/faults.js';
import { failureOf } from '../support/refusals.js';
import { sampleOf } from '../support/sample.js';
import { applySaved, saved } from '../support/saved-plans.js';
import { firstService, network } from '../support/stack.js';

const test = suite('saved plans');

const slower = firstService.with('TargetGroup/web', { deregistrationDelay: 60 });
const closed = firstService.with('SecurityGroup/web', { ingress: [] });

async function refusalOf(account, file, options?) {
  const start = account.sandbox.calls.length;
  const message = await failureOf(applySaved(account, file, options));
  const writes = account.writesSince(start).filter(({ action }) => action !== 'DeleteLaunchTemplate');
  assert.equal(writes, []);
  return message;
}

async function converges(account, file, stack) {
  const applied = await applySaved(account, file);
  assert.ok(succeeded(applied.outcome));
  assert.equal((await account.plan(stack)).steps, []);
  return applied;
}

test('a plan is refused while a change by hand needs one more call, and runs once that is undone', async () => {
  const account = await serving();
  const file = await saved(account, slower);
  const group = await account.idOf(firstService, 'SecurityGroup/web');
  openPort(account, group, 3306);
  assert.match(
    await refusalOf(account, file),
    /^SecurityGroup\/web: new call: revoke tcp 3306.*RevokeSecurityGroupIngress/,
  );
  openPort(account, group, 3306, 'RevokeSecurityGroupIngress');
  await converges(account, file, slower);
});

test('a call that would now do more is refused, with the parameter that differs', async () => {
  const account = await serving();
  const file = await saved(account, closed);
  openPort(account, await account.idOf(firstService, 'SecurityGroup/web'), 3306);
  assert.match(
    await refusalOf(account, file),
    /changed call: .* SecurityGroupRuleIds was \["[^,]+"\] and is now \[".+,.+"\]/,
  );
});

test('fewer calls are fine, and so is none', async () => {
  const account = await serving();
  const both = slower.with('SecurityGroup/web', { ingress: [] });
  const file = await saved(account, both);
  await account.apply(slower);
  assert.is((await converges(account, file, both)).plan.changes.length, 1);
  assert.is((await converges(account, file, both)).plan.changes.length, 0);
});

test('a first apply resumes from its saved plan after a crash at any write', async () => {
  const account = new Account();
  const file = await saved(account, firstService);
  for (const crashed of sampleOf(await account.crashesOf(firstService))) await converges(crashed, file, firstService);
});

test('so does a replacement', async () => {
  const account = await serving();
  const moved = firstService.with('TargetGroup/web', { port: 9090 });
  const file = await saved(account, moved);
  for (const crashed of sampleOf(await account.crashesOf(moved))) await converges(crashed, file, moved);
});

test('a plan saved with --replace replaces once, however often it runs', async () => {
  const account = await serving();
  const file = await saved(account, firstService, { replace: ['Instance/web-a'] });
  const before = await account.idOf(firstService, 'Instance/web-a');
  await converges(account, file, firstService);
  assert.is.not(await account.idOf(firstService, 'Instance/web-a'), before);
  assert.equal((await applySaved(account, file)).plan.steps, []);
});

test('a plan saved with --only keeps to it', async () => {
  const account = await serving();
  const both = slower.with('SecurityGroup/web', { ingress: [] });
  await applySaved(account, await saved(account, both, { only: ['TargetGroup/web'] }));
  assert.equal(
    (await account.plan(both)).changes.map(({ address }) => address),
    ['SecurityGroup/web'],
  );
});

test('another account, region or stack is refused before even the lock is taken', async () => {
  const file = await saved(new Account(), network.with('Stack', { region: undefined }));
  const cases = [
    [{ account: '999999999999' }, {}, 'the account 123456789012, not 999999999999'],
    [{ region: 'eu-west-1' }, {}, 'the region us-east-1, not eu-west-1'],
    [{}, { region: 'eu-west-1' }, 'the region us-east-1, not eu-west-1'],
    [{}, { stack: 'other' }, 'the stack shop, not other'],
  ];
  for (const [where, flags, message] of cases) {
    const account = new Account(new Sandbox(where));
    assert.match(await refusalOf(account, file, flags), message);
    assert.not(account.sandbox.calls.some(({ write }) => write));
  }
});

test('--expect takes the reviewed digest and no other, from manifests or from a file', async () => {
  const account = await serving();
  const { digest } = await account.plan(slower);
  assert.match(await account.refusal(closed, { expect: digest }), `not the expected "${digest}"`);
  assert.match(await account.refusal(slower, { expect: '' }), 'not the expected ""');
  assert.match(await refusalOf(account, await saved(account, closed), { expect: digest }), 'not the expected');
  assert.ok(succeeded((await applySaved(account.copy(), await saved(account, slower), { expect: digest })).outcome));
  await account.apply(slower, { expect: digest });
});

test('an edit is refused, even with the checksum put right', async () => {
  const account = await serving();
  const original = readJson(await saved(account, slower));
  const sealed = (value) => jsonFile({ ...value, checksum: checksumOf(value) });
  const edited = { ...original, desired: closed.load().desired };
  assert.match(await refusalOf(account, jsonFile(edited)), 'its checksum does not match');
  assert.match(await refusalOf(account, sealed(edited)), 'new call: revoke tcp 22');
  const { steps } = await account.plan(closed);
  assert.match(await refusalOf(account, sealed({ ...edited, plan: { ...original.plan, steps } })), 'its digest is not');
});

test.run();
