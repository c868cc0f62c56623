/** A party is one end of a connection as people name it: the internet, some addresses, or a resource. */
import { looksLikeAddress } from '../model/cidr.js';
import { groupBy } from '../model/collections.js';
import { asId, type Id } from '../model/id.js';
import type { Host } from '../model/network.js';
import { cidrsOf, INTERNET, isWholeInternet, PRIVATE, type Range } from './addresses.js';
import type { Atlas, Place } from './atlas.js';
import { covers, type Spans, subtract, unite } from './spans.js';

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
  if (party === THE_INTERNET) return asPlaces(subtract(INTERNET, allVpcRanges(atlas)));
  if (looksLikeAddress(party)) return placesIn(atlas, atlas.rangeOf(party));
  const id = asId(party);
  const { groups, subnets, vpcs } = atlas.network;
  if (groups[id]) return placesOfHosts(atlas, membersOf(atlas, id));
  if (subnets[id] || vpcs[id])
    return placesOfHosts(
      atlas,
      atlas.hosts.filter((host) => host.subnet === id || atlas.subnetOf(host).vpc === id),
    );
  return asPlaces(atlas.rangesOf(party) ?? []).concat(placesOfHosts(atlas, atlas.hostsKnownAs(id)));
}

/** The hosts by what people call them. A predecessor and its successor are one party. */
export const hostsByParty = (atlas: Atlas): Map<string, Host[]> =>
  groupBy(atlas.hosts, ({ owner }) => atlas.name(owner));

/** Whoever has the whole internet's access says all there is to say of the public addresses, and of the VPC's. */
export function nameRanges(ranges: Spans<bigint>): string[] {
  if (isWholeInternet(ranges)) return [THE_INTERNET];
  return ranges.flatMap(cidrsOf);
}
