import type { Kind } from './address.js';
import { isRecord } from './collections.js';
import { asId, type Id, isIdOf, kindOfId, looksLikeId } from './id.js';
import { didYouMean } from './problem.js';
import { constrained, type Decoded, decoded, InvalidValue, optional, required, type Schema } from './schema.js';
import type { Tags } from './tags.js';
import { anyOf, flag, mapOf, object, text } from './values.js';

/** A manifest's pointer to another resource. `at` is where it was written, and `orElse` a second kind that it may mean. */
export type Reference<K extends Kind = Kind> = { refersTo: K; orElse?: Kind; at: string } & (
  | { name: string }
  | { id: Id }
  | { awsName: string }
  | Lookup
);

export type Lookup = Decoded<typeof lookup>;

const PROVIDER_ID = /^aws:\/\/\/?(?:[a-z0-9-]*\/)?([^/]+)$/;
const PRIVATE_DNS_NAME = /^(ip(-\d+){4}|i-[0-9a-f]{17})\.[a-z0-9.-]+$/;

/** The id in an id, an ARN or a Kubernetes provider id; undefined for anything else. */
function parseId(kind: Kind, value: string): Id | undefined {
  const id = PROVIDER_ID.exec(value)?.[1] ?? value.replace(/^arn:[^:]+:ec2:.*\//, '');
  if (id === value && !looksLikeId(id)) return undefined;
  if (isIdOf(kind, id)) return asId(id);
  throw new InvalidValue(`"${value}" is not the id of a ${kind}.`, `Give a ${kind}'s name, id or tags.`);
}

export function parseReference<K extends Kind>(refersTo: K, value: string | Lookup, at: string): Reference<K> {
  if (typeof value !== 'string') return { refersTo, at, ...value };
  const id = parseId(refersTo, value);
  if (id) return { refersTo, at, id };
  const isDnsName = refersTo === 'Instance' && PRIVATE_DNS_NAME.test(value);
  return isDnsName ? { refersTo, at, awsName: value } : { refersTo, at, name: value };
}

const lookupTags = constrained(
  mapOf(text({ minLength: 1 })),
  { minProperties: 1 },
  { cause: 'A lookup with no tags would match everything.', fix: 'Give it at least one tag.' },
);

export const lookup = object(
  {
    tags: required(lookupTags, 'Tags that must all match. `*` in a value matches any run of characters.'),
    optional: optional(flag, 'Whether finding nothing is acceptable.'),
    scoped: optional(flag, "`false` lifts the Stack's `scope` for this lookup."),
    cluster: optional(
      text({ minLength: 1 }),
      'A Kubernetes cluster. What is tagged only for other clusters is left out.',
    ),
  },
  { title: 'a lookup' },
);

export const reference = <K extends Kind>(kind: K): Schema<Reference<K>> => ({
  ...decoded(anyOf(text({ minLength: 1, title: 'a name or an id' }), lookup), (value, { at }) =>
    parseReference(kind, value, at),
  ),
  title: `a reference to ${/^[AEIOU]/.test(kind) ? 'an' : 'a'} ${kind}`,
});

/** A reference that says its kind, by an address or an id. `subject` has the field, and `more` adds to the advice. */
export const referenceAmong = <K extends Kind>(kinds: readonly K[], example: string, subject: string, more = '') =>
  decoded(text({ minLength: 1, title: `an address such as ${example}, or an id` }), (given, { at }): Reference<K> => {
    const [prefix = given, ...rest] = given.split('/');
    const isId = looksLikeId(given);
    const refersTo = kinds.find((kind) => kind === (isId ? kindOfId(given) : prefix));
    if (refersTo && isId) return { refersTo, at, id: asId(given) };
    if (refersTo && rest.length > 0) return { refersTo, at, name: rest.join('/') };
    const near = rest.length > 0 ? didYouMean(prefix, kinds) : undefined;
    const forms = `Give the Kind/name or the id of one of ${kinds.join(', ')}.${more}`;
    throw new InvalidValue(`${subject} cannot be of "${given}".`, near ?? forms);
  });

// `tags` and `attributes` hold the user's own keys, which may be anything.
const FREE_MAPS = new Set(['tags', 'scope', 'attributes', 'headers', 'query', 'dimensions']);

export function referencesIn(value: unknown): Reference[] {
  const found: Reference[] = [];
  (function visit(item: unknown): void {
    if (Array.isArray(item)) item.forEach(visit);
    else if (!isRecord(item)) return;
    else if ('refersTo' in item) found.push(item as Reference);
    else for (const key of Object.keys(item)) if (!FREE_MAPS.has(key)) visit(item[key]);
  })(value);
  return found;
}

export function matchesTags(tags: Tags, patterns: Tags): boolean {
  return Object.entries(patterns).every(
    ([key, pattern]) => Object.hasOwn(tags, key) && matchesPattern(tags[key] ?? '', pattern),
  );
}

// Scanned by hand: a regular expression with many stars can backtrack for minutes.
export function matchesPattern(value: string, pattern: string): boolean {
  if (!pattern.includes('*')) return value === pattern;
  const [head = '', ...middle] = pattern.split('*');
  const tail = middle.pop() ?? '';
  let position = head.length;
  for (const part of middle) {
    const found = value.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return value.startsWith(head) && value.endsWith(tail) && position <= value.length - tail.length;
}

export const describeTags = (tags: Tags): string =>
  Object.entries(tags)
    .map(([key, value]) => `${key}=${value}`)
    .join(', ');
