import type { Kind } from '../../model/address.js';
import type { Declared } from '../../model/desired.js';
import type { Resource } from '../../model/snapshot.js';

/** A resource that the manifests declare or imply, with what its manifest names. */
export interface Entry<K extends Kind = Kind> extends Declared<K> {
  /** The address of its document, which for a companion is another's. */
  document: string;
  /** Addresses in the stack, and ids. */
  names: string[];
}

/** The part of a stack that a plan reads, under `--since` and `--only`. */
export interface Part {
  has(address: string): boolean;
  /** What the manifests declare outside it. The diff takes that to be in AWS as declared. */
  unread: readonly Entry[];
  /** Whether a rule in the part names this unread group. It then has a node for its id, and gets no step. */
  isPeer(address: string): boolean;
  /** What the stack owns of a kind, within the part and among its peers. */
  owned<K extends Kind>(kind: K): Resource<K>[];
  /** Whether the plan can break a rule of an `Access` document, which is given by its address and its place there. */
  mayBreak(address: string, at: string): boolean;
  /** Whether a new or changed rule has yet to be held against every load balancer. */
  hasNewRules: boolean;
}
