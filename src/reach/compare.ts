/** Who gains and who loses access between two pictures of a network. */

import { groupBy, sortBy } from '../model/collections.js';
import type { Id } from '../model/id.js';
import { differs } from '../model/json.js';
import type { Network } from '../model/network.js';
import { entriesOf } from '../model/network.js';
import { isIpv6Range, isWholeInternet, type Range } from './addresses.js';
import type { Atlas, Place } from './atlas.js';
import { type Explanation, overlaps } from './hops.js';
import { byBestListener, directLinks, type Link, linksThrough } from './links.js';
import { EVERYWHERE, futureMembersOf, nameRanges, placesOfHosts, THE_INTERNET } from './parties.js';
import { NOTHING, type Ports } from './ports.js';
import { covers, intersect, subtract, unite } from './spans.js';
import { pairsToCompare, type Side, sidesOf } from './touched.js';
import type { Passing } from './walk.js';
import { type IsDerived, intendedPorts, portsOpenToAll, wantedPorts } from './wanted.js';

export interface PathChange {
  from: string;
  to: string;
  ports: Ports;
  /** The load balancer between the two. */
  through?: string | undefined;
  /** The path runs beyond what is known, before the plan or after it. */
  isUnsure: boolean;
  /** The resources that decide it, the likeliest cause first. */
  by: Id[];
}

export interface Gain extends PathChange {
  /** It opens something to the whole internet, other than by a load balancer's `allowFrom`. */
  isExposure: boolean;
}

export interface Loss extends PathChange {
  cause: string;
  /** Something still asks for the path. */
  isDowntime: boolean;
}

/** What changes between two ends, which are parties or pieces of the address space. */
interface Difference {
  gains: Omit<Gain, 'from' | 'to'>[];
  losses: Omit<Loss, 'from' | 'to'>[];
}

const onAny = (links: Link[], certainty: keyof Passing) => unite(...links.map((link) => link[certainty]));

/** The ports that pass on every link which tries them. */
const onAll = (links: Link[], certainty: keyof Passing) =>
  subtract(onAny(links, certainty), unite(...links.map((link) => subtract(link.offered, link[certainty]))));

const familyOf = ({ from }: Link) => isIpv6Range(from.range);

const zonesOf = ({ atlas }: Side, link: Link) =>
  [familyOf(link), ...[link.from, link.to].map(({ host }) => host && atlas.subnetOf(host).zone)].join();

const causeOf = ({ text, cause = text }: Explanation) => cause;

const endsOf = ({ from, to }: Link) =>
  [to, from].flatMap(({ host }) => (host ? [host.subnet, ...host.ids, host.owner] : []));

function lossesOn(link: Link, worked: Passing, atlas: Atlas): Difference['losses'] {
  const closed = subtract(intersect(worked.perhaps, link.offered), link.perhaps);
  const blurred = subtract(intersect(worked.surely, link.perhaps), link.surely);
  const wanted = closed.length > 0 ? wantedPorts(atlas, link) : NOTHING;
  let [unexplainedClosed, unexplainedBlurred] = [closed, blurred];
  return link.hops.flatMap((hop) => {
    const stopped = subtract(unexplainedClosed, hop.perhaps);
    const doubted = subtract(unexplainedBlurred, hop.surely);
    unexplainedClosed = subtract(unexplainedClosed, stopped);
    unexplainedBlurred = subtract(unexplainedBlurred, doubted);
    const loss = (ports: Ports, isDowntime: boolean, isUnsure = !overlaps(ports, worked.surely)) =>
      ports.length > 0
        ? [{ ports, cause: causeOf(hop.explain(ports)), by: [...hop.by, ...endsOf(link)], isDowntime, isUnsure }]
        : [];
    return [
      ...loss(intersect(stopped, wanted), true),
      ...loss(subtract(stopped, wanted), false),
      ...loss(doubted, false, true),
    ];
  });
}

