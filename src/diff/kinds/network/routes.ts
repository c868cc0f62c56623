/** Where routes lead, and what relies on them. */
import type { Kind } from '../../../model/address.js';
import { ANYWHERE_V4 } from '../../../model/cidr.js';
import { sortBy } from '../../../model/collections.js';
import { asId, type Id } from '../../../model/id.js';
import { type Route, type RouteSpec, targetOf } from '../../../model/kinds/network/routes.js';
import { internetOf, type Resource } from '../../../model/snapshot.js';
import type { Reason } from '../../contract/draft.js';
import type { Graph } from '../../contract/graph.js';
import type { Scope } from '../../contract/scope.js';
import { primaryOf } from '../machines/interfaces.js';

/** A primary interface that outlives its instance takes the instance's routes, which then outlive the instance too. */
function primaryBehind(via: Id, graph: Graph): Id | undefined {
  const node = graph.withId<'Instance'>(via);
  const wanted = node?.kind === 'Instance' ? graph.wantedBy(node) : undefined;
  return wanted && primaryOf(wanted);
}

export function resolveRoutes(specs: RouteSpec[], vpc: Id | undefined, scope: Scope): Route[] {
  const routes = specs.flatMap(({ to, via }) => {
    if (typeof via === 'string') return [{ to, via: asId(via) }];
    const target = scope.maybe<Kind>(via);
    if (!target) return [];
    if (vpc) scope.requireInVpc(vpc, [target], via.at);
    return [{ to, via: primaryBehind(target.id, scope.graph) ?? target.id }];
  });
  return sortBy(routes, ({ to }) => to);
}

const nodesWithRoutes = (graph: Graph) => [...graph.declaredOf('RouteTable'), ...graph.declaredOf('RouteSet')];

/** Whether one of the stack's routes leads to the scope's own node. */
export const isRoutedThrough = ({ graph, node }: Scope): boolean =>
  graph
    .index(nodesWithRoutes)
    .some((one) =>
      graph.wantedBy<'RouteTable' | 'RouteSet'>(one)?.routes.some(({ via }) => graph.withId(via) === node),
    );

export const leadsToInternet = (routes: Route[] = []): boolean =>
  routes.some(
    ({ to, via, isBlackhole }) => to === ANYWHERE_V4 && !isBlackhole && targetOf(via).field === 'internetGateway',
  );

/** Why it is downtime if these subnets lose their route to the internet. */
export function internetCutFrom(subnets: Resource<'Subnet'>[], { graph }: Scope): Reason {
  const needsRoute = ({ holds }: Resource) =>
    subnets.some(({ id, fields }) => holds.includes(id) && holds.includes(internetOf(fields.vpc)));
  const cutOff = graph.nodes.filter(({ current }) => current && needsRoute(current)).map(({ address }) => address);
  return cutOff.length > 0 && `cuts ${cutOff.join(', ')} off from the internet`;
}
