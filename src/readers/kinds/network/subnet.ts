import { equalTo, listBy } from '../../../aws/filters.js';
import { listRouteTables, listSubnets } from '../../../aws/listings.js';
import { orNothing, sortedSet } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { associationsIn, ipv6In, numberOf } from '../../../model/kinds/network/ranges.js';
import { subnet as model } from '../../../model/kinds/network/subnet.js';
import { readSettings } from '../../../model/setting.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader, Reading } from '../../reader.js';

export async function readSubnetRanges(vpc: Id, reading: Reading): Promise<string[]> {
  const found = await subnet.list(reading, [equalTo('vpc-id', [vpc])]);
  return sortedSet(found.flatMap(({ fields }) => fields.cidr || []));
}

export const subnet: Reader<'Subnet'> = {
  filters: { id: 'subnet-id' },

  list: async ({ aws }, filters) =>
    (await listSubnets(aws, filters)).map((found) => {
      const associations = associationsIn(found);
      const range = ipv6In(associations)?.cidr;
      return {
        id: found.SubnetId,
        tags: fromAwsTags(found.Tags),
        fields: { vpc: found.VpcId, ...readSettings(model.fields, found), ipv6: range && (numberOf(range) ?? range) },
        facts: { associations: orNothing(associations) },
        holds: [found.VpcId],
      };
    }),

  async complete({ aws }, subnets) {
    const ids = subnets.map(({ id }) => id);
    const tables = await listBy('association.subnet-id', ids, (filters) => listRouteTables(aws, filters));
    const associations = tables.flatMap(({ Associations = [] }) => Associations);
    const current = associations.filter(({ AssociationState }) => !AssociationState?.State?.startsWith('disassociat'));
    return subnets.map((one) => {
      const { RouteTableId, RouteTableAssociationId } = current.find(({ SubnetId }) => SubnetId === one.id) ?? {};
      if (!RouteTableId) return one;
      return {
        ...one,
        fields: { ...one.fields, routeTable: RouteTableId },
        facts: { ...one.facts, associationId: RouteTableAssociationId },
        holds: [...one.holds, RouteTableId],
      };
    });
  },
};
