import { sortedSet, without } from '../../../model/collections.js';
import { BLANK, type Id } from '../../../model/id.js';
import { differs } from '../../../model/json.js';
import { DEFAULT_TTL, type DnsRecordFacts, type DnsRecordFields } from '../../../model/kinds/dns/dns-record.js';
import { normalValue } from '../../../model/kinds/dns/values.js';
import type { Spec } from '../../../model/kinds/index.js';
import { notesOf } from '../../../model/ownership.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Draft, Relations } from '../../contract/draft.js';
import { retireesOf } from '../../contract/graph.js';
import type { KindDiff } from '../../contract/kind.js';
import { marksItself } from '../../contract/ownership.js';
import type { Scope } from '../../contract/scope.js';
import { extrasOf, NOTHING, type Steps, setsDiffer, swap, wantedSets, withMarkers } from './batches.js';
import {
  checkRoom,
  claimOf,
  collide,
  heirsOf,
  pointerTo,
  recordsByName,
  refuseRivals,
  sharesType,
  strangersAt,
  wantedBeside,
} from './conflicts.js';
import {
  arriving,
  awaitCaches,
  awaitSync,
  type Departure,
  departureOf,
  namesLeft,
  noting,
  weightGained,
} from './moves.js';
import { hasIpv6, observeAlias, possibleTargets, resolveAddress, resolveBalancer } from './targets.js';
import { chooseZone } from './zones.js';

type Live = Resource<'DnsRecord'>;
type Content = Pick<DnsRecordFields, 'type' | 'alias' | 'values' | 'ttl' | 'leadsTo'>;

const CONTENT = ['type', 'alias', 'values', 'ttl', 'weight', 'setId'] as const;
const NO_DEPARTURE: Departure = { left: [], ttl: 0 };

/** `vpc` is the one whose private zones come first. */
function resolveContent(
  { alias, type, values = [], ttl }: Spec<'DnsRecord'>,
  scope: Scope,
): Content & { vpc?: Id | undefined } {
  if (alias) {
    const balancer = resolveBalancer(alias, scope);
    const { id, fields } = balancer;
    return {
      type: type ? [type] : hasIpv6(balancer) ? ['A', 'AAAA'] : ['A'],
      alias: id,
      values: [],
      leadsTo: [id],
      vpc: fields?.scheme === 'internal' ? fields.vpc : undefined,
    };
  }
  const resources = values.flatMap((value) => (typeof value === 'string' ? [] : resolveAddress(value, scope)));
  const texts = values.flatMap((value) => (typeof value === 'string' && type ? normalValue(type, value) : []));
  return {
    type: type ? [type] : [],
    values: sortedSet([...texts, ...resources.map(({ address }) => address)]),
    ttl: ttl ?? DEFAULT_TTL,
    leadsTo: resources.map(({ id }) => id),
    vpc: scope.vpc || resources.find(({ vpc }) => vpc)?.vpc,
  };
}

/** Whether anyone gets an answer for this name now, from a record of its own or from a wildcard. */
function isAnswered(wanted: DnsRecordFields, steps: Steps): boolean {
  const byName = recordsByName(wanted.zone, steps);
  const wildcards = wanted.name.split('.').map((_, index, labels) => ['*', ...labels.slice(index + 1)].join('.'));
  const records = [wanted.name, ...wildcards].flatMap((name) => byName.get(name) ?? []);
  return records.some(({ fields }) => fields.type.includes('CNAME') || sharesType(fields, wanted));
}

/** Where a write stands among the steps on its targets, and on the other records of its name. */
function orderOfWrite(existing: DnsRecordFields | undefined, wanted: DnsRecordFields, left: Id[], steps: Steps) {
  const { zone, name, leadsTo, weight = 1 } = wanted;
  const gain = weight - (existing ? (existing.weight ?? 1) : 0);
  const isRetargeted = differs([existing?.alias, existing?.values], [wanted.alias, wanted.values]);
  const bringsClients = weight > 0 && (isRetargeted || existing?.weight === 0) && isAnswered(wanted, steps);
  const { gatedBy = [], after }: Relations = bringsClients ? arriving(wanted, left, steps) : {};
  return {
    stage: 'switch',
    touches: leadsTo,
    uses: leadsTo,
    after,
    gatedBy: [...gatedBy, ...(gain < 0 ? [weightGained(zone, name)] : [])],
    readies: gain > 0 && wanted.weight !== undefined ? [weightGained(zone, name)] : [],
  } satisfies Relations;
}

function summaryOf(live: Live | undefined, isChanged: boolean, { left }: Departure): string {
  if (!live) return 'create';
  if (isChanged) return 'change the record';
  if (left.length > 0) return 'write its marker again, to learn when Route 53 is in sync';
  return live.owner ? 'change its marker' : 'mark it as owned';
}

/** `live` is the record that the same batch takes away, and `existing` its fields as they were compared. */
function write(live: Live | undefined, existing: DnsRecordFields | undefined, wanted: DnsRecordFields, steps: Steps) {
  const { zone } = wanted;
  const from = live?.facts ?? NOTHING;
  const sets = wantedSets(wanted, from.sets, steps);
  const departure = live ? departureOf(live, wanted, steps.graph) : NO_DEPARTURE;
  const isMoving = departure.left.length > 0;
  const last = withMarkers(sets, steps.tags, steps);
  const to = isMoving ? withMarkers(sets, noting(departure, steps.tags), steps) : last;
  const isChanged = setsDiffer(from.sets, sets);
  if (!isChanged && !isMoving && !setsDiffer(from.markers, to.markers)) return;

  const inTheWay = [
    ...checkRoom(wanted, steps),
    ...retireesOf(steps.node)
      .filter((one) => one !== live && isInTheWay(one, wanted))
      .map(({ id }) => id),
  ];
  const change = swap(summaryOf(live, isChanged, departure), { zone, from, to }, steps, {
    ...(isChanged && orderOfWrite(existing, wanted, departure.left, steps)),
    occupies: inTheWay,
    frees: live && [live.id],
    drops: without(extrasOf(from.sets), extrasOf(sets)),
    hazards: {
      downtime:
        !live && inTheWay.length > 0 && wanted.weight === undefined && `${wanted.name} has no record for a moment`,
    },
  });
  if (isMoving) {
    const after = [awaitCaches(change, departure, steps)];
    const markers = (facts: DnsRecordFacts) => ({ ...facts, sets: [] });
    const done = { zone, from: markers(to), to: markers(last) };
    swap('note that the move is done', done, steps, { after, stage: 'close', touches: departure.left });
  } else if (isChanged) awaitSync(change, steps, { stage: 'switch', keep: 'advisory' });
}

