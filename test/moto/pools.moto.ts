import { load, loadAll } from 'js-yaml';
import * as assert from 'uvu/assert';
import { webPlatform as example, kopsPool, nodeUserData, surroundings } from '../diff/kinds/pools/fixtures.js';
import { Stack } from '../support/stack.js';
import { certificate } from './certificate.js';
import { autoscaling, converge, destroy, ec2, inventory, motoSuite, run, s3, statusOf } from './moto.js';

const test = motoSuite('pools');

let webPlatform = example;
let found: string[];
let names: string[];

async function sizes() {
  const { AutoScalingGroups } = await autoscaling.describeAutoScalingGroups({});
  return names
    .map((name) => AutoScalingGroups.find(({ AutoScalingGroupName }) => AutoScalingGroupName === name))
    .map(({ MinSize, MaxSize, DesiredCapacity }) => `${MinSize}/${MaxSize}/${DesiredCapacity}`);
}

test('the web platform works as written', async () => {
  await ec2.createKeyPair({ KeyName: 'cluster' });
  await run('apply', surroundings, ['--yes']);
  found = await inventory();
  // The example needs its certificate, and moto picks the ARN.
  const issued = await certificate('shop.example.com');
  webPlatform = new Stack(loadAll(example.text.replace(/arn:aws:acm:[^"]+/, issued)));
  await converge(webPlatform);
  const status = await statusOf(webPlatform);
  names = ['stable', 'canary'].map((name) => status[`AutoScalingGroup/${name}`].awsName);
  assert.equal(await sizes(), ['2/12/2', '1/1/1']);
  assert.is(status['TargetGroup/stable'].targets.length, 2);
  assert.match(status['AutoScalingGroup/canary'].details.members[0], /t3.micro in us-east-1., version 1/);
});

test('a replacement is planned, though moto cannot list notifications', async () => {
  const { stdout } = await run('plan', webPlatform, ['--replace', 'AutoScalingGroup/canary']);
  assert.match(stdout, 'Could not check the notifications of');
});

test('scaled to 9 by hand, it has an empty plan, and a turndown and a turnup bring it back to 9', async () => {
  await autoscaling.setDesiredCapacity({ AutoScalingGroupName: names[0], DesiredCapacity: 9 });
  await run('plan', webPlatform, ['--detailed-exitcode']);
  for (const command of ['turndown', 'turndown', 'apply']) await run(command, webPlatform, ['--yes']);
  assert.equal(await sizes(), ['0/0/0', '0/0/0']);
  for (const command of ['turnup', 'turnup', 'apply']) await run(command, webPlatform, ['--yes']);
  assert.equal(await sizes(), ['2/12/9', '1/1/1']);
});

test('hooks, schedules and a new version with no rollout converge', async () => {
  // moto keeps one scheduled action of each name for the whole region.
  const turndown = { down: '0 20 * * 1-5', up: '0 7 * * 1-5' };
  await converge(
    webPlatform
      .with('LaunchTemplate/app', { type: 't3.small' })
      .with('AutoScalingGroup/stable', { rollout: false, turndown, hooks: [{ name: 'drain', on: 'terminate' }] })
      .with('AutoScalingGroup/canary', { rollout: false }),
  );
});

test('destroy leaves the account as it was found', async () => {
  await destroy(webPlatform);
  assert.equal(await inventory(), found);
});

test('the kOps example clones a node pool, resizes it and removes it, state store included', async () => {
  const [Bucket, Key] = ['example-kops-state', 'prod.example.com/instancegroup/batch'];
  const stored = async () => load(await (await s3.getObject({ Bucket, Key })).Body.transformToString());
  await s3.createBucket({ Bucket });
  await converge(kopsPool);
  const LaunchTemplateId = (await statusOf(kopsPool))['LaunchTemplate/batch'].id;
  const [{ LaunchTemplateData }] = (await ec2.describeLaunchTemplateVersions({ LaunchTemplateId }))
    .LaunchTemplateVersions;
  assert.is(Buffer.from(LaunchTemplateData.UserData, 'base64').toString(), nodeUserData('batch'));

  // moto forgets a mix at any update that does not repeat it.
  await converge(kopsPool.with('AutoScalingGroup/batch', { size: 3, mix: undefined }));
  names = ['batch.prod.example.com'];
  assert.equal([await sizes(), (await stored()).spec.maxSize], [['3/3/3'], 3]);
  await destroy(kopsPool);
  assert.is((await s3.listObjectsV2({ Bucket })).KeyCount, 0);
  // moto loses track of a member's first root volume when the template names the same device.
  const withoutVolumes = (ids) => ids.filter((id) => !id.startsWith('vol-'));
  assert.equal(withoutVolumes(await inventory()), withoutVolumes(found));
});

test.run();
