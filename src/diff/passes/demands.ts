/** Holds the state after a plan to the stack's `Access` documents. */
import type { AccessRule, Party } from '../../model/access.js';
import { BLANK, type Id } from '../../model/id.js';
import type { Network } from '../../model/network.js';
import { describeProblem, type Problem } from '../../model/problem.js';
import { Atlas, type Place } from '../../reach/atlas.js';
import { type Breach, breachOfMust, breachOfNever } from '../../reach/demands.js';
import { futureMembersOf, placesOfHosts, THE_INTERNET } from '../../reach/parties.js';
import { describePorts, portsOf } from '../../reach/ports.js';
import { unite } from '../../reach/spans.js';
import type { Draft } from '../contract/draft.js';
import type { Graph } from '../contract/graph.js';
import type { Kinds } from '../contract/kind.js';
import { follow, type Referent, vpcIn } from '../contract/references.js';
import { drawPictures } from './access.js';
import { findParty } from './parties.js';
import { drawAsLaunched, homeVpcOf, unreadParts, whatWasRead } from './picture.js';

const MODES = ['must', 'never'] as const;
const ENDS = ['from', 'to'] as const;

type Found = Party & { referents: Referent[] };

/** A rule whose references have been followed. */
type Check = AccessRule & { address: string; mode: (typeof MODES)[number]; from: Found; to: Found };

const isLookup = ({ references }: Party) => references.some((reference) => 'tags' in reference);

/** Leaves out each rule with a lookup that finds nothing, and refuses it unless the lookup is optional. */
function checksOf(graph: Graph, vpc: Id): Check[] {
  const find = (party: Party): Found => ({
    ...party,
    referents: party.references.flatMap((reference) => follow(graph, reference, () => vpc)),
  });
  const all = (graph.desired.access ?? []).flatMap(({ address, ...spec }) =>
    MODES.flatMap((mode) =>
      spec[mode]
        .filter(({ at }) => graph.part?.mayBreak(address, at) ?? true)
        .map((rule) => ({ ...rule, address, mode, from: find(rule.from), to: find(rule.to) })),
    ),
  );
  return all.filter((check) => {
    const empty = ENDS.filter((end) => isLookup(check[end]) && check[end].referents.length === 0);
    for (const end of empty.filter((one) => !check[one].references.some((to) => 'optional' in to && to.optional)))
      graph.inquiry.refuse({
        address: check.address,
        at: `${check.at}/${end}`,
        cause: `The lookup of ${check[end].text} finds nothing.`,
        fix: 'Check the tags and the kind; "optional: true" accepts none.',
      });
    return empty.length === 0;
  });
}

function placesAt(graph: Graph, atlas: Atlas, check: Check, end: 'from' | 'to'): Place[] | Problem {
  const party = check[end];
  const found = isLookup(party)
    ? party.referents.flatMap(({ id }) => {
        const places = findParty(graph, atlas, graph.withId(id)?.address ?? id, end);
        return Array.isArray(places) ? places : [];
      })
    : findParty(graph, atlas, party.text, end);
  if (!Array.isArray(found) || check.mode === 'must') return found;
  // A group stands for its next member too, which may be launched in any subnet of its VPC.
  const groups = party.referents.flatMap(({ id, node }) => [id, ...(node?.candidates ?? []).map((one) => one.id)]);
  const future = [...new Set(groups)].flatMap((id) => futureMembersOf(atlas, id));
  return [...found, ...placesOfHosts(atlas, future)];
}

const portsIn = ({ traffic }: Check) => unite(...traffic.map(portsOf));

