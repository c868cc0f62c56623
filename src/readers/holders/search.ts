import { type Filter, listBy } from '../../aws/filters.js';
import type { Kind } from '../../model/address.js';
import { type Id, isIdOf } from '../../model/id.js';
import type { Holder } from '../../model/snapshot.js';
import type { Reading } from '../reader.js';

export type Holding = Holder & { holds: (Id | undefined)[] };

/** Given the ids of what is to be deleted, lists what holds any of them. It may list other holders too. */
export type Search = (ids: Id[], reading: Reading) => Promise<Holding[]>;

export const holding = (noun: string, id: Id, holds: Holding['holds']): Holding => ({
  ids: [id],
  description: `${noun} ${id}`,
  holds,
});

export const idsOf = (kind: Kind, ids: Id[]): Id[] => ids.filter((id) => isIdOf(kind, id));

/** Runs `list` once for each filter, on the ids of the kind that the filter takes. */
export async function listHolding<T>(
  ids: Id[],
  kinds: Record<string, Kind>,
  list: (filters: Filter[]) => Promise<T[]>,
) {
  const reads = Object.entries(kinds).map(([filter, kind]) => listBy(filter, idsOf(kind, ids), list));
  return (await Promise.all(reads)).flat();
}
