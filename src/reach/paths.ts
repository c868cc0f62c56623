/** Merges links into the paths that people read: one for each two parties, and for what lies between them. */
import { groupBy, sortBy } from '../model/collections.js';
import type { Id } from '../model/id.js';
import type { Atlas, Place } from './atlas.js';
import { overlaps } from './hops.js';
import { allLinks, balancerAt, isLoop, type Link, linksThrough } from './links.js';
import { EVERYWHERE, hostsByParty, nameRanges, placesOfHosts, placesOfParty, THE_INTERNET } from './parties.js';
import { EVERYTHING, type Ports } from './ports.js';
import { covers, cutsOf, intersect, split, subtract, unite } from './spans.js';

export interface Path {
  from: string;
  to: string;
  ports: Ports;
  /** A load balancer, or else a NAT gateway. */
  through: string | undefined;
  /** It runs beyond what is known. */
  isUnsure: boolean;
  links: Link[];
}

export function throughOf(atlas: Atlas, { through, hops }: Link): string | undefined {
  const id = through ?? hops.findLast(({ source }) => source)?.source?.owner;
  return id && atlas.name(id);
}

/** At most one end of a link is no host. */
export const rangeEndOf = ({ from, to }: Link): Place | undefined => [from, to].find(({ host }) => !host);

/** For links that differ only in their machines and addresses. Each port gets the fewest CIDRs that it is open for. */
function merge(atlas: Atlas, links: [Link, ...Link[]], ports: Ports, certainty: 'surely' | 'perhaps'): Path[] {
  const isUnsure = certainty === 'perhaps';
  const portsOn = (link: Link) => intersect(ports, isUnsure ? subtract(link.perhaps, link.surely) : link.surely);
  const spans = links.flatMap(portsOn);
  const cuts = cutsOf(spans);
  const pieces = unite(spans)
    .flatMap((span) => split(span, cuts))
    .flatMap((span) => {
      const open = links.filter((link) => covers(portsOn(link), span));
      const ranges = open.flatMap((link) => rangeEndOf(link) ?? []).map(({ range }) => range);
      return (ranges.length > 0 ? nameRanges(unite(ranges)) : ['hosts']).map((name) => ({ name, span, open }));
    });
  const [first] = links;
  return Array.from(
    groupBy(pieces, ({ name }) => name),
    ([name, some]) => {
      const nameOf = ({ host }: Place) => (host ? atlas.name(host.owner) : name);
      const isNamed = (link: Link) =>
        name === THE_INTERNET ||
        [rangeEndOf(link) ?? []].flat().every(({ range }) => covers([atlas.rangeOf(name)], range));
      return {
        from: nameOf(first.from),
        to: nameOf(first.to),
        ports: unite(some.map(({ span }) => span)),
        through: throughOf(atlas, first),
        isUnsure,
        links: [...new Set(some.flatMap(({ open }) => open))].filter(isNamed),
      };
    },
  );
}

/** The paths on which some of the ports pass, or may pass. */
export function pathsOf(atlas: Atlas, links: readonly Link[], ports: Ports): Path[] {
  const partyAt = ({ host }: Place) => host && atlas.name(host.owner);
  const alike = groupBy(
    links.filter((link) => overlaps(link.perhaps, ports)),
    (link) => JSON.stringify([partyAt(link.from), partyAt(link.to), throughOf(atlas, link)]),
  );
  const paths = [...alike.values()].flatMap((some) => [
    ...merge(atlas, some, ports, 'surely'),
    ...merge(atlas, some, ports, 'perhaps'),
  ]);
  const rank = (party: string) => `${Number(party !== THE_INTERNET)} ${party}`;
  return sortBy(paths, ({ from, to, through }) => `${rank(from)} ${rank(to)} ${Number(through !== undefined)}`);
}

const isWithinVpcOf = (atlas: Atlas, { host }: Place, other: Place) =>
  host !== undefined && !other.host && covers(atlas.vpcRanges(atlas.subnetOf(host).vpc), other.range);

/** A public load balancer's name leads to its public addresses, so nobody comes to it from a private one. */
function isTaken(atlas: Atlas, link: Link): boolean {
  const front = link.entrance?.node ?? link.to;
  return !isLoop(link) && !(balancerAt(atlas, front)?.isPublic && isWithinVpcOf(atlas, front, link.from));
}

/**
 * Tells the links by which a machine goes out and comes back in through a public load balancer that is open to the whole
 * internet. They say nothing of that machine.
 */
export function detoursIn(atlas: Atlas): (link: Link) => boolean {
  const known = new Map<string, Ports>();
  function openToAll(balancer: Id, to: Place): Ports {
    const links = linksThrough(atlas, balancer, placesOfParty(atlas, THE_INTERNET), [to]);
    return unite(
      ...pathsOf(atlas, links, EVERYTHING).flatMap(({ from, ports }) => (from === THE_INTERNET ? [ports] : [])),
    );
  }
  return ({ from, to, through, entrance, perhaps }) => {
    if (!from.host || !through || !entrance || !balancerAt(atlas, entrance.node)?.isPublic) return false;
    const key = `${through} ${to.range[0]}`;
    const ports = known.get(key) ?? openToAll(through, to);
    known.set(key, ports);
    return ports.length > 0 && subtract(perhaps, ports).length === 0;
  };
}

/** The links between two parties that a client can take. */
export const linksBetween = (atlas: Atlas, from: readonly Place[], to: readonly Place[]): Link[] =>
  allLinks(atlas, from, to).filter((link) => isTaken(atlas, link));

function listed(atlas: Atlas, links: Link[], ports: Ports): Path[] {
  const isDetour = detoursIn(atlas);
  return pathsOf(
    atlas,
    links.filter((link) => !isDetour(link)),
    ports,
  );
}

/** Party by party, so that each is cut only at the edges of its own rules. */
const everyone = (atlas: Atlas): Place[][] => [
  EVERYWHERE,
  ...Array.from(hostsByParty(atlas).values(), (hosts) => placesOfHosts(atlas, hosts)),
];

export function pathsTo(atlas: Atlas, to: readonly Place[], ports: Ports): Path[] {
  const links = everyone(atlas).flatMap((from) => linksBetween(atlas, from, to));
  return listed(atlas, links, ports);
}

/** Within the VPC a connection can only end at a host, so that is told party by party and not as a range. */
export function pathsFrom(atlas: Atlas, from: readonly Place[], ports: Ports): Path[] {
  const links = everyone(atlas)
    .flatMap((to) => linksBetween(atlas, from, to))
    .filter((link) => !isWithinVpcOf(atlas, link.from, link.to));
  return listed(atlas, links, ports);
}
