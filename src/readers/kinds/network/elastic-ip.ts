import * as listings from '../../../aws/listings.js';
import { elasticIp as model } from '../../../model/kinds/network/elastic-ip.js';
import { readSettings } from '../../../model/setting.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader, Reading } from '../../reader.js';

/** AWS gives every Elastic IP of the region in one reply. */
export const listAddresses = ({ aws }: Reading) => listings.listAddresses(aws, []);

export const elasticIp: Reader<'ElasticIp'> = {
  list: async (reading) =>
    (await listAddresses(reading)).map((found) => ({
      id: found.AllocationId,
      awsName: found.PublicIp,
      tags: fromAwsTags(found.Tags),
      fields: readSettings(model.fields, found),
      facts: { publicIp: found.PublicIp, user: found.InstanceId || found.NetworkInterfaceId || undefined },
      holds: [],
    })),
};
