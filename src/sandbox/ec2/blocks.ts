/** The address blocks of VPCs and subnets. */
import { need } from '../action.js';
import { canonicalCidr, isIpv6, prefixLength } from '../cidr.js';
import type { Cloud } from '../cloud.js';
import { badValue, refuse } from '../errors.js';
import type { BlockAssociation, Subnet, Vpc } from './state.js';

/** The canonical form of a VPC's or subnet's block. */
export function networkBlock(text: string | undefined, rangeCode: string): string {
  const cidr = canonicalCidr(need(text, 'cidrBlock'));
  if (!cidr || isIpv6(cidr)) badValue(`Value (${text}) for parameter cidrBlock is invalid.`);
  if (prefixLength(cidr) < 16 || prefixLength(cidr) > 28) refuse(rangeCode, `The CIDR '${text}' is invalid.`);
  return cidr;
}

/** From 2001:db8::/32, which is reserved for documentation. */
export const newIpv6Block = (cloud: Cloud): string =>
  `2001:db8:${((++cloud.state.idCounter % 0xffff) + 1).toString(16)}::/56`;

export const blocksOf = ({ cidr, secondaryCidrs = [] }: Vpc): string[] => [cidr, ...secondaryCidrs];

/** A block that came with its VPC or subnet has no record until it is disassociated. */
export function associationsOf(owner: Vpc | Subnet): BlockAssociation[] {
  const { id, ipv6Cidr, associations = [] } = owner;
  const inborn = [
    ...('vpcId' in owner ? [] : blocksOf(owner).map((cidr, index) => ({ mark: index || '', cidr }))),
    ...(ipv6Cidr ? [{ mark: 6, cidr: ipv6Cidr }] : []),
  ]
    .filter(({ cidr }) => !associations.some((one) => one.cidr === cidr && one.state !== 'disassociated'))
    .map(({ mark, cidr }) => ({ id: id.replace('-', `-cidr-assoc-${mark}`), cidr, state: 'associated' as const }));
  return [...inborn, ...associations];
}

/** With those that are still coming or going. */
export const heldBlocksOf = (owner: Vpc | Subnet): string[] =>
  associationsOf(owner).flatMap(({ cidr, state }) => (state === 'disassociated' ? [] : cidr));

export const renderIpv4 = ({ id, cidr, state }: BlockAssociation) => ({
  AssociationId: id,
  CidrBlock: cidr,
  CidrBlockState: { State: state },
});

export const renderIpv6 = ({ id, cidr, state }: BlockAssociation) => ({
  AssociationId: id,
  Ipv6CidrBlock: cidr,
  Ipv6CidrBlockState: { State: state },
});

export const ipv6Associations = (owner: Vpc | Subnet) =>
  associationsOf(owner).flatMap((one) => (isIpv6(one.cidr) ? [renderIpv6(one)] : []));
