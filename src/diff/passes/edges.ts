/** The rules that order steps. Each gives edges from the step that goes first to the one that follows. */
import { append, groupBy } from '../../model/collections.js';
import { stringsIn } from '../../model/json.js';
import { placeholdersIn, producerOf } from '../../model/placeholder.js';
import { type Draft, isCall, STAGES } from '../contract/draft.js';
import type { Graph } from '../contract/graph.js';

export type Edge = readonly [first: Draft, then: Draft];

type Keys = (draft: Draft) => readonly string[] | undefined;

/** From every step that offers a key to every other that needs it. */
function joinOn(drafts: Draft[], offers: Keys, needs: Keys): Edge[] {
  const offering = new Map<string, Draft[]>();
  for (const draft of drafts) for (const key of offers(draft) ?? []) append(offering, key, draft);
  const edges: Edge[] = [];
  for (const then of drafts)
    for (const key of needs(then) ?? [])
      for (const first of offering.get(key) ?? []) if (first !== then) edges.push([first, then]);
  return edges;
}

const gapsIn = ({ work }: Draft) => placeholdersIn(work.input).map(producerOf);

/** A resource's own steps are what makes it ready, and a step that lets go of something has no need of it. */
const idsUsedBy = (draft: Draft) =>
  [...stringsIn(draft.work.input), ...gapsIn(draft)].filter(
    (id) => id !== draft.subject && !draft.releases?.some((released) => released === id),
  );

/** What AWS would refuse in any other order. */
export const hardEdges = (drafts: Draft[]): Edge[] => [
  ...drafts.flatMap((then) => (then.after ?? []).flatMap((first): Edge[] => (first ? [[first, then]] : []))),
  // An id exists only once its create call has returned.
  ...joinOn(
    drafts,
    ({ produces }) => (produces ? [produces] : []),
    (draft) => [...gapsIn(draft), ...(draft.uses ?? [])],
  ),
  // Accepted is not ready: a machine is registered once it runs, a gateway routed to once it is attached.
  ...joinOn(
    drafts,
    ({ readies }) => readies,
    (draft) => [...idsUsedBy(draft), ...(draft.uses ?? [])],
  ),
  // Nothing is deleted or taken while something holds it.
  ...joinOn(
    drafts,
    ({ releases }) => releases,
    ({ deletes = [], takes = [] }) => [...deletes, ...takes],
  ),
  // An exclusive slot is the one reason to break before making.
  ...joinOn(
    drafts,
    ({ frees }) => frees,
    ({ occupies }) => occupies,
  ),
];

/** A path that serves is cut only once its successor is healthy. */
export const gateEdges = (drafts: Draft[]): Edge[] =>
  joinOn(
    drafts,
    ({ readies }) => readies,
    ({ gatedBy }) => gatedBy,
  );

/** For each id or address, what stands on it before or after the plan: a group's machines, their target groups. */
function usersOf(graph: Graph, vertexOf: (id: string) => string): Map<string, string[]> {
  const users = new Map<string, string[]>();
  const add = (user: string, ids: readonly string[]) => {
    for (const id of ids) append(users, vertexOf(id), user);
  };
  for (const { id, holds } of Object.values(graph.inquiry.snapshot.resources)) add(vertexOf(id), holds);
  for (const { address, wanted, reaches } of graph.nodes) add(address, [...stringsIn(wanted), ...reaches]);
  for (const { address, names } of graph.part?.unread ?? []) add(address, names);
  return users;
}

/** Make before break: steps that have some user in common go in the order of their stages. */
export function stageEdges(graph: Graph, drafts: Draft[]): Edge[] {
  const staged = drafts.filter(({ stage }) => stage);
  // Most plans hold nothing staged but health checks that no step will need.
  if (staged.every(({ stage }) => stage === 'verify')) return [];
  const vertexOf = (id: string) => graph.withId(id)?.address ?? id;
  const users = usersOf(graph, vertexOf);
  const affected = new Map(
    staged.map((draft) => {
      const reached = new Set([draft.address, ...(draft.touches ?? []).map(vertexOf)]);
      for (const vertex of reached) for (const user of users.get(vertex) ?? []) reached.add(user);
      return [draft, [...reached]];
    }),
  );
  return STAGES.flatMap((stage, rank) =>
    joinOn(
      staged,
      // A health check holds back only the steps that name it as their gate.
      (first) =>
        first.stage && first.stage !== 'verify' && STAGES.indexOf(first.stage) < rank ? affected.get(first) : [],
      (then) => (then.stage === stage ? affected.get(then) : []),
    ),
  );
}

/** What only watches a resource moves when traffic does, so that it sees neither the successor start nor the old one end. */
export function watchEdges(graph: Graph, drafts: Draft[], gates: Edge[]): Edge[] {
  const unwatched: Keys = ({ unwatches }) => unwatches;
  const switches = joinOn(drafts, ({ stage, subject }) => (stage === 'switch' ? [subject] : []), unwatched);
  const ends = joinOn(drafts, unwatched, (then) =>
    isCall(then) && graph.isRetiring(then.subject) ? [then.subject] : [],
  );
  const gatesOf = groupBy(gates, ([, then]) => then);
  const successors = ends.flatMap(([move, end]) => (gatesOf.get(end) ?? []).map(([gate]): Edge => [gate, move]));
  return [...switches, ...ends, ...successors];
}
