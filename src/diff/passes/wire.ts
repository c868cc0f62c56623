/** Merges the rules that resources need in security groups with the declared ones, before any is compared. */
import type { Kind } from '../../model/address.js';
import { groupBy } from '../../model/collections.js';
import type { Graph, Node } from '../contract/graph.js';
import type { Kinds, Opening } from '../contract/kind.js';
import { Scope } from '../contract/scope.js';
import { matchNode } from './match.js';

function openingsOf<K extends Kind>(graph: Graph, kinds: Kinds, node: Node<K>) {
  const openings = (node.wanted && kinds[node.kind].openings?.(node.wanted, new Scope(graph, node))) ?? [];
  node.reaches = openings.map(({ group }) => group);
  return openings;
}

function addOpenings<K extends Kind>(kinds: Kinds, node: Node<K>, openings: Opening[]): void {
  node.wanted &&= kinds[node.kind].withOpenings?.(node.wanted, openings) ?? node.wanted;
}

export function wire(graph: Graph, kinds: Kinds): void {
  const openings = graph.nodes.flatMap((node) => openingsOf(graph, kinds, node));
  for (const [group, needs] of groupBy(openings, (opening) => opening.group)) {
    const rules = needs.map(({ rule }) => rule);
    const node = graph.withId(group);
    // A retiring group gets no rules. It is still in use here, which the check of its holders reports.
    if (node?.id === group) addOpenings(kinds, node, needs);
    if (node) continue;
    for (const declared of Object.values(kinds).flatMap((kind) => kind.declareOpenings?.(group, rules) ?? []))
      matchNode(graph, kinds, graph.declare(declared));
  }
}
