import type { Cloud } from './cloud.js';
import { compareText, digest } from './data.js';
import { refuse } from './errors.js';

interface PageRequest {
  token: string | undefined;
  size: number | undefined;
  /** AWS documents the order of this list, so a seed must not shuffle it. */
  ordered?: boolean;
}

export interface Page<Item> {
  items: Item[];
  token?: string;
}

const TOKEN = /^page:(\d*):(.*)$/s;

/** A token names the last item sent, so that a deletion between two pages skips nothing. */
export function paginate<Item>(
  cloud: Cloud,
  items: readonly Item[],
  keyOf: (item: Item) => string,
  request: PageRequest,
): Page<Item> {
  const { salt, after } = request.token ? readToken(request.token) : firstCursor(cloud, request);
  const remaining = items
    .map((item) => ({ item, rank: salt ? digest(salt + keyOf(item)) : keyOf(item) }))
    .filter(({ rank }) => rank > after)
    .sort((left, right) => compareText(left.rank, right.rank));
  const sent = remaining.slice(0, pageLength(cloud, request, remaining.length));
  const cursor = `page:${salt}:${sent.at(-1)?.rank ?? after}`;
  return {
    items: sent.map(({ item }) => item),
    token: sent.length < remaining.length ? Buffer.from(cursor).toString('base64url') : undefined,
  };
}

function firstCursor(cloud: Cloud, request: PageRequest) {
  return { salt: cloud.shuffling && !request.ordered ? String(Math.floor(cloud.random() * 1e9)) : '', after: '' };
}

function readToken(token: string) {
  const [, salt = '', after = ''] =
    TOKEN.exec(Buffer.from(token, 'base64url').toString()) ?? refuse('InvalidNextToken', 'The token is not valid.');
  return { salt, after };
}

function pageLength(cloud: Cloud, request: PageRequest, available: number): number {
  const cap = (cloud.servingClient && cloud.options.pageSize) || available;
  const full = Math.min(available, cap, request.size ?? available);
  if (!cloud.shuffling) return full;
  const luck = cloud.random();
  // An empty page after the first would repeat the token, which paginators may take for the end.
  if (luck < 0.15 && !request.token) return 0;
  return luck < 0.4 ? Math.min(full, 1 + Math.floor(cloud.random() * full)) : full;
}

/** Lists whose order has a meaning. */
const ORDERED_FIELDS = new Set([
  'Actions',
  'Activities',
  'CheckpointPercentages',
  'CommonPrefixes',
  'Contents',
  'DefaultActions',
  'InstanceRefreshes',
  'Overrides',
  'ResourceRecordSets',
  'TerminationPolicies',
  'Timestamps',
]);

export function shuffle(cloud: Cloud, list: unknown[], field: string): unknown[] {
  // A metric's `Values` go with its `Timestamps`. Other lists of that name hold text.
  if (ORDERED_FIELDS.has(field) || (field === 'Values' && typeof list[0] === 'number')) return list;
  return list
    .map((item) => ({ item, rank: cloud.random() }))
    .sort((left, right) => left.rank - right.rank)
    .map(({ item }) => item);
}
