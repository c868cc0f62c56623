import { like } from '../../../aws/filters.js';
import { asId } from '../../../model/id.js';
import { rangesIn, rangeTag, routesWithin } from '../../../model/kinds/network/routes.js';
import { fromRecord } from '../../../model/ownership.js';
import type { Reader } from '../../reader.js';
import { routeTable } from './route-table.js';

/** AWS has no such thing: each is a tag on a route table, with the routes inside the range that it names. */
export const routeSet: Reader<'RouteSet'> = {
  async list(reading) {
    const keys = reading.stacks.map((stack) => rangeTag(stack, '*'));
    const tables = await routeTable.list(reading, [like('tag-key', keys)]);
    return tables.flatMap(({ id: table, tags, fields }) =>
      rangesIn(tags)
        .filter(({ stack }) => reading.stacks.includes(stack))
        .map(({ stack, within, record }) => {
          const routes = routesWithin(within, fields.routes);
          const holds = routes.map(({ via }) => via);
          const id = asId(`${table}/${stack}/${within}`);
          return { id, tags: fromRecord(stack, record), fields: { table, within, routes }, facts: {}, holds };
        }),
    );
  },
};
