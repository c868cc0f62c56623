import { createHash } from 'node:crypto';

export type Table<Row> = Record<string, Row>;
export type Tags = Record<string, string>;

/** A tag or an attribute, as a request gives it. */
export type Pair = { Key?: string; Value?: string };

/** Keys are users' names, so `constructor` must not find the prototype's. */
export function lookup<Row>(table: Table<Row>, key: string | undefined): Row | undefined {
  return key !== undefined && Object.hasOwn(table, key) ? table[key] : undefined;
}

/** Plain assignment would treat the name `__proto__` specially. */
export function store<Row>(table: Table<Row>, key: string, row: Row): Row {
  if (key !== '__proto__') table[key] = row;
  else Object.defineProperty(table, key, { value: row, enumerable: true, writable: true, configurable: true });
  return row;
}

export function rowsOf<Row>(table: Table<Row>, keys: readonly string[]): Row[] {
  return keys.map((key) => lookup(table, key)).filter((row) => row !== undefined);
}

export function unique<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export function hasRepeats(items: readonly unknown[]): boolean {
  return new Set(items).size < items.length;
}

export const isAmong = (items: readonly unknown[], item: unknown): boolean => items.includes(item);

export function without<Item>(items: readonly Item[], ...unwanted: Item[]): Item[] {
  return items.filter((item) => !unwanted.includes(item));
}

export function compareText(left: string, right: string): number {
  return left < right ? -1 : Number(left > right);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A deep copy without undefined fields, as a trip over the wire gives. `arrange` may reorder each list. */
export function copy<Value>(value: Value, arrange?: (list: unknown[], field: string) => unknown[], field = ''): Value {
  if (Array.isArray(value)) {
    const list = value.map((item) => copy(item, arrange));
    return (arrange ? arrange(list, field) : list) as Value;
  }
  if (value instanceof Date) return new Date(value) as Value;
  if (value instanceof Uint8Array) return Uint8Array.from(value) as Value;
  if (!isRecord(value)) return value;
  // A loop, since every request and reply passes through here.
  const fields: Table<unknown> = {};
  for (const key of Object.keys(value))
    if (value[key] !== undefined) store(fields, key, copy(value[key], arrange, key));
  return fields as Value;
}

/** JSON that does not depend on the order of keys. */
export function canonical(value: unknown): string {
  return JSON.stringify(value, (_, item: unknown) =>
    isRecord(item)
      ? Object.fromEntries(Object.entries(item).sort(([left], [right]) => compareText(left, right)))
      : item,
  );
}

export function digest(text: string | Uint8Array): string {
  return createHash('sha256').update(text).digest('hex');
}

export function toPairs(tags: Tags): { Key: string; Value: string }[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}

export function fromPairs(pairs: readonly Pair[] = []): Tags {
  return Object.fromEntries(pairs.map((pair) => [pair.Key ?? '', pair.Value ?? '']));
}

export function optionalDate(time: number | undefined): Date | undefined {
  return time === undefined ? undefined : new Date(time);
}

export function sameSet(left: readonly string[], right: readonly string[]): boolean {
  return left.every((item) => right.includes(item)) && right.every((item) => left.includes(item));
}

export function isBetween(value: number, least: number, most: number): boolean {
  return Number.isInteger(value) && value >= least && value <= most;
}
