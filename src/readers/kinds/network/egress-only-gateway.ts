import { listEgressOnlyGateways } from '../../../aws/listings.js';
import type { Id } from '../../../model/id.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader, Reading } from '../../reader.js';

// AWS has no filter on their ids or their VPCs, and an account has few.
export const egressOnlyGateway: Reader<'EgressOnlyGateway'> = {
  list: async ({ aws }) =>
    (await listEgressOnlyGateways(aws, [])).flatMap(({ EgressOnlyInternetGatewayId: id, Attachments = [], Tags }) => {
      const vpc = Attachments.find(({ State }) => State !== 'detached')?.VpcId;
      return vpc ? [{ id, tags: fromAwsTags(Tags), fields: { vpc }, facts: {}, holds: [vpc] }] : [];
    }),
};

export const readEgressOnlyGateway = async (vpc: Id, reading: Reading): Promise<Id | null> =>
  (await egressOnlyGateway.list(reading, [])).find(({ fields }) => fields.vpc === vpc)?.id ?? null;
