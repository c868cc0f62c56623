import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Account, changesOf } from '../../../support/account.js';
import { sampleOf } from '../../../support/sample.js';
import {
  bare,
  byHand,
  IMAGE,
  machinesIn,
  POOL,
  poolIn,
  poolsAt,
  running,
  scaleTo,
  served,
  sizeIn,
  TEMPLATE,
  versionsIn,
} from './fixtures.js';

const test = suite('pools: groups');

const network = bare.without(POOL, TEMPLATE);
const hook = { name: 'warm', on: 'launch', timeout: 60, defaultResult: 'continue' };

test('a launch hook is there before the first launch, whenever the run is stopped', async () => {
  const hooked = bare.with(POOL, { size: 3, hooks: [hook] });
  for (const account of await (await running(network)).crashesOf(hooked)) {
    for (const { hooks } of poolsAt(account)) assert.equal(Object.keys(hooks), ['warm']);
    await account.apply(hooked);
    assert.equal([poolsAt(account).length, sizeIn(account)], [1, '3/3/3']);
  }
});

test("hooks and policies come and go, whenever the run is stopped, and other people's stay", async () => {
  const start = await running(bare);
  byHand(start, 'PutLifecycleHook', {
    LifecycleHookName: 'theirs',
    LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING',
  });
  byHand(start, 'PutScalingPolicy', {
    PolicyName: 'theirs',
    PolicyType: 'TargetTrackingScaling',
    TargetTrackingConfiguration: {
      PredefinedMetricSpecification: { PredefinedMetricType: 'ASGAverageNetworkIn' },
      TargetValue: 9,
    },
  });
  const equipped = bare.with(POOL, { hooks: [hook], scaling: { cpu: 50 } });
  const crashes = await start.crashesOf(equipped);
  for (const account of [...sampleOf(crashes), ...sampleOf(await crashes.at(-1).crashesOf(bare))]) {
    await account.apply(bare);
    const { hooks, policies } = poolIn(account);
    assert.equal([Object.keys(hooks), Object.keys(policies)], [['theirs'], ['theirs']]);
  }
});

test("a range leaves the autoscaler's size alone, and a fixed size does not", async () => {
  const account = await running(bare);
  scaleTo(account, 9);
  const { writes } = await account.apply(bare.with(POOL, { size: { min: 1, max: 20, initial: 3 } }));
  assert.equal([writes[0].input.DesiredCapacity, sizeIn(account)], [undefined, '1/20/9']);
  await account.apply(bare.with(POOL, { size: 4 }));
  assert.is(sizeIn(account), '4/4/4');
});

test('a mix of spot and on-demand is made, changed and removed', async () => {
  const mix = { types: ['m5.large', 'm5a.large'], onDemandBase: 1, spotPercent: 100 };
  const account = await running(bare.with(POOL, { size: 3, mix, capacityRebalance: true }));
  assert.is(machinesIn(account).filter(({ spotRequestId }) => spotRequestId).length, 2);
  await account.apply(bare.with(POOL, { size: 3, mix: { ...mix, types: 'c5.large' } }));
  assert.equal(
    machinesIn(account).map(({ type }) => type),
    Array(3).fill('c5.large'),
  );
  await account.apply(bare.with(POOL, { size: 3 }));
  assert.equal(
    machinesIn(account).map(({ type }) => type),
    Array(3).fill('t3.micro'),
  );
});

test("the user's tags reach members at their launch, the plan says so, and trueup's own never do", async () => {
  const account = await running(bare);
  const { plan } = await account.apply(bare.with(POOL, { tags: { team: 'web' } }));
  assert.match(plan.warnings[0], 'launched from now on');
  scaleTo(account, 3);
  const { tags } = machinesIn(account).at(-1);
  assert.equal([tags.team, tags['trueup:stack']], ['web', undefined]);
});

