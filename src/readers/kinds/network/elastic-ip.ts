import { fromAwsTags } from '../../../model/tags.js';
import type { Reader } from '../../reader.js';
import { listAddresses } from './addresses.js';

export const elasticIp: Reader<'ElasticIp'> = {
  list: async (reading) =>
    (await listAddresses(reading)).map(
      ({ AllocationId = '', PublicIp = '', InstanceId, NetworkInterfaceId, Tags }) => ({
        id: AllocationId,
        awsName: PublicIp,
        tags: fromAwsTags(Tags),
        fields: {},
        facts: { publicIp: PublicIp, user: InstanceId || NetworkInterfaceId || undefined },
        holds: [],
      }),
    ),
};
