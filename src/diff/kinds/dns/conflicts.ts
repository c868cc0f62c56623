/** Which records cannot stand together in a zone, and what follows for the stack's own and for strangers'. */
import { groupBy, remembered, sortBy } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import type { DnsRecordFields } from '../../../model/kinds/dns/dns-record.js';
import { type LiveRecord, recordsIn } from '../../../model/kinds/dns/live.js';
import { markerName } from '../../../model/kinds/dns/markers.js';
import { isWithin } from '../../../model/kinds/dns/names.js';
import type { RecordSet } from '../../../model/kinds/dns/record-sets.js';
import { describeOwner, ownerOf } from '../../../model/ownership.js';
import type { Resource } from '../../../model/snapshot.js';
import type { DeclaredNode, Graph } from '../../contract/graph.js';
import type { Scope } from '../../contract/scope.js';

type Claim = Pick<DnsRecordFields, 'name' | 'type' | 'setId'>;
type RecordScope = Scope<'DnsRecord'>;

export const sharesType = (left: Claim, right: Claim): boolean => left.type.some((type) => right.type.includes(type));

/** A CNAME stands alone, and sets of one type only if each has an identifier of its own. */
export function collide(left: Claim, right: Claim): boolean {
  if (left.name !== right.name) return false;
  if (!sharesType(left, right)) return [...left.type, ...right.type].includes('CNAME');
  return left.setId === undefined || right.setId === undefined || left.setId === right.setId;
}

/** A marker that has outlived its set still holds that set's place. */
export function claimOf({ fields, facts }: Pick<LiveRecord, 'fields' | 'facts'>): Claim {
  const marked = facts.markers.map(({ Name }) => Name.split('.')[1]?.toUpperCase() as RecordSet['Type']);
  return { ...fields, type: [...fields.type, ...marked] };
}

const claimIn = ({ declared: { spec } }: DeclaredNode<'DnsRecord'>): Claim => ({
  ...spec,
  type: spec.type ? [spec.type] : ['A', 'AAAA'],
});

/**
 * Clients know a record by its name, whichever manifest has it. So one that its address no longer wants passes to the
 * address that does, and is changed in place. An exact fit goes first, and of equal fits the record's own address.
 */
export function heirsOf(owned: Resource<'DnsRecord'>[], graph: Graph): Map<Id, string> {
  const byName = groupBy(graph.declaredOf('DnsRecord'), ({ declared }) => declared.spec.name);
  const offers = owned.flatMap((live) =>
    (byName.get(live.fields.name) ?? []).flatMap((node) => {
      const [held, wanted] = [claimOf(live), claimIn(node)];
      const isOwn = node.address === live.owner?.address;
      const isExact = sharesType(held, wanted) && held.setId === wanted.setId;
      return isOwn || collide(held, wanted) ? { id: live.id, node, rank: (isExact ? 0 : 2) + (isOwn ? 0 : 1) } : [];
    }),
  );
  const heirs = new Map<Id, string>();
  const served = new Set<DeclaredNode<'DnsRecord'>>();
  for (const { id, node } of sortBy(offers, ({ rank }) => rank)) {
    if (heirs.has(id) || served.has(node)) continue;
    heirs.set(id, node.address);
    served.add(node);
  }
  return heirs;
}

const indexes = remembered((_: Graph) => new Map<Id, Map<string, LiveRecord[]>>());

/** Everyone's records in a zone, by name. */
export function recordsByName(zone: Id, scope: Scope): ReadonlyMap<string, LiveRecord[]> {
  const { graph } = scope;
  const sets = scope.ask('recordSets', zone);
  if (!sets) return new Map();
  const index =
    indexes(graph).get(zone) ??
    groupBy(recordsIn(zone, sets, graph.inquiry.snapshot.region), ({ fields }) => fields.name);
  indexes(graph).set(zone, index);
  return index;
}

const wantedByName = (graph: Graph) =>
  groupBy(
    graph.declaredOf('DnsRecord').flatMap(({ address, wanted }) => (wanted ? { address, wanted } : [])),
    ({ wanted }) => `${wanted.zone} ${wanted.name}`,
  );

/** What the stack's other records will be under this name. */
export const wantedBeside = ({ zone, name }: DnsRecordFields, { graph, node }: RecordScope) =>
  (graph.index(wantedByName).get(`${zone} ${name}`) ?? []).filter(({ address }) => address !== node.address);

/** The records under this name that are not the stack's. */
export const strangersAt = ({ zone, name }: Pick<DnsRecordFields, 'zone' | 'name'>, scope: Scope): LiveRecord[] =>
  (recordsByName(zone, scope).get(name) ?? []).filter(({ id }) => !scope.graph.withId(id));

/** A companion's problems point at its entry in `dns`. */
export const pointerTo = (field: string, { node }: RecordScope): string =>
  (node.parent && node.declared?.spec.alias?.at) || `/spec/${field}`;

const describeRecord = (record: LiveRecord) => {
  const { alias, values, setId } = record.fields;
  const content = alias ? `an alias of ${alias}` : values.join(', ') || 'only its marker is left';
  return `the ${claimOf(record).type[0]} record ${record.awsName}${setId ? ` with the setId ${setId}` : ''} (${content})`;
};

