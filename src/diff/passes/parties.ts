/** Turns a party, as people write it, into its places in a picture of the network. */
import { nameOf } from '../../model/address.js';
import { canonicalCidr, looksLikeAddress } from '../../model/cidr.js';
import { asId, type Id, looksLikeId } from '../../model/id.js';
import { didYouMean, type Problem } from '../../model/problem.js';
import { PARTY_FORMS, PARTY_KINDS } from '../../model/reach.js';
import { InvalidValue } from '../../model/schema.js';
import type { Atlas, Place } from '../../reach/atlas.js';
import { placesOfDestination, placesOfParty, THE_INTERNET } from '../../reach/parties.js';
import type { Graph, Node } from '../contract/graph.js';
import { addGroups, addPrefixLists } from './picture.js';

/** A picture has only the groups and prefix lists that are in use, and a party may be any other. */
function addUnused({ network }: Atlas, id: Id, graph: Graph): void {
  if (id.startsWith('sg-') && !network.groups[id] && addGroups(network, [id], graph)) addPrefixLists(network, graph);
  const ranges = id.startsWith('pl-') && graph.inquiry.check('prefixListRanges', id);
  if (ranges) network.prefixLists[id] = ranges;
}

/** A predecessor and its successor are one party. A picture holds whichever of them exists at its time. */
function placesOfNode(graph: Graph, atlas: Atlas, node: Node): Place[] | Problem {
  if (!PARTY_KINDS.includes(node.kind)) {
    const fix = `Name one of these kinds: ${PARTY_KINDS.join(', ')}.`;
    return { cause: `${node.address} neither opens nor accepts connections.`, fix };
  }
  addUnused(atlas, node.id, graph);
  return [...new Set([node.id, ...node.candidates.map(({ id }) => id)])].flatMap((id) => placesOfParty(atlas, id));
}

function placesOfId(graph: Graph, atlas: Atlas, id: Id): Place[] | Problem {
  const node = graph.withId(id);
  if (node && !PARTY_KINDS.includes(node.kind)) return placesOfNode(graph, atlas, node);
  if (!graph.isRetiring(id)) addUnused(atlas, id, graph);
  const places = placesOfParty(atlas, id);
  if (places.length > 0 || node || atlas.network.subnets[id] || atlas.network.vpcs[id]) return places;
  const fix = 'Check the id. For something outside those VPCs, give its IP address.';
  return { cause: `Nothing that runs in the stack's VPCs has the id ${id}.`, fix };
}

function placesOfRange(atlas: Atlas, party: string, end: 'from' | 'to'): Place[] | Problem {
  try {
    return (end === 'to' ? placesOfDestination : placesOfParty)(atlas, canonicalCidr(party));
  } catch (error) {
    if (error instanceof InvalidValue) return { cause: `"${party}" is no IP address or CIDR.`, fix: PARTY_FORMS };
    throw error;
  }
}

/**
 * No places for a party that exists and does not run, and a problem for one that does not exist. It may ask questions,
 * and until they are answered its result means nothing.
 */
export function findParty(graph: Graph, atlas: Atlas, party: string, end: 'from' | 'to'): Place[] | Problem {
  if (party === THE_INTERNET) return placesOfParty(atlas, party);
  if (looksLikeAddress(party)) return placesOfRange(atlas, party, end);
  const node = graph.at(party);
  if (node) return placesOfNode(graph, atlas, node);
  if (looksLikeId(party) || graph.withId(party)) return placesOfId(graph, atlas, asId(party));
  const known = graph.nodes.filter(({ kind }) => PARTY_KINDS.includes(kind)).map(({ address }) => address);
  const namesakes = known.filter((address) => nameOf(address) === party).map((address) => `"${address}"`);
  const fix =
    namesakes.length > 0
      ? `Did you mean ${namesakes.join(' or ')}?`
      : (didYouMean(party, [THE_INTERNET, ...known]) ?? PARTY_FORMS);
  return { cause: `There is no "${party}" in this stack.`, fix };
}
