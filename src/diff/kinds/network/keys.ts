/** How the steps of networks relate to those of other kinds. */
import type { Id } from '../../../model/id.js';
import { ipv6Of } from '../../../model/kinds/network/ranges.js';
import { defineState } from '../../contract/keys.js';

/** About a route table or a network ACL. */
export const leftBySubnets = defineState('is left by the subnets that move');

/** About a route table. */
export const hasEndpointRoutes = defineState('has the routes of its gateway endpoints');

/** About a VPC that is to get IPv6. */
export const groupsExpectIpv6 = defineState('has no group that AWS would open to IPv6 by itself');

/** For a launch template, which may be launched into any of the stack's subnets. */
export const subnetsHaveIpv6 = defineState<[stack: string]>('has every IPv6 range of its subnets');

export const ipv6RangesOf = (subnets: readonly { subnet: Id }[]): Id[] => subnets.map(({ subnet }) => ipv6Of(subnet));
