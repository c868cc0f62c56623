/** The tags that say what a stack owns. Their format is stored data: see docs/formats.md. */
import { createHash } from 'node:crypto';
import { filterKeys, rememberedBy, sortedEntries, sortedSet } from './collections.js';
import type { Tags } from './tags.js';

export const STACK_TAG = 'trueup:stack';
export const ADDRESS_TAG = 'trueup:address';
export const NOTES_TAG = 'trueup:notes';
const KEYS_TAG = 'trueup:keys';
const PARTS_TAG = 'trueup:parts';
const CLAIM_PREFIX = 'trueup:claim:';
const KEY_DIGEST_LENGTH = 5;
const PART_DIGEST_LENGTH = 4;

/** AWS's limit for one resource, without its own. */
export const MOST_TAGS = 50;

/** As many as fit into one tag. */
export const MOST_PARTS = 63;

/** The metadata of an S3 object that a stack wrote. */
export const OBJECT_METADATA = { stack: 'trueup-stack', digest: 'trueup-digest' };

/** Marks the launch template that is a stack's lock, with the run that holds it. */
export const RUN_TAG = 'trueup:run';

export interface Owner {
  stack: string;
  address: string;
}

/** What must outlive the manifest. Neither names nor values may hold a space or `=`. */
export interface Notes {
  [name: string]: string | undefined;
  protect?: 'true' | undefined;
  onRemove?: 'retain' | undefined;
  /** Counts replacements, so that a later run can tell a successor from its predecessor. */
  generation?: string | undefined;
  /** It is only waiting to be deleted, whatever its generation. */
  leftover?: 'true' | undefined;
}

export function ownerOf(tags: Tags): Owner | undefined {
  const { [STACK_TAG]: stack, [ADDRESS_TAG]: address } = tags;
  return stack && address ? { stack, address } : undefined;
}

export const describeOwner = ({ stack, address }: Owner): string => `${address} of the stack "${stack}"`;

export const notesOf = ({ [NOTES_TAG]: notes }: Tags): Notes =>
  notes ? Object.fromEntries(Array.from(notes.matchAll(/([^ =]+)=([^ ]*)/g), ([, ...note]) => note)) : {};

export const generationOf = (tags: Tags): number => Number.parseInt(notesOf(tags).generation ?? '', 10) || 0;

export const isLeftover = (tags: Tags): boolean => notesOf(tags).leftover !== undefined;

export const isRetained = (tags: Tags): boolean => notesOf(tags).onRemove === 'retain';

const writeNotes = (notes: Notes) =>
  sortedEntries(notes)
    .filter(([, value]) => value !== undefined)
    .map((note) => note.join('='))
    .join(' ');

export const withNotes = (tags: Tags, notes: Notes): Tags => ({
  ...tags,
  [NOTES_TAG]: writeNotes({ ...notesOf(tags), ...notes }),
});

export const asLeftover = (tags: Tags): Tags => withNotes(tags, { leftover: 'true' });

const keyDigest = rememberedBy(String, (key: string) =>
  createHash('sha256').update(key).digest('base64url').slice(0, KEY_DIGEST_LENGTH),
);

/** Some keys of tags, short enough for the value of another. */
export const keyList = (keys: string[]): string => sortedSet(keys.map(keyDigest)).join('');

export function isListedKey(list: string | undefined): (key: string) => boolean {
  const digests = new Set(list?.match(new RegExp(`.{${KEY_DIGEST_LENGTH}}`, 'g')));
  return (key) => digests.size > 0 && digests.has(keyDigest(key));
}

/** Every tag that trueup keeps on a resource: the user's, and its own. */
export function managedTags(owner: Owner, notes: Notes, userTags: Tags): Tags {
  const own: Tags = {
    [STACK_TAG]: owner.stack,
    [ADDRESS_TAG]: owner.address,
    [NOTES_TAG]: writeNotes(notes),
    [KEYS_TAG]: keyList(Object.keys(userTags)),
  };
  return { ...userTags, ...filterKeys(own, (_, value) => value !== '') };
}

export const isOwnerTag = (key: string): boolean =>
  [STACK_TAG, ADDRESS_TAG, NOTES_TAG, KEYS_TAG, PARTS_TAG].includes(key);

/** Of a resource's tags, those that trueup put there. It removes no others. */
export function tagsSetByTrueup(tags: Tags): Tags {
  const isUsers = isListedKey(tags[KEYS_TAG]);
  return filterKeys(tags, (key) => isOwnerTag(key) || isUsers(key));
}

const partDigest = (part: string) => keyDigest(part).slice(0, PART_DIGEST_LENGTH);

const PART_DIGEST = new RegExp(`.{${PART_DIGEST_LENGTH}}`, 'g');

const partDigestsIn = (tags: Tags): string[] => tags[PARTS_TAG]?.match(PART_DIGEST) ?? [];

/** The tag that records what cannot be tagged, such as an attachment or a hook, on top of what `earlier` records. */
export function partsTag(parts: string[], earlier: Tags = {}): { tag: Tags; count: number } {
  const digests = sortedSet([...parts.map(partDigest), ...partDigestsIn(earlier)]);
  return { tag: digests.length > 0 ? { [PARTS_TAG]: digests.join('') } : {}, count: digests.length };
}

export const isRecorded = (tags: Tags, part: string): boolean =>
  PARTS_TAG in tags && partDigestsIn(tags).includes(partDigest(part));

/** Whether it records anything but these. */
export const recordsMoreThan = (tags: Tags, parts: string[]): boolean =>
  partsTag(parts, tags).count > partsTag(parts).count;

/** The owner and notes as one tag value, for what has no tags of its own. */
export const toRecord = (tags: Tags): string => [tags[ADDRESS_TAG], tags[NOTES_TAG]].filter(Boolean).join(' ');

export function fromRecord(stack: string, record: string): Tags {
  const [address = '', ...notes] = record.split(' ');
  return { [STACK_TAG]: stack, [ADDRESS_TAG]: address, ...(notes.length > 0 && { [NOTES_TAG]: notes.join(' ') }) };
}

export const claimTag = (stack: string): string => CLAIM_PREFIX + stack;

/** The stacks that claim a security group rule, each with its record. */
export const claimsOf = (tags: Tags): Record<string, string> =>
  Object.fromEntries(
    Object.entries(tags)
      .filter(([key]) => key.startsWith(CLAIM_PREFIX))
      .map(([key, record]) => [key.slice(CLAIM_PREFIX.length), record]),
  );

/** How many of them count towards `MOST_TAGS`. */
export const countTags = (tags: Tags): number => Object.keys(tags).filter((key) => !key.startsWith('aws:')).length;
