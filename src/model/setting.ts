/**
 * A setting is a field whose value passes between a manifest and AWS unchanged but for its spelling. Its row in a kind's
 * field table also says where AWS keeps it, and reading, comparing, writing and importing follow from that.
 */
import { isRecord, remembered, rememberedBy } from './collections.js';
import type { Id } from './id.js';
import { merged, setAt, valueAt, withoutPaths } from './json.js';
import type { Refuse } from './problem.js';
import { type DecodedProperties, optional, type Refusal, type Schema } from './schema.js';
import type { CallInput, CallOutput, SdkCall } from './sdk.js';
import { object } from './values.js';

type Leaf = string | number | boolean | Date | unknown[];

/** A dotted path of up to three names into a request or a reply. */
export type Path<T, Depth extends 0[] = []> = Depth['length'] extends 3
  ? never
  : {
      [K in keyof T & string]:
        | K
        | (NonNullable<T[K]> extends Leaf ? never : `${K}.${Path<NonNullable<T[K]>, [...Depth, 0]>}`);
    }[keyof T & string];

/** Turns AWS's way of writing a value into the manifest's, and back. */
export interface Spelling<Value> {
  read(found: never): Value | undefined;
  write(value: Value): unknown;
  /** For an object of settings: their rows. */
  table?: Table;
}

/** A call that tells a setting which the resource's description lacks. */
export interface OwnRead<Value = unknown> {
  call: SdkCall;
  /** How many resources one call can be asked about. */
  batch: number;
  input(ids: [Id, ...Id[]]): object;
  value(reply: never, id: Id): Value | undefined;
}

/** A call that overwrites a value, and is therefore safe to send again. */
export interface OwnWrite<Value = unknown> {
  call: SdkCall & `${string}:${'Modify' | 'Update' | 'Set'}${string}`;
  input(id: Id, value: Value): object;
}

/** Where AWS keeps a setting. */
export interface Whereabouts<Value = unknown, Reply extends string = string, Request extends string = string> {
  /** For `reply` and `request`, where the two are the same. */
  at?: Reply & Request;
  /** Its place in AWS's description of the resource. */
  reply?: Reply;
  /** Its place in the create call. Without one, a new resource has `awsDefault` until it is updated. */
  request?: Request;
  /** Its key among the attributes of a load balancer or a target group. */
  attribute?: string;
  /** The SDK types some of AWS's fixed words as free text. */
  read?: OwnRead<Value extends string ? string : Value>;
  /** Without one, a change in place is left to the kind's `update`. */
  write?: OwnWrite<NonNullable<Value>>;
  spelling?: Spelling<NonNullable<Value>>;
  /** What AWS takes it to be where a request or a reply says nothing. That may depend on the other fields. */
  awsDefault?: Value | ((fields: never) => Value | undefined);
  /** Why a resource with these fields cannot have the setting. It is then not read, and giving it is refused. */
  misfit?(fields: never): Refusal | undefined;
  /** What a step calls it, such as "DNS host names". By default its name. */
  noun?: string;
  /** The summary of the step that writes it, in place of "set" and the noun. */
  summary?(value: NonNullable<Value>): string;
  /** Whatever uses the resource waits until the setting is written. */
  isNeededForUse?: true;
  /** A role gets its calls only while a manifest gives it, since few stacks need them or since they show secrets. */
  isGrantedIfGiven?: true;
}

export interface Setting<Value = unknown, Request = unknown> extends Schema<Value> {
  aws: Whereabouts<Value>;
  /** Never set: it carries the type. */
  readonly request?: Request;
}

type Table = Record<string, Schema>;

export type SettingNames<T> = {
  [Name in keyof T]: T[Name] extends { aws: object } | { isGroup: true } ? Name : never;
}[keyof T];

export type SettingValues<T> = DecodedProperties<Pick<T, SettingNames<T>>>;

type RequestOf<T> = [SettingNames<T>] extends [never]
  ? object
  : Partial<NonNullable<(T[SettingNames<T>] & { request?: unknown })['request']>>;

/** Gives the function that makes rows, with their paths checked against these two types of the SDK. */
export const settingsIn =
  <Reply, Request>() =>
  <Value>(
    field: Schema<Value>,
    { at, ...aws }: Whereabouts<NoInfer<Value>, Path<Reply>, Path<Request>>,
  ): Setting<Value, Request> => ({ ...field, aws: { reply: at, request: at, ...aws } });

export const readBy = <C extends SdkCall, Value>(
  call: C,
  input: (ids: [Id, ...Id[]]) => CallInput<C> & object,
  value: (reply: CallOutput<C>, id: Id) => Value | undefined,
  batch = 1,
): OwnRead<Value> => ({ call, batch, input, value });

export const writeBy = <C extends OwnWrite['call'], Value>(
  call: C,
  input: (id: Id, value: Value) => CallInput<C> & object,
): OwnWrite<Value> => ({ call, input });

/** For a word that AWS writes in capitals. */
export const inCapitals = <Value extends string>(): Spelling<Value> => ({
  read: (found: string) => found.toLowerCase() as Value,
  write: (value) => value.toUpperCase(),
});

