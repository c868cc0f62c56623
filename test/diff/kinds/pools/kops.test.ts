import { readFileSync } from 'node:fs';
import { load } from 'js-yaml';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Sandbox } from '../../../../src/sandbox/index.js';
import { planOffline, takeSnapshot } from '../../../../src/workflows/snapshot.js';
import { changesOf } from '../../../support/account.js';
import { scratchFile, trueup } from '../../../support/command.js';
import { sampleOf } from '../../../support/sample.js';
import { IMAGE, kopsPool, machinesIn, nodeUserData, poolIn, running, sizeIn, surroundings } from './fixtures.js';

const test = suite('pools: kOps');

const BATCH = 'AutoScalingGroup/batch';
const Bucket = 'example-kops-state';
const Key = 'prod.example.com/instancegroup/batch';
const allow = ['downtime'];

const decoded = (base64) => Buffer.from(base64, 'base64').toString();
const storedIn = ({ sandbox }) => decoded(sandbox.state.objects[`${Bucket}/${Key}`].body);
const put = ({ sandbox }, key) => sandbox.call('s3', 'PutObject', { Bucket, Key: key, Body: 'theirs' });

function userDataIn(sandbox) {
  const { LaunchTemplateVersions } = sandbox.call('ec2', 'DescribeLaunchTemplateVersions', { Versions: ['$Latest'] });
  const clone = LaunchTemplateVersions.find(({ LaunchTemplateName }) => LaunchTemplateName.startsWith('batch'));
  return decoded(clone.LaunchTemplateData.UserData);
}

async function cloned() {
  const account = await running(surroundings);
  await account.apply(kopsPool);
  return account;
}

test('the example clones a node pool, resizes it and removes it, state store included', async () => {
  const account = await running(surroundings);
  const Resources = [await account.idOf(surroundings, 'Subnet/private-a')];
  account.sandbox.call('ec2', 'CreateTags', { Resources, Tags: [{ Key: 'Name', Value: 'inner.prod.example.com' }] });
  const found = account.sandbox.inventory();
  const { plan } = await account.apply(kopsPool);
  assert.not.match(JSON.stringify(plan), 'hunter2');
  assert.is(poolIn(account, BATCH).name, 'batch.prod.example.com');
  assert.is(userDataIn(account.sandbox), nodeUserData('batch'));
  const [{ tags }] = machinesIn(account, BATCH);
  assert.equal(
    [
      'KubernetesCluster',
      'kubernetes.io/cluster/prod.example.com',
      'k8s.io/role/node',
      'kops.k8s.io/instancegroup',
    ].map((key) => tags[key]),
    ['prod.example.com', 'owned', '1', 'batch'],
  );
  assert.equal(load(storedIn(account)), {
    apiVersion: 'kops.k8s.io/v1alpha2',
    kind: 'InstanceGroup',
    metadata: { name: 'batch', labels: { 'kops.k8s.io/cluster': 'prod.example.com' } },
    spec: {
      role: 'Node',
      image: IMAGE,
      machineType: 'm5.2xlarge',
      minSize: 1,
      maxSize: 6,
      rootVolumeSize: 128,
      subnets: ['inner', 'us-east-1b'],
      nodeLabels: { 'kops.k8s.io/instancegroup': 'batch' },
      mixedInstancesPolicy: {
        instances: ['m5.2xlarge', 'm5a.2xlarge'],
        onDemandBase: 1,
        onDemandAboveBase: 0,
        spotAllocationStrategy: 'price-capacity-optimized',
      },
    },
  });

  await account.apply(kopsPool.with(BATCH, { size: 3 }));
  assert.equal([sizeIn(account, BATCH), load(storedIn(account)).spec.minSize], ['3/3/3', 3]);
  await account.destroy(kopsPool);
  assert.equal(account.sandbox.state.objects, {});
  assert.equal(account.sandbox.inventory(), found);
});

