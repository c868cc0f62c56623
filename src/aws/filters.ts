import { chunks, sortedSet } from '../model/collections.js';

export interface Filter {
  Name: string;
  Values: string[];
}

/** EC2 takes 200 filter values in a call. This leaves room for the filters that a reader adds. */
export const MOST_FILTER_VALUES = 190;

/** Matches these values exactly, whatever wildcards they hold. */
export const equalTo = (Name: string, values: readonly string[]): Filter => ({
  Name,
  Values: values.map((value) => value.replace(/[\\*?]/g, '\\$&')),
});

/** Like `equalTo`, but `*` matches any run of characters. */
export const like = (Name: string, patterns: readonly string[]): Filter => ({
  Name,
  Values: patterns.map((pattern) => pattern.replace(/[\\?]/g, '\\$&')),
});

/** Reads by filter, since one unknown id fails a read by id whole. No values means no call. */
export async function listBy<T>(
  name: string,
  values: readonly string[],
  list: (filters: Filter[]) => Promise<T[]>,
): Promise<T[]> {
  const reads = chunks(sortedSet(values), MOST_FILTER_VALUES).map((some) => list([equalTo(name, some)]));
  return (await Promise.all(reads)).flat();
}
