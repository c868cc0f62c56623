/** The ways from some places to others: directly, to a load balancer's listeners, and from one to its targets. */
import { looksLikeAddress } from '../model/cidr.js';
import { groupBy } from '../model/collections.js';
import { type Id, isIdOf } from '../model/id.js';
import type { Balancer, BalancerListener, Host, NetworkRegistry } from '../model/network.js';
import { INTERNET, isIpv6Range, type Range } from './addresses.js';
import type { Atlas, Forward, Place } from './atlas.js';
import { type Hop, overlaps, plainHop } from './hops.js';
import { describePorts, EVERYTHING, onePort, type Ports } from './ports.js';
import { covers, unite } from './spans.js';
import { hasHost, needsPublicAddress, type Passing, passing, walk } from './walk.js';

/** One way between two places. */
export interface Link extends Passing {
  from: Place;
  to: Place;
  /** The ports that the source may try: all, but for a load balancer. */
  offered: Ports;
  hops: Hop[];
  /** The load balancer between the two. */
  through?: Id | undefined;
  /** The node and the listener by which the client enters that load balancer, or the one ahead of it. */
  entrance?: { node: Place; ports: Ports };
  /** The target sees the client's own address. */
  isPreserved?: boolean;
  /** A client as the other end sees it, where that is known. */
  seenAs?: Place | undefined;
}

export const linkOf = (from: Place, to: Place, hops: Hop[], offered: Ports = EVERYTHING): Link => ({
  from,
  to,
  offered,
  hops,
  ...passing(hops, offered),
});

/** A host with no address of its own stands for several, which can connect to each other. */
export const isLoop = ({ from, to }: Link): boolean =>
  from.host !== undefined && from.host === to.host && from.host.addresses.length > 0;

export const balancerAt = (atlas: Atlas, { host }: Place): Balancer | undefined =>
  host && atlas.network.balancers[host.owner];

export const hostsOf = (places: readonly Place[]): Host[] => [...new Set(places.flatMap(({ host }) => host ?? []))];

export const listenerPorts = ({ protocols, port }: BalancerListener): Ports => onePort(protocols, port);

function listenersHop(atlas: Atlas, id: Id, { listeners }: Balancer): Hop {
  const open = unite(...listeners.map(listenerPorts));
  const explain = (ports: Ports) =>
    overlaps(open, ports)
      ? { text: `${atlas.name(id)} listens on ${describePorts(ports)}` }
      : {
          text: `${atlas.name(id)} has no listener on ${describePorts(ports)}`,
          fix: { text: 'Add a listener.', at: '/spec/listeners' },
        };
  return { by: [id], surely: open, perhaps: open, explain };
}

/** For a public address that AWS has yet to pick. It is reserved for benchmarks, so no narrow rule names it. */
const SOME_PUBLIC_ADDRESS = '198.18.0.1';

const publicPlaceOf = (atlas: Atlas, { publicIp }: Host): Place => ({
  range: atlas.rangeOf(typeof publicIp === 'string' ? publicIp : SOME_PUBLIC_ADDRESS),
});

/** A public load balancer's name leads to its public addresses, even from within its VPC. */
const isByInternet = (atlas: Atlas, to: Place) => balancerAt(atlas, to)?.isPublic && !isIpv6Range(to.range);

/** Where the internet sees a host's packets come from. Undefined if they leave by a transit gateway or the like. */
function publicSourceOf(atlas: Atlas, host: Host, out: Hop[]): Place | undefined {
  return out.at(-1)?.isEdge ? undefined : publicPlaceOf(atlas, out.findLast((hop) => hop.source)?.source ?? host);
}

/** The hops, and the client as the destination sees it. */
function wayTo(atlas: Atlas, from: Place, to: Place): { hops: Hop[]; seenAs: Place | undefined } {
  if (!hasHost(from) || !hasHost(to) || !isByInternet(atlas, to))
    return { hops: walk(atlas, from, to), seenAs: { ...from, host: undefined } };
  const out = walk(atlas, from, publicPlaceOf(atlas, to.host));
  const seenAs = publicSourceOf(atlas, from.host, out);
  const back = seenAs && to.host.publicIp ? walk(atlas, seenAs, to) : needsPublicAddress(atlas, to);
  return { hops: [...out, ...back], seenAs };
}

function linkTo(atlas: Atlas, from: Place, to: Place): Link {
  const { hops, seenAs } = wayTo(atlas, from, to);
  const balancer = balancerAt(atlas, to);
  const listeners = to.host && balancer ? [listenersHop(atlas, to.host.owner, balancer)] : [];
  return { ...linkOf(from, to, [...hops, ...listeners]), seenAs };
}

const areOfOneFamily = (left: Place, right: Place) => isIpv6Range(left.range) === isIpv6Range(right.range);

