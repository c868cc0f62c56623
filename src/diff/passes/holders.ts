/** Before anything is deleted or taken, whatever holds it must let go. A holder that is staying is a plan error. */
import type { Kind } from '../../model/address.js';
import { append, groupBy, sortedSet, sortedSetBy } from '../../model/collections.js';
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

function refuseStaying(graph: Graph, holds: Hold[]): void {
  const nameOf = ({ holder: { ids, description } }: Hold) =>
    ids.map((id) => graph.withId(id)?.address).find(Boolean) ?? description;
  for (const staying of groupBy(holds, ({ held }) => held).values()) {
    const { address, subject } = staying[0].deletion;
    graph.inquiry.refuse({
      address,
      cause: `${subject} has to go, but is still used by ${sortedSet(staying.map(nameOf)).join(', ')}.`,
      fix: 'Remove that use first, or leave the resource in AWS with lifecycle.onRemove: retain.',
    });
  }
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

/** Returns the waits for holders that AWS is removing, and the steps that evict those which a kind may evict. */
export function clearHolders(graph: Graph, kinds: Kinds, drafts: Draft[]): Draft[] {
  const holds = remainingHolds(graph, drafts);
  const evictions = Object.values(kinds).flatMap(({ eviction }) => eviction ?? []);
  const isStaying = (hold: Hold) => !hold.holder.isGoing && !evictions.some(({ applies }) => applies(hold));
  refuseStaying(graph, holds.filter(isStaying));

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
  return [...beforeDeleting, ...beforeTaking, ...evicting];
}
