/** Sorts the record sets of a zone into the resources that trueup knows them as. */
import { groupBy, sortBy, sortedSet } from '../../collections.js';
import { asId, type Id } from '../../id.js';
import { canonicalJson } from '../../json.js';
import { ownerOf, STACK_TAG } from '../../ownership.js';
import type { Tags } from '../../tags.js';
import type { DnsRecordFacts, DnsRecordFields } from './dns-record.js';
import { readMarker } from './markers.js';
import { normalName } from './names.js';
import { keyOfSet, nameOfSet, type RecordSet, type SetKey, ttlOfSet, valuesOfSet } from './record-sets.js';
import { normalValue } from './values.js';

export interface LiveRecord {
  id: Id;
  awsName: string;
  tags: Tags;
  fields: DnsRecordFields;
  facts: DnsRecordFacts;
}

/** A record set, its marker, or both. */
interface Entry {
  key: SetKey;
  tags: Tags;
  set?: RecordSet | undefined;
  marker?: RecordSet;
}

export const zoneOfRecord = (id: string): string => id.slice(0, id.indexOf('/'));

/** The console puts `dualstack.` before a load balancer's name, and means the same one. */
export const aliasOfSet = ({ AliasTarget }: RecordSet): string | undefined =>
  AliasTarget?.DNSName && normalName(AliasTarget.DNSName).replace(/^dualstack\./, '');

export const normalValuesOf = (set: RecordSet): string[] =>
  sortedSet(valuesOfSet(set).map((value) => normalValue(set.Type, value)));

function entriesOf(sets: RecordSet[], region: string): Entry[] {
  const entries = new Map<string, Entry>(sets.map((set) => [keyOfSet(set), { key: set, tags: {}, set }]));
  for (const marker of sets) {
    const found = readMarker(marker);
    if (!found) continue;
    const { marks, stack, tags } = found;
    const elsewhere = found.region !== region && { [STACK_TAG]: `${stack} in ${found.region}` };
    const { set } = entries.get(keyOfSet(marks)) ?? {};
    entries.set(keyOfSet(marks), { key: marks, tags: { ...tags, ...elsewhere }, set, marker });
    entries.delete(keyOfSet(marker));
  }
  return sortBy(entries.values(), ({ key }) => keyOfSet(key));
}

/** The sets of a name are one resource if they have one owner or, with none, are aliases of one target. */
function bondOf({ key, tags, set }: Entry): string {
  const isAddress = key.Type === 'A' || key.Type === 'AAAA';
  const alias = isAddress && set && aliasOfSet(set) && [aliasOfSet(set), set.Weight];
  return canonicalJson([nameOfSet(key), key.SetIdentifier, ownerOf(tags) ?? (alias || key.Type)]);
}

function toRecord(zone: Id, entries: [Entry, ...Entry[]]): LiveRecord {
  const [{ key, tags }] = entries;
  const name = nameOfSet(key);
  const sets = entries.flatMap(({ set }) => set ?? []);
  const [first] = sets;
  return {
    id: asId([zone, name, key.Type, key.SetIdentifier ?? []].flat().join('/')),
    awsName: name,
    tags,
    fields: {
      zone,
      name,
      type: sets.map(({ Type }) => Type),
      alias: first && aliasOfSet(first),
      values: first ? normalValuesOf(first) : [],
      ttl: first && ttlOfSet(first),
      weight: first?.Weight,
      setId: key.SetIdentifier,
    },
    facts: { sets, markers: entries.flatMap(({ marker }) => marker ?? []) },
  };
}

/** What the same stack name owns from another region is another stack's. */
export const recordsIn = (zone: Id, sets: RecordSet[], region: string): LiveRecord[] =>
  Array.from(groupBy(entriesOf(sets, region), bondOf).values(), (entries) => toRecord(zone, entries));
