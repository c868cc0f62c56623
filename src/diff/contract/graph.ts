import { compareAddresses, isKind, type Kind } from '../../model/address.js';
import { groupBy } from '../../model/collections.js';
import type { Declared, Desired } from '../../model/desired.js';
import type { Id } from '../../model/id.js';
import { type Fields, MODELS } from '../../model/kinds/index.js';
import { isLeftover } from '../../model/ownership.js';
import { placeholder } from '../../model/placeholder.js';
import type { FieldChange } from '../../model/plan.js';
import type { Steering } from '../../model/saved-plan.js';
import type { Resource } from '../../model/snapshot.js';
import type { Inquiry } from './inquiry.js';
import type { Entry, Part } from './part.js';

export interface DiffOptions extends Steering {
  /** Plan for an empty stack. The manifests still say what is protected or retained. */
  destroy?: boolean | undefined;
  /** Take no change back, for a saved plan whose reviewers saw no such steps. */
  unguarded?: boolean | undefined;
  /** Plan nothing but the shrinking or restoring of the stack's pools. */
  turn?: 'down' | 'up' | undefined;
}

/** One address: what the manifests want there, and what lives there. */
export interface Node<K extends Kind = Kind> {
  readonly kind: K;
  readonly address: string;
  /** Undefined when it is only being removed. */
  declared?: Declared<K>;
  /** The address whose manifest it was derived from. */
  parent?: string | undefined;
  /** Every live resource at this address, the best to keep first. */
  candidates: Resource<K>[];
  /** The candidate that stays. The others retire. */
  current?: Resource<K> | undefined;
  /** The candidate that is being replaced, in this run or since an earlier one. */
  predecessor?: Resource<K> | undefined;
  /** The current candidate's id, or a placeholder. */
  id: Id;
  wanted?: Fields<K>;
  /** The fields in which the predecessor does not fit. */
  forcedBy: string[];
  /** The settings that it gives, of those that are otherwise left as found. */
  givenSettings: string[];
  /** The name in AWS of the resource that this plan creates, and the retirees that must give it up first. */
  newName?: { name: string; takenFrom: Id[] } | undefined;
  /** What a turndown or a turnup changes. */
  turned?: FieldChange[];
  /** Ids that its traffic passes through, beyond those in its fields. */
  reaches: Id[];
}

export type DeclaredNode<K extends Kind = Kind> = Node<K> & { declared: Declared<K> };

export const isDeclared = <K extends Kind>(node: Node<K>): node is DeclaredNode<K> => node.declared !== undefined;

export const retireesOf = <K extends Kind>({ candidates, current }: Node<K>): Resource<K>[] =>
  candidates.filter((one) => one !== current);

/** The resource whose extras carry on: the one that stays, or else the one that is being replaced. */
export const continuedIn = <K extends Kind>({ current, predecessor }: Node<K>): Resource<K> | undefined =>
  current ?? predecessor;

/** Whether a candidate can be the current one, or a predecessor. */
export const mayStay = ({ isGoing, tags }: Resource): boolean => !isGoing && !isLeftover(tags);

/** An index is shared by every node, so none may write to it. */
type Index<T> =
  T extends Map<infer Key, infer Value>
    ? ReadonlyMap<Key, Value>
    : T extends Set<infer Item>
      ? ReadonlySet<Item>
      : Readonly<T>;

const unreadByKind = ({ part }: Graph) => groupBy(part?.unread ?? [], ({ kind }) => kind);

/** The nodes of one stack. */
export class Graph {
  readonly #byAddress = new Map<string, Node>();
  readonly #byId = new Map<string | undefined, Node>();
  readonly #indexes = new Map<unknown, unknown>();
  #sorted: Node[] | undefined;
  #byKind: Map<Kind, Node[]> | undefined;
  /** While matching: the nodes that this round has yet to reach, and what others read of their fields meanwhile. */
  readonly ahead = new Set<Node>();
  readonly readAhead = new Map<Node, unknown>();
  /** Addresses outside the part, without which its diff is not to be trusted. */
  readonly needed = new Set<string>();

