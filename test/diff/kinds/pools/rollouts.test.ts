import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { changesOf } from '../../../support/account.js';
import { sampleOf } from '../../../support/sample.js';
import {
  addVersion,
  bare,
  byHand,
  IMAGE,
  machinesIn,
  newImage,
  POOL,
  pinnedIn,
  poolIn,
  refreshCallsIn,
  running,
  scaleTo,
  served,
  sizeIn,
  TEMPLATE,
  templateIn,
  versionsIn,
} from './fixtures.js';

const test = suite('pools: rollouts');

const larger = (stack, type = 't3.large') => stack.with(TEMPLATE, { type });

test('a new image reaches every member of a pool that was scaled to 9, which stays at 9 and shows progress', async () => {
  const account = await running(served);
  scaleTo(account, 9);
  const details = [];
  await account.apply(served.with(TEMPLATE, { image: newImage(account) }), {
    onProgress: ({ detail }) => details.push(detail),
  });
  assert.is(sizeIn(account), '2/12/9');
  assert.equal(versionsIn(account), Array(9).fill('2'));
  assert.ok(details.includes('it is 44% done'));
});

test('a version that fails its checks is rolled back, the next plan still shows it, and a third one cures it', async () => {
  const account = await running(served);
  const image = newImage(account);
  account.sandbox.hooks.failTargets({ imageId: image });
  const broken = served.with(TEMPLATE, { image });
  const { outcome, cut } = await account.attempt(broken);
  assert.match(outcome.failed[0].error, "fails its load balancer's health check");
  assert.is(cut.size, 0);
  assert.equal([pinnedIn(account), ...versionsIn(account)], ['1', '1', '1']);
  assert.equal(changesOf(await account.plan(broken)), [`update ${POOL}`]);
  await account.apply(larger(served));
  assert.equal(versionsIn(account), ['3', '3']);
});

test('after a crash at any write, one version is added and one refresh is started', async () => {
  for (const account of sampleOf(await (await running(served)).crashesOf(larger(served)))) {
    await account.apply(larger(served));
    assert.equal([pinnedIn(account), ...versionsIn(account)], ['2', '2', '2']);
    assert.is(poolIn(account).refreshes.length, 1);
  }
});

test('with wait: false the apply ends at once, and a newer version cancels the obsolete rollout', async () => {
  const hasty = bare.with(POOL, { rollout: { wait: false } });
  const account = await running(bare);
  await account.apply(larger(hasty));
  assert.ok(versionsIn(account).includes('1'));
  const { calls } = await account.apply(larger(hasty, 't3.xlarge'));
  assert.ok(calls.includes('autoscaling:CancelInstanceRefresh'));
  account.sandbox.advance(900);
  assert.equal([pinnedIn(account), ...versionsIn(account)], ['3', '3', '3']);
});

test('rollout: false moves the group and leaves its members, until rollouts are allowed again', async () => {
  const account = await running(bare);
  await account.apply(larger(bare).with(POOL, { rollout: false }));
  assert.equal([pinnedIn(account), ...versionsIn(account)], ['2', '1', '1']);
  assert.equal(refreshCallsIn(account), []);
  await account.apply(larger(bare));
  assert.equal(versionsIn(account), ['2', '2']);
});

test('where no member differs there is no refresh call, not even a read', async () => {
  const account = await running(bare);
  byHand(account, 'UpdateAutoScalingGroup', {
    LaunchTemplate: { LaunchTemplateId: templateIn(account).LaunchTemplateId, Version: '$Latest' },
  });
  await account.apply(bare);
  assert.is(pinnedIn(account), '1');
  await account.apply(bare.with(POOL, { mix: { types: ['t3.micro', 't3a.micro'], spotPercent: 50 } }));
  await account.apply(bare.with(POOL, { size: 0 }), { allow: ['downtime'] });
  account.sandbox.advance(120);
  await account.apply(larger(bare).with(POOL, { size: 2 }));
  account.sandbox.advance(120);
  assert.equal(versionsIn(account), ['2', '2']);
  assert.equal(refreshCallsIn(account), []);
});

test('members that are all about to go are not replaced first', async () => {
  const account = await running(bare);
  await account.apply(larger(bare).with(POOL, { size: 0 }), { allow: ['downtime'] });
  assert.equal([pinnedIn(account), refreshCallsIn(account)], ['2', ['DescribeInstanceRefreshes']]);
});

test('a group that follows $Latest is pinned before a version is added, so that a bad one rolls back', async () => {
  const account = await running(served);
  byHand(account, 'UpdateAutoScalingGroup', {
    LaunchTemplate: { LaunchTemplateId: templateIn(account).LaunchTemplateId, Version: '$Latest' },
  });
  const image = newImage(account);
  account.sandbox.hooks.failTargets({ imageId: image });
  const { calls } = await account.attempt(served.with(TEMPLATE, { image }));
  assert.equal(calls.slice(0, 2), ['autoscaling:UpdateAutoScalingGroup', 'ec2:CreateLaunchTemplateVersion']);
  assert.equal([pinnedIn(account), ...versionsIn(account)], ['1', '1', '1']);
});

