/** The routes of a table, told apart by their destinations. */
import { cidrsOverlap, isCidr, isIpv6 } from '../../model/cidr.js';
import { sortBy, sumBy } from '../../model/collections.js';
import { differs } from '../../model/json.js';
import { isViaMachine, type Route } from '../../model/kinds/network/routes.js';
import type { PrefixList } from '../../model/kinds/security/rules.js';
import { diffSet } from './diff-set.js';

/** For each address family. AWS's default was 50 and is now 500, and an account may have either. */
export const ROUTE_QUOTA = 500;
const FORMER_QUOTA = 50;

export interface RouteDiff {
  added: Route[];
  /** The routes that get another target, or their own again after it was lost. */
  redirected: { existing: Route; wanted: Route }[];
  removed: Route[];
}

/**
 * Live routes in the form of the wanted ones. AWS names both a machine and its interface, and calls the route a
 * blackhole while the machine is stopped. No call on the route changes either, so neither is a difference.
 */
export function observeRoutes(existing: Route[], wanted: Route[]): Route[] {
  const goals = new Map(wanted.map((route) => [route.to, route]));
  return existing.map(({ viaInterface, ...route }) => {
    const goal = goals.get(route.to);
    return goal && isViaMachine(goal) && [route.via, viaInterface].includes(goal.via) ? goal : route;
  });
}

export function diffRoutes(existing: Route[], wanted: Route[]): RouteDiff {
  const { added, removed, kept } = diffSet(observeRoutes(existing, wanted), wanted, ({ to }: Route) => to);
  return { added, redirected: kept.filter((pair) => differs(pair.existing, pair.wanted)), removed };
}

/** The size of a table in the end, and how many routes of the last diff do not fit into it on the way there. */
function measure(size: number, diffs: { added: number; removed: number }[]) {
  let [peak, finalSize, excess] = [size, size, 0];
  for (const { added, removed } of diffs) {
    finalSize += added - removed;
    const needed = Math.max(size, finalSize);
    const quota = needed <= FORMER_QUOTA ? FORMER_QUOTA : Math.max(ROUTE_QUOTA, needed);
    excess = Math.max(0, Math.min(peak + added - quota, added, removed));
    peak += added - excess;
  }
  return { finalSize, excess };
}

/** A prefix list may hold any range. */
export const mayOverlap = (left: string, right: string): boolean =>
  !isCidr(left) || !isCidr(right) || cidrsOverlap(left, right);

/** A route whose traffic a new one takes over is the last to go, and that new one is the last to have to wait. */
function pairUp(added: Route[], removed: Route[], count: number): [Route, Route][] {
  if (count === 0) return [];
  const overlappingLast = (routes: Route[], others: Route[]) =>
    sortBy(routes, (route) => Number(others.some(({ to }) => mayOverlap(to, route.to))));
  const leaving = overlappingLast(removed, added);
  const waiting = overlappingLast(added, removed).slice(0, count);
  return waiting.flatMap((route, index) => (leaving[index] ? [[route, leaving[index]]] : []));
}

/**
 * New routes are made before old ones go, which a table that is nearly full has no room for. `earlier` are the diffs of
 * other ranges in the same table, which get its free room first.
 */
export function fitIntoTable(
  diff: RouteDiff,
  table: Route[],
  earlier: RouteDiff[] = [],
  sizeOfList?: (to: string) => PrefixList | undefined,
) {
  const weigh = (routes: Route[]) => sumBy(routes, ({ to }) => sizeOfList?.(to)?.weight ?? 1);
  const families = [false, true].map((family) => {
    const inFamily = (routes: Route[]) =>
      routes.filter(({ to }) => (sizeOfList?.(to)?.isIpv6 ?? isIpv6(to)) === family);
    const count = (one: RouteDiff) => ({ added: weigh(inFamily(one.added)), removed: weigh(inFamily(one.removed)) });
    const { finalSize, excess } = measure(weigh(inFamily(table)), [...earlier, diff].map(count));
    const added = inFamily(diff.added);
    return { finalSize, isGrowing: added.length > 0, pairs: pairUp(added, inFamily(diff.removed), excess) };
  });
  return {
    /** For each new route that does not fit, the old one that goes first. */
    makingRoom: new Map(families.flatMap(({ pairs }) => pairs)),
    /** The final size of each address family that gets new routes. */
    finalSizes: families.filter(({ isGrowing }) => isGrowing).map(({ finalSize }) => finalSize),
  };
}
