/** Before anything is deleted or taken, whatever holds it must let go. A holder that is staying is a plan error. */
import type { Kind } from '../../model/address.js';
import { append, groupBy, sortedSet, sortedSetBy, without } from '../../model/collections.js';
import type { Id } from '../../model/id.js';
import type { Holder, Resource } from '../../model/snapshot.js';
import { type Draft, relate } from '../contract/draft.js';
import type { Graph } from '../contract/graph.js';
import type { Hold, Kinds } from '../contract/kind.js';

function ownHolders(graph: Graph): Map<Id, Holder[]> {
  const holders = new Map<Id, Holder[]>();
  for (const { address, candidates } of graph.nodes) {
    for (const { id, holds } of candidates)
      for (const held of holds) append(holders, held, { ids: [id], description: address });
  }
  return holders;
}

/** The holders that no step of the plan moves out of a deletion's way. */
function remainingHolds(graph: Graph, drafts: Draft[]): Hold[] {
  const bySubject = groupBy(drafts, ({ subject }) => subject);
  for (const draft of drafts) if (draft.onBehalfOf) append(bySubject, draft.onBehalfOf, draft);

  function letsGo({ ids }: Holder, held: Id): boolean {
    const steps = ids.flatMap((id) => bySubject.get(id) ?? []);
    if (steps.some(({ releases }) => releases?.includes(held))) return true;
    // A part can hold what its resource does not list, and goes with that resource.
    const end = steps.find(({ subject, frees }) => frees?.includes(subject));
    if (end) relate(end, { releases: [held] });
    return end !== undefined;
  }

  const own = ownHolders(graph);
  const deletions = drafts.flatMap((deletion) => (deletion.deletes ?? []).map((held) => ({ held, deletion })));
  return sortedSetBy(deletions, ({ held }) => held).flatMap(({ held, deletion }) =>
    [...(own.get(held) ?? []), ...(graph.inquiry.ask('holders', held) ?? [])]
      .filter((holder) => !holder.ids.includes(deletion.subject) && !letsGo(holder, held))
      .map((holder) => ({ holder, held, deletion })),
  );
}

/** Returns the deletions that are left to a later apply. */
function refuseStaying(graph: Graph, kinds: Kinds, holds: Hold[]): Draft[] {
  const nameOf = ({ holder: { ids, description } }: Hold) =>
    ids.map((id) => graph.withId(id)?.address).find(Boolean) ?? description;
  const postponed: Draft[] = [];
  for (const staying of groupBy(holds, ({ held }) => held).values()) {
    const [{ deletion }] = staying;
    const { address, subject, ifHeld } = deletion;
    const users = sortedSet(staying.map(nameOf)).join(', ');
    const node = graph.at(address);
    if (ifHeld) {
      const cause = `${ifHeld.noun} has to go, but is still used by ${users}.`;
      graph.inquiry.refuse({ address, at: ifHeld.at, cause, fix: 'Remove that use first.' });
    } else if (node?.declared && kinds[node.kind].outlastsSuccession) {
      postponed.push(deletion);
      const fate = 'The first apply after that ends deletes it.';
      graph.inquiry.warnings.add(`${address}: The old ${subject} stays, since it is still used by ${users}. ${fate}`);
    } else {
      const fix = 'Remove that use first, or leave the resource in AWS with lifecycle.onRemove: retain.';
      graph.inquiry.refuse({ address, cause: `${subject} has to go, but is still used by ${users}.`, fix });
    }
  }
  return postponed;
}

/** The wait for those of the holders that AWS is removing by itself. */
function awaitGoing(holders: Holder[], held: Id, { address, subject }: Draft): Draft[] {
  const values = sortedSet(holders.flatMap(({ ids, isGoing }) => (isGoing ? ids.slice(0, 1) : [])));
  if (values.length === 0) return [];
  const work = { wait: 'interfacesGone', input: { by: 'network-interface-id', values } } as const;
  return [{ address, subject, summary: 'wait for lingering interfaces to go', work, releases: [held] }];
}

const lingeringOn = <K extends Kind>(live: Resource<K>, graph: Graph, kinds: Kinds) =>
  kinds[live.kind].lingeringOn?.(live, graph) ?? [];

/** Returns the drafts that can go ahead, with waits for the holders that AWS is removing and steps that evict others. */
export function clearHolders(graph: Graph, kinds: Kinds, drafts: Draft[]): Draft[] {
  const holds = remainingHolds(graph, drafts);
  const evictions = Object.values(kinds).flatMap(({ eviction }) => eviction ?? []);
  const isStaying = (hold: Hold) => !hold.holder.isGoing && !evictions.some(({ applies }) => applies(hold));
  const postponed = refuseStaying(graph, kinds, holds.filter(isStaying));

  const beforeDeleting = [...groupBy(holds, ({ held }) => held)].flatMap(([held, some]) =>
    awaitGoing(
      some.map(({ holder }) => holder),
      held,
      some[0].deletion,
    ),
  );
  const beforeTaking = drafts.flatMap((draft) =>
    graph.inquiry
      .resources(draft.takes ?? [])
      .flatMap((live) => awaitGoing(lingeringOn(live, graph, kinds), live.id, draft)),
  );
  const evicting = evictions.flatMap(({ applies, draft }) => draft(holds.filter(applies), drafts));
  return [...without(drafts, postponed), ...beforeDeleting, ...beforeTaking, ...evicting];
}
