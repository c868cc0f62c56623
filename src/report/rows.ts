/** A plan cut into the pieces that every human format shows. */
import { countOf } from '../model/collections.js';
import { type Change, type ChangeAction, type FieldChange, forwardSteps, HAZARDS, type Plan } from '../model/plan.js';

export interface Row {
  sign: '+' | '-' | ' ';
  name: string;
  value: string;
  forcesReplacement?: true | undefined;
}

export const SIGNS: Record<ChangeAction, string> = {
  create: '+',
  adopt: '>',
  update: '~',
  replace: '±',
  release: '<',
  delete: '-',
};

function rowsOfField(field: FieldChange, action: ChangeAction): Row[] {
  const { name, before, after, forcesReplacement, ordered } = field;
  const isWhole = action === 'create' || action === 'delete' || action === 'release';
  const row = (sign: Row['sign'], value: unknown): Row => ({
    sign: isWhole ? ' ' : sign,
    name,
    value: String(value),
    forcesReplacement,
  });
  if (before === undefined && after === undefined) return [row(' ', 'changes')];
  if (before !== undefined && after !== undefined && !Array.isArray(before)) return [row(' ', `${before} → ${after}`)];
  const [was, is] = [new Set([before ?? []].flat()), new Set([after ?? []].flat())];
  const keptOf = (items: typeof is) => [...items].filter((item) => was.has(item) && is.has(item)).join('\n');
  const hasMoved = keptOf(was) !== keptOf(is);
  const placed = (items: typeof is) =>
    Array.from(items, (item, index) => ({ item, text: ordered ? `${index + 1}. ${item}` : item }));
  return [
    ...placed(is).flatMap(({ item, text }) => (was.has(item) ? (hasMoved ? row(' ', text) : []) : row('+', text))),
    ...placed(was).flatMap(({ item, text }) => (is.has(item) ? [] : row('-', text))),
  ];
}

export const rowsOf = ({ fields, action }: Change): Row[] => fields.flatMap((field) => rowsOfField(field, action));

export function summarize(plan: Plan): string {
  const { unchecked: length = 0 } = plan;
  const gap = length > 0 ? ` ${countOf({ length }, 'resource')} ${length === 1 ? 'was' : 'were'} not checked.` : '';
  return summarizeChanges(plan) + gap;
}

function summarizeChanges(plan: Plan): string {
  const { changes, access } = plan;
  if (changes.length === 0) return 'No changes.';
  const counts = Object.keys(SIGNS).flatMap((action) => {
    const { length } = changes.filter((change) => change.action === action);
    return length > 0 ? `${length} to ${action}` : [];
  });
  const hazards = HAZARDS.filter((hazard) => changes.some((change) => change.hazards.includes(hazard)));
  const lost = [...new Set(access?.lost.map(({ from, to }) => `${from} ${to}`))];
  const losses = access ? (lost.length > 0 ? ` Loses ${countOf(lost, 'path')}.` : '') : ' Access was not checked.';
  return `${counts.join(', ')}, in ${countOf(forwardSteps(plan), 'step')}.${losses} ${hazards.length > 0 ? `Hazards: ${hazards.join(', ')}.` : 'No hazards.'}`;
}
