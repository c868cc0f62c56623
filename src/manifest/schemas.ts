import { accessSpec } from '../model/access.js';
import { API_VERSION, isKind, KIND_NAMES, type Kind } from '../model/address.js';
import { resourceName, stackSpec } from '../model/desired.js';
import { MODELS } from '../model/kinds/index.js';
import { defaulted, optional, required, type Schema } from '../model/schema.js';
import { mapOf, object, oneOf, text } from '../model/values.js';

/** The documents that describe no resource. */
const OTHER_DOCUMENTS = {
  Stack: { spec: stackSpec, summary: 'Names the stack, and says where it lives.' },
  Access: {
    spec: accessSpec,
    summary: 'Paths that every plan has to leave open, or closed. Nothing of it is stored in AWS.',
  },
};

export type DocumentKind = Kind | keyof typeof OTHER_DOCUMENTS;

export const DOCUMENT_KINDS: readonly DocumentKind[] = ['Stack', ...KIND_NAMES, 'Access'];

const metadata = object({
  name: required(resourceName, 'With the kind, its address in the stack.'),
  labels: optional(mapOf(text()), 'Accepted and ignored.'),
  annotations: optional(mapOf(text()), 'Accepted and ignored.'),
});

export function documentSchema(kind: DocumentKind): Schema {
  const { spec, summary }: { spec: Schema; summary: string } = isKind(kind) ? MODELS[kind] : OTHER_DOCUMENTS[kind];
  return object(
    {
      apiVersion: required(oneOf(API_VERSION), 'The version of the manifest format.'),
      kind: required(oneOf(kind), summary),
      metadata: required(metadata, 'Its name.'),
      spec: spec.required?.length ? required(spec, summary) : defaulted(spec, {}, summary),
    },
    { description: summary },
  );
}
