/** Manifests as a person would write them. */

import { COLLECTION_STYLE, dump, type Node, visit } from 'js-yaml';
import { API_VERSION } from '../model/address.js';
import { isRecord } from '../model/collections.js';
import { looksLikeId } from '../model/id.js';
import { canonicalJson } from '../model/json.js';
import type { Schema } from '../model/schema.js';
import { choiceFor, propertySchema } from './coerce.js';
import { type DocumentKind, documentSchema } from './schemas.js';

/** A `spec` as it is written, before any check. */
export type WrittenSpec = Record<string, unknown>;

export interface Written {
  kind: DocumentKind;
  name: string;
  spec: WrittenSpec;
  comments?: string[];
}

const LONGEST_NAME = 63;
const WIDEST_INLINE = 72;

/** Leaves out a value that is the usual one. For a default that depends on other fields, which the schema cannot know. */
export const unless = <T>(value: T, usual: unknown): T | undefined =>
  canonicalJson(value) === canonicalJson(usual) ? undefined : value;

function withoutDefaults(schema: Schema, value: unknown): unknown {
  if (schema.anyOf) return withoutDefaults(choiceFor(schema.anyOf, value), value);
  if (Array.isArray(value)) return value.map((item) => withoutDefaults(schema.items ?? {}, item));
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).map(([name, item]) => {
    const field = propertySchema(schema, name) ?? {};
    return [name, unless(withoutDefaults(field, item), field.default)];
  });
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

export const toDocument = ({ kind, name, spec }: Written): unknown =>
  withoutDefaults(documentSchema(kind), { apiVersion: API_VERSION, kind, metadata: { name }, spec });

function inlineWidth(node: Node): number {
  if (node.kind === 'scalar') return node.value.includes('\n') ? WIDEST_INLINE : node.value.length;
  if (node.kind === 'alias') return 0;
  const parts = node.kind === 'mapping' ? node.items.flatMap(({ key, value }) => [key, value]) : node.items;
  const isTable = node.kind === 'sequence' && parts.some(({ kind }) => kind === 'mapping');
  return parts.reduce((width, part) => width + inlineWidth(part) + 2, isTable ? WIDEST_INLINE : 2);
}

/** Short values stay on one line. The document and its `spec` never do, so that a change is one line of a diff. */
export function toYaml(document: unknown): string {
  return dump(document, {
    noRefs: true,
    lineWidth: -1,
    flowBracketPadding: true,
    transform: (documents) =>
      visit(documents, (node, { depth }) => {
        if (node.kind !== 'mapping' && node.kind !== 'sequence') return;
        if (depth > 1 && inlineWidth(node) <= WIDEST_INLINE) node.style = COLLECTION_STYLE.FLOW;
        const metadata = depth === 0 && node.kind === 'mapping' ? node.items[2]?.value : undefined;
        if (metadata?.kind === 'mapping') metadata.style = COLLECTION_STYLE.FLOW;
      }),
  });
}

function withComments(written: Written): string {
  const comments = (written.comments ?? []).map((text) => `# ${text.replace(/[\p{C}\p{Zl}\p{Zp}]+/gu, ' ')}\n`);
  return comments.join('') + toYaml(toDocument(written));
}

export const writeManifests = (documents: Written[]): string => documents.map(withComments).join('---\n');

/** Turns any text into a name that is valid, is read as neither an id nor an address, and is new within its kind. */
export class Namer {
  readonly #taken = new Set<string>();

  take(kind: DocumentKind, preferred: string): string {
    const words = preferred
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [kind.toLowerCase()];
    const stem = words.join(looksLikeId(words.join('-')) ? '_' : '-');
    for (let count = 1; ; count++) {
      const suffix = count > 1 ? `-${count}` : '';
      const name = stem.slice(0, LONGEST_NAME - suffix.length).replace(/-$/, '') + suffix;
      if (!this.#taken.has(`${kind}/${name}`)) return this.reserve(kind, name);
    }
  }

  reserve(kind: DocumentKind, name: string): string {
    this.#taken.add(`${kind}/${name}`);
    return name;
  }
}
