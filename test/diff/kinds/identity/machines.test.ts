import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { HAZARDS } from '../../../../src/model/plan.js';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { tracePaths } from '../../../../src/workflows/graph.js';
import { Account, changesOf } from '../../../support/account.js';
import { sampleOf } from '../../../support/sample.js';
import { firstService, network } from '../../../support/stack.js';
import {
  iam,
  iamWritesOf,
  machinesWithoutRole,
  profilesIn,
  ROLE,
  rolesIn,
  withInstance,
  withPool,
} from './fixtures.js';

const test = suite('the roles of machines');

const [INSTANCE, TEMPLATE, POOL] = ['Instance/app', 'LaunchTemplate/app', 'AutoScalingGroup/app'];

const started = new Map();

async function running(stack) {
  if (!started.has(stack)) started.set(stack, await Account.running(network, stack));
  return started.get(stack).copy();
}

/** Applies, and expects every machine to have its role after each call. */
async function applyWatching(account, stack, options = {}) {
  const deprived = new Set();
  const stop = account.sandbox.intercept(async (_, proceed) => {
    const reply = proceed();
    for (const id of machinesWithoutRole(account.sandbox)) deprived.add(id);
    return reply;
  });
  const applied = await account.apply(stack, { allow: HAZARDS, ...options });
  stop();
  assert.equal([...deprived], []);
  return applied;
}

const isBefore = ({ calls }, first, then) =>
  calls.lastIndexOf(first) >= 0 && calls.lastIndexOf(first) < calls.indexOf(then);

for (const [stack, launch] of [
  [withInstance, 'ec2:RunInstances'],
  [withPool, 'autoscaling:CreateAutoScalingGroup'],
]) {
  test(`${launch} follows all that the role needs, and waits until AWS knows the profile`, async () => {
    const applied = await (await running(network)).apply(stack);
    for (const call of ['AddRoleToInstanceProfile', 'AttachRolePolicy', 'PutRolePolicy'])
      assert.ok(isBefore(applied, `iam:${call}`, launch), call);
    assert.ok(applied.writes.some(({ service, action, error }) => `${service}:${action}` === launch && error));
    assert.match(renderPlanText(applied.plan), /role +Role\/app/);
  });

  for (const [doing, from, to, options] of [
    ['creation', network, stack],
    ['replacement of the role', stack, stack, { replace: [ROLE] }],
    ['removal', stack, network],
  ]) {
    test(`with ${launch}, a ${doing} that is killed at any call is finished, and no machine lacks its role`, async () => {
      const crashes = await (await running(from)).crashesOf(to, { allow: HAZARDS, ...options });
      assert.ok(crashes.length >= 6);
      for (const { sandbox } of crashes) assert.equal(machinesWithoutRole(sandbox), []);
      for (const account of sampleOf(crashes)) {
        await applyWatching(account, to);
        const count = Number(to === stack);
        assert.equal([rolesIn(account).length, profilesIn(account).length], [count, count]);
      }
    });
  }
}

test('a profile that lacks its role gets it back, before any machine launches', async () => {
  const crashes = await (await running(network)).crashesOf(withPool);
  const account = crashes.find((one) => profilesIn(one).length > 0);
  const [{ id, name }] = profilesIn(account);
  async function mend(stack, launch) {
    const applied = await account.apply(stack);
    assert.match(renderPlanText(applied.plan), /instanceProfile +lacks the role → holds the role/);
    assert.ok(isBefore(applied, 'iam:AddRoleToInstanceProfile', launch));
    assert.equal(
      profilesIn(account).map((one) => [one.id, one.role]),
      [[id, name]],
    );
    const { steps } = applied.plan;
    const callsBefore = ({ after }) => after.flatMap((one) => [steps[one - 1].call, ...callsBefore(steps[one - 1])]);
    assert.ok(callsBefore(steps.find(({ call }) => call === launch)).includes('iam:AddRoleToInstanceProfile'));
  }
  await mend(withPool, 'autoscaling:CreateAutoScalingGroup');
  iam(account, 'RemoveRoleFromInstanceProfile', { InstanceProfileName: name, RoleName: name });
  await mend(withPool.with(POOL, { size: 3 }), 'autoscaling:UpdateAutoScalingGroup');
});

test('an instance is bound again to a profile that was deleted by hand, also after a kill', async () => {
  const account = await running(withInstance);
  const [{ name }] = rolesIn(account);
  iam(account, 'RemoveRoleFromInstanceProfile', { InstanceProfileName: name, RoleName: name });
  iam(account, 'DeleteInstanceProfile', { InstanceProfileName: name });
  for (const crashed of sampleOf(await account.crashesOf(withInstance))) {
    await crashed.apply(withInstance);
    assert.equal(machinesWithoutRole(crashed.sandbox), []);
  }
});

