import { listInternetGateways } from '../../../aws/listings.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader } from '../../reader.js';

export const internetGateway: Reader<'InternetGateway'> = {
  filters: { id: 'internet-gateway-id' },

  list: async ({ aws }, filters) =>
    (await listInternetGateways(aws, filters)).map(({ InternetGatewayId, Attachments = [], Tags }) => {
      const vpc = Attachments.find(({ State }) => State !== 'detached')?.VpcId;
      return { id: InternetGatewayId, tags: fromAwsTags(Tags), fields: { vpc }, facts: {}, holds: vpc ? [vpc] : [] };
    }),
};
