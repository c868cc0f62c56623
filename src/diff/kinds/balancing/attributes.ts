/** The attributes of load balancers and target groups: what to send, what a successor inherits, and what AWS refuses. */
import { filterKeys } from '../../../model/collections.js';
import { differs, valueAt } from '../../../model/json.js';
import { attributeFields, attributesIn, fieldsByKey } from '../../../model/kinds/balancing/attribute-fields.js';
import {
  type Attributes,
  type AttributeTable,
  describeAttributes,
  intendedKey,
  unusualAttributes,
} from '../../../model/kinds/balancing/attributes.js';
import { type Fields, fieldTable } from '../../../model/kinds/index.js';
import { toAwsTags } from '../../../model/tags.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Scope } from '../../contract/scope.js';
import { diffAttributes } from '../../sets/attributes.js';

type WithAttributes = 'LoadBalancer' | 'TargetGroup';

/** Only the keys that a manifest gives are compared. One that AWS's reply lacks has its default. */
export function givenAttributes(live: Attributes = {}, wanted: Attributes, table: AttributeTable) {
  const found = Object.keys(wanted).map((key) => [key, live[key] ?? table.get(key)?.awsDefault]);
  return Object.fromEntries(found.filter(([, value]) => value !== undefined));
}

/** What the kind's attributes call has to send. The caller sends it, which resolves every field kept in attributes. */
export function attributesToSet<K extends WithAttributes>(existing: Fields<K>, wanted: Fields<K>, steps: Drafter<K>) {
  const table = fieldTable(steps.node.kind);
  const rows = attributeFields(table);
  const names = ['attributes', ...rows.map((row) => row.name)];
  if (!names.some((name) => differs(valueAt(existing, name), valueAt(wanted, name)))) return [];
  for (const name of names) steps.resolved.add(name);
  const bundles = rows.map(({ keys }) => keys);
  const changed = toAwsTags(diffAttributes(attributesIn(table, existing), attributesIn(table, wanted), bundles));
  if (changed.length > 0) checkAttributeValues(steps.live?.fields.attributes, wanted.attributes, steps);
  return changed;
}

/** Of what was set on a predecessor, the attributes that its successor can take, and the others as nouns. */
export function splitAttributes(found: Attributes | undefined, from: AttributeTable, to: AttributeTable) {
  const set = filterKeys(unusualAttributes(found, from), (key) => !from.get(key)?.unfit);
  // A key that no table knows is only safe on a resource that takes the same known ones.
  const isAlike = [...from].every(([key, { unfit }]) => !unfit === !to.get(key)?.unfit);
  const inherited = filterKeys(set, (key) => (to.has(key) ? !to.get(key)?.unfit : isAlike));
  return { inherited, lost: describeAttributes(filterKeys(set, (key) => !Object.hasOwn(inherited, key))) };
}

/** A key that is not among the known `keys` is mistyped, or newer. `owner` points to what has the attributes. */
export function checkKeys(given: Attributes, keys: string[], owner: string, scope: Scope): void {
  for (const key of Object.keys(given).filter((one) => !keys.includes(one))) {
    const intended = intendedKey(key, keys);
    if (intended)
      scope.refuse(`${owner}/attributes/${key}`, `There is no attribute ${key}.`, `Did you mean "${intended}"?`);
    else scope.warn(`trueup knows no attribute ${key}. If AWS knows none either, the apply will fail.`);
  }
}

/** A key that AWS's reply has counts as known. */
export function checkAttributeKeys(
  given: Attributes,
  table: AttributeTable,
  scope: Scope<'LoadBalancer'> | Scope<'TargetGroup'>,
): void {
  const { kind, candidates } = scope.node;
  const found = candidates.flatMap(({ fields }) => Object.keys(fields.attributes ?? {}));
  checkKeys(given, [...table.keys(), ...fieldsByKey(fieldTable(kind)).keys(), ...found], '/spec', scope);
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
function checkAttributeValues(found: Attributes = {}, wanted: Attributes = {}, scope: Scope): void {
  const all = { ...found, ...wanted };
  const matches = (key: string, pattern: RegExp) => all[key]?.match(pattern);
  for (const [key, value, otherKey, otherValue, wording] of REQUIREMENTS) {
    if (!matches(key, value) || matches(otherKey, otherValue)) continue;
    scope.refuse('/spec/attributes', `With ${key}=${all[key]}, AWS needs ${otherKey} ${wording}.`, 'Set both here.');
  }
  if (Number(wanted[SECONDARY_IPS]) < Number(found[SECONDARY_IPS])) {
    const cause = `AWS cannot lower ${SECONDARY_IPS} from ${found[SECONDARY_IPS]}.`;
    scope.refuse(`/spec/attributes/${SECONDARY_IPS}`, cause, 'Put it back, or use --replace.');
  }
}
