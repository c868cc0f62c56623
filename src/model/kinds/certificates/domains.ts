/** The names on a certificate. */
import { sortedSet } from '../../collections.js';
import { decoded, InvalidValue } from '../../schema.js';
import { domainName } from '../dns/names.js';

export const MOST_DOMAINS = 100;

/** The limit of X.509 on a common name. */
const LONGEST_MAIN_NAME = 64;

/** ACM takes fewer names than DNS does. */
export const isCertifiable = (name: string): boolean => /^(\*\.)?([a-z0-9-]+\.)+[a-z0-9-]{2,}$/.test(name);

export const certifiableName = decoded(domainName, (name) => {
  if (isCertifiable(name)) return name;
  throw new InvalidValue(`No certificate can be for ${name}.`, 'Give a public name in full, with no underscore.');
});

export const mainNameAmong = (domains: string[]): string | undefined =>
  domains.find(({ length }) => length <= LONGEST_MAIN_NAME);

export const NO_MAIN_NAME = [
  `A certificate needs one name of at most ${LONGEST_MAIN_NAME} characters.`,
  'Add a shorter one.',
] as const;

/** A name and its wildcard are validated as one. */
export const validatedName = (domain: string): string => domain.replace(/^\*\./, '');

export const validatedNames = (domains: string[]): string[] => sortedSet(domains.map(validatedName));

/** A wildcard stands for exactly one label. */
export const wildcardFor = (name: string): string => name.replace(/^[^.]+/, '*');

/** Matches the name of ACM's record for this name, and none of a name beneath it. `?` stands for one character. */
export const validationRecordPattern = (name: string): string => `_${'?'.repeat(32)}.${name}`;

/** What the wait for validation records calls each part of the record for a name. */
export const recordOutput = (name: string, part: 'name' | 'value'): string => `${part} for ${name}`;
