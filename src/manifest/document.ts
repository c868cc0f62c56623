import { isAbsolute, join, resolve } from 'node:path';
import { API_VERSION, addressOf } from '../model/address.js';
import { isRecord } from '../model/collections.js';
import { didYouMean, type Problem } from '../model/problem.js';
import type { Schema } from '../model/schema.js';
import { coerce } from './coerce.js';
import { decode } from './decode.js';
import { explain, quoted, type ShapeProblem } from './explain.js';
import type { Findings } from './findings.js';
import { valueAtPath } from './pointers.js';
import { DOCUMENT_KINDS, type DocumentKind, documentSchema } from './schemas.js';
import { readBeside } from './sources.js';
import { type SchemaName, validatorFor } from './validators.js';
import type { YamlDocument } from './yaml.js';

export interface Manifest {
  yaml: YamlDocument;
  kind: DocumentKind;
  name: string;
  address: string;
  /** In normal form. Unless `isValid`, only the valid parts are. */
  spec: unknown;
  isValid: boolean;
  /** The files that the document names, such as user data. */
  files: string[];
}

function kindProblem(value: unknown): ShapeProblem {
  if (isRecord(value) && value.kind === 'List') {
    return {
      at: '/kind',
      cause: 'This List cannot be read.',
      fix: 'Put its documents under "items", and in no other list.',
    };
  }
  if (!isRecord(value) || value.apiVersion !== API_VERSION) {
    const fix = `Start it with "apiVersion: ${API_VERSION}", or keep the file out of the paths given.`;
    return { at: '/apiVersion', cause: 'This document is not a trueup manifest.', fix };
  }
  const { kind } = value;
  const fix =
    (typeof kind === 'string' && didYouMean(kind, DOCUMENT_KINDS)) || `The kinds are ${DOCUMENT_KINDS.join(', ')}.`;
  return {
    at: '/kind',
    cause: typeof kind === 'string' ? `There is no kind ${quoted(kind)}.` : 'It has no kind.',
    fix,
  };
}

/** The name that a document gives itself, however faulty the rest of the document is. */
export function nameIn({ value }: YamlDocument): string | undefined {
  const name = valueAtPath(value, ['metadata', 'name']);
  return typeof name === 'string' && name !== '' ? name : undefined;
}

export const kindIn = ({ value }: YamlDocument): DocumentKind | undefined =>
  DOCUMENT_KINDS.find((known) => isRecord(value) && value.kind === known);

export function addressIn(yaml: YamlDocument): string | undefined {
  const [kind, name] = [kindIn(yaml), nameIn(yaml)];
  return kind && name && addressOf(kind, name);
}

const placed = (yaml: YamlDocument, { part, ...problem }: ShapeProblem): Problem => ({
  ...problem,
  address: addressIn(yaml),
  position: yaml.locate(problem.at, part),
});

/** Gives a document's scalars their types, and reports where it does not fit its schema. `faults` are those places. */
export function checkShape(yaml: YamlDocument, name: SchemaName, schema: Schema, findings: Findings) {
  const faults: string[] = [];
  function report(problem: ShapeProblem): void {
    faults.push(problem.at);
    findings.add(placed(yaml, problem));
  }
  const typed = coerce(schema, yaml.value);
  const validate = validatorFor(name);
  if (!validate(typed)) for (const problem of explain(schema, typed, validate.errors ?? [])) report(problem);
  return { typed, faults, report };
}

/** Checks one document on its own, and brings it to its normal form. */
export function readManifest(yaml: YamlDocument, findings: Findings): Manifest | undefined {
  const [kind, name, address] = [kindIn(yaml), nameIn(yaml), addressIn(yaml)];
  if (!kind) return void findings.add(placed(yaml, kindProblem(yaml.value)));

  const schema = documentSchema(kind);
  const { typed, faults, report } = checkShape(yaml, kind, schema, findings);
  const files: string[] = [];
  function readFile(file: string): Buffer {
    const { source, fillFile } = yaml;
    files.push(resolve(source.baseDir, file));
    const content = readBeside(source, file);
    return fillFile?.(content, isAbsolute(file) ? file : join(source.baseDir, file)) ?? content;
  }
  const spec = valueAtPath(decode(schema, typed, { readFile, faults, report }), ['spec']);
  return name && address ? { yaml, kind, name, address, spec, files, isValid: faults.length === 0 } : undefined;
}
