/**
 * Moves clients from one target to another. A record changes once its new target is ready. The old target stays until
 * every name server has the change and resolvers have dropped the old answer. Until the old target's steps are done, the
 * marker notes what the record has left, so a run that resumes knows to wait again.
 */
import { sortedSet, without } from '../../../model/collections.js';
import { type Id, isIdOf } from '../../../model/id.js';
import { digest, stringsIn } from '../../../model/json.js';
import { activeGroupsOf, type Listener } from '../../../model/kinds/balancing/listeners.js';
import type { DnsRecordFields } from '../../../model/kinds/dns/dns-record.js';
import { notesOf, withNotes } from '../../../model/ownership.js';
import { placeholder } from '../../../model/placeholder.js';
import { matchesPattern } from '../../../model/reference.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Tags } from '../../../model/tags.js';
import type { Draft, Relations } from '../../contract/draft.js';
import { type Graph, type Node, retireesOf } from '../../contract/graph.js';
import { defineState, type State } from '../../contract/keys.js';
import { isServing } from '../balancing/targets/health.js';
import { lagOfBalancer } from '../balancing/targets/settling.js';
import { healthGates } from '../balancing/targets/targets.js';
import { instanceComplete } from '../machines/keys.js';
import type { Steps } from './batches.js';
import { type Balancer, balancerWithId, ownTargetsOf } from './targets.js';

/** No resolver sends clients to this resource any more, for the names that leave it. */
export const namesLeft = defineState('names left');

/** A load balancer has the listeners and rules that it is to have. */
export const listenersReady = defineState('listeners ready');

/** The records that gain weight under a name have it. */
export const weightGained = defineState<[zone: Id, name: string]>('weight gained', 2);

const ALIAS_TTL = 60;
const DIGEST_LENGTH = 6;

/** The stack's resources that resolvers may still send clients to, and for how many seconds they keep an answer. */
export interface Departure {
  left: Id[];
  ttl: number;
}

const inUse = (fields: DnsRecordFields | undefined, graph: Graph) =>
  fields && fields.weight !== 0 ? ownTargetsOf(fields, graph) : [];

const byDigest = (graph: Graph) =>
  new Map(graph.nodes.flatMap(({ candidates }) => candidates.map(({ id }) => [digest(id, DIGEST_LENGTH), id])));

/** `wanted` is undefined for a record that goes. */
export function departureOf(live: Resource<'DnsRecord'>, wanted: DnsRecordFields | undefined, graph: Graph): Departure {
  const { left = '', cached } = notesOf(live.tags);
  const noted = left ? left.split(',').flatMap((one) => graph.index(byDigest).get(one) ?? []) : [];
  // What serves a name on someone else's load balancer goes when the name moves to another.
  const parent = graph.withId(live.id)?.parent;
  const served = parent && graph.at(parent);
  const replaced = served && live.fields.alias ? retireesOf(served).filter((one) => one === served.predecessor) : [];
  const before = [
    ...noted,
    ...inUse(live.fields, graph),
    ...(graph.withId(wanted?.alias) ? [] : replaced.map(({ id }) => id)),
  ];
  return {
    left: sortedSet(without(before, inUse(wanted, graph))),
    ttl: Math.max(live.fields.ttl ?? ALIAS_TTL, Number(cached) || 0),
  };
}

export const noting = ({ left, ttl }: Departure, tags: Tags): Tags =>
  withNotes(tags, { left: left.map((id) => digest(id, DIGEST_LENGTH)).join(), cached: String(ttl) });

/** The target groups that may get a request for this name. */
function groupsServing(name: string, listeners: Listener[]): Id[] {
  const mayMatch = (host: string) =>
    name.startsWith('*') || host.includes('?') || matchesPattern(name, host.toLowerCase());
  return listeners.flatMap(({ rules, action }) => {
    const matching = rules.filter(({ conditions }) => conditions.hosts?.some(mayMatch) ?? true);
    const takesAll = matching.some(({ conditions }) => Object.keys(conditions).join() === 'hosts');
    return [...matching.map((rule) => rule.action), ...(takesAll ? [] : [action])].flatMap(activeGroupsOf);
  });
}

