/** GuardDuty's runtime monitoring adds an endpoint and a security group to a VPC. The group's name gives both away. */

import type { Listed, listNetworkInterfaces, listSecurityGroups, listVpcEndpoints } from '../../aws/listings.js';
import { sortedSet } from '../../model/collections.js';
import type { Id } from '../../model/id.js';
import { endpointDescribedAs } from '../../model/kinds/network/vpc-endpoint.js';
import { guardDutyGroupName, hasGuardDutyTag } from '../../model/managers.js';
import type { Holder } from '../../model/snapshot.js';
import { fromAwsTags } from '../../model/tags.js';
import type { Reading } from '../reader.js';
import { endpointsIn, isGuardDutys } from './endpoints.js';
import type { Holding } from './search.js';

type Group = Listed<typeof listSecurityGroups>;
type Endpoint = Listed<typeof listVpcEndpoints>;

const asHolder = ({ VpcEndpointId: id, SubnetIds = [] }: Endpoint, vpc: Id) => ({
  description: `GuardDuty's endpoint ${id}`,
  guardDuty: { id, vpc, subnets: sortedSet(SubnetIds) },
});

/** Undefined for an interface that is not GuardDuty's. */
export async function guardDutyBehind(
  { Description, Groups = [], RequesterManaged, SubnetId, VpcId }: Listed<typeof listNetworkInterfaces>,
  reading: Reading,
): Promise<Omit<Holder, 'ids'> | undefined> {
  const id = endpointDescribedAs(Description);
  if (!id || !RequesterManaged || !Groups.some(({ GroupName }) => GroupName === guardDutyGroupName(VpcId)))
    return undefined;
  const description = `GuardDuty's endpoint ${id}`;
  const endpoints = await endpointsIn(VpcId, reading);
  if (!endpoints)
    return { description: `${description} (trueup can remove it under the policy that iam-policy prints)` };
  const endpoint = endpoints.find(({ VpcEndpointId }) => VpcEndpointId === id);
  if (!endpoint?.SubnetIds?.includes(SubnetId)) return { description, isGoing: true };
  return isGuardDutys(endpoint) ? asHolder(endpoint, VpcId) : undefined;
}

/** The group and the endpoint, as holders of their VPC. Undefined for a group that is not GuardDuty's. */
export async function guardDutyWith(group: Group, reading: Reading): Promise<Holding[] | undefined> {
  const { GroupId: id, GroupName, VpcId: vpc } = group;
  if (!vpc || GroupName !== guardDutyGroupName(vpc) || !hasGuardDutyTag(fromAwsTags(group.Tags))) return undefined;
  const endpoints = (await endpointsIn(vpc, reading)) ?? [];
  return [
    { description: `GuardDuty's security group ${id}`, guardDuty: { id, vpc } },
    ...endpoints.filter(isGuardDutys).map((endpoint) => asHolder(endpoint, vpc)),
  ].map((holder) => ({ ...holder, ids: [holder.guardDuty.id], holds: [vpc] }));
}
