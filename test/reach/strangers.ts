/** Random networks, and random things in them, made by hand in the sandbox. */
import { certificate } from '../diff/kinds/balancing/fixtures.js';
import { forward, IMAGE } from '../sandbox/fixtures.js';
import { INNER_BLOCKS, OUTER_BLOCKS, SERVER_OUTSIDE, SUBNETS, TRAFFIC, VPC } from './dice.js';

export const TRANSIT_GATEWAY = 'tgw-0123456789abcdef0';

const IPV6_BLOCKS = ['::/0', '2001:db8::/32'];

/** Half of what has tags belongs to another stack. */
const tagsOf = (dice, address) =>
  dice.oneIn(2)
    ? [
        { Key: 'trueup:stack', Value: 'blog' },
        { Key: 'trueup:address', Value: address },
      ]
    : undefined;

export function addPrefixList(sandbox, dice, blocks) {
  const Entries = dice.some(blocks, 1, 2).map((Cidr) => ({ Cidr }));
  const input = { PrefixListName: 'list', AddressFamily: 'IPv4', MaxEntries: 2, Entries };
  const { PrefixListId } = sandbox.call('ec2', 'CreateManagedPrefixList', input).PrefixList;
  sandbox.advance(60);
  return PrefixListId;
}

function peerOf(peer) {
  if (peer.startsWith('sg-')) return { UserIdGroupPairs: [{ GroupId: peer }] };
  if (peer.startsWith('pl-')) return { PrefixListIds: [{ PrefixListId: peer }] };
  return peer.includes(':') ? { Ipv6Ranges: [{ CidrIpv6: peer }] } : { IpRanges: [{ CidrIp: peer }] };
}

function permissionFor(dice, peer) {
  const { protocol, from, to } = dice.pick(...TRAFFIC);
  return { IpProtocol: protocol === 'all' ? '-1' : protocol, FromPort: from, ToPort: to, ...peerOf(peer) };
}

function addGroups({ sandbox, dice, ec2, VpcId, list, blocks, hasIpv6 }, count) {
  const made = dice.times(count, count, (at) => {
    return ec2('CreateSecurityGroup', { VpcId, GroupName: `stranger-${at}`, Description: 'x' }).GroupId;
  });
  const all = Object.values(sandbox.state.securityGroups).filter(({ name }) => name !== 'default');
  const peers = [...all.map(({ id }) => id), list, '0.0.0.0/0', ...(hasIpv6 ? IPV6_BLOCKS : [])];
  const rules = () => dice.some([...peers, ...dice.some(blocks, 3, 3)], 2, 7).map((peer) => permissionFor(dice, peer));
  for (const GroupId of made) {
    ec2('AuthorizeSecurityGroupIngress', { GroupId, IpPermissions: rules() });
    if (!dice.oneIn(3)) continue;
    const [{ IpPermissionsEgress }] = ec2('DescribeSecurityGroups', { GroupIds: [GroupId] }).SecurityGroups;
    ec2('RevokeSecurityGroupEgress', { GroupId, IpPermissions: IpPermissionsEgress });
    ec2('AuthorizeSecurityGroupEgress', { GroupId, IpPermissions: rules() });
  }
  return made;
}

const REPLY_PORTS = [
  [1024, 65535],
  [32768, 65535],
  [1024, 32767],
].map(([from, to]) => ({ protocol: 'tcp', from, to }));

