/** The bundle swaps this file for the same validators compiled ahead of time, which start ten times faster. */
import { Ajv, type ValidateFunction } from 'ajv';
import { savedPlanSchema } from '../model/saved-plan.js';
import { savedSnapshotSchema } from '../model/saved-snapshot.js';
import { toJsonSchema } from '../model/schema.js';
import { DOCUMENT_KINDS, type DocumentKind, documentSchema } from './schemas.js';

export type SchemaName = DocumentKind | 'SavedPlan' | 'SavedSnapshot';

export const AJV_OPTIONS = { allErrors: true, messages: false, validateSchema: false };

export const SCHEMA_NAMES: readonly SchemaName[] = [...DOCUMENT_KINDS, 'SavedPlan', 'SavedSnapshot'];

export function jsonSchemaFor(name: SchemaName): object {
  if (name === 'SavedPlan') return toJsonSchema(savedPlanSchema);
  return toJsonSchema(name === 'SavedSnapshot' ? savedSnapshotSchema : documentSchema(name));
}

const ajv = new Ajv(AJV_OPTIONS);
const compiled: Partial<Record<SchemaName, ValidateFunction>> = {};

export function validatorFor(name: SchemaName): ValidateFunction {
  compiled[name] ??= ajv.compile(jsonSchemaFor(name));
  return compiled[name];
}
