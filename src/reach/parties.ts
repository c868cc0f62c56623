/** A party is one end of a connection as people name it: the internet, some addresses, or a resource. */
import { ANYWHERE_V4, ANYWHERE_V6, looksLikeAddress } from '../model/cidr.js';
import { groupBy } from '../model/collections.js';
import { asId, type Id } from '../model/id.js';
import type { Host } from '../model/network.js';
import { cidrsOf, INTERNET, isIpv6Range, isWholeInternet, PRIVATE, type Range } from './addresses.js';
import type { Atlas, Place } from './atlas.js';
import { covers, intersect, type Spans, subtract, unite } from './spans.js';

export const THE_INTERNET = 'internet';

const asPlaces = (ranges: Spans<bigint>): Place[] => ranges.map((range) => ({ range }));

const allVpcRanges = (atlas: Atlas) =>
  unite(...Object.keys(atlas.network.vpcs).map((vpc) => atlas.vpcRanges(asId(vpc))));

export const placesOfHosts = (atlas: Atlas, hosts: readonly Host[]): Place[] =>
  hosts.flatMap((host) => atlas.placesOf(host));

/** Every address that a packet can come from or go to, whoever has it. */
export const EVERYWHERE = asPlaces(unite(INTERNET, PRIVATE));

/** A member that a group may yet get, in each subnet of its VPC. */
export function futureMembersOf(atlas: Atlas, group: Id): Host[] {
  const { subnets, groups } = atlas.network;
  return Object.entries(subnets)
    .filter(([, { vpc }]) => vpc === groups[group]?.vpc)
    .map(([subnet]) => ({
      owner: group,
      ids: [],
      subnet: asId(subnet),
      groups: [group],
      addresses: [],
      publicIp: true,
    }));
}

function membersOf(atlas: Atlas, group: Id): Host[] {
  const members = atlas.hosts.filter((host) => host.groups.includes(group));
  return members.length > 0 ? members : futureMembersOf(atlas, group);
}

/** A target group's targets, and the members of the pools that are attached to it. */
function listedIn(atlas: Atlas, registry: Id): Host[] {
  const { registries, attachments } = atlas.network;
  const pools = Object.entries(attachments).flatMap(([pool, some]) => (some.includes(registry) ? pool : []));
  const targets = registries[registry]?.targets.map(({ id }) => id) ?? [];
  return [...new Set([...targets, ...pools].flatMap((id) => atlas.hostsKnownAs(id)))];
}

/** An address that a host has stands for that host. Any others stand for whoever has them. */
function placesIn(atlas: Atlas, range: Range): Place[] {
  const isSingle = range[1] - range[0] === 1n;
  const hasIt = ({ addresses, publicIp }: Host) =>
    [...addresses, ...(typeof publicIp === 'string' ? [publicIp] : [])].some((one) =>
      covers([range], atlas.rangeOf(one)),
    );
  const host = isSingle ? atlas.hosts.find(hasIt) : undefined;
  if (!host) return [{ range }];
  const own = atlas.placesOf(host).filter((place) => covers([range], place.range));
  return own.length > 0 ? own : atlas.placesOf(host);
}

/** `party` is `internet`, a CIDR, an address or an id. Empty for what is not in the picture, or does not run. */
export function placesOfParty(atlas: Atlas, party: string): Place[] {
  if (party === THE_INTERNET)
    return subtract(INTERNET, allVpcRanges(atlas)).map((range) => ({
      range,
      label: isIpv6Range(range) ? ANYWHERE_V6 : ANYWHERE_V4,
    }));
  if (looksLikeAddress(party)) return placesIn(atlas, atlas.rangeOf(party));
  const id = asId(party);
  const { groups, subnets, vpcs } = atlas.network;
  if (groups[id]) return placesOfHosts(atlas, membersOf(atlas, id));
  if (atlas.network.registries[id] && !atlas.network.balancers[id]) return placesOfHosts(atlas, listedIn(atlas, id));
  if (subnets[id] || vpcs[id])
    return placesOfHosts(
      atlas,
      atlas.hosts.filter((host) => host.subnet === id || atlas.subnetOf(host).vpc === id),
    );
  return asPlaces(atlas.rangesOf(party) ?? []).concat(placesOfHosts(atlas, atlas.hostsKnownAs(id)));
}

/** Within the VPCs, a connection to a range can only end at one of the hosts in it. */
export function placesOfDestination(atlas: Atlas, cidr: string): Place[] {
  const range = atlas.rangeOf(cidr);
  const [given] = placesIn(atlas, range);
  if (given?.host) return placesIn(atlas, range);
  const within = placesOfHosts(atlas, atlas.hosts).filter((place) => intersect([range], [place.range]).length > 0);
  return [...within, ...asPlaces(subtract([range], allVpcRanges(atlas)))];
}

/** The hosts by what people call them. A predecessor and its successor are one party. */
export const hostsByParty = (atlas: Atlas): Map<string, Host[]> =>
  groupBy(atlas.hosts, ({ owner }) => atlas.name(owner));

/** Whoever has the whole internet's access says all there is to say of the public addresses, and of the VPC's. */
export function nameRanges(ranges: Spans<bigint>): string[] {
  if (isWholeInternet(ranges)) return [THE_INTERNET];
  return ranges.flatMap(cidrsOf);
}
