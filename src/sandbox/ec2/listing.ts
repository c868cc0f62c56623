import type * as Ec2 from '@aws-sdk/client-ec2';
import type { Cloud } from '../cloud.js';
import { isBetween, rowsOf, unique } from '../data.js';
import { badCombination, badValue } from '../errors.js';
import { compileFilters, type FilterFields, isLiteral } from '../filters.js';
import { type Page, paginate } from '../paging.js';
import { all, find, KINDS, type Kind, tableOf } from './resources.js';
import type { Ec2Rows } from './state.js';

export const LISTING = ['Filters', 'MaxResults', 'NextToken'] as const;

type PagedInput = Pick<Ec2.DescribeVpcsRequest, 'MaxResults' | 'NextToken'>;

interface PageLimits {
  least?: number;
  most?: number;
}

export function pageOf<Item>(
  cloud: Cloud,
  items: readonly Item[],
  keyOf: (item: Item) => string,
  { MaxResults, NextToken }: PagedInput,
  { least = 5, most = 1000 }: PageLimits = {},
): Page<Item> {
  if (MaxResults !== undefined && !isBetween(MaxResults, least, most)) {
    badValue(`Value (${MaxResults}) for parameter maxResults must be from ${least} to ${most}.`);
  }
  return paginate(cloud, items, keyOf, { token: NextToken, size: MaxResults });
}

interface Listing<Row> extends PageLimits {
  ids: string[] | undefined;
  filters?: FilterFields<Row>;
  /** False for a call that has no filters on tags. */
  tagFilters?: false;
  where?: (row: Row) => boolean;
}

/** The rows that a Describe call selects. An empty id list means everything; one unknown id fails the call. */
export function select<K extends Kind>(
  cloud: Cloud,
  kind: K,
  filters: Ec2.Filter[] | undefined,
  listing: Listing<Ec2Rows[K]>,
): Ec2Rows[K][] {
  const { idFilter } = KINDS[kind];
  const passes = compileFilters<Ec2Rows[K]>(
    filters,
    { [idFilter]: (row) => row.id, ...listing.filters },
    listing.tagFilters === false ? {} : { tagsOf: (row) => row.tags },
  );
  const candidates = (): Ec2Rows[K][] => {
    if (listing.ids?.length) return unique(listing.ids).map((id) => find(cloud, kind, id));
    const filteredIds = filters?.find(({ Name }) => Name === idFilter)?.Values;
    return filteredIds?.every(isLiteral) ? rowsOf(tableOf(cloud, kind), unique(filteredIds)) : all(cloud, kind);
  };
  return candidates().filter((row) => cloud.sees(row.id) && passes(row) && (listing.where?.(row) ?? true));
}

export function list<K extends Kind>(
  cloud: Cloud,
  kind: K,
  input: PagedInput & { Filters?: Ec2.Filter[] },
  listing: Listing<Ec2Rows[K]>,
): Page<Ec2Rows[K]> {
  if (listing.ids?.length && input.MaxResults !== undefined) {
    badCombination('A list of ids cannot be used with the parameter maxResults');
  }
  const items = select(cloud, kind, input.Filters, listing);
  return listing.ids?.length ? { items } : pageOf(cloud, items, (row) => row.id, input, listing);
}
