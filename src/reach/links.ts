/** The ways from some places to others: directly, to a load balancer's listeners, and from one to its targets. */
import { looksLikeAddress } from '../model/cidr.js';
import type { Id } from '../model/id.js';
import type { Balancer, BalancerListener, Host } from '../model/network.js';
import { isIpv6Range, type Range } from './addresses.js';
import { type Atlas, type Forward, type Place, splitPlaces } from './atlas.js';
import { type Hop, overlaps, plainHop } from './hops.js';
import { describePorts, EVERYTHING, onePort, type Ports } from './ports.js';
import { covers, unite } from './spans.js';
import { type Passing, passing, walk } from './walk.js';

/** One way between two places. */
export interface Link extends Passing {
  from: Place;
  to: Place;
  /** The ports that the source may try: all, but for a load balancer. */
  offered: Ports;
  hops: Hop[];
  /** The load balancer between the two. */
  through?: Id | undefined;
  /** The target sees the client's own address. */
  isPreserved?: boolean;
}

export const linkOf = (from: Place, to: Place, hops: Hop[], offered: Ports = EVERYTHING): Link => ({
  from,
  to,
  offered,
  hops,
  ...passing(hops, offered),
});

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
          fix: { text: 'Add one.', at: '/spec/listeners' },
        };
  return { by: [id], surely: open, perhaps: open, explain };
}

/** For a public address that AWS has yet to pick. It is reserved for benchmarks, so no narrow rule names it. */
const SOME_PUBLIC_ADDRESS = '198.18.0.1';

const publicPlaceOf = (atlas: Atlas, { publicIp }: Host): Place => ({
  range: atlas.rangeOf(typeof publicIp === 'string' ? publicIp : SOME_PUBLIC_ADDRESS),
});

/** A public load balancer's name leads to its public addresses, even from within its VPC. */
function hopsTo(atlas: Atlas, from: Place, to: Place): Hop[] {
  const balancer = balancerAt(atlas, to);
  if (!to.host || !balancer) return walk(atlas, from, to);
  const listeners = listenersHop(atlas, to.host.owner, balancer);
  if (!from.host || !balancer.isPublic || isIpv6Range(to.range)) return [...walk(atlas, from, to), listeners];
  const out = walk(atlas, from, publicPlaceOf(atlas, to.host));
  const source = out.findLast((hop) => hop.source)?.source ?? from.host;
  return [...out, ...walk(atlas, publicPlaceOf(atlas, source), to), listeners];
}

const areOfOneFamily = (left: Place, right: Place) => isIpv6Range(left.range) === isIpv6Range(right.range);

/** Where the targets of a forward are. One that no host has, such as a server beyond the VPC, is only an address. */
export function targetsOf(atlas: Atlas, { targets }: Forward): { place: Place; port: number }[] {
  return targets.flatMap(({ id, port }) => {
    const hosts = atlas.hostsKnownAs(id);
    const address = looksLikeAddress(id) ? atlas.rangeOf(id) : undefined;
    if (address) return [{ place: { range: address, host: hosts[0] }, port }];
    return hosts.flatMap((host) => atlas.placesOf(host).slice(0, 1)).map((place) => ({ place, port }));
  });
}

/** The places of the nodes that send to a target. AWS uses no target in a zone that has no node. */
export function nodesFor(atlas: Atlas, balancer: Id, { isCrossZone }: Forward, target: Place): Place[] {
  const nodes = atlas.hostsOf(balancer);
  const zoneOf = (host: Host) => atlas.subnetOf(host).zone;
  const near = nodes.filter((node) => !target.host || zoneOf(node) === zoneOf(target.host));
  const senders = isCrossZone && near.length > 0 ? nodes : near;
  return senders.flatMap((node) => atlas.placesOf(node)).filter((node) => areOfOneFamily(node, target));
}

