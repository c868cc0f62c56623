/** A network with what a walk looks up in it: the rules, entries and routes that apply to a range of addresses. */

import { isIpv6, looksLikeAddress } from '../model/cidr.js';
import { append, groupByEach, remembered, rememberedBy, sortBy } from '../model/collections.js';
import { asId, type Id, isPrefixList } from '../model/id.js';
import type { Direction } from '../model/kinds/security/rules.js';
import type {
  AclEntry,
  BalancerListener,
  GroupRule,
  Host,
  Network,
  NetworkRegistry,
  NetworkRoute,
  NetworkSubnet,
} from '../model/network.js';
import { entriesOf } from '../model/network.js';
import { cidrsOf, INTERNET, PRIVATE, type Range, rangeOf } from './addresses.js';
import { covers, cutsWithin, type Spans, split } from './spans.js';

/** Addresses that every rule, entry and route on their way treats alike. With no host, they stand for whoever has them. */
export interface Place {
  range: Range;
  host?: Host | undefined;
  /** What to call addresses that are one piece of a greater whole, such as the internet. */
  label?: string | undefined;
}

/** Where one listener sends requests, with all that the load balancer and the registry each say of that. */
export interface Forward extends NetworkRegistry {
  listener: BalancerListener;
  registry: Id;
  targets: { id: string; port: number }[];
}

/** Of two routes whose prefixes are as long, a static one goes before a prefix list's, and that before a propagated one. */
const inOrderOfPriority = remembered((routes: NetworkRoute[]) =>
  sortBy(routes, ({ to, isPropagated }) => (isPropagated ? 2 : Number(!looksLikeAddress(to)))),
);

export class Atlas {
  readonly #ranges = new Map<string, Range>();
  readonly hosts: Host[];
  readonly #entries = new Map<string, AclEntry[]>();
  readonly #rules = { ingress: this.#rulesIn('ingress'), egress: this.#rulesIn('egress') };
  readonly #subnets = new Map<Id, NetworkSubnet>();
  readonly #poolsByRegistry = new Map<Id, Id[]>();
  readonly #hostsByTarget = new Map<string, Host[]>();
  #balancersByTarget: Map<string, Id[]> | undefined;
  /** The edges of every range that a route or a network ACL names. There are few, unlike those of security groups. */
  readonly #sharedEdges: Range[];

