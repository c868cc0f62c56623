import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { MODELS } from '../../../src/model/kinds/index.js';
import { HAZARDS } from '../../../src/model/plan.js';
import { Account, changesOf } from '../../support/account.js';
import { sampleOf } from '../../support/sample.js';
import { Stack } from '../../support/stack.js';

const test = suite('the note of optional services');

// Any kind can be made optional, and these two need nothing else.
test.before(() => {
  MODELS.Volume.optionalService = 'volumes';
  MODELS.Vpc.optionalService = 'networks';
});
test.after(() => {
  MODELS.Volume.optionalService = undefined;
  MODELS.Vpc.optionalService = undefined;
});

const allow = HAZARDS;
const VOLUME = { size: 10, zone: 'us-east-1a' };
const plain = Stack.named('shop').with('ElasticIp/spare');
const one = plain.with('Volume/data', VOLUME);
const both = one.with('Vpc/main', { cidr: '10.0.0.0/16' });

const templatesIn = ({ sandbox }) => sandbox.call('ec2', 'DescribeLaunchTemplates', {}).LaunchTemplates;
const notesIn = (account) =>
  templatesIn(account).map(({ LaunchTemplateName, Tags }) =>
    [LaunchTemplateName, ...Tags.flatMap(({ Key }) => /^trueup:uses:(.*)/.exec(Key)?.[1] ?? []).sort()].join(' '),
  );
const volumesIn = ({ sandbox }) => sandbox.call('ec2', 'DescribeVolumes', {}).Volumes;

test('a stack that uses none has no note, and does not list their kinds', async () => {
  const account = await Account.running(plain);
  await account.status(plain);
  const actions = account.sandbox.calls.map(({ action }) => action);
  assert.not(actions.includes('DescribeVolumes'));
  assert.equal(notesIn(account), []);
});

test('a service is noted before its first write, and until its last resource is gone', async () => {
  const account = await Account.running(plain);
  const first = await account.apply(one);
  assert.equal(first.calls, ['ec2:CreateLaunchTemplate', 'ec2:CreateVolume']);
  assert.equal(changesOf(first.plan), ['update Stack/shop', 'create Volume/data']);

  assert.equal((await account.apply(both)).calls.slice(0, 2), ['ec2:CreateTags', 'ec2:CreateVpc']);
  assert.equal(notesIn(account), ['trueup-uses-shop networks volumes']);

  assert.equal((await account.apply(one)).calls, ['ec2:DeleteVpc', 'ec2:DeleteTags']);
  assert.equal((await account.status(plain)).resources.at(-1).state, 'undeclared');
  assert.equal((await account.apply(plain, { allow })).calls, ['ec2:DeleteVolume', 'ec2:DeleteLaunchTemplate']);
  assert.equal(notesIn(account), []);
});

test('wherever an apply is killed, manifests without the service still remove what it made', async () => {
  const [empty, full] = [await Account.running(plain), await Account.running(both)];
  for (const crashed of [
    ...sampleOf(await empty.crashesOf(both)),
    ...sampleOf(await full.crashesOf(plain, { allow })),
  ]) {
    await crashed.apply(plain, { allow });
    crashed.sandbox.advance(60);
    assert.equal([volumesIn(crashed), notesIn(crashed)], [[], []]);
  }
});

test('a lost note is written again, and nothing else changes', async () => {
  const account = await Account.running(one);
  account.sandbox.call('ec2', 'DeleteLaunchTemplate', { LaunchTemplateName: 'trueup-uses-shop' });
  assert.equal((await account.apply(one)).calls, ['ec2:CreateLaunchTemplate']);
});

test('the note follows a renamed stack, and goes with a destroy', async () => {
  const account = await Account.running(one);
  const renamed = Stack.named('market', { renamedFrom: 'shop' }).with('ElasticIp/spare').with('Volume/data', VOLUME);
  await account.apply(renamed);
  assert.equal(notesIn(account), ['trueup-uses-market volumes']);
  await account.destroy(renamed);
  assert.equal(notesIn(account), []);
});

test('--only takes the note along with a first resource, and leaves it when others remain', async () => {
  const account = await Account.running(plain);
  await account.apply(both, { only: ['Volume/data'] });
  assert.equal(notesIn(account), ['trueup-uses-shop networks volumes']);
  await account.apply(plain, { only: ['ElasticIp/spare'] });
  assert.equal(notesIn(account), ['trueup-uses-shop networks volumes']);
});

test.run();
