/** Where routes lead. */
import type { Kind } from '../../../model/address.js';
import { sortBy } from '../../../model/collections.js';
import { asId, type Id } from '../../../model/id.js';
import { primaryOf } from '../../../model/kinds/machines/instance.js';
import type { Route, RouteSpec } from '../../../model/kinds/network/routes.js';
import type { Graph } from '../../contract/graph.js';
import type { Scope } from '../../contract/scope.js';

/** A primary interface that outlives its instance takes the instance's routes, which then outlive the instance too. */
function primaryBehind(via: Id, graph: Graph): Id | undefined {
  const node = graph.withId<'Instance'>(via);
  const wanted = node?.kind === 'Instance' ? graph.wantedBy(node) : undefined;
  return wanted && primaryOf(wanted);
}

export function resolveRoutes(specs: RouteSpec[], vpc: Id | undefined, scope: Scope): Route[] {
  const routes = specs.flatMap(({ to: given, via }) => {
    const to = typeof given === 'string' ? given : scope.one(given).id;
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
