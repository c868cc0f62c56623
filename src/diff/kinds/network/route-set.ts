import { cidrContains, cidrsOverlap, looksLikeAddress } from '../../../model/cidr.js';
import { groupBy } from '../../../model/collections.js';
import { stackNames } from '../../../model/desired.js';
import type { Id } from '../../../model/id.js';
import type { RouteSetFields } from '../../../model/kinds/network/route-set.js';
import { describeRoutes, type Route, rangesIn, rangeTag, routesWithin } from '../../../model/kinds/network/routes.js';
import { isRetained, toRecord } from '../../../model/ownership.js';
import type { Resource } from '../../../model/snapshot.js';
import { toAwsTags } from '../../../model/tags.js';
import type { Draft } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import { type Graph, retireesOf } from '../../contract/graph.js';
import { defineState } from '../../contract/keys.js';
import type { KindDiff } from '../../contract/kind.js';
import { marksItself } from '../../contract/ownership.js';
import { referentWithId } from '../../contract/references.js';
import { diffRoutes, observeRoutes, type RouteDiff } from '../../sets/routes.js';
import { drawRoutes } from './drawing.js';
import { changeRoutes } from './route-steps.js';
import { resolveRoutes } from './routes.js';

type Steps = Drafter<'RouteSet'>;

const rangeRecorded = defineState<[table: Id, within: string]>('records the range', 2);

/** The ranges that the manifests declare in a table. */
const rangesWantedIn = (table: Id, graph: Graph) =>
  graph
    .declaredOf('RouteSet')
    .flatMap(({ address, wanted }) => (wanted?.table === table ? { name: address, within: wanted.within } : []));

const routesFound = ({ table, within }: RouteSetFields, graph: Graph): Route[] =>
  routesWithin(within, referentWithId(graph, 'RouteTable', table)?.fields?.routes ?? []);

/** A retiree's routes, but for those that pass to another range. */
function routesLeaving({ table, routes }: RouteSetFields, graph: Graph): Route[] {
  const ranges = rangesWantedIn(table, graph);
  return routes.filter(({ to }) => !ranges.some(({ within }) => cidrContains(within, to)));
}

/** By table, what each of the stack's sets changes there, in the order of their addresses. */
function diffsByTable(graph: Graph) {
  const diffs = graph.nodesOf('RouteSet').flatMap((node) => {
    const { wanted } = node;
    const deleted = retireesOf(node).filter(({ tags }) => wanted || !isRetained(tags));
    return [
      ...(wanted ? [{ node, table: wanted.table, ...diffRoutes(routesFound(wanted, graph), wanted.routes) }] : []),
      ...deleted.map(({ fields }) => ({ node, table: fields.table, ...diffRoutes(routesLeaving(fields, graph), []) })),
    ];
  });
  return groupBy(diffs, ({ table }) => table);
}

function earlierDiffs(table: Id, { graph, node }: Steps): RouteDiff[] {
  const diffs = graph.index(diffsByTable).get(table) ?? [];
  const position = diffs.findIndex((diff) => diff.node === node);
  return diffs.slice(0, position);
}

function checkRange({ table, within }: RouteSetFields, steps: Steps): void {
  const ours = stackNames(steps.graph.desired.stack);
  const recorded = rangesIn(steps.withId('RouteTable', table)?.live?.tags ?? {});
  const rivals = [
    ...recorded.flatMap(({ stack, within }) => (ours.includes(stack) ? [] : { name: `the stack "${stack}"`, within })),
    ...rangesWantedIn(table, steps.graph).filter(({ name }) => name !== steps.node.address),
  ];
  for (const rival of rivals.filter((one) => cidrsOverlap(one.within, within))) {
    const cause = `${rival.name} owns ${rival.within} in this table.`;
    steps.refuse('/spec/within', cause, 'Choose a range that does not overlap it.');
  }
}

function record({ table, within }: RouteSetFields, steps: Steps): Draft {
  const Tags = toAwsTags({ [rangeTag(steps.graph.desired.stack.name, within)]: toRecord(steps.tags) });
  const readies = [rangeRecorded(table, within)];
  return steps.call(`record ${within} on the table`, 'ec2:CreateTags', { Resources: [table], Tags }, { readies });
}

function forget({ fields: { table, within }, owner }: Resource<'RouteSet'>, steps: Steps): void {
  const successors = rangesWantedIn(table, steps.graph).filter((range) => cidrsOverlap(range.within, within));
  const isOverwritten =
    owner?.stack === steps.graph.desired.stack.name && successors.some((range) => range.within === within);
  if (!owner || isOverwritten) return;
  // The routes that pass to another range must be in some record at every moment.
  const uses = successors.map((range) => rangeRecorded(table, range.within));
  const input = { Resources: [table], Tags: [{ Key: rangeTag(owner.stack, within) }] };
  steps.call(`drop the record of ${within}`, 'ec2:DeleteTags', input, { after: [...steps.drafts], uses });
}

export const routeSet: KindDiff<'RouteSet'> = {
  sharing: 'network',
  ownership: marksItself(forget),

  resolve(spec, scope) {
    const { id, node, fields } = scope.one(spec.table);
    if (node) scope.refuse(spec.table.at, `${node.address} is this stack's own table.`, 'Declare the routes in it.');
    return { table: id, within: spec.within, routes: resolveRoutes(spec.routes, fields?.vpc, scope) };
  },

  observe: ({ fields }, wanted) => ({ ...fields, routes: observeRoutes(fields.routes, wanted.routes) }),

  // There is nothing to create: the routes that are in the range already become the set's own.
  create(wanted, steps) {
    const found = routesFound(wanted, steps.graph);
    for (const { to } of diffRoutes(found, wanted.routes).removed)
      steps.warn(`The route to ${to} lies within ${wanted.within}, and will be deleted.`);
    return { routes: observeRoutes(found, wanted.routes) };
  },

  update(existing, wanted, steps) {
    const { live, tags, graph } = steps;
    const { table, routes } = wanted;
    const isRenamed = live && live.owner?.stack !== graph.desired.stack.name;
    checkRange(wanted, steps);
    const after = !live || isRenamed || toRecord(live.tags) !== toRecord(tags) ? record(wanted, steps) : undefined;
    if (isRenamed) forget(live, steps);
    const change = { table, existing: existing.routes, wanted: routes, earlier: earlierDiffs(table, steps), after };
    steps.changing('routes', () => changeRoutes(change, steps));
  },

  delete(live, steps) {
    changeRoutes({ table: live.fields.table, existing: routesLeaving(live.fields, steps.graph), wanted: [] }, steps);
    forget(live, steps);
  },

  show: ({ routes }) => ({ routes: describeRoutes(routes) }),

  draw: (network, { table, within, routes }) =>
    drawRoutes(
      network,
      table,
      routesWithin(within, network.tables[table]?.filter(({ to }) => looksLikeAddress(to)) ?? []),
      routes,
    ),

  erase: (network, { fields: { table, routes } }) => drawRoutes(network, table, routes),
};
