import { describeRoutes, isInRouteSet, type Route, rangesIn } from '../../../model/kinds/network/routes.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import { tagSpecifications } from '../../contract/tags.js';
import { observeRoutes } from '../../sets/routes.js';
import { drawRoutes } from './drawing.js';
import { changeRoutes } from './route-steps.js';
import { resolveRoutes } from './routes.js';

export const routeTable: KindDiff<'RouteTable'> = {
  ownership: ec2Tags,

  resolve: (spec, scope) => ({ vpc: scope.vpc, routes: resolveRoutes(spec.routes, scope.vpc, scope) }),

  observe({ fields, tags }, wanted) {
    const isWanted = ({ to }: Route) => wanted.routes.some((route) => route.to === to);
    const ours = fields.routes.filter((route) => !isInRouteSet(route, tags) || isWanted(route));
    return { ...fields, routes: observeRoutes(ours, wanted.routes) };
  },

  leftBehind: ({ tags }) =>
    rangesIn(tags).map(({ stack, within }) => `the routes within ${within}, which the stack "${stack}" keeps in it`),

  create({ vpc }, steps) {
    steps.create('ec2:CreateRouteTable', {
      VpcId: vpc,
      TagSpecifications: tagSpecifications(steps.tags, 'route-table'),
    });
    return { routes: [] };
  },

  update({ routes: existing }, { routes: wanted }, steps) {
    steps.changing('routes', () => changeRoutes({ table: steps.id, existing, wanted }, steps));
  },

  delete: ({ id }, steps) => steps.delete('ec2:DeleteRouteTable', { RouteTableId: id }),

  show: ({ routes }) => ({ routes: describeRoutes(routes) }),

  draw: (network, { routes }, { node }, existing) => drawRoutes(network, node.id, existing?.routes, routes),
};
