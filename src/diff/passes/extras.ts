/** What becomes of a predecessor's extras: its successor is created with them, or the plan shows them going. */

import { groupBy } from '../../model/collections.js';
import { type Extra, extraTopicsOf, fieldDescribing } from '../../model/extras.js';
import { differs, merged, valueAt } from '../../model/json.js';
import type { Resource } from '../../model/snapshot.js';
import { type Draft, relate } from '../contract/draft.js';
import type { Scope } from '../contract/scope.js';

function sortExtras({ kind, id, fields }: Resource, scope: Scope): { kept: Extra[]; lost: Extra[] } {
  const { wanted } = scope.node;
  const isGiven = (field: string | undefined) => field && valueAt(wanted, field) !== undefined;
  const extras = extraTopicsOf(kind)
    .flatMap((topic) => scope.check(topic, id) ?? [])
    .filter((extra) => !isGiven(fieldDescribing(kind, extra)) && !scope.graph.withId(extra.resource));
  const isKept = ({ input, ifSame = [] }: Extra) =>
    input && !ifSame.some((field) => differs(valueAt(fields, field), valueAt(wanted, field) ?? valueAt(fields, field)));
  return { kept: extras.filter(isKept), lost: extras.filter((extra) => !isKept(extra)) };
}

export function carryExtras(predecessor: Resource, creation: Draft, scope: Scope): void {
  const { kept } = sortExtras(predecessor, scope);
  for (const { input } of kept) creation.work = merged(creation.work, { input });
  creation.carries = kept.map(({ noun }) => noun);
}

/** `end` is the last call of the predecessor. */
export function dropExtras(predecessor: Resource, end: Draft, scope: Scope): void {
  const { lost } = sortExtras(predecessor, scope);
  relate(end, { drops: lost.map(({ noun }) => noun) });
  for (const [hazard, extras] of groupBy(lost, (extra) => extra.hazard)) {
    const reason = `its successor lacks ${extras.map(({ noun }) => noun).join(', ')}`;
    if (hazard) end.hazards = { ...end.hazards, [hazard]: [end.hazards?.[hazard], reason].filter(Boolean).join('; ') };
  }
}
