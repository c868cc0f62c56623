/** New routes are made before old ones go, which a table that is nearly full has no room for. */
import { cidrsOverlap, isIpv6 } from '../../../model/cidr.js';
import { sortBy } from '../../../model/collections.js';
import type { Route } from '../../../model/kinds/network/routes.js';
import type { Graph } from '../../contract/graph.js';
import type { Scope } from '../../contract/scope.js';

/** For each address family. AWS's default was 50 and is now 500, and an account may have either. */
const [FORMER_QUOTA, QUOTA] = [50, 500];

/** By table and family: how many routes the stack's resources so far add at the peak, and in the end. */
const growthSoFar = (_: Graph) => new Map<string, { peak: number; end: number }>();

function pairsInFamily(key: string, present: number, added: Route[], removed: Route[], scope: Scope) {
  const others = scope.graph.memo(growthSoFar).get(key) ?? { peak: 0, end: 0 };
  const end = present + others.end + added.length - removed.length;
  if (end > QUOTA && added.length > 0)
    scope.warn(`${end} routes are more than AWS's default quota of ${QUOTA} a table.`);
  const needed = Math.max(present, end);
  const quota = needed <= FORMER_QUOTA ? FORMER_QUOTA : Math.max(QUOTA, needed);
  const excess = Math.max(0, Math.min(present + others.peak + added.length - quota, added.length, removed.length));
  scope.graph.memo(growthSoFar).set(key, { peak: others.peak + added.length - excess, end: end - present });
  if (excess === 0) return [];
  // A route whose traffic a new one takes over is the last to go, and that new one the first to come.
  const overlapsAny = (routes: Route[]) => (route: Route) =>
    Number(routes.some(({ to }) => cidrsOverlap(to, route.to)));
  const waiting = sortBy(added, overlapsAny(removed));
  return sortBy(removed, overlapsAny(added))
    .slice(0, excess)
    .map((route, index) => [waiting[index], route] as const);
}

/** For each new route that does not fit, the old one that makes room for it. */
export function routesToDeleteFirst(table: string, added: Route[], removed: Route[], scope: Scope) {
  const present = scope.withId('RouteTable', table)?.live?.fields.routes ?? [];
  return new Map(
    [false, true].flatMap((family) => {
      const inFamily = (routes: Route[]) => routes.filter(({ to }) => isIpv6(to) === family);
      return pairsInFamily(`${table} ${family}`, inFamily(present).length, inFamily(added), inFamily(removed), scope);
    }),
  );
}
