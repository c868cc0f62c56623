import type { ErrorObject } from 'ajv';
import { isRecord } from '../model/collections.js';
import { didYouMean, type Problem } from '../model/problem.js';
import type { Schema } from '../model/schema.js';
import { choiceFor } from './coerce.js';
import { pointersAround, pointerTo, valueAtPath } from './pointers.js';

export type ShapeProblem = Problem & { at: string; part?: 'key' };

/** Errors quote only keys of this form. Any other key may be a line of user data that slipped out of its block. */
const FIELD_NAME = /^[\w./-]{1,40}$/;

/** Quotes a value for an error. A value that is long or looks like a script is withheld: it may be misplaced user data. */
export const quoted = (value: string): string => (/^(?!#!|IyE)[^\r\n=]{0,160}$/.test(value) ? `"${value}"` : '"…"');

const either = (words: readonly unknown[]) =>
  words.length > 1 ? `${words.slice(0, -1).join(', ')} or ${words.at(-1)}` : words.join('');

/** What a schema accepts, as words that complete "must be …". */
export function describeSchema(schema: Schema): string {
  const { title, anyOf, items, minimum, maximum } = schema;
  if (title) return title;
  if (schema.enum) return either(schema.enum);
  if (anyOf)
    return anyOf[1]?.items === anyOf[0]
      ? `${describeSchema(anyOf[0] ?? {})}, or a list of them`
      : either(anyOf.map(describeSchema));
  if (items) return 'a list';
  if (schema.type === 'object') return schema.properties ? `{${Object.keys(schema.properties).join(', ')}}` : 'a map';
  if (schema.type === 'boolean') return 'true or false';
  if (schema.type === 'string') return 'text';
  if (schema.alsoWritten === 'with a unit')
    return maximum === undefined ? 'a duration' : `a duration from ${minimum} to ${maximum} seconds`;
  const noun = schema.type === 'integer' ? 'a whole number' : 'a number';
  if (minimum === undefined) return noun;
  return maximum === undefined ? `${noun} of at least ${minimum}` : `${noun} from ${minimum} to ${maximum}`;
}

/** One of ajv's errors, and what it is about. */
interface Fault {
  error: ErrorObject;
  /** The schema whose keyword failed. */
  schema: Schema;
  /** The same, or the union of which that schema is a choice. */
  field: Schema;
  value: unknown;
  /** The keys that lead to the value, and those keys as a pointer. */
  names: string[];
  at: string;
}

/** ajv reports on every choice of a union. This gives nothing for the choices that the author did not mean. */
function trace(root: Schema, document: unknown, error: ErrorObject): Fault | undefined {
  const names = error.instancePath
    .split('/')
    .slice(1)
    .map((name) => name.replaceAll('~1', '/').replaceAll('~0', '~'));
  const route = error.schemaPath.split('/').slice(1, -1);
  const remaining = [...names];
  let schema: Schema | undefined = root;
  let field = root;
  let value = document;
  while (schema && route.length > 0) {
    const keyword = route.shift();
    if (keyword === 'anyOf') {
      const choices: Schema[] = schema.anyOf ?? [];
      const choice: Schema | undefined = choices[Number(route.shift())];
      schema = choice === choiceFor(choices, value) ? choice : undefined;
    } else {
      if (keyword === 'properties') schema = schema.properties?.[String(route.shift())];
      else schema = keyword === 'items' ? schema.items : schema.additionalProperties || undefined;
      field = schema ?? field;
      value = valueAtPath(value, remaining.splice(0, 1));
    }
  }
  return schema && error.keyword !== 'anyOf' ? { error, schema, field, value, names, at: pointerTo(names) } : undefined;
}

const takesInteger = ({ type, anyOf = [] }: Schema): boolean => type === 'integer' || anyOf.some(takesInteger);

function verdictOn(field: Schema, value: unknown): string {
  if (value === null) return 'has no value';
  const isPadded = typeof value === 'string' && /^0\d+$/.test(value) && takesInteger(field);
  return isPadded ? 'has a leading zero, which could mean octal' : 'is not valid';
}

// Values are never quoted, except a short one in place of a keyword: any other could be user data.
function explainOne({ error, schema, field, value, names, at }: Fault): ShapeProblem | undefined {
  const refusal = schema.refusals?.[error.keyword];
  if (refusal) return { at, cause: refusal.cause.replace('{value}', () => quoted(String(value))), fix: refusal.fix };

  const subject = names.join('.').replace(/\.(\d+)(?=\.|$)/g, '[$1]') || 'The document';
  const known = Object.keys(schema.properties ?? {});
  const { additionalProperty: unknown, missingProperty: missing, limit } = error.params;

  switch (error.keyword) {
    case 'additionalProperties': {
      if (!FIELD_NAME.test(unknown)) {
        const cause = `${subject} has a key here that is no field.`;
        const fix = unknown.includes('\u00A0')
          ? 'Replace its no-break spaces with plain ones.'
          : 'Check the indentation of this line.';
        return { at: `${at}/${unknown}`, part: 'key', cause, fix };
      }
      const isNamespace = at === '/metadata' && unknown === 'namespace';
      const fix = isNamespace
        ? 'A namespace would not keep two stacks apart: give each Stack its own name.'
        : (didYouMean(unknown, known) ?? `It takes ${known.join(', ')}.`);
      return { at: `${at}/${unknown}`, part: 'key', cause: `${subject} has no field "${unknown}".`, fix };
    }
    case 'required': {
      const isMisspelt =
        isRecord(value) && Object.keys(value).some((name) => !known.includes(name) && didYouMean(name, [missing]));
      const fix = `Add it: ${describeSchema(schema.properties?.[missing] ?? {})}.`;
      return isMisspelt ? undefined : { at, cause: `${subject} lacks "${missing}".`, fix };
    }
    case 'minLength':
    case 'minItems':
      return { at, cause: `${subject} is empty.`, fix: 'Give it a value, or remove it.' };
    case 'maxLength':
      return { at, cause: `${subject} is too long.`, fix: `Keep it to ${limit} characters.` };
    case 'maxItems':
      return { at, cause: `${subject} has too many items.`, fix: `Keep it to ${limit}.` };
    default: {
      const guess = schema.enum && typeof value === 'string' && didYouMean(value, schema.enum.map(String));
      const wanted = describeSchema(error.keyword === 'type' || error.keyword === 'enum' ? field : schema);
      if (value === null && field.isOptional) {
        const cause = `${subject} is left empty, which could mean none or its default.`;
        return { at, cause, fix: 'Give it a value, such as [], or remove it.' };
      }
      return { at, cause: `${subject} ${verdictOn(field, value)}.`, fix: guess || `It must be ${wanted}.` };
    }
  }
}

/** ajv's errors, as sentences. */
export function* explain(root: Schema, document: unknown, errors: readonly ErrorObject[]): Generator<ShapeProblem> {
  const faults = errors.flatMap((error) => trace(root, document, error) ?? []);
  // A schema's own refusal presumes the right shape: a misspelt field is no second target of a route.
  const misshapen = new Set(
    faults.flatMap(({ schema, error, at }) => (schema.refusals?.[error.keyword] ? [] : pointersAround(at))),
  );
  for (const fault of faults) {
    const isPremature = fault.schema.refusals?.[fault.error.keyword] && misshapen.has(fault.at);
    const problem = isPremature ? undefined : explainOne(fault);
    if (problem) yield problem;
  }
}
