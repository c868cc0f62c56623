import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { planOffline, takeSnapshot } from '../../src/workflows/snapshot.js';
import { Account, serving } from '../support/account.js';
import { failureOf } from '../support/refusals.js';
import { firstService, network } from '../support/stack.js';

const test = suite('snapshots');

const snapshotOf = async (account, stack) =>
  JSON.parse(JSON.stringify(await takeSnapshot(await account.session(stack))));

const offline = async (stack, snapshot, options = {}) => (await planOffline(stack.load(), snapshot, options)).plan;

test('a first plan is the same offline, and taking the snapshot writes nothing', async () => {
  const account = new Account();
  assert.equal(await offline(firstService, await snapshotOf(account, firstService)), await account.plan(firstService));
  assert.not(account.sandbox.calls.some(({ write }) => write));
});

test('so are plans for manifests that were edited after it was taken', async () => {
  const account = await serving();
  const snapshot = await snapshotOf(account, firstService);
  const cases = [
    [firstService],
    [firstService.with('TargetGroup/web', { port: 9090 })],
    [firstService.with('SecurityGroup/db', { ingress: [{ ports: 5432, from: 'web' }] })],
    [firstService.with('LoadBalancer/web', { scheme: 'internal' })],
    [firstService.with('LoadBalancer/web', { subnets: ['public-a'] })],
    [firstService.with('Instance/web-a', { type: 't3.small', userData: 'new' })],
    [firstService.with('Instance/web-a', { disks: [{ device: 'root', size: 50 }] })],
    [firstService.without('Instance/web-b')],
    [network],
    [firstService, { destroy: true }],
    [firstService, { upgradeImages: true }],
    [firstService, { replace: ['SecurityGroup/web'] }],
  ];
  const resultOf = (planning) => planning.catch(({ message }) => message);
  for (const [stack, options] of cases) {
    assert.equal(await resultOf(offline(stack, snapshot, options)), await resultOf(account.plan(stack, options)));
  }
});

test('a lookup that it lacks is an error that names it', async () => {
  const snapshot = await snapshotOf(await serving(), firstService);
  const stack = firstService.with('TargetGroup/web', { targets: { tags: { role: 'other' }, optional: true } });
  assert.match(await failureOf(offline(stack, snapshot)), 'lacks the Instance lookup with the tags role=other');
});

test("a stranger's name is never taken for free", async () => {
  const account = await serving();
  const VpcId = await account.idOf(firstService, 'Vpc/main');
  account.sandbox.call('ec2', 'CreateSecurityGroup', { VpcId, GroupName: 'theirs', Description: 'theirs' });
  const stack = firstService.with('SecurityGroup/db', { awsName: 'theirs' });
  assert.match(await failureOf(offline(stack, await snapshotOf(account, firstService))), 'SecurityGroup named theirs');
});

test('a kind that it does not know owns nothing, unless the manifests declare one', async () => {
  const snapshot = await snapshotOf(await Account.running(network), network);
  delete snapshot.answers['owned SecurityGroup'];
  assert.equal((await offline(network, snapshot)).steps, []);
  assert.match(await failureOf(offline(network.with('SecurityGroup/db'), snapshot)), 'which SecurityGroup resources');
});

test('it serves one stack, account and region', async () => {
  const snapshot = await snapshotOf(new Account(), network);
  const refusal = (spec) => failureOf(offline(network.with('Stack', spec), snapshot));
  assert.match(await refusal({ account: '999999999999' }), 'is 123456789012, not 999999999999');
  assert.match(await refusal({ region: 'eu-west-1' }), 'is us-east-1, not eu-west-1');
  assert.match(await refusal({ renamedFrom: 'store' }), 'former stack name of this snapshot is none, not store');
  assert.match(await failureOf(planOffline(network.load({ stack: 'other' }), snapshot, {})), 'is shop, not other');
});

test('it holds no user data', async () => {
  const { userData } = firstService.spec('Instance/web-a');
  const text = JSON.stringify(await snapshotOf(await serving(), firstService));
  assert.not.match(text, 'http.server');
  assert.not.match(text, btoa(userData).slice(0, 24));
});

test.run();
