/** The bundle swaps this file for the same validators compiled ahead of time, which start ten times faster. */
import { Ajv, type ValidateFunction } from 'ajv';
import { savedPlanSchema } from '../model/saved-plan.js';
import { savedSnapshotSchema } from '../model/saved-snapshot.js';
import { toJsonSchema } from '../model/schema.js';
import { DOCUMENT_KINDS, type DocumentKind, documentSchema, unfilledStackSchema } from './schemas.js';

const OTHER_SCHEMAS = {
  UnfilledStack: unfilledStackSchema,
  SavedPlan: savedPlanSchema,
  SavedSnapshot: savedSnapshotSchema,
};

type OtherName = keyof typeof OTHER_SCHEMAS;

export type SchemaName = DocumentKind | OtherName;

export const AJV_OPTIONS = { allErrors: true, messages: false, validateSchema: false };

export const SCHEMA_NAMES: readonly SchemaName[] = [...DOCUMENT_KINDS, ...(Object.keys(OTHER_SCHEMAS) as OtherName[])];

const isOther = (name: SchemaName): name is OtherName => name in OTHER_SCHEMAS;

export const jsonSchemaFor = (name: SchemaName): object =>
  toJsonSchema(isOther(name) ? OTHER_SCHEMAS[name] : documentSchema(name));

const ajv = new Ajv(AJV_OPTIONS);
const compiled: Partial<Record<SchemaName, ValidateFunction>> = {};

export function validatorFor(name: SchemaName): ValidateFunction {
  compiled[name] ??= ajv.compile(jsonSchemaFor(name));
  return compiled[name];
}
