/** What AWS answers in accounts that are new, locked down or slow, and what the run makes of it. */
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { policyFor } from '../../src/model/iam/policy.js';
import { awsError } from '../../src/sandbox/index.js';
import { allow, ec2, instancesIn, machine, running, single, site, volumesIn } from '../diff/kinds/machines/fixtures.js';
import { bare, POOL } from '../diff/kinds/pools/fixtures.js';
import { Account } from '../support/account.js';
import { denial, lostReply, once } from '../support/faults.js';
import { network, Stack } from '../support/stack.js';

const test = suite('calls that AWS refuses');

const retries = true;
const KEY = 'arn:aws:kms:us-east-1:123456789012:key/0b1c2d3e-0000-4000-8000-000000000001';

const errorsOf = ({ writes }, name) => writes.filter(({ action }) => action === name).map(({ error }) => error);

/** The one error of an apply that fails, and how long the apply took. */
async function failure(account, stack) {
  const start = account.sandbox.clock.now();
  const { outcome } = await account.attempt(stack, { retries, allow });
  assert.is(outcome.failed.length, 1);
  return { error: outcome.failed[0].error, seconds: (account.sandbox.clock.now() - start) / 1000 };
}

/** Refuses the action for this long from its first call. */
function refuseFor({ sandbox }, name, seconds, error) {
  let end: number;
  sandbox.intercept(({ action, input, at }, proceed) => {
    if (action !== name || input.DryRun) return proceed();
    end ??= at + seconds * 1000;
    return at < end ? Promise.reject(error) : proceed();
  });
}

test('a call on something new is retried while IAM does not know its tags', async () => {
  const account = new Account();
  refuseFor(account, 'ModifyVpcAttribute', 30, denial());
  await account.apply(network, { retries });
});

test('a call on something just adopted is retried while IAM does not know its tags', async () => {
  const account = new Account();
  const adopt = ec2(account, 'CreateVpc', { CidrBlock: '10.0.0.0/16' }).Vpc.VpcId;
  refuseFor(account, 'ModifyVpcAttribute', 30, denial());
  await account.apply(Stack.named('shop').with('Vpc/main', { cidr: '10.0.0.0/16', lifecycle: { adopt } }), { retries });
});

test('a denied call on something old fails at once, as a denial', async () => {
  const account = await running(network);
  account.sandbox.hooks.deny('ec2:ModifyVpcAttribute');
  const { error, seconds } = await failure(account, network.with('Vpc/main', { dnsHostnames: false }));
  assert.match(error, 'UnauthorizedOperation');
  assert.ok(seconds < 5);
});

test('an instance can be adopted and resized at once, though it has no owner tag when permissions are tried', async () => {
  const account = await running(site);
  const SubnetId = await account.idOf(site, 'Subnet/public-a');
  const launch = { ImageId: machine.image, InstanceType: 't3.micro', SubnetId, MinCount: 1, MaxCount: 1 };
  const adopt = ec2(account, 'RunInstances', launch).Instances[0].InstanceId;
  account.sandbox.advance(60);
  await account.apply(single.with('Instance/app', { type: 't3.small', lifecycle: { adopt } }), { allow });
  assert.equal(
    instancesIn(account).map(({ InstanceId, InstanceType }) => [InstanceId, InstanceType]),
    [[adopt, 't3.small']],
  );
});

test('deleting what someone else has just deleted is done, though IAM calls it forbidden', async () => {
  const stack = Stack.example('first-service');
  const account = await running(stack);
  account.sandbox.intercept(({ service, action, input }, proceed) => {
    const isDelete = /^Delete(Vpc|Subnet|RouteTable|InternetGateway|SecurityGroup|TargetGroup|LoadBalancer)$/.test(
      action,
    );
    if (isDelete) account.sandbox.call(service, action, input);
    return proceed();
  });
  const applied = await account.destroy(stack);
  assert.equal(
    ['DeleteVpc', 'DeleteTargetGroup'].map((name) => errorsOf(applied, name)),
    [['UnauthorizedOperation'], ['AccessDenied']],
  );
});

test('a denied delete of something that is there is a failure', async () => {
  const account = await running(network);
  account.sandbox.hooks.deny('ec2:DeleteSubnet');
  assert.match((await failure(account, network.without('Subnet/public-b'))).error, 'UnauthorizedOperation');
});

test('a launch waits some minutes for a new account to be verified, and then says what to wait for', async () => {
  const account = await running(site);
  account.sandbox.hooks.delayVerification(15 * 60);
  assert.match((await failure(account, single)).error, /PendingVerification.*again.*email/);
  await account.apply(single, { retries });
});

test('on the free plan, a type outside the free tier is answered with one inside', async () => {
  const account = await running(site);
  account.sandbox.hooks.useFreePlan();
  assert.match((await failure(account, single.with('Instance/app', { type: 'm5.large' }))).error, 't3.micro');
  await account.apply(single);
});

test('a route to a gateway whose attachment AWS does not know yet is retried', async () => {
  const account = new Account();
  const message = 'route table rtb-1 and network gateway igw-1 belong to different networks';
  refuseFor(account, 'CreateRoute', 40, awsError('ec2', 'InvalidParameterValue', message));
  await account.apply(network, { retries });
});

const encrypted = site.with('Volume/data', { size: 10, zone: 'us-east-1a', kmsKey: KEY });

test('a volume that vanishes under a disabled key fails within two minutes, and names the key as the cause', async () => {
  const account = await running(site);
  account.sandbox.hooks.disableKey(KEY);
  const { error, seconds } = await failure(account, encrypted);
  assert.match(error, 'KMS key');
  assert.ok(seconds < 120, String(seconds));
  await account.apply(encrypted.with('Volume/data', { kmsKey: 'alias/data' }));
  assert.is(volumesIn(account).length, 1);
});

