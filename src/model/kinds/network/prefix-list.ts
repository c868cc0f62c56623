import { cidr, isIpv6 } from '../../cidr.js';
import { repeats } from '../../collections.js';
import { defineKind } from '../../kind.js';
import { decoded, defaulted, optional, required } from '../../schema.js';
import { anyOf, integer, list, object, text } from '../../values.js';

export interface PrefixListEntry {
  cidr: string;
  description?: string | undefined;
}

export interface PrefixListFields {
  /** Sorted by range. */
  entries: PrefixListEntry[];
  maxEntries: number;
}

export interface PrefixListFacts {
  family: string;
  /** A change of entries names the version that it starts from, and makes the next one. */
  version: number;
  state: string;
}

const MOST_ENTRIES = 1000;

/** Undefined for an empty list, which fits either family. */
export const familyOf = ([first]: PrefixListEntry[]) => first && (isIpv6(first.cidr) ? 'IPv6' : 'IPv4');

/** AWS wants room for at least one. */
export const leastRoomFor = (entries: PrefixListEntry[]): number => Math.max(1, entries.length);

const described = object({
  cidr: required(cidr, 'The range.'),
  description: optional(text({ maxLength: 255 }), 'What it is.'),
});

const entry = decoded(
  anyOf(cidr, described),
  (given): PrefixListEntry =>
    typeof given === 'string' ? { cidr: given } : { cidr: given.cidr, description: given.description || undefined },
);

/** The shortest spec for a live list. */
export const prefixListSpec = ({ fields: { entries, maxEntries } }: { fields: PrefixListFields }) => ({
  entries: entries.map((one) => (one.description ? one : one.cidr)),
  maxEntries: maxEntries === leastRoomFor(entries) ? undefined : maxEntries,
});

export const prefixList = defineKind<PrefixListFields, PrefixListFacts>()({
  summary: 'A set of ranges that rules and routes name by its id.',
  ownedBy: { tags: 'ec2', type: 'prefix-list' },
  optionalService: 'prefix-lists',
  awsName: {
    pattern: '^(?!com\\.amazonaws).+$',
    title: 'a name that does not start with "com.amazonaws"',
    longest: 255,
    uniqueIn: 'region',
  },
  fields: {
    entries: defaulted(
      list(entry, { maxItems: MOST_ENTRIES }),
      [],
      'Its ranges, all IPv4 or all IPv6. A change of family replaces the list.',
    ),
    maxEntries: optional(
      integer(1, MOST_ENTRIES),
      'Its room. A rule or route that names the list counts as this many. By default the number of entries.',
    ),
  },
  check({ entries, maxEntries = MOST_ENTRIES }, refuse) {
    for (const [{ cidr }, index] of repeats(entries, (one) => one.cidr))
      refuse(`/spec/entries/${index}`, `${cidr} is in the list twice.`, 'Remove one.');
    const stray = entries.findIndex((one) => familyOf([one]) !== familyOf(entries));
    if (stray >= 0) refuse(`/spec/entries/${stray}`, 'A list cannot mix IPv4 and IPv6.', 'Declare a list for each.');
    if (entries.length > maxEntries)
      refuse('/spec/maxEntries', `This leaves no room for ${entries.length} entries.`, 'Raise it, or leave it out.');
  },
  status: ({ entries, maxEntries }, { family, state }) => ({ state, family, entries: entries.length, maxEntries }),
});
