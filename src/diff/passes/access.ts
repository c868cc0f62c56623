/** Works out who gains and loses access by a plan, and gives the steps at fault their hazards. */

import type { Kind } from '../../model/address.js';
import { append, groupBy, remembered, sortedSet } from '../../model/collections.js';
import { asId, type Id } from '../../model/id.js';
import { stringsIn } from '../../model/json.js';
import { ruleKey } from '../../model/kinds/security/rules.js';
import type { Network } from '../../model/network.js';
import type { AccessChanges, AccessPath, Hazard } from '../../model/plan.js';
import { compareNetworks, merged, type PathChange } from '../../reach/compare.js';
import { failingLogins } from '../../reach/logins.js';
import { describePorts, listPorts } from '../../reach/ports.js';
import { balancersNear } from '../../reach/touched.js';
import type { IsDerived } from '../../reach/wanted.js';
import { type Draft, isCall } from '../contract/draft.js';
import type { Graph, Node } from '../contract/graph.js';
import type { Kinds } from '../contract/kind.js';
import { Scope } from '../contract/scope.js';
import {
  addForwarding,
  addGroups,
  addPrefixLists,
  balancersIn,
  drawAfter,
  groupsIn,
  outline,
  subjectsOf,
  vpcsOf,
} from './picture.js';

export interface Pictures {
  before: Network;
  after: Network;
}

function changingNodes(graph: Graph, drafts: Draft[]): Node[] {
  const busy = subjectsOf(drafts);
  return graph.nodes.filter(({ id, candidates }) => busy.has(id) || candidates.some((one) => busy.has(one.id)));
}

/** By the VPCs in the picture. A review is made again for each round of questions, and this is its dearest part. */
const knownConcerns = remembered((_: Draft[]) => new Map<string, Id[]>());

/** The load balancers that the calls name, and those that may meet a host which changes. */
function balancersConcerned(before: Network, graph: Graph, kinds: Kinds, drafts: Draft[]): Id[] {
  const named = stringsIn(drafts.filter(isCall).map(({ subject, work }) => [subject, work.input])).map(asId);
  const serving = graph.inquiry
    .resources([...new Set(named)])
    .flatMap(({ id, facts }) => [id, ...stringsIn(facts).map(asId)]);
  const [known, vpcs] = [knownConcerns(drafts), Object.keys(before.vpcs).join()];
  const near = known.get(vpcs) ?? balancersNear(before, drawAfter(before, graph, kinds, drafts));
  if (!graph.inquiry.hasQuestions) known.set(vpcs, near);
  return [...serving, ...near];
}

/** With `isWhole`, every load balancer is read. Otherwise only those that the plan can concern. */
export function drawPictures(
  graph: Graph,
  kinds: Kinds,
  drafts: Draft[],
  isWhole: boolean,
  moreVpcs: Id[] = [],
): Pictures | undefined {
  const changing = changingNodes(graph, drafts);
  // What is in no VPC, such as a prefix list, may be used in any.
  const isAnywhere = (node: Node) => node.current && kinds[node.kind].draw && vpcsOf(graph, [node]).length === 0;
  const concerned = isWhole || changing.some(isAnywhere) ? graph.nodes : changing;
  const before = outline(graph, sortedSet([...vpcsOf(graph, concerned), ...moreVpcs]));
  if (!before) return undefined;
  const touched = drafts.flatMap(({ redraws, touches = [] }) => (redraws ? touches.slice(0, 1) : []));
  const joined = groupsIn(drawAfter(before, graph, kinds, drafts));
  if (!addGroups(before, [...groupsIn(before), ...joined, ...touched], graph)) return undefined;
  addPrefixLists(before, graph);

  // Which load balancers are near depends on every rule.
  if (graph.inquiry.hasQuestions) return undefined;
  const near = isWhole && !graph.part ? [] : balancersConcerned(before, graph, kinds, drafts);
  addForwarding(before, sortedSet([...(isWhole ? balancersIn(before, graph) : []), ...near]), graph);
  const after = drawAfter(before, graph, kinds, drafts);
  addPrefixLists(after, graph);
  return graph.inquiry.hasQuestions ? undefined : { before, after };
}