test('a volume that vanishes before reads show it names the key when its time is up', async () => {
  const account = await running(site);
  account.sandbox.hooks.disableKey(KEY);
  account.sandbox.options.lagSeconds = 12;
  assert.match((await failure(account, encrypted)).error, /After .*KMS key/);
});

test('a new volume that one read misses is not taken for gone', async () => {
  const account = await running(site);
  once(account, 'CreateVolume', (proceed) => {
    once(account, 'DescribeVolumes', (read) => {
      once(account, 'DescribeVolumes', () => ({ Volumes: [] }));
      return read();
    });
    return proceed();
  });
  await account.apply(encrypted);
});

const fixed = single.with('Instance/app', { privateIp: '10.1.0.50' });

for (const shape of ['whole', 'bare']) {
  test(`the fixed address of an instance that shuts down ${shape} is taken once it is free`, async () => {
    const account = await running(fixed);
    if (shape === 'bare') account.sandbox.hooks.stripDyingInstances();
    ec2(account, 'TerminateInstances', { InstanceIds: [await account.idOf(fixed, 'Instance/app')] });
    assert.equal(errorsOf(await account.apply(fixed, { allow }), 'RunInstances'), [undefined]);
  });

  test(`the Elastic IP and the volume of an instance that shuts down ${shape} go to its successor`, async () => {
    const database = Stack.example('database');
    const account = await running(database);
    if (shape === 'bare') account.sandbox.hooks.stripDyingInstances();
    ec2(account, 'TerminateInstances', { InstanceIds: [await account.idOf(database, 'Instance/db')] });
    await account.apply(database, { allow });
  });

  test(`a stack is destroyed around an instance that shuts down ${shape}`, async () => {
    const account = await running(fixed);
    if (shape === 'bare') account.sandbox.hooks.stripDyingInstances();
    ec2(account, 'TerminateInstances', { InstanceIds: [await account.idOf(fixed, 'Instance/app')] });
    await account.destroy(fixed);
  });
}

test('a launch is retried while AWS has not freed its fixed address', async () => {
  const account = await running(site);
  refuseFor(account, 'RunInstances', 60, awsError('ec2', 'InvalidIPAddress.InUse', 'Address 10.1.0.50 is in use.'));
  await account.apply(fixed, { retries });
});

const booted = single.with('Instance/app', {
  instanceProfile: 'app',
  userData: { text: '#!/bin/sh\n', s3: 's3://boot' },
});

/** An account whose bucket is set up so, under the printed policy as `edit` leaves its statements. */
async function withBucket(encryption, edit = (statements) => statements) {
  const account = await running(site);
  account.sandbox.hooks.setBucketEncryption('boot', encryption);
  account.sandbox.options.policy = { Statement: edit(policyFor(booted.load().desired).Statement) };
  return account;
}

const withKey = (statements) => [...statements, { Effect: 'Allow', Action: 'kms:GenerateDataKey', Resource: KEY }];
const blind = (statements) => [
  ...statements,
  { Effect: 'Deny', Action: 's3:GetEncryptionConfiguration', Resource: '*' },
];

for (const [name, encryption, edit, stored, puts] of [
  ['a plain bucket', {}, undefined, 'AES256', 1],
  ['a bucket with a key', { kmsKey: KEY }, withKey, 'aws:kms', 1],
  ['a bucket that wants its key named', { kmsKey: KEY, mustBeNamed: true }, withKey, 'aws:kms', 2],
  ['a bucket that wants AES256 named', { mustBeNamed: true }, undefined, 'AES256', 2],
  ['a bucket that wants AES256 named, and whose default cannot be read', { mustBeNamed: true }, blind, 'AES256', 2],
]) {
  test(`user data in ${name} gets the bucket's own encryption`, async () => {
    const account = await withBucket(encryption, edit);
    const applied = await account.apply(booted);
    const [object] = Object.values(account.sandbox.state.objects);
    assert.equal([object.encryption, errorsOf(applied, 'PutObject').length], [stored, puts]);
  });
}

test("a role that may not use the bucket's key still stores user data, and is told that it used another", async () => {
  const account = await withBucket({ kmsKey: KEY });
  const { outcome } = await account.apply(booted);
  assert.match(outcome.warnings.join(), /Instance\/app: .*AES256.*kms:GenerateDataKey/);
});

test('a bucket that wants a key which the role may not use is a failure that names the permission', async () => {
  const account = await withBucket({ kmsKey: KEY, mustBeNamed: true });
  assert.match((await failure(account, booted)).error, /AccessDenied.*grant kms:GenerateDataKey/);
});

test('a delete or a release whose reply is lost is done, though IAM denies it when it is sent again', async () => {
  const kept = { lifecycle: { onRemove: 'retain' } };
  const classic = { subnets: ['a'], listeners: [{ port: 80, instancePort: 8080 }] };
  const stack = bare
    .with('ClassicLoadBalancer/gone', classic)
    .with('ClassicLoadBalancer/kept', { ...classic, ...kept })
    .with('TargetGroup/kept', { port: 80, protocol: 'TCP', ...kept })
    .with('ElasticIp/kept', kept);
  const account = await running(stack.with(POOL, kept));
  const lost = new Set();
  account.sandbox.intercept(async ({ service, action }, proceed) => {
    await proceed();
    const call = `${service}:${action}`;
    if (!/(Delete|Remove)Tags|DeleteLoadBalancer$/.test(call) || lost.has(call)) return;
    lost.add(call);
    throw lostReply();
  });
  await account.apply(bare.without(POOL), { retries, allow });
  assert.is(lost.size, 5);
});

test.run();
