/** Turns a party, as people write it, into its places in a picture of the network. */
import { canonicalCidr, looksLikeAddress } from '../../model/cidr.js';
import { asId, type Id, looksLikeId } from '../../model/id.js';
import { didYouMeanAddress, type Problem } from '../../model/problem.js';
import { PARTY_FORMS, PARTY_KINDS } from '../../model/reach.js';
import { InvalidValue } from '../../model/schema.js';
import type { Atlas, Place } from '../../reach/atlas.js';
import { placesOfDestination, placesOfParty, THE_INTERNET } from '../../reach/parties.js';
import type { Graph, Node } from '../contract/graph.js';
import { addGroups, addPrefixLists } from './picture.js';

/** A picture has only the groups and prefix lists that are in use, and a party may be any other. */
function addUnused({ network }: Atlas, id: Id, graph: Graph): void {
  if (id.startsWith('sg-') && !network.groups[id] && addGroups(network, [id], graph)) addPrefixLists(network, graph);
  // The picture may have the entries that the plan will leave, and AWS has those of today.
  const ranges = id.startsWith('pl-') && !network.prefixLists[id] && graph.inquiry.check('prefixListRanges', id);
  if (ranges) network.prefixLists[id] = ranges;
}

type End = 'from' | 'to';

const placesAtEnd = (end: End) => (end === 'to' ? placesOfDestination : placesOfParty);

/** A prefix list stands for what its entries would, each by itself. */
const placesWithId = (atlas: Atlas, id: Id, end: End): Place[] =>
  atlas.network.prefixLists[id]?.flatMap((cidr) => placesAtEnd(end)(atlas, cidr)) ?? placesOfParty(atlas, id);

/** A predecessor and its successor are one party. A picture holds whichever of them exists at its time. */
function placesOfNode(graph: Graph, atlas: Atlas, node: Node, end: End): Place[] | Problem {
  if (!PARTY_KINDS.includes(node.kind)) {
    const fix = `Name one of these kinds: ${PARTY_KINDS.join(', ')}.`;
    return { cause: `${node.address} neither opens nor accepts connections.`, fix };
  }
  addUnused(atlas, node.id, graph);
  return [...new Set([node.id, ...node.candidates.map(({ id }) => id)])].flatMap((id) => placesWithId(atlas, id, end));
}

function placesOfId(graph: Graph, atlas: Atlas, id: Id, end: End): Place[] | Problem {
  const node = graph.withId(id);
  if (node && !PARTY_KINDS.includes(node.kind)) return placesOfNode(graph, atlas, node, end);
  if (!graph.isRetiring(id)) addUnused(atlas, id, graph);
  const places = placesWithId(atlas, id, end);
  if (places.length > 0 || node || atlas.network.subnets[id] || atlas.network.vpcs[id]) return places;
  const fix = 'Check the id. For something outside those VPCs, give its IP address.';
  return { cause: `Nothing that runs in the stack's VPCs has the id ${id}.`, fix };
}

function placesOfRange(atlas: Atlas, party: string, end: End): Place[] | Problem {
  try {
    return placesAtEnd(end)(atlas, canonicalCidr(party));
  } catch (error) {
    if (error instanceof InvalidValue) return { cause: `"${party}" is no IP address or CIDR.`, fix: PARTY_FORMS };
    throw error;
  }
}

/**
 * No places for a party that exists and does not run, and a problem for one that does not exist. It may ask questions,
 * and until they are answered its result means nothing.
 */
export function findParty(graph: Graph, atlas: Atlas, party: string, end: End): Place[] | Problem {
  if (party === THE_INTERNET) return placesOfParty(atlas, party);
  if (looksLikeAddress(party)) return placesOfRange(atlas, party, end);
  const node = graph.at(party);
  if (node) return placesOfNode(graph, atlas, node, end);
  if (looksLikeId(party) || graph.withId(party)) return placesOfId(graph, atlas, asId(party), end);
  const known = graph.nodes.filter(({ kind }) => PARTY_KINDS.includes(kind)).map(({ address }) => address);
  const fix = didYouMeanAddress(party, [THE_INTERNET, ...known]) ?? PARTY_FORMS;
  return { cause: `There is no "${party}" in this stack.`, fix };
}
