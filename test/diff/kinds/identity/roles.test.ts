import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { Sandbox } from '../../../../src/sandbox/index.js';
import { planOffline, takeSnapshot } from '../../../../src/workflows/snapshot.js';
import { Account, changesOf } from '../../../support/account.js';
import { lostReply, once } from '../../../support/faults.js';
import { refusalOf } from '../../../support/refusals.js';
import { Stack } from '../../../support/stack.js';
import {
  alone,
  awsPolicy,
  documentOf,
  EC2_TRUST,
  iam,
  iamWritesOf,
  ownPolicy,
  profilesIn,
  ROLE,
  readAssets,
  roleByHand,
  rolesIn,
  withInstance,
} from './fixtures.js';

const test = suite('roles');

const role = (spec) => alone.with(ROLE, spec);
const none = Stack.named('shop');
const fieldsOf = ({ changes }) => changes.find(({ address }) => address === ROLE).fields;
const linesOf = (plan) => renderPlanText(plan).replace(/ +/g, ' ');
const named = (name, spec = {}) =>
  new Stack([...Stack.named(name, spec).documents, ...alone.without('Stack').documents]);

test('a role is made with its profile under the path of its stack and region, and nothing of it is left', async () => {
  const account = new Account();
  const before = account.sandbox.inventory();
  const { plan } = await account.apply(alone);
  assert.match(linesOf(plan), ' statements allow s3:GetObject on arn:aws:s3:::assets/*\n');
  const [{ name, path, managedPolicies, tags }] = rolesIn(account);
  assert.match(name, /^shop-app-us-east-1-[0-9a-f]{6}$/);
  assert.equal(
    [path, managedPolicies, tags['trueup:notes']],
    ['/trueup/shop/us-east-1/', [awsPolicy('AmazonSSMManagedInstanceCore')], 'region=us-east-1'],
  );
  assert.equal(
    profilesIn(account).map((one) => [one.name, one.path, one.role]),
    [[name, path, name]],
  );
  const [{ details }] = (await account.status(alone)).resources;
  assert.equal(
    [details.instanceProfile, details.managedPolicies],
    ['holds the role', ['AmazonSSMManagedInstanceCore']],
  );
  await account.apply(none);
  assert.equal(account.sandbox.inventory(), before);
});

test('a managed policy that others share is detached from the one role, once', async () => {
  const shared = ownPolicy('shared');
  const [ours, theirs] = [role({ managedPolicies: shared }), named('other').with(ROLE, { managedPolicies: shared })];
  const account = await Account.running(ours, theirs);
  roleByHand(account, 'stranger', { policies: [shared] });
  const others = structuredClone(rolesIn(account).slice(1));
  const start = account.sandbox.calls.length;
  await account.apply(role({ managedPolicies: [] }));
  await account.destroy(ours);
  const onPolicy = account.writesSince(start).filter(({ input }) => input.PolicyArn);
  assert.equal(
    onPolicy.map(({ action, input }) => `${action} ${input.RoleName.slice(0, 9)}`),
    ['DetachRolePolicy shop-app-'],
  );
  assert.equal(rolesIn(account), others);
});

test('shuffled documents give ten empty plans, and then one that shows just the principal that went', async () => {
  const conditions = { StringEquals: { 'aws:SourceVpc': ['vpc-2', 'vpc-1'] }, Bool: { 'aws:SecureTransport': true } };
  const stack = role({
    statements: [readAssets, { actions: ['sqs:Send*', 'sns:Publish'], resources: '*', conditions }],
  });
  const account = await Account.running(stack);
  const [{ name: RoleName }] = rolesIn(account);
  const trust = (...Service) => {
    const PolicyDocument = documentOf({ ...EC2_TRUST, Principal: { Service, AWS: ['210987654321'] } });
    iam(account, 'UpdateAssumeRolePolicy', { RoleName, PolicyDocument });
  };
  trust('ec2.amazonaws.com', 'ssm.amazonaws.com', 'lambda.amazonaws.com');
  for (let seed = 1; seed <= 10; seed++) {
    account.sandbox.options.seed = seed;
    assert.equal((await account.plan(stack)).steps, []);
  }
  trust('ssm.amazonaws.com', 'lambda.amazonaws.com');
  const { digest } = await account.plan(stack);
  const { plan } = await account.apply(stack, { expect: digest });
  assert.equal(fieldsOf(plan), [{ name: 'trusts', before: undefined, after: ['ec2.amazonaws.com'] }]);
  assert.is((await account.status(stack)).resources[0].details.trusts.length, 4);
});

