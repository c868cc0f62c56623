import { isRecord } from '../model/collections.js';
import { parseDuration } from '../model/duration.js';
import type { Schema } from '../model/schema.js';

const NUMBER = /^-?(0|[1-9]\d{0,14})(\.\d+)?$/;
const BOOLEANS = new Map(Object.entries({ true: true, false: false }));

function coerceScalar(schema: Schema, value: unknown): unknown {
  if (typeof value !== 'string') return value;
  if (schema.alsoWritten === 'with a unit' && !NUMBER.test(value)) return parseDuration(value) ?? value;
  if (schema.enum) return schema.enum.find((choice) => String(choice).toLowerCase() === value.toLowerCase()) ?? value;
  if (schema.alsoWritten === 'in any case') return value.toLowerCase();
  if (schema.type === 'boolean') return BOOLEANS.get(value.toLowerCase()) ?? value;
  return (schema.type === 'integer' || schema.type === 'number') && NUMBER.test(value) ? Number(value) : value;
}

/** Scores how likely the author of a value is to have meant this schema. */
function likelihood(schema: Schema, value: unknown): number {
  if (schema.anyOf) return Math.max(...schema.anyOf.map((choice) => likelihood(choice, value)));
  if (Array.isArray(value)) return Number(schema.type === 'array');
  if (isRecord(value)) {
    const known = Object.keys(schema.properties ?? {}).filter((name) => name in value);
    return schema.type === 'object' ? 1 + known.length : 0;
  }
  if (schema.type === 'array' || schema.type === 'object') return 0;
  if (schema.type === 'string') return typeof value === 'string' ? 2 : 0;
  const typed = coerceScalar(schema, value);
  const isMatch = schema.enum?.includes(typed) ?? typeof typed === (schema.type === 'boolean' ? 'boolean' : 'number');
  return isMatch ? 3 : 1;
}

/** The choice of a union that the author meant. A value is typed, decoded and explained by that choice alone. */
export function choiceFor(choices: Schema[], value: unknown): Schema {
  return choices.reduce((best, choice) => (likelihood(choice, value) > likelihood(best, value) ? choice : best));
}

export function propertySchema(schema: Schema, name: string): Schema | undefined {
  const { properties = {}, additionalProperties } = schema;
  return Object.hasOwn(properties, name) ? properties[name] : additionalProperties || undefined;
}

const takesList = ({ type, anyOf = [] }: Schema): boolean => type === 'array' || anyOf.some(takesList);

/** `egress:` with its rules commented out may mean none, while omitting `egress` means all. So such a list may not be left empty. */
export const isOmittedWhenEmpty = (field: Schema): boolean =>
  !(field.isOptional && takesList(field)) || (Array.isArray(field.default) && field.default.length === 0);

/**
 * Gives text the type and the letter case that its schema asks for, and drops the fields that were left empty.
 * ajv's `coerceTypes` will not do: it reads `022` as 22, and a field left empty as 0, false or "".
 */
export function coerce(schema: Schema, value: unknown): unknown {
  if (schema.anyOf) return coerce(choiceFor(schema.anyOf, value), value);
  if (Array.isArray(value)) return value.map((item) => coerce(schema.items ?? {}, item));
  if (!isRecord(value)) return coerceScalar(schema, value);
  const given = Object.entries(value).filter(([name, item]) => {
    const field = item === null && schema.properties && propertySchema(schema, name);
    return !(field && isOmittedWhenEmpty(field));
  });
  const typed = given.map(([name, item]) => {
    const field = propertySchema(schema, name) ?? {};
    // An entry of a map that is left empty, such as the environment `dev:`, means its default.
    return [name, coerce(field, schema.properties ? item : (item ?? field.default ?? item))];
  });
  return Object.fromEntries(typed);
}