/** An instance is a target at its first interface. So is each member of a pool, or the host that stands for new ones. */
function firstInterfaces(hosts: Host[], target: string): Host[] {
  const own = hosts.filter(({ ids }) => ids.some((id) => id === target));
  return own.length > 0 ? own : hosts.filter(({ ids }) => ids.length === 0 || ids.some((id) => isIdOf('Instance', id)));
}

/** Where the targets of a forward are. One that no host has, such as a server beyond the VPC, is only an address. */
export function targetsOf(
  atlas: Atlas,
  { targets, isIpv6 }: Pick<Forward, 'targets' | 'isIpv6'>,
): { place: Place; port: number }[] {
  return targets.flatMap(({ id, port }) => {
    const hosts = atlas.hostsKnownAs(id);
    const address = looksLikeAddress(id) ? atlas.rangeOf(id) : undefined;
    if (address) return [{ place: { range: address, host: hosts[0] }, port }];
    return firstInterfaces(hosts, id)
      .flatMap((host) => atlas.placesOf(host).find(({ range }) => isIpv6Range(range) === Boolean(isIpv6)) ?? [])
      .map((place) => ({ place, port }));
  });
}

/** The places of the nodes that send to a target. AWS uses no target in a zone that has no node. */
export function nodesFor(atlas: Atlas, balancer: Id, { isCrossZone }: NetworkRegistry, target: Place): Place[] {
  const nodes = atlas.hostsOf(balancer);
  const zoneOf = (host: Host) => atlas.subnetOf(host).zone;
  const near = nodes.filter((node) => !target.host || zoneOf(node) === zoneOf(target.host));
  const senders = isCrossZone && near.length > 0 ? nodes : near;
  return senders.flatMap((node) => atlas.placesOf(node)).filter((node) => areOfOneFamily(node, target));
}

export function healthCheck(
  atlas: Atlas,
  node: Place,
  target: Place,
  port: number,
  { checkPort }: NetworkRegistry,
): Link {
  return linkOf(node, target, walk(atlas, node, target), onePort(['tcp'], checkPort ?? port));
}

const isAmong = (places: readonly Place[], { host, range }: Place) =>
  places.some((place) => (place.host ? place.host === host : covers([place.range], range)));

/** Calls `visit` for each of the places that is a target of the load balancer, with each node that sends to it. */
export function eachLeg<T>(
  atlas: Atlas,
  balancer: Id,
  places: readonly Place[],
  visit: (leg: { forward: Forward; node: Place; target: Place; port: number }) => T[],
): T[] {
  return atlas.forwardsOf(balancer).flatMap((forward) =>
    targetsOf(atlas, forward)
      .filter(({ place }) => isAmong(places, place))
      .flatMap(({ place, port }) => {
        const nodes = nodesFor(atlas, balancer, forward, place);
        const edges = atlas.edgesAround(hostsOf([place, ...nodes]));
        return atlas
          .split(nodes, edges)
          .flatMap((node) => atlas.split([place], edges).flatMap((target) => visit({ forward, node, target, port })));
      }),
  );
}

/** What a load balancer opens itself: health checks, and requests unless those keep their clients' addresses. */
const linksToTargets = (atlas: Atlas, balancer: Id, to: readonly Place[]): Link[] =>
  eachLeg(atlas, balancer, to, ({ forward, node, target, port }) => {
    const check = healthCheck(atlas, node, target, port, forward);
    const requests = linkOf(node, target, check.hops, onePort(forward.listener.protocols, port));
    return forward.preservesClientIp ? [check] : [check, requests];
  });

export const loginPortsOf = ({ listeners }: Balancer): Ports =>
  unite(...listeners.flatMap(({ loginPorts = [] }) => loginPorts.map((port) => onePort(['tcp'], port))));

/** A load balancer calls the providers of its logins itself, and only over IPv4. */
function linksToProviders(atlas: Atlas, id: Id, to: readonly Place[], edges: Range[] = []): Link[] {
  const balancer = atlas.network.balancers[id];
  const ports = balancer ? loginPortsOf(balancer) : [];
  if (ports.length === 0) return [];
  const nodes = atlas.hostsOf(id);
  const piecesOf = (places: readonly Place[]) =>
    atlas.split(
      places.filter(({ range }) => !isIpv6Range(range)),
      [...edges, ...atlas.edgesAround(nodes)],
    );
  const ends = piecesOf(to).filter(({ host, range }) => !host && covers(INTERNET, range));
  return piecesOf(nodes.flatMap((node) => atlas.placesOf(node))).flatMap((node) =>
    ends.map((end) => linkOf(node, end, walk(atlas, node, end), ports)),
  );
}