function addAcl({ dice, ec2, VpcId, subnets, blocks, hasIpv6 }) {
  const { NetworkAclId } = ec2('CreateNetworkAcl', { VpcId }).NetworkAcl;
  for (const Egress of [false, true]) {
    const add = (RuleNumber, RuleAction, block, { protocol, from, to }) =>
      ec2('CreateNetworkAclEntry', {
        ...{ NetworkAclId, Egress, RuleNumber, RuleAction },
        Protocol: { all: '-1', tcp: '6', udp: '17' }[protocol],
        PortRange: to && { From: from, To: to },
        [block.includes(':') ? 'Ipv6CidrBlock' : 'CidrBlock']: block,
      });
    for (const number of dice.some([10, 20, 30, 40], 1, 3)) {
      const block = dice.pick('0.0.0.0/0', dice.pick(...blocks), dice.pick(...(hasIpv6 ? IPV6_BLOCKS : blocks)));
      add(number, dice.pick('allow', 'deny'), block, dice.pick(...TRAFFIC, ...REPLY_PORTS));
    }
    if (!dice.oneIn(6)) add(100, 'allow', dice.pick('0.0.0.0/0', '0.0.0.0/0', VPC), { protocol: 'all' });
    if (hasIpv6 && !dice.oneIn(4)) add(101, 'allow', '::/0', { protocol: 'all' });
  }
  const associations = ec2('DescribeNetworkAcls', {}).NetworkAcls.flatMap(({ Associations }) => Associations);
  for (const subnet of dice.some(subnets, 1, 2)) {
    const AssociationId = associations.find(({ SubnetId }) => SubnetId === subnet).NetworkAclAssociationId;
    ec2('ReplaceNetworkAclAssociation', { NetworkAclId, AssociationId });
  }
}

/** Gives each interface in a subnet with IPv6 an even chance of such an address. */
function addIpv6Addresses({ sandbox, dice, ec2 }) {
  const { networkInterfaces, subnets } = sandbox.state;
  for (const [at, { id, subnetId, requester }] of Object.values(networkInterfaces).entries()) {
    const address = subnets[subnetId].ipv6Cidr?.replace('/64', at + 4);
    if (address && !requester && dice.oneIn(2))
      ec2('AssignIpv6Addresses', { NetworkInterfaceId: id, Ipv6Addresses: [address] });
  }
}

function addMachine({ dice, ec2, subnets }, groups, at) {
  const home = dice.below(subnets.length);
  const eni = (DeviceIndex) => ({
    DeviceIndex,
    SubnetId: subnets[(home + 2 * DeviceIndex) % 4],
    Groups: dice.some(groups, 1, 2),
  });
  const NetworkInterfaces = dice.oneIn(10)
    ? [eni(0), eni(1)]
    : [{ ...eni(0), AssociatePublicIpAddress: dice.oneIn(2) }];
  const Tags = tagsOf(dice, `Instance/m${at}`);
  const TagSpecifications = Tags && ['instance', 'network-interface'].map((ResourceType) => ({ ResourceType, Tags }));
  const launch = { ImageId: IMAGE, InstanceType: 't3.micro', MinCount: 1, MaxCount: 1 };
  return ec2('RunInstances', { ...launch, NetworkInterfaces, TagSpecifications }).Instances[0];
}

/** It joins a target group and the Classic load balancer, where there are such. */
function addPool({ sandbox, dice, ec2, subnets }, groups) {
  const LaunchTemplateData = { ImageId: IMAGE, InstanceType: 't3.micro', SecurityGroupIds: dice.some(groups, 1, 2) };
  ec2('CreateLaunchTemplate', { LaunchTemplateName: 'stranger', LaunchTemplateData });
  const { targetGroups, classicLoadBalancers } = sandbox.state;
  const joinable = Object.values(targetGroups).filter(
    ({ targetType, tags }) => targetType === 'instance' && !tags['trueup:stack'],
  );
  sandbox.call('autoscaling', 'CreateAutoScalingGroup', {
    AutoScalingGroupName: 'stranger',
    LaunchTemplate: { LaunchTemplateName: 'stranger', Version: '1' },
    VPCZoneIdentifier: subnets.slice(dice.below(3)).slice(0, 2).join(),
    MinSize: 2,
    MaxSize: 2,
    TargetGroupARNs: dice.some(joinable, 1, 1).map(({ arn }) => arn),
    LoadBalancerNames: classicLoadBalancers.stranger && ['stranger'],
  });
}

function placement({ dice, subnets }, least) {
  const Subnets = dice.some([dice.pick(subnets[0], subnets[2]), dice.pick(subnets[1], subnets[3])], least, 2);
  return { Subnets, Scheme: dice.pick('internal', 'internet-facing') };
}

