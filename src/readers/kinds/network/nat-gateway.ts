import { equalTo } from '../../../aws/filters.js';
import { listNatGateways } from '../../../aws/listings.js';
import { internetOf } from '../../../model/snapshot.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader } from '../../reader.js';

// One that failed or was deleted stays listed for an hour, and counts as absent.
const PRESENT = equalTo('state', ['pending', 'available', 'deleting']);

export const natGateway: Reader<'NatGateway'> = {
  filters: { id: 'nat-gateway-id' },

  list: async ({ aws }, filters) =>
    (await listNatGateways(aws, [...filters, PRESENT])).map(
      ({ VpcId = '', SubnetId = '', NatGatewayAddresses = [], ...found }) => {
        const { AllocationId, PublicIp, PrivateIp } =
          NatGatewayAddresses.find(({ IsPrimary }) => IsPrimary !== false) ?? {};
        return {
          id: found.NatGatewayId ?? '',
          tags: fromAwsTags(found.Tags),
          fields: { vpc: VpcId, subnet: SubnetId, elasticIp: AllocationId },
          facts: { phase: found.State ?? '', privateIp: PrivateIp, publicIp: PublicIp },
          holds: [SubnetId, ...(AllocationId ? [AllocationId, internetOf(VpcId)] : [])],
          createdAt: found.CreateTime?.toISOString(),
          isGoing: found.State === 'deleting' || undefined,
        };
      },
    ),
};
