import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { foreignTemplate } from '../diff/kinds/pools/fixtures.js';
import { Account } from '../support/account.js';
import { Stack } from '../support/stack.js';
import { FEATURES } from './autoscaling.features.js';
import { assertCovered } from './coverage.js';

const test = suite('port: Auto Scaling');

const subnets = ['a', 'b'];
const machine = {
  image: { owner: 'amazon', name: 'al2023-ami-*-x86_64' },
  type: 't3.micro',
  securityGroups: 'members',
};
const small = { launchTemplate: 'plain', subnets, size: { min: 0, max: 1, initial: 1 } };
const hook = (name, on) => ({ name, on, timeout: 60, defaultResult: 'continue', metadata: `{"event":"${name}"}` });
const serviceRole =
  'arn:aws:iam::123456789012:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling_fleet';

const surroundings = Stack.named('fleet', { vpc: 'main', environments: { dev: {}, prod: {} } })
  .with('Vpc/main', { cidr: '10.0.0.0/16' })
  .with('Subnet/a', { cidr: '10.0.0.0/24', zone: 'us-east-1a' })
  .with('Subnet/b', { cidr: '10.0.1.0/24', zone: 'us-east-1b' })
  .with('SecurityGroup/members')
  .with('Role/members', { managedPolicies: 'AmazonSSMManagedInstanceCore', tags: { audited: 'yes' } })
  .with('TargetGroup/front', { protocol: 'http', port: 80 })
  .with('LoadBalancer/front', {
    type: 'application',
    scheme: 'internal',
    subnets,
    allowFrom: '10.0.0.0/8',
    listeners: [{ port: 80, forward: 'front' }],
  })
  .with('Alarm/busy', { of: 'AutoScalingGroup/full', metric: 'CPUUtilization', above: 60, period: 300, periods: 1 })
  .with('Alarm/errors', { of: 'LoadBalancer/front', metric: 'HTTPCode_ELB_5XX_Count', statistic: 'sum', above: 0 });

const fullTemplate = {
  ...machine,
  awsName: 'fleet-full',
  userData: '#!/bin/sh\necho ready\n',
  ebsOptimized: true,
  monitoring: true,
  role: 'members',
  disks: ['root', '/dev/sdf'].map((device) => ({ device, size: 25, type: 'gp2', encrypted: true })),
  capacityReservation: 'open',
  cpu: { cores: 1, threads: 1 },
  cpuCredits: 'standard',
  spot: true,
  autoRecovery: true,
  imds: { tokens: 'required', hopLimit: 8, tags: true },
  networkInterfaces: [{ description: 'service' }, { description: 'replication' }],
  launchTags: { instances: { part: 'machine' }, volumes: { part: 'disk' }, spotRequests: { part: 'bid' } },
};

const fullPool = {
  ...small,
  awsName: 'fleet-full',
  launchTemplate: 'full',
  tags: { Name: 'worker' },
  targetGroups: 'front',
  healthCheck: { type: 'ec2' },
  warmup: '5m',
  serviceRole,
  hooks: [hook('join', 'launch'), hook('leave', 'terminate')],
  maintenance: { minHealthyPercent: 100, maxHealthyPercent: 120 },
  rollout: {
    minHealthyPercent: 50,
    maxHealthyPercent: 100,
    checkpoints: [30, 60, 100],
    checkpointDelay: '10m',
    alsoReplace: ['protected', 'standby'],
    alarms: 'errors',
  },
  turndown: false,
  schedules: [
    { name: 'close', cron: '0 19 * * 1-5', timeZone: 'Europe/Lisbon', min: 0, max: 0, size: 0 },
    { name: 'open', cron: '0 6 * * 1-5', min: 0, max: 1, size: 1 },
    { name: 'holiday', start: '2099-12-24T12:00:00Z', end: '2099-12-27T06:00:00Z', min: 0, max: 0, size: 0 },
  ],
  scaling: {
    metric: [
      { name: 'cpu', metric: 'cpu', target: 45, warmup: '15m' },
      { name: 'requests', metric: 'requests', target: 600, warmup: '2m' },
    ],
    predictive: { target: 35, lead: 30, maxBuffer: 10 },
    steps: { alarm: 'busy', resizeTo: [0, 15].map((past, index) => ({ past, amount: index + 1 })), warmup: '2m' },
  },
};

