import { listVpcs } from '../../../aws/listings.js';
import { orNothing, sortedSet } from '../../../model/collections.js';
import { associationsIn, ipv6In, secondaryCidrsIn } from '../../../model/kinds/network/ranges.js';
import { vpc as model } from '../../../model/kinds/network/vpc.js';
import { readSettings } from '../../../model/setting.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader } from '../../reader.js';

export const vpc: Reader<'Vpc'> = {
  filters: { id: 'vpc-id' },

  list: async ({ aws }, filters) =>
    (await listVpcs(aws, filters)).map((found) => {
      const associations = associationsIn(found);
      const secondary = secondaryCidrsIn(associations);
      const hasIpv6 = ipv6In(associations) !== undefined;
      return {
        id: found.VpcId,
        tags: fromAwsTags(found.Tags),
        fields: {
          ...readSettings(model.fields, found),
          secondaryCidrs: orNothing(secondary),
          ipv6: hasIpv6 || undefined,
        },
        facts: { ranges: sortedSet([found.CidrBlock, ...secondary]), hasIpv6, associations: orNothing(associations) },
        holds: [],
      };
    }),
};
