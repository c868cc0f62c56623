/** What test/erasure does not reach: imports, copies, other people's groups, and roles that lack a read. */
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { adopted, disowned } from '../../../support/importing.js';
import {
  addVersion,
  bare,
  byHand,
  droppedBy,
  foreignTemplate,
  IMAGE,
  latestDataOf,
  machinesIn,
  newImage,
  POOL,
  poolIn,
  running,
  served,
  TEMPLATE,
  targetGroup,
  templateIn,
} from './fixtures.js';

const test = suite('pools: what no manifest says');

const template = bare.without(POOL);
const network = template.without(TEMPLATE);
const latestIn = (account) => latestDataOf(account.sandbox, templateIn(account).LaunchTemplateId);

test('import reports security groups that a template gives by name, and a new image keeps them', async () => {
  const start = await running(template);
  addVersion(start, { SecurityGroups: ['ssh', 'web'] });
  const account = disowned(start);
  const { left, resources, manifests } = await adopted(account);
  assert.match(left.join('\n'), 'no field for SecurityGroups=ssh, SecurityGroups=web; new versions keep them');
  const { address } = resources.find((one) => one.address.startsWith('LaunchTemplate/'));
  const image = newImage(account);
  await account.apply(manifests.with(address, { image }));
  assert.equal([latestIn(account).ImageId, latestIn(account).SecurityGroups], [image, ['ssh', 'web']]);
});

test('groups by name cannot stand beside publicIp, and go visibly once the manifest lists its own', async () => {
  const plain = template.with(TEMPLATE, { securityGroups: undefined });
  const account = await running(plain);
  addVersion(account, { SecurityGroups: ['web'] });
  assert.match(await account.refusal(plain.with(TEMPLATE, { publicIp: false })), 'List them in securityGroups');
  const { plan } = await account.apply(template.with(TEMPLATE, { publicIp: false }));
  assert.equal([droppedBy(plan), latestIn(account).SecurityGroups], [['the setting SecurityGroups=web'], undefined]);
});

test("import reports a pool's settings", async () => {
  const start = await running(bare);
  byHand(start, 'UpdateAutoScalingGroup', { HealthCheckType: 'EBS', PlacementGroup: 'spread' });
  const report = (await adopted(disowned(start))).left.join('\n');
  assert.match(report, 'no field for PlacementGroup=spread, HealthCheckType=EBS; they stay');
});

test('user data that is left as found reaches a new version, and no plan', async () => {
  const ignoring = template.with(TEMPLATE, { lifecycle: { ignore: ['userData'] } });
  const account = await running(ignoring);
  const UserData = Buffer.from('#!/bin/sh\nP=hunter2\n').toString('base64');
  addVersion(account, { UserData });
  const { plan } = await account.apply(ignoring.with(TEMPLATE, { type: 't3.large' }));
  assert.equal([latestIn(account).InstanceType, latestIn(account).UserData], ['t3.large', UserData]);
  assert.not.match(JSON.stringify(plan), UserData);
});

test('a pool that leaves its launch configuration shows what the copy lacks', async () => {
  const account = await running(network);
  const call = (action, input) =>
    account.sandbox.call('autoscaling', action, { LaunchConfigurationName: 'legacy', ...input });
  call('CreateLaunchConfiguration', { ImageId: IMAGE, InstanceType: 'c5.large', EbsOptimized: true });
  const VPCZoneIdentifier = await account.idOf(network, 'Subnet/a');
  call('CreateAutoScalingGroup', { AutoScalingGroupName: 'legacy', MinSize: 2, MaxSize: 12, VPCZoneIdentifier });
  account.sandbox.advance(120);
  const { plan } = await account.apply(
    network
      .with(TEMPLATE, { copyFrom: { autoScalingGroup: 'legacy' } })
      .with(POOL, { ...bare.spec(POOL), lifecycle: { adopt: 'legacy' } }),
  );
  assert.equal(droppedBy(plan), ['the setting EbsOptimized=true']);
  assert.match(plan.warnings.join(), 'copyFrom takes only the machine fields, and not EbsOptimized=true');
});

