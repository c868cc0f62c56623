/** Finds the few parties, and pairs of them, whose paths can differ between two pictures. */

import { append, groupBy, sortedSet, sortedSetBy } from '../model/collections.js';
import { asId, type Id, isPrefixList } from '../model/id.js';
import { differs } from '../model/json.js';
import { type Direction, ruleKey } from '../model/kinds/security/rules.js';
import type { GroupRule, Host, Network, NetworkRoute } from '../model/network.js';
import { isIpv6Range } from './addresses.js';
import { Atlas } from './atlas.js';
import { loginPortsOf, targetsOf } from './links.js';
import { hostsByParty, placesOfHosts } from './parties.js';
import { covers, intersect, unite } from './spans.js';
import { MOST_NAT_GATEWAYS } from './walk.js';
import { type IsDerived, names } from './wanted.js';

export interface Side {
  atlas: Atlas;
  parties: Map<string, Host[]>;
  isDerived: IsDerived;
}

type Pair = [from: string, to: string];

const listsNamed = ({ network }: Atlas, peers: string[]) =>
  peers.flatMap((peer) => network.prefixLists[asId(peer)] ?? []);

function localRoutesOf(atlas: Atlas, host: Host): NetworkRoute[] {
  const { table, vpc } = atlas.subnetOf(host);
  const isLocal = (to: string) => atlas.rangesOf(to)?.some((range) => covers(atlas.vpcRanges(vpc), range));
  return (table && atlas.network.tables[table]?.filter(({ to }) => isLocal(to))) || [];
}

/** Whether a host's subnet treats some of its VPC's addresses differently from others, by an ACL or a route. */
function hasPickySubnet(atlas: Atlas, host: Host): boolean {
  const { acl, vpc } = atlas.subnetOf(host);
  const { ingress = [], egress = [] } = (acl && atlas.network.acls[acl]) || {};
  const isEdited = [...ingress, ...egress].some(({ protocol, cidr }) => protocol !== '-1' || !cidr.endsWith('/0'));
  return isEdited || acl !== atlas.network.vpcs[vpc]?.defaultAcl || localRoutesOf(atlas, host).length > 0;
}

/** All about a host that decides its paths within the VPC, in one direction. */
const innerFacts = (direction: Direction) => (atlas: Atlas, host: Host) => {
  const { groups, acls, balancers } = atlas.network;
  const { acl } = atlas.subnetOf(host);
  const rules = host.groups.map((id) => groups[id]?.[direction] ?? []);
  const lists = rules.map((some) => listsNamed(atlas, some.map(({ peer }) => peer).filter(isPrefixList)));
  const balancer = balancers[host.owner];
  const balancing =
    direction === 'ingress' ? balancer : [atlas.forwardsOf(host.owner), balancer && loginPortsOf(balancer)];
  return [host, rules, lists, acl && acls[acl], localRoutesOf(atlas, host), balancing];
};

/** All that decides a host's way out of the VPC, and that of the NAT gateways on it. */
function outerFacts(atlas: Atlas, host: Host, depth = 0): unknown[] {
  const { vpcs, tables, acls, natGateways } = atlas.network;
  const { vpc, table, acl, ranges } = atlas.subnetOf(host);
  const routes = (table && tables[table]) || [];
  const gateways = depth < MOST_NAT_GATEWAYS ? routes.flatMap(({ via }) => natGateways[via] ?? []) : [];
  const lists = listsNamed(
    atlas,
    routes.map(({ to }) => to),
  );
  return [
    vpcs[vpc],
    ranges,
    routes,
    lists,
    acl && acls[acl],
    gateways.map((one) => [one, outerFacts(atlas, one, depth + 1)]),
  ];
}

function partiesDifferingIn(factsOf: (atlas: Atlas, host: Host) => unknown, sides: [Side, Side]): Set<string> {
  const everyone = sortedSet(sides.flatMap(({ parties }) => [...parties.keys()]));
  const factsIn = ({ atlas, parties }: Side, party: string) => parties.get(party)?.map((host) => factsOf(atlas, host));
  return new Set(everyone.filter((party) => differs(factsIn(sides[0], party), factsIn(sides[1], party))));
}

