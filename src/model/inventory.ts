import type { Id } from './id.js';
import type { Attributes } from './kinds/balancing/attributes.js';
import type { TargetHealth } from './kinds/balancing/targets.js';
import type { LiveDisk } from './kinds/machines/disks.js';
import type { Hook } from './kinds/pools/hooks.js';
import type { Resource } from './snapshot.js';

/** What stands in a VPC, read in full. The maps are by the id of the resource that they tell more about. */
export interface Inventory {
  vpc: Resource<'Vpc'>;
  /** The VPC included. Not the parts of something else, such as a root disk or a load balancer's interfaces. */
  resources: Resource[];
  disks: ReadonlyMap<Id, LiveDisk[]>;
  userData: ReadonlyMap<Id, Buffer>;
  targets: ReadonlyMap<Id, TargetHealth[]>;
  /** By listener. */
  listenerAttributes: ReadonlyMap<Id, Attributes>;
  hooks: ReadonlyMap<Id, Hook[]>;
  /** Instance ids and private addresses that something else hands out and takes back: members, tasks and pods. */
  transient: ReadonlySet<string>;
  /** The optional services that could not be read. */
  warnings: string[];
}

/** A resource, or a field of one, that an import does not take over. */
export interface Omission {
  kind: string;
  id: string;
  /** Present if the rest of the resource is imported. */
  address?: string | undefined;
  field?: string | undefined;
  reason: string;
}

export interface ImportResult {
  formatVersion: 1;
  stack: string;
  account: string;
  region: string;
  files: string[];
  resources: { address: string; id: string }[];
  leftAsFound: Omission[];
  warnings: string[];
}
