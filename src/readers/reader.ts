import type { Aws } from '../aws/aws.js';
import type { Filter } from '../aws/filters.js';
import type { Kind } from '../model/address.js';
import { type Declared, type Desired, stackNames } from '../model/desired.js';
import type { Id } from '../model/id.js';
import type { TargetHealth } from '../model/kinds/balancing/targets.js';
import { ownerOf } from '../model/ownership.js';
import type { Question, Resource } from '../model/snapshot.js';
import type { Tags } from '../model/tags.js';

/** One look at AWS on behalf of one stack. */
export interface Reading {
  aws: Aws;
  /** The stack's name, then its former one. */
  stacks: readonly string[];
  /** The stack's manifests, for a service that cannot be listed as a whole. */
  declared: readonly Declared[];
  /** User data that was copied from AWS, by placeholder. */
  secrets: Map<string, string>;
  wholeLists: Map<object, Promise<unknown>>;
  /** Those of load balancers and target groups, which are read in batches. Undefined for one that is gone. */
  tags: Map<string, Promise<Tags | undefined>>;
}

/** Within a reading each call is made once, however many readers ask for it. */
export const startReading = (aws: Aws, desired?: Desired): Reading => ({
  aws: aws.remembering(),
  stacks: desired ? stackNames(desired.stack) : [],
  declared: desired?.resources ?? [],
  secrets: new Map(),
  wholeLists: new Map(),
  tags: new Map(),
});

export type Found<K extends Kind> = Omit<Resource<K>, 'kind' | 'owner'> & {
  /** It was born with something else and copied that one's tags, so they say nothing of its own owner. */
  isPart?: boolean;
};

/** A disk or an interface that was born with an instance carries the instance's tags. */
export function ownerOfFound(kind: Kind, { isPart, tags }: Found<Kind>) {
  const owner = ownerOf(tags);
  return !isPart && owner?.address.startsWith(`${kind}/`) ? owner : undefined;
}

export type IsSought = (key: string) => boolean;

export interface Reader<K extends Kind> {
  /** The filters that match its id and its AWS name. Without them it is listed whole, once, and sifted here. */
  filters?: { id: string; name?: string };
  /** Some emulators lack its filter on ids, so a search by id lists them all. */
  avoidsIdFilter?: true;
  list(reading: Reading, filters: Filter[]): Promise<Found<K>[]>;
  /** For a kind whose tags take calls of their own: like `list`, but only of those that are sought by an id or a name. */
  among?(reading: Reading, isSought: IsSought): Promise<Found<K>[]>;
  /** With `among`: those that may be what is left of these successors' predecessors, under any name. By default all. */
  leftBy?(reading: Reading, successors: Found<K>[]): Promise<Found<K>[]>;
  /** The reads that are only worth making for what the stack owns or adopts. */
  complete?(reading: Reading, found: Found<K>[]): Promise<Found<K>[]>;
  /** What an edit of its manifest could ask, for a snapshot to have ready. */
  foreseen?(resource: Resource<K>): Question[];
  health?(reading: Reading, id: Id): Promise<TargetHealth[]>;
}

/** All of a kind. Bringing a large account to normal form is dear, so a reading does it once. */
export function listWhole<K extends Kind>(reader: Pick<Reader<K>, 'list'>, reading: Reading): Promise<Found<K>[]> {
  if (!reading.wholeLists.has(reader)) reading.wholeLists.set(reader, reader.list(reading, []));
  return reading.wholeLists.get(reader) as Promise<Found<K>[]>;
}

/** How a picture of the network names what a stack owns. */
export function partyNameOf(tags: Tags, { stacks }: Reading): string | undefined {
  const owner = ownerOf(tags);
  return owner && (stacks.includes(owner.stack) ? owner.address : `${owner.address} of "${owner.stack}"`);
}