export function healthCheck(atlas: Atlas, node: Place, target: Place, port: number, forward: Forward): Link {
  return linkOf(node, target, walk(atlas, node, target), onePort(['tcp'], forward.checkPort ?? port));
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
        return splitPlaces(nodes, edges).flatMap((node) =>
          splitPlaces([place], edges).flatMap((target) => visit({ forward, node, target, port })),
        );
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

/** `edges` are further ranges at which to cut the places, so that two networks give the same pieces. */
export function directLinks(atlas: Atlas, from: readonly Place[], to: readonly Place[], edges: Range[] = []): Link[] {
  const balancers = new Set(
    from.flatMap((place) => (place.host && balancerAt(atlas, place) ? [place.host.owner] : [])),
  );
  const clients = from.filter((place) => !balancerAt(atlas, place));
  const allEdges = clients.length > 0 ? [...edges, ...atlas.edgesAround(hostsOf([...clients, ...to]))] : [];
  const ends = splitPlaces(to, allEdges);
  return [
    ...[...balancers].flatMap((balancer) => linksToTargets(atlas, balancer, to)),
    ...splitPlaces(clients, allEdges).flatMap((source) =>
      ends
        .filter((end) => areOfOneFamily(source, end) && (source.host || end.host))
        .map((end) => linkOf(source, end, hopsTo(atlas, source, end))),
    ),
  ];
}

/** The first leg runs on the listener's port, and decides for whatever port the second runs on. */
const onPort = (ports: Ports) => (hop: Hop) => {
  const answer = overlaps(hop.surely, ports) ? 'yes' : overlaps(hop.perhaps, ports) ? 'unknown' : 'no';
  return { ...plainHop(undefined, answer, () => hop.explain(ports)), by: hop.by };
};

/** A target that fails its check gets requests only where all fail, and from a Classic load balancer never. */
function checkHop(check: Link): Hop[] {
  const stop = check.hops.find((hop) => !overlaps(hop.surely, check.offered));
  if (!stop) return [];
  const explain = () => {
    const { text, fix } = stop.explain(check.offered);
    return { text: `Its health check does not get through: ${text}`, ...(fix && { fix }) };
  };
  return [{ ...plainHop(undefined, 'unknown', explain), by: stop.by }];
}

/** From clients, through one load balancer, to those of the places that are its targets. The ports are the targets'. */
export function linksThrough(
  atlas: Atlas,
  balancer: Id,
  from: readonly Place[],
  to: readonly Place[],
  edges: Range[] = [],
): Link[] {
  const clients = from.filter((place) => !balancerAt(atlas, place));
  return eachLeg(atlas, balancer, to, ({ forward, node, target, port }) => {
    const fronts = node.host ? atlas.placesOf(node.host) : [];
    const check = checkHop(healthCheck(atlas, node, target, port, forward));
    const around = forward.preservesClientIp ? atlas.edgesAround(hostsOf([target])) : [];
    return directLinks(atlas, clients, fronts, [...edges, ...around]).map((front) => {
      const isPreserved = forward.preservesClientIp && areOfOneFamily(front.from, target);
      const sending = plainHop(balancer, 'yes', () => ({
        text: `${atlas.name(balancer)} forwards to ${atlas.name(forward.registry)}${isPreserved ? ", from the client's address" : ''}`,
      }));
      const seenAs = isPreserved ? seenAtFront(atlas, front) : undefined;
      const hops = [
        ...front.hops.map(onPort(listenerPorts(forward.listener))),
        sending,
        ...walk(atlas, node, target, seenAs),
        ...check,
      ];
      return {
        ...linkOf(front.from, target, hops, onePort(forward.listener.protocols, port)),
        through: balancer,
        isPreserved,
      };
    });
  });
}

/** A client within a VPC comes to a public load balancer from a public address. */
function seenAtFront(atlas: Atlas, { from, to, hops }: Link): Place {
  if (!from.host || !balancerAt(atlas, to)?.isPublic || isIpv6Range(to.range)) return { ...from, host: undefined };
  return publicPlaceOf(atlas, hops.findLast((hop) => hop.source)?.source ?? from.host);
}

export const allLinks = (atlas: Atlas, from: readonly Place[], to: readonly Place[]): Link[] => [
  ...directLinks(atlas, from, to),
  ...atlas.balancerIds.flatMap((balancer) => linksThrough(atlas, balancer, from, to)),
];
