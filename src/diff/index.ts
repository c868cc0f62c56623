import { isDefined } from '../model/collections.js';
import type { Desired } from '../model/desired.js';
import { digest } from '../model/json.js';
import { userDataDoubts } from '../model/kinds/machines/user-data-doubts.js';
import { PLAN_FORMAT_VERSION, type Plan, type Secrets } from '../model/plan.js';
import { describeProblem, didYouMean, type Problem } from '../model/problem.js';
import type { Question, Snapshot } from '../model/snapshot.js';
import { secretsOf } from './contract/drafter.js';
import { type DiffOptions, Graph } from './contract/graph.js';
import { Inquiry } from './contract/inquiry.js';
import { describeChanges } from './passes/describe.js';
import { draftSteps } from './passes/draft.js';
import { gatherNodes } from './passes/gather.js';
import { checkHolders } from './passes/holders.js';
import { link } from './passes/link.js';
import { matchNodes } from './passes/match.js';
import { describeNamesakes, describeSweep } from './passes/mistaken-stack.js';
import { deriveRules } from './passes/wire.js';

export type { DiffOptions };

/** With questions, the snapshot needs their answers and the diff must run again. */
type DiffResult = { questions: Question[] } | { problems: Problem[] } | { plan: Plan; secrets: Secrets };

function checkAddresses(graph: Graph): void {
  const known = graph.nodes.map(({ address }) => address);
  for (const flag of ['only', 'replace'] as const) {
    for (const address of graph.options[flag]?.filter((given) => !graph.at(given)) ?? []) {
      const fix = didYouMean(address, known) ?? 'An address is Kind/name.';
      graph.inquiry.refuse({ cause: `--${flag} names ${address}, which is not in this stack.`, fix });
    }
  }
}

/** Pure: the same manifests, snapshot and options give the same bytes. */
export function diff(desired: Desired, snapshot: Snapshot, options: DiffOptions = {}): DiffResult {
  const inquiry = new Inquiry(snapshot);
  const graph = new Graph(desired, inquiry, options);
  const blocked = (): DiffResult =>
    inquiry.open.size > 0 ? { questions: [...inquiry.open.values()] } : { problems: [...inquiry.problems.values()] };

  gatherNodes(graph);
  matchNodes(graph);
  if (inquiry.isBlocked) return blocked();

  deriveRules(graph);
  checkAddresses(graph);
  if (inquiry.isBlocked) return blocked();

  const drafted = draftSteps(graph);
  if (inquiry.open.size > 0) return blocked();

  const { steps, drafts } = link(graph, [...drafted, ...checkHolders(graph, drafted)]);
  const changes = describeChanges(graph, drafts);
  if (inquiry.isBlocked) return blocked();

  const caution = describeSweep(graph);
  const doubts = options.destroy || options.turn ? [] : userDataDoubts(desired).map(describeProblem);
  const warnings = [caution, ...[describeNamesakes(graph), ...doubts, ...inquiry.warnings].sort()].filter(isDefined);
  const where = { stack: desired.stack.name, account: snapshot.account, region: snapshot.region };
  const plan: Plan = {
    formatVersion: PLAN_FORMAT_VERSION,
    ...where,
    digest: digest({ ...where, steps }),
    changes,
    steps,
    warnings,
    ...(caution && { caution }),
  };
  return { plan, secrets: graph.memo(secretsOf) };
}
