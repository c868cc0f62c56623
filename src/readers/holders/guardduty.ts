/** GuardDuty's runtime monitoring adds an endpoint and a security group to a VPC. The group's name gives both away. */
import type { NetworkInterface, SecurityGroup, VpcEndpoint } from '@aws-sdk/client-ec2';
import { ignoring } from '../../aws/errors.js';
import { equalTo } from '../../aws/filters.js';
import { listVpcEndpoints } from '../../aws/listings.js';
import { sortedSet } from '../../model/collections.js';
import { GUARDDUTY_TAG } from '../../model/iam/grants.js';
import type { Holder } from '../../model/snapshot.js';
import { fromAwsTags } from '../../model/tags.js';
import type { Reading } from '../reader.js';
import type { Holding } from './search.js';

const groupNameIn = (vpc: string) => `GuardDutyManagedSecurityGroup-${vpc}`;

const isTagged = ({ Tags }: SecurityGroup | VpcEndpoint) => fromAwsTags(Tags)[GUARDDUTY_TAG] === 'true';

const isGuardDutys = (endpoint: VpcEndpoint) =>
  isTagged(endpoint) && /\.guardduty-data(-fips)?$/.test(endpoint.ServiceName ?? '');

/** Those that are not being deleted. Undefined if the role may not list them. */
async function endpointsIn(vpc: string, { aws }: Reading) {
  const found = await listVpcEndpoints(aws, [equalTo('vpc-id', [vpc])]).catch(ignoring('UnauthorizedOperation'));
  return found?.filter(({ State = '' }) => !/^delet/i.test(State));
}

const asHolder = ({ VpcEndpointId: id = '', VpcId: vpc = '', SubnetIds = [] }: VpcEndpoint) => ({
  description: `GuardDuty's endpoint ${id}`,
  guardDuty: { id, vpc, subnets: sortedSet(SubnetIds) },
});

/** Undefined for an interface that is not GuardDuty's. */
export async function guardDutyBehind(
  { Description = '', Groups = [], RequesterManaged, SubnetId = '', VpcId = '' }: NetworkInterface,
  reading: Reading,
): Promise<Omit<Holder, 'ids'> | undefined> {
  const id = /^VPC Endpoint Interface (vpce-\w+)$/.exec(Description)?.[1];
  if (!id || !RequesterManaged || !Groups.some(({ GroupName }) => GroupName === groupNameIn(VpcId))) return undefined;
  const description = `GuardDuty's endpoint ${id}`;
  const endpoints = await endpointsIn(VpcId, reading);
  if (!endpoints)
    return { description: `${description} (trueup can remove it under the policy that iam-policy prints)` };
  const endpoint = endpoints.find(({ VpcEndpointId }) => VpcEndpointId === id);
  if (!endpoint?.SubnetIds?.includes(SubnetId)) return { description, isGoing: true };
  return isGuardDutys(endpoint) ? asHolder(endpoint) : undefined;
}

/** The group and the endpoint, as holders of their VPC. Undefined for a group that is not GuardDuty's. */
export async function guardDutyWith(group: SecurityGroup, reading: Reading): Promise<Holding[] | undefined> {
  const { GroupId: id = '', GroupName, VpcId: vpc = '' } = group;
  if (GroupName !== groupNameIn(vpc) || !isTagged(group)) return undefined;
  const endpoints = (await endpointsIn(vpc, reading)) ?? [];
  return [
    { description: `GuardDuty's security group ${id}`, guardDuty: { id, vpc } },
    ...endpoints.filter(isGuardDutys).map(asHolder),
  ].map((holder) => ({ ...holder, ids: [holder.guardDuty.id], holds: [vpc] }));
}
