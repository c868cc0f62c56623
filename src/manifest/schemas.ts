import { accessSpec } from '../model/access.js';
import { API_VERSION, isKind, KIND_NAMES, type Kind } from '../model/address.js';
import { rememberedBy } from '../model/collections.js';
import { resourceName, stackSpec } from '../model/desired.js';
import { MODELS } from '../model/kinds/index.js';
import { constrained, defaulted, optional, required, type Schema } from '../model/schema.js';
import { list, mapOf, object, oneOf, oneOrMany, text } from '../model/values.js';

const anything: Schema = { title: 'text, a number, a list or a map' };

/** The Stack's fields with `values` and `environments`. `field` stands in for each field that may hold a variable. */
function withEnvironments(field: (schema: Schema) => Schema): Schema {
  const shared = Object.entries(stackSpec.properties ?? {});
  const own = shared.map(([name, schema]) => {
    const description = `${schema.additionalProperties ? 'Laid over' : 'In place of'} the Stack's.`;
    return [name, field(optional(schema, name === 'renamedFrom' ? "Its stack's former name." : description))];
  });
  const environment = object({
    stack: field(optional(resourceName, "Its stack's name; by default the Stack's, `-` and its own.")),
    ...Object.fromEntries(own),
    values: optional(mapOf(anything), "Laid over the Stack's. Maps merge key by key, and anything else is replaced."),
  });
  const environments = constrained(
    mapOf(defaulted(environment, {}, 'An environment.')),
    { minProperties: 1 },
    { cause: 'spec.environments is empty.', fix: 'Name one, or remove it.' },
  );
  return object({
    ...Object.fromEntries(shared.map(([name, schema]) => [name, field(schema)])),
    values: optional(mapOf(anything), 'What `$(values.NAME)` stands for. One that is `null` must be given.'),
    environments: optional(environments, 'By name. `--env` picks one.'),
  });
}

/** The documents that describe no resource. */
const OTHER_DOCUMENTS = {
  Stack: { spec: withEnvironments((schema) => schema), summary: 'Names the stack, and says where it lives.' },
  Access: {
    spec: accessSpec,
    summary: 'Paths that every plan has to leave open, or closed. Nothing of it is stored in AWS.',
  },
};

export type DocumentKind = Kind | keyof typeof OTHER_DOCUMENTS;

export const DOCUMENT_KINDS: readonly DocumentKind[] = ['Stack', ...KIND_NAMES, 'Access'];

const METADATA = {
  name: required(resourceName, 'With the kind, its address in the stack.'),
  labels: optional(mapOf(text()), 'Accepted and ignored.'),
  annotations: optional(mapOf(text()), 'Accepted and ignored.'),
};

/** These say which documents there are, so the one Stack takes neither. */
const COPIES = {
  environments: optional(oneOrMany(resourceName), 'Keeps the document to these environments.'),
  forEach: optional(list(anything), 'Repeats the document, with each item as `$(each)`.'),
};

export const documentSchema = rememberedBy(String, schemaOf);

function schemaOf(kind: DocumentKind): Schema {
  const { spec, summary }: { spec: Schema; summary: string } = isKind(kind) ? MODELS[kind] : OTHER_DOCUMENTS[kind];
  return object(
    {
      apiVersion: required(oneOf(API_VERSION), 'The version of the manifest format.'),
      kind: required(oneOf(kind), summary),
      metadata: required(object(kind === 'Stack' ? METADATA : { ...METADATA, ...COPIES }), 'Its name.'),
      spec: spec.required?.length ? required(spec, summary) : defaulted(spec, {}, summary),
    },
    { description: summary },
  );
}

/** What can be checked of a Stack before its variables are filled in. */
export const unfilledStackSchema = object({
  ...documentSchema('Stack').properties,
  metadata: object({ name: text({ minLength: 1 }) }, { additionalProperties: undefined }),
  spec: optional(
    withEnvironments(() => ({ isOptional: true })),
    'Its fields.',
  ),
});