  constructor(
    readonly desired: Desired,
    readonly inquiry: Inquiry,
    readonly options: DiffOptions,
    /** Undefined where the whole stack is read. */
    readonly part?: Part,
  ) {}

  get nodes(): Node[] {
    this.#sorted ??= [...this.#byAddress.values()].sort((left, right) => compareAddresses(left.address, right.address));
    return this.#sorted;
  }

  /** Whether no request has to be kept from failing, since nothing will answer it afterwards. */
  get endsAllTraffic(): boolean {
    const sharesTraffic = ({ kind }: { kind: Kind }) => MODELS[kind].sharesTraffic;
    return Boolean(this.options.destroy) && ![...this.desired.resources, ...this.nodes].some(sharesTraffic);
  }

  nodesOf<K extends Kind>(kind: K): Node<K>[] {
    this.#byKind ??= groupBy(this.nodes, (node) => node.kind);
    return (this.#byKind.get(kind) ?? []) as Node<K>[];
  }

  /** Every node, kind by kind as the table lists them. No plan may depend on that order. */
  nodesOfAll(kinds: Record<Kind, unknown>): Node[] {
    return Object.keys(kinds)
      .filter(isKind)
      .flatMap((kind) => this.nodesOf(kind));
  }

  declaredOf<K extends Kind>(kind: K): DeclaredNode<K>[] {
    return this.nodesOf(kind).filter(isDeclared);
  }

  candidatesOf<K extends Kind>(kind: K): Resource<K>[] {
    return this.nodesOf(kind).flatMap(({ candidates }) => candidates);
  }

  unreadOf<K extends Kind>(...kinds: K[]): Entry<K>[] {
    return kinds.flatMap((kind) => this.index(unreadByKind).get(kind) ?? []) as Entry<K>[];
  }

  /** Has the diff made again, with these in the part that is read. */
  need(entries: readonly { address: string }[]): void {
    for (const { address } of entries) this.needed.add(address);
  }

  retiringIdsOf(...kinds: Kind[]): Id[] {
    return kinds.flatMap((kind) => this.nodesOf(kind).flatMap(retireesOf)).map(({ id }) => id);
  }

  at<K extends Kind>(address: string): Node<K> | undefined {
    return this.#byAddress.get(address) as Node<K> | undefined;
  }

  /** The node that has this id as a candidate or as its placeholder. */
  withId<K extends Kind>(id: string | undefined): Node<K> | undefined {
    return this.#byId.get(id) as Node<K> | undefined;
  }

  isRetiring(id: string): boolean {
    const node = this.#byId.get(id);
    return node !== undefined && node.id !== id;
  }

  /** Whether a new resource needs this retiree's name, and so can only be made once the retiree is gone. */
  holdsWantedName(id: Id): boolean {
    const kind = this.withId(id)?.kind;
    return kind !== undefined && this.nodesOf(kind).some(({ newName }) => newName?.takenFrom.includes(id));
  }

  ensure<K extends Kind>(kind: K, address: string): Node<K> {
    const known = this.at<K>(address);
    if (known) return known;
    const node: Node<K> = {
      kind,
      address,
      candidates: [],
      id: placeholder(address),
      forcedBy: [],
      givenSettings: [],
      reaches: [],
    };
    this.#byAddress.set(address, node);
    this.#byId.set(node.id, node);
    this.#sorted = undefined;
    this.#byKind = undefined;
    return node;
  }

  declare<K extends Kind>(declared: Declared<K>, parent?: string): DeclaredNode<K> {
    return Object.assign(this.ensure(declared.kind, declared.address), { declared, parent });
  }

  addCandidate<K extends Kind>(node: Node<K>, resource: Resource<K>): void {
    node.candidates.push(resource);
    this.#byId.set(resource.id, node);
  }

  wantedBy<K extends Kind>(node: Node<K>): Fields<K> | undefined {
    if (this.ahead.has(node)) this.readAhead.set(node, node.wanted);
    return node.wanted;
  }

  /** Builds an index once for the whole diff. One that is used while matching may read only specs and candidates. */
  index<T>(build: (graph: Graph) => T): Index<T> {
    if (!this.#indexes.has(build)) this.#indexes.set(build, build(this));
    return this.#indexes.get(build) as Index<T>;
  }
}