/** The parties whose paths can differ: as sources, as destinations, and on the way to and from the outside. */
function touchedIn(sides: [Side, Side]) {
  const [sources, destinations] = [
    partiesDifferingIn(innerFacts('egress'), sides),
    partiesDifferingIn(innerFacts('ingress'), sides),
  ];
  return { sources, destinations, rerouted: partiesDifferingIn(outerFacts, sides) };
}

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

/** Over IPv4 a machine reaches a public load balancer by way of the internet, and those two legs are told. */
const isNearby = ({ network }: Atlas, { owner, hasIpv6 }: Host) => hasIpv6 || !network.balancers[owner]?.isPublic;

/**
 * The pairs with a touched end in which a rule of one names the other. What a wide range admits is told for that range,
 * and party by party only for a source that stays and has itself changed, or whose own subnet may stop what has `moved`.
 */
function admittedPairs(
  { atlas, parties }: Side,
  touched: ReadonlySet<string>,
  changedSources: ReadonlySet<string>,
  moved: ReadonlySet<string>,
): Pair[] {
  const byGroup = new Map<string, Host[]>();
  for (const host of atlas.hosts) for (const group of host.groups) append(byGroup, group, host);
  const partyOf = ({ owner }: Host) => atlas.name(owner);
  const touchedHosts = [...touched].flatMap((party) => parties.get(party) ?? []);
  const changedHosts = touchedHosts.filter((host) => changedSources.has(partyOf(host)));
  const pickyHosts = moved.size > 0 ? atlas.hosts.filter((host) => hasPickySubnet(atlas, host)) : [];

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
      ...[...named('ingress'), ...changedHosts, ...(moved.has(party) ? pickyHosts : [])].map((host): [Host, Host[]] => [
        host,
        hosts,
      ]),
      ...named('egress').flatMap((host) => hosts.map((own): [Host, Host[]] => [own, [host]])),
    ];
  });
  const isOneMachine = (hosts: Host[] = []) => hosts.length < 2 || hosts.some(({ ids, owner }) => ids.includes(owner));
  return pairs
    .flatMap(([from, [to]]): Pair[] =>
      to && !atlas.network.balancers[from.owner] && isNearby(atlas, to) ? [[partyOf(from), partyOf(to)]] : [],
    )
    .filter(([from, to]) => from !== to || !isOneMachine(parties.get(from)));
}

const stayingIn = (sides: [Side, Side], some: ReadonlySet<string>) =>
  [...some].filter((party) => sides.every(({ parties }) => parties.has(party)));

export function pairsToCompare(sides: [Side, Side]) {
  const { sources, destinations, rerouted } = touchedIn(sides);
  const touched = new Set([...sources, ...destinations]);
  const staying = new Set(stayingIn(sides, sources));
  const stayingRerouted = new Set(stayingIn(sides, rerouted));
  const subnetsOf = ({ parties }: Side, party: string) =>
    sortedSet(parties.get(party)?.map(({ subnet }) => subnet) ?? []);
  const moved = new Set(
    [...staying].filter((party) => differs(subnetsOf(sides[0], party), subnetsOf(sides[1], party))),
  );
  const distinct = (pairs: Pair[]) => sortedSetBy(pairs, (pair) => pair.join(' '));
  const inner = sides.flatMap((side) => [
    ...sendingPairs(side, false),
    ...admittedPairs(side, touched, staying, moved),
  ]);
  const preserving = sides
    .flatMap((side) => sendingPairs(side, true))
    .filter(([from, to]) => touched.has(from) || rerouted.has(from) || destinations.has(to));
  // Two listeners or zones may admit different clients, so where each leads matters even if neither leg changes.
  const redirected = sides
    .flatMap((side) => sendingPairs(side, false))
    .filter(([from]) => staying.has(from) || stayingRerouted.has(from));
  const clientsOf = groupBy(distinct(inner), ([, to]) => to);
  return {
    entered: sortedSet([...destinations, ...rerouted]),
    left: sortedSet([...sources, ...rerouted]),
    pairs: distinct(inner.filter(([from, to]) => sources.has(from) || destinations.has(to))),
    forwarded: distinct([...preserving, ...redirected]).map(([balancer, to]) => {
      const clients = (clientsOf.get(balancer) ?? []).map(([from]) => from);
      return { balancer, to, clients };
    }),
  };
}