function breachIn(graph: Graph, atlas: Atlas, check: Check): Breach | undefined {
  const [from, to] = [placesAt(graph, atlas, check, 'from'), placesAt(graph, atlas, check, 'to')];
  if (!Array.isArray(from)) return { ...from, isSure: false };
  if (!Array.isArray(to)) return { ...to, isSure: false };
  const demand = { from, to, ports: portsIn(check), internet: ENDS.find((end) => check[end].text === THE_INTERNET) };
  const idle = ENDS.find((end) => demand[end].length === 0);
  if (idle) return check.mode === 'must' ? { cause: `${check[idle].text} runs no machine`, isSure: true } : undefined;
  // A picture shows a path between two ranges of addresses only where a host has one of them.
  if (![...from, ...to].some(({ host }) => host)) return { cause: "neither end is in the stack's VPCs", isSure: false };
  return (check.mode === 'must' ? breachOfMust : breachOfNever)(atlas, demand);
}

const unread = (graph: Graph): Breach => ({
  cause: ['the network could not be read.', ...unreadParts(graph)].join(' '),
  isSure: false,
});

function doubting(graph: Graph, network: Network): (breach: Breach | undefined) => Breach | undefined {
  const { hasAcls, hasListeners } = whatWasRead(graph, network);
  return (breach) => (hasAcls && (hasListeners || breach?.isSure) ? breach : unread(graph));
}

function problemOf(check: Check, verdict: string, { cause }: Breach): Problem {
  const { address, at, mode, from, to } = check;
  const rule = `${from.text} ${mode === 'must' ? 'must' : 'must never'} reach ${to.text} (${describePorts(portsIn(check))})`;
  return { address, at, cause: `${rule}. ${verdict}: ${cause.replace(/\.$/, '')}.` };
}

/** A path to or from what the plan creates is not broken today, only absent. */
const isNew = ({ referents }: Found) =>
  referents.length > 0 && referents.every(({ node }) => node?.candidates.length === 0);

const FIXES = {
  must: 'Open the path, or change this rule.',
  never: 'Close the path, or change this rule.',
};

/** Refuses an end state that breaks a rule. Returns the rules that the live network breaks and the plan mends. */
export function enforceAccess(graph: Graph, kinds: Kinds, drafts: Draft[]): Problem[] {
  const { desired, inquiry, options } = graph;
  if (!desired.access || options.destroy || options.turn) return [];
  const home = homeVpcOf(graph);
  const checks = checksOf(graph, home ?? BLANK);
  if (checks.length === 0) return [];
  const referents = checks.flatMap(({ from, to }) => [...from.referents, ...to.referents]);
  const vpcs = [home, ...referents.map(({ fields }) => vpcIn(fields))].flatMap((vpc) => vpc || []);
  const pictures = drawPictures(graph, kinds, drafts, true, vpcs);
  if (inquiry.hasQuestions) return [];

  const judgeIn = (network: Network | undefined): ((check: Check) => Breach | undefined) => {
    if (!pictures || !network) return () => unread(graph);
    const [atlas, doubted] = [new Atlas(network), doubting(graph, pictures.before)];
    return (check) => doubted(breachIn(graph, atlas, check));
  };
  const [judgeLive, judgePlanned] = [judgeIn(pictures?.before), judgeIn(pictures?.after)];
  return checks.flatMap((check) => {
    const planned = judgePlanned(check);
    const live = isNew(check.from) || isNew(check.to) ? undefined : judgeLive(check);
    if (!planned)
      return live?.isSure ? problemOf(check, 'The live network breaks this, and the plan mends it', live) : [];
    // No manifest mends a single member, and a refusal would hold up the very deploy that replaces it.
    if (check.mode === 'must' && pictures && !judgeIn(drawAsLaunched(pictures.after, graph, kinds))(check)) {
      const verdict = 'Members whose security groups differ from their template break this, until they are replaced';
      inquiry.warnings.add(describeProblem(problemOf(check, verdict, planned)));
      return [];
    }
    const broken = live?.isSure
      ? 'The live network breaks this, and the plan does not mend it'
      : 'The plan breaks this';
    const problem = problemOf(check, planned.isSure ? broken : 'This cannot be decided', planned);
    if (planned.isSure || check.mode === 'must') inquiry.refuse({ ...problem, fix: planned.fix ?? FIXES[check.mode] });
    else inquiry.warnings.add(describeProblem(problem));
    return [];
  });
}