/** A path is lost where it worked in the same zones and address family and no longer does, so that a partial outage counts. */
function difference(sides: [Side, Side], [before, after]: [Link[], Link[]], ending: () => string): Difference {
  const byZones = groupBy(before, (link) => zonesOf(sides[0], link));
  const losses = after.flatMap((link) => {
    const alike = byZones.get(zonesOf(sides[1], link)) ?? before.filter((one) => familyOf(one) === familyOf(link));
    return lossesOn(link, { surely: onAll(alike, 'surely'), perhaps: onAll(alike, 'perhaps') }, sides[1].atlas);
  });
  // Where a link is gone, as with an IPv6 address, those that remain may be unsure or closed.
  for (const certainty of ['perhaps', 'surely'] as const) {
    const told = losses.map(({ ports }) => ports);
    const ended = subtract(onAny(before, certainty), unite(onAny(after, certainty), ...told));
    const isUnsure = certainty === 'surely' || !overlaps(ended, onAny(before, 'surely'));
    if (ended.length > 0) losses.push({ ports: ended, cause: ending(), by: [], isDowntime: false, isUnsure });
  }

  const sure = subtract(onAny(after, 'surely'), onAny(before, 'surely'));
  const unsure = subtract(onAny(after, 'perhaps'), unite(onAny(before, 'perhaps'), sure));
  const gains = [sure, unsure]
    .filter((ports) => ports.length > 0)
    .map((ports) => {
      const open = after.filter((link) => overlaps(link.perhaps, ports));
      const stops = before.flatMap(({ hops }) => hops.filter((hop) => subtract(ports, hop.surely).length > 0));
      const by = [
        ...[...stops, ...open.flatMap(({ hops }) => hops.toReversed())].flatMap((hop) => hop.by),
        ...open.flatMap(endsOf),
      ];
      const unintended = subtract(
        ports,
        unite(...open.map((link) => intendedPorts(sides[1].atlas, link, sides[1].isDerived))),
      );
      return {
        ports,
        by: [...new Set(by)],
        isUnsure: ports === unsure,
        isExposure: ports === sure && unintended.length > 0,
      };
    });
  return { gains, losses };
}

const placesAt = ({ atlas, parties }: Side, party: string) => placesOfHosts(atlas, parties.get(party) ?? []);

function describeEnding([, after]: [Side, Side], from: string | undefined, to: string | undefined): string {
  const gone = [to, from].find((party) => party && !after.parties.has(party));
  if (gone) return `${gone} no longer runs`;
  return from && after.parties.get(from)?.some(({ owner }) => after.atlas.network.balancers[owner])
    ? `${from} no longer sends there`
    : 'it no longer has such an address';
}

function linksVia(side: Side, balancer: string, from: Place[], to: string, edges: Range[] = []): Link[] {
  const ids = new Set(side.parties.get(balancer)?.map(({ owner }) => owner));
  return [...ids].flatMap((id) => byBestListener(linksThrough(side.atlas, id, from, placesAt(side, to), edges)));
}

function betweenParties(sides: [Side, Side], from: string, to: string, through?: string): Access {
  const linksIn = (side: Side) =>
    through
      ? linksVia(side, through, placesAt(side, from), to)
      : directLinks(side.atlas, placesAt(side, from), placesAt(side, to));
  const ending = () => describeEnding(sides, through ?? from, to);
  const { gains, losses } = difference(sides, [linksIn(sides[0]), linksIn(sides[1])], ending);
  return {
    gained: gains.map((gain) => ({ ...gain, from, to, through, isExposure: false })),
    lost: losses.map((loss) => ({ ...loss, from, to, through })),
  };
}

