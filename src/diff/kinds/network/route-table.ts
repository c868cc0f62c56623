import { without } from '../../../model/collections.js';
import { isPrefixList } from '../../../model/id.js';
import { describeRoutes, isInRouteSet, type Route, rangesIn } from '../../../model/kinds/network/routes.js';
import { isRecorded } from '../../../model/ownership.js';
import type { Resource } from '../../../model/snapshot.js';
import type { KindDiff } from '../../contract/kind.js';
import { ec2Tags } from '../../contract/ownership.js';
import type { Scope } from '../../contract/scope.js';
import { tagSpecifications } from '../../contract/tags.js';
import { observeRoutes } from '../../sets/routes.js';
import { refuseDeleting, warnOfAdopting } from './built-in.js';
import { drawRoutes } from './drawing.js';
import { changeRoutes } from './route-steps.js';
import { resolveRoutes } from './routes.js';

/** Records that trueup made a route to a prefix list. A list of the stack's goes by its address, since a new one has no id. */
const routePart = (list: string) => `route to ${list}`;

/** Those that are not the table's to remove: a `RouteSet`'s, and those that someone else made to a prefix list. */
function othersRoutes({ fields, tags }: Resource<'RouteTable'>, wanted: Route[], { graph }: Scope): Route[] {
  function isOthers(route: Route): boolean {
    if (!isPrefixList(route.to)) return isInRouteSet(route, tags);
    const names = [
      route.to,
      graph.withId(route.to)?.address,
      graph.inquiry.snapshot.resources[route.to]?.owner?.address,
    ];
    return !names.some((name) => name && isRecorded(tags, routePart(name)));
  }
  return fields.routes.filter((route) => isOthers(route) && !wanted.some(({ to }) => to === route.to));
}

export const routeTable: KindDiff<'RouteTable'> = {
  sharing: 'network',
  ownership: ec2Tags,

  resolve: (spec, scope) => ({ vpc: scope.vpc, routes: resolveRoutes(spec.routes, scope.vpc, scope) }),

  observe(live, wanted, scope) {
    const ours = without(live.fields.routes, othersRoutes(live, wanted.routes, scope));
    return { ...live.fields, routes: observeRoutes(ours, wanted.routes) };
  },

  parts: ({ routes }, scope) =>
    routes.flatMap(({ to }) => (isPrefixList(to) ? routePart(scope.graph.withId(to)?.address ?? to) : [])),

  leftBehind: (live, wanted, scope) => [
    ...rangesIn(live.tags).map(
      ({ stack, within }) => `the routes within ${within}, which the stack "${stack}" keeps in it`,
    ),
    ...othersRoutes(live, wanted.routes, scope).flatMap(({ to }) => (isPrefixList(to) ? `the route to ${to}` : [])),
  ],

  create({ vpc }, steps) {
    steps.create('ec2:CreateRouteTable', {
      VpcId: vpc,
      TagSpecifications: tagSpecifications(steps.tags, 'route-table'),
    });
    return { routes: [] };
  },

  update({ routes: existing }, { routes: wanted }, steps) {
    if (steps.live?.facts.isMain) warnOfAdopting('main table', steps);
    steps.changing('routes', () => changeRoutes({ table: steps.id, existing, wanted }, steps));
  },

  delete({ id, facts }, steps) {
    if (facts.isMain) refuseDeleting('main table', steps);
    steps.delete('ec2:DeleteRouteTable', { RouteTableId: id });
  },

  show: ({ routes }) => ({ routes: describeRoutes(routes) }),

  draw: (network, { routes }, { node }, existing) => drawRoutes(network, node.id, existing?.routes, routes),
};
