/** How the requests that two rules match relate. */
import type { Conditions, ListenerRule } from '../../../../model/kinds/balancing/listeners.js';
import type { Draft } from '../../../contract/draft.js';

function patternsMayOverlap(left: string, right: string): boolean {
  const [leftParts, rightParts] = [left, right].map((pattern) => pattern.toLowerCase().split(/[*?]/)) as [
    string[],
    string[],
  ];
  if (leftParts.length === 1 && rightParts.length === 1) return leftParts[0] === rightParts[0];
  const [leftHead = '', rightHead = ''] = [leftParts[0], rightParts[0]];
  const [leftTail = '', rightTail = ''] = [leftParts.at(-1), rightParts.at(-1)];
  return (
    (leftHead.startsWith(rightHead) || rightHead.startsWith(leftHead)) &&
    (leftTail.endsWith(rightTail) || rightTail.endsWith(leftTail))
  );
}

/** False only where no request can match both. */
export const mayOverlap = (left: Conditions, right: Conditions): boolean =>
  (['hosts', 'paths', 'methods'] as const).every((field) => {
    const [ours, theirs] = [left[field], right[field]];
    return !ours || !theirs || ours.some((one) => theirs.some((other) => patternsMayOverlap(one, other)));
  });

/** The steps of the rules that may match the same requests as this one. */
export const overlapping = (rule: ListenerRule, drafts: Map<ListenerRule, Draft>): Draft[] =>
  [...drafts].flatMap(([other, draft]) => (mayOverlap(rule.conditions, other.conditions) ? [draft] : []));

/** The values that match, by what they are compared with. */
export function valuesBySubject({ headers = {}, query = {}, unsupported, verbatim, ...lists }: Conditions) {
  const entries = Object.entries({ '': lists, header: headers, query }).flatMap(([prefix, record]) =>
    Object.entries(record).map(([name, values = []]) => [`${prefix} ${name}`, values] as const),
  );
  return new Map(entries);
}

/** True only where `wide` matches every request that `narrow` does. */
export function covers(wide: Conditions, narrow: Conditions): boolean {
  const narrowValues = valuesBySubject(narrow);
  return (
    !wide.unsupported &&
    [...valuesBySubject(wide)].every(([subject, values]) =>
      narrowValues.get(subject)?.every((value) => values.includes(value)),
    )
  );
}