/** Joins the pieces of the address space that change alike, and names them. */
function named<T extends { ports: Ports; by: Id[] }>(pieces: { range: Range; change: T }[]) {
  const alike = groupBy(pieces, ({ change }) =>
    JSON.stringify({ ...change, by: 'cause' in change && change.by[0], cause: undefined }),
  );
  const joined = Array.from(alike.values(), (some) => ({
    ...some[0].change,
    ranges: unite(some.map(({ range }) => range)),
  }));
  const forAll = unite(...joined.filter(({ ranges }) => isWholeInternet(ranges)).map(({ ports }) => ports));
  return joined.flatMap(({ ranges, ...change }) => {
    const ports =
      isWholeInternet(ranges) || ('isDowntime' in change && change.isDowntime)
        ? change.ports
        : subtract(change.ports, forAll);
    return ports.length > 0 ? nameRanges(ranges).map((name) => ({ name, change: { ...change, ports } })) : [];
  });
}

type Way = 'in' | 'out';

/** Between a party and every address. `linksIn` gets the edges of both pictures, so that their pieces are the same. */
function withEveryone(
  sides: [Side, Side],
  party: string,
  way: Way,
  linksIn: (side: Side, edges: Range[]) => Link[],
  through?: string,
): Access {
  const edges = sides.flatMap(({ atlas, parties }) =>
    atlas.edgesAround([party, through].flatMap((name) => parties.get(name ?? party) ?? [])),
  );
  const rangeOf = ({ from, to }: Link) => (way === 'in' ? from : to).range;
  const [before, after] = [0, 1].map((side) =>
    groupBy(linksIn(sides[side ? 1 : 0], edges), (link) => rangeOf(link)[0]),
  );
  const pieces = new Map([...(before ?? []), ...(after ?? [])].map(([start, [link]]) => [start, rangeOf(link)]));
  const ending = () => describeEnding(sides, through, party);
  const differences = Array.from(pieces, ([start, range]) => ({
    range,
    ...difference(sides, [before?.get(start) ?? [], after?.get(start) ?? []], ending),
  }));
  const ends = (name: string) => ({
    ...(way === 'in' ? { from: name, to: party } : { from: party, to: name }),
    through,
  });
  return {
    gained: named(differences.flatMap(({ range, gains }) => gains.map((change) => ({ range, change })))).map(
      ({ name, change }) => ({
        ...change,
        ...ends(name),
        isExposure: change.isExposure && way === 'in' && name === THE_INTERNET,
      }),
    ),
    lost: named(differences.flatMap(({ range, losses }) => losses.map((change) => ({ range, change })))).map(
      ({ name, change }) => ({ ...change, ...ends(name) }),
    ),
  };
}

const isLocal = ({ atlas }: Side, { host }: Place, { range }: Place) =>
  host !== undefined && covers(atlas.vpcRanges(atlas.subnetOf(host).vpc), range);

/** Nobody has a public load balancer's private IPv4 addresses from its name. */
function isByName(side: Side, { from, to, entrance }: Link): boolean {
  const through = (entrance?.node ?? to).host?.owner;
  const isPublic = through && side.atlas.network.balancers[through]?.isPublic;
  return !isPublic || isIpv6Range(from.range) || !isLocal(side, to, from);
}

const inward = (party: string) => (side: Side, edges: Range[]) =>
  directLinks(side.atlas, EVERYWHERE, placesAt(side, party), edges).filter((link) => isByName(side, link));

/** What lies within the VPC is told party by party. */
const outward = (party: string) => (side: Side, edges: Range[]) =>
  directLinks(side.atlas, placesAt(side, party), EVERYWHERE, edges).filter(
    (link) => !isLocal(side, link.from, link.to) && !link.to.host,
  );

const inwardVia = (balancer: string, party: string) => (side: Side, edges: Range[]) =>
  linksVia(side, balancer, EVERYWHERE, party, edges).filter((link) => isByName(side, link));

export interface Access {
  gained: Gain[];
  lost: Loss[];
}

/** One line for each pair of parties and cause. */
export function merged<T extends PathChange>(changes: T[]): T[] {
  const alike = groupBy(changes, (change) => JSON.stringify({ ...change, ports: undefined, by: undefined }));
  const lines = Array.from(alike.values(), (some) => ({ ...some[0], ports: unite(...some.map(({ ports }) => ports)) }));
  return sortBy(lines, ({ from, to }) => `${Number(from !== THE_INTERNET)} ${from} ${to}`);
}

