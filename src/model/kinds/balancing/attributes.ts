import { distance } from 'fastest-levenshtein';
import { filterKeys } from '../../collections.js';
import type { Refuse } from '../../problem.js';
import { optional } from '../../schema.js';
import { mapOf, text } from '../../values.js';

/** Settings of a load balancer, a listener or a target group, under AWS's own keys. */
export type Attributes = Record<string, string>;

export const attributes = optional(
  mapOf(text()),
  "AWS's own keys, for what has no field here. Only the keys given are compared.",
  { leftAsFound: true },
);

/** What AWS documents of one attribute. With neither `words` nor a `range` it takes any text. */
export interface AttributeFacts {
  /** The value that a new resource has. */
  awsDefault: string;
  words?: string[];
  range?: [least: number, most: number];
  /** Where this resource cannot have the attribute, the sort that can: "an HTTP group". */
  unfit?: string | false;
}

/** The attributes of a kind, as they apply to one resource. AWS keeps adding keys, so no table is complete. */
export type AttributeTable = ReadonlyMap<string, AttributeFacts>;

export const anyText: AttributeFacts = { awsDefault: '' };
export const toggle = (awsDefault: boolean): AttributeFacts => ({
  awsDefault: String(awsDefault),
  words: ['true', 'false'],
});
export const firstOf = (awsDefault: string, ...others: string[]): AttributeFacts => ({
  awsDefault,
  words: [awsDefault, ...others],
});
export const between = (
  least: number,
  most: number,
  awsDefault: number | string,
  ...words: string[]
): AttributeFacts => ({
  awsDefault: String(awsDefault),
  range: [least, most],
  words,
});

/** Each section starts with its `unfit`, which is false where the resource can have its attributes. */
export const attributeTable = (
  ...sections: [unfit: string | false, facts: Record<string, AttributeFacts>][]
): AttributeTable =>
  new Map(sections.flatMap(([unfit, all]) => Object.entries(all).map(([key, facts]) => [key, { ...facts, unfit }])));

function accepts({ words, range }: AttributeFacts, value: string): boolean {
  if (!words || words.includes(value)) return true;
  return range !== undefined && /^\d+$/.test(value) && Number(value) >= range[0] && Number(value) <= range[1];
}

const describeValues = ({ words = [], range }: AttributeFacts) =>
  [...words, ...(range ? [`a number from ${range.join(' to ')}`] : [])].join(' or ');

/** `fieldsByKey` names the attributes that have a field of their own. */
export function checkAttributes(
  given: Attributes | undefined,
  table: AttributeTable,
  fieldsByKey: ReadonlyMap<string, string>,
  refuse: Refuse,
  owner = '/spec',
): void {
  for (const [key, value] of Object.entries(given ?? {})) {
    const at = `${owner}/attributes/${key}`;
    const facts = table.get(key);
    if (fieldsByKey.has(key)) refuse(at, `${key} has a field of its own.`, `Set ${fieldsByKey.get(key)}.`);
    else if (facts?.unfit) refuse(at, `${key} is only for ${facts.unfit}.`, 'Remove it.');
    else if (facts && !accepts(facts, value))
      refuse(at, `${key} cannot be "${value}".`, `Give ${describeValues(facts)}.`);
  }
}

/** AWS's keys share long prefixes, so only a few slips tell a mistyped key from a new one. */
const MOST_SLIPS = 3;

export const intendedKey = (given: string, known: string[]): string | undefined =>
  known.find((key) => distance(given.toLowerCase(), key) <= MOST_SLIPS);

// For a key that no table knows, one of these is taken to be what AWS gave it.
const OFF = ['', 'false', 'off'];

/** The attributes that somebody has set. */
export const unusualAttributes = (found: Attributes = {}, table: AttributeTable): Attributes =>
  filterKeys(found, (key, value) => (table.has(key) ? value !== table.get(key)?.awsDefault : !OFF.includes(value)));

export const describeAttributes = (attributes: Attributes = {}): string[] =>
  Object.entries(attributes).map(([key, value]) => `the attribute ${key}=${value}`);