/** The call that changes one of the resources which decide a path, or else one that names such a resource. */
function blame(drafts: Draft[]): (path: PathChange) => Draft | undefined {
  const calls = drafts.filter(isCall);
  const bySubject = groupBy(calls, ({ subject }) => subject);
  const byMention = new Map<string, Draft[]>();
  for (const call of calls) for (const text of stringsIn(call.work.input)) append(byMention, text, call);
  const first = (index: ReadonlyMap<string, Draft[]>, ids: Id[]) =>
    ids.map((id) => index.get(id)?.at(-1)).find(Boolean);
  return ({ by }) => first(bySubject, by) ?? first(byMention, by) ?? calls[0];
}

function addHazards(hazard: Hazard, reasons: [Draft | undefined, string][]): void {
  for (const [draft, some] of groupBy(reasons, ([one]) => one)) {
    const all = [draft?.hazards?.[hazard], ...some.map(([, reason]) => reason)];
    if (draft) draft.hazards = { ...draft.hazards, [hazard]: all.filter(Boolean).join('; ') };
  }
}

export const toPaths = ({ from, to, through, ports, isUnsure }: Omit<PathChange, 'by'>): AccessPath[] =>
  listPorts(ports).map((list) => ({
    from,
    to,
    ...list,
    ...(through && { through }),
    ...(isUnsure && { unknown: true }),
  }));

function derivedRules(graph: Graph, kinds: Kinds): IsDerived {
  const rulesOf = <K extends Kind>(node: Node<K>) =>
    (node.wanted && kinds[node.kind].derivedRules?.(node.wanted, new Scope(graph, node))) ?? [];
  const keys = new Set(graph.nodes.flatMap(rulesOf).map(({ group, rule }) => `${group} ${ruleKey(rule)}`));
  return (rule) => keys.has(`${rule.group} ${ruleKey(rule)}`);
}

/** Undefined while a question is open, and where the network could not be read. */
export function judgeAccess(graph: Graph, kinds: Kinds, drafts: Draft[]): AccessChanges | undefined {
  const isDrawn = changingNodes(graph, drafts).some(({ kind }) => kinds[kind].draw);
  if (!isDrawn && !drafts.some(({ redraws }) => redraws)) return { gained: [], lost: [] };
  const pictures = drawPictures(graph, kinds, drafts, false);
  if (!pictures) return undefined;
  const { gained, lost, unlatched } = compareNetworks(pictures.before, pictures.after, derivedRules(graph, kinds));
  for (const { group, ports } of unlatched)
    graph.inquiry.warnings.add(
      `${group}: It admits the whole internet (${describePorts(ports)}). That opens no new path today.`,
    );
  for (const { balancer, cause, fix = '' } of failingLogins(pictures.before, pictures.after))
    graph.inquiry.warnings.add(
      `${pictures.after.names[balancer]}: Logins will fail if their provider is on the internet: ${cause}. ${fix}`.trim(),
    );
  // Whether a path is meant, and so whether its change is a hazard, depends on the manifests of its ends.
  const doubtful = new Set(stringsIn([lost, gained.filter((one) => one.isExposure)]));
  graph.need(graph.part?.unread.filter(({ address }) => doubtful.has(address)) ?? []);
  const atFault = blame(drafts);
  const [outages, exposures] = [lost.filter((one) => one.isDowntime), gained.filter((one) => one.isExposure)];
  addHazards(
    'downtime',
    outages.map((path) => [atFault(path), `cuts ${path.from} → ${path.to} (${describePorts(path.ports)})`]),
  );
  addHazards(
    'exposure',
    exposures.map((path) => [atFault(path), `opens ${path.to} to the internet (${describePorts(path.ports)})`]),
  );
  // A path has one line, though only some of its ports may be a hazard.
  const [gains, losses] = [
    merged(gained.map(({ isExposure, ...gain }) => gain)),
    merged(lost.map(({ isDowntime, ...loss }) => loss)),
  ];
  return {
    gained: gains.flatMap(toPaths),
    lost: losses.flatMap((loss) => toPaths(loss).map((path) => ({ ...path, cause: loss.cause }))),
  };
}
