import { equalTo } from '../../../aws/filters.js';
import { listNatGateways } from '../../../aws/listings.js';
import { having } from '../../../aws/replies.js';
import { isDefined } from '../../../model/collections.js';
import { natGateway as model } from '../../../model/kinds/network/nat-gateway.js';
import { readSettings } from '../../../model/setting.js';
import { internetOf } from '../../../model/snapshot.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader } from '../../reader.js';

// A gateway that failed or was deleted stays listed for an hour, and counts as absent.
const PRESENT = equalTo('state', ['pending', 'available', 'deleting']);

export const natGateway: Reader<'NatGateway'> = {
  filters: { id: 'nat-gateway-id' },

  list: async ({ aws }, filters) =>
    (await listNatGateways(aws, [...filters, PRESENT])).map((found) => {
      const { VpcId, SubnetId, State, NatGatewayAddresses = [] } = having(found, 'VpcId', 'State');
      const { AllocationId, PublicIp, PrivateIp } =
        NatGatewayAddresses.find(({ IsPrimary }) => IsPrimary !== false) ?? {};
      return {
        id: found.NatGatewayId,
        tags: fromAwsTags(found.Tags),
        fields: { vpc: VpcId, subnet: SubnetId, elasticIp: AllocationId, ...readSettings(model.fields, found) },
        facts: { phase: State, privateIp: PrivateIp, publicIp: PublicIp },
        holds: [SubnetId, AllocationId, AllocationId && internetOf(VpcId)].filter(isDefined),
        createdAt: found.CreateTime?.toISOString(),
        isGoing: State === 'deleting' || undefined,
      };
    }),
};