test('a policy that says the same in other words is no change', async () => {
  const conditions = { Bool: { 'aws:SecureTransport': 'true' } };
  const stack = role({ statements: [{ actions: ['s3:GetObject', 's3:PutObject'], resources: '*', conditions }] });
  const account = await Account.running(stack);
  const Condition = { Bool: { 'AWS:securetransport': true } };
  const reworded = {
    Sid: 'Files',
    Effect: 'Allow',
    Action: ['S3:putobject', 's3:GetObject'],
    Resource: '*',
    Condition,
  };
  const PolicyDocument = JSON.stringify({ Version: '2012-10-17', Statement: reworded }, undefined, 2);
  iam(account, 'PutRolePolicy', { RoleName: rolesIn(account)[0].name, PolicyName: 'trueup', PolicyDocument });
  assert.equal((await account.plan(stack.with(ROLE, { managedPolicies: 'amazonssmmanagedinstancecore' }))).steps, []);
});

test('a plan shows the statements that come and go, one a line, and those added by hand too', async () => {
  const account = await Account.running(alone);
  const [{ name: RoleName }] = rolesIn(account);
  const PolicyDocument = documentOf(
    { Effect: 'Allow', Action: 's3:GetObject', Resource: 'arn:aws:s3:::assets/*' },
    { Effect: 'Allow', NotAction: 'iam:*', Resource: '*' },
  );
  iam(account, 'PutRolePolicy', { RoleName, PolicyName: 'trueup', PolicyDocument });
  iam(account, 'AttachRolePolicy', { RoleName, PolicyArn: awsPolicy('AdministratorAccess') });
  const conditions = { StringNotEquals: { 'aws:SourceVpc': 'vpc-1' } };
  const denial = { effect: 'Deny', actions: 's3:*', resources: '*', conditions };
  const { plan } = await account.apply(role({ statements: [denial, readAssets] }));
  assert.equal(linesOf(plan).match(/^ [+-] .*/gm), [
    ' - managedPolicies AdministratorAccess',
    ' + statements deny s3:* on * if aws:SourceVpc StringNotEquals vpc-1',
    ' - statements allow all but iam:* on *',
  ]);
});

test('policy variables, percent signs and other scripts reach AWS as they were written', async () => {
  const resources = ['arn:aws:s3:::home/$' + '{aws:username}/100%25+ 名前/*'];
  const account = await Account.running(role({ statements: [{ actions: 's3:*', resources }] }));
  assert.equal(JSON.parse(rolesIn(account)[0].inlinePolicies.trueup).Statement[0].Resource, resources);
});

test('grants come before removals, inside the boundary, and room is made first only at the quota', async () => {
  const account = await Account.running(alone);
  const moved = role({ managedPolicies: 'ReadOnlyAccess', statements: [], permissionsBoundary: ownPolicy('cap') });
  const order = ['PutRolePermissionsBoundary', 'AttachRolePolicy', 'DeleteRolePolicy', 'DetachRolePolicy'];
  assert.equal(iamWritesOf(await account.apply(moved)), ['TagRole', ...order]);
  const ten = (first) => moved.with(ROLE, { managedPolicies: Array.from({ length: 10 }, (_, n) => `P${first + n}`) });
  await account.apply(ten(0));
  assert.equal(iamWritesOf(await account.apply(ten(1))), ['DetachRolePolicy', 'AttachRolePolicy']);
});

