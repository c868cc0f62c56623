/** Draws the picture of a VPC, whoever owns what is in it. What takes a permission of its own is a question of its own. */
import type { IpPermission, Route } from '@aws-sdk/client-ec2';
import { ignoring } from '../aws/errors.js';
import { equalTo, listBy } from '../aws/filters.js';
import * as listings from '../aws/listings.js';
import type { Reply } from '../aws/replies.js';
import { canonicalCidr } from '../model/cidr.js';
import { append, isDefined, sortBy, sortedSet } from '../model/collections.js';
import { asId, type Id } from '../model/id.js';
import { nodes } from '../model/kinds/balancing/forwarding.js';
import { ipv6AddressesIn } from '../model/kinds/machines/ipv6.js';
import { associationsIn } from '../model/kinds/network/ranges.js';
import { endpointDescribedAs } from '../model/kinds/network/vpc-endpoint.js';
import { machinesOf } from '../model/kinds/pools/auto-scaling-group.js';
import { trafficOf } from '../model/kinds/security/rules.js';
import { emptyNetwork, type GroupRule, type Host, type Network, type NetworkRoute } from '../model/network.js';
import type { Answer } from '../model/snapshot.js';
import { type AwsTag, fromAwsTags } from '../model/tags.js';
import { untaggedClassics } from './kinds/balancing/classic-load-balancer.js';
import { untaggedBalancers } from './kinds/balancing/load-balancer.js';
import { untaggedGroups } from './kinds/balancing/target-group.js';
import { entriesIn } from './kinds/network/network-acl.js';
import { poolsWithWarmMembers } from './kinds/pools/auto-scaling-group.js';
import { groupIdsIn } from './kinds/security/rules.js';
import { listWhole, partyNameOf, type Reading } from './reader.js';

type Interface = listings.Listed<typeof listings.listNetworkInterfaces>;

function toRoute(route: Reply<Route>): NetworkRoute[] {
  const range = route.DestinationCidrBlock ?? route.DestinationIpv6CidrBlock;
  const to = range ? canonicalCidr(range) : route.DestinationPrefixListId;
  if (!to || route.GatewayId === 'local') return [];
  const { GatewayId, NatGatewayId, InstanceId, NetworkInterfaceId, TransitGatewayId, VpcPeeringConnectionId } = route;
  const targets = [GatewayId, NatGatewayId, InstanceId, NetworkInterfaceId, TransitGatewayId, VpcPeeringConnectionId];
  const via = targets.find(isDefined) ?? route.EgressOnlyInternetGatewayId ?? asId('another target');
  const isPropagated = route.Origin === 'EnableVgwRoutePropagation' || undefined;
  return [{ to, via, isPropagated, isBlackhole: route.State === 'blackhole' || undefined }];
}

const associatedRanges = (found: Parameters<typeof associationsIn>[0]) =>
  associationsIn(found).flatMap(({ cidr, state }) => (state !== 'disassociating' && cidr) || []);

