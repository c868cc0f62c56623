import type { Id } from '../../id.js';
import { defineKind } from '../../kind.js';
import { defaulted } from '../../schema.js';
import { checkRoutes, describeRoutes, type Route, routes } from './routes.js';

export interface RouteTableFields {
  vpc: Id;
  routes: Route[];
}

export const routeTable = defineKind<RouteTableFields, { isMain: boolean }>()({
  summary: 'Routes for the subnets that name it.',
  ownedBy: { tags: 'ec2', type: 'route-table' },
  inVpc: 'needed',
  fields: {
    routes: defaulted(routes, [], 'Any other route to a CIDR is removed, except those that AWS or a RouteSet manages.'),
  },
  check: (spec, refuse) => checkRoutes(spec.routes, refuse),
  status: (fields) => ({ routes: describeRoutes(fields.routes) }),
});