function addClassic(site, groups, machines) {
  const { sandbox, dice } = site;
  const elb = (action, input) => sandbox.call('elb', action, { LoadBalancerName: 'stranger', ...input });
  const Listeners = dice
    .some([80, 8080], 1, 2)
    .map((LoadBalancerPort) => ({ Protocol: 'TCP', LoadBalancerPort, InstancePort: dice.pick(80, 8080) }));
  elb('CreateLoadBalancer', {
    ...placement(site, 1),
    SecurityGroups: dice.some(groups, 1, 2),
    Listeners,
    Tags: tagsOf(dice, 'ClassicLoadBalancer/old'),
  });
  const check = { Interval: 30, Timeout: 5, HealthyThreshold: 2, UnhealthyThreshold: 2 };
  elb('ConfigureHealthCheck', {
    HealthCheck: { ...check, Target: dice.pick('TCP:80', 'HTTP:8080/', 'HTTP:8100/ready') },
  });
  elb('ModifyLoadBalancerAttributes', {
    LoadBalancerAttributes: { CrossZoneLoadBalancing: { Enabled: dice.oneIn(2) } },
  });
  const Instances = dice.some(machines, 1, 3).map(({ InstanceId }) => ({ InstanceId }));
  elb('RegisterInstancesWithLoadBalancer', { Instances });
}

function addTargetGroup({ sandbox, dice, VpcId }, Name, Protocol, machines) {
  const TargetType = dice.pick('instance', 'ip');
  const input = { Name, Protocol, VpcId, TargetType, Port: dice.pick(80, 8080) };
  const HealthCheckPort = dice.pick('traffic-port', 'traffic-port', '8100');
  const [{ TargetGroupArn }] = sandbox.call('elbv2', 'CreateTargetGroup', { ...input, HealthCheckPort }).TargetGroups;
  const elb = (action, more) => sandbox.call('elbv2', action, { TargetGroupArn, ...more });
  const set = (Key, Value) => elb('ModifyTargetGroupAttributes', { Attributes: [{ Key, Value }] });
  if (Protocol === 'TCP' && dice.oneIn(2)) set('preserve_client_ip.enabled', dice.pick('true', 'false'));
  if (dice.oneIn(3)) set('load_balancing.cross_zone.enabled', dice.pick('true', 'false'));
  const Targets = dice.some(machines, 1, 3).map(({ InstanceId, PrivateIpAddress }) => ({
    Id: TargetType === 'ip' ? PrivateIpAddress : InstanceId,
    Port: dice.pick(undefined, undefined, 8000),
  }));
  if (TargetType === 'ip' && !Protocol.endsWith('UDP') && dice.oneIn(3))
    Targets.push({ Id: SERVER_OUTSIDE, AvailabilityZone: 'all' });
  elb('RegisterTargets', { Targets });
  return TargetGroupArn;
}

function addBalancer(site, Type, groups, machines) {
  const { sandbox, dice, hasIpv6 } = site;
  const isNetwork = Type === 'network';
  const place = placement(site, isNetwork ? 1 : 2);
  const mayLackIpv4 = !isNetwork && place.Scheme === 'internet-facing';
  const dualstack = mayLackIpv4 && dice.oneIn(3) ? 'dualstack-without-public-ipv4' : 'dualstack';
  const IpAddressType = hasIpv6 && !dice.oneIn(3) ? dualstack : 'ipv4';
  const [{ LoadBalancerArn }] = sandbox.call('elbv2', 'CreateLoadBalancer', {
    ...{ Name: Type, Type, IpAddressType, ...place },
    SecurityGroups: dice.some(groups, isNetwork ? 0 : 1, 2),
    Tags: tagsOf(dice, `LoadBalancer/${Type}`),
  }).LoadBalancers;
  const elb = (action, input) => sandbox.call('elbv2', action, { LoadBalancerArn, ...input });
  const set = (Key, Value) => elb('ModifyLoadBalancerAttributes', { Attributes: [{ Key, Value }] });
  if (isNetwork && dice.oneIn(2)) set('load_balancing.cross_zone.enabled', 'true');
  if (IpAddressType !== 'ipv4' && dice.oneIn(4)) set('ipv6.deny_all_igw_traffic', dice.pick('true', 'false'));
  for (const Port of dice.some([80, 8080], 1, 2)) {
    const Protocol = isNetwork
      ? dice.pick('TCP', 'TCP', ...(IpAddressType === 'ipv4' ? ['UDP', 'TCP_UDP'] : []))
      : 'HTTP';
    const group = (name) => addTargetGroup(site, `${Type}-${Port}-${name}`, Protocol, machines);
    const DefaultActions = dice.oneIn(2)
      ? [{ Type: 'forward', TargetGroupArn: group('a') }]
      : forward({ [group('a')]: 1, [group('b')]: dice.below(2) });
    const [{ ListenerArn }] = elb('CreateListener', { Port, Protocol, DefaultActions }).Listeners;
    if (isNetwork || !dice.oneIn(3)) continue;
    const Conditions = [{ Field: 'path-pattern', Values: ['/api'] }];
    sandbox.call('elbv2', 'CreateRule', {
      ListenerArn,
      Priority: 1,
      Conditions,
      Actions: forward({ [group('c')]: 1 }),
    });
  }
}

