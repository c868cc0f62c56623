import type { Tag } from '@aws-sdk/client-ec2';
import equal from 'fast-deep-equal';
import type { Aws } from '../../aws/aws.js';
import { type Filter, listBy } from '../../aws/filters.js';
import type { Extra } from '../../model/extras.js';
import { tagsSetByTrueup } from '../../model/ownership.js';
import { fromAwsTags, type Tags } from '../../model/tags.js';
import type { Reading } from '../reader.js';

/** A text stands for an extra that no successor gets. What is falsy is skipped, so that a list can hold conditions. */
export type Finding = Extra | string | false | 0 | undefined;

export type Findings = [id: string | undefined, findings: Finding[]];

/** Gives the findings of each of the ids that is its concern. */
export type Search = (ids: string[], reading: Reading) => Promise<Findings[]>;

/** Lists by a filter on ids, for those of the ids that begin with the prefix. */
export const listWithIds =
  <T>(list: (aws: Aws, filters: Filter[]) => Promise<T[]>, filter: string, prefix: string) =>
  (ids: string[], { aws }: Reading): Promise<T[]> =>
    listBy(
      filter,
      ids.filter((id) => id.startsWith(`${prefix}-`)),
      (filters) => list(aws, filters),
    );

/** Other people's tags on a disk, an interface or a rule. A successor's parts are new, and have only the `copied` tags. */
export function tagsOnPart(part: string, given: Tag[] | undefined, copied: Tags = {}): string[] {
  const tags = fromAwsTags(given);
  const ours = tagsSetByTrueup(tags);
  return Object.entries(tags)
    .filter(([key, value]) => !Object.hasOwn(ours, key) && copied[key] !== value && !/^(trueup:|aws:|Name$)/.test(key))
    .map((tag) => `the tag ${tag.join('=')} on ${part}`);
}

const isEmpty = (value: unknown) =>
  value === undefined || (typeof value === 'object' && JSON.stringify(value).length <= 2);

/** Without the entries that are empty or at their default. Undefined if none is left. */
export function unusual<T extends object>(found: T, defaults: Record<string, unknown> = {}): T | undefined {
  const kept = Object.entries(found).filter(([key, value]) => !isEmpty(value) && !equal(value, defaults[key]));
  return kept.length > 0 ? (Object.fromEntries(kept) as T) : undefined;
}
