/** Where an IP target lies. AWS wants the zone `all` for one in none of the VPC's subnets, and refuses it for any other. */

import { cidrContains, isIpv6, looksLikeAddress } from '../../../../model/cidr.js';
import type { Id } from '../../../../model/id.js';
import { isPlaceholder } from '../../../../model/placeholder.js';
import type { Scope } from '../../../contract/scope.js';

const isIpv4 = (id: string) => looksLikeAddress(id) && !isIpv6(id);

/** The stack's own subnet that will hold the address. */
const ownSubnetAt = (ip: string, vpc: Id, { graph }: Scope) =>
  graph.declaredOf('Subnet').find(({ wanted }) => wanted?.vpc === vpc && cidrContains(wanted.cidr, ip));

export function isInNoSubnet(id: string, vpc: Id, scope: Scope): boolean {
  if (!isIpv4(id) || ownSubnetAt(id, vpc, scope)) return false;
  if (isPlaceholder(vpc)) return true;
  const ranges = scope.withId('Vpc', vpc)?.live?.facts.ranges;
  if (ranges && !ranges.some((range) => cidrContains(range, id))) return true;
  // Where the subnets cannot be read, an address in the VPC's range is most likely in one.
  return scope.check('subnetRanges', vpc)?.every((range) => !cidrContains(range, id)) ?? false;
}

/** The subnets that have to exist before these targets are registered. */
export const subnetsFirst = (ids: string[], vpc: Id, scope: Scope): Id[] =>
  ids.filter(isIpv4).flatMap((ip) => ownSubnetAt(ip, vpc, scope)?.id ?? []);