test("deleting the line lifts a boundary that trueup set, and someone else's stays", async () => {
  const account = await Account.running(role({ permissionsBoundary: 'PowerUserAccess' }));
  const { plan } = await account.apply(alone);
  assert.match(plan.warnings.join(), 'loses its permissions boundary');
  const [{ name: RoleName, boundary }] = rolesIn(account);
  assert.is(boundary, undefined);
  iam(account, 'PutRolePermissionsBoundary', { RoleName, PermissionsBoundary: ownPolicy('cap') });
  await account.apply(role({ statements: [] }));
  await account.apply(alone, { replace: [ROLE] });
  assert.is(rolesIn(account)[0].boundary, ownPolicy('cap'));
});

test("AWS's policies are found by name under any of its paths, and a missing one is refused", async () => {
  const account = await Account.running(role({ managedPolicies: ['AmazonEC2RoleforSSM', 'ViewOnlyAccess'] }));
  assert.equal(rolesIn(account)[0].managedPolicies.sort(), [
    awsPolicy('job-function/ViewOnlyAccess'),
    awsPolicy('service-role/AmazonEC2RoleforSSM'),
  ]);
  account.sandbox.hooks.removePolicy('Typo');
  assert.match(await account.refusal(role({ managedPolicies: ['Typo'] })), /stack.yaml:\d+.*AWS has no policy "Typo"/);
  assert.match(await account.refusal(role({ permissionsBoundary: ownPolicy('Typo') })), 'There is no policy arn:');
});

for (const [spec, words] of [
  [{ statements: [{ actions: 'GetObject', resources: '*' }] }, 'an action such as s3:GetObject'],
  [{ statements: [{ actions: 's3:*', resources: 'assets/*' }] }, 'an ARN such as'],
  [{ statements: [{ ...readAssets, conditions: { StringEqual: { 'aws:x': 'y' } } }] }, 'Did you mean "StringEquals"'],
  [{ statements: [{ ...readAssets, conditions: { Bool: { SecureTransport: true } } }] }, 'names no service'],
  [{ statements: [{ actions: 's3:*', resources: `arn:aws:s3:::${'x'.repeat(10_240)}` }] }, 'IAM allows a role 10240'],
  [{ lifecycle: { adopt: '*' } }, 'neither the name nor the ARN'],
  [{ tags: { team: 'a', Team: 'b' } }, 'ignores the case'],
  [{ tags: { team: 'a, b' } }, 'cannot carry the tag'],
]) {
  test(`validate refuses a role with "${words}"`, async () => {
    assert.match((await refusalOf(() => role(spec).load())).join('\n'), words);
  });
}

test('a machine names a Role of its own stack, and not beside a profile', async () => {
  const refusal = async (spec) => (await refusalOf(() => withInstance.with('Instance/app', spec).load())).join('\n');
  assert.match(await refusal({ role: 'ap' }), 'Did you mean "app"');
  assert.match(await refusal({ role: 'arn:aws:iam::123456789012:role/app' }), 'give its instanceProfile');
  assert.match(await refusal({ instanceProfile: 'app' }), 'Remove role or instanceProfile');
});

test("a stranger's role or profile of the same name is refused, in any case and under any path", async () => {
  const account = new Account();
  roleByHand(account, 'Web', { Path: '/team/' });
  iam(account, 'CreateInstanceProfile', { InstanceProfileName: 'worker' });
  assert.match(await account.refusal(role({ awsName: 'web' })), /taken by arn:.*role\/team\/Web.*lifecycle.adopt/s);
  assert.match(await account.refusal(role({ awsName: 'worker' })), "instance-profile/worker is someone else's");
});

