import { cidrContains } from '../../../model/cidr.js';
import { describeRoutes, rangesIn } from '../../../model/kinds/network/routes.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import { tagSpecifications } from '../../contract/tags.js';
import { diffRoutes, observeRoutes, resolveRoutes } from './routes.js';

export const routeTable: KindDiff<'RouteTable'> = {
  ownership: ec2Tags,
  isUnchecked: true,

  resolve: (spec, scope) => ({ vpc: scope.vpc, routes: resolveRoutes(spec.routes, scope.vpc, scope) }),

  observe({ fields, tags }, wanted) {
    const isInRouteSet = (to: string) => rangesIn(tags).some(({ within }) => cidrContains(within, to));
    const ours = fields.routes.filter(({ to }) => !isInRouteSet(to) || wanted.routes.some((route) => route.to === to));
    return { ...fields, routes: observeRoutes(ours, wanted.routes) };
  },

  leftBehind: ({ tags }) =>
    rangesIn(tags).map(({ stack, within }) => `the routes within ${within}, which the stack "${stack}" keeps in it`),

  create({ vpc }, steps) {
    const input = { VpcId: vpc, TagSpecifications: tagSpecifications(steps.tags, 'route-table') };
    steps.call('create', 'ec2:CreateRouteTable', input, { produces: steps.id });
    return { vpc, routes: [] };
  },

  update: (existing, wanted, steps) => diffRoutes(steps.id, existing.routes, wanted.routes, steps),

  delete({ id }, steps) {
    steps.call('delete', 'ec2:DeleteRouteTable', { RouteTableId: id }, { deletes: [id] });
  },

  show: ({ routes }) => ({ routes: describeRoutes(routes) }),
};
