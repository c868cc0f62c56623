/** The ranges that join and leave a VPC or a subnet while it lives: secondary ones, and IPv6. */
import type { Subnet, Vpc } from '@aws-sdk/client-ec2';
import ipaddr from 'ipaddr.js';
import { canonicalCidr, isCidr } from '../../cidr.js';
import { sortBy } from '../../collections.js';
import { asId, type Id } from '../../id.js';

/** Stands for an IPv6 range where the range itself is AWS's to pick. */
export const IPV6 = 'ipv6';

export interface RangeAssociation {
  id: Id;
  /** An IPv4 CIDR, or `IPV6`. */
  range: string;
  /** Undefined while AWS has yet to pick it. */
  cidr?: string | undefined;
  state: string;
}

type Described = Pick<Vpc & Subnet, 'CidrBlock' | 'CidrBlockAssociationSet' | 'Ipv6CidrBlockAssociationSet'>;

/** Without the primary range. AWS goes on listing those that have left or failed. */
export function listedAssociations(found: Described): RangeAssociation[] {
  const listed = [
    ...(found.CidrBlockAssociationSet ?? [])
      .filter(({ CidrBlock }) => CidrBlock !== found.CidrBlock)
      .map((one) => ({ id: one.AssociationId, range: one.CidrBlock, cidr: one.CidrBlock, ...one.CidrBlockState })),
    ...(found.Ipv6CidrBlockAssociationSet ?? []).map((one) => ({
      id: one.AssociationId,
      range: IPV6,
      cidr: one.Ipv6CidrBlock,
      ...one.Ipv6CidrBlockState,
    })),
  ];
  const associations = listed.flatMap(({ id, range, cidr = '', State: state }) =>
    id && range && state ? [{ id: asId(id), range, cidr: isCidr(cidr) ? canonicalCidr(cidr) : undefined, state }] : [],
  );
  return sortBy(associations, ({ id }) => id);
}

/** Those that are in force, or are coming or going. */
export const associationsIn = (found: Described): RangeAssociation[] =>
  listedAssociations(found).filter(({ state }) => state === 'associated' || state.endsWith('associating'));

export const isStaying = ({ state }: RangeAssociation): boolean => state !== 'disassociating';

export const ipv6In = (associations: RangeAssociation[] = []): RangeAssociation | undefined =>
  associations.find((one) => one.range === IPV6 && isStaying(one));

export const secondaryCidrsIn = (associations: RangeAssociation[] = []): string[] =>
  associations.flatMap((one) => (one.range !== IPV6 && isStaying(one) ? one.range : [])).sort();

/** The pseudo-id of one range of a VPC or a subnet. Whatever has addresses in the range holds it. */
export const rangeIn = (owner: Id, range: string): Id => asId(`${owner}/range/${range}`);

export const ipv6Of = (owner: Id): Id => rangeIn(owner, IPV6);

export const ownersOfRanges = (ids: Id[]): Id[] =>
  ids.flatMap((id) => (id.includes('/range/') ? [asId(id.replace(/\/.*/, ''))] : []));

/** The text that each /64 of a /56 starts with. It ends half way through the fourth group. */
export function stemOf(range: string): string {
  const groups = ipaddr.IPv6.parseCIDR(range)[0].parts.map((group) => group.toString(16).padStart(4, '0'));
  return groups.slice(0, 4).join(':').slice(0, -2);
}

export const numberedRange = (stem: string, number: number): string =>
  `${stem}${number.toString(16).padStart(2, '0')}::/64`;

/** Which /64 of its /56 a range is. Undefined for one of another size. */
export const numberOf = (range: string): number | undefined =>
  range.endsWith('/64') ? ipaddr.parseCIDR(range)[0].toByteArray()[7] : undefined;