async function drawRouting(network: Network, vpc: Id, reading: Reading): Promise<void> {
  const { aws } = reading;
  const inVpc = [equalTo('vpc-id', [vpc])];
  const [[found], subnets, tables, [gateway], natGateways, [defaultGroup]] = await Promise.all([
    listings.listVpcs(aws, inVpc),
    listings.listSubnets(aws, inVpc),
    listings.listRouteTables(aws, inVpc),
    listings.listInternetGateways(aws, [equalTo('attachment.vpc-id', [vpc])]),
    listings.listNatGateways(aws, [...inVpc, equalTo('state', ['pending', 'available'])]),
    listings.listSecurityGroups(aws, [...inVpc, equalTo('group-name', ['default'])]),
  ]);
  if (!found) return;
  const name = (id: Id, tags: AwsTag[] | undefined) => {
    const known = partyNameOf(fromAwsTags(tags), reading);
    if (known) network.names[id] = known;
  };
  const associations = tables
    .flatMap(({ RouteTableId, Associations = [] }) => Associations.map((one) => ({ ...one, RouteTableId })))
    .filter(({ AssociationState }) => !AssociationState?.State?.startsWith('disassociat'));
  const tableOf = new Map(associations.map(({ SubnetId, RouteTableId }) => [SubnetId, RouteTableId]));
  network.vpcs[vpc] = {
    ranges: sortedSet([found.CidrBlock, ...associatedRanges(found)]),
    internetGateway: gateway?.InternetGatewayId,
    mainTable: associations.find(({ Main }) => Main)?.RouteTableId,
    defaultGroup: defaultGroup?.GroupId,
  };
  name(vpc, found.Tags);
  for (const { SubnetId, AvailabilityZone: zone, CidrBlock, Ipv6CidrBlockAssociationSet, Tags } of subnets) {
    const ranges = [CidrBlock, ...associatedRanges({ Ipv6CidrBlockAssociationSet })].filter(isDefined);
    network.subnets[SubnetId] = { vpc, zone, ranges, table: tableOf.get(SubnetId) };
    name(SubnetId, Tags);
  }
  for (const { RouteTableId, Routes = [], Tags } of tables) {
    network.tables[RouteTableId] = sortBy(Routes.flatMap(toRoute), ({ to }) => to);
    name(RouteTableId, Tags);
  }
  for (const { NatGatewayId: owner, SubnetId: subnet, NatGatewayAddresses: [first] = [], Tags } of natGateways) {
    const addresses = [first?.PrivateIp].filter(isDefined);
    const publicIp = first?.PublicIp ?? (first?.AllocationId ? true : undefined);
    if (subnet) network.natGateways[owner] = { owner, ids: [], subnet, groups: [], addresses, publicIp };
    name(owner, Tags);
  }
}

function toHost(owner: Id, found: Interface): Host {
  const { NetworkInterfaceId, Attachment, Groups = [], PrivateIpAddresses = [] } = found;
  const secondary = PrivateIpAddresses.filter(({ Primary }) => !Primary).map((one) => one.PrivateIpAddress);
  return {
    owner,
    ids: [NetworkInterfaceId, Attachment?.DeviceIndex === 0 ? Attachment.InstanceId : undefined].filter(isDefined),
    subnet: found.SubnetId,
    groups: groupIdsIn(Groups),
    addresses: [found.PrivateIpAddress, ...secondary, ...(ipv6AddressesIn(found) ?? [])].filter(isDefined),
    publicIp: found.Association?.PublicIp,
  };
}

/** A load balancer's nodes come and go, so they are drawn from its subnets and not from its interfaces. */
async function drawBalancers(network: Network, vpc: Id, reading: Reading): Promise<void> {
  const [targetGroups, ...found] = await Promise.all([
    listWhole(untaggedGroups, reading),
    listWhole(untaggedBalancers, reading),
    listWhole(untaggedClassics, reading),
  ]);
  const chaining = new Set(
    targetGroups.flatMap(({ fields, facts }) => (['ip', 'alb'].includes(fields.targetType) ? facts.balancers : [])),
  );
  for (const { id, awsName, fields } of found.flat().filter((one) => one.fields.vpc === vpc)) {
    network.balancers[id] = {
      isPublic: fields.scheme === 'internet-facing',
      isCrossZone: true,
      listeners: [],
      mayTargetBalancers: chaining.has(id) || undefined,
    };
    network.hosts[id] = nodes(id, fields);
    // Its tags may give it a better name, and are read with its listeners.
    network.names[id] = `load balancer ${awsName}`;
  }
}

