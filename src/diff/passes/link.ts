/** Turns drafts into a DAG of steps. */

import { sortBy } from '../../model/collections.js';
import { canonical } from '../../model/json.js';
import type { Step } from '../../model/plan.js';
import type { Problem } from '../../model/problem.js';
import { addHazard, type Draft, isCall, isWork } from '../contract/draft.js';
import type { Graph } from '../contract/graph.js';
import { Dag } from './dag.js';
import { type Edge, gateEdges, hardEdges, stageEdges, watchEdges } from './edges.js';
import { addSettling } from './settle.js';

export interface Linked {
  steps: Step[];
  /** The draft of each step, but for those that undo. */
  drafts: Draft[];
}

const CUTTING = new Set<unknown>(['switch', 'leave', 'close']);

/** Adds every edge that closes no cycle, and returns the others. */
function addWherePossible(dag: Dag<Draft>, edges: Edge[], unaffected: ReadonlyMap<Draft, number>): Edge[] {
  const dropped: Edge[] = [];
  for (const [first, then] of edges) {
    if (unaffected.has(first) || !dag.withAncestors([first]).has(then)) dag.add(first, then);
    else dropped.push([first, then]);
  }
  return dropped;
}

/** A step that has to break before another makes means downtime. */
function markBreak([first, then]: Edge): void {
  if (CUTTING.has(then.stage))
    addHazard(then, 'downtime', `AWS needs "${then.summary}" before "${first.summary}" on ${first.address}`);
}

/** A step whose gate can never open goes ahead without it, which means downtime. */
function passableGates(gates: Edge[]): Edge[] {
  for (const [{ cannotSucceed }, then] of gates) addHazard(then, 'downtime', cannotSucceed);
  return gates.filter(([first]) => !first.cannotSucceed);
}

function describeCircle(cycle: Draft[]): Problem {
  const stuck = cycle.find(({ ifStuck }) => ifStuck);
  if (stuck?.ifStuck) return { address: stuck.address, ...stuck.ifStuck };
  const chain = cycle.map(({ address, summary }) => `${address}: ${summary}`).join('; then ');
  return {
    address: cycle[0]?.address,
    cause: `These steps each have to come before the next, in a circle. ${chain}.`,
    fix: 'Give the successor another name, range or address than the one it replaces, or make the change in two applies.',
  };
}

function order(graph: Graph, drafts: Draft[]): Dag<Draft> {
  const hard = hardEdges(drafts);
  const gates = passableGates(gateEdges(drafts));
  const soft = [...stageEdges(graph, drafts), ...gates];
  const watching = watchEdges(graph, drafts, gates);
  const ideal = new Dag(drafts, [...hard, ...soft, ...watching]);
  const ordered = ideal.depths();
  if (ordered.size === drafts.length) return ideal;

  const dag = new Dag(drafts, hard);
  const cycle = dag.cycle();
  if (cycle.length > 0) {
    graph.inquiry.refuse(describeCircle(cycle));
    return dag;
  }
  addWherePossible(dag, soft, ordered).forEach(markBreak);
  // A watcher carries no traffic, so its edges come last, and dropping one is no hazard.
  addWherePossible(dag, watching, ordered);
  return dag;
}

const toStep = ({ address, summary, work, produces }: Draft, id: number) => ({
  id,
  address,
  summary,
  ...canonical(work),
  ...(produces && { produces }),
});

export function link(graph: Graph, drafted: Draft[]): Linked {
  const { only = [] } = graph.options;
  const isChosen = ({ address }: Draft) =>
    only.length === 0 || only.includes(address) || only.includes(graph.at(address)?.parent ?? '');
  const dag = order(graph, drafted);
  const all = [...drafted, ...(graph.endsAllTraffic ? [] : addSettling(dag))];
  const needed = dag.withAncestors(all.filter((draft) => (isCall(draft) || draft.keep) && isChosen(draft)));
  const depths = dag.depths();
  const drafts = sortBy(
    all.filter((draft) => needed.has(draft)),
    (draft) => depths.get(draft) ?? 0,
  );

  const before = dag.reduced(drafts);
  const binding = dag.withAncestors(drafts.filter(isWork));
  const steps: Step[] = drafts.map((draft, position) => ({
    ...toStep(draft, position + 1),
    ...(!binding.has(draft) && { advisory: true as const }),
    after: (before[position] ?? []).map((earlier) => earlier + 1),
  }));
  for (const [position, { undo = [] }] of graph.options.unguarded ? [] : drafts.entries()) {
    const first = steps.length + 1;
    const chained = undo.map((draft, index) => ({
      ...toStep(draft, first + index),
      after: index ? [first + index - 1] : [],
    }));
    steps.push(...chained.map((step) => ({ ...step, undoes: position + 1 })));
  }
  return { steps, drafts };
}
