import { fromPairs, hasRepeats, type Pair, type Tags } from './data.js';
import { invalid, refuse } from './errors.js';

export interface TagRules {
  invalidCode: string;
  repeatedCode: string;
  tooManyCode: string;
  characters?: RegExp;
}

export const isReservedKey = (key: string): boolean => /^aws:/i.test(key);

/** The tags that result from adding some, or the service's refusal. AWS's own tags are outside the quota. */
export function mergeTags(rules: TagRules, existing: Tags, added: readonly Pair[] = []): Tags {
  for (const { Key = '', Value = '' } of added) {
    if (!Key || Key.length > 128) refuse(rules.invalidCode, 'A tag key must have 1 to 128 characters');
    if (Value.length > 256) refuse(rules.invalidCode, `The value of tag '${Key}' exceeds 256 characters`);
    if (isReservedKey(Key)) refuse(rules.invalidCode, "Tag keys starting with 'aws:' are reserved for internal use");
    if (rules.characters && !rules.characters.test(Key + Value)) {
      refuse(rules.invalidCode, `Tag '${Key}' must satisfy regular expression pattern: ${rules.characters.source}`);
    }
  }
  if (hasRepeats(added.map((tag) => tag.Key))) refuse(rules.repeatedCode, 'A tag key was specified more than once');
  const merged = { ...existing, ...fromPairs(added) };
  if (Object.keys(merged).filter((key) => !isReservedKey(key)).length > 50) {
    refuse(rules.tooManyCode, 'A resource may have at most 50 tags');
  }
  return merged;
}

export const ELB_TAG_RULES: TagRules = {
  invalidCode: 'ValidationError',
  repeatedCode: 'DuplicateTagKeys',
  tooManyCode: 'TooManyTags',
  characters: /^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u,
};

export function readElbTags({ Tags }: { Tags?: Pair[] }): Tags {
  if (Tags?.length === 0) invalid('Tags must have at least one member');
  return mergeTags(ELB_TAG_RULES, {}, Tags);
}
