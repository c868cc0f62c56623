import { equalTo, type Filter, like, listBy, MOST_FILTER_VALUES } from '../aws/filters.js';
import type { Kind } from '../model/address.js';
import { chunks, groupBy, sortedSet } from '../model/collections.js';
import { type Id, looksLikeId } from '../model/id.js';
import { canonical } from '../model/json.js';
import { MODELS } from '../model/kinds/index.js';
import { ADDRESS_TAG, generationOf, STACK_TAG } from '../model/ownership.js';
import { matchesPattern, matchesTags } from '../model/reference.js';
import type { Setting } from '../model/setting.js';
import type { About, Resource } from '../model/snapshot.js';
import type { Tags } from '../model/tags.js';
import { READERS } from './kinds/index.js';
import { type Found, listWhole, ownerOfFound, type Reading } from './reader.js';
import { withOwnReads } from './settings.js';

const idsOf = (found: { id: Id }[] = []) => sortedSet(found.map(({ id }) => id));

const keysOf = (tags: Tags) => Object.keys(tags).sort();

/** By default, a setting that may be left as found and takes a read of its own waits until the diff asks for it. */
export async function readInFull<K extends Kind>(
  kind: K,
  listed: Found<K>[],
  reading: Reading,
  isChosen = ({ leftAsFound }: Setting) => !leftAsFound,
): Promise<Found<K>[]> {
  return withOwnReads(kind, (await READERS[kind].complete?.(reading, listed)) ?? listed, reading, isChosen);
}

/** Finds resources of any kind in as few calls as their service allows, and keeps those that answer a question. */
export class ResourceFinder {
  readonly resources = new Map<Id, Resource>();
  readonly #lists = new Map<string, Promise<unknown>>();
  readonly #completed = new Map<string, Promise<unknown>>();

  constructor(
    private readonly reading: Reading,
    /** Other stacks' resources are kept only at these addresses. */
    private readonly addresses: ReadonlySet<string | undefined>,
  ) {}

