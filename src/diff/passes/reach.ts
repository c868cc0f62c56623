/** Answers `trueup reach` from a picture of the network. */
import { isDefined } from '../../model/collections.js';
import type { Id } from '../../model/id.js';
import { canonicalProtocol } from '../../model/kinds/security/rules.js';
import type { Network } from '../../model/network.js';
import type { Problem } from '../../model/problem.js';
import type { ReachAnswer, ReachHop, ReachPath, ReachQuery } from '../../model/reach.js';
import { Atlas } from '../../reach/atlas.js';
import { type Path, pathsFrom, pathsTo } from '../../reach/paths.js';
import { describePorts, type Ports, portsOf } from '../../reach/ports.js';
import { type End, type TracedHop, type TracedPath, trace } from '../../reach/trace.js';
import type { Draft } from '../contract/draft.js';
import type { Graph } from '../contract/graph.js';
import type { Blocked } from '../contract/inquiry.js';
import type { Kinds } from '../contract/kind.js';
import { drawPictures, toPaths } from './access.js';
import { findParty } from './parties.js';
import { homeVpcOf, unreadParts, whatWasRead } from './picture.js';

type Finding = Omit<ReachAnswer, 'warnings'>;

/** A companion has no document, and its rules follow from its parent's. */
function fixOf(graph: Graph, by: Id[], { text, at }: { text: string; at: string }): ReachHop['fix'] {
  const node = by.map((id) => graph.withId(id)).find((one) => one?.declared);
  if (!node) return { text };
  if (!node.parent) return { text, address: node.address, at };
  return { text: `${text} Its listeners and allowFrom make these rules.`, address: node.parent, at: '/spec/allowFrom' };
}

const toHop = (graph: Graph, { passes, text, fix, by }: TracedHop): ReachHop => ({
  passes,
  text,
  ...(fix && passes !== true && { fix: fixOf(graph, by, fix) }),
});

const withHops = (graph: Graph) => (path: TracedPath) =>
  toPaths(path).map((one): ReachPath => ({ ...one, hops: path.hops.map((hop) => toHop(graph, hop)) }));

const describePath = ({ from, to, ports, through }: Path) =>
  `${from} → ${to} on ${describePorts(ports)}${through ? `, through ${through}` : ''}`;

function answerBetween(
  graph: Graph,
  atlas: Atlas,
  from: End,
  to: End,
  ports: Ports,
): Finding & { reachable: boolean | null } {
  const ends = [from, to];
  if (ends.some(({ places }) => places.length === 0)) return { reachable: false, paths: [], blocked: [], notes: [] };
  if (!ends.some(({ places }) => places.some(({ host }) => host)))
    return { reachable: null, paths: [], blocked: [], notes: ["Neither end is a machine in the stack's VPCs."] };
  const { reachable, open, blocked, onOtherPorts, detours } = trace(atlas, from, to, ports);
  const notes = [
    ...onOtherPorts.map((path) => `Open on other ports: ${describePath(path)}.`),
    ...detours.map((path) => `Open only as to anyone on the internet: ${describePath(path)}.`),
  ];
  if (open.length + blocked.length + notes.length === 0) notes.push(`Nothing leads from ${from.party} to ${to.party}.`);
  return { reachable, paths: open.flatMap(withHops(graph)), blocked: blocked.flatMap(withHops(graph)), notes };
}

function remarksOn(graph: Graph, { network }: Atlas, { party, places }: End, { planned }: ReachQuery): string[] {
  const node = graph.at(party);
  if (places.some(({ host }) => host && network.groups[host.owner]))
    return [`${party} has no member. This is for one that it may get, with a public address, in any subnet.`];
  if (places.length > 0) return [];
  if (!planned && node?.candidates.length === 0)
    return [`${party} does not exist yet. --planned answers for the state after the plan.`];
  return [`${party} runs no machine.`];
}

const portsIn = ({ protocol = 'all', port = -1 }: ReachQuery): Ports =>
  portsOf({ protocol: canonicalProtocol(protocol), fromPort: port, toPort: port });

function answerIn(graph: Graph, network: Network, query: ReachQuery): Blocked | Finding {
  const atlas = new Atlas(network);
  const problems: Problem[] = [];
  const [from, to] = (['from', 'to'] as const).map((end): End | undefined => {
    const party = query[end];
    if (party === undefined) return undefined;
    const places = findParty(graph, atlas, party, end);
    if (Array.isArray(places)) return { party, places };
    problems.push({ ...places, cause: `--${end}: ${places.cause}` });
    return undefined;
  });
  if (graph.inquiry.hasQuestions) return graph.inquiry.blocked;
  if (problems.length > 0) return { problems };

  const ports = portsIn(query);
  const remarks = [from, to].filter(isDefined).flatMap((end) => remarksOn(graph, atlas, end, query));
  if (!from || !to) {
    const paths = from ? pathsFrom(atlas, from.places, ports) : pathsTo(atlas, to?.places ?? [], ports);
    return { paths: paths.flatMap(toPaths), notes: remarks };
  }
  const { reachable, notes, ...paths } = answerBetween(graph, atlas, from, to, ports);
  // A network ACL that was not read may close a path, and a listener that was not read may open one.
  const { hasAcls, hasListeners } = whatWasRead(graph, network);
  const isSure = reachable ? hasAcls : hasListeners;
  return { reachable: isSure ? reachable : null, ...paths, notes: [...remarks, ...notes] };
}

/** With no drafts it answers for the live network. */
export function answerReach(graph: Graph, kinds: Kinds, drafts: Draft[], query: ReachQuery): Blocked | ReachAnswer {
  const { inquiry } = graph;
  const network = drawPictures(graph, kinds, drafts, true, [homeVpcOf(graph)].filter(isDefined))?.after;
  if (inquiry.hasQuestions) return inquiry.blocked;
  const unknown = {
    ...(query.from && query.to && { reachable: null }),
    paths: [],
    notes: ['The network could not be read.'],
  };
  const found = network ? answerIn(graph, network, query) : unknown;
  return 'paths' in found ? { ...found, warnings: unreadParts(graph) } : found;
}
