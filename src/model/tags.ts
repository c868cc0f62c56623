import { sortedEntries } from './collections.js';
import { decoded, InvalidValue } from './schema.js';
import { mapOf, text } from './values.js';

export type Tags = Record<string, string>;

export interface AwsTag {
  Key?: string | undefined;
  Value?: string | undefined;
}

export const fromAwsTags = (tags: readonly AwsTag[] = []): Tags =>
  Object.fromEntries(tags.map(({ Key = '', Value = '' }) => [Key, Value]));

export const toAwsTags = (tags: Tags): { Key: string; Value: string }[] =>
  sortedEntries(tags).map(([Key, Value]) => ({ Key, Value }));

/** AWS allows 50. trueup needs up to four for itself, and adds a `Name`. */
export const MOST_USER_TAGS = 45;

/** Load balancers, target groups, roles and certificates take fewer characters in tags than EC2 does. */
export const ELB_TAG_TEXT = /^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u;

export const isReservedKey = (key: string): boolean => /^(aws|trueup):/i.test(key);

export const userTags = decoded(mapOf(text({ maxLength: 255 })), (tags) => {
  for (const key of Object.keys(tags)) {
    if (isReservedKey(key)) {
      throw new InvalidValue(`The tag "${key}" has a reserved prefix.`, 'Choose a key outside aws: and trueup:.');
    }
    if (key.length === 0 || key.length > 127) {
      throw new InvalidValue(`A tag key is ${key.length} characters long.`, 'Use 1 to 127.');
    }
  }
  return tags;
});