  owned<K extends Kind>(kind: K): Promise<Id[]> {
    return this.#once(`owned ${kind}`, async () => {
      const tagged = await this.#list(kind, [equalTo('tag-key', [STACK_TAG])]);
      const found = tagged.filter(
        (one) => this.#isOurs(kind, one) || this.addresses.has(ownerOfFound(kind, one)?.address),
      );
      await this.#keep(kind, found, (one) => this.#isOurs(kind, one));
      return idsOf(found);
    });
  }

  async ownedAt(kind: Kind, questions: About<'ownedAt'>[]): Promise<Id[][]> {
    const { among, filters } = READERS[kind];
    const addresses = questions.map(({ address }) => address);
    const found =
      filters && !among
        ? await listBy(`tag:${ADDRESS_TAG}`, addresses, (some) => this.#list(kind, some))
        : ((await this.#byLikelyNames(kind, questions)) ?? (await this.#list(kind, [equalTo('tag-key', [STACK_TAG])])));
    const byAddress = groupBy(found, (one) => ownerOfFound(kind, one)?.address);
    return this.#answer(
      kind,
      addresses.map((address) => byAddress.get(address) ?? []),
    );
  }

  /** Undefined where that is not enough: only all tags can show that nothing has an address. */
  async #byLikelyNames<K extends Kind>(kind: K, questions: About<'ownedAt'>[]): Promise<Found<K>[] | undefined> {
    const { among, leftBy } = READERS[kind];
    const patterns = questions.flatMap(({ names }) => names);
    const likely = (await among?.(this.reading, (key) => patterns.some((one) => matchesPattern(key, one)))) ?? [];
    const ours = groupBy(
      likely.filter((one) => this.#isOurs(kind, one)),
      (one) => ownerOfFound(kind, one)?.address,
    );
    if (!questions.every(({ address }) => ours.has(address))) return undefined;
    const successors = questions
      .flatMap(({ address }) => ours.get(address) ?? [])
      .filter(({ tags }) => generationOf(tags) > 0);
    if (successors.length === 0) return likely;
    return leftBy && [...likely, ...(await leftBy(this.reading, successors))];
  }

  async byId(kind: Kind, questions: About<'id'>[]): Promise<Id[][]> {
    const ids = questions.map(({ id }) => id);
    return this.#answer(kind, await this.#matching(kind, 'id', ids));
  }

  async byName(kind: Kind, questions: About<'name'>[]): Promise<Id[][]> {
    const names = questions.map(({ name }) => name);
    return this.#answer(kind, await this.#matching(kind, 'name', names));
  }

  async inFull(kind: Kind, questions: About<'full'>[]): Promise<Id[][]> {
    const keys = questions.map(({ key }) => key);
    const [byId, byName] = await Promise.all([
      this.#matching(kind, 'id', keys, looksLikeId),
      this.#matching(kind, 'name', keys, (key) => !looksLikeId(key)),
    ]);
    const found = byId.map((some, index) => [...some, ...(byName[index] ?? [])]);
    return this.#answer(kind, found, true);
  }

  /** For a kind that is listed whole. */
  async holding(kind: Kind, ids: Id[]): Promise<Id[][]> {
    const all = await this.#list(kind, []);
    const holders = ids.map((id) => all.filter(({ holds }) => holds.includes(id)));
    return this.#answer(kind, holders);
  }

  /** Lookups on the same keys share a call: their values are joined by "or", and the reply is sifted here. */
  async byTags(kind: Kind, questions: About<'tags'>[]): Promise<Id[][]> {
    const lookups = questions.map(({ tags }) => tags);
    const listed = new Map<Tags, Found<Kind>[]>();
    const reads = [...groupBy(lookups, (tags) => JSON.stringify(keysOf(tags))).values()].flatMap((alike) => {
      const keys = keysOf(alike[0]);
      return chunks(alike, Math.ceil(MOST_FILTER_VALUES / keys.length / 2)).map(async (batch) => {
        const filters = keys.map((key) => like(`tag:${key}`, sortedSet(batch.flatMap((tags) => tags[key] ?? []))));
        const reply = await this.#list(kind, filters);
        for (const tags of batch) listed.set(tags, reply);
      });
    });
    await Promise.all(reads);
    const matches = lookups.map((tags) => listed.get(tags)?.filter((one) => matchesTags(one.tags, tags)) ?? []);
    return this.#answer(kind, matches);
  }

  async #matching(kind: Kind, by: 'id' | 'name', values: string[], isSought: (value: string) => boolean = Boolean) {
    const { filters, avoidsIdFilter, among } = READERS[kind];
    const ignoresCase = by === 'name' && MODELS[kind].awsName?.ignoresCase;
    const keyOf = (text: string | undefined) => (ignoresCase ? text?.toLowerCase() : text);
    const keys = new Set(values.map(keyOf));
    const filter = filters ? filters[by] : by;
    const list = (some: Filter[]) =>
      among && !filters && !this.reading.wholeLists.has(READERS[kind])
        ? among(this.reading, (key) => keys.has(keyOf(key)))
        : this.#list(kind, avoidsIdFilter && by === 'id' ? [] : some);
    const listed = filter ? await listBy(filter, values.filter(isSought), list) : [];
    const unique = new Map(listed.map((one) => [one.id, one])).values();
    const byValue = groupBy(unique, (one) => keyOf(by === 'id' ? one.id : one.awsName));
    return values.map((value) => (isSought(value) && byValue.get(keyOf(value))) || []);
  }

  #list<K extends Kind>(kind: K, filters: Filter[]): Promise<Found<K>[]> {
    const reader = READERS[kind];
    return reader.filters ? reader.list(this.reading, filters) : listWhole(reader, this.reading);
  }

  async #answer(kind: Kind, matches: Found<Kind>[][], inFull = false): Promise<Id[][]> {
    // What the stack owns is completed in one batch, so that the calls do not depend on which reply comes first.
    await this.#lists.get(`owned ${kind}`);
    await this.#keep(kind, matches.flat(), (one) => inFull || this.#isOurs(kind, one));
    return matches.map(idsOf);
  }

  async #keep<K extends Kind>(kind: K, found: Found<K>[], needsCompleting: (one: Found<K>) => boolean): Promise<void> {
    const store = ({ isPart, ...one }: Found<K>) =>
      this.resources.set(
        one.id,
        canonical({ ...one, kind, owner: ownerOfFound(kind, { ...one, isPart }), holds: sortedSet(one.holds) }),
      );
    const unique = [...new Map(found.map((one) => [one.id, one])).values()];
    for (const one of unique) if (!this.resources.has(one.id)) store(one);

    const pending = unique.filter((one) => needsCompleting(one) && !this.#completed.has(one.id));
    if (pending.length > 0) {
      const completing = readInFull(kind, pending, this.reading).then((complete) => complete.map(store));
      for (const { id } of pending) this.#completed.set(id, completing);
    }
    await Promise.all(unique.map(({ id }) => this.#completed.get(id)));
  }

  #once<T>(key: string, list: () => Promise<T>): Promise<T> {
    if (!this.#lists.has(key)) this.#lists.set(key, list());
    return this.#lists.get(key) as Promise<T>;
  }

  #isOurs(kind: Kind, found: Found<Kind>): boolean {
    return this.reading.stacks.some((stack) => stack === ownerOfFound(kind, found)?.stack);
  }
}