test('making, replacing, renaming and removing it can be stopped at any write', async () => {
  const renamed = kopsPool.with(BATCH, { kops: { ...kopsPool.spec(BATCH).kops, instanceGroup: 'jobs' } });
  const made = await cloned();
  for (const [start, stack, options, names] of [
    [await running(surroundings), kopsPool, {}, ['batch']],
    [made, kopsPool, { replace: [BATCH] }, ['batch']],
    [made, renamed, {}, ['jobs']],
    [made, kopsPool.without(BATCH), {}, []],
  ]) {
    for (const account of sampleOf(await start.crashesOf(stack, { ...options, allow }))) {
      await account.apply(stack, { allow });
      assert.equal(
        Object.keys(account.sandbox.state.objects).map((path) => path.split('/').at(-1)),
        names,
      );
    }
  }
});

test('an object that the stack did not write is never overwritten or deleted', async () => {
  const taken = await running(surroundings);
  put(taken, Key);
  assert.match(await taken.refusal(kopsPool), 'this stack did not write it');

  const raced = await running(surroundings);
  const { outcome } = await raced.attempt(kopsPool, { review: () => void put(raced, Key) });
  assert.match(outcome.failed[0].error, 'PreconditionFailed');

  const edited = await cloned();
  put(edited, Key);
  assert.match((await edited.apply(kopsPool.with(BATCH, { size: 2 }))).plan.warnings[0], 'left as it is');
  await edited.destroy(kopsPool);
  assert.equal([taken, raced, edited].map(storedIn), ['theirs', 'theirs', 'theirs']);
});

test('a missing bucket and a template for two instance groups are refused', async () => {
  const account = await running(surroundings);
  assert.match(await account.refusal(kopsPool.with('AutoScalingGroup/jobs', kopsPool.spec(BATCH))), 'batch and jobs');
  account.sandbox.hooks.removeBucket(Bucket);
  assert.match(await account.refusal(kopsPool), 'no bucket');
});

test('the plan warns where nodes boot from a file that only kOps can write', async () => {
  const account = await running(surroundings);
  put(account, 'prod.example.com/igconfig/node/nodes/nodeupconfig.yaml');
  assert.match((await account.plan(kopsPool)).warnings[0], 'igconfig/node/batch/nodeupconfig.yaml');
});

test('the copy follows its source, but for the fields that it overrides', async () => {
  const account = await cloned();
  const image = account.sandbox.hooks.addImage({ name: 'next' });
  await account.apply(surroundings.with('LaunchTemplate/nodes', { image, type: 'c5.large' }));
  const { plan } = await account.apply(kopsPool);
  assert.equal(plan.changes[0].fields, [{ name: 'image', before: IMAGE, after: image }]);
  assert.is(load(storedIn(account)).spec.image, image);
});

test('a snapshot and a saved plan hold no copied user data, and both work', async () => {
  const account = await running(surroundings);
  const snapshot = JSON.stringify(await takeSnapshot(await account.session(kopsPool)));
  const { plan } = await planOffline(kopsPool.load(), JSON.parse(snapshot), {});
  assert.equal(changesOf(plan), ['create LaunchTemplate/batch', `create ${BATCH}`]);

  const [file, saved] = [scratchFile('aws.json', JSON.stringify(account.sandbox.toJSON())), scratchFile('plan.json')];
  for (const args of [
    ['plan', 'examples/kops-pool.yaml', '--out', saved],
    ['apply', '--plan', saved, '--yes'],
  ]) {
    const { code, stderr } = await trueup([...args, '--sandbox', file]);
    assert.is(code, 0, stderr);
  }
  assert.is(userDataIn(Sandbox.fromJSON(JSON.parse(readFileSync(file, 'utf8')))), nodeUserData('batch'));
  for (const text of [snapshot, readFileSync(saved, 'utf8')]) assert.not.match(text, /hunter2|IyEvYmluL2Jhc2gK/);
});

test.run();
