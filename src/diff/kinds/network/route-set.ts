import { cidrContains, cidrsOverlap } from '../../../model/cidr.js';
import { stackNames } from '../../../model/desired.js';
import type { RouteSetFields } from '../../../model/kinds/network/route-set.js';
import { describeRoutes, rangesIn, rangeTag } from '../../../model/kinds/network/routes.js';
import { toRecord } from '../../../model/ownership.js';
import type { Resource } from '../../../model/snapshot.js';
import { toAwsTags } from '../../../model/tags.js';
import type { Draft } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { KindDiff } from '../../contract/kind.js';
import { recordInParent } from '../../contract/ownership.js';
import type { Scope } from '../../contract/scope.js';
import { diffRoutes, observeRoutes, resolveRoutes } from './routes.js';

type Steps = Drafter<'RouteSet'>;

const setsOn = (table: string, { graph }: Scope) =>
  graph.declaredOf('RouteSet').filter(({ wanted }) => wanted?.table === table);

function checkRange({ table, within }: RouteSetFields, steps: Steps): void {
  const ours = stackNames(steps.graph.desired.stack);
  const theirs = rangesIn(steps.withId('RouteTable', table)?.live?.tags ?? {}).filter(
    ({ stack }) => !ours.includes(stack),
  );
  const rivals = [
    ...theirs.map((range) => ({ ...range, name: `the stack "${range.stack}"` })),
    ...setsOn(table, steps).flatMap(({ address, wanted }) =>
      wanted && address !== steps.node.address ? [{ ...wanted, name: address }] : [],
    ),
  ];
  for (const rival of rivals.filter((one) => cidrsOverlap(one.within, within))) {
    steps.refuse(
      '/spec/within',
      `${rival.name} owns ${rival.within} in this table.`,
      'Choose a range that does not overlap it.',
    );
  }
}

const recordOf = (table: string, within: string) => `${within} is recorded on ${table}`;

function record({ table, within }: RouteSetFields, steps: Steps): Draft {
  const Tags = toAwsTags({ [rangeTag(steps.graph.desired.stack.name, within)]: toRecord(steps.tags) });
  return steps.call(
    `record ${within} on the table`,
    'ec2:CreateTags',
    { Resources: [table], Tags },
    { readies: [recordOf(table, within)] },
  );
}

function forget({ fields: { table, within }, owner }: Resource<'RouteSet'>, steps: Steps): void {
  const Key = rangeTag(owner?.stack ?? '', within);
  const isTakenOver = setsOn(table, steps).some(
    ({ wanted }) => rangeTag(steps.graph.desired.stack.name, wanted?.within ?? '') === Key,
  );
  if (isTakenOver) return;
  // The routes that pass to another range must be in some record at every moment.
  const uses = setsOn(table, steps).flatMap(({ wanted }) =>
    wanted && cidrsOverlap(wanted.within, within) ? [recordOf(table, wanted.within)] : [],
  );
  steps.call(
    `drop the record of ${within}`,
    'ec2:DeleteTags',
    { Resources: [table], Tags: [{ Key }] },
    { after: [...steps.drafts], uses },
  );
}

export const routeSet: KindDiff<'RouteSet'> = {
  ownership: recordInParent(forget),
  isUnchecked: true,

  resolve(spec, scope) {
    const { id, node, fields } = scope.one(spec.table);
    if (node) scope.refuse(spec.table.at, `${node.address} is this stack's own table.`, 'Declare the routes in it.');
    return { table: id, within: spec.within, routes: resolveRoutes(spec.routes, fields?.vpc ?? '', scope) };
  },

  observe: ({ fields }, wanted) => ({ ...fields, routes: observeRoutes(fields.routes, wanted.routes) }),

  // There is nothing to create: the routes that are in the range already become its own.
  create(wanted, steps) {
    const found = (steps.withId('RouteTable', wanted.table)?.fields?.routes ?? []).filter(({ to }) =>
      cidrContains(wanted.within, to),
    );
    for (const { to } of found.filter((route) => !wanted.routes.some((one) => one.to === route.to))) {
      steps.warn(`The route to ${to} lies within ${wanted.within}, and will be deleted.`);
    }
    return { ...wanted, routes: observeRoutes(found, wanted.routes) };
  },

  update(existing, wanted, steps) {
    const { live, tags, graph } = steps;
    const isRenamed = live && live.owner?.stack !== graph.desired.stack.name;
    checkRange(wanted, steps);
    const recorded = !live || isRenamed || toRecord(live.tags) !== toRecord(tags) ? record(wanted, steps) : undefined;
    if (isRenamed) forget(live, steps);
    diffRoutes(wanted.table, existing.routes, wanted.routes, steps, recorded);
  },

  delete(live, steps) {
    const { table, routes } = live.fields;
    const isTakenOver = (to: string) =>
      setsOn(table, steps).some(({ wanted }) => wanted && cidrContains(wanted.within, to));
    diffRoutes(
      table,
      routes.filter(({ to }) => !isTakenOver(to)),
      [],
      steps,
    );
    forget(live, steps);
  },

  show: ({ routes }) => ({ routes: describeRoutes(routes) }),
};
