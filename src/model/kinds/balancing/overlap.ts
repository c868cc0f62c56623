/** How the conditions of two listener rules relate: whether a request can match both, and whether one hides the other. */

import { cidrContains } from '../../cidr.js';
import { type Conditions, describePair } from './conditions.js';

const WILDCARD = /[*?]/;

/** Only the text before the first wildcard and after the last is compared, so a doubtful pair counts as overlapping. */
function patternsMayOverlap(left: string, right: string): boolean {
  const [one, other] = [left.toLowerCase(), right.toLowerCase()];
  if (!WILDCARD.test(one + other)) return one === other;
  const headOf = (glob: string) => glob.replace(/[*?].*/s, '');
  const tailOf = (glob: string) => glob.replace(/^.*[*?]/s, '');
  return (
    (headOf(one).startsWith(headOf(other)) || headOf(other).startsWith(headOf(one))) &&
    (tailOf(one).endsWith(tailOf(other)) || tailOf(other).endsWith(tailOf(one)))
  );
}

/** False only where no request can match both. */
export const mayOverlap = (left: Conditions, right: Conditions): boolean =>
  (['hosts', 'paths', 'methods'] as const).every((field) => {
    const [ours, theirs] = [left[field], right[field]];
    return !ours || !theirs || ours.some((one) => theirs.some((other) => patternsMayOverlap(one, other)));
  });

/** The values that match, by what they are compared with. */
export function valuesBySubject(conditions: Conditions) {
  const { headers = {}, query = {}, regexes = {}, anyQuery, unsupported, verbatim, ...lists } = conditions;
  const { headers: headerRegexes = {}, ...listRegexes } = regexes;
  const entries = Object.entries({
    '': { ...lists, ...(anyQuery && { anyQuery: anyQuery.map(describePair) }) },
    header: headers,
    query,
    regex: listRegexes,
    'regex header': headerRegexes,
  }).flatMap(([prefix, record]) =>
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

/** True only where the pattern `wide` matches all text that the pattern `narrow` does. */
function patternIncludes(wide: string, narrow: string): boolean {
  // For each length, whether what has been read of `wide` matches that much of `narrow`.
  let matches = Array.from({ length: narrow.length + 1 }, (_, length) => length === 0);
  for (const sign of wide) {
    const shortest = matches.indexOf(true);
    if (shortest < 0) return false;
    const fits = (other: string) => other === sign || (sign === '?' && other !== '*');
    matches = matches.map((_, length, before) =>
      sign === '*' ? length >= shortest : before[length - 1] === true && fits(narrow.charAt(length - 1)),
    );
  }
  return matches[narrow.length] === true;
}

function valueIncludes(subject: string, wide: string, narrow: string): boolean {
  if (subject.startsWith('regex ')) return wide === narrow;
  if (subject === ' sourceips') return cidrContains(wide, narrow);
  return subject === ' paths'
    ? patternIncludes(wide, narrow)
    : patternIncludes(wide.toLowerCase(), narrow.toLowerCase());
}

/**
 * True only where a rule with the conditions `ahead` takes every request from one with the conditions `behind`, or
 * every request for one of its hosts, paths or other values.
 */
export function hides(ahead: Conditions, behind: Conditions): boolean {
  const inLowerCase = (conditions: Conditions) =>
    Array.from(valuesBySubject(conditions), ([subject, values]) => [subject.toLowerCase(), values] as const);
  // Every request has a host and a path.
  const hidden = new Map(inLowerCase({ ...behind, hosts: behind.hosts ?? ['*'], paths: behind.paths ?? ['/*'] }));
  return (
    !ahead.unsupported &&
    inLowerCase(ahead).every(([subject, values]) =>
      hidden.get(subject)?.some((narrow) => values.some((wide) => valueIncludes(subject, wide, narrow))),
    )
  );
}