test("a change of a role's policies touches no machine", async () => {
  const { plan } = await (await running(withPool)).apply(withPool.with(ROLE, { statements: [] }));
  assert.equal(changesOf(plan), [`update ${ROLE}`]);
});

for (const spec of [{ role: 'other' }, { role: 'other', state: 'stopped' }, { instanceProfile: 'theirs' }, {}]) {
  test(`an instance changes in place to ${JSON.stringify(spec)}, and then the old role goes`, async () => {
    const account = await running(withInstance);
    const stack = withInstance
      .without(ROLE)
      .with('Role/other')
      .with(INSTANCE, { role: undefined, ...spec });
    const { calls } = await applyWatching(account, stack);
    assert.not(calls.includes('ec2:RunInstances'));
    assert.is(rolesIn(account).length, 1);
  });
}

test("an instance takes its template's role, unless it has a profile of its own", async () => {
  const account = await running(withPool);
  const stack = withPool.with(INSTANCE, { launchTemplate: 'app', subnet: 'public-a' });
  const profile = async () => account.sandbox.state.instances[await account.idOf(stack, INSTANCE)].profile.arn;
  await account.apply(stack);
  assert.is(await profile(), profilesIn(account)[0].arn);
  await account.apply(stack.with(INSTANCE, { instanceProfile: 'theirs' }));
  assert.match(await profile(), /\/theirs$/);
});

test("naming the role's profile in its place changes nothing, and keeps the role from going", async () => {
  const account = await running(withInstance);
  const byName = withInstance.with(INSTANCE, { role: undefined, instanceProfile: rolesIn(account)[0].name });
  assert.equal((await account.plan(byName)).steps, []);
  assert.match(await account.refusal(byName.without(ROLE)), `still used by ${INSTANCE}`);
  await account.apply(byName.with(ROLE, { lifecycle: { onRemove: 'retain' } }));
  assert.equal(iamWritesOf(await applyWatching(account, byName.without(ROLE))), ['UntagRole']);
});

const roleless = withPool.without(ROLE).with(TEMPLATE, { role: undefined });

test("a role outlasts a pool's old members, also where the apply would not wait for the rollout", async () => {
  const account = await running(withPool);
  await applyWatching(account, roleless.with(POOL, { rollout: { warmup: 10, wait: false } }));
  assert.equal(rolesIn(account), []);
});

test('with no rollout the members keep their role from going, until the pool is emptied', async () => {
  const account = await running(withPool);
  const frozen = roleless.with(POOL, { rollout: false });
  assert.match(await account.refusal(frozen), `still used by ${POOL}`);
  await applyWatching(account, frozen.with(POOL, { size: 0 }));
  assert.equal(rolesIn(account), []);
});

test("a stranger's instance, empty pool or profile keeps a role from going", async () => {
  const account = await running(withInstance);
  const { sandbox } = account;
  const [{ name }] = rolesIn(account);
  const SubnetId = await account.idOf(withInstance, 'Subnet/public-a');
  const data = { ImageId: 'ami-12c6146b', InstanceType: 't3.micro', IamInstanceProfile: { Name: name } };
  const [{ InstanceId }] = sandbox.call('ec2', 'RunInstances', {
    ...data,
    SubnetId,
    MinCount: 1,
    MaxCount: 1,
  }).Instances;
  sandbox.call('ec2', 'CreateLaunchTemplate', { LaunchTemplateName: 'theirs', LaunchTemplateData: data });
  const pool = { AutoScalingGroupName: 'nightly', LaunchTemplate: { LaunchTemplateName: 'theirs' } };
  sandbox.call('autoscaling', 'CreateAutoScalingGroup', {
    ...pool,
    VPCZoneIdentifier: SubnetId,
    MinSize: 0,
    MaxSize: 1,
  });
  iam(account, 'CreateInstanceProfile', { InstanceProfileName: 'second' });
  iam(account, 'AddRoleToInstanceProfile', { InstanceProfileName: 'second', RoleName: name });
  const refusal = await account.refusal(network, { allow: HAZARDS });
  assert.match(refusal, `still used by Auto Scaling group nightly, instance ${InstanceId}, instance profile arn:`);
});

test('a role that machines use cannot be replaced under its fixed name', async () => {
  const fixed = withInstance.with(ROLE, { awsName: 'app' });
  const account = await running(withInstance);
  await applyWatching(account, fixed);
  assert.match(await account.refusal(fixed, { replace: [ROLE] }), 'It needs the name "app"');
});

test('graph names the role of each machine that serves', () => {
  const stack = firstService
    .with(ROLE)
    .with(TEMPLATE, withPool.spec(TEMPLATE))
    .with(POOL, { ...withPool.spec(POOL), targetGroups: 'web' })
    .with('Instance/web-a', { role: 'app' });
  const named = tracePaths(stack.load().desired).nodes.filter(({ lines }) => lines.includes(ROLE));
  assert.equal(named.map(({ id }) => id).sort(), [POOL, 'Instance/web-a']);
});

test.run();
