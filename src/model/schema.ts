/**
 * Manifests are described in JSON Schema, with three additions: the TypeScript type of the decoded value, a `decode`
 * that brings a valid value to its normal form, and the traits that make a kind's schema its field table.
 */
export interface Schema<T = unknown> extends Traits {
  type?: 'string' | 'integer' | 'number' | 'boolean' | 'array' | 'object';
  /** What the value is, as a noun that completes "must be …". */
  title?: string;
  description?: string;
  default?: unknown;
  enum?: readonly unknown[];
  pattern?: string;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
  minProperties?: number;
  maxProperties?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: false | Schema;
  anyOf?: Schema[];
  isOptional?: true;
  /** Another way to write it: text in any letter case, or seconds with a unit. */
  alsoWritten?: 'in any case' | 'with a unit';
  /** By keyword, what to say in place of the usual error. */
  refusals?: Record<string, Refusal>;
  decode?: (value: never, site: Site) => unknown;
  /** Never set: it carries the type. */
  readonly decoded?: { value: T };
}

export interface Traits {
  /** How a new value takes effect; in place when not given. `uncompared` values only guide trueup or a creation. */
  change?: 'in place' | 'while stopped' | 'replace' | 'never' | 'uncompared';
  /** Omitting the field leaves it as found, rather than resetting it. With `until set`, only until a manifest has given it. */
  leftAsFound?: true | 'until set';
  /** An object whose keys are settings in their own right. See `settingGroup`. */
  isGroup?: true;
}

export interface Refusal {
  /** `{value}` stands for the text that was given, in quotes. */
  cause: string;
  fix: string;
}

/** Where a value was written. */
export interface Site {
  /** A JSON pointer into its document. */
  at: string;
  /** Reads a file named relative to the manifest. */
  readFile(name: string): Buffer;
}

export type Decoded<S> = S extends Schema<infer T> ? T : never;

type OptionalKeys<P> = { [K in keyof P]: undefined extends Decoded<P[K]> ? K : never }[keyof P];
export type DecodedProperties<P> = { [K in Exclude<keyof P, OptionalKeys<P>>]: Decoded<P[K]> } & {
  [K in OptionalKeys<P>]?: Decoded<P[K]>;
};
export type Keywords = Omit<Schema, 'decoded'>;

/** Thrown by a `decode` for a value that has the right shape and still makes no sense. */
export class InvalidValue extends Error {
  constructor(
    cause: string,
    readonly fix: string,
  ) {
    super(cause);
  }
}

export function decoded<T, U>(schema: Schema<T>, decode: (value: T, site: Site) => U): Schema<U> {
  const { decoded: _type, decode: inner, ...keywords } = schema;
  return { ...keywords, decode: (value, site) => decode(inner ? (inner(value, site) as T) : value, site) };
}

/** Adds keywords whose error has words of its own. Unlike a check in `decode`, editors apply them too. */
export const constrained = <T>(schema: Schema<T>, keywords: Keywords, refusal: Refusal): Schema<T> => ({
  ...schema,
  ...keywords,
  refusals: { ...schema.refusals, ...Object.fromEntries(Object.keys(keywords).map((keyword) => [keyword, refusal])) },
});

export const required = <T>(schema: Schema<T>, description: string, traits?: Traits): Schema<T> => ({
  ...schema,
  description,
  ...traits,
});

export const optional = <T>(schema: Schema<T>, description: string, traits?: Traits): Schema<T | undefined> => ({
  ...required(schema, description, traits),
  isOptional: true,
});

/** `fallback` is written as a manifest would write it, and is decoded like any other value. */
export const defaulted = <T>(
  schema: Schema<T>,
  fallback: unknown,
  description: string,
  traits?: Traits,
): Schema<T> => ({
  ...required(schema, description, traits),
  isOptional: true,
  default: fallback,
});

/** Plain JSON Schema, for editors and for ajv. */
export function toJsonSchema(schema: Schema & { aws?: unknown; storage?: unknown }): Record<string, unknown> {
  const { change, leftAsFound, isGroup, isOptional, alsoWritten, refusals, decode, aws, storage, ...standard } = schema;
  const { properties, items, anyOf, additionalProperties, ...keywords } = standard;
  return {
    ...keywords,
    properties:
      properties && Object.fromEntries(Object.entries(properties).map(([name, value]) => [name, toJsonSchema(value)])),
    items: items && toJsonSchema(items),
    anyOf: anyOf?.map(toJsonSchema),
    additionalProperties: additionalProperties && toJsonSchema(additionalProperties),
  };
}
