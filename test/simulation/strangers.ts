/** What is in the account before the stack is: resources made by hand, and a second stack with like addresses. */
import { roleByHand } from '../diff/kinds/identity/fixtures.js';
import { Account } from '../support/account.js';
import { issuedCertificate } from '../support/certificates.js';
import { changeRecords, recordSet } from '../support/dns.js';
import { Stack } from '../support/stack.js';
import { theirs } from './stacks.js';

const IMAGE = 'ami-12c6146b';

function buildByHand(sandbox) {
  const ec2 = (action, input) => sandbox.call('ec2', action, input);
  const named = (id, Value) => {
    ec2('CreateTags', { Resources: [id], Tags: [{ Key: 'stranger', Value }] });
    return id;
  };
  const VpcId = named(ec2('CreateVpc', { CidrBlock: '10.9.0.0/16' }).Vpc.VpcId, 'vpc');
  const GatewayId = named(ec2('CreateInternetGateway', {}).InternetGateway.InternetGatewayId, 'gateway');
  ec2('AttachInternetGateway', { VpcId, InternetGatewayId: GatewayId });
  const RouteTableId = named(ec2('CreateRouteTable', { VpcId }).RouteTable.RouteTableId, 'table');
  ec2('CreateRoute', { RouteTableId, DestinationCidrBlock: '0.0.0.0/0', GatewayId });
  const [SubnetId] = [...'abc'].map((zone, index) => {
    const place = { VpcId, CidrBlock: `10.9.${index}.0/24`, AvailabilityZone: `us-east-1${zone}` };
    const id = named(ec2('CreateSubnet', place).Subnet.SubnetId, zone);
    ec2('AssociateRouteTable', { RouteTableId, SubnetId: id });
    return id;
  });

  // These two hold the names that the stack would pick first.
  const GroupId = named(
    ec2('CreateSecurityGroup', { VpcId, GroupName: 'shop-web', Description: 'x' }).GroupId,
    'group',
  );
  sandbox.call('elbv2', 'CreateTargetGroup', { Name: 'shop-main', VpcId, Protocol: 'TCP', Port: 8080 });

  const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '10.0.0.0/8' }] }];
  ec2('AuthorizeSecurityGroupIngress', { GroupId, IpPermissions });
  const machine = { ImageId: IMAGE, InstanceType: 't3.micro', SecurityGroupIds: [GroupId] };
  const { Instances } = ec2('RunInstances', {
    ...machine,
    SubnetId,
    PrivateIpAddress: '10.9.0.50',
    MinCount: 1,
    MaxCount: 1,
  });
  named(Instances[0].InstanceId, 'machine');
  ec2('AllocateAddress', { Domain: 'vpc' });
  ec2('CreateVolume', { AvailabilityZone: 'us-east-1a', Size: 1 });
  ec2('CreateLaunchTemplate', { LaunchTemplateName: 'theirs', LaunchTemplateData: machine });
  sandbox.call('autoscaling', 'CreateAutoScalingGroup', {
    AutoScalingGroupName: 'theirs',
    LaunchTemplate: { LaunchTemplateName: 'theirs', Version: '1' },
    VPCZoneIdentifier: SubnetId,
    MinSize: 1,
    MaxSize: 1,
  });
  issuedCertificate(sandbox, ['theirs.example.com']);
  roleByHand({ sandbox }, 'shop-app', { policies: ['arn:aws:iam::aws:policy/ReadOnlyAccess'] });
  changeRecords(sandbox, { CREATE: [recordSet('shop.example.com', 'MX', ['10 mail.example.org'])] });
  sandbox.advance(600);
}

/** It claims a rule that the simulated stack may claim too, and routes beside that stack's range. */
const neighbour = Stack.named('shop-2', { vpc: theirs('vpc') })
  .with('SecurityGroup/web', { ingress: [{ ports: 22, from: ['10.0.0.0/8'] }] })
  .with('SecurityGroupRules/guest', { group: theirs('group'), ingress: [{ ports: 5432, from: ['10.0.0.0/8'] }] })
  .with('TargetGroup/main', { protocol: 'tcp', port: 8080 })
  .with('ElasticIp/machine')
  .with('Role/app', { managedPolicies: ['ReadOnlyAccess'] })
  .with('DnsRecord/extra', { name: 'next.example.com', type: 'TXT', values: 'one' })
  .with('RouteSet/pods', {
    table: theirs('table'),
    within: '100.66.0.0/16',
    routes: [{ to: '100.66.0.0/24', via: { instance: theirs('machine') } }],
  });

export async function inhabitedAccount(...moreStacks) {
  const account = new Account();
  buildByHand(account.sandbox);
  for (const stack of [neighbour, ...moreStacks]) await account.apply(stack);
  account.sandbox.advance(600);
  return account;
}