/** A path through a load balancer is not told again where one of its two legs changes in the same way. */
function withoutEchoes<T extends PathChange & { isDowntime?: boolean }>(changes: T[]): T[] {
  const legs = groupBy(
    changes.filter(({ through }) => !through),
    ({ from, to }) => `${from} ${to}`,
  );
  return changes.filter(({ from, to, through, ports, isDowntime }) => {
    const back = legs.get(`${through} ${to}`)?.filter((leg) => overlaps(leg.ports, ports));
    const told = [...(legs.get(`${from} ${through}`) ?? []), ...(back ?? [])];
    return !told.some((leg) => leg.isDowntime || !isDowntime);
  });
}

const newlyOpenToAll = ([before, after]: [Side, Side], group: Id): Ports =>
  subtract(
    portsOpenToAll(after.atlas, group, after.isDerived),
    portsOpenToAll(before.atlas, group, () => false),
  );

/** A group that comes to admit the whole internet, where nothing else lets it in yet. */
interface Unlatched {
  group: string;
  ports: Ports;
}

function unlatchedGroups(sides: [Side, Side], gained: Gain[]): Unlatched[] {
  const { atlas } = sides[1];
  const reached = unite(...gained.filter(({ from }) => from === THE_INTERNET).map(({ ports }) => ports));
  return entriesOf(atlas.network.groups)
    .filter(([id, { ingress }]) => ingress !== sides[0].atlas.network.groups[id]?.ingress)
    .map(([id]) => ({ group: atlas.name(id), ports: subtract(newlyOpenToAll(sides, id), reached) }))
    .filter(({ ports }) => ports.length > 0);
}

/** A group with no member cuts nobody off, but what it is opened to reaches its next member. */
function withFutureMembers(sides: [Side, Side]): Access[] {
  const [before, after] = sides;
  const inUse = new Set(after.atlas.hosts.flatMap(({ groups }) => groups));
  return entriesOf(after.atlas.network.groups)
    .filter(([id, { ingress }]) => !inUse.has(id) && differs(ingress, before.atlas.network.groups[id]?.ingress ?? []))
    .map(([id]) => {
      const name = after.atlas.name(id);
      const imagined = (side: Side) => ({ ...side, parties: new Map([[name, futureMembersOf(side.atlas, id)]]) });
      const { gained, lost } = withEveryone([imagined(before), imagined(after)], name, 'in', inward(name));
      // Whoever adds the member may add its route too, so a rule to the whole internet counts without one.
      const ports = newlyOpenToAll(sides, id);
      const opened = { ports, isUnsure: false, isExposure: true, from: THE_INTERNET, to: name, by: [id] };
      return {
        gained: ports.length > 0 ? [...gained, opened] : gained,
        lost: lost.map((loss) => ({ ...loss, isDowntime: false })),
      };
    });
}

export function compareNetworks(
  before: Network,
  after: Network,
  isDerived: IsDerived,
): Access & { unlatched: Unlatched[] } {
  const sides = sidesOf(before, after, isDerived);
  const { entered, left, pairs, forwarded } = pairsToCompare(sides);
  const all = [
    ...entered.map((party) => withEveryone(sides, party, 'in', inward(party))),
    ...left.map((party) => withEveryone(sides, party, 'out', outward(party))),
    ...withFutureMembers(sides),
    ...pairs.map(([from, to]) => betweenParties(sides, from, to)),
    ...forwarded.flatMap(({ balancer, to, clients }) => [
      withEveryone(sides, to, 'in', inwardVia(balancer, to), balancer),
      ...clients.flatMap((from) => (from === to ? [] : betweenParties(sides, from, to, balancer))),
    ]),
  ];
  const gained = merged(all.flatMap((one) => one.gained));
  return {
    gained: withoutEchoes(gained),
    lost: withoutEchoes(merged(all.flatMap(({ lost }) => lost))),
    unlatched: unlatchedGroups(sides, gained),
  };
}