function registriesBehind({ id, node, fields }: Balancer, name: string, { graph, node: record }: Steps): Id[] {
  if (node?.kind === 'ClassicLoadBalancer') return [id];
  if (fields && 'type' in fields && graph.withId(id)) return groupsServing(name, fields.listeners);
  // Behind someone else's load balancer, only the groups that the record's parent names are known.
  const parent: Node | undefined = record.parent ? graph.at(record.parent) : undefined;
  return stringsIn(parent?.wanted).flatMap((text) => {
    const group = graph.withId(text);
    return group?.kind === 'TargetGroup' ? group.id : [];
  });
}

/** A group that serves nobody now must not hold up the move for good, nor must its successor. */
function healthOfSuccessor(balancer: Balancer, name: string, left: Id[], steps: Steps): State[] {
  const { graph } = steps;
  const old = left.flatMap((id) => {
    const live = graph.withId<'LoadBalancer' | 'ClassicLoadBalancer'>(id)?.candidates.find((one) => one.id === id);
    const known = live && balancerWithId(id, steps);
    return known ? registriesBehind({ ...known, node: graph.withId(id) } as Balancer, name, steps) : [];
  });
  const idle = old.filter((registry) => !isServing(registry, steps));
  if (old.length > 0 && idle.length === old.length) return [];
  const excused = idle.map((registry) => graph.withId(registry)?.id ?? registry);
  return healthGates(sortedSet(without(registriesBehind(balancer, name, steps), excused)), steps);
}

/** The nodes of a load balancer that was there before may not have heard yet of a rule for this name. */
function awaitNodes({ id, live }: Balancer, steps: Steps): Draft | undefined {
  if (!live) return undefined;
  const summary = `wait until the nodes of ${steps.label(id)} know its listeners`;
  return steps.wait(summary, 'settled', { seconds: lagOfBalancer(live) }, { gatedBy: [listenersReady(id)] });
}

/** Relations for a step that sends the clients of a name to these fields' targets. */
export function arriving(wanted: DnsRecordFields, left: Id[], steps: Steps): Relations {
  const balancer = balancerWithId(wanted.alias, steps);
  if (!balancer) return { gatedBy: (wanted.leadsTo ?? []).map(instanceComplete) };
  const gatedBy = [listenersReady(balancer.id), ...healthOfSuccessor(balancer, wanted.name, left, steps)];
  return { gatedBy, after: [awaitNodes(balancer, steps)] };
}

/** For the call whose change `awaitSync` follows. */
export const changeOf = ({ id }: Steps): Id => placeholder(`change of ${digest(id, DIGEST_LENGTH)}`);

export function awaitSync(change: Draft, steps: Steps, relations?: Relations): Draft {
  change.produces = changeOf(steps);
  return steps.wait('wait until Route 53 is in sync', 'inSync', { change: change.produces }, relations);
}

const groupsBehind = (ids: Id[], { inquiry }: Graph): Id[] =>
  inquiry
    .resources(ids)
    .flatMap(({ holds }) => holds)
    .filter((id) => isIdOf('TargetGroup', id));

/** Returns the step after which no client goes to what the record has left. */
export function awaitCaches(change: Draft, { left, ttl }: Departure, steps: Steps): Draft {
  return steps.wait(
    'wait for resolvers to drop the old answer',
    'settled',
    { seconds: ttl, behind: 'resolvers' },
    {
      after: [awaitSync(change, steps)],
      stage: 'switch',
      // A pool names its target groups and they do not name it, so only these put its steps after this one.
      touches: [...left, ...groupsBehind(left, steps.graph)],
      readies: left.map(namesLeft),
      // The release of an address has no stage.
      releases: left.filter((id) => steps.graph.withId(id)?.kind === 'ElasticIp'),
    },
  );
}
