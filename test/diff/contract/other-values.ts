/** Other values that a field could take, made from its schema alone. Some will be refused, which does no harm. */
import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { hasVariable } from '../../../src/manifest/environments/variables.js';
import { Stack } from '../../support/stack.js';

const EXAMPLES = readdirSync('examples')
  .filter((file) => file.endsWith('.yaml'))
  .flatMap((file) => Stack.example(file.replace('.yaml', '')).documents)
  .filter((document) => !hasVariable(JSON.stringify(document)));

/** For text whose form no schema tells. */
const TEXTS = ['other', 'ZOTHERZONE', '10.2.0.200', '10.2.128.0/20', '100.96.0.0/15'];

const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

function texts({ pattern, title = '' }, namesOf) {
  const [, kind] = /^a reference to an? (\w+)/.exec(title) ?? [];
  if (kind) return namesOf(kind);
  const [, usual] = /^an address such as (\w+)/.exec(title) ?? [];
  if (usual) return ['Instance', usual].flatMap((one) => namesOf(one).map((name) => `${one}/${name}`));
  const example = /such as "?([^",\s]+)/.exec(title)?.slice(1) ?? [];
  const generated =
    pattern && !pattern.includes('(?')
      ? fc.sample(fc.stringMatching(new RegExp(pattern)), { seed: 1, numRuns: 2 })
      : [];
  return [...example, ...generated, ...TEXTS];
}

function objects({ properties, required = [], additionalProperties }, value, namesOf) {
  if (!properties)
    return valuesFor(additionalProperties, undefined, namesOf).map((item) => ({ ...value, other: item }));
  const least = Object.fromEntries(required.map((name) => [name, valuesFor(properties[name], undefined, namesOf)[0]]));
  const start = isObject(value) ? value : least;
  const edits = Object.entries(properties).flatMap(([name, field]) =>
    valuesFor(field, start[name] ?? field.default, namesOf)
      .slice(0, 2)
      .map((item) => ({ ...start, [name]: item })),
  );
  return [start, ...edits];
}

function lists({ items }, value, namesOf) {
  const [first, ...rest] = Array.isArray(value) ? value : [];
  return [rest, ...valuesFor(items, first, namesOf).map((item) => [item, ...rest])];
}

function valuesFor(schema, value, namesOf) {
  if (schema.title?.startsWith('a reference')) return texts(schema, namesOf).filter((name) => name !== value);
  if (schema.anyOf) return schema.anyOf.flatMap((choice) => valuesFor(choice, value, namesOf));
  const { minimum = 1, maximum = 1000 } = schema;
  const middle = Math.round(Math.sqrt((minimum || 1) * maximum));
  const byType = {
    boolean: () => [true, false],
    integer: () => [...(Number.isInteger(value) ? [value + 1] : []), middle, minimum, maximum],
    number: () => [(value ?? 0) + 0.5],
    string: () => texts(schema, namesOf),
    object: () => objects(schema, value, namesOf),
    array: () => lists(schema, value, namesOf),
  };
  return (schema.enum ?? byType[schema.type]?.() ?? []).filter((other) => other !== value);
}

export function otherValues(stack, address, field, schema) {
  const namesOf = (kind) => stack.documents.filter((one) => one.kind === kind).map(({ metadata }) => metadata.name);
  const value = stack.spec(address)[field];
  const inExamples = EXAMPLES.filter(({ kind }) => address.startsWith(`${kind}/`)).map(({ spec }) => spec?.[field]);
  const all = [...valuesFor(schema, value ?? schema.default, namesOf), undefined, ...inExamples];
  const unique = new Map(all.map((other) => [JSON.stringify(other), other]));
  unique.delete(JSON.stringify(value));
  return [...unique.values()];
}