test('of 250 versions the pinned one is found, and exactly one is added', async () => {
  const account = await running(bare);
  for (let version = 2; version <= 250; version++) addVersion(account, { ImageId: IMAGE });
  const { LaunchTemplateId } = templateIn(account);
  byHand(account, 'UpdateAutoScalingGroup', { LaunchTemplate: { LaunchTemplateId, Version: '3' } });
  const { plan } = await account.apply(bare.with(TEMPLATE, { image: newImage(account) }));
  assert.is(plan.changes.at(-1).fields[0].before, `${TEMPLATE}, version 3`);
  assert.equal([templateIn(account).LatestVersionNumber, pinnedIn(account)], [251, '251']);
});

test('a new version keeps what the machine fields cannot say, and drops what the manifest drops', async () => {
  const template = bare.without(POOL);
  const account = await running(template);
  const extras = { EbsOptimized: true, BlockDeviceMappings: [{ DeviceName: '/dev/sdb', VirtualName: 'ephemeral0' }] };
  addVersion(account, { ...extras, KeyName: 'old', MetadataOptions: { HttpEndpoint: 'disabled' } });
  const { writes } = await account.apply(larger(template));
  const { EbsOptimized, BlockDeviceMappings, MetadataOptions, KeyName } = writes[0].input.LaunchTemplateData;
  assert.equal({ EbsOptimized, BlockDeviceMappings }, extras);
  assert.equal(
    [MetadataOptions.HttpEndpoint, MetadataOptions.HttpTokens, KeyName],
    ['disabled', 'required', undefined],
  );
});

test('a group that cannot fill is cured by a rollout', async () => {
  const account = await running(bare);
  const profiled = bare.with(TEMPLATE, { instanceProfile: 'lost' });
  await account.apply(profiled);
  account.sandbox.hooks.setInstanceProfile('lost', 'never');
  scaleTo(account, 3);
  assert.is(machinesIn(account).length, 2);
  await account.apply(bare);
  assert.equal(versionsIn(account), ['3', '3', '3']);
});

test('a protected member, which would stall a rollout, is named in the plan', async () => {
  const account = await running(bare);
  const [{ id }] = machinesIn(account);
  byHand(account, 'SetInstanceProtection', { InstanceIds: [id], ProtectedFromScaleIn: true });
  assert.match((await account.plan(larger(bare))).warnings[0], id);
});

for (const rollout of [{}, { wait: false }]) {
  test(`another security group is opened, rolled out to, and the old one deleted: ${JSON.stringify(rollout)}`, async () => {
    const swapped = served
      .without('SecurityGroup/web')
      .with('SecurityGroup/next')
      .with(TEMPLATE, { securityGroups: 'next' })
      .with(POOL, { rollout });
    const account = await running(served);
    await account.apply(swapped);
    assert.equal(versionsIn(account), ['2', '2']);
  });
}

const moved = bare
  .without('Subnet/b')
  .with('Subnet/c', { cidr: '10.0.2.0/24', zone: 'us-east-1b' })
  .with(POOL, { subnets: ['a', 'c'] });

test('members leave a subnet before it is deleted, whenever the run is stopped', async () => {
  const crashes = await (await running(bare)).crashesOf(moved);
  const later = [40, 70, 100].map((seconds) => {
    const account = crashes.at(-2).copy();
    account.sandbox.advance(seconds);
    return account;
  });
  for (const account of [...sampleOf(crashes), ...later]) {
    await account.apply(moved);
    assert.is(Object.keys(account.sandbox.state.subnets).length, 2);
    assert.is(sizeIn(account), '2/12/2');
  }
});

test('a pool that grows from nothing launches in its new subnets, and a replaced subnet is rolled out of', async () => {
  const account = await running(bare.with(POOL, { size: 0 }));
  const { writes } = await account.apply(moved);
  const updates = writes.filter(({ action }) => action === 'UpdateAutoScalingGroup');
  assert.equal(
    updates.map(({ input }) => input.MinSize),
    [undefined, 2],
  );
  account.sandbox.advance(120);
  await account.apply(moved.with('Subnet/c', { cidr: '10.0.3.0/24' }));
  assert.equal([machinesIn(account).length, poolIn(account).refreshes.length], [2, 1]);
});

test('with no rollout, a subnet that has members cannot go', async () => {
  assert.match(await (await running(bare)).refusal(moved.with(POOL, { rollout: false })), 'still has 1 member');
});

test.run();
