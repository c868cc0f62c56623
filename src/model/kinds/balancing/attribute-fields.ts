/**
 * Fields that AWS keeps among the attributes of a load balancer or a target group. One call reads all of them and one
 * call writes them, so such a field needs only its row in the kind's table.
 */
import { filterKeys, remembered } from '../../collections.js';
import { valueAt } from '../../json.js';
import type { Schema } from '../../schema.js';
import { awsDefaultOf, type Setting, settingsOf } from '../../setting.js';
import type { Attributes } from './attributes.js';

type Plain = string | number | boolean;
type Table = Record<string, Schema & { storage?: Storage }>;

/** How a field is spread over attributes. AWS checks its keys against each other, so they are sent together. */
export interface Storage {
  keys: string[];
  /** A key that `all` lacks is at AWS's default. */
  read(all: Attributes, fields: never): unknown;
  write(value: never): Record<string, Plain | undefined>;
}

/**
 * The row of a setting that is one attribute. `awsDefault` is undefined for a resource that the setting does not apply
 * to. The value is also absent from a resource that has only been listed.
 */
export const attribute = <Value extends Plain>(
  field: Schema<Value | undefined>,
  key: string,
  awsDefault: NoInfer<Value> | ((fields: never) => NoInfer<Value> | undefined),
): Setting<Value | undefined> => ({ ...field, aws: { attribute: key, awsDefault } });

/** The row of a field that has rules of its own, or several attributes. */
export const storedAs = <Value>(field: Schema<Value>, storage: Storage): Schema<Value> & { storage: Storage } => ({
  ...field,
  storage,
});

export const numberOr = (usual: number, text: string | undefined): number =>
  text && Number.isFinite(Number(text)) ? Number(text) : usual;

/** Attributes are all text, so a setting takes its type from its default. */
function parse(text: string | undefined, usual: unknown): unknown {
  if (text === undefined || usual === undefined) return usual;
  if (typeof usual === 'number') return numberOr(usual, text);
  return typeof usual === 'boolean' ? text === 'true' : text;
}

const storageOf = (setting: Setting, key: string): Storage => ({
  keys: [key],
  read: (all, fields) => parse(all[key], awsDefaultOf(setting, fields)),
  write: (value) => ({ [key]: value }),
});

export const attributeFields = remembered((table: Table): (Storage & { name: string })[] => [
  ...settingsOf(table).flatMap(([name, row]) =>
    row.aws.attribute ? [{ name, ...storageOf(row, row.aws.attribute) }] : [],
  ),
  ...Object.entries(table).flatMap(([name, { storage }]) => (storage ? [{ name, ...storage }] : [])),
]);

/** The name of the field that stands for each key. */
export const fieldsByKey = remembered(
  (table: Table): ReadonlyMap<string, string> =>
    new Map(attributeFields(table).flatMap(({ name, keys }) => keys.map((key) => [key, name]))),
);

/** A resource's fields with `all` its attributes read into them. With none, they are those of a new resource. */
export function withAttributes<F extends object>(table: Table, fields: F, all: Attributes = {}): F {
  const taken = fieldsByKey(table);
  const values = attributeFields(table).map(({ name, read }) => [name, read(all, fields as never)]);
  return { ...fields, ...Object.fromEntries(values), attributes: filterKeys(all, (key) => !taken.has(key)) };
}

/** Every attribute that the fields stand for, as AWS writes it. */
export function attributesIn(table: Table, fields: { attributes?: Attributes | undefined }): Attributes {
  const written = attributeFields(table)
    .flatMap(({ name, write }) => Object.entries(write(valueAt(fields, name) as never)))
    .flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]));
  return { ...fields.attributes, ...Object.fromEntries(written) };
}