test('a tag that instance metadata cannot hold is refused, since no member would launch', async () => {
  const stack = bare.with(TEMPLATE, { imds: { tags: true } }).with(POOL, { tags: { 'a/b': 'c' } });
  assert.match(await (await running(bare)).refusal(stack), '"a/b"');
});

test('protected members are named, and go with their group in one apply', async () => {
  const account = await running(served);
  const InstanceIds = machinesIn(account).map(({ id }) => id);
  byHand(account, 'SetInstanceProtection', { InstanceIds, ProtectedFromScaleIn: true });
  const without = served.without(POOL);
  assert.match(await account.refusal(without), 'downtime');
  const { plan } = await account.apply(without, { allow: ['downtime'] });
  const { reasons } = plan.changes.find(({ address }) => address === POOL);
  for (const id of InstanceIds) assert.match(reasons.downtime, id);
  assert.equal(poolsAt(account), []);
});

test('a destroy can be stopped at any write', async () => {
  for (const account of sampleOf(
    await (await running(served)).crashesOf(served, {
      destroy: true,
      allow: ['downtime', 'address-change', 'data-loss'],
    }),
  )) {
    await account.destroy(served);
    assert.equal(account.sandbox.inventory(), new Account().sandbox.inventory());
  }
});

test('a pool is made and rolled out while reads lag and AWS throttles', async () => {
  const account = await running(network);
  Object.assign(account.sandbox.options, { lagSeconds: 20, throttle: true, pageSize: 5 });
  await account.apply(served, { retries: true });
  await account.apply(served.with(TEMPLATE, { type: 't3.large' }), { retries: true });
  assert.equal(versionsIn(account), ['2', '2']);
});

test('an adopted group moves from its launch configuration to a template that copies it', async () => {
  const account = await running(network);
  const [subnet, group] = await Promise.all(['Subnet/a', 'SecurityGroup/web'].map((one) => account.idOf(network, one)));
  const UserData = Buffer.from('#!/bin/sh\n').toString('base64');
  const LaunchConfigurationName = 'legacy';
  account.sandbox.call('autoscaling', 'CreateLaunchConfiguration', {
    LaunchConfigurationName,
    ImageId: IMAGE,
    InstanceType: 'c5.large',
    SecurityGroups: [group],
    KeyName: 'ops',
    IamInstanceProfile: 'app',
    UserData,
  });
  account.sandbox.call('autoscaling', 'CreateAutoScalingGroup', {
    AutoScalingGroupName: 'legacy',
    LaunchConfigurationName,
    MinSize: 2,
    MaxSize: 12,
    DesiredCapacity: 3,
    VPCZoneIdentifier: subnet,
  });
  account.sandbox.advance(120);
  const adopting = network
    .with(TEMPLATE, { copyFrom: { autoScalingGroup: 'legacy' } })
    .with(POOL, { ...bare.spec(POOL), lifecycle: { adopt: 'legacy' } });
  for (const crashed of sampleOf(await account.copy().crashesOf(adopting))) await crashed.apply(adopting);
  const { plan, writes } = await account.apply(adopting);
  assert.equal(changesOf(plan), [`create ${TEMPLATE}`, `adopt ${POOL}`]);
  assert.equal(versionsIn(account), ['1', '1', '1']);
  const data = writes.find(({ action }) => action === 'CreateLaunchTemplate').input.LaunchTemplateData;
  assert.equal(
    [data.ImageId, data.InstanceType, data.SecurityGroupIds, data.KeyName, data.IamInstanceProfile.Name, data.UserData],
    [IMAGE, 'c5.large', [group], 'ops', 'app', UserData],
  );
});

test('a source that does not exist is refused by name', async () => {
  const account = await running(network);
  for (const from of ['autoScalingGroup', 'launchConfiguration', 'launchTemplate'])
    assert.match(await account.refusal(network.with(TEMPLATE, { copyFrom: { [from]: 'typo' } })), `no ${from} "typo"`);
});

test.run();
