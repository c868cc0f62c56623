/** What a manifest implies beyond what it says. */
import { addressOf, type Kind } from '../../model/address.js';
import type { Declared } from '../../model/desired.js';
import { type CommonSpec, PLAIN_LIFECYCLE } from '../../model/kind.js';

/** A companion has its parent's tags, and is retained or renamed with it. */
export function companionSpec(parent: Kind, { tags, lifecycle: { onRemove, renamedFrom } }: CommonSpec) {
  return {
    tags,
    lifecycle: { ...PLAIN_LIFECYCLE, onRemove, renamedFrom: renamedFrom && addressOf(parent, renamedFrom) },
  };
}

/** Where `field` is left as found, so are the fields that take their values from it. */
export function alsoIgnoring<K extends Kind>(declared: Declared<K>, field: string, derived: string[]): Declared<K> {
  const { spec } = declared;
  const { ignore } = spec.lifecycle;
  if (!ignore.includes(field)) return declared;
  return { ...declared, spec: { ...spec, lifecycle: { ...spec.lifecycle, ignore: [...ignore, ...derived] } } };
}
