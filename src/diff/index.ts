import type { Desired } from '../model/desired.js';
import type { Plan, Secrets } from '../model/plan.js';
import type { DiagnosedTarget, FailingTarget, ReachAnswer, ReachQuery } from '../model/reach.js';
import type { Snapshot } from '../model/snapshot.js';
import { type DiffOptions, Graph } from './contract/graph.js';
import { type Blocked, Inquiry } from './contract/inquiry.js';
import type { Kinds } from './contract/kind.js';
import { KINDS } from './kinds/index.js';
import { judgeAccess } from './passes/access.js';
import { enforceAccess } from './passes/demands.js';
import { describe } from './passes/describe.js';
import { diagnoseTargets } from './passes/diagnosis.js';
import { draft } from './passes/draft.js';
import { Focus } from './passes/focus.js';
import { checkChosenAddresses, gather } from './passes/gather.js';
import { clearHolders } from './passes/holders.js';
import { type Linked, link } from './passes/link.js';
import { match } from './passes/match.js';
import { chooseNames } from './passes/names.js';
import { answerReach } from './passes/reach.js';
import { noteServices } from './passes/services.js';
import { wire } from './passes/wire.js';

export type { DiffOptions };

/** Undefined once the inquiry is blocked. */
export function draftSteps(graph: Graph, kinds: Kinds): Linked | undefined {
  const { inquiry } = graph;
  gather(graph, kinds);
  match(graph, kinds);
  if (inquiry.isBlocked) return undefined;

  wire(graph, kinds);
  checkChosenAddresses(graph);
  if (inquiry.isBlocked) return undefined;

  chooseNames(graph);
  const drafts = draft(graph, kinds);
  if (inquiry.hasQuestions) return undefined;

  const cleared = clearHolders(graph, kinds, drafts);
  return link(graph, [...cleared, ...noteServices(graph, cleared)]);
}

/** `resume` gives what a new attempt would give for the snapshot with the answers, without repeating the passes that are done. */
export type Attempt<T> = (Blocked & { resume?(answered: Snapshot): Attempt<T> }) | T;

export type Diffed = Attempt<{ plan: Plan; secrets: Secrets }>;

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
  const linked = draftSteps(graph, kinds);
  return linked ? review(graph, kinds, linked) : inquiry.blocked;
}

/** Goes on with an attempt once it has no more questions. */
function whenAnswered(
  attempt: Diffed,
  snapshot: Snapshot,
  next: (result: Diffed, snapshot: Snapshot) => Diffed,
): Diffed {
  if (!('questions' in attempt) || !attempt.resume) return next(attempt, snapshot);
  const { resume } = attempt;
  return { ...attempt, resume: (answered) => whenAnswered(resume(answered), answered, next) };
}

/** Like `diff`, but asks only about what the `changed` documents, or those of `only`, can touch. */
export function diffPart(desired: Desired, first: Snapshot, options: DiffOptions, kinds: Kinds = KINDS): Diffed {
  const focus = new Focus(desired, options, kinds);
  function whole(snapshot: Snapshot): Diffed {
    const result = diff(desired, snapshot, options, kinds);
    return whenAnswered(result, snapshot, (last) => ('questions' in last ? { ...last, resume: whole } : last));
  }
  function attempt(snapshot: Snapshot): Diffed {
    const inquiry = new Inquiry(snapshot);
    const asking = () => ({ ...inquiry.blocked, resume: attempt });
    const part = focus.read(inquiry);
    if (!part) return asking();
    if (part.unread.length === 0) return whole(snapshot);
    const graph = new Graph(desired, inquiry, options, part);
    const linked = draftSteps(graph, kinds);
    if (focus.widen(graph, linked?.drafts)) return attempt(snapshot);
    if (inquiry.hasQuestions) return asking();
    // A problem may come of what was not read, so only the whole stack can refuse a plan.
    if (!linked || inquiry.isBlocked) return whole(snapshot);
    return whenAnswered(review(graph, kinds, linked), snapshot, (result, answered) => {
      if ('questions' in result) return asking();
      if ('problems' in result) return focus.widen(graph, linked.drafts) ? attempt(answered) : whole(answered);
      const { access, changes } = result.plan;
      // Under `only`, what is not read may have a change of its own to make, which would avoid the outage by going first.
      if (options.only?.length && changes.some(({ hazards }) => hazards.includes('downtime'))) return whole(answered);
      const movesPaths = !access || access.gained.length + access.lost.length > 0;
      return focus.widen(graph, linked.drafts, movesPaths) ? attempt(answered) : result;
    });
  }
  return attempt(first);
}

/** `Access` documents are not enforced here, since this is how people find out why one is broken. */
export function reach(desired: Desired, snapshot: Snapshot, query: ReachQuery): Blocked | ReachAnswer {
  const inquiry = new Inquiry(snapshot);
  const graph = new Graph(desired, inquiry, {});
  if (query.planned) {
    const linked = draftSteps(graph, KINDS);
    return linked && !inquiry.isBlocked ? answerReach(graph, KINDS, linked.drafts, query) : inquiry.blocked;
  }
  // The live network has an answer even where the manifests have no plan.
  gather(graph, KINDS);
  match(graph, KINDS);
  return inquiry.hasQuestions ? inquiry.blocked : answerReach(graph, KINDS, [], query);
}

/** Says of each target whether the network keeps its health check from it. */
export function diagnose(
  desired: Desired,
  snapshot: Snapshot,
  failing: FailingTarget[],
): Blocked | { diagnosed: DiagnosedTarget[] } {
  const inquiry = new Inquiry(snapshot);
  const graph = new Graph(desired, inquiry, {});
  gather(graph, KINDS);
  const diagnosed = diagnoseTargets(graph, failing);
  return inquiry.hasQuestions ? inquiry.blocked : { diagnosed };
}
