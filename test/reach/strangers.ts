/** Random networks, and random things in them, made by hand in the sandbox. */
import { forward, IMAGE } from '../sandbox/fixtures.js';
import { INNER_BLOCKS, OUTER_BLOCKS, SUBNETS, TRAFFIC, VPC } from './dice.js';

export const TRANSIT_GATEWAY = 'tgw-0123456789abcdef0';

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

function addGroups({ sandbox, dice, ec2, VpcId, list }, count) {
  const made = dice.times(count, count, (at) => {
    return ec2('CreateSecurityGroup', { VpcId, GroupName: `stranger-${at}`, Description: 'x' }).GroupId;
  });
  const all = Object.values(sandbox.state.securityGroups).filter(({ name }) => name !== 'default');
  const peers = [...all.map(({ id }) => id), list, '0.0.0.0/0', '::/0', '2001:db8::/32'];
  const rules = () =>
    dice.some([...peers, ...dice.some([...INNER_BLOCKS, ...OUTER_BLOCKS], 3, 3)], 2, 5).map((peer) => {
      const { protocol, from, to } = dice.pick(...TRAFFIC);
      return { IpProtocol: protocol === 'all' ? '-1' : protocol, FromPort: from, ToPort: to, ...peerOf(peer) };
    });
  for (const GroupId of made) {
    ec2('AuthorizeSecurityGroupIngress', { GroupId, IpPermissions: rules() });
    if (!dice.oneIn(3)) continue;
    const [{ IpPermissionsEgress }] = ec2('DescribeSecurityGroups', { GroupIds: [GroupId] }).SecurityGroups;
    ec2('RevokeSecurityGroupEgress', { GroupId, IpPermissions: IpPermissionsEgress });
    ec2('AuthorizeSecurityGroupEgress', { GroupId, IpPermissions: rules() });
  }
  return made;
}

const REPLY_PORTS = [1024, 32768].map((from) => ({ protocol: 'tcp', from, to: 65535 }));

function addAcl({ dice, ec2, VpcId, subnets }) {
  const { NetworkAclId } = ec2('CreateNetworkAcl', { VpcId }).NetworkAcl;
  for (const Egress of [false, true]) {
    for (const RuleNumber of dice.some([10, 20, 30, 40], 1, 3)) {
      const { protocol, from, to } = dice.pick(...TRAFFIC, ...REPLY_PORTS);
      ec2('CreateNetworkAclEntry', {
        ...{ NetworkAclId, Egress, RuleNumber, RuleAction: dice.pick('allow', 'deny') },
        Protocol: { all: '-1', tcp: '6', udp: '17' }[protocol],
        PortRange: to && { From: from, To: to },
        CidrBlock: dice.pick('0.0.0.0/0', dice.pick(...INNER_BLOCKS), dice.pick(...OUTER_BLOCKS)),
      });
    }
    const rest = {
      RuleNumber: 100,
      RuleAction: 'allow',
      Protocol: '-1',
      CidrBlock: dice.pick('0.0.0.0/0', '0.0.0.0/0', VPC),
    };
    if (!dice.oneIn(6)) ec2('CreateNetworkAclEntry', { NetworkAclId, Egress, ...rest });
  }
  const associations = ec2('DescribeNetworkAcls', {}).NetworkAcls.flatMap(({ Associations }) => Associations);
  for (const subnet of dice.some(subnets, 1, 2)) {
    const AssociationId = associations.find(({ SubnetId }) => SubnetId === subnet).NetworkAclAssociationId;
    ec2('ReplaceNetworkAclAssociation', { NetworkAclId, AssociationId });
  }
}

function addMachine({ dice, ec2, subnets }, groups) {
  const eni = {
    DeviceIndex: 0,
    SubnetId: dice.pick(...subnets),
    Groups: dice.some(groups, 1, 2),
    AssociatePublicIpAddress: dice.oneIn(2),
  };
  return ec2('RunInstances', { ImageId: IMAGE, MinCount: 1, MaxCount: 1, NetworkInterfaces: [eni] }).Instances[0];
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
  elb('CreateLoadBalancer', { ...placement(site, 1), SecurityGroups: dice.some(groups, 1, 2), Listeners });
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
  elb('RegisterTargets', { Targets });
  return TargetGroupArn;
}