/** Whether a party may come to reach more or less of what admits it by a range. A rollout, which only renews its machines, does not. */
function sendsDifferently(sides: [Side, Side], party: string): boolean {
  const [before = [], after = []] = sides.map(({ parties }) => parties.get(party));
  const [was, is] = sides.map(({ atlas, parties }) =>
    sortedSet(
      (parties.get(party) ?? []).map((host) => {
        const rules = atlas.rulesOf(host, 'egress').map((rule) => [ruleKey(rule), listsNamed(atlas, [rule.peer])]);
        const hasIpv6 = atlas.placesOf(host).some(({ range }) => isIpv6Range(range));
        return JSON.stringify([rules, hasIpv6, hasPickySubnet(atlas, host) && host.subnet]);
      }),
    ),
  );
  return differs(was, is) || before.some(({ subnet }) => !after.some((host) => host.subnet === subnet));
}

/** The load balancers whose listeners a comparison needs: those that change, and those that may meet a host which does. */
export function balancersNear(before: Network, after: Network): Id[] {
  const sides = sidesOf(before, after);
  const [{ atlas }] = sides;
  const { sources, destinations, rerouted } = touchedIn(sides);
  const touched = new Set([...sources, ...destinations]);
  const hosts = sides.flatMap((side) =>
    [...touched]
      .flatMap((party) => side.parties.get(party) ?? [])
      .map((host) => ({
        groups: host.groups,
        admits: side.atlas.rulesOf(host, 'ingress').map(({ peer }) => peer),
        isBalancer: host.owner in side.atlas.network.balancers,
      })),
  );
  const rangesAdmittedBy = (some: typeof hosts) =>
    unite(sortedSet(some.flatMap(({ admits }) => admits)).flatMap((peer) => atlas.rangesOf(peer) ?? []));
  const [byAny, byMachines] = [
    rangesAdmittedBy(hosts),
    rangesAdmittedBy(hosts.filter(({ isBalancer }) => !isBalancer)),
  ];
  const admitted = new Set(hosts.flatMap(({ admits }) => admits));
  const groups = new Set<string>(hosts.flatMap((host) => host.groups));
  // A machine that stays and changes is compared with each load balancer that it reaches from within the VPC.
  const clients = stayingIn(sides, sources)
    .filter((party) => !sides[0].parties.get(party)?.some(({ owner }) => before.balancers[owner]))
    .filter((party) => sendsDifferently(sides, party))
    .flatMap((party) => sides.flatMap((side) => placesOfHosts(side.atlas, side.parties.get(party) ?? [])));
  const clientRanges = unite(clients.map(({ range }) => range));
  const holdsClient = ({ peer }: GroupRule) => intersect(clientRanges, unite(atlas.rangesOf(peer) ?? [])).length > 0;
  const admitsClient = (node: Host) =>
    clients.length > 0 &&
    isNearby(atlas, node) &&
    (node.groups.length === 0 || atlas.rulesOf(node, 'ingress').some(holdsClient));
  const isNear = (node: Host) => {
    const ranges = before.balancers[node.owner]?.mayTargetBalancers ? byAny : byMachines;
    return (
      node.groups.some((group) => admitted.has(group)) ||
      atlas.placesOf(node).some(({ range }) => intersect(ranges, [range]).length > 0) ||
      atlas.rulesOf(node, 'ingress').some(({ peer }) => groups.has(peer)) ||
      admitsClient(node)
    );
  };
  const changes = (party: string) => touched.has(party) || rerouted.has(party);
  return atlas.balancerIds.filter((id) => changes(atlas.name(id)) || atlas.hostsOf(id).some(isNear));
}
