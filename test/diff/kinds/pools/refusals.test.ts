import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { addVersion, bare, byHand, foreignTemplate, POOL, poolIn, running, served, TEMPLATE } from './fixtures.js';

const test = suite('pools: what AWS would refuse');

const larger = (stack) => stack.with(TEMPLATE, { type: 't3.large' });
const launching = (data) => (account) => bare.with(POOL, { launchTemplate: foreignTemplate(account, 'theirs', data) });

/** Changes the pool in AWS, and gives the stack. */
const after = (action, input, stack) => (account) => {
  byHand(account, action, input);
  return stack;
};

const mixing = (Overrides, mix, settings?) => (account) => {
  const { LaunchTemplateId } = poolIn(account).source.LaunchTemplate;
  const LaunchTemplate = { LaunchTemplateSpecification: { LaunchTemplateId, Version: '1' }, Overrides };
  byHand(account, 'UpdateAutoScalingGroup', { MixedInstancesPolicy: { LaunchTemplate }, ...settings });
  return bare.with(POOL, { mix });
};

const byRequirements = [{ InstanceRequirements: { VCpuCount: { Min: 2 }, MemoryMiB: { Min: 1024 } } }];

const REFUSALS = {
  'an image that is not there': [() => bare.with(TEMPLATE, { image: 'ami-0123' }), 'There is no image ami-0123'],
  'a type of another architecture than the image': [() => bare.with(TEMPLATE, { type: 't4g.small' }), 'is arm64'],
  'such a type in a mix': [() => bare.with(POOL, { mix: { types: ['t3.micro', 't4g.small'] } }), 'is arm64'],
  "a type that none of the pool's zones has": [
    ({ sandbox }) => {
      for (const zone of ['us-east-1a', 'us-east-1b']) sandbox.hooks.withdrawType('t3.large', zone);
      return larger(bare);
    },
    'does not offer t3.large',
  ],
  "a key pair that is gone from someone else's template": [
    (account) => {
      account.sandbox.hooks.removeKeyPair('old');
      return launching({ KeyName: 'old' })(account);
    },
    'no key pair "old"',
  ],
  'a template with no image': [launching({ ImageId: undefined }), 'has no image'],
  'a template with no type': [launching({ InstanceType: undefined }), 'has no instance type'],
  'a template with groups by name': [launching({ SecurityGroups: ['web'] }), 'security groups given by name'],
  'a template with a group that is gone': [launching({ SecurityGroupIds: ['sg-0123456789abcdef0'] }), 'which is gone'],
  'a template with a fixed address': [
    launching({ NetworkInterfaces: [{ DeviceIndex: 0, PrivateIpAddress: '10.0.0.9' }] }),
    'a fixed private address',
  ],
  'a template with a persistent spot request': [
    launching({ InstanceMarketOptions: { MarketType: 'spot', SpotOptions: { SpotInstanceType: 'persistent' } } }),
    'a persistent spot request',
  ],
  "a mix over someone else's spot template": [
    (account) => launching({ InstanceMarketOptions: { MarketType: 'spot' } })(account).with(POOL, { mix: {} }),
    'no mix with a template that asks for spot',
  ],
  'a security group of another VPC': [
    () =>
      bare
        .with('Vpc/far', { cidr: '10.9.0.0/16' })
        .with('SecurityGroup/far', { vpc: 'far' })
        .with(TEMPLATE, { securityGroups: 'far' }),
    'SecurityGroup/far is not in Vpc/main',
  ],
  'a public address beside a second interface': [
    (account) => {
      addVersion(account, { NetworkInterfaces: [{ DeviceIndex: 1 }] });
      return bare.with(TEMPLATE, { publicIp: true });
    },
    'several network interfaces',
  ],
  "tags in the metadata, beside someone else's tag that it cannot hold": [
    (account) => {
      const tag = { ResourceId: poolIn(account).name, ResourceType: 'auto-scaling-group', Key: 'k8s.io/role' };
      account.sandbox.call('autoscaling', 'CreateOrUpdateTags', { Tags: [{ ...tag, PropagateAtLaunch: true }] });
      return bare.with(TEMPLATE, { imds: { tags: true } });
    },
    'cannot hold the key "k8s.io/role"',
  ],
  'spot beside a warm pool': [after('PutWarmPool', {}, bare.with(POOL, { mix: { spotPercent: 50 } })), 'warm pool'],
  'a rollout while launches are suspended': [
    after('SuspendProcesses', { ScalingProcesses: ['Launch', 'AZRebalance'] }, larger(bare)),
    'suspended on this group: Launch.',
  ],
  'deleting a group with deletion protection': [
    after(
      'UpdateAutoScalingGroup',
      { DeletionProtection: 'prevent-force-deletion' },
      bare.with(POOL, { awsName: 'b' }),
    ),
    'deletion protection is prevent-force-deletion',
  ],
  'a second policy on one metric': [
    after(
      'PutScalingPolicy',
      {
        PolicyName: 'theirs',
        PolicyType: 'TargetTrackingScaling',
        TargetTrackingConfiguration: {
          PredefinedMetricSpecification: { PredefinedMetricType: 'ASGAverageCPUUtilization' },
          TargetValue: 40,
        },
      },
      bare.with(POOL, { scaling: { cpu: 50 } }),
    ),
    'The policy theirs already tracks',
  ],
  'a second scheduled action at one moment': [
    after(
      'PutScheduledUpdateGroupAction',
      { ScheduledActionName: 'night', Recurrence: '0 20 * * *', MinSize: 1 },
      bare.with(POOL, { turndown: { down: '0 20 * * *' } }),
    ),
    'The scheduled action night runs at the same moment',
  ],
  'a type with no weight among weighted ones': [
    mixing([{ InstanceType: 't3.micro', WeightedCapacity: '1' }], { types: ['t3.micro', 't3.large'] }),
    'there is none for t3.large',
  ],
  'priorities among types that requirements pick': [
    mixing(byRequirements, { strategy: 'capacity-optimized-prioritized' }),
    'no order to prioritize',
  ],
  'a list of types for a size in vCPUs': [
    mixing(byRequirements, { types: 't3.micro' }, { DesiredCapacityType: 'vcpu' }),
    'size is in vcpu',
  ],
  'a 51st target group': [
    () => {
      const names = Array.from({ length: 51 }, (_, index) => `group-${index}`);
      const declared = names.reduce(
        (stack, name) => stack.with(`TargetGroup/${name}`, { protocol: 'http', port: 80 }),
        bare,
      );
      return declared.with(POOL, { targetGroups: names });
    },
    'AWS allows a group 50 of these',
  ],
};

for (const [name, [edit, message]] of Object.entries(REFUSALS)) {
  test(`${name} is refused before any write`, async () => {
    const account = await running(bare);
    assert.match(await account.refusal(edit(account), { allow: ['downtime'] }), message);
  });
}

test('a rollout whose members would never join their load balancer is refused, unless there is to be none', async () => {
  const account = await running(served);
  byHand(account, 'SuspendProcesses', { ScalingProcesses: ['AddToLoadBalancer'] });
  assert.match(await account.refusal(larger(served)), 'AddToLoadBalancer');
  await account.apply(larger(served).with(POOL, { rollout: false }));
});

test('a type that a mix lists twice, and a 51st hook, are errors in the manifest', () => {
  const hooks = Array.from({ length: 51 }, (_, index) => ({ name: `hook-${index}`, on: 'launch' }));
  assert.throws(() => bare.with(POOL, { mix: { types: ['t3.micro', 't3.micro'] } }).load(), /listed twice/);
  assert.throws(() => bare.with(POOL, { hooks }).load(), /50 hooks/);
});

test.run();
