/**
 * JSON Schemas for editors. trueup reads every scalar as text and types it by its field, while an editor types it by
 * its looks. So these take `port: "80"`, `version: 1.10` and `protocol: TCP`, as trueup does. They also take a
 * variable in any field, which trueup itself checks only once it is filled in.
 */
import { isOmittedWhenEmpty } from '../../src/manifest/coerce.js';
import { DOCUMENT_KINDS, type DocumentKind, documentSchema } from '../../src/manifest/schemas.js';
import { API_VERSION } from '../../src/model/address.js';
import { type Schema, toJsonSchema } from '../../src/model/schema.js';

const DRAFT = 'http://json-schema.org/draft-07/schema#';
const VARIABLE = String.raw`\$\((values\.|stack\.|each\b)`;
const NUMERALS = ['1', '200', '123456789012'];

const inAnyCase = (word: unknown) =>
  String(word).replace(/[a-z]|[^\w/-]/gi, (one) =>
    /[a-z]/i.test(one) ? `[${one.toLowerCase()}${one.toUpperCase()}]` : `\\${one}`,
  );

const spellingsOf = (words: readonly unknown[]) => `^(${words.map(inAnyCase).join('|')})$`;

/** The same pattern for capitals too. JSON Schema has no flag for that. */
const caseless = (pattern: string) =>
  pattern.replace(/\\.|\[[^\]]*\]|[a-z]/g, (part) => {
    if (part.startsWith('['))
      return part.replace(/\\.|[a-z](-[a-z])?/g, (one) => (one[0] === '\\' ? one : one + one.toUpperCase()));
    return part.length > 1 ? part : inAnyCase(part);
  });

function scalarKeywords({ type, enum: choices, pattern = '', alsoWritten }: Schema): object {
  if (alsoWritten === 'in any case') return { pattern: caseless(pattern) };
  // The enum stays, since editors complete from it.
  if (choices)
    return { enum: undefined, anyOf: [{ enum: choices }, { type: 'string', pattern: spellingsOf(choices) }] };
  if (type === 'boolean') return { type: [type, 'string'], pattern: spellingsOf([true, false]) };
  if (alsoWritten === 'with a unit')
    return { type: [type, 'string'], pattern: '^(0|[1-9][0-9]*|([0-9.]+ ?[A-Za-z]+ ?)+)$' };
  if (type === 'integer') return { type: [type, 'string'], pattern: '^-?(0|[1-9][0-9]*)$' };
  if (type === 'number') return { type: [type, 'string'], pattern: '^-?(0|[1-9][0-9]*)(\\.[0-9]+)?$' };
  if (type !== 'string') return {};
  const takes = (sample: string) => new RegExp(pattern, 'u').test(sample);
  return { type: [type, ...(NUMERALS.some(takes) ? ['number'] : []), ...(takes('true') ? ['boolean'] : [])] };
}

/** `pattern` and `maxLength` bear on text alone, so each type keeps its own keywords, and an editor its precise errors. */
function orVariable(schema: Record<string, unknown>): Record<string, unknown> {
  const { type, anyOf, pattern, maxLength } = schema;
  if (Array.isArray(anyOf)) {
    const isEnum = anyOf[0].enum;
    return isEnum ? { ...schema, anyOf: anyOf.map((choice) => (choice.enum ? choice : orVariable(choice))) } : schema;
  }
  if (type === 'object' || type === 'array')
    return { ...schema, type: [type, 'string'], pattern: `^${VARIABLE}[^()]*\\)$` };
  return {
    ...schema,
    pattern: pattern && `${pattern}|${VARIABLE}`,
    maxLength: undefined,
    // An editor would count the characters of the variable's name.
    ...(maxLength !== undefined && { if: { not: { type: 'string', pattern: VARIABLE } }, ...onlyThen({ maxLength }) }),
  };
}

// biome-ignore lint/suspicious/noThenProperty: the keyword is JSON Schema's
const onlyThen = (schema: object) => ({ then: schema });

/** A field left empty counts as omitted. */
function orEmpty(schema: Record<string, unknown>): object {
  const { type, anyOf } = schema;
  return Array.isArray(anyOf)
    ? { ...schema, anyOf: [...anyOf, { type: 'null' }] }
    : { ...schema, type: [type, 'null'].flat() };
}

function asField(field: Schema): object {
  const schema = orVariable(lenient(field));
  return field.isOptional && isOmittedWhenEmpty(field) ? orEmpty(schema) : schema;
}

function lenient(schema: Schema): Record<string, unknown> {
  const { properties, items, anyOf, additionalProperties, required } = schema;
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, asField(field)]);
  return {
    ...toJsonSchema(schema),
    required: required?.length ? required : undefined,
    // An editor would count the fields that are left empty.
    maxProperties: properties ? undefined : schema.maxProperties,
    properties: properties && Object.fromEntries(fields),
    items: items && orVariable(lenient(items)),
    anyOf: anyOf?.map((choice) => orVariable(lenient(choice))),
    additionalProperties: additionalProperties && asField(additionalProperties),
    ...scalarKeywords(schema),
  };
}

function schemaOf(kind: DocumentKind): object {
  const schema = documentSchema(kind);
  const { properties, ...keywords } = lenient(schema);
  // These say what the document is, so no variable can stand for them.
  const header = {
    apiVersion: { const: API_VERSION },
    kind: { const: kind },
    metadata: lenient(schema.properties?.metadata ?? {}),
  };
  return { $schema: DRAFT, title: `trueup ${kind}`, ...keywords, properties: { ...(properties as object), ...header } };
}

const fileOf = (kind: string) => `${kind.replace(/(?<=.)[A-Z]/g, '-$&').toLowerCase()}.json`;

/** `if` picks one kind, so that an editor reports that kind's faults and not every other kind's too. */
const anyDocument = {
  $schema: DRAFT,
  title: 'trueup manifest',
  type: ['object', 'null'],
  required: ['apiVersion', 'kind'],
  properties: { apiVersion: { const: API_VERSION }, kind: { enum: DOCUMENT_KINDS } },
  allOf: DOCUMENT_KINDS.map((kind) => ({
    if: { type: 'object', required: ['kind'], properties: { kind: { const: kind } } },
    ...onlyThen({ $ref: fileOf(kind) }),
  })),
};

/** By file name. */
export const editorSchemas = (): Record<string, object> => ({
  'manifest.json': anyDocument,
  ...Object.fromEntries(DOCUMENT_KINDS.map((kind) => [fileOf(kind), schemaOf(kind)])),
});