/** `edges` are further ranges at which to cut the places, so that two networks give the same pieces. */
export function directLinks(atlas: Atlas, from: readonly Place[], to: readonly Place[], edges: Range[] = []): Link[] {
  const balancers = new Set(
    from.flatMap((place) => (place.host && balancerAt(atlas, place) ? [place.host.owner] : [])),
  );
  const clients = from.filter((place) => !balancerAt(atlas, place) && !place.host?.onlyAnswers);
  const allEdges = clients.length > 0 ? [...edges, ...atlas.edgesAround(hostsOf([...clients, ...to]))] : [];
  const ends = atlas.split(to, allEdges);
  return [
    ...[...balancers].flatMap((balancer) => [
      ...linksToTargets(atlas, balancer, to),
      ...linksToProviders(atlas, balancer, to, edges),
    ]),
    ...atlas
      .split(clients, allEdges)
      .flatMap((source) =>
        ends
          .filter((end) => areOfOneFamily(source, end) && (source.host || end.host))
          .map((end) => linkTo(atlas, source, end)),
      ),
  ];
}

/** The first leg runs on the listener's port, and decides for whatever port the second runs on. */
const onPort = (ports: Ports) => (hop: Hop) => {
  const answer = overlaps(hop.surely, ports) ? 'yes' : overlaps(hop.perhaps, ports) ? 'unknown' : 'no';
  return { ...plainHop(undefined, answer, () => hop.explain(ports)), by: hop.by };
};

/** A target that fails its check gets requests only where all fail, and from a Classic load balancer never. */
function checkHop(check: Link, isClassic: boolean): Hop[] {
  const stopping = (certainty: keyof Passing) => check.hops.find((hop) => !overlaps(hop[certainty], check.offered));
  const stop = stopping('perhaps') ?? stopping('surely');
  if (!stop) return [];
  const explain = () => {
    const { text, fix } = stop.explain(check.offered);
    return { text: `Its health check does not get through: ${text}`, ...(fix && { fix }) };
  };
  const answer = isClassic && check.perhaps.length === 0 ? 'no' : 'unknown';
  return [{ ...plainHop(undefined, answer, explain), by: stop.by }];
}

/** From clients, through one load balancer and any that has it as a target, to those of the places that are its targets. The ports are the targets'. */
export function linksThrough(
  atlas: Atlas,
  balancer: Id,
  from: readonly Place[],
  to: readonly Place[],
  edges: Range[] = [],
): Link[] {
  const clients = from.filter((place) => !balancerAt(atlas, place));
  const ahead = atlas.balancersAhead(balancer);
  return eachLeg(atlas, balancer, to, ({ forward, node, target, port }) => {
    const fronts = node.host ? atlas.placesOf(node.host) : [];
    const check = checkHop(healthCheck(atlas, node, target, port, forward), forward.registry === balancer);
    const around = forward.preservesClientIp ? atlas.edgesAround(hostsOf([target])) : [];
    const fromNode = walk(atlas, node, target);
    const relayed = ahead
      .flatMap((other) => linksThrough(atlas, other, clients, fronts, edges))
      .filter(({ offered }) => overlaps(offered, listenerPorts(forward.listener)));
    return [...directLinks(atlas, clients, fronts, [...edges, ...around]), ...relayed].flatMap((front) => {
      const isPreserved = forward.preservesClientIp && areOfOneFamily(front.from, target);
      const sending = plainHop(balancer, isPreserved && !front.seenAs ? 'unknown' : 'yes', () => ({
        text: `${atlas.name(balancer)} forwards to ${atlas.name(forward.registry)}${isPreserved ? ", from the client's address" : ''}`,
      }));
      const second = isPreserved ? (front.seenAs ? walk(atlas, node, target, front.seenAs) : []) : fromNode;
      // A listener for both TCP and UDP may be open to a client on only one of them.
      return forward.listener.protocols.map((protocol) => {
        const entrance = { node: front.to, ports: onePort([protocol], forward.listener.port) };
        const hops = [...front.hops.map(onPort(entrance.ports)), sending, ...second, ...check];
        const link = linkOf(front.from, target, hops, onePort([protocol], port));
        return { ...link, through: balancer, entrance: front.entrance ?? entrance, isPreserved };
      });
    });
  });
}

/** How many hops a packet passes. One that may arrive has got further than any that is stopped. */
function progressOn({ hops, offered, surely, perhaps }: Link): number {
  if (perhaps.length > 0) return Number.MAX_SAFE_INTEGER - Number(surely.length === 0);
  return hops.findIndex((hop) => !overlaps(hop.perhaps, offered));
}

/** Where several listeners lead to one port of a target, a client needs only the one by which it gets furthest. */
export function byBestListener(links: Link[]): Link[] {
  const keyOf = ({ from, to, entrance, offered }: Link) =>
    [from, entrance?.node, to].map((place) => `${place?.range} ${place?.host?.owner}`).join() + offered;
  return [...groupBy(links, keyOf).values()].flatMap((some) => {
    const furthest = Math.max(...some.map(progressOn));
    return some.filter((link) => progressOn(link) === furthest);
  });
}

export const allLinks = (atlas: Atlas, from: readonly Place[], to: readonly Place[]): Link[] => [
  ...directLinks(atlas, from, to),
  ...atlas.balancerIds.flatMap((balancer) => linksThrough(atlas, balancer, from, to)),
];
