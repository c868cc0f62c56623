/** The attributes of a load balancer or a target group. AWS cannot remove one, so there are only values to set. */
import { filterKeys } from '../../model/collections.js';
import type { Attributes } from '../../model/kinds/balancing/attributes.js';
import { changedEntries } from './diff-set.js';

/** The attributes to send. AWS checks the keys of each of the `bundles` together, so one that changes brings the rest. */
export function diffAttributes(existing: Attributes, wanted: Attributes, bundles: string[][] = []): Attributes {
  const changed = Object.keys(changedEntries(existing, wanted));
  const alongside = bundles.filter((keys) => keys.some((key) => changed.includes(key))).flat();
  return filterKeys(wanted, (key) => changed.includes(key) || alongside.includes(key));
}
