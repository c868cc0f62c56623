/**
 * Chooses the part of a stack that a plan under `--since` or `--only` reads. The part starts from the chosen documents,
 * and grows for as long as a diff of it meets something that lies outside. docs/architecture.md has the rules.
 */
import type { AccessRule, Party } from '../../model/access.js';
import { addressOf, isKind, KIND_NAMES, type Kind } from '../../model/address.js';
import { groupBy, sortedSet } from '../../model/collections.js';
import { type Desired, stackNames } from '../../model/desired.js';
import { asId, type Id, kindOfId } from '../../model/id.js';
import { stringsIn } from '../../model/json.js';
import type { Resource } from '../../model/snapshot.js';
import { THE_INTERNET } from '../../reach/parties.js';
import { type Draft, isWork } from '../contract/draft.js';
import { type DiffOptions, type Graph, mayStay, type Node, retireesOf } from '../contract/graph.js';
import type { Inquiry } from '../contract/inquiry.js';
import type { Kinds } from '../contract/kind.js';
import type { Entry, Part } from '../contract/part.js';
import { Scope } from '../contract/scope.js';
import { namesFor } from './names.js';
import { Ties } from './ties.js';

const kindAt = (address: string): Kind | undefined => [address.split('/', 1)[0]].find(isKind);

const referencesOf = ({ from, to }: AccessRule) => [...from.references, ...to.references];

const addressesIn = (rule: AccessRule): string[] =>
  referencesOf(rule).flatMap((one) => ('name' in one ? addressOf(one.refersTo, one.name) : []));

export class Focus {
  readonly #ties: Ties;
  readonly #documents = new Set<string>();
  /** The stack's resources that were met by their ids, and that a search by address may miss. */
  readonly #met = new Map<Id, Resource>();
  readonly #rules = new Set<string>();
  /** Documents that are read only as the ends of such rules. */
  readonly #ends = new Set<string>();
  readonly #changed: ReadonlySet<string>;

