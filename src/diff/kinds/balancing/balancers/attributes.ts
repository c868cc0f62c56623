import { filterKeys } from '../../../../model/collections.js';
import {
  type Attributes,
  type AttributeTable,
  describeAttributes,
  intendedKey,
  unusualAttributes,
} from '../../../../model/kinds/balancing/attributes.js';
import { toAwsTags } from '../../../../model/tags.js';
import type { Scope } from '../../../contract/scope.js';
import { changedEntries } from '../../../sets/diff-set.js';

/** Drops what does not apply, and writes the rest as AWS does. */
export const asAttributes = (values: Record<string, string | number | boolean | undefined>): Attributes =>
  Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]])),
  );

/** Only the keys that a manifest gives are compared. One that AWS's reply lacks has its default. */
export const givenAttributes = (live: Attributes = {}, wanted: Attributes | undefined, table: AttributeTable) =>
  wanted &&
  asAttributes(Object.fromEntries(Object.keys(wanted).map((key) => [key, live[key] ?? table.get(key)?.innate])));

/** What differs. AWS checks the keys under one of `families` together, so those are sent together. */
export function diffAttributes(existing: Attributes, wanted: Attributes, families: string[]) {
  const changed = Object.keys(changedEntries(existing, wanted));
  const touched = families.filter((prefix) => changed.some((key) => key.startsWith(prefix)));
  return toAwsTags(
    filterKeys(wanted, (key) => changed.includes(key) || touched.some((prefix) => key.startsWith(prefix))),
  );
}

/** Of what was set on a predecessor, the attributes that its successor can take, and the others as nouns. */
export function splitAttributes(found: Attributes | undefined, from: AttributeTable, to: AttributeTable) {
  const set = filterKeys(unusualAttributes(found, from), (key) => !from.get(key)?.unfit);
  // A key that no table knows is only safe on a resource that takes the same known ones.
  const isAlike = [...from].every(([key, { unfit }]) => !unfit === !to.get(key)?.unfit);
  const inherited = filterKeys(set, (key) => (to.has(key) ? !to.get(key)?.unfit : isAlike));
  return { inherited, lost: describeAttributes(filterKeys(set, (key) => !Object.hasOwn(inherited, key))) };
}

/** A key that neither trueup nor AWS's reply knows is mistyped, or newer than both. */
export function checkAttributeKeys(
  given: Attributes | undefined,
  known: string[],
  scope: Scope<'LoadBalancer'> | Scope<'TargetGroup'>,
): void {
  const keys = [...known, ...scope.node.candidates.flatMap(({ fields }) => Object.keys(fields.attributes ?? {}))];
  for (const key of Object.keys(given ?? {}).filter((one) => !keys.includes(one))) {
    const intended = intendedKey(key, keys);
    if (intended)
      scope.refuse(`/spec/attributes/${key}`, `There is no attribute ${key}.`, `Did you mean "${intended}"?`);
    else scope.warn(`trueup knows no attribute ${key}. If AWS knows none either, the apply will fail.`);
  }
}

/** While one attribute matches its pattern, the other has to match its own. */
type Requirement = [key: string, value: RegExp, otherKey: string, otherValue: RegExp, wording: string];

const REQUIREMENTS: Requirement[] = [
  ['connection_logs.s3.enabled', /true/, 'connection_logs.s3.bucket', /./, 'to name a bucket'],
  ['health_check_logs.s3.enabled', /true/, 'health_check_logs.s3.bucket', /./, 'to name a bucket'],
  [
    'load_balancing.algorithm.anomaly_mitigation',
    /on/,
    'load_balancing.algorithm.type',
    /weighted_random/,
    'to be weighted_random',
  ],
  [
    'target_health_state.unhealthy.draining_interval_seconds',
    /[1-9]/,
    'target_health_state.unhealthy.connection_termination.enabled',
    /false/,
    'to be false',
  ],
];

const SECONDARY_IPS = 'secondary_ips.auto_assigned.per_subnet';

/** AWS checks some attributes against others, and those that the manifest omits keep the values that were `found`. */
export function checkAttributeValues(found: Attributes = {}, wanted: Attributes = {}, scope: Scope): void {
  const all = { ...found, ...wanted };
  for (const [key, value, otherKey, otherValue, wording] of REQUIREMENTS) {
    if (!value.test(all[key] ?? '') || otherValue.test(all[otherKey] ?? '')) continue;
    scope.refuse('/spec/attributes', `With ${key}=${all[key]}, AWS needs ${otherKey} ${wording}.`, 'Set both here.');
  }
  if (Number(wanted[SECONDARY_IPS]) < Number(found[SECONDARY_IPS])) {
    const cause = `AWS cannot lower ${SECONDARY_IPS} from ${found[SECONDARY_IPS]}.`;
    scope.refuse(`/spec/attributes/${SECONDARY_IPS}`, cause, 'Put it back, or use --replace.');
  }
}
