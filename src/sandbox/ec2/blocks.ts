/** The address blocks of VPCs and subnets. */
import { need } from '../action.js';
import { canonicalCidr, isIpv6, prefixLength } from '../cidr.js';
import type { Cloud } from '../cloud.js';
import { badValue, refuse } from '../errors.js';
import type { Vpc } from './state.js';

/** The canonical form of a VPC's or subnet's block. */
export function networkBlock(text: string | undefined, rangeCode: string): string {
  const cidr = canonicalCidr(need(text, 'cidrBlock'));
  if (!cidr || isIpv6(cidr)) badValue(`Value (${text}) for parameter cidrBlock is invalid.`);
  if (prefixLength(cidr) < 16 || prefixLength(cidr) > 28) refuse(rangeCode, `The CIDR '${text}' is invalid.`);
  return cidr;
}

export function ipv6Associations(id: string, cidr: string | undefined) {
  const AssociationId = id.replace('-', '-cidr-assoc-6');
  return cidr ? [{ AssociationId, Ipv6CidrBlock: cidr, Ipv6CidrBlockState: { State: 'associated' as const } }] : [];
}

/** From 2001:db8::/32, which is reserved for documentation. */
export const newIpv6Block = (cloud: Cloud): string =>
  `2001:db8:${((++cloud.state.idCounter % 0xffff) + 1).toString(16)}::/56`;

export const blocksOf = ({ cidr, secondaryCidrs = [] }: Vpc): string[] => [cidr, ...secondaryCidrs];
