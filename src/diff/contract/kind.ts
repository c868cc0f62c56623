import type { Kind } from '../../model/address.js';
import type { Declared } from '../../model/desired.js';
import type { Fields, Spec } from '../../model/kinds/index.js';
import type { Rule } from '../../model/kinds/security/rules.js';
import type { Notes } from '../../model/ownership.js';
import type { FieldChange } from '../../model/plan.js';
import type { Resource } from '../../model/snapshot.js';
import type { Drafter } from './drafter.js';
import type { Scope } from './scope.js';
import type { Retag } from './tags.js';

/** An ingress rule that a resource needs in a security group. */
export interface Opening {
  group: string;
  rule: Rule;
}

/** All that the engine knows of a kind, beside its field table. Every hook is pure. */
export interface KindDiff<K extends Kind> {
  /** Common fields that its own fields imply. */
  expand?(declared: Declared<K>): Declared<K>;
  /** Resources that its manifest implies. */
  companions?(declared: Declared<K>): Declared[];
  /** The spec in normal form, with ids for references. Fields that are left as found stay undefined. */
  resolve(spec: Spec<K>, scope: Scope<K>): Fields<K>;
  /** A live resource's fields, cut to what `wanted` has an opinion on. By default as they were read. */
  observe?(live: Resource<K>, wanted: Fields<K>, scope: Scope<K>): Fields<K>;
  /** Fields that force a replacement in this case, beyond those that always do. */
  forces?(live: Resource<K>, wanted: Fields<K>, scope: Scope<K>): string[];
  /** Adds what a successor takes over, where copying the omitted fields is not enough. */
  inherit?(predecessor: Resource<K>, wanted: Fields<K>, scope: Scope<K>): Fields<K>;
  /** What a resource that is being replaced has, no manifest describes, and its successor will lack. Each is a noun. */
  leftBehind?(predecessor: Resource<K>, scope: Scope<K>): string[];
  /** The rules that its traffic needs. Asked once every node is matched. */
  openings?(wanted: Fields<K>, scope: Scope<K>): Opening[];
  /** What to remember in its tags. */
  notes?(wanted: Fields<K>, scope: Scope<K>): Notes;
  /** What it has that cannot be tagged. Each is recorded before it is made and until it is gone. */
  parts?(wanted: Fields<K>, scope: Scope<K>): string[];
  /** Drafts the create call, and returns the fields that it leaves. `update` takes it from there. */
  create(wanted: Fields<K>, steps: Drafter<K>): Fields<K>;
  /** Runs even when nothing differs, since a resource may still be settling. */
  update(existing: Fields<K>, wanted: Fields<K>, steps: Drafter<K>): void;
  /** Once its last step is done, the resource holds nothing and its name is free. */
  delete(live: Resource<K>, steps: Drafter<K>): void;
  /** Leaves the resource to its fate. By default its owner tags are dropped. */
  release?(live: Resource<K>, steps: Drafter<K>): void;
  /** Drafts a turndown or a turnup, and says what that changes. */
  turn?(way: 'down' | 'up', live: Resource<K>, wanted: Fields<K>, steps: Drafter<K>): FieldChange[];
  /** For a kind whose tags go through neither the EC2 nor the ELBv2 calls. */
  retag?: Retag;
  /** Fields that people read in another form than their own. Ids have already given way to addresses. */
  show?(fields: Fields<K>): Record<string, unknown>;
  /** The lists among those that are no sets. */
  ordered?: RegExp;
}
