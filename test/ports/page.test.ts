import { readdirSync, readFileSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { DOCUMENT_KINDS, documentSchema } from '../../src/manifest/schemas.js';
import { KIND_NAMES } from '../../src/model/address.js';

const test = suite('docs/terraform.md');

const page = readFileSync('docs/terraform.md', 'utf8');
const codeIn = (text) => Array.from(text.matchAll(/`([^`]+)`/g), ([, code]) => code);
const cellsOf = (line) =>
  line
    .slice(1, -1)
    .split('|')
    .map((cell) => cell.trim());

/** The rows of every table whose second column has this title. */
const rowsUnder = (title) =>
  page
    .split('\n\n')
    .map((block) => block.trim().split('\n').map(cellsOf))
    .flatMap(([head, , ...rows]) => (head[1] === title ? rows : []));

/** A list, or a choice of forms, on the way stands for any of them. */
function has(schema, [key, ...rest]: string[]) {
  if (!schema || key === undefined) return Boolean(schema);
  const forms = schema.anyOf ?? (schema.items && [schema.items]);
  return forms ? forms.some((form) => has(form, [key, ...rest])) : has(schema.properties?.[key], rest);
}

/** `name` is a kind, alone or with a path into its spec or its `metadata`. */
function exists(name) {
  const [kind, ...path] = name.replaceAll('[]', '').split('.');
  return DOCUMENT_KINDS.includes(kind) && has(documentSchema(kind), path[0] === 'metadata' ? path : ['spec', ...path]);
}

/** In a row, a field is of the row's kind, or of the list that comes before "each with". */
function namesIn([, kindCell, fieldsCell]) {
  const [kind] = codeIn(kindCell);
  const [own, nested = []] = fieldsCell
    .split('each with')
    .map((text) => codeIn(text).filter((code) => /^[a-z]/.test(code)));
  return [...own, ...nested.map((field) => `${own.at(-1)}.${field}`)].map((field) => `${kind}.${field}`);
}

test('every kind and field that it names exists', () => {
  const names = [
    ...rowsUnder('Kind').flatMap(namesIn),
    ...codeIn(page).filter((code) => /^[A-Z]/.test(code)),
    ...codeIn(page).flatMap((code) => (/^(lifecycle|metadata)\./.test(code) ? `Instance.${code}` : [])),
  ];
  assert.ok(names.includes('LoadBalancer.listeners[].rules.hosts'));
  assert.equal(
    names.filter((name) => !exists(name)),
    [],
  );
  assert.equal(['Vcp', 'Vpc.cdir', 'LoadBalancer.listeners[].hosts'].filter(exists), []);
});

test('it maps every kind', () => {
  const mapped = rowsUnder('Kind')
    .flat()
    .flatMap(codeIn)
    .map((code) => code.split('.')[0]);
  assert.equal(
    KIND_NAMES.filter((kind) => !mapped.includes(kind)),
    [],
  );
});

test('its counts and its gaps are those of the ports', async () => {
  const modules = readdirSync('test/ports')
    .flatMap((file) => /^.+(?=\.features\.ts$)/.exec(file) ?? [])
    .sort();
  const ports = await Promise.all(
    modules.map(async (name) => [name, (await import(`./${name}.features.ts`)).FEATURES]),
  );
  const countsOf = ([name, features]) => [
    name,
    `${features.length}`,
    `${features.filter(({ field }) => field).length}`,
  ];
  const gapsOf = ([name, features]) => features.flatMap(({ feature, left }) => (left ? [[name, feature, left]] : []));
  assert.equal(rowsUnder('Features'), [...ports, ['All', ports.flatMap(([, features]) => features)]].map(countsOf));
  assert.equal(rowsUnder('Not ported'), ports.flatMap(gapsOf));
});

test.run();
