/** Endpoints as holders. A role that may not list them still deletes what none holds. */
import { ignoring } from '../../aws/errors.js';
import { equalTo } from '../../aws/filters.js';
import { type Listed, type listNetworkInterfaces, listVpcEndpoints } from '../../aws/listings.js';
import type { Id } from '../../model/id.js';
import { endpointDescribedAs } from '../../model/kinds/network/vpc-endpoint.js';
import { hasGuardDutyTag } from '../../model/managers.js';
import type { Holder } from '../../model/snapshot.js';
import { fromAwsTags } from '../../model/tags.js';
import type { Reading } from '../reader.js';
import { holding, idsOf, type Search } from './search.js';

/** Those that are not being deleted. Undefined if the role may not list them. */
export async function endpointsIn(vpc: Id, { aws }: Reading) {
  const found = await listVpcEndpoints(aws, [equalTo('vpc-id', [vpc])]).catch(ignoring('UnauthorizedOperation'));
  return found?.filter(({ State }) => !State?.match(/^delet/i));
}

export const isGuardDutys = ({ Tags, ServiceName }: Listed<typeof listVpcEndpoints>): boolean =>
  hasGuardDutyTag(fromAwsTags(Tags)) && /\.guardduty-data(-fips)?$/.test(ServiceName ?? '');

/** Undefined for an interface that is no endpoint's. */
export async function endpointBehind(
  found: Listed<typeof listNetworkInterfaces>,
  reading: Reading,
): Promise<Holder | undefined> {
  const { NetworkInterfaceId, Description, RequesterManaged, VpcId } = found;
  const id = RequesterManaged && endpointDescribedAs(Description);
  if (!id) return undefined;
  const description = `endpoint ${id}`;
  const isInUse = (await endpointsIn(VpcId, reading))?.some((one) =>
    one.NetworkInterfaceIds?.includes(NetworkInterfaceId),
  );
  return isInUse === false
    ? { ids: [NetworkInterfaceId], description, isGoing: true }
    : { ids: [NetworkInterfaceId, id], description };
}

/** GuardDuty's is found by way of its security group. */
export const endpoints: Search = async (ids, reading) => {
  const found = await Promise.all(idsOf('Vpc', ids).map((vpc) => endpointsIn(vpc, reading)));
  return found.flatMap((some = []) =>
    some.filter((one) => !isGuardDutys(one)).map((one) => holding('endpoint', one.VpcEndpointId, [one.VpcId])),
  );
};
