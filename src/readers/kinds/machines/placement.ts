/** What a machine's options name in EC2: placement groups, capacity reservations and spot requests. */
import { ignoring } from '../../../aws/errors.js';
import { listBy } from '../../../aws/filters.js';
import type { CapacityReservation } from '../../../model/kinds/machines/offerings.js';
import type { SpotRequest } from '../../../model/kinds/machines/spot.js';
import { STACK_TAG } from '../../../model/ownership.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reading } from '../../reader.js';

export async function readPlacementGroups(names: string[], { aws }: Reading): Promise<(string | null)[]> {
  const found = await listBy(
    'group-name',
    names,
    async (Filters) => (await aws.call('ec2:DescribePlacementGroups', { Filters })).PlacementGroups ?? [],
  );
  const usable = found.filter(({ State }) => !State?.startsWith('delet'));
  return names.map((name) => usable.find(({ GroupName }) => GroupName === name)?.Strategy ?? null);
}

export async function readCapacityReservation(id: string, { aws }: Reading): Promise<CapacityReservation | null> {
  const listed = await aws
    .list('ec2:DescribeCapacityReservations', { CapacityReservationIds: [id] }, (page) => page.CapacityReservations)
    .catch(ignoring('InvalidCapacityReservationId.NotFound', 'InvalidCapacityReservationId.Malformed'));
  const { InstanceType: type, AvailabilityZone: zone, State = '', AvailableInstanceCount } = listed?.[0] ?? {};
  const hasEnded = /expired|cancelled|failed/.test(State);
  return type && zone && !hasEnded ? { type, zone, isFull: AvailableInstanceCount === 0 } : null;
}

export async function readSpotRequests(ids: string[], { aws }: Reading): Promise<(SpotRequest | null)[]> {
  const found = await listBy('spot-instance-request-id', ids, (Filters) =>
    aws.list('ec2:DescribeSpotInstanceRequests', { Filters }, (page) => page.SpotInstanceRequests),
  );
  return ids.map((id) => {
    const request = found.find(({ SpotInstanceRequestId }) => SpotInstanceRequestId === id);
    if (!request) return null;
    const { Type, State = '', Status, InstanceId, Tags } = request;
    return {
      isStanding: Type === 'persistent' && /^(open|active|disabled)$/.test(State),
      isInterrupted: /^instance-(stopped|hibernated)-(?!by-user)/.test(Status?.Code ?? ''),
      instance: InstanceId,
      stack: fromAwsTags(Tags)[STACK_TAG],
    };
  });
}
