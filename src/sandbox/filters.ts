import type { Filter } from '@aws-sdk/client-ec2';
import { lookup, type Table, type Tags } from './data.js';
import { badValue, refuse, unsupported } from './errors.js';

type Scalar = string | number | boolean | undefined;

/** How to read each filter's value, or values, from a row. */
export type FilterFields<Row> = Table<(row: Row) => Scalar | Scalar[]>;

export const isLiteral = (pattern: string): boolean => !/[*?\\]/.test(pattern);

function toRegExp(pattern: string): RegExp {
  const source = pattern.replace(/\\(.)|\*+|./gsu, (token, escaped: string | undefined) => {
    if (escaped === undefined && token.startsWith('*')) return '.*';
    return token === '?' ? '.?' : (escaped ?? token).replace(/[\\^$.*+?()[\]{}|]/, '\\$&');
  });
  return new RegExp(`^${source}$`, 'su');
}

export function matcher(patterns: readonly string[], wildcards = true): (value: string) => boolean {
  const literals = new Set(wildcards ? patterns.filter(isLiteral) : patterns);
  const expressions = patterns.filter((pattern) => !literals.has(pattern)).map(toRegExp);
  return (value) => literals.has(value) || expressions.some((expression) => expression.test(value));
}

function tagField<Row>(name: string, tagsOf: (row: Row) => Tags): FilterFields<Row>[string] | undefined {
  if (name === 'tag-key') return (row) => Object.keys(tagsOf(row));
  if (name === 'tag-value') return (row) => Object.values(tagsOf(row));
  return name.startsWith('tag:') ? (row) => lookup(tagsOf(row), name.slice('tag:'.length)) : undefined;
}

/** Filters are ANDed, and the values within one are ORed. */
export function compileFilters<Row>(
  filters: readonly Filter[] | undefined,
  fields: FilterFields<Row>,
  { tagsOf, wildcards }: { tagsOf?: (row: Row) => Tags; wildcards?: boolean } = {},
): (row: Row) => boolean {
  if ((filters ?? []).flatMap((filter) => filter.Values ?? []).length > 200) {
    refuse('FilterLimitExceeded', 'The maximum number of filter values specified on a single call is 200');
  }
  const tests = (filters ?? []).map(({ Name = '', Values = [] }) => {
    const read = lookup(fields, Name) ?? (tagsOf && tagField(Name, tagsOf)) ?? unsupported(`the filter '${Name}' here`);
    if (Values.length === 0) badValue(`The filter '${Name}' has no values.`);
    const matches = matcher(Values, wildcards);
    return (row: Row) => [read(row)].flat().some((value) => value !== undefined && matches(String(value)));
  });
  return (row) => tests.every((test) => test(row));
}
