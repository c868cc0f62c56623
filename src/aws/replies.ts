/** The SDK types every part of a reply as optional text. Here ids get their type, and what must be there is checked. */
import type { Id } from '../model/id.js';

type IdKey = `${string}${'Id' | 'Arn' | 'ARN'}${'' | 's'}`;

/** Values that are not looked into. The last is the stream of an S3 object. */
type Opaque = string | number | boolean | undefined | null | Date | Uint8Array | { transformToString: unknown };

/** Only free text becomes an `Id`, so an enum under such a key stays an enum. */
type AsIds<T> = T extends (infer Item)[] ? AsIds<Item>[] : string extends T ? Id : Reply<T>;

/** An SDK type, with `Id` at any depth for the keys that end in Id, Arn or ARN, and `Id[]` for their plurals. */
export type Reply<T> = T extends Opaque
  ? T
  : T extends (infer Item)[]
    ? Reply<Item>[]
    : { [Key in keyof T]: Key extends IdKey ? AsIds<T[Key]> : Reply<T[Key]> };

/** Allows any key while `T` is still unknown, since TypeScript checks plain arguments before it infers from a callback. */
export type KeyOf<T> = keyof T | (unknown extends T ? string : never);

/** `T`, with these keys known to be there. */
export type Having<T, Key extends KeyOf<T>> = T & { [K in Key & keyof T]-?: NonNullable<T[K]> };

/** Throws unless this part of a reply has these keys. Ask only for what AWS always sends, whoever owns the resource. */
export function having<T, Key extends KeyOf<T>>(item: T | undefined, ...keys: Key[]): Having<T, Key> {
  const missing = keys.filter((key) => (Object(item)[key] ?? null) === null);
  if (missing.length > 0) throw new Error(`AWS's reply lacks ${missing.join(' and ')}.`);
  return item as Having<T, Key>;
}