async function drawMachines(network: Network, vpc: Id, reading: Reading): Promise<void> {
  const inVpc = equalTo('vpc-id', [vpc]);
  const [interfaces, halted, pools] = await Promise.all([
    listings.listNetworkInterfaces(reading.aws, [inVpc]),
    listings.listInstances(reading.aws, [
      inVpc,
      equalTo('instance-state-name', ['stopping', 'stopped', 'shutting-down']),
    ]),
    poolsWithWarmMembers(reading),
  ]);
  const silent = new Set([
    ...halted.map(({ InstanceId }) => InstanceId),
    ...pools.flatMap(({ facts }) => facts.leavers),
  ]);
  const poolOf = new Map(pools.flatMap((pool) => machinesOf(pool.facts).map(({ id }) => [id, pool])));
  const hosts = new Map<Id, Host[]>();
  for (const found of sortBy(interfaces, (one) => `${one.Attachment?.DeviceIndex} ${one.NetworkInterfaceId}`)) {
    const { NetworkInterfaceId, Attachment, Groups = [], Description, RequesterManaged, TagSet } = found;
    const instance = Attachment?.InstanceId;
    const isBalancers = RequesterManaged && Description?.startsWith('ELB ');
    // What has no group is a gateway or an endpoint, which passes packets on and opens no connection.
    if (!Attachment || Groups.length === 0 || isBalancers || (instance && silent.has(instance))) continue;
    const pool = instance && poolOf.get(instance);
    const endpoint = RequesterManaged ? endpointDescribedAs(Description) : undefined;
    const owner = pool?.id ?? instance ?? endpoint ?? NetworkInterfaceId;
    append(hosts, owner, { ...toHost(owner, found), onlyAnswers: endpoint ? true : undefined });
    const described = instance || endpoint ? undefined : Description && `${NetworkInterfaceId} (${Description})`;
    const name = pool
      ? (partyNameOf(pool.tags, reading) ?? `Auto Scaling group ${pool.awsName}`)
      : (partyNameOf(fromAwsTags(TagSet), reading) ?? described);
    if (name) network.names[owner] ??= name;
    if (pool) network.attachments[pool.id] = [...pool.fields.targetGroups, ...pool.fields.classicLoadBalancers];
  }
  Object.assign(network.hosts, Object.fromEntries(hosts));
}

export async function readNetwork(vpc: Id, reading: Reading): Promise<Network> {
  const network = emptyNetwork();
  await Promise.all([drawRouting, drawBalancers, drawMachines].map((draw) => draw(network, vpc, reading)));
  return network;
}

function toRules({ IpProtocol = '-1', FromPort, ToPort, ...peers }: IpPermission): GroupRule[] {
  const ranges = [
    ...(peers.IpRanges ?? []).map((one) => one.CidrIp),
    ...(peers.Ipv6Ranges ?? []).map((one) => one.CidrIpv6),
  ];
  return [
    ...ranges.filter(isDefined).map(canonicalCidr),
    ...(peers.PrefixListIds ?? []).flatMap(({ PrefixListId }) => PrefixListId ?? []),
    ...(peers.UserIdGroupPairs ?? []).flatMap(({ GroupId }) => GroupId ?? []),
  ].map((peer) => ({ ...trafficOf(IpProtocol, FromPort, ToPort), peer }));
}

export async function readGroupRules(ids: Id[], reading: Reading): Promise<Answer<'groupRules'>[]> {
  const found = await listBy('group-id', ids, (filters) => listings.listSecurityGroups(reading.aws, filters));
  const groups = new Map(found.map((group) => [group.GroupId, group]));
  return ids.map((id) => {
    const { VpcId: vpc, GroupName, Tags, IpPermissions = [], IpPermissionsEgress = [] } = groups.get(id) ?? {};
    const name = partyNameOf(fromAwsTags(Tags), reading) ?? `${id} (${GroupName})`;
    return vpc
      ? { vpc, name, ingress: IpPermissions.flatMap(toRules), egress: IpPermissionsEgress.flatMap(toRules) }
      : null;
  });
}

export async function readAclEntries(vpc: Id, { aws }: Reading): Promise<Answer<'aclEntries'>> {
  const acls = await listings.listNetworkAcls(aws, [equalTo('vpc-id', [vpc])]);
  return sortBy(acls, ({ NetworkAclId }) => NetworkAclId).map(
    ({ NetworkAclId, IsDefault, Associations = [], Entries }) => ({
      id: NetworkAclId,
      isDefault: IsDefault === true,
      subnets: sortedSet(Associations.flatMap(({ SubnetId }) => SubnetId ?? [])),
      ingress: entriesIn(Entries, 'ingress'),
      egress: entriesIn(Entries, 'egress'),
    }),
  );
}

/** Null for a list that AWS does not show, such as one that is no longer shared with the account. */
export async function readPrefixListRanges(PrefixListId: Id, { aws }: Reading): Promise<string[] | null> {
  const entries = await aws
    .list('ec2:GetManagedPrefixListEntries', { PrefixListId }, (page) => page.Entries, ['Cidr'])
    .catch(ignoring('InvalidPrefixListID.NotFound'));
  return entries ? sortedSet(entries.map(({ Cidr }) => canonicalCidr(Cidr))) : null;
}
