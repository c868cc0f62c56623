import type { Kind } from '../../model/address.js';
import type { Declared } from '../../model/desired.js';
import type { Id } from '../../model/id.js';
import type { FieldName, Fields, Resolved, Spec } from '../../model/kinds/index.js';
import type { Rule } from '../../model/kinds/security/rules.js';
import type { Network } from '../../model/network.js';
import type { Notes } from '../../model/ownership.js';
import type { FieldChange } from '../../model/plan.js';
import type { Holder, Resource } from '../../model/snapshot.js';
import type { Draft } from './draft.js';
import type { Drafter } from './drafter.js';
import type { Graph } from './graph.js';
import type { Ownership } from './ownership.js';
import type { Entry } from './part.js';
import type { Scope } from './scope.js';

/** A rule that a resource needs in a security group. */
export interface Opening {
  group: Id;
  /** By default it is an ingress rule. Only a group of the stack's own takes any other. */
  direction?: 'egress';
  rule: Rule;
}

/** A stranger that keeps a step from deleting a resource. */
export interface Hold {
  holder: Holder;
  held: Id;
  deletion: Draft;
}

/** What every kind says. */
interface Lifecycle<K extends Kind> {
  ownership: Ownership<K>;
  /**
   * The spec in normal form, with ids for references. Fields that are left as found stay undefined. Settings that it
   * leaves out are taken from the spec.
   */
  resolve(spec: Spec<K>, scope: Scope<K>): Resolved<K>;
  /** Drafts the create call, and returns the fields that the call leaves other than wanted. `update` sees to those. */
  create(wanted: Fields<K>, steps: Drafter<K>): Partial<Fields<K>>;
  /**
   * Resolves, through `steps.changing`, each difference that is not in a setting with a write of its own. It runs even
   * when nothing differs, since AWS may still be at work on the resource.
   */
  update?(existing: Fields<K>, wanted: Fields<K>, steps: Drafter<K>): void;
  /** Once its last step is done, the resource holds nothing and its name is free. */
  delete(live: Resource<K>, steps: Drafter<K>): void;
}

/** For a kind whose manifest says more or less than what is compared. */
interface Comparing<K extends Kind> {
  /** Adds the common fields, such as tags, that the kind's own fields imply. */
  expand?(declared: Declared<K>): Declared<K>;
  /** Resources that the manifest implies. */
  companions?(declared: Declared<K>): Declared[];
  /** For a kind that clients know by what its manifest says: the address that carries on each of these, by id. */
  heirs?(owned: Resource<K>[], graph: Graph): ReadonlyMap<Id, string>;
  /** A live resource's fields, cut to what `wanted` has an opinion on. By default as they were read. */
  observe?(live: Resource<K>, wanted: Fields<K>, scope: Scope<K>): Fields<K>;
  /** For a kind that has `ignorablePaths`: `wanted`, with the values that were found at those that the manifest ignores. */
  ignoring?(paths: string[], wanted: Fields<K>, found: Fields<K>, scope: Scope<K>): Fields<K>;
  /** Fields of the normal form that no manifest names, and in which a difference needs no step. */
  uncompared?: FieldName<K>[];
  /** What to remember in the resource's tags. */
  notes?(wanted: Fields<K>, scope: Scope<K>): Notes;
  /** The parts that the resource is to have. Each is recorded before it is made and until it is gone. */
  parts?(wanted: Fields<K>, scope: Scope<K>): string[];
}

interface Replacing<K extends Kind> {
  /** Fields that force a replacement in this case, beyond those that always do. */
  forces?(live: Resource<K>, wanted: Fields<K>, scope: Scope<K>): string[];
  /** Of several candidates that fit, one that is preferred stays, though another may be newer. */
  isPreferred?(live: Resource<K>, scope: Scope<K>): boolean;
  /** Adds what a successor takes over, where copying the omitted fields is not enough. */
  inherit?(predecessor: Resource<K>, wanted: Fields<K>, scope: Scope<K>): Fields<K>;
  /** The predecessor's extras that its successor will lack, each as a noun. */
  leftBehind?(predecessor: Resource<K>, wanted: Fields<K>, scope: Scope<K>): string[];
}

