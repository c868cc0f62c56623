/** Before anything is deleted, whatever holds it must let go. A holder that is staying is a plan error. */
import { append, groupBy, sortedSet, sortedSetBy } from '../../model/collections.js';
import type { Holder } from '../../model/snapshot.js';
import type { Draft } from '../contract/draft.js';
import type { Graph } from '../contract/graph.js';
import { lingeringOn } from '../kinds/network/exclusive.js';
import { type GuardDutyHold, removeGuardDuty } from '../kinds/network/guardduty.js';

function ownHolders(graph: Graph): Map<string, Holder[]> {
  const holders = new Map<string, Holder[]>();
  for (const { address, candidates } of graph.nodes) {
    for (const { id, holds } of candidates)
      for (const held of holds) append(holders, held, { ids: [id], description: address });
  }
  return holders;
}

function awaitGoing(holders: Holder[], held: string, { address, subject }: Draft): Draft[] {
  const values = sortedSet(holders.flatMap(({ ids, isGoing }) => (isGoing ? ids.slice(0, 1) : [])));
  if (values.length === 0) return [];
  const work = { wait: 'interfacesGone', input: { by: 'network-interface-id', values } } as const;
  return [{ address, subject, summary: 'wait for lingering interfaces to go', work, releases: [held] }];
}

/** Returns the waits for interfaces that AWS is still removing, and the steps that remove GuardDuty's. */
export function checkHolders(graph: Graph, drafts: Draft[]): Draft[] {
  const bySubject = groupBy(drafts, ({ subject }) => subject);
  for (const draft of drafts) if (draft.onBehalfOf) append(bySubject, draft.onBehalfOf, draft);
  const own = ownHolders(graph);
  const deletions = sortedSetBy(
    drafts.flatMap((draft) => (draft.deletes ?? []).map((id) => ({ id, draft }))),
    ({ id }) => id,
  );

  function letsGo({ ids }: Holder, held: string): boolean {
    const steps = ids.flatMap((id) => bySubject.get(id) ?? []);
    if (steps.some(({ releases }) => releases?.includes(held))) return true;
    // A part can hold what its resource does not list, and goes with that resource.
    const end = steps.find(({ subject, frees }) => frees?.includes(subject));
    if (end) end.releases = [...(end.releases ?? []), held];
    return end !== undefined;
  }

  const guardDuty: GuardDutyHold[] = [];
  const beforeDeleting = deletions.flatMap(({ id, draft }): Draft[] => {
    const { address, subject } = draft;
    const holders = [...(own.get(id) ?? []), ...(graph.inquiry.ask('holders', id) ?? [])];
    const remaining = holders.filter((holder) => !holder.ids.includes(subject) && !letsGo(holder, id));
    const staying: Holder[] = [];
    for (const holder of remaining) {
      const part = holder.guardDuty;
      if (part && (id === part.vpc || part.subnets?.includes(id)))
        guardDuty.push({ holder, part, held: id, deletion: draft });
      else if (!holder.isGoing) staying.push(holder);
    }
    if (staying.length > 0) {
      const nameOf = ({ ids, description }: Holder) =>
        ids.map((one) => graph.withId(one)?.address).find(Boolean) ?? description;
      graph.inquiry.refuse({
        address,
        cause: `${subject} has to go, but is still used by ${sortedSet(staying.map(nameOf)).join(', ')}.`,
        fix: 'Remove that use first, or leave the resource in AWS with lifecycle.onRemove: retain.',
      });
    }
    return awaitGoing(remaining, id, draft);
  });

  const beforeTaking = drafts.flatMap((draft) =>
    (draft.takes ?? []).flatMap((id) => awaitGoing(lingeringOn(id, graph), id, draft)),
  );
  return [...beforeDeleting, ...beforeTaking, ...removeGuardDuty(guardDuty, drafts)];
}
