/** Follows a connection from one place to another, there and back. A load balancer's two legs are two walks. */
import { ANYWHERE_V4, ANYWHERE_V6 } from '../model/cidr.js';
import { isPrefixList } from '../model/id.js';
import { targetOf } from '../model/kinds/network/routes.js';
import type { Host, NetworkRoute } from '../model/network.js';
import { INTERNET, isIpv6Range } from './addresses.js';
import type { Atlas, Place } from './atlas.js';
import { aclHops, describePlace, groupsHop, type Hop, plainHop, replyPorts } from './hops.js';
import { EVERYTHING, type Ports, THROUGH_NAT } from './ports.js';
import { covers, intersect } from './spans.js';

export type HostPlace = Place & { host: Host };

export const hasHost = (place: Place): place is HostPlace => place.host !== undefined;

const isPublic = ({ range }: Place) => covers(INTERNET, range);

/** `igw`, `nat`, `tgw` and so on, also for one that a plan has yet to create. A gateway endpoint is `service`. */
function targetTypeOf(
  { network }: Atlas,
  { to, via }: NetworkRoute,
  host: Host,
  vpc = network.subnets[host.subnet]?.vpc,
) {
  if (vpc && network.vpcs[vpc]?.internetGateway === via) return 'igw';
  const { field } = targetOf(via);
  if (field === 'egressOnlyGateway') return 'eigw';
  if (field === 'vpcEndpoint') return isPrefixList(to) ? 'service' : 'vpce';
  return network.natGateways[via] ? 'nat' : via.split('-')[0];
}

/** What a host's route table does with packets for a place, in words that a hop can use. */
function routing(atlas: Atlas, host: Host, to: Place) {
  const { table, vpc } = atlas.subnetOf(host);
  const route = atlas.routeFor(host, to);
  const name = () => (table ? atlas.name(table) : `The main route table of ${atlas.name(vpc)}`);
  const isUsable = typeof route === 'object' && !route.isBlackhole;

  function describe(): string {
    if (!route)
      return `${name()} has no route to ${isPublic(to) ? (isIpv6Range(to.range) ? ANYWHERE_V6 : ANYWHERE_V4) : describePlace(atlas, to)}`;
    if (route === 'local') return `${name()} keeps ${describePlace(atlas, to)} within ${atlas.name(vpc)}`;
    return `${name()} sends ${route.to} to ${atlas.name(route.via)}${route.isBlackhole ? ', which is gone' : ''}`;
  }

  const hop = (answer: 'yes' | 'no' | 'unknown', remark = '', fix?: string) =>
    plainHop(table ?? host.subnet, answer, () => ({
      text: describe() + remark,
      ...(fix && { fix: { text: fix, at: '/spec/routes' } }),
    }));
  return {
    type: route === 'local' ? route : isUsable ? targetTypeOf(atlas, route, host) : undefined,
    via: isUsable ? route.via : undefined,
    hop,
    beyond: (): Hop => ({
      ...hop('unknown'),
      isEdge: true,
      explain: () => ({ text: `${describe()}, and what lies beyond that is not known`, cause: describe() }),
    }),
  };
}

function routeWithinVpc(atlas: Atlas, host: Host, to: Place): Hop {
  const { type, hop, beyond } = routing(atlas, host, to);
  if (type === 'local') return hop('yes');
  return type ? beyond() : hop('no', '', 'Remove that route.');
}

/** ACLs and routes apply only to what crosses a subnet's edge. */
function crossing(atlas: Atlas, from: HostPlace, to: HostPlace, seenAs: Place): Hop[] {
  if (from.host.subnet === to.host.subnet) return [];
  return [
    ...aclHops(atlas, from.host, 'egress', to),
    routeWithinVpc(atlas, from.host, to),
    ...aclHops(atlas, to.host, 'ingress', seenAs, replyPorts(atlas, from.host, to)),
    routeWithinVpc(atlas, to.host, from),
  ];
}

function withinVpc(atlas: Atlas, from: HostPlace, to: HostPlace, seenAs: Place = from): Hop[] {
  const between = crossing(atlas, from, to, seenAs);
  // A rule that names a group does not match through an appliance.
  const groupsOf = ({ host }: HostPlace) => (between.some(({ isEdge }) => isEdge) ? [] : host.groups);
  return [
    ...groupsHop(atlas, from.host, 'egress', to, groupsOf(to)),
    ...between,
    ...groupsHop(atlas, to.host, 'ingress', seenAs, groupsOf(from)),
  ];
}

export function needsPublicAddress(atlas: Atlas, { host, range }: HostPlace): Hop[] {
  if (isIpv6Range(range) || host.publicIp) return [];
  const fix = { text: 'Give it a public address.', at: '/spec' };
  return [plainHop(host.owner, 'no', () => ({ text: `${atlas.name(host.owner)} has no public address`, fix }))];
}

/** The gateway's subnet sees the request come in with its destination, and go out again from the gateway. */
function throughNat(atlas: Atlas, from: HostPlace, gateway: Host, to: Place, depth: number): Hop[] {
  const explain = () => ({ text: `${atlas.name(gateway.owner)} carries TCP, UDP and ICMP` });
  const [source = from] = atlas.placesOf(gateway);
  const arriving = () => [
    ...aclHops(atlas, gateway, 'ingress', from, replyPorts(atlas, from.host, to)),
    routeWithinVpc(atlas, gateway, from),
  ];
  return [
    ...(gateway.subnet === from.host.subnet ? [] : arriving()),
    { by: [gateway.owner], surely: THROUGH_NAT, perhaps: THROUGH_NAT, source: gateway, explain },
    ...outOfSubnet(atlas, { ...source, host: gateway }, to, depth + 1),
  ];
}