/** For the kinds whose traffic needs rules in security groups, and the two that keep such rules. */
interface Wiring<K extends Kind> {
  /** Asked once every node is matched. */
  openings?(wanted: Fields<K>, scope: Scope<K>): Opening[];
  /** For a group of the stack's own. */
  withOpenings?(wanted: Fields<K>, openings: Opening[]): Fields<K>;
  /** For someone else's group: the resource that keeps the stack's rules in it. */
  declareOpenings?(group: Id, rules: Rule[]): Declared<K>;
}

/** For holders that are not the stack's, and still do not end a plan. */
interface Clearing<K extends Kind> {
  /** A retiree that is still held stays beside its successor, with a warning. A later apply deletes it. */
  outlastsSuccession?: true;
  /** What AWS is still removing from a resource that another one is about to take. */
  lingeringOn?(live: Resource<K>, graph: Graph): Holder[];
  /** Holders that trueup removes itself. `draft` gets all of the plan's at once, with the other drafts. */
  eviction?: { applies(hold: Hold): boolean; draft(holds: Hold[], drafts: Draft[]): Draft[] };
}

/** For a kind that bears on who can reach what. */
interface Drawing<K extends Kind> {
  /** Puts the resource into the picture as its steps will leave it. `existing` is undefined for a new one. */
  draw?(network: Network, wanted: Fields<K>, scope: Scope<K>, existing: Fields<K> | undefined): void;
  /** For a kind whose machines AWS launches: gives those in the picture what it launches them with. */
  drawAsLaunched?(network: Network, live: Resource<K>, scope: Scope<K>): void;
  /** For a deleted resource that is in the picture other than under its id. */
  erase?(network: Network, live: Resource<K>, scope: Scope<K>): void;
  /** Its rules that follow from a load balancer's `allowFrom`, and so expose nothing unasked. */
  derivedRules?(wanted: Fields<K>, scope: Scope<K>): Opening[];
}

/** For a plan that reads a part of the stack. */
interface Focusing<K extends Kind> {
  /**
   * By default a resource is read with all that uses it. What is `shared` brings in its users only when it changes. So
   * does what belongs to the `network`, which takes few calls and is always read.
   */
  sharing?: 'shared' | 'network';
  /** What its manifest names other than by a reference: addresses, or what another kind `answersTo`. */
  uses?(declared: Declared<K>): string[];
  answersTo?(declared: Declared<K>): string[];
  /** The unread resources that a change to this one may bear on, though no manifest ties them to it. */
  concerns?(scope: Scope<K>): readonly Entry[];
  /** The security groups in which rules may have been derived for its traffic. */
  groupsBehind?(live: Resource<K>, scope: Scope<K>): Id[];
}

interface Showing<K extends Kind> {
  /** Fields that people read in another form than their own. Ids have already given way to addresses. */
  show?(fields: Fields<K>): Record<string, unknown>;
  /** Fields that a plan does not show. Those that are `uncompared` need no mention. */
  hidden?: FieldName<K>[];
  /** The names of the shown lists that are no sets. */
  ordered?: RegExp;
  /** Why the resource has work to do although no field differs, where its steps do not tell. */
  reason?(live: Resource<K>, notes: Notes): string | undefined;
}

/** All that the passes know of a kind, beside its field table. Every hook is pure. */
export interface KindDiff<K extends Kind>
  extends Lifecycle<K>,
    Comparing<K>,
    Replacing<K>,
    Wiring<K>,
    Clearing<K>,
    Drawing<K>,
    Focusing<K>,
    Showing<K> {
  /** Drafts a turndown or a turnup, and says what that changes. */
  turn?(way: 'down' | 'up', live: Resource<K>, wanted: Fields<K>, steps: Drafter<K>): FieldChange[];
}

export type Kinds = { [K in Kind]: KindDiff<K> };
