import type { Desired } from '../model/desired.js';
import type { Plan, Secrets } from '../model/plan.js';
import type { Snapshot } from '../model/snapshot.js';
import { type DiffOptions, Graph } from './contract/graph.js';
import { type Blocked, Inquiry } from './contract/inquiry.js';
import type { Kinds } from './contract/kind.js';
import { KINDS } from './kinds/index.js';
import { judgeAccess } from './passes/access.js';
import { enforceAccess } from './passes/demands.js';
import { describe } from './passes/describe.js';
import { draft } from './passes/draft.js';
import { checkChosenAddresses, gather } from './passes/gather.js';
import { clearHolders } from './passes/holders.js';
import { type Linked, link } from './passes/link.js';
import { match } from './passes/match.js';
import { chooseNames } from './passes/names.js';
import { noteServices } from './passes/services.js';
import { wire } from './passes/wire.js';

export type { DiffOptions };

/** `resume` gives what a new diff would give for the snapshot with the answers, without repeating the passes that are done. */
export type Diffed = (Blocked & { resume?(answered: Snapshot): Diffed }) | { plan: Plan; secrets: Secrets };

/** The passes that look at the finished steps. They ask in several rounds, which would each cost a whole diff. */
function review(graph: Graph, kinds: Kinds, linked: Linked): Diffed {
  const { inquiry } = graph;
  const rewind = inquiry.hasQuestions ? undefined : inquiry.checkpoint();
  const mends = enforceAccess(graph, kinds, linked.drafts);
  const access = judgeAccess(graph, kinds, linked.drafts);
  if (rewind && inquiry.hasQuestions) {
    const resume = (answered: Snapshot) => {
      rewind();
      inquiry.snapshot = answered;
      return review(graph, kinds, linked);
    };
    return { ...inquiry.blocked, resume };
  }
  const plan = describe(graph, kinds, linked, access, mends);
  return inquiry.isBlocked ? inquiry.blocked : { plan, secrets: inquiry.secrets };
}

/** Pure: the same manifests, snapshot and options give the same bytes. */
export function diff(desired: Desired, snapshot: Snapshot, options: DiffOptions = {}, kinds: Kinds = KINDS): Diffed {
  const inquiry = new Inquiry(snapshot);
  const graph = new Graph(desired, inquiry, options);

  gather(graph, kinds);
  match(graph, kinds);
  if (inquiry.isBlocked) return inquiry.blocked;

  wire(graph, kinds);
  checkChosenAddresses(graph);
  if (inquiry.isBlocked) return inquiry.blocked;

  chooseNames(graph);
  const drafts = draft(graph, kinds);
  if (inquiry.hasQuestions) return inquiry.blocked;

  drafts.push(...clearHolders(graph, kinds, drafts), ...noteServices(graph, drafts));
  return review(graph, kinds, link(graph, drafts));
}
