import { createHash } from 'node:crypto';
import equal from 'fast-deep-equal';
import { isRecord, rememberedBy } from './collections.js';

const keysOf = (record: Record<string, unknown>) => Object.keys(record).filter((key) => record[key] !== undefined);

/** The value as JSON would store it, with keys sorted: equal values then give equal bytes. */
export function canonical<T>(value: T): T {
  if (Array.isArray(value)) return value.map(canonical) as T;
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    keysOf(value)
      .sort()
      .map((key) => [key, canonical(value[key])]),
  ) as T;
}

export const canonicalJson = (value: unknown): string => JSON.stringify(canonical(value));

export const sha256 = (content: string | Uint8Array): string => createHash('sha256').update(content).digest('hex');

export const digest = (value: unknown, length = 16): string => sha256(canonicalJson(value)).slice(0, length);

export function stringsIn(value: unknown): string[] {
  const found: string[] = [];
  (function visit(item: unknown): void {
    if (typeof item === 'string') found.push(item);
    else if (typeof item === 'object' && item !== null) for (const inner of Object.values(item)) visit(inner);
  })(value);
  return found;
}

export function mapStrings<T>(value: T, change: (text: string) => unknown): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as T;
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)])) as T;
}

/** Whether two values would be stored differently, so a key with an undefined value counts as absent. */
export function differs(left: unknown, right: unknown): boolean {
  if (equal(left, right)) return false;
  if (Array.isArray(left) && Array.isArray(right))
    return left.length !== right.length || left.some((item, index) => differs(item, right[index]));
  if (!isRecord(left) || !isRecord(right)) return true;
  const keys = keysOf(left);
  return keys.length !== keysOf(right).length || keys.some((key) => differs(left[key], right[key]));
}

const namesIn = rememberedBy(String, (path: string) => path.split('.'));

/** `path` is a name, or names joined by dots. */
export function valueAt(value: unknown, path: string): unknown {
  let found = value;
  for (const name of namesIn(path)) found = isRecord(found) ? found[name] : undefined;
  return found;
}

/** Changes the record itself, and none of the objects in it. One that is left with no value becomes undefined. */
export function setAt(record: Record<string, unknown>, path: string, value: unknown): void {
  const [key = '', ...inner] = namesIn(path);
  if (inner.length === 0) record[key] = value;
  else {
    const group = withValues(record[key] ?? {}, [[inner.join('.'), value]]);
    record[key] = Object.values(group).some((item) => item !== undefined) ? group : undefined;
  }
}

/** With these values at their dotted paths. */
export function withValues<T extends object>(record: T, entries: (readonly [path: string, value: unknown])[]): T {
  if (entries.length === 0) return record;
  const copy = { ...record } as Record<string, unknown>;
  for (const [path, value] of entries) setAt(copy, path, value);
  return copy as T;
}

/** Objects are merged key by key. Where both have any other value, the first has the say. */
export function merged<T>(first: T, second: unknown): T {
  if (!isRecord(first) || !isRecord(second)) return first ?? (second as T);
  const keys = Object.keys({ ...first, ...second });
  return Object.fromEntries(keys.map((key) => [key, merged(first[key], second[key])])) as T;
}

/** Without the values at these dotted paths, and without the objects that held nothing else. */
export function withoutPaths<T>(value: T, paths: string[]): T {
  if (!isRecord(value)) return value;
  const kept = Object.entries(value).flatMap(([key, item]) => {
    const inner = paths.filter((path) => path.startsWith(`${key}.`)).map((path) => path.slice(key.length + 1));
    const rest = inner.length > 0 ? withoutPaths(item, inner) : item;
    return paths.includes(key) || (inner.length > 0 && equal(rest, {})) ? [] : [[key, rest]];
  });
  return Object.fromEntries(kept);
}
