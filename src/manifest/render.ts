/** The manifests as they are once filled in, for people to read. */
import { API_VERSION } from '../model/address.js';
import { filterKeys, isRecord } from '../model/collections.js';
import type { Stack } from '../model/desired.js';
import type { UserData } from '../model/kinds/machines/user-data.js';
import { coerce } from './coerce.js';
import type { Manifest } from './document.js';
import type { Manifests } from './load.js';
import { documentSchema } from './schemas.js';

/** `withheld` is no field, so the result cannot be applied: that would give the machines other user data. */
function withheld(written: unknown, { size, digest }: UserData): object {
  const kept = isRecord(written) ? filterKeys(written, (key) => key !== 'text') : {};
  return { ...kept, withheld: `${size} bytes, digest ${digest}` };
}

function shown({ kind, yaml, spec: decoded }: Manifest, { name, region }: Stack): object {
  const { metadata, spec } = coerce(documentSchema(kind), yaml.value) as Record<string, Record<string, unknown>>;
  const header = { apiVersion: API_VERSION, kind, metadata };
  if (kind === 'Stack')
    return { ...header, metadata: { ...metadata, name }, spec: { ...spec, ...(region && { region }) } };
  const { userData } = decoded as { userData?: UserData };
  if (userData) return { ...header, spec: { ...spec, userData: withheld(spec?.userData, userData) } };
  return { ...header, ...(spec && { spec }) };
}

/** In the order of the files. The Stack's `values` are left out, since they may be meant for user data. */
export const filledDocuments = ({ documents = [], desired }: Manifests): object[] =>
  documents.map((document) => shown(document, desired.stack));
