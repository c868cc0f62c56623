/** Which documents bear on which, as far as the manifests tell. */
import { addressOf, type Kind } from '../../model/address.js';
import { groupBy, groupByEach } from '../../model/collections.js';
import type { Declared, Desired } from '../../model/desired.js';
import { MODELS } from '../../model/kinds/index.js';
import { managedTags } from '../../model/ownership.js';
import { type Lookup, matchesTags, type Reference, referencesIn } from '../../model/reference.js';
import type { Resource } from '../../model/snapshot.js';
import type { Tags } from '../../model/tags.js';
import type { Kinds } from '../contract/kind.js';
import type { Entry } from '../contract/part.js';
import { nameTag } from '../contract/tags.js';

interface Tied extends Entry {
  /** Of its names, those of the groups that its rules admit. It needs no more of them than their ids. */
  peers: string[];
  lookups: (Reference & Lookup)[];
}

const awsNameKey = (kind: Kind, name: string | undefined) => `${kind} named ${name}`;

function keysOf(reference: Reference, isDeclared: (address: string) => boolean): string[] {
  if ('tags' in reference) return [];
  if ('id' in reference) return [reference.id];
  if ('awsName' in reference) return [awsNameKey(reference.refersTo, reference.awsName)];
  const { refersTo, orElse = refersTo, name } = reference;
  return [addressOf(isDeclared(addressOf(refersTo, name)) ? refersTo : orElse, name)];
}

export class Ties {
  /** As the manifests are now. */
  readonly entries: Tied[];
  readonly #byDocument: Map<string, Tied[]>;
  readonly #byKey: Map<string, Tied[]>;
  readonly #byName: Map<string, Tied[]>;
  readonly #byLookup: Map<Kind, Tied[]>;
  readonly #byKind: Map<Kind, Tied[]>;

  /** A changed document is tied to all that it names now, and to all that its `former` self named. */
  constructor(
    private readonly desired: Desired,
    former: readonly Declared[],
    private readonly kinds: Kinds,
  ) {
    const addresses = new Set([...desired.resources, ...former].map(({ address }) => address));
    const tie = (declared: Declared) => this.#tie(declared, declared.address, (address) => addresses.has(address));
    this.entries = desired.resources.flatMap(tie);
    const all = [...this.entries, ...former.flatMap(tie)];
    this.#byDocument = groupBy(all, ({ document }) => document);
    this.#byKey = groupByEach(all, (entry) => this.#answersTo(entry));
    this.#byName = groupByEach(all, ({ names }) => new Set(names));
    this.#byLookup = groupByEach(all, ({ lookups }) => new Set(lookups.map(({ refersTo }) => refersTo)));
    this.#byKind = groupBy(all, ({ kind }) => kind);
  }

  hasKind(kind: Kind): boolean {
    return this.#byKind.has(kind);
  }

  /** An address that no manifest knows is a document to itself. */
  documentOf(address: string): string {
    return this.#byKey.get(address)?.[0]?.document ?? address;
  }

  entriesOf(document: string): Tied[] {
    return this.#byDocument.get(document) ?? [];
  }

  /** The documents without which this entry cannot be resolved. */
  neededBy({ names, peers, lookups }: Tied): string[] {
    const named = names.filter((name) => !peers.includes(name)).flatMap((name) => this.#byKey.get(name) ?? []);
    return [...named.map(({ document }) => document), ...lookups.flatMap((one) => this.lookedUpBy(one))];
  }

  /** The documents whose tags match a lookup. None for any other reference. */
  lookedUpBy(reference: Reference): string[] {
    if (!('tags' in reference)) return [];
    const alike = this.#byKind.get(reference.refersTo) ?? [];
    return alike.filter((entry) => matchesTags(this.#tagsOf(entry), reference.tags)).map(({ document }) => document);
  }

  /** The documents that name an entry, or look it up. Those that only admit it are left out unless `withPeers`. */
  usersOf(entry: Tied, withPeers: boolean): string[] {
    const users = this.#usersOf(entry.kind, this.#answersTo(entry), this.#tagsOf(entry));
    return users.filter(({ peers }) => withPeers || !peers.includes(entry.address)).map(({ document }) => document);
  }

  /** The same for what only AWS knows of a resource: its id, its name, and the tags that others gave it. */
  usersOfLive({ kind, id, awsName, tags }: Resource): string[] {
    return this.#usersOf(kind, [id, awsNameKey(kind, awsName)], tags).map(({ document }) => document);
  }

  #usersOf(kind: Kind, keys: string[], tags: Tags): Tied[] {
    const isLooking = ({ lookups }: Tied) =>
      lookups.some((one) => one.refersTo === kind && matchesTags(tags, one.tags));
    return [
      ...keys.flatMap((key) => this.#byName.get(key) ?? []),
      ...(this.#byLookup.get(kind) ?? []).filter(isLooking),
    ];
  }

  #answersTo<K extends Kind>(entry: Entry<K>): string[] {
    return [entry.address, ...(this.kinds[entry.kind].answersTo?.(entry) ?? [])];
  }

  #tagsOf(entry: Entry): Tags {
    const { name: stack } = this.desired.stack;
    return { ...nameTag(stack, entry), ...managedTags({ stack, address: entry.address }, {}, entry.spec.tags ?? {}) };
  }

  #tie<K extends Kind>(given: Declared<K>, document: string, isDeclared: (address: string) => boolean): Tied[] {
    const kind = this.kinds[given.kind];
    const declared = kind.expand?.(given) ?? given;
    const { vpc } = this.desired.stack;
    const home = vpc && MODELS[given.kind].inVpc && !declared.spec.vpc ? [vpc] : [];
    const references = [...referencesIn(declared.spec), ...home];
    const keysIn = (some: Reference[]) => some.flatMap((reference) => keysOf(reference, isDeclared));
    const used = [...keysIn(references.filter(({ orElse }) => !orElse)), ...(kind.uses?.(declared) ?? [])];
    const peers = keysIn(references.filter(({ orElse }) => orElse)).filter((peer) => !used.includes(peer));
    const lookups = references.filter((one) => 'tags' in one);
    const companions = (kind.companions?.(declared) ?? []).flatMap((one) => this.#tie(one, document, isDeclared));
    return [{ ...declared, document, names: [...used, ...peers], peers, lookups }, ...companions];
  }
}
