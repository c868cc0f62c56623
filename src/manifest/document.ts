import { resolve } from 'node:path';
import { API_VERSION, addressOf } from '../model/address.js';
import { isRecord } from '../model/collections.js';
import { didYouMean } from '../model/problem.js';
import { coerce } from './coerce.js';
import { decode } from './decode.js';
import { explain, quoted, type ShapeProblem } from './explain.js';
import type { Findings } from './findings.js';
import { valueAtPath } from './pointers.js';
import { DOCUMENT_KINDS, type DocumentKind, documentSchema } from './schemas.js';
import { readBeside } from './sources.js';
import { validatorFor } from './validators.js';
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

/** Checks one document on its own, and brings it to its normal form. */
export function readManifest(yaml: YamlDocument, findings: Findings): Manifest | undefined {
  const { value } = yaml;
  const kind = DOCUMENT_KINDS.find((known) => isRecord(value) && value.kind === known);
  const name = nameIn(yaml);
  const address = kind && name && addressOf(kind, name);
  const faults: string[] = [];
  function report({ part, ...problem }: ShapeProblem): void {
    faults.push(problem.at);
    findings.add({ ...problem, address, position: yaml.locate(problem.at, part) });
  }
  if (!kind) return void report(kindProblem(value));

  const schema = documentSchema(kind);
  const typed = coerce(schema, value);
  const validate = validatorFor(kind);
  if (!validate(typed)) for (const problem of explain(schema, typed, validate.errors ?? [])) report(problem);
  const files: string[] = [];
  function readFile(file: string): Buffer {
    files.push(resolve(yaml.source.baseDir, file));
    return readBeside(yaml.source, file);
  }
  const spec = valueAtPath(decode(schema, typed, { readFile, faults, report }), ['spec']);
  return name && address ? { yaml, kind, name, address, spec, files, isValid: faults.length === 0 } : undefined;
}
