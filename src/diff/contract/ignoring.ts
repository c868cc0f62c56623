import type { Kind } from '../../model/address.js';
import type { Declared } from '../../model/desired.js';

/** Where `field` is left as found, so are the fields that take their values from it. */
export function alsoIgnoring<K extends Kind>(declared: Declared<K>, field: string, derived: string[]): Declared<K> {
  const { spec } = declared;
  const { ignore } = spec.lifecycle;
  if (!ignore.includes(field)) return declared;
  return { ...declared, spec: { ...spec, lifecycle: { ...spec.lifecycle, ignore: [...ignore, ...derived] } } };
}
