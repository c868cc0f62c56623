/** Whether a path is open for everyone at its two ends, or closed for everyone. */
import { groupBy } from '../model/collections.js';
import { isIpv6Range, isWholeInternet } from './addresses.js';
import type { Atlas, Place } from './atlas.js';
import { describePlace, overlaps } from './hops.js';
import { allLinks, balancerAt, directLinks, isLoop, type Link } from './links.js';
import { detoursIn } from './paths.js';
import { describePorts, type Ports } from './ports.js';
import { intersect, subtract, unite } from './spans.js';

export interface Demand {
  from: Place[];
  to: Place[];
  ports: Ports;
  /** One end is the internet, where a network ACL may ban some addresses without closing the path. */
  internet?: 'from' | 'to' | undefined;
}

export interface Breach {
  cause: string;
  fix?: string | undefined;
  /** False where what decides lies beyond what is known. */
  isSure: boolean;
}

/** The ports that fail on some link, or that none tries: a load balancer tries only those of its targets. */
const missingOn = (links: Link[], ports: Ports): Ports =>
  unite(
    subtract(ports, unite(...links.map(({ offered }) => offered))),
    ...links.map(({ offered, surely }) => subtract(intersect(ports, offered), surely)),
  );

function explainStop(atlas: Atlas, links: [Link, ...Link[]], ports: Ports): Breach {
  const stops = links.flatMap(({ hops, offered }) => hops.map((hop) => ({ hop, tried: intersect(ports, offered) })));
  for (const certainty of ['perhaps', 'surely'] as const)
    for (const { hop, tried } of stops) {
      const stopped = subtract(tried, hop[certainty]);
      if (stopped.length === 0) continue;
      const { text, fix } = hop.explain(stopped);
      return { cause: text, fix: fix?.text, isSure: certainty === 'perhaps' };
    }
  const [{ from, to }] = links;
  const cause = `${describePlace(atlas, from)} does not send ${describePorts(missingOn(links, ports))} to ${describePlace(atlas, to)}`;
  return { cause, isSure: true };
}

/** One address family is enough for two hosts, and most of one for the internet. */
function isOpen(links: Link[], { ports, internet }: Demand): boolean {
  const pieces = groupBy(links, (link) => (internet ? link[internet].range[0] : isIpv6Range(link.to.range)));
  const open = [...pieces.values()].filter((some) => missingOn(some, ports).length === 0);
  return internet ? isWholeInternet(unite(open.map(([link]) => link[internet].range))) : open.length > 0;
}

/** Why the ports do not surely pass from every host at one end to every host at the other. */
export function breachOfMust(atlas: Atlas, demand: Demand): Breach | undefined {
  const { from, to, ports, internet } = demand;
  const links = directLinks(atlas, from, to);
  const [sources, ends] = [new Set(links.map((link) => link.from.host)), new Set(links.map((link) => link.to.host))];
  // A load balancer's node need not have a target in its own zone.
  const unheard = from.find((place) => !balancerAt(atlas, place) && !sources.has(place.host));
  const unreached = to.find(({ host }) => !ends.has(host));
  if (unreached) return { cause: `nothing leads from there to ${describePlace(atlas, unreached)}`, isSure: true };
  if (unheard) return { cause: `nothing leads there from ${describePlace(atlas, unheard)}`, isSure: true };

  const byEnd = (some: Link[], end: 'from' | 'to') => [
    ...groupBy(some, (link) => link[end].host ?? (end === internet || link[end].range[0])).values(),
  ];
  const others = links.filter((link) => !isLoop(link));
  const pairs = byEnd(others, 'from').flatMap((some) => byEnd(some, 'to'));
  const closed = pairs.find((pair) => !isOpen(pair, demand));
  return closed && explainStop(atlas, closed, ports);
}

function explainPassage(atlas: Atlas, link: Link, ports: Ports): string {
  const { from, to, through, hops } = link;
  const nameOf = (place: Place) =>
    place.host && atlas.network.groups[place.host.owner]
      ? `a future member in ${atlas.name(place.host.subnet)}`
      : describePlace(atlas, place);
  // Of the hops that let it pass, people look for the rule that admits the source.
  const admitting = hops.findLast(({ by }) => by === to.host?.groups) ?? hops.at(-1);
  const deciding = hops.find((hop) => !overlaps(hop.surely, ports)) ?? admitting;
  const way = `${describePorts(ports)} from ${nameOf(from)} to ${nameOf(to)}${through ? ` through ${atlas.name(through)}` : ''}`;
  return deciding ? `${deciding.explain(ports).text} (${way})` : `nothing filters ${way}`;
}

/** How any of the ports passes, or may pass, from anyone at one end to anyone at the other. */
export function breachOfNever(atlas: Atlas, { from, to, ports, internet }: Demand): Breach | undefined {
  const isDetour = detoursIn(atlas);
  const links = allLinks(atlas, from, to).filter((link) => !isLoop(link) && !isDetour(link));
  for (const certainty of ['surely', 'perhaps'] as const) {
    const open = links.filter((link) => overlaps(link[certainty], ports));
    const [first] = open;
    if (!first) continue;
    // Where only a piece of the internet passes, that piece is named.
    const named = (end: 'from' | 'to') =>
      end !== internet || isWholeInternet(unite(open.map((link) => link[end].range)))
        ? first[end]
        : { range: first[end].range };
    const link = { ...first, from: named('from'), to: named('to') };
    return { cause: explainPassage(atlas, link, intersect(first[certainty], ports)), isSure: certainty === 'surely' };
  }
  return undefined;
}
