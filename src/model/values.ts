/** The schemas of the values that a manifest can hold. `schema.ts` decodes them and makes fields of them. */
import {
  constrained,
  type Decoded,
  type DecodedProperties,
  decoded,
  type Keywords,
  type Refusal,
  type Schema,
} from './schema.js';

type Properties = Record<string, Schema>;

export const text = (keywords?: Keywords): Schema<string> => ({ type: 'string', ...keywords });

export const matching = (pattern: string, title: string): Schema<string> => text({ pattern, title });

export const integer = (minimum: number, maximum?: number): Schema<number> => ({ type: 'integer', minimum, maximum });

/** For what AWS spells in lower case only, so that capitals can mean nothing else. */
export const lowerCase = (pattern: string, title: string): Schema<string> =>
  text({ pattern, title, alsoWritten: 'in any case' });

export const seconds = (minimum: number, maximum?: number): Schema<number> => ({
  ...integer(minimum, maximum),
  alsoWritten: 'with a unit',
});

export const flag: Schema<boolean> = { type: 'boolean' };

export const port = integer(1, 65535);

export const oneOf = <const T extends readonly (string | number | boolean)[]>(...values: T): Schema<T[number]> => ({
  enum: values,
});

export const anyOf = <S extends Schema[]>(...choices: S): Schema<Decoded<S[number]>> => ({ anyOf: choices });

export const list = <T>(items: Schema<T>, keywords?: Keywords): Schema<T[]> => ({ type: 'array', items, ...keywords });

export const mapOf = <T>(values: Schema<T>): Schema<Record<string, T>> => ({
  type: 'object',
  additionalProperties: values,
});

export function object<P extends Properties>(properties: P, keywords?: Keywords): Schema<DecodedProperties<P>> {
  const required = Object.keys(properties).filter((name) => !properties[name]?.isOptional);
  return { type: 'object', properties, required, additionalProperties: false, ...keywords };
}

/** An object that gives exactly one of these optional fields. It decodes to that field's name and value. */
export const oneFieldOf = <P extends Properties>(properties: P, refusal: Refusal) =>
  decoded(
    constrained(object(properties), { minProperties: 1, maxProperties: 1 }, refusal),
    (given) => Object.entries(given)[0] as [name: keyof P, value: NonNullable<Decoded<P[keyof P]>>],
  );

/** A list that may be written as its only item. */
export const oneOrMany = <T>(item: Schema<T>, keywords?: Keywords): Schema<T[]> =>
  decoded(anyOf(item, list(item, keywords)), (value) => (Array.isArray(value) ? value : [value]) as T[]);
