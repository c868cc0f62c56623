/** Orders by code unit, never by locale, so that every machine writes the same plan. */
export function sortBy<T>(items: Iterable<T>, key: (item: T) => string | number): T[] {
  const all = [...items];
  if (all.length < 2) return all;
  return all
    .map((item) => ({ item, key: key(item) }))
    .sort((left, right) => Number(left.key > right.key) - Number(left.key < right.key))
    .map(({ item }) => item);
}

export const sortedSet = <T extends string>(items: Iterable<T>): T[] => [...new Set(items)].sort();

/** Sorted by key; of items that share a key, the first is kept. */
export function sortedSetBy<T>(items: Iterable<T>, key: (item: T) => string): T[] {
  return sortBy(groupBy(items, key), ([name]) => name).map(([, [first]]) => first);
}

export function groupBy<T, K>(items: Iterable<T>, key: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) append(groups, key(item), item);
  return groups;
}

/** Like `groupBy`, for items that belong to several groups. */
export function groupByEach<T, K>(items: Iterable<T>, keys: (item: T) => Iterable<K>): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) for (const key of keys(item)) append(groups, key, item);
  return groups;
}

export function append<K, T>(groups: Map<K, T[]>, key: K, item: T): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

export function without<T>(items: readonly T[], unwanted: readonly T[]): T[] {
  const gone = new Set(unwanted);
  return items.filter((item) => !gone.has(item));
}

export function chunks<T>(items: readonly T[], size: number): [T, ...T[]][] {
  let position = 0;
  return [...groupBy(items, () => Math.floor(position++ / size)).values()];
}

export const isDefined = <T>(value: T | undefined | null): value is T => value !== undefined && value !== null;

/** For a list that is to be left out of a call where it is empty. */
export const orNothing = <T>(items: T[]): T[] | undefined => (items.length > 0 ? items : undefined);

export const unlessEmpty = <T extends object>(record: T): T | undefined =>
  Object.keys(record).length > 0 ? record : undefined;

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const sortedEntries = <T>(record: Readonly<Record<string, T>>): [string, T][] =>
  sortBy(Object.entries(record), ([key]) => key);

export const filterKeys = <T>(record: Readonly<Record<string, T>>, keep: (key: string, value: T) => boolean) =>
  Object.fromEntries(Object.entries(record).filter(([key, value]) => keep(key, value)));

/** What a table has for text that may be none of its keys. */
export const valueOfKey = <Table extends object>(table: Table, key: string | undefined) =>
  key !== undefined && Object.hasOwn(table, key) ? table[key as keyof Table] : undefined;

/** Reads a table backwards: the first key that has this value. */
export const keyOfValue = <Key extends string>(table: Record<Key, string>, value: unknown) =>
  (Object.keys(table) as Key[]).find((key) => table[key] === value);

/** The items that repeat the key of an earlier one, with their positions. */
export function repeats<T>(items: readonly T[], key: (item: T) => unknown): [T, number][] {
  const seen = new Set<unknown>();
  return items.flatMap((item, index): [T, number][] => (seen.size === seen.add(key(item)).size ? [[item, index]] : []));
}

export const sumBy = <T>(items: readonly T[], count: (item: T) => number): number =>
  items.reduce((sum, item) => sum + count(item), 0);

export const countOf = ({ length }: { length: number }, noun: string): string =>
  `${length} ${noun}${length === 1 ? '' : 's'}`;

/** For what follows from a table or a list that never changes, and is needed for every resource. */
export function remembered<K extends object, V>(derive: (key: K) => V): (key: K) => V {
  const known = new WeakMap<K, V>();
  return (key) => known.get(key) ?? (known.set(key, derive(key)).get(key) as V);
}

/** The same for what follows from a few words, which `keyOf` joins. */
export function rememberedBy<T, V>(keyOf: (given: T) => string, derive: (given: T) => V): (given: T) => V {
  const known = new Map<string, V>();
  return (given) => {
    const key = keyOf(given);
    return known.get(key) ?? (known.set(key, derive(given)).get(key) as V);
  };
}
