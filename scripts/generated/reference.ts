/** docs/reference.md, from the field tables. */
import { describeSchema } from '../../src/manifest/explain.js';
import { DOCUMENT_KINDS, type DocumentKind, documentSchema } from '../../src/manifest/schemas.js';
import { isKind, KIND_NAMES } from '../../src/model/address.js';
import { fieldTable } from '../../src/model/kinds/index.js';
import { lookup } from '../../src/model/reference.js';
import type { Schema } from '../../src/model/schema.js';

const INTRODUCTION = `# Reference

<!-- Written by \`npm run generate\`. Edit the field tables in src/model, not this page. -->

The fields of each kind's \`spec\`. [Manifests](manifests.md) explains documents, references and the lifecycle.

An omitted field means its default, so deleting a line undoes it. The exceptions say _left as found_: omitted, they keep
whatever AWS has, unless they say _until set_: once trueup has set such a field, deleting its line undoes it.
\`rules[].port\` is the \`port\` of each item of \`rules\`. A nested field is _required_ only where its
parent is given in that form, and changes as its parent does unless it says otherwise.`;

const WAYS_OF_CHANGE = [
  ['in place', 'The resource keeps its id'],
  ['while stopped', 'The instance is stopped, changed and started again'],
  ['by replacement', 'A successor is made, its users move to it, and the old one is deleted'],
  ['never', 'The plan is refused'],
  ['not compared', 'The field guides trueup or a creation, and is not read back from AWS'],
];

const CHANGES = {
  'in place': 'in place',
  'while stopped': 'while stopped',
  replace: 'by replacement',
  never: 'never',
  uncompared: 'not compared',
};

/** Outside code, these would be read as Markdown or HTML. */
const literal = (words: string) =>
  words.replace(/`[^`]*`|[*<[\]$]/g, (found) => (found.length > 1 ? found : `\\${found}`));

/** Aligned as the formatter would, so that it leaves the page alone. */
function table(head: string[], rows: string[][]): string {
  const escaped = rows.map((cells) => cells.map((cell) => cell.replaceAll('|', '\\|')));
  const widths = head.map((title, column) => Math.max(title.length, ...escaped.map((cells) => cells[column].length)));
  return [head, widths.map((width) => '-'.repeat(width)), ...escaped]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}

function typeOf(schema: Schema): string {
  const { title, anyOf, items, properties, additionalProperties } = schema;
  if (title) return literal(title);
  if (schema.enum) return schema.enum.map((choice) => `\`${choice}\``).join(', ');
  if (anyOf?.[0] && anyOf[1]?.items === anyOf[0]) return `${typeOf(anyOf[0])}; or a list of them`;
  if (anyOf) return [...new Set(anyOf.map(typeOf))].join(', or ');
  if (items) return `a list of ${pluralOf(items)}`;
  if (additionalProperties) return `a map of ${pluralOf(additionalProperties)}`;
  return properties ? 'an object' : describeSchema(schema);
}

function pluralOf(schema: Schema): string {
  const one = typeOf(schema);
  return { text: 'text', 'an object': 'objects' }[one] ?? `values, each ${one}`;
}

function defaultOf({ isOptional, leftAsFound, default: fallback, aws }: Schema & { aws?: object }): string {
  if (!isOptional) return '_required_';
  if (leftAsFound) return aws || leftAsFound === 'until set' ? '_left as found until set_' : '_left as found_';
  const written = typeof fallback === 'string' ? fallback : JSON.stringify(fallback);
  return written && written !== '{}' ? `\`${written}\`` : '';
}

/** Each field at any depth, by its path. Lookups have a section of their own. */
function fieldsIn(schema: Schema, path = ''): [string, Schema][] {
  const { anyOf, items, properties = {}, additionalProperties } = schema;
  if (properties === lookup.properties) return [];
  if (anyOf?.[1] && anyOf[1].items === anyOf[0]) return fieldsIn(anyOf[1], path);
  if (anyOf) return [...new Map(anyOf.flatMap((choice) => fieldsIn(choice, path)))];
  if (items) return fieldsIn(items, `${path}[]`);
  if (additionalProperties) return fieldsIn(additionalProperties, `${path}.*`);
  return Object.entries(properties).flatMap(([name, field]): [string, Schema][] => {
    const inner = path ? `${path}.${name}` : name;
    return inner === 'lifecycle' ? [] : [[inner, field], ...fieldsIn(field, inner)];
  });
}

const cellsOf = ([path, field]: [string, Schema]) => [
  `\`${path}\``,
  typeOf(field),
  defaultOf(field),
  literal(field.description ?? ''),
];

const HEAD = ['Field', 'Value', 'Default', 'Meaning'];

const plainTable = ({ properties }: Schema) => table(HEAD, fieldsIn({ properties: { ...properties } }).map(cellsOf));

function changeOf([path, { change }]: [string, Schema]): string {
  if (change) return CHANGES[change];
  return path.includes('.') ? '' : CHANGES['in place'];
}

function section(kind: DocumentKind): string[] {
  const { description = '', properties: { spec = {} } = {} } = documentSchema(kind);
  const rows = fieldsIn(spec).map((field) => [...cellsOf(field), changeOf(field)]);
  return [`## ${kind}`, literal(description), isKind(kind) ? table([...HEAD, 'Changed'], rows) : plainTable(spec)];
}

export const referencePage = (): string =>
  `${[
    INTRODUCTION,
    table(['Changed', 'Meaning'], WAYS_OF_CHANGE),
    `Kinds: ${DOCUMENT_KINDS.map((kind) => `[${kind}](#${kind.toLowerCase()})`).join(', ')}.`,
    '## Metadata',
    'The `Stack` takes neither `environments` nor `forEach` here. [Environments](environments.md) explains those two.',
    plainTable(documentSchema(KIND_NAMES[0]).properties?.metadata ?? {}),
    '## Lifecycle',
    'Every kind but `Stack` and `Access` takes these under `lifecycle`.',
    plainTable(fieldTable(KIND_NAMES[0]).lifecycle ?? {}),
    '## Lookups',
    'A reference is a name in the stack, an AWS id or ARN, or a lookup with these fields.',
    plainTable(lookup),
    ...DOCUMENT_KINDS.flatMap(section),
  ].join('\n\n')}\n`;