function refuseStranger(stranger: LiveRecord, wanted: DnsRecordFields, scope: RecordScope): void {
  const at = pointerTo('name', scope);
  const owner = ownerOf(stranger.tags);
  const found = `The zone ${wanted.zone} already has ${describeRecord(stranger)}`;
  if (owner) {
    const fix = 'Remove it there first, or share the name: give each a weight and a setId of its own.';
    scope.refuse(at, `${found}, which is ${describeOwner(owner)}.`, fix);
  } else if (scope.node.candidates.length > 0) {
    scope.refuse(at, `${found}, which no stack owns.`, 'Delete it, or declare it apart and adopt it first.');
  } else {
    const adoption = scope.node.parent
      ? `the entry { name: "${wanted.name}", adopt: "${stranger.id}" }`
      : `lifecycle.adopt: ${stranger.id}`;
    scope.refuse(at, `${found}, which no stack owns.`, `Choose another name, or take it over with ${adoption}`);
  }
}

function checkMarkerNames(wanted: DnsRecordFields, scope: RecordScope): void {
  for (const name of wanted.type.map((type) => markerName(wanted.name, type))) {
    const [other] = strangersAt({ zone: wanted.zone, name }, scope).filter(({ fields }) =>
      collide(fields, { name, type: ['TXT'], setId: wanted.setId }),
    );
    if (!other) continue;
    const cause = `Another tool or a newer trueup has marked ${wanted.name} as its own, with ${describeRecord(other)}.`;
    scope.refuse(pointerTo('name', scope), cause, 'Remove the record there first.');
  }
}

/** Route 53 wants one routing policy and one TTL of all the sets that share a name and a type. */
function checkSharing(others: DnsRecordFields[], wanted: DnsRecordFields, scope: RecordScope): void {
  const sharers = others.filter((other) => sharesType(other, wanted) && !collide(other, wanted));
  if (sharers.some(({ weight }) => weight === undefined)) {
    const cause = `The other records of ${wanted.name} have another routing policy than weights.`;
    scope.refuse(pointerTo('weight', scope), cause, 'Choose another name.');
  }
  const { ttl } = sharers.find((other) => other.ttl !== undefined && other.ttl !== (wanted.ttl ?? other.ttl)) ?? {};
  if (ttl !== undefined) {
    const cause = `Records that share a name share their ttl, and another one of ${wanted.name} has ${ttl}.`;
    scope.refuse('/spec/ttl', cause, `Give it ttl: ${ttl}. To change that, first change them all at once in Route 53.`);
  }
}

/** The name, this one or one above it, that the zone hands to other name servers. */
export function delegationOf(zone: Id, name: string, scope: Scope): string | undefined {
  const byName = recordsByName(zone, scope);
  const hasType = (owner: string, sought: string) =>
    byName.get(owner)?.some(({ fields }) => fields.type.some((one) => one === sought));
  const parents = name.split('.').map((_, index, labels) => labels.slice(index).join('.'));
  return parents.find((parent) => isWithin(name, parent) && hasType(parent, 'NS') && !hasType(parent, 'SOA'));
}

function warnOfDelegation({ zone, name, type }: DnsRecordFields, scope: RecordScope): void {
  const delegated = delegationOf(zone, name, scope);
  if (delegated && !type.includes('NS'))
    scope.warn(`The zone ${zone} hands ${delegated} to other name servers, so nobody will get this record.`);
}

export function refuseRivals(wanted: DnsRecordFields, scope: RecordScope): void {
  for (const rival of wantedBeside(wanted, scope).filter((other) => collide(other.wanted, wanted))) {
    if (rival.address > scope.node.address) continue;
    const fix = 'Remove one, or give each a weight and a setId of its own.';
    scope.refuse(
      pointerTo('name', scope),
      `${scope.graph.at(rival.address)?.parent ?? rival.address} has ${wanted.name} too.`,
      fix,
    );
  }
}

/** For a record that is about to be written. Returns the stack's other records that have to make room first. */
export function checkRoom(wanted: DnsRecordFields, scope: RecordScope): Id[] {
  const strangers = strangersAt(wanted, scope);
  for (const stranger of strangers) if (collide(claimOf(stranger), wanted)) refuseStranger(stranger, wanted, scope);
  checkMarkerNames(wanted, scope);
  warnOfDelegation(wanted, scope);
  const namesakes = (recordsByName(wanted.zone, scope).get(wanted.name) ?? []).filter(
    ({ id }) => scope.graph.withId(id) !== scope.node,
  );
  const staying = namesakes.filter(({ id }) => !scope.graph.isRetiring(id)).map(({ fields }) => fields);
  checkSharing([...staying, ...wantedBeside(wanted, scope).map((other) => other.wanted)], wanted, scope);
  const inTheWay = namesakes.filter(
    (other) =>
      collide(claimOf(other), wanted) ||
      (scope.graph.isRetiring(other.id) && other.fields.ttl !== wanted.ttl && sharesType(other.fields, wanted)),
  );
  return inTheWay.map(({ id }) => id);
}