test('an adopted role is found again outside the path, with no adopt line, no note or no document', async () => {
  const account = new Account();
  const before = account.sandbox.inventory();
  const adopt = roleByHand(account, 'legacy', { Path: '/team/' });
  const adopting = role({ lifecycle: { adopt: 'legacy' } });
  assert.equal(changesOf((await account.apply(adopting)).plan), ['update Stack/shop', `adopt ${ROLE}`]);
  const { steps, warnings } = await account.plan(alone);
  assert.equal(steps, []);
  assert.match(warnings.join(), `give it lifecycle.adopt: ${adopt}`);
  account.sandbox.call('ec2', 'DeleteLaunchTemplate', { LaunchTemplateName: 'trueup-uses-shop' });
  assert.equal(changesOf((await account.apply(adopting)).plan), ['update Stack/shop']);
  await account.apply(none);
  assert.equal(account.sandbox.inventory(), before);
});

test('the same stack in another region has roles of its own, and cannot take these', async () => {
  const east = await Account.running(alone);
  const west = new Account(new Sandbox({ region: 'us-west-2' }));
  const { roles, instanceProfiles } = structuredClone(east.sandbox.state);
  Object.assign(west.sandbox.state, { roles, instanceProfiles, idCounter: 1000 });
  const there = alone.with('Stack', { region: 'us-west-2' });
  const taking = there.with(ROLE, { lifecycle: { adopt: rolesIn(east)[0].arn } });
  assert.match(await west.refusal(taking), 'belongs to the stack "shop@us-east-1"');
  await west.apply(there);
  assert.is(rolesIn(west).length, 2);
  await west.destroy(there);
  assert.equal(rolesIn(west), rolesIn(east));
});

test('a renamed stack keeps its role, and a retained role keeps its profile', async () => {
  const account = await Account.running(alone);
  const [{ arn }] = rolesIn(account);
  const renamed = named('store', { renamedFrom: 'shop' }).with(ROLE, { lifecycle: { onRemove: 'retain' } });
  assert.equal(iamWritesOf(await account.apply(renamed)), ['TagRole']);
  assert.is(await account.idOf(named('store'), ROLE), arn);
  assert.equal(iamWritesOf(await account.destroy(renamed)), ['UntagRole']);
  assert.equal([rolesIn(account)[0].tags, profilesIn(account).length], [{}, 1]);
});

test("the role of someone else's that was put into the profile by hand is taken out, and stays", async () => {
  const account = await Account.running(alone);
  const [{ name }] = rolesIn(account);
  roleByHand(account, 'admin');
  iam(account, 'RemoveRoleFromInstanceProfile', { InstanceProfileName: name, RoleName: name });
  iam(account, 'AddRoleToInstanceProfile', { InstanceProfileName: name, RoleName: 'admin' });
  assert.match(linesOf((await account.apply(alone)).plan), 'instanceProfile holds admin → holds the role');
  assert.is(rolesIn(account).length, 2);
});

test('with the reply to each write lost once, and lagging reads, there is one of each and then none', async () => {
  const account = new Account(new Sandbox({ lagSeconds: 12, pageSize: 1 }));
  for (const name of [
    'CreateRole',
    'CreateInstanceProfile',
    'AddRoleToInstanceProfile',
    'DeleteRole',
    'DeleteRolePolicy',
  ])
    once(account, name, (proceed) => proceed().finally(() => Promise.reject(lostReply())));
  await account.apply(alone, { retries: true });
  assert.equal([rolesIn(account).length, profilesIn(account).length], [1, 1]);
  await account.apply(none, { retries: true });
  assert.equal([rolesIn(account), profilesIn(account)], [[], []]);
});

test('a snapshot plans a new statement and a removal as AWS would', async () => {
  const account = await Account.running(alone);
  const snapshot = JSON.parse(JSON.stringify(await takeSnapshot(await account.session(alone))));
  for (const stack of [role({ statements: [{ actions: 'sqs:*', resources: '*' }] }), none])
    assert.equal((await planOffline(stack.load(), snapshot, {})).plan, await account.plan(stack));
});

test.run();
