import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { policyFor } from '../../../../src/model/iam/policy.js';
import { succeeded } from '../../../../src/model/progress.js';
import { renderFailure } from '../../../../src/report/outcome-text.js';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { Account } from '../../../support/account.js';
import { adopted, disowned, imported } from '../../../support/importing.js';
import { applySaved, saved } from '../../../support/saved-plans.js';
import {
  addVersion,
  bare,
  foreignTemplate,
  latestDataOf,
  machinesIn,
  POOL,
  TEMPLATE,
  templateIn,
} from '../pools/fixtures.js';
import { actionsOf, allow, applyWithCrashes, ec2, IMAGE, instancesIn, running } from './fixtures.js';

const test = suite('cpuCredits');

const APP = 'Instance/app';
const MODIFY = 'ModifyInstanceCreditSpecification';
const STANDARD = { CreditSpecification: { CpuCredits: 'standard' } };
const NOT_BURSTABLE = /m6i.large is not burstable/;

const templated = bare.without(POOL);
const network = templated.without(TEMPLATE);
const plain = network.with(APP, { image: IMAGE, type: 't3.micro', subnet: 'a' });
const standard = plain.with(APP, { cpuCredits: 'standard' });
const follower = templated.with(APP, { launchTemplate: 'web', subnet: 'a' });
const withLine = (stack, cpuCredits = 'standard') => stack.with(TEMPLATE, { cpuCredits });

function creditsIn(account, InstanceId = instancesIn(account)[0].InstanceId) {
  const reply = ec2(account, 'DescribeInstanceCreditSpecifications', { InstanceIds: [InstanceId] });
  return reply.InstanceCreditSpecifications[0].CpuCredits;
}

const templateCreditsIn = (account) =>
  latestDataOf(account.sandbox, templateIn(account).LaunchTemplateId).CreditSpecification?.CpuCredits;

function setByHand(account, CpuCredits) {
  const [{ InstanceId }] = instancesIn(account);
  ec2(account, MODIFY, { InstanceCreditSpecifications: [{ InstanceId, CpuCredits }] });
}

async function assertLeftAlone(account, stack) {
  const start = account.sandbox.calls.length;
  assert.equal((await account.plan(stack)).steps, []);
  assert.not(account.sandbox.calls.slice(start).some(({ action }) => /Credit/.test(action)));
}

test('an instance is launched with them', async () => {
  const account = await running(network);
  assert.equal(actionsOf(await account.apply(standard)), ['RunInstances']);
  assert.is(creditsIn(account), 'standard');
});

test('they change in place, drift is put right, and deleting the line undoes them, wherever an apply stops', async () => {
  const account = await running(plain);
  const hasCredits = (credits) => async (after) => assert.is(creditsIn(after), credits);
  const { plan } = await applyWithCrashes(account, standard, hasCredits('standard'));
  assert.equal(plan.changes[0].fields, [{ name: 'cpuCredits', before: 'unlimited', after: 'standard' }]);
  setByHand(account, 'unlimited');
  assert.equal(actionsOf(await account.apply(standard)), [MODIFY]);
  await applyWithCrashes(account, plain, hasCredits('unlimited'));
  setByHand(account, 'standard');
  await assertLeftAlone(account, plain);
});

test('deleting the line of a t2 gives that family its own default', async () => {
  const t2 = plain.with(APP, { type: 't2.micro' });
  const account = await running(t2.with(APP, { cpuCredits: 'unlimited' }));
  await account.apply(t2);
  assert.is(creditsIn(account), 'standard');
});

test('a saved plan sets them', async () => {
  const account = await running(plain);
  await applySaved(account, await saved(account, standard));
  assert.is(creditsIn(account), 'standard');
});

test("someone else's are not read, and reach a successor unless the manifest gives its own", async () => {
  const account = await running(plain);
  setByHand(account, 'standard');
  await assertLeftAlone(account, plain);
  const renewed = plain.with(APP, { userData: 'new' });
  const other = account.copy();
  assert.match(renderPlanText((await account.apply(renewed, { allow })).plan), /carried over +standard CPU credits/);
  assert.is(creditsIn(account), 'standard');

  const { plan } = await other.apply(renewed.with(APP, { cpuCredits: 'unlimited' }), { allow });
  assert.not.match(renderPlanText(plan), /carried over|dropped/);
  assert.is(creditsIn(other), 'unlimited');
});

test('a successor does not get what a deleted line gave', async () => {
  const account = await running(standard);
  await account.apply(plain.with(APP, { userData: 'new' }), { allow });
  assert.is(creditsIn(account), 'unlimited');
});

test("a template's line makes a version that its pool launches, and deleting the line makes one without", async () => {
  const account = await running(bare);
  await account.apply(withLine(bare), { allow });
  assert.equal(
    machinesIn(account).map(({ id }) => creditsIn(account, id)),
    ['standard', 'standard'],
  );
  await account.apply(bare, { allow });
  assert.is(templateCreditsIn(account), undefined);
  assert.is(creditsIn(account, machinesIn(account)[0].id), 'unlimited');
});