  constructor(readonly network: Network) {
    const { hosts, vpcs, subnets, tables, acls, attachments } = network;
    // Reads that lag can show a host and not its subnet.
    this.hosts = Object.values(hosts).flatMap((some) => some.filter(({ subnet }) => subnets[subnet]));
    for (const [id, subnet] of entriesOf(subnets)) {
      const { mainTable, defaultAcl } = vpcs[subnet.vpc] ?? {};
      this.#subnets.set(id, { ...subnet, table: subnet.table ?? mainTable, acl: subnet.acl ?? defaultAcl });
    }
    for (const [pool, registries] of entriesOf(attachments))
      for (const registry of registries) append(this.#poolsByRegistry, registry, pool);
    for (const host of this.hosts)
      for (const id of new Set([host.owner, ...host.ids, ...host.addresses])) append(this.#hostsByTarget, id, host);
    const named = [
      ...Object.values(vpcs).flatMap(({ ranges }) => ranges),
      ...Object.values(tables).flatMap((routes) => routes.map(({ to }) => to)),
      ...Object.values(acls).flatMap(({ ingress, egress }) => [...ingress, ...egress].map(({ cidr }) => cidr)),
    ];
    this.#sharedEdges = [...INTERNET, ...PRIVATE, ...[...new Set(named)].flatMap((peer) => this.rangesOf(peer) ?? [])];
  }

  get balancerIds(): Id[] {
    return Object.keys(this.network.balancers).map(asId);
  }

  readonly forwardsOf = rememberedBy(String, (balancer: Id): readonly Forward[] => {
    const { listeners = [], isCrossZone } = this.network.balancers[balancer] ?? {};
    return listeners.flatMap((listener) =>
      listener.forwards.flatMap(({ registry, port: given }) => {
        const found = this.network.registries[registry];
        if (!found) return [];
        const pools = (this.#poolsByRegistry.get(registry) ?? []).map((id) => ({ id, port: undefined }));
        const targets = [...found.targets, ...pools].flatMap(({ id, port = given ?? found.port }) =>
          port ? [{ id, port }] : [],
        );
        return [{ ...found, listener, registry, targets, isCrossZone: found.isCrossZone ?? isCrossZone }];
      }),
    );
  });

  /** The network load balancers that have this application one as a target. */
  balancersAhead(id: Id): Id[] {
    const { balancers, registries } = this.network;
    const registriesOf = (other: Id) => balancers[other]?.listeners.flatMap(({ forwards }) => forwards) ?? [];
    this.#balancersByTarget ??= groupByEach(
      this.balancerIds,
      (other) =>
        new Set(
          registriesOf(other).flatMap(({ registry }) => registries[registry]?.targets.map((target) => target.id) ?? []),
        ),
    );
    return this.#balancersByTarget.get(id) ?? [];
  }

  /** Whether a CIDR or a prefix list names some of a VPC's addresses, and not all of them. */
  isWithinVpcs(peer: string): boolean {
    const wholes = Object.values(this.network.vpcs).flatMap(({ ranges }) => ranges.map((cidr) => this.rangeOf(cidr)));
    return (this.rangesOf(peer) ?? []).some((range) =>
      wholes.some((whole) => covers([whole], range) && !covers([range], whole)),
    );
  }

  name(id: Id): string {
    return this.network.names[id] ?? id;
  }

  hostsOf(owner: Id): Host[] {
    return this.hostsKnownAs(owner).filter((host) => host.owner === owner);
  }

  /** By any of their ids, or by an address. */
  hostsKnownAs(id: string): Host[] {
    return this.#hostsByTarget.get(id) ?? [];
  }

  /** With the table and the ACL that apply to it. */
  subnetOf({ subnet }: Host): NetworkSubnet {
    const found = this.#subnets.get(subnet);
    if (!found) throw new Error(`The picture of the network lacks ${subnet}.`);
    return found;
  }

  rangeOf(cidr: string): Range {
    const range = this.#ranges.get(cidr) ?? rangeOf(cidr);
    this.#ranges.set(cidr, range);
    return range;
  }

  /** Of a CIDR or a prefix list. A security group has none. Undefined for a prefix list that could not be read. */
  rangesOf(peer: string): Range[] | undefined {
    if (looksLikeAddress(peer)) return [this.rangeOf(peer)];
    const lists: Record<string, string[]> = this.network.prefixLists;
    return isPrefixList(peer) ? lists[peer]?.map((cidr) => this.rangeOf(cidr)) : [];
  }

  vpcRanges(vpc: Id): Spans<bigint> {
    return (this.network.vpcs[vpc]?.ranges ?? []).map((cidr) => this.rangeOf(cidr));
  }

  #rulesIn(direction: Direction): (host: Host) => readonly (GroupRule & { group: Id })[] {
    return remembered(({ groups }: Host) =>
      groups.flatMap((group) => this.network.groups[group]?.[direction].map((rule) => ({ ...rule, group })) ?? []),
    );
  }

  rulesOf(host: Host, direction: Direction): readonly (GroupRule & { group: Id })[] {
    return this.#rules[direction](host);
  }

  /**
   * In order of number. Undefined where the subnet's ACL allows everything. Places that meet the same entries get the
   * same list, so that what follows from it is worked out once.
   */
  entriesFor(host: Host, direction: Direction, { range }: Place): AclEntry[] | undefined {
    const { acl } = this.subnetOf(host);
    const met = acl && this.network.acls[acl]?.[direction].filter(({ cidr }) => covers([this.rangeOf(cidr)], range));
    if (!met) return undefined;
    const key = `${acl} ${direction} ${met.map(({ number }) => number)}`;
    if (!this.#entries.has(key)) this.#entries.set(key, met);
    return this.#entries.get(key);
  }

  /** The longest prefix wins. */
  routeFor(host: Host, { range }: Place): NetworkRoute | 'local' | undefined {
    const { vpc, table } = this.subnetOf(host);
    const sizeOf = (peer: string) =>
      (this.rangesOf(peer) ?? []).filter((one) => covers([one], range)).map(([start, end]) => end - start);
    const local = (this.network.vpcs[vpc]?.ranges ?? []).flatMap(sizeOf);
    const routes = inOrderOfPriority((table && this.network.tables[table]) || []);
    const matches = [
      // AWS prefers the local route to any propagated one, however long its prefix.
      ...routes
        .filter(({ isPropagated }) => !isPropagated || local.length === 0)
        .flatMap((route) => sizeOf(route.to).map((size) => ({ size, route }))),
      ...local.map((size) => ({ size, route: 'local' as const })),
    ];
    return matches.reduce((best, match) => (best && best.size <= match.size ? best : match), matches[0])?.route;
  }

  /** The ranges at whose edges these hosts' subnets and rules, or any route or entry, begin to treat addresses differently. */
  edgesAround(hosts: readonly Host[]): Range[] {
    const groups = [...new Set(hosts.flatMap((host) => host.groups))].flatMap((id) => this.network.groups[id] ?? []);
    const peers = new Set(groups.flatMap(({ ingress, egress }) => [...ingress, ...egress].map(({ peer }) => peer)));
    const subnets = hosts.flatMap((host) => this.subnetOf(host).ranges);
    return [...this.#sharedEdges, ...[...subnets, ...peers].flatMap((peer) => this.rangesOf(peer) ?? [])];
  }

  placesOf(host: Host): Place[] {
    const picked = this.subnetOf(host).ranges.filter((cidr) =>
      isIpv6(cidr) ? host.hasIpv6 : host.addresses.length === 0,
    );
    return [...host.addresses, ...picked].map((cidr) => ({ range: this.rangeOf(cidr), host }));
  }

  /** Cuts places at the edges of the ranges. AWS never picks an address that another host has, so that piece is left out. */
  split(places: readonly Place[], edges: readonly Range[]): Place[] {
    const isSingle = ([start, end]: Range) => end - start === 1n;
    if (places.every(({ range }) => isSingle(range))) return [...places];
    // The same few ranges come many times over, and numbers of this size are slow to hash and sort.
    const distinct = [...new Set(edges)];
    const isTaken = (range: Range) =>
      isSingle(range) && cidrsOf(range).some((cidr) => this.#hostsByTarget.has(cidr.replace(/\/.*/, '')));
    return places.flatMap((place) => {
      const pieces = split(place.range, cutsWithin(place.range, distinct));
      const possible = place.host && pieces.length > 1 ? pieces.filter((range) => !isTaken(range)) : pieces;
      return possible.map((range) => ({ ...place, range }));
    });
  }
}