/** For a flag that AWS writes as one of two words. */
export const asWords = (on: string, off: string): Spelling<boolean> => ({
  read: (found: string) => found === on,
  write: (value) => (value ? on : off),
});

const isSetting = (row: [string, Schema]): row is [string, Setting] => 'aws' in row[1];

/** An object whose keys are each left as found, undone and changed by themselves, under names such as `placement.group`. */
export const settingGroup = <T extends Table>(
  description: string,
  table: T,
): Schema<DecodedProperties<T> | undefined> & { isGroup: true; request?: RequestOf<T> } => ({
  ...optional(object(table, { minProperties: 1 }), description, { leftAsFound: true }),
  isGroup: true,
});

/** A table's fields, with each group's settings in place of the group. */
export const rowsOf = remembered((table: Table): [name: string, field: Schema][] =>
  Object.entries(table).flatMap(([name, field]): [string, Schema][] =>
    field.isGroup
      ? Object.entries(field.properties ?? {}).map(([key, row]) => [`${name}.${key}`, row])
      : [[name, field]],
  ),
);

/** The manifest's field that a row belongs to: its group, or itself. */
export const fieldOfRow = rememberedBy(String, (name: string) => name.replace(/\..*/, ''));

export const pointerTo = (name: string): string => `/spec/${name.replaceAll('.', '/')}`;

export const settingsOf = remembered((table: Table): [name: string, setting: Setting][] =>
  rowsOf(table).filter(isSetting),
);

/** Records that a manifest gave a setting which is otherwise left as found, so that deleting the line undoes it. */
export const settingPart = (name: string): string => `setting ${name}`;

export const misfitOf = ({ aws }: Setting, fields: object): Refusal | undefined => aws.misfit?.(fields as never);

/** Refuses each setting that has a value, where the other fields rule that out. */
export function refuseMisfits(table: Table, fields: object, refuse: Refuse): void {
  for (const [name, setting] of settingsOf(table)) {
    const misfit = valueAt(fields, name) !== undefined && misfitOf(setting, fields);
    if (misfit) refuse(pointerTo(name), misfit.cause, misfit.fix);
  }
}

export function awsDefaultOf(setting: Setting, fields: object): unknown {
  const { awsDefault } = setting.aws;
  if (misfitOf(setting, fields)) return undefined;
  return typeof awsDefault === 'function' ? awsDefault(fields) : awsDefault;
}

/** Each setting as a description shows it. `others` are the fields that defaults may depend on, beside earlier rows. */
export function readSettings<T extends Table>(table: T, reply: object, others: object = {}): SettingValues<T> {
  const values = {};
  const known = { ...others };
  for (const [name, setting] of settingsOf(table)) {
    const { reply: path, spelling } = setting.aws;
    if (!path) continue;
    const found = valueAt(reply, path) ?? '';
    // AWS writes some absent values as empty text.
    const given = found !== '' && spelling ? spelling.read(found as never) : found;
    const value = found === '' ? awsDefaultOf(setting, known) : given;
    setAt(values, name, value);
    setAt(known, name, value);
  }
  return values as SettingValues<T>;
}

/** The part of a create call that gives the settings. */
export function writeSettings<T extends Table>(table: T, values: Partial<SettingValues<T>>): RequestOf<T> {
  const parts = settingsOf(table).map(([name, { aws }]) => {
    const value = valueAt(values, name) ?? '';
    if (!aws.request || value === '') return {};
    const written = aws.spelling ? aws.spelling.write(value) : value;
    return aws.request.split('.').reduceRight((inner, key) => ({ [key]: inner }), written);
  });
  return parts.filter(isRecord).reduce((all, part) => merged(all, part), {}) as RequestOf<T>;
}

/** The settings that `writeSettings` writes. */
export const requestedSettings = <T extends Table>(table: T) =>
  settingsOf(table).flatMap(([name, { aws }]) => (aws.request ? [name as SettingNames<T>] : []));

/** The places that a setting fills in a create call. */
export function requestPathsOf({ aws: { request, spelling } }: Setting): string[] {
  if (!request || !spelling?.table) return request ? [request] : [];
  return settingsOf(spelling.table).flatMap(([, inner]) => requestPathsOf(inner).map((path) => `${request}.${path}`));
}

const replyPathsOf = (table: Table): string[] =>
  settingsOf(table).flatMap(([, { aws }]) => {
    const inner = aws.spelling?.table;
    if (!aws.reply) return [];
    return inner ? replyPathsOf(inner).map((path) => `${aws.reply}.${path}`) : [aws.reply];
  });

/** What a description says beyond these settings. */
export const withoutSettings = <T>(table: Table, reply: T): T => withoutPaths(reply, replyPathsOf(table));

/** For a setting that is an object of settings, whose paths start at its own. */
export const nested = <T extends Table>(table: T): Spelling<SettingValues<T>> => ({
  read: (found: object) => readSettings(table, found),
  write: (values) => writeSettings(table, values),
  table,
});
