/** Finds the few parties, and pairs of them, whose paths can differ between two pictures. */

import { append, sortedSet } from '../model/collections.js';
import type { Id } from '../model/id.js';
import { differs } from '../model/json.js';
import type { Host, Network } from '../model/network.js';
import { Atlas } from './atlas.js';
import { targetsOf } from './links.js';
import { hostsByParty } from './parties.js';
import { covers, intersect } from './spans.js';
import { type IsDerived, names } from './wanted.js';

export interface Side {
  atlas: Atlas;
  parties: Map<string, Host[]>;
  isDerived: IsDerived;
}

type Pair = [from: string, to: string];

/** All about a party that decides its paths within the VPC. */
function innerFacts({ atlas, parties }: Side, party: string) {
  const { groups, acls, balancers, prefixLists, tables } = atlas.network;
  return (parties.get(party) ?? []).map((host) => {
    const { acl, table, vpc } = atlas.subnetOf(host);
    const isLocal = (to: string) => atlas.rangesOf(to)?.some((range) => covers(atlas.vpcRanges(vpc), range));
    const localRoutes = table && tables[table]?.filter(({ to }) => isLocal(to));
    return [
      host,
      host.groups.map((id) => groups[id]),
      acl && acls[acl],
      localRoutes ?? [],
      balancers[host.owner],
      atlas.forwardsOf(host.owner),
      prefixLists,
    ];
  });
}

const routingOf = ({ atlas: { network } }: Side) => [
  network.vpcs,
  network.subnets,
  network.tables,
  network.acls,
  network.natGateways,
];

const isRerouted = ([before, after]: [Side, Side]) => differs(routingOf(before), routingOf(after));

const everyone = (sides: [Side, Side]) => sortedSet(sides.flatMap(({ parties }) => [...parties.keys()]));

const touchedParties = (sides: [Side, Side]) =>
  new Set(everyone(sides).filter((party) => differs(innerFacts(sides[0], party), innerFacts(sides[1], party))));

export function sidesOf(before: Network, after: Network, isDerived: IsDerived = () => false): [Side, Side] {
  const sideOf = (atlas: Atlas) => ({ atlas, parties: hostsByParty(atlas), isDerived });
  return [sideOf(new Atlas(before)), sideOf(new Atlas(after))];
}

function sendingPairs({ atlas }: Side, isPreserved: boolean): Pair[] {
  return atlas.balancerIds.flatMap((id) =>
    atlas
      .forwardsOf(id)
      .filter(({ preservesClientIp }) => preservesClientIp || !isPreserved)
      .flatMap((forward) => targetsOf(atlas, forward))
      .flatMap(({ place: { host } }): Pair[] => (host ? [[atlas.name(id), atlas.name(host.owner)]] : [])),
  );
}

/**
 * The pairs with a touched end in which a rule of one names the other. What a wide range admits is told for that range,
 * and party by party only for a source that stays and has itself changed.
 */
function admittedPairs(
  { atlas, parties }: Side,
  touched: ReadonlySet<string>,
  changedSources: ReadonlySet<string>,
): Pair[] {
  const byGroup = new Map<string, Host[]>();
  for (const host of atlas.hosts) for (const group of host.groups) append(byGroup, group, host);
  const partyOf = ({ owner }: Host) => atlas.name(owner);
  const touchedHosts = [...touched].flatMap((party) => parties.get(party) ?? []);
  const changedHosts = touchedHosts.filter((host) => changedSources.has(partyOf(host)));

  const pairs = [...parties].flatMap(([party, hosts]) => {
    const others = touched.has(party) ? atlas.hosts : touchedHosts;
    const named = (direction: 'ingress' | 'egress') => {
      const rules = new Map(hosts.flatMap((host) => atlas.rulesOf(host, direction)).map((rule) => [rule.peer, rule]));
      return [...rules.values()].flatMap((rule) => {
        const isNamed = (other: Host) => atlas.placesOf(other).some((place) => names(atlas, rule, place));
        return byGroup.get(rule.peer) ?? (atlas.isWithinVpcs(rule.peer) ? others.filter(isNamed) : []);
      });
    };
    return [
      ...[...named('ingress'), ...changedHosts].map((host): [Host, Host[]] => [host, hosts]),
      ...named('egress').flatMap((host) => hosts.map((own): [Host, Host[]] => [own, [host]])),
    ];
  });
  const { balancers } = atlas.network;
  return pairs
    .flatMap(([from, [to]]): Pair[] =>
      to && !balancers[from.owner] && !balancers[to.owner]?.isPublic ? [[partyOf(from), partyOf(to)]] : [],
    )
    .filter(([from, to]) => from !== to || (parties.get(from)?.length ?? 0) > 1);
}

export function pairsToCompare(sides: [Side, Side]): { parties: string[]; pairs: Pair[]; preserving: Pair[] } {
  const touched = touchedParties(sides);
  const changedSources = new Set([...touched].filter((party) => sides.every(({ parties }) => parties.has(party))));
  const unique = (pairs: Pair[], areAllTouched = false) => [
    ...new Map(
      pairs
        .filter((pair) => areAllTouched || pair.some((party) => touched.has(party)))
        .map((pair) => [pair.join(' '), pair]),
    ).values(),
  ];
  return {
    parties: isRerouted(sides) ? everyone(sides) : [...touched],
    pairs: unique(
      sides.flatMap((side) => [...sendingPairs(side, false), ...admittedPairs(side, touched, changedSources)]),
    ),
    preserving: unique(
      sides.flatMap((side) => sendingPairs(side, true)),
      isRerouted(sides),
    ),
  };
}

/** The load balancers whose listeners a comparison needs: those that are touched or rerouted, or that a touched host admits. */
export function balancersNear(before: Network, after: Network): Id[] {
  const sides = sidesOf(before, after);
  const [{ atlas }] = sides;
  const touched = touchedParties(sides);
  const hosts = sides.flatMap((side) =>
    [...touched].flatMap((party) => side.parties.get(party) ?? []).map((host) => ({ side, host })),
  );
  const peers = new Set(hosts.flatMap(({ side, host }) => side.atlas.rulesOf(host, 'ingress').map(({ peer }) => peer)));
  const ranges = [...peers].flatMap((peer) => atlas.rangesOf(peer) ?? []);
  const groups = new Set<string>(hosts.flatMap(({ host }) => host.groups));
  const isNear = (node: Host) =>
    node.groups.some((group) => peers.has(group)) ||
    atlas.placesOf(node).some(({ range }) => intersect(ranges, [range]).length > 0) ||
    atlas.rulesOf(node, 'ingress').some(({ peer }) => groups.has(peer));
  if (isRerouted(sides)) return atlas.balancerIds;
  return atlas.balancerIds.filter((id) => touched.has(atlas.name(id)) || atlas.hostsOf(id).some(isNear));
}
