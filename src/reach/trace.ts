/** Whether one party can reach another, and hop by hop why. */

import { groupBy } from '../model/collections.js';
import type { Id } from '../model/id.js';
import { cidrsOf, isIpv6Range, isWholeInternet } from './addresses.js';
import type { Atlas, Place } from './atlas.js';
import { type Explanation, overlaps } from './hops.js';
import type { Link } from './links.js';
import { THE_INTERNET } from './parties.js';
import { detoursIn, linksBetween, type Path, pathsOf, rangeEndOf, throughOf } from './paths.js';
import { EVERYTHING, type Ports } from './ports.js';
import { intersect, subtract, unite } from './spans.js';

export interface TracedHop extends Explanation {
  /** Null where that cannot be known. */
  passes: boolean | null;
  by: Id[];
}

export type TracedPath = Omit<Path, 'links'> & { hops: TracedHop[] };

export interface Trace {
  reachable: boolean | null;
  open: TracedPath[];
  blocked: TracedPath[];
  /** Where none of the ports passes, the paths on which others do. */
  onOtherPorts: Path[];
  /** And those that the source has only as anyone on the internet does. */
  detours: Path[];
}

export interface End {
  party: string;
  places: Place[];
}

/** Narrows the ports to some that every hop treats alike. The destination's rules go first, since people ask after those. */
function traceHops(atlas: Atlas, { hops: all, offered }: Link, ports: Ports): TracedHop[] {
  // Most network ACLs allow everything, and would take up half of the lines.
  const hops = all.filter(
    ({ by: [id], surely }) => !(id && atlas.network.acls[id]) || subtract(EVERYTHING, surely).length > 0,
  );
  const narrow = (left: Ports, passing: Ports) => (overlaps(left, passing) ? intersect(left, passing) : left);
  const alike = hops.reduceRight(
    (left, hop) => narrow(narrow(left, hop.perhaps), hop.surely),
    intersect(ports, offered),
  );
  const traced = hops.map((hop) => {
    const passes = overlaps(hop.surely, alike) ? true : overlaps(hop.perhaps, alike) ? null : false;
    return { ...hop.explain(alike), passes, by: hop.by };
  });
  // The way there and the way back often share a route table.
  return Array.from(groupBy(traced, ({ text }) => text).values(), ([first]) => first);
}

/** Ports that different rules admit are told apart. */
function traceOpen(atlas: Atlas, { links, ...path }: Path): TracedPath[] {
  const traces = path.ports.flatMap((span) => {
    const link = links.find(({ surely, perhaps }) =>
      overlaps(path.isUnsure ? subtract(perhaps, surely) : surely, [span]),
    );
    return link ? [{ span, hops: traceHops(atlas, link, [span]) }] : [];
  });
  return Array.from(groupBy(traces, ({ hops }) => JSON.stringify(hops)).values(), (some) => ({
    ...path,
    ports: some.map(({ span }) => span),
    hops: some[0].hops,
  }));
}

/** One path for each two parties and what stops them. */
function traceBlocked(atlas: Atlas, links: Link[], from: End, to: End, ports: Ports): TracedPath[] {
  const nameOf = ({ host }: Place, { party }: End) => (host ? atlas.name(host.owner) : party);
  const paths = links.map((link) => ({
    link,
    from: nameOf(link.from, from),
    to: nameOf(link.to, to),
    ports: intersect(ports, link.offered),
    through: throughOf(atlas, link),
    isUnsure: false,
    hops: traceHops(atlas, link, ports),
  }));
  const alike = groupBy(paths, ({ hops, link, ...path }) =>
    JSON.stringify([path, hops.find((hop) => hop.passes === false)?.by]),
  );
  return Array.from(alike.values(), (some) => {
    const [{ link, ...first }] = some;
    // What stops only one range of the internet, as a network ACL may, is told for that range.
    const named = (end: 'from' | 'to') => {
      const [only, second] = unite(some.map((one) => one.link[end].range)).flatMap(cidrsOf);
      return first[end] === THE_INTERNET && only && !second ? only : first[end];
    };
    return { ...first, from: named('from'), to: named('to') };
  });
}

/** Of machines one is enough. A range of addresses has to be open as a whole, and of the internet most. */
function isReached(links: Link[], ends: Place[], certainty: 'surely' | 'perhaps', ports: Ports): boolean {
  const open = links.filter((link) => overlaps(link[certainty], ports));
  const ranges = unite(open.flatMap((link) => rangeEndOf(link) ?? []).map(({ range }) => range));
  const asked = unite(ends.filter(({ host }) => !host).map(({ range }) => range));
  if (open.some((link) => !rangeEndOf(link))) return true;
  return open.length > 0 && (isWholeInternet(ranges) || subtract(asked, ranges).length === 0);
}

export function trace(atlas: Atlas, from: End, to: End, ports: Ports): Trace {
  const isDetour = detoursIn(atlas);
  const found = linksBetween(atlas, from.places, to.places);
  const all = found.filter((link) => !isDetour(link));
  const links = all.filter(({ offered }) => overlaps(offered, ports));
  const isReachedBy = (certainty: 'surely' | 'perhaps') =>
    isReached(links, [...from.places, ...to.places], certainty, ports);
  const reachable = isReachedBy('surely') || (isReachedBy('perhaps') ? null : false);
  const open = pathsOf(atlas, links, ports).flatMap((path) => traceOpen(atlas, path));

  // Beside a way that is open, a closed link matters only if it leaves some machines out of that same way.
  const wayOf = (link: Link) => `${link.through} ${isIpv6Range(link.to.range)} ${rangeEndOf(link)?.range[0]}`;
  const openWays = new Set(links.filter((link) => overlaps(link.perhaps, ports)).map(wayOf));
  const closed = links.filter(
    (link) => !overlaps(link.perhaps, ports) && (reachable === false || openWays.has(wayOf(link))),
  );
  return {
    reachable,
    open,
    blocked: traceBlocked(atlas, closed, from, to, ports),
    detours: open.length > 0 ? [] : pathsOf(atlas, found.filter(isDetour), ports),
    onOtherPorts: open.length > 0 ? [] : pathsOf(atlas, all, EVERYTHING),
  };
}
