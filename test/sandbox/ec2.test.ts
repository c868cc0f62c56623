import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { IMAGE, network, refuses } from './fixtures.js';

test('a group is held by interfaces and by other groups’ rules', () => {
  const { sandbox, launch, open, front, back, subnets } = network();
  open(back, 8080, front);
  refuses('InvalidPermission.Duplicate', () => open(back, 8080, front));
  refuses('DependencyViolation', () => sandbox.call('ec2', 'DeleteSecurityGroup', { GroupId: front }));
  sandbox.call('ec2', 'TerminateInstances', { InstanceIds: [launch()] });
  refuses('DependencyViolation', () => sandbox.call('ec2', 'DeleteSecurityGroup', { GroupId: back }));
  refuses('DependencyViolation', () => sandbox.call('ec2', 'DeleteSubnet', { SubnetId: subnets[0] }));
  sandbox.advance(30);
  for (const GroupId of [back, front]) sandbox.call('ec2', 'DeleteSecurityGroup', { GroupId });
});

test('a new group in a VPC with IPv6 has two default egress rules', () => {
  const { sandbox, VpcId } = network();
  sandbox.hooks.addIpv6(VpcId);
  const { GroupId } = sandbox.call('ec2', 'CreateSecurityGroup', { VpcId, GroupName: 'six', Description: 'six' });
  const rules = sandbox.call('ec2', 'DescribeSecurityGroupRules', {
    Filters: [{ Name: 'group-id', Values: [GroupId] }],
  }).SecurityGroupRules;
  assert.equal(
    rules.map((rule) => rule.CidrIpv4 ?? rule.CidrIpv6),
    ['0.0.0.0/0', '::/0'],
  );
});

test('a rule is reworded in place', () => {
  const { sandbox, front } = network();
  const reword = (Description?: string) => {
    const IpPermissions = [
      { IpProtocol: 'tcp', FromPort: 80, ToPort: 80, IpRanges: [{ CidrIp: '10.0.0.0/8', Description }] },
    ];
    sandbox.call('ec2', 'UpdateSecurityGroupRuleDescriptionsIngress', { GroupId: front, IpPermissions });
    return Object.values(sandbox.state.securityGroupRules).find(({ peer }) => peer === '10.0.0.0/8')?.description;
  };
  assert.equal([reword('clients'), reword()], ['clients', undefined]);
});

test('a client token gives the same instance, and outlives it', () => {
  const { sandbox, subnets } = network();
  const run = () =>
    sandbox.call('ec2', 'RunInstances', {
      ImageId: IMAGE,
      MinCount: 1,
      MaxCount: 1,
      SubnetId: subnets[0],
      ClientToken: 'one',
    }).Instances?.[0]?.InstanceId ?? '';
  const id = run();
  assert.is(run(), id);
  sandbox.call('ec2', 'TerminateInstances', { InstanceIds: [id] });
  refuses('IdempotentInstanceTerminated', run);
});

test('launch template names are unique, and versions are numbered', () => {
  const { sandbox } = network();
  const input = { LaunchTemplateName: 'lock', LaunchTemplateData: { ImageId: IMAGE } };
  sandbox.call('ec2', 'CreateLaunchTemplate', input);
  refuses('InvalidLaunchTemplateName.AlreadyExistsException', () => sandbox.call('ec2', 'CreateLaunchTemplate', input));
  const { VersionNumber, DefaultVersion } = sandbox.call(
    'ec2',
    'CreateLaunchTemplateVersion',
    input,
  ).LaunchTemplateVersion;
  assert.equal([VersionNumber, DefaultVersion], [2, false]);
});

test('a mounted volume stays busy until its instance stops', () => {
  const { sandbox, launch } = network();
  const InstanceId = launch();
  const VolumeId = sandbox.call('ec2', 'CreateVolume', { AvailabilityZone: 'us-east-1a', Size: 10 }).VolumeId ?? '';
  const attach = () => sandbox.call('ec2', 'AttachVolume', { VolumeId, InstanceId, Device: '/dev/sdf' });
  refuses('IncorrectState', attach);
  sandbox.advance(20);
  attach();
  sandbox.advance(5);
  sandbox.hooks.mountVolume(VolumeId);
  sandbox.call('ec2', 'DetachVolume', { VolumeId });
  sandbox.advance(600);
  refuses('VolumeInUse', () => sandbox.call('ec2', 'DeleteVolume', { VolumeId }));
  sandbox.call('ec2', 'StopInstances', { InstanceIds: [InstanceId] });
  sandbox.advance(20);
  sandbox.call('ec2', 'DeleteVolume', { VolumeId });
});

test('a NAT gateway holds its address and the internet gateway until it is gone, and leaves a blackhole', () => {
  const { sandbox, VpcId, subnets } = network();
  const InternetGatewayId = sandbox.call('ec2', 'CreateInternetGateway', {}).InternetGateway.InternetGatewayId ?? '';
  sandbox.call('ec2', 'AttachInternetGateway', { InternetGatewayId, VpcId });
  const { AllocationId } = sandbox.call('ec2', 'AllocateAddress', {});
  const NatGatewayId = sandbox.call('ec2', 'CreateNatGateway', { AllocationId, SubnetId: subnets[0] }).NatGateway
    .NatGatewayId;
  sandbox.advance(60);
  const RouteTableId = sandbox.call('ec2', 'CreateRouteTable', { VpcId }).RouteTable.RouteTableId ?? '';
  sandbox.call('ec2', 'CreateRoute', { RouteTableId, DestinationCidrBlock: '0.0.0.0/0', NatGatewayId });
  sandbox.call('ec2', 'DeleteNatGateway', { NatGatewayId });
  refuses('DependencyViolation', () => sandbox.call('ec2', 'DetachInternetGateway', { InternetGatewayId, VpcId }));
  assert.throws(() => sandbox.call('ec2', 'ReleaseAddress', { AllocationId }));
  sandbox.advance(60);
  sandbox.call('ec2', 'ReleaseAddress', { AllocationId });
  const [table] = sandbox.call('ec2', 'DescribeRouteTables', { RouteTableIds: [RouteTableId] }).RouteTables;
  assert.equal(
    table?.Routes?.map(({ State }) => State),
    ['active', 'blackhole'],
  );
});

test('a version of a launch template can be deleted, unless it is the default, and its number is not given again', () => {
  const { sandbox } = network();
  const template = { LaunchTemplateName: 'web' };
  const data = { ...template, LaunchTemplateData: { InstanceType: 't3.micro' } };
  const addVersion = () => sandbox.call('ec2', 'CreateLaunchTemplateVersion', data).LaunchTemplateVersion.VersionNumber;
  const describe = (Versions) => sandbox.call('ec2', 'DescribeLaunchTemplateVersions', { ...template, Versions });
  sandbox.call('ec2', 'CreateLaunchTemplate', data);
  const before = sandbox.inventory();
  addVersion();
  const reply = sandbox.call('ec2', 'DeleteLaunchTemplateVersions', { ...template, Versions: ['1', '2', '3'] });
  assert.equal(
    reply.UnsuccessfullyDeletedLaunchTemplateVersions.map((one) => [one.VersionNumber, one.ResponseError.Code]),
    [
      [1, 'unexpectedError'],
      [3, 'launchTemplateVersionDoesNotExist'],
    ],
  );
  refuses('InvalidLaunchTemplateId.VersionNotFound', () => describe(['2']));
  assert.is(describe(['$Latest']).LaunchTemplateVersions[0].VersionNumber, 1);
  assert.equal(sandbox.inventory(), before);
  assert.is(addVersion(), 3);
});

test.run();