const isInTheWay = (live: Live, wanted: DnsRecordFields | undefined) =>
  wanted !== undefined && live.fields.zone === wanted.zone && collide(claimOf(live), wanted);

/** Under `--replace` the successor has the same name, so one batch swaps the two. */
const swappedOut = ({ node }: Steps) =>
  !node.current && node.predecessor && isInTheWay(node.predecessor, node.wanted) ? node.predecessor : undefined;

const observe = ({ fields }: Live, wanted: DnsRecordFields, scope: Scope): DnsRecordFields => ({
  ...fields,
  alias: observeAlias(fields, wanted, scope),
});

/** The records that will answer for the name in this one's place. */
function standIns({ fields }: Live, steps: Steps): DnsRecordFields[] {
  const own = [steps.node.wanted ?? [], ...wantedBeside(fields, steps).map(({ wanted }) => wanted)].flat();
  return [...own, ...strangersAt(fields, steps).map((one) => one.fields)].filter(
    (other) =>
      other.zone === fields.zone && other.name === fields.name && (sharesType(other, fields) || collide(other, fields)),
  );
}

/** A record that shares its name first gives up its weight, since its marker has to outlast the wait. */
function drain(live: Live, departure: Departure, steps: Steps): { to: DnsRecordFacts; drained: Draft } {
  const { zone, name } = live.fields;
  const sets = live.facts.sets.map((set) => ({ ...set, Weight: 0 }));
  const to = withMarkers(sets, noting(departure, live.tags), steps);
  const relations = { stage: 'switch', gatedBy: [weightGained(zone, name)] } satisfies Relations;
  const change = swap('set its weight to 0', { zone, from: live.facts, to }, steps, relations);
  return { to, drained: awaitCaches(change, departure, steps) };
}

function remove(live: Live, steps: Steps): void {
  const { zone, name, type, weight } = live.fields;
  const others = standIns(live, steps);
  const departure = departureOf(live, undefined, steps.graph);
  const hasClients = departure.left.length > 0 && others.length > 0;
  const mayDrain = hasClients && weight !== undefined && others.some((other) => other.weight);
  const { to: from, drained } = mayDrain ? drain(live, departure, steps) : { to: live.facts, drained: undefined };
  const deleted = swap('delete', { zone, from, to: NOTHING }, steps, {
    after: [drained],
    // A successor under another name comes first.
    stage: steps.node.declared && !isInTheWay(live, steps.node.wanted) ? 'leave' : undefined,
    gatedBy: others.some((other) => other.weight) ? [weightGained(zone, name)] : [],
    frees: [live.id],
    readies: departure.left.map(namesLeft),
    hazards: {
      'address-change':
        others.length === 0 && type.length > 0 && `the ${type.join(' and ')} record of ${name} goes away`,
    },
  });
  if (hasClients && !drained) awaitCaches(deleted, departure, steps);
}

export const dnsRecord: KindDiff<'DnsRecord'> = {
  // Records of one name stand in each other's way, or take over from each other.
  uses: ({ spec }) => [spec.name],
  answersTo: ({ spec }) => [spec.name],
  concerns: possibleTargets,
  ownership: marksItself(({ fields: { zone }, facts }, steps) => {
    swap('remove its marker', { zone, from: { ...facts, sets: [] }, to: NOTHING }, steps);
  }),
  uncompared: ['leadsTo'],
  heirs: heirsOf,

  resolve(spec, scope) {
    const { name, weight, setId } = spec;
    const { vpc, ...content } = resolveContent(spec, scope);
    const zone = chooseZone({ name, zone: spec.zone, vpc, at: pointerTo(spec.zone ? 'zone' : 'name', scope) }, scope);
    if (zone?.name === name && (spec.type === 'CNAME' || spec.type === 'NS')) {
      const fix = spec.type === 'NS' ? 'Give the zone above it as zone.' : 'Use alias, or type: A.';
      scope.refuse('/spec/type', `${name} is the apex of its zone, which takes no ${spec.type} record.`, fix);
    }
    return { zone: zone?.id ?? BLANK, name, ...content, weight, setId };
  },

  observe,

  leftBehind: (predecessor, wanted) => (isInTheWay(predecessor, wanted) ? [] : extrasOf(predecessor.facts.sets)),

  create(wanted, steps) {
    const live = swappedOut(steps);
    write(live, live && observe(live, wanted, steps), wanted, steps);
    return {};
  },

  update(existing, wanted, steps) {
    refuseRivals(wanted, steps);
    if (steps.live) steps.changing(CONTENT, () => write(steps.live, existing, wanted, steps));
  },

  delete(live, steps) {
    if (live !== swappedOut(steps)) remove(live, steps);
  },

  show: ({ type }) => ({ type: type.join(' and ') }),

  reason: ({ tags }) => (notesOf(tags).left ? 'an earlier apply began to move it' : undefined),
};