function addBalancer(site, Type, groups, machines) {
  const { sandbox, dice, hasIpv6 } = site;
  const isNetwork = Type === 'network';
  const [{ LoadBalancerArn }] = sandbox.call('elbv2', 'CreateLoadBalancer', {
    ...{ Name: Type, Type, ...placement(site, isNetwork ? 1 : 2) },
    SecurityGroups: dice.some(groups, isNetwork ? 0 : 1, 2),
    IpAddressType: hasIpv6 && dice.oneIn(2) ? 'dualstack' : 'ipv4',
  }).LoadBalancers;
  const elb = (action, input) => sandbox.call('elbv2', action, { LoadBalancerArn, ...input });
  const Attributes = [{ Key: 'load_balancing.cross_zone.enabled', Value: 'true' }];
  if (isNetwork && dice.oneIn(2)) elb('ModifyLoadBalancerAttributes', { Attributes });
  for (const Port of dice.some([80, 8080], 1, 2)) {
    const Protocol = isNetwork ? dice.pick('TCP', 'TCP', ...(hasIpv6 ? [] : ['UDP', 'TCP_UDP'])) : 'HTTP';
    const group = (name) => addTargetGroup(site, `${Type}-${Port}-${name}`, Protocol, machines);
    const DefaultActions = forward({ [group('a')]: 1, ...(dice.oneIn(2) && { [group('b')]: dice.pick(0, 1) }) });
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

/** Fills a VPC that has the four `SUBNETS` and an internet gateway. Gives the site and the machines. */
export function addStrangers(sandbox, dice, list, { machines: count, balancers }) {
  const [{ id: VpcId, ipv6Cidr }] = Object.values(sandbox.state.vpcs);
  const subnets = SUBNETS.map(({ cidr }) => Object.values(sandbox.state.subnets).find((one) => one.cidr === cidr).id);
  const ec2 = (action, input) => sandbox.call('ec2', action, input);
  const site = { sandbox, dice, ec2, VpcId, subnets, list, hasIpv6: Boolean(ipv6Cidr) };
  const groups = addGroups(site, count);
  dice.times(0, 2, () => addAcl(site));
  const machines = dice.times(count, count, () => addMachine(site, groups));
  sandbox.advance(120);
  for (const type of dice.some(['network', 'application', 'classic'], 0, balancers))
    if (type === 'classic') addClassic(site, groups, machines);
    else addBalancer(site, type, groups, machines);
  sandbox.advance(200);
  return { site, machines };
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
  for (const RouteTableId of [...made, sandbox.state.vpcs[VpcId].mainRouteTableId]) {
    const route = (to, via) => ec2('CreateRoute', { RouteTableId, ...to, ...via });
    const target = () => dice.pick({ GatewayId }, { GatewayId }, nat(), dice.pick(...edges));
    if (!dice.oneIn(6)) route({ DestinationCidrBlock: '0.0.0.0/0' }, target());
    for (const block of dice.some(OUTER_BLOCKS, 0, 2)) route({ DestinationCidrBlock: block }, target());
    if (dice.oneIn(3)) route({ DestinationPrefixListId: list }, target());
    if (dice.oneIn(10)) route({ DestinationCidrBlock: dice.pick(...SUBNETS).cidr }, appliance);
    const viaV6 = dice.pick({ GatewayId }, { GatewayId }, { EgressOnlyInternetGatewayId: 'eigw-0123456789abcdef0' });
    if (hasIpv6) route({ DestinationIpv6CidrBlock: '::/0' }, viaV6);
  }
  for (const SubnetId of dice.some(subnets, 2, 4))
    ec2('AssociateRouteTable', { SubnetId, RouteTableId: dice.pick(...made) });
  sandbox.advance(200);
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
  const list = addPrefixList(sandbox, dice, [...INNER_BLOCKS, ...OUTER_BLOCKS]);
  const { site, machines } = addStrangers(sandbox, dice, list, { machines: 4, balancers: 2 });
  addRoutes(site, InternetGatewayId, { InstanceId: machines[0].InstanceId });
  if (dice.oneIn(4)) ec2('StopInstances', { InstanceIds: [dice.pick(...machines).InstanceId] });
  sandbox.advance(200);
  return VpcId;
}
