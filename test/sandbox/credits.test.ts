import { EC2Client, ModifyInstanceCreditSpecificationCommand } from '@aws-sdk/client-ec2';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { IMAGE, network, refuses } from './fixtures.js';

function machines() {
  const { sandbox, subnets } = network();
  const ec2 = (action, input) => sandbox.call('ec2', action, input);
  const run = (InstanceType, more = {}) =>
    ec2('RunInstances', { ImageId: IMAGE, MinCount: 1, MaxCount: 1, SubnetId: subnets[0], InstanceType, ...more })
      .Instances[0].InstanceId;
  const described = (input) => ec2('DescribeInstanceCreditSpecifications', input).InstanceCreditSpecifications;
  const creditsOf = (...InstanceIds) => described({ InstanceIds }).map(({ CpuCredits }) => CpuCredits);
  return { sandbox, subnets, ec2, run, described, creditsOf };
}

const asking = (CpuCredits) => ({ CreditSpecification: { CpuCredits } });
const changes = (CpuCredits, ...ids) => ({
  InstanceCreditSpecifications: ids.map((InstanceId) => ({ InstanceId, CpuCredits })),
});

test('the family decides the default, and without ids only unlimited instances are listed', () => {
  const { run, described, creditsOf } = machines();
  const ids = [run('t2.micro'), run('t3.micro'), run('m5.large'), run('t3.micro', asking('standard'))];
  assert.equal(creditsOf(...ids), ['standard', 'unlimited', 'standard', 'standard']);
  assert.equal(described({}), [{ InstanceId: ids[1], CpuCredits: 'unlimited' }]);
});

test('a launch is refused for an unknown option, a type that is not burstable, or unlimited on a host', () => {
  const { run, creditsOf } = machines();
  const onHost = { Placement: { Tenancy: 'host' } };
  refuses('InvalidCpuCredits.Malformed', () => run('t3.micro', asking('Unlimited')));
  refuses('InstanceCreditSpecification.NotSupported', () => run('m5.large', asking('standard')));
  refuses('InstanceCreditSpecification.NotSupported', () => run('t3.micro', { ...onHost, ...asking('unlimited') }));
  assert.equal(creditsOf(run('t3.micro', onHost)), ['standard']);
});

test("a pool's members take the option of its launch template", () => {
  const { sandbox, subnets, ec2, creditsOf } = machines();
  const LaunchTemplateData = { ImageId: IMAGE, InstanceType: 't3.micro', ...asking('standard') };
  ec2('CreateLaunchTemplate', { LaunchTemplateName: 'web', LaunchTemplateData });
  sandbox.call('autoscaling', 'CreateAutoScalingGroup', {
    AutoScalingGroupName: 'web',
    LaunchTemplate: { LaunchTemplateName: 'web' },
    MinSize: 1,
    MaxSize: 1,
    VPCZoneIdentifier: subnets[0],
  });
  sandbox.advance(60);
  assert.equal(creditsOf(...Object.keys(sandbox.state.instances)), ['standard']);
});

test('a modification changes the instances that it can, and lists the others in its reply', () => {
  const { sandbox, ec2, run, creditsOf } = machines();
  const [burstable, fixed] = [run('t2.micro'), run('m5.large')];
  sandbox.advance(20);
  const ids = [fixed, run('t2.micro'), 'i-0123456789abcdef0', 'web', burstable];
  const reply = ec2('ModifyInstanceCreditSpecification', changes('unlimited', ...ids));
  assert.equal(reply.SuccessfulInstanceCreditSpecifications, [{ InstanceId: burstable }]);
  assert.equal(
    reply.UnsuccessfulInstanceCreditSpecifications.map((failure) => failure.Error.Code),
    [
      'InstanceCreditSpecification.NotSupported',
      'IncorrectInstanceState',
      'InvalidInstanceID.NotFound',
      'InvalidInstanceID.Malformed',
    ],
  );
  assert.equal(creditsOf(burstable, ids[1]), ['unlimited', 'standard']);
});

test('the option outlasts a change of type, though a type that is not burstable reads as standard', () => {
  const { sandbox, ec2, run, described, creditsOf } = machines();
  const InstanceId = run('t3.micro');
  sandbox.advance(20);
  ec2('StopInstances', { InstanceIds: [InstanceId] });
  sandbox.advance(20);
  ec2('ModifyInstanceAttribute', { InstanceId, InstanceType: { Value: 'm5.large' } });
  assert.equal(creditsOf(InstanceId), ['standard']);
  assert.equal(described({}), [{ InstanceId, CpuCredits: 'unlimited' }]);
  ec2('ModifyInstanceAttribute', { InstanceId, InstanceType: { Value: 't2.micro' } });
  assert.equal(creditsOf(InstanceId), ['unlimited']);
});

test('IAM judges a modification by each instance in it', async () => {
  const { sandbox, run } = machines();
  const [ours, theirs] = [run('t3.micro'), run('t3.micro')];
  const client = new EC2Client({ region: sandbox.region, credentials: { accessKeyId: 'x', secretAccessKey: 'x' } });
  const Resource = `arn:aws:ec2:*:*:instance/${ours}`;
  sandbox.attach('ec2', client, { Statement: [{ Effect: 'Allow', Action: 'ec2:Modify*', Resource }] });
  for (const ids of [[ours], [ours, theirs]])
    await client.send(new ModifyInstanceCreditSpecificationCommand(changes('standard', ...ids))).catch(() => {});
  assert.equal(
    sandbox.calls.map(({ error }) => error),
    [undefined, 'UnauthorizedOperation'],
  );
});

test.run();
