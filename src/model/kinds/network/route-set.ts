import { cidr, cidrContains, isCidr } from '../../cidr.js';
import type { Id } from '../../id.js';
import { defineKind } from '../../kind.js';
import { reference } from '../../reference.js';
import { defaulted, required } from '../../schema.js';
import { checkRoutes, describeRoutes, type Route, routes } from './routes.js';

export interface RouteSetFields {
  table: Id;
  within: string;
  routes: Route[];
}

export const routeSet = defineKind<RouteSetFields>()({
  summary: "The routes to one range in someone else's route table, such as a cluster's pod routes.",
  ownedBy: 'a record',
  inVpc: 'implied',
  fields: {
    table: required(reference('RouteTable'), 'The table.', { change: 'replace' }),
    within: required(cidr, "It owns the table's routes inside this range, and no others.", { change: 'replace' }),
    routes: defaulted(routes, [], 'Any other route inside the range is removed.'),
  },
  check(spec, refuse) {
    checkRoutes(spec.routes, refuse);
    for (const [index, { to }] of spec.routes.entries()) {
      if (typeof to !== 'string' || !isCidr(to))
        refuse(`/spec/routes/${index}/to`, 'A prefix list lies within no range.', 'Give CIDRs.');
      else if (!cidrContains(spec.within, to))
        refuse(`/spec/routes/${index}/to`, `${to} is outside ${spec.within}.`, 'Remove it, or widen within.');
    }
  },
  status: (fields) => ({ table: fields.table, within: fields.within, routes: describeRoutes(fields.routes) }),
});