/** The application load balancer, if there is one, may get a login and become a target of the network one. */
function addLoginAndBridge({ sandbox, dice, VpcId }) {
  const elb = (action, input) => sandbox.call('elbv2', action, input);
  const named = (type) => Object.values(sandbox.state.loadBalancers).find(({ name }) => name === type);
  const [application, network] = [named('application'), named('network')];
  if (!application) return;
  const [{ port: Port }] = application.listeners;
  if (dice.oneIn(2)) {
    const JwtValidationConfig = { Issuer: 'shop', JwksEndpoint: `https://id.example.com:${dice.pick(443, 8080)}/keys` };
    elb('CreateListener', {
      ...{ LoadBalancerArn: application.arn, Port: 443, Protocol: 'HTTPS' },
      Certificates: [{ CertificateArn: certificate('a') }],
      DefaultActions: [
        { Order: 1, Type: 'jwt-validation', JwtValidationConfig },
        { Order: 2, Type: 'fixed-response', FixedResponseConfig: { StatusCode: '200' } },
      ],
    });
  }
  if (!network) return;
  const group = { Name: 'bridge', TargetType: 'alb', Protocol: 'TCP', HealthCheckProtocol: 'HTTP', Port, VpcId };
  const [{ TargetGroupArn }] = elb('CreateTargetGroup', group).TargetGroups;
  elb('RegisterTargets', { TargetGroupArn, Targets: [{ Id: application.arn }] });
  const DefaultActions = [{ Type: 'forward', TargetGroupArn }];
  elb('CreateListener', { LoadBalancerArn: network.arn, Port: 8000, Protocol: 'TCP', DefaultActions });
}

/** Fills a VPC that has the four `SUBNETS` and an internet gateway. Rules and entries name the `list` and the `blocks`. */
export function addStrangers(sandbox, dice, { list, blocks, machines: count, balancers }) {
  const [{ id: VpcId, ipv6Cidr }] = Object.values(sandbox.state.vpcs);
  const subnets = SUBNETS.map(({ cidr }) => Object.values(sandbox.state.subnets).find((one) => one.cidr === cidr).id);
  const ec2 = (action, input) => sandbox.call('ec2', action, input);
  const site = { sandbox, dice, ec2, VpcId, subnets, list, blocks, hasIpv6: Boolean(ipv6Cidr) };
  const groups = addGroups(site, count);
  dice.times(0, 2, () => addAcl(site));
  const machines = dice.times(count, count, (at) => addMachine(site, groups, at));
  addIpv6Addresses(site);
  sandbox.advance(20);
  for (const type of dice.some(['network', 'application', 'classic'], 0, balancers))
    if (type === 'classic') addClassic(site, groups, machines);
    else addBalancer(site, type, groups, machines);
  if (dice.oneIn(8)) addPool(site, groups);
  sandbox.advance(100);
  return { site, machines, groups };
}

