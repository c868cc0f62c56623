/** What becomes of a predecessor's extras: its successor is created with them, or the plan shows them going. */
import { groupBy, isRecord } from '../../model/collections.js';
import { type Extra, extraTopicsOf } from '../../model/extras.js';
import type { Resource } from '../../model/snapshot.js';
import type { Draft } from '../contract/draft.js';
import type { Scope } from '../contract/scope.js';
import { differs } from '../sets/diff-set.js';

const valueAt = (fields: unknown, path: string): unknown =>
  path.split('.').reduce((value, name) => (isRecord(value) ? value[name] : undefined), fields);

function sortExtras({ kind, id, fields }: Resource, scope: Scope): { kept: Extra[]; lost: Extra[] } {
  const { wanted } = scope.node;
  const extras = extraTopicsOf(kind)
    .flatMap((topic) => scope.check(topic, id) ?? [])
    .filter(({ field, resource = '' }) => !(field && valueAt(wanted, field)) && !scope.graph.withId(resource));
  const isKept = ({ input, ifSame = [] }: Extra) =>
    input && !ifSame.some((field) => differs(valueAt(fields, field), valueAt(wanted, field)));
  return { kept: extras.filter(isKept), lost: extras.filter((extra) => !isKept(extra)) };
}

/** Where both have a value, the first has the say. */
function merged(own: unknown, carried: unknown): unknown {
  if (!isRecord(own) || !isRecord(carried)) return own ?? carried;
  return Object.fromEntries(Object.keys({ ...own, ...carried }).map((key) => [key, merged(own[key], carried[key])]));
}

export function carryExtras(predecessor: Resource, birth: Draft, scope: Scope): void {
  const { kept } = sortExtras(predecessor, scope);
  for (const { input } of kept) birth.work = merged(birth.work, { input }) as Draft['work'];
  birth.carries = kept.map(({ noun }) => noun);
}

/** `end` is the last call of the predecessor. */
export function dropExtras(predecessor: Resource, end: Draft, scope: Scope): void {
  const { lost } = sortExtras(predecessor, scope);
  end.drops = [...(end.drops ?? []), ...lost.map(({ noun }) => noun)];
  for (const [hazard, extras] of groupBy(lost, (extra) => extra.hazard)) {
    const reason = `its successor lacks ${extras.map(({ noun }) => noun).join(', ')}`;
    if (hazard) end.hazards = { ...end.hazards, [hazard]: [end.hazards?.[hazard], reason].filter(Boolean).join('; ') };
  }
}
