import { listVpcs } from '../../../aws/listings.js';
import { sortedSet } from '../../../model/collections.js';
import { vpc as model } from '../../../model/kinds/network/vpc.js';
import { readSettings } from '../../../model/setting.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader } from '../../reader.js';

export const vpc: Reader<'Vpc'> = {
  filters: { id: 'vpc-id' },

  list: async ({ aws }, filters) =>
    (await listVpcs(aws, filters)).map((found) => {
      const { CidrBlock, CidrBlockAssociationSet = [], Ipv6CidrBlockAssociationSet = [] } = found;
      return {
        id: found.VpcId,
        tags: fromAwsTags(found.Tags),
        fields: readSettings(model.fields, found),
        facts: {
          ranges: sortedSet([CidrBlock, ...CidrBlockAssociationSet.flatMap((one) => one.CidrBlock ?? [])]),
          hasIpv6: Ipv6CidrBlockAssociationSet.some((one) => one.Ipv6CidrBlockState?.State === 'associated'),
        },
        holds: [],
      };
    }),
};