function addRoutes({ sandbox, dice, ec2, VpcId, subnets, hasIpv6 }, GatewayId, appliance) {
  const nats = dice.times(1, 2, (at) => {
    const kind = at > 0 && dice.oneIn(2) ? { ConnectivityType: 'private' } : ec2('AllocateAddress', {});
    const { ConnectivityType, AllocationId } = kind;
    return ec2('CreateNatGateway', { SubnetId: dice.pick(...subnets), ConnectivityType, AllocationId }).NatGateway;
  });
  const nat = () => ({ NatGatewayId: dice.pick(...nats).NatGatewayId });
  const edges = [{ TransitGatewayId: TRANSIT_GATEWAY }, { VpcPeeringConnectionId: 'pcx-0123456789abcdef0' }, appliance];
  const list = addPrefixList(sandbox, dice, OUTER_BLOCKS);
  const made = dice.times(2, 2, () => ec2('CreateRouteTable', { VpcId }).RouteTable.RouteTableId);
  const { EgressOnlyInternetGatewayId } = ec2('CreateEgressOnlyInternetGateway', { VpcId }).EgressOnlyInternetGateway;
  ec2('CreateVpcEndpoint', { VpcId, ServiceName: 'com.amazonaws.us-east-1.s3', RouteTableIds: made.slice(1) });
  for (const RouteTableId of [...made, sandbox.state.vpcs[VpcId].mainRouteTableId]) {
    const route = (to, via) => ec2('CreateRoute', { RouteTableId, ...to, ...via });
    const target = () => dice.pick({ GatewayId }, { GatewayId }, nat(), dice.pick(...edges));
    if (!dice.oneIn(6)) route({ DestinationCidrBlock: '0.0.0.0/0' }, target());
    for (const block of dice.some(OUTER_BLOCKS, 0, 2)) route({ DestinationCidrBlock: block }, target());
    if (dice.oneIn(3)) route({ DestinationPrefixListId: list }, target());
    if (dice.oneIn(10)) route({ DestinationCidrBlock: dice.pick(...SUBNETS).cidr }, appliance);
    const viaV6 = dice.pick({ GatewayId }, { GatewayId }, target(), { EgressOnlyInternetGatewayId });
    if (hasIpv6) route({ DestinationIpv6CidrBlock: '::/0' }, viaV6);
  }
  for (const SubnetId of dice.some(subnets, 2, 4))
    ec2('AssociateRouteTable', { SubnetId, RouteTableId: dice.pick(...made) });
  sandbox.advance(60);
  if (dice.oneIn(8)) ec2('DeleteNatGateway', nat());
}

/** A whole network that no stack owns. Gives the VPC's id. */
export function addForeignNetwork(sandbox, dice) {
  const ec2 = (action, input) => sandbox.call('ec2', action, input);
  const { VpcId } = ec2('CreateVpc', { CidrBlock: VPC }).Vpc;
  for (const { cidr, zone } of SUBNETS) ec2('CreateSubnet', { VpcId, CidrBlock: cidr, AvailabilityZone: zone });
  if (dice.oneIn(3)) sandbox.hooks.addIpv6(VpcId);
  const { InternetGatewayId } = ec2('CreateInternetGateway', {}).InternetGateway;
  ec2('AttachInternetGateway', { VpcId, InternetGatewayId });
  const blocks = [...INNER_BLOCKS, ...OUTER_BLOCKS];
  const list = addPrefixList(sandbox, dice, blocks);
  const { site, machines, groups } = addStrangers(sandbox, dice, { list, blocks, machines: 3, balancers: 2 });
  addRoutes(site, InternetGatewayId, { NetworkInterfaceId: machines[0].NetworkInterfaces[0].NetworkInterfaceId });
  const senders = Object.values(sandbox.state.networkInterfaces).filter(({ publicIp }) => publicIp);
  for (const { publicIp } of dice.some(
    senders.filter(({ description }) => !description.startsWith('ELB')),
    0,
    2,
  ))
    ec2('AuthorizeSecurityGroupIngress', {
      GroupId: dice.pick(...groups),
      IpPermissions: [permissionFor(dice, `${publicIp}/32`)],
    });
  addLoginAndBridge(site);
  if (dice.oneIn(4)) ec2('StopInstances', { InstanceIds: [dice.pick(...machines).InstanceId] });
  sandbox.advance(60);
  return VpcId;
}
