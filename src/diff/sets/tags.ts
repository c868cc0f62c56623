import { tagsSetByTrueup } from '../../model/ownership.js';
import type { Tags } from '../../model/tags.js';
import { changedEntries } from './diff-set.js';

/** Other people's tags stay, so only keys that trueup once set are removed. */
export const diffTags = (existing: Tags, wanted: Tags): { set: Tags; removed: string[] } => ({
  set: changedEntries(existing, wanted),
  removed: Object.keys(tagsSetByTrueup(existing))
    .filter((key) => !Object.hasOwn(wanted, key))
    .sort(),
});
