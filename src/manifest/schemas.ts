import { API_VERSION, KIND_NAMES, type Kind } from '../model/address.js';
import { resourceName, stackSpec } from '../model/desired.js';
import { MODELS } from '../model/kinds/index.js';
import { defaulted, optional, required, type Schema } from '../model/schema.js';
import { mapOf, object, oneOf, text } from '../model/values.js';

export type DocumentKind = Kind | 'Stack';

export const DOCUMENT_KINDS: readonly DocumentKind[] = ['Stack', ...KIND_NAMES];

const metadata = object({
  name: required(resourceName, 'With the kind, its address in the stack.'),
  labels: optional(mapOf(text()), 'Accepted and ignored.'),
  annotations: optional(mapOf(text()), 'Accepted and ignored.'),
});

export function documentSchema(kind: DocumentKind): Schema {
  const spec: Schema = kind === 'Stack' ? stackSpec : MODELS[kind].spec;
  const summary = kind === 'Stack' ? 'Names the stack, and says where it lives.' : MODELS[kind].summary;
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
