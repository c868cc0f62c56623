/** The files in test/fixtures were written by the first release. They are never rewritten: every later one must read them. */
import { copyFileSync, readFileSync } from 'node:fs';
import { loadAll } from 'js-yaml';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { loadManifests } from '../../src/manifest/load.js';
import {
  claimsOf,
  fromRecord,
  generationOf,
  managedTags,
  notesOf,
  ownerOf,
  tagsSetByTrueup,
} from '../../src/model/ownership.js';
import { succeeded } from '../../src/model/progress.js';
import { Sandbox } from '../../src/sandbox/index.js';
import { withSession } from '../../src/workflows/connect.js';
import { unlock } from '../../src/workflows/locking.js';
import { makePlan } from '../../src/workflows/plan.js';
import { openSession } from '../../src/workflows/session.js';
import { planSnapshotFile } from '../../src/workflows/snapshot.js';
import { sizeIn } from '../diff/kinds/pools/fixtures.js';
import { Account } from '../support/account.js';
import { readJson, scratchFile } from '../support/command.js';
import { ADMINISTRATOR } from '../support/role.js';
import { applySaved } from '../support/saved-plans.js';
import { Stack } from '../support/stack.js';

const test = suite('version 1 of each format');

const fixture = (name) => `test/fixtures/v1/${name}`;
const manifests = () => loadManifests([fixture('stack.yaml')]);
const tags = readJson(fixture('tags.json'));

test('a saved plan applies', async () => {
  const { outcome, plan } = await applySaved(new Account(), fixture('saved-plan.json'));
  assert.ok(succeeded(outcome));
  assert.is(plan.changes.length, 3);
});

test('a snapshot of the applied stack gives an empty plan', async () => {
  assert.equal((await planSnapshotFile(await manifests(), fixture('snapshot.json'), {})).plan.steps, []);
});

test('so does a sandbox that holds it', async () => {
  const sandbox = scratchFile('sandbox.json');
  copyFileSync(fixture('sandbox.json'), sandbox);
  assert.equal((await withSession(await manifests(), { sandbox }, (session) => makePlan(session))).plan.steps, []);
});

const everyKind = (name) => fixture(`every-kind/${name}`);
const everyKindStack = () => new Stack(loadAll(readFileSync(everyKind('stack.yaml'), 'utf8')));
const everyKindAccount = () => new Account(Sandbox.fromJSON(readJson(everyKind('sandbox.json'))));

test('a stack of every kind is unchanged, by its sandbox, its snapshot and its saved plan', async () => {
  const stack = everyKindStack();
  assert.equal((await everyKindAccount().plan(stack)).steps, []);
  assert.equal((await planSnapshotFile(stack.load(), everyKind('snapshot.json'), {})).plan.steps, []);
  assert.equal((await applySaved(everyKindAccount(), everyKind('saved-plan.json'))).plan.steps, []);
});

test('its tags alone are enough to turn it up and to remove it', async () => {
  const account = everyKindAccount();
  await account.apply(everyKindStack(), { turn: 'up' });
  assert.is(sizeIn(account, 'AutoScalingGroup/batch'), '1/6/1');
  account.sandbox.options.policy = ADMINISTRATOR;
  await account.destroy(Stack.named('estate'));
  assert.equal(account.sandbox.state.objects, {});
  assert.not.match(JSON.stringify(account.sandbox.inventory()), /estate|100\.96\./);
  await account.destroy(Stack.named('platform'));
  assert.equal(account.sandbox.inventory(), new Sandbox().inventory());
});

test("a resource's tags are read, and written the same", () => {
  const { resource } = tags;
  const { Name, ...ours } = resource;
  assert.equal(ownerOf(resource), { stack: 'shop', address: 'TargetGroup/web' });
  assert.equal(notesOf(resource), { generation: '2', onRemove: 'retain', protect: 'true' });
  assert.is(generationOf(resource), 2);
  assert.equal(tagsSetByTrueup(resource), ours);
  assert.equal(managedTags(ownerOf(resource), notesOf(resource), { team: 'payments' }), ours);
});

test("a rule's claim is read", () => {
  const owner = fromRecord('shop', claimsOf(tags.rule).shop);
  assert.equal([ownerOf(owner).address, notesOf(owner)], ['SecurityGroupRules/nodes', { protect: 'true' }]);
});

test('a lock is recognised', async () => {
  const emulator = new Sandbox();
  const Tags = Object.entries(tags.lock).map(([Key, Value]) => ({ Key, Value }));
  emulator.call('ec2', 'CreateLaunchTemplate', {
    LaunchTemplateName: 'trueup-lock-ledger',
    LaunchTemplateData: { InstanceType: 't3.nano' },
    TagSpecifications: [{ ResourceType: 'launch-template', Tags }],
  });
  assert.is(await unlock(await openSession(await manifests(), { emulator })), 'process 41 on runner');
});

test.run();