const math = [
  { id: 'jobs', namespace: 'AWS/SQS', metric: 'ApproximateNumberOfMessagesVisible', dimensions: { QueueName: 'jobs' } },
  { id: 'members', namespace: 'AWS/AutoScaling', metric: 'GroupInServiceInstances', ofPool: true },
  { id: 'backlog', expression: 'jobs / members', label: 'Jobs for each member' },
];

const general = {
  vcpus: { min: 2, max: 8 },
  memory: { min: 4096 },
  memoryPerVcpu: { min: 2, max: 8 },
  cpuMakers: 'amd',
  generations: 'current',
  except: 't*',
  burstable: 'excluded',
  localStorageTypes: 'ssd',
  ebsBandwidth: { min: 500 },
  networkInterfaces: { min: 1, max: 8 },
  spotOfOnDemand: 50,
};

const accelerated = {
  vcpus: { min: 4 },
  memory: { min: 16_384 },
  accelerators: { min: 1, max: 4 },
  acceleratorTypes: 'gpu',
  acceleratorMakers: 'nvidia',
  acceleratorNames: ['t4', 'a100'],
  acceleratorMemory: { min: 8192 },
  bareMetal: 'excluded',
};

function port(reservation) {
  const { documents } = surroundings
    .with('LaunchTemplate/full', fullTemplate)
    .with('LaunchTemplate/plain', { ...machine, instanceProfile: 'operations' })
    .with('LaunchTemplate/unused', machine)
    .with('LaunchTemplate/reserved', { ...machine, capacityReservation: reservation })
    .with('LaunchTemplate/fabric', { ...machine, type: 'c5n.9xlarge', networkInterfaces: [{ type: 'efa' }] })
    .with('AutoScalingGroup/full', fullPool)
    .with('AutoScalingGroup/mixed', {
      ...small,
      size: { min: 0, max: 6, initial: 4 },
      capacityRebalance: true,
      mix: {
        types: [
          { type: 't3.large', weight: 2 },
          { type: 't3.medium', weight: 1 },
        ],
        spotPercent: 80,
        strategy: 'capacity-optimized',
      },
    })
    .with('AutoScalingGroup/warm', {
      ...small,
      launchTemplate: 'reserved',
      subnets: 'a',
      warmPool: { min: 1, max: 2, reuse: true },
    })
    .with('AutoScalingGroup/fabric', { ...small, launchTemplate: 'fabric' })
    .with('AutoScalingGroup/general', { ...small, sizeIn: 'vcpu', mix: { requirements: general } })
    .with('AutoScalingGroup/accelerated', { ...small, mix: { requirements: accelerated } })
    .with('AutoScalingGroup/queue', { ...small, metrics: true, scaling: { metric: { math, target: 50 } } })
    .with('AutoScalingGroup/borrowing', { ...small, launchTemplate: { tags: { shared: 'yes' } } });
  const metadata = { name: 'standby', environments: ['prod'] };
  return new Stack([...documents, { apiVersion: 'trueup/v1', kind: 'AutoScalingGroup', metadata, spec: small }]).in(
    'dev',
  );
}

test('applies, plans clean and is destroyed whole', async () => {
  const account = new Account();
  const { sandbox } = account;
  const { CapacityReservation } = sandbox.call('ec2', 'CreateCapacityReservation', {
    InstanceType: 't3.micro',
    InstancePlatform: 'Linux/UNIX',
    AvailabilityZone: 'us-east-1a',
    InstanceCount: 2,
  });
  const Resources = [foreignTemplate(account, 'shared', {})];
  sandbox.call('ec2', 'CreateTags', { Resources, Tags: [{ Key: 'shared', Value: 'yes' }] });
  const found = sandbox.inventory();
  const stack = port(CapacityReservation.CapacityReservationId);
  const { outcome } = await account.apply(stack);
  sandbox.advance(300);
  const pools = Object.values(sandbox.state.autoScalingGroups);
  const machines = pools.flatMap(({ members, warmMembers = [] }) => [...members, ...warmMembers]);
  assert.equal([pools.length, machines.length, outcome.warnings], [8, 10, []]);
  await account.destroy(stack);
  assert.equal(sandbox.inventory(), found);
});

test('gives every feature that it claims', () => assertCovered(FEATURES, port('cr-1')));

test.run();