test("someone else's stay in a template's new versions, and its instances do not follow them", async () => {
  const account = await running(follower);
  addVersion(account, STANDARD);
  await assertLeftAlone(account, follower);
  await account.apply(follower.with(TEMPLATE, { monitoring: true }));
  assert.equal([templateCreditsIn(account), creditsIn(account)], ['standard', 'unlimited']);

  const { plan } = await account.apply(withLine(follower, 'unlimited'));
  assert.not.match(renderPlanText(plan), /dropped/);
  assert.is(templateCreditsIn(account), 'unlimited');
});

test("those of a foreign template, or of a copy's source, change nothing", async () => {
  const account = await running(network);
  const LaunchTemplateId = foreignTemplate(account, 'theirs', {});
  const stack = network
    .with(APP, { launchTemplate: LaunchTemplateId, subnet: 'a' })
    .with(TEMPLATE, { copyFrom: { launchTemplate: 'theirs' } });
  await account.apply(stack);
  ec2(account, 'CreateLaunchTemplateVersion', { LaunchTemplateId, SourceVersion: '1', LaunchTemplateData: STANDARD });
  ec2(account, 'ModifyLaunchTemplate', { LaunchTemplateId, DefaultVersion: '2' });
  await assertLeftAlone(account, stack);
});

test("an instance follows the line of the stack's template, unless it has its own or is not burstable", async () => {
  const account = await running(follower);
  await account.apply(withLine(follower));
  assert.is(creditsIn(account), 'standard');
  await account.apply(withLine(follower).with(APP, { cpuCredits: 'unlimited' }));
  assert.is(creditsIn(account), 'unlimited');
  await account.apply(withLine(follower));
  await account.apply(follower);
  assert.equal([templateCreditsIn(account), creditsIn(account)], [undefined, 'unlimited']);
  await account.apply(withLine(follower).with(APP, { type: 'm6i.large', userData: 'new' }), { allow });
});

test('ignoring them keeps what a deleted line gave', async () => {
  const account = await running(withLine(follower));
  const lifecycle = { ignore: ['cpuCredits'] };
  await account.apply(follower.with(TEMPLATE, { lifecycle }).with(APP, { lifecycle }));
  assert.equal([templateCreditsIn(account), creditsIn(account)], ['standard', 'standard']);
});

test('a type that is not burstable is refused before any write, wherever the type comes from', async () => {
  assert.throws(() => standard.with(APP, { type: 'm6i.large' }).load(), NOT_BURSTABLE);
  assert.throws(() => withLine(templated).with(TEMPLATE, { type: 'm6i.large' }).load(), NOT_BURSTABLE);
  const large = follower.with(TEMPLATE, { type: 'm6i.large' });
  assert.match(await (await running(large)).refusal(large.with(APP, { cpuCredits: 'standard' })), NOT_BURSTABLE);
  const mixed = withLine(bare).with(POOL, { mix: { types: ['t3.micro', 'm6i.large'] } });
  assert.match(await (await running(withLine(bare))).refusal(mixed), NOT_BURSTABLE);
});

test('they are set once the type has become burstable, and forgotten once it no longer is', async () => {
  const large = plain.with(APP, { type: 'm6i.large' });
  const account = await running(large);
  await account.apply(standard, { allow });
  assert.is(creditsIn(account), 'standard');
  assert.not(actionsOf(await account.apply(large, { allow })).includes(MODIFY));
});

test("a template that stops being burstable shows someone else's as dropped", async () => {
  const account = await running(templated);
  addVersion(account, STANDARD);
  const { plan } = await account.apply(templated.with(TEMPLATE, { type: 'm6i.large' }));
  assert.match(renderPlanText(plan), /dropped +the setting CreditSpecification.CpuCredits=standard/);
  assert.is(templateCreditsIn(account), undefined);
});

test('a failure that AWS lists in a successful reply fails the step', async () => {
  const account = await running(standard);
  account.sandbox.state.instances[instancesIn(account)[0].InstanceId].options.Placement = { Tenancy: 'host' };
  const applied = await account.attempt(plain.with(APP, { cpuCredits: 'unlimited' }));
  assert.not(succeeded(applied.outcome));
  assert.match(renderFailure(applied), /InstanceCreditSpecification.NotSupported/);
});

test('import writes them where they are not the default', async () => {
  const others = { image: IMAGE, subnet: 'a' };
  const stack = withLine(follower)
    .with('Instance/usual', { ...others, type: 't3.micro' })
    .with('Instance/large', { ...others, type: 'm6i.large' });
  const account = disowned(await Account.running(stack));
  const denied = account.copy();
  const { text, left } = await adopted(account);
  assert.equal(text.match(/cpuCredits.*/g), ['cpuCredits: standard', 'cpuCredits: standard']);
  assert.not.match(left.join('\n'), /credit/i);

  denied.sandbox.hooks.deny('ec2:DescribeInstanceCreditSpecifications');
  assert.match((await imported(denied)).warnings.join('\n'), /Could not check the CPU options and credits/);
});

test('the policy of a stack with instances lets it change their credits', () => {
  const ownedBy = (stack) => policyFor(stack.load().desired).Statement.find(({ Sid }) => Sid === 'ChangeOwned').Action;
  assert.ok(ownedBy(plain).includes(`ec2:${MODIFY}`));
  assert.not(ownedBy(templated).includes(`ec2:${MODIFY}`));
});

test.run();