  constructor(
    private readonly desired: Desired,
    { only = [], replace = [], changed }: DiffOptions,
    private readonly kinds: Kinds,
  ) {
    this.#ties = new Ties(desired, changed?.former ?? [], kinds);
    this.#changed = new Set([...(only.length > 0 ? only : (changed?.addresses ?? [])), ...replace]);
    for (const { kind, document } of this.#ties.entries) if (kinds[kind].sharing === 'network') this.#include(document);
    for (const address of this.#changed) this.#includeUsers(address, false);
    this.#includeRules('documents');
  }

  /** Asks for what lives at the part's addresses. Undefined until that is answered. */
  read(inquiry: Inquiry): Part | undefined {
    const ties = this.#ties;
    const entries = [...this.#documents].flatMap((document) => ties.entriesOf(document));
    const addresses = new Set([...this.#documents, ...entries.flatMap(withFormerAddress)]);
    const peers = new Set(entries.flatMap((entry) => entry.peers).filter((peer) => !addresses.has(peer)));
    const found = [...addresses, ...peers].flatMap((address) => this.#ownedAt(address, inquiry));
    const network = KIND_NAMES.filter((kind) => this.#isNetwork(kind) && ties.hasKind(kind));
    for (const kind of network) inquiry.owned(kind);
    inquiry.ask('services', this.desired.stack.name);
    if (inquiry.hasQuestions) return undefined;

    const met = [...this.#met.values()].filter(({ owner }) => owner && addresses.has(owner.address));
    const owned = [...new Map([...met, ...found].map((one) => [one.id, one])).values()];
    const byAddress = groupBy(owned, ({ owner }) => owner?.address);
    const isSettled = ([first, second]: Resource[] = []) => first && !second && mayStay(first);
    const unsettled = [...peers].filter((peer) => this.#isNetwork(kindAt(peer)) || !isSettled(byAddress.get(peer)));
    if (unsettled.length > 0) {
      for (const peer of unsettled) this.#include(peer);
      return this.read(inquiry);
    }
    return {
      has: (address) => addresses.has(address),
      unread: ties.entries.filter(({ document }) => !this.#documents.has(document)),
      isPeer: (address) => peers.has(address),
      owned: <K extends Kind>(kind: K) =>
        network.includes(kind)
          ? (inquiry.owned(kind) ?? [])
          : owned.filter((one): one is Resource & Resource<K> => one.kind === kind),
      mayBreak: (address, at) => this.#rules.has(address + at),
      hasNewRules: (this.desired.access ?? []).some(({ address }) => this.#changed.has(address)),
    };
  }

  /** Takes in what a diff of the part has met, and returns whether there was any. It may ask, and then takes in nothing. */
  widen(graph: Graph, drafts: Draft[] = [], movesPaths = false): boolean {
    const { inquiry } = graph;
    const work = drafts.filter(isWork);
    const subjects = work.flatMap(({ address, touches = [] }) => [
      graph.at(address),
      ...touches.map((id) => graph.withId(id)),
    ]);
    const busy = new Set(subjects.filter((node) => node !== undefined));
    const tied = graph.nodes.filter((node) => busy.has(node) || !this.kinds[node.kind].sharing);
    const groups = [
      ...graph.nodes.flatMap(({ reaches }) => reaches),
      ...tied.flatMap((node) => this.#groupsBehind(graph, node)),
    ];
    const mentioned = tied.flatMap(({ candidates }) =>
      candidates.map(({ holds, fields, facts }) => [holds, fields, facts]),
    );
    for (const id of sortedSet([...groups, ...stringsIn(mentioned).map(asId)])) {
      const kind = graph.withId(id) ? undefined : kindOfId(id);
      if (kind && this.#ties.hasKind(kind)) inquiry.find('id', { kind, id });
    }
    const concerned = [...busy].flatMap((node) => this.#concernedBy(graph, node));
    if (inquiry.hasQuestions) return false;

    return this.#hasGrownBy(() => {
      for (const resource of inquiry.met) this.#meet(resource, graph);
      for (const id of groups) this.#includeGroup(id, graph);
      for (const { address } of concerned) this.#include(address);
      for (const address of graph.needed) this.#include(address);
      for (const node of busy) this.#includeUsers(node.address, !node.current || retireesOf(node).length > 0);
      const used = tied.flatMap(({ candidates }) => candidates.flatMap((live) => this.#ties.usersOfLive(live)));
      for (const document of used) this.#include(document);
      if ([...busy].some(({ kind }) => this.#isNetwork(kind))) this.#includeRules('the network');
      else this.#includeRules(movesPaths || [...busy].some(({ current }) => !current) ? 'paths' : 'documents');
    });
  }

  #hasGrownBy(work: () => void): boolean {
    const size = () => this.#documents.size + this.#met.size + this.#rules.size;
    const before = size();
    work();
    return size() > before;
  }

  #isNetwork(kind: Kind | undefined): boolean {
    return kind !== undefined && this.kinds[kind].sharing === 'network';
  }

  #isOurs({ owner }: Resource): boolean {
    return stackNames(this.desired.stack).some((stack) => stack === owner?.stack);
  }

  #ownedAt(address: string, inquiry: Inquiry): Resource[] {
    const kind = kindAt(address);
    if (!kind || (this.#isNetwork(kind) && this.#ties.hasKind(kind))) return [];
    const entries = this.#ties.entriesOf(this.#ties.documentOf(address)).filter((one) => one.address === address);
    const names = sortedSet(entries.flatMap((entry) => namesFor(entry, this.desired.stack)));
    return inquiry.resources(inquiry.ask('ownedAt', { kind, address, names })).filter((one) => this.#isOurs(one));
  }

  /** What is not shared is read with all that uses it, so a service is always read whole. */
  #include(address: string): void {
    const ties = this.#ties;
    const pending = new Set([ties.documentOf(address)]);
    for (const document of pending) {
      if (this.#documents.has(document)) continue;
      this.#documents.add(document);
      for (const entry of ties.entriesOf(document)) {
        const users = this.kinds[entry.kind].sharing ? [] : ties.usersOf(entry, false);
        for (const other of [...ties.neededBy(entry), ...users]) pending.add(other);
      }
    }
  }

  #includeUsers(address: string, withPeers: boolean): void {
    const ties = this.#ties;
    this.#include(address);
    for (const entry of ties.entriesOf(ties.documentOf(address)))
      for (const user of ties.usersOf(entry, withPeers || this.#isNetwork(entry.kind))) this.#include(user);
  }

  /** A change to the network itself can break any rule. Any other breaks those that it may be an end of. */
  #includeRules(cause: 'documents' | 'paths' | 'the network'): void {
    const isConcerned = (document: string) =>
      this.#documents.has(document) && !this.#ends.has(document) && !this.#isNetwork(kindAt(document));
    // A range, a subnet, an id or a lookup may take in either end of any path.
    const isWide = ({ text, references: [first] }: Party) =>
      text !== THE_INTERNET && (!first || !('name' in first) || this.#isNetwork(first.refersTo));
    const isAtRisk = (rule: AccessRule) =>
      cause === 'the network' ||
      (cause === 'paths' && [rule.from, rule.to].some(isWide)) ||
      [...addressesIn(rule), ...referencesOf(rule).flatMap((one) => this.#ties.lookedUpBy(one))].some(isConcerned);
    const atRisk = (this.desired.access ?? []).flatMap(({ address, must, never }) =>
      [...must, ...never]
        .filter((rule) => this.#changed.has(address) || isAtRisk(rule))
        .map((rule) => ({ address, rule })),
    );
    const before = new Set(this.#documents);
    for (const { address, rule } of atRisk) {
      this.#rules.add(address + rule.at);
      // A group stands for its members. A subnet or a VPC needs no more than the picture.
      for (const end of addressesIn(rule)) if (!this.#isNetwork(kindAt(end))) this.#includeUsers(end, false);
    }
    for (const document of this.#documents) if (!before.has(document)) this.#ends.add(document);
  }

  #meet(resource: Resource, graph: Graph): void {
    if (!resource.owner || !this.#isOurs(resource) || graph.withId(resource.id)) return;
    this.#met.set(resource.id, resource);
    this.#include(resource.owner.address);
  }

  /** A group that gets derived rules, or else the resource that keeps the stack's rules in someone else's group. */
  #includeGroup(id: Id, graph: Graph): void {
    const own = graph.withId(id);
    const keepers = Object.values(this.kinds).flatMap((kind) => kind.declareOpenings?.(id, []) ?? []);
    for (const { address } of own ? [own] : keepers) this.#include(address);
  }

  #groupsBehind<K extends Kind>(graph: Graph, node: Node<K>): Id[] {
    const scope = new Scope(graph, node);
    return node.candidates.flatMap((live) => this.kinds[node.kind].groupsBehind?.(live, scope) ?? []);
  }

  #concernedBy<K extends Kind>(graph: Graph, node: Node<K>): readonly Entry[] {
    return this.kinds[node.kind].concerns?.(new Scope(graph, node)) ?? [];
  }
}

function withFormerAddress({ kind, address, spec }: Entry): string[] {
  const { renamedFrom } = spec.lifecycle;
  return renamedFrom ? [address, addressOf(kind, renamedFrom)] : [address];
}