/** A private NAT gateway may lead to a public one. Any longer chain is taken for a loop. */
export const MOST_NAT_GATEWAYS = 2;

function outOfSubnet(atlas: Atlas, from: HostPlace, to: Place, depth = 0): Hop[] {
  const { type, via, hop, beyond } = routing(atlas, from.host, to);
  const gateway = via && atlas.network.natGateways[via];
  const acl = aclHops(atlas, from.host, 'egress', to);
  if (gateway && !isIpv6Range(to.range) && depth < MOST_NAT_GATEWAYS)
    return [...acl, hop('yes'), ...throughNat(atlas, from, gateway, to, depth)];
  if (gateway && !isIpv6Range(to.range))
    return [
      ...acl,
      hop('no', ', which has no way out itself', "Route the NAT gateway's subnet to an internet gateway."),
    ];
  if (gateway)
    return [...acl, hop('no', ', which takes no IPv6', 'Route that to an internet gateway, or an egress-only one.')];
  if (type === 'igw' || type === 'eigw')
    return [
      ...acl,
      isPublic(to) ? hop('yes') : hop('no', ', which leads only to public addresses'),
      ...needsPublicAddress(atlas, from),
    ];
  if (type === 'service' || (type === 'local' && !to.host)) return [...acl, hop('yes')];
  if (type && type !== 'local' && type !== 'nat') return [...acl, beyond()];
  return [...acl, hop('no', '', `Add a route to ${isPublic(to) ? 'a NAT gateway or an internet gateway' : 'it'}.`)];
}

function letsInternetIn(atlas: Atlas, to: HostPlace): Hop[] {
  const { owner } = to.host;
  if (!isIpv6Range(to.range) || !atlas.network.balancers[owner]?.barsIpv6Internet) return needsPublicAddress(atlas, to);
  const fix = { text: 'Set its attribute ipv6.deny_all_igw_traffic to false.', at: '/spec' };
  return [plainHop(owner, 'no', () => ({ text: `${atlas.name(owner)} denies IPv6 from the internet gateway`, fix }))];
}

/** No read shows how a stranger's packets come in, so the way back tells: a reply has to leave by the same gateway. */
function wayIn(atlas: Atlas, from: Place, to: HostPlace): Hop[] {
  const { type, hop, beyond } = routing(atlas, to.host, from);
  const isDirect = isPublic(from) && !isIpv6Range(to.range) && to.host.publicIp;
  if (type === 'local' && !from.host) return [hop('yes')];
  if (type === 'igw' && isPublic(from)) return [...letsInternetIn(atlas, to), hop('yes')];
  // A firewall's endpoint may stand between a subnet and the internet gateway.
  const isUnknown = isDirect
    ? type === 'vpce' || type === 'service'
    : type && !['igw', 'eigw', 'nat', 'local'].includes(type);
  if (isUnknown) return [beyond()];
  return [
    hop(
      'no',
      type ? ', so no reply gets back' : '',
      `Add a route to ${isPublic(from) ? 'an internet gateway' : 'it'}.`,
    ),
  ];
}

/** Whoever has an address of a host's own subnet meets no route and no ACL. */
const isBeside = (atlas: Atlas, { host }: HostPlace, other: Place) =>
  !other.host && atlas.subnetOf(host).ranges.some((cidr) => covers([atlas.rangeOf(cidr)], other.range));

/** Between two VPCs each side is the other's outside, but a rule may name a group of a peered VPC. */
function betweenVpcs(atlas: Atlas, from: Place, to: Place): Hop[] {
  const groupsOf = ({ host }: Place) => host?.groups ?? [];
  const leaving = (end: HostPlace) => (isBeside(atlas, end, to) ? [] : outOfSubnet(atlas, end, to));
  const entering = (end: HostPlace) =>
    isBeside(atlas, end, from) ? [] : [...wayIn(atlas, from, end), ...aclHops(atlas, end.host, 'ingress', from)];
  return [
    ...(hasHost(from) ? [...groupsHop(atlas, from.host, 'egress', to, groupsOf(to)), ...leaving(from)] : []),
    ...(hasHost(to) ? [...entering(to), ...groupsHop(atlas, to.host, 'ingress', from, groupsOf(from))] : []),
  ];
}

/** `seenAs` is the client whose address a network load balancer preserves. */
export function walk(atlas: Atlas, from: Place, to: Place, seenAs?: Place): Hop[] {
  if (hasHost(from) && hasHost(to) && atlas.subnetOf(from.host).vpc === atlas.subnetOf(to.host).vpc)
    return withinVpc(atlas, from, to, seenAs);
  return betweenVpcs(atlas, from, to);
}

export interface Passing {
  surely: Ports;
  perhaps: Ports;
}

export const passing = (hops: readonly Hop[], offered: Ports = EVERYTHING): Passing => ({
  surely: hops.reduce((ports, hop) => intersect(ports, hop.surely), offered),
  perhaps: hops.reduce((ports, hop) => intersect(ports, hop.perhaps), offered),
});