test("a new version names someone else's group that follows $Latest", async () => {
  const account = await running(template);
  account.sandbox.call('autoscaling', 'CreateAutoScalingGroup', {
    AutoScalingGroupName: 'theirs',
    LaunchTemplate: { LaunchTemplateId: templateIn(account).LaunchTemplateId, Version: '$Latest' },
    MinSize: 0,
    MaxSize: 1,
    VPCZoneIdentifier: await account.idOf(template, 'Subnet/a'),
  });
  const { warnings } = await account.plan(template.with(TEMPLATE, { type: 't3.large' }));
  assert.match(warnings.join(), 'theirs follows $Latest');
});

test('the health check types that no manifest has stay, whichever way elb is switched', async () => {
  const account = await running(served);
  byHand(account, 'UpdateAutoScalingGroup', { HealthCheckType: 'EBS,ELB,VPC_LATTICE' });
  const found = [];
  for (const healthCheck of [{ type: 'elb', grace: 60 }, { type: 'ec2' }, { type: 'elb' }]) {
    await account.apply(served.with(POOL, { healthCheck }));
    found.push(poolIn(account).settings.HealthCheckType);
  }
  assert.equal(found, ['EBS,ELB,VPC_LATTICE', 'EBS,VPC_LATTICE', 'EBS,ELB,VPC_LATTICE']);
});

test('members that launch from the template of their type are not replaced, and count by their weight', async () => {
  const mixed = bare.with(POOL, { size: 4, mix: { types: 't3.large' } });
  const account = await running(mixed.with(POOL, { size: 0 }));
  const LaunchTemplateSpecification = { LaunchTemplateId: foreignTemplate(account, 'large', {}), Version: '1' };
  const Overrides = [{ InstanceType: 't3.large', WeightedCapacity: '2', LaunchTemplateSpecification }];
  byHand(account, 'UpdateAutoScalingGroup', { MixedInstancesPolicy: { LaunchTemplate: { Overrides } } });
  await account.apply(mixed);
  account.sandbox.advance(120);
  const { outcome } = await account.apply(mixed, { replace: [POOL] });
  assert.equal([machinesIn(account).length, poolIn(account).refreshes, outcome.warnings], [2, [], []]);
});

test('replacing a pool that someone else has attached shows the attachment going, as downtime', async () => {
  const stack = bare.with('TargetGroup/theirs', targetGroup);
  const account = await running(stack);
  const TargetGroupARNs = [await account.idOf(stack, 'TargetGroup/theirs')];
  byHand(account, 'AttachLoadBalancerTargetGroups', { TargetGroupARNs });
  const plan = await account.plan(stack, { replace: [POOL] });
  assert.equal([droppedBy(plan), plan.changes[0].hazards], [['the attachment to TargetGroup/theirs'], ['downtime']]);
});

test('a role that may not read notifications still replaces a pool, and the plan says what it could not check', async () => {
  const account = await running(bare);
  account.sandbox.hooks.deny('autoscaling:DescribeNotificationConfigurations');
  const { plan } = await account.apply(bare, { replace: [POOL] });
  assert.match(renderPlanText(plan), 'Could not check the notifications of');
});

test('so does an endpoint that answers that read with a server error', async () => {
  const account = await running(bare);
  const failure = Object.assign(new Error('not implemented'), { $metadata: { httpStatusCode: 500 } });
  account.sandbox.intercept(({ action }, proceed) =>
    action === 'DescribeNotificationConfigurations' ? Promise.reject(failure) : proceed(),
  );
  const { warnings } = await account.plan(bare, { replace: [POOL] });
  assert.match(warnings.join(), /Could not check the notifications of .* keeps failing/);
});

test.run();
