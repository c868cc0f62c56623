/** Merges the rules that resources need in security groups with the declared ones, before any is compared. */
import { addressOf, type Kind } from '../../model/address.js';
import { groupBy } from '../../model/collections.js';
import type { Spec } from '../../model/kinds/index.js';
import type { Rule } from '../../model/kinds/security/rules.js';
import type { Graph, Node } from '../contract/graph.js';
import { Scope } from '../contract/scope.js';
import { PLAIN_LIFECYCLE } from '../kinds/balancing/balancers/wiring.js';
import { DIFFS } from '../kinds/index.js';
import { ruleSet } from '../kinds/security/rules.js';
import { matchNode } from './match.js';

function openingsOf<K extends Kind>(graph: Graph, node: Node<K>) {
  const openings = (node.wanted && DIFFS[node.kind].openings?.(node.wanted, new Scope(graph, node))) ?? [];
  node.reaches.push(...openings.map(({ group }) => group));
  return openings;
}

/** Rules in someone else's group become a `SecurityGroupRules` named after that group. */
function declareGuestRules(graph: Graph, group: string, rules: Rule[]): void {
  const kind = 'SecurityGroupRules';
  const address = addressOf(kind, group);
  const spec: Spec<typeof kind> = {
    group: { refersTo: 'SecurityGroup', id: group, at: '' },
    ingress: rules.map(({ peer, description, isDerived, ...traffic }) => ({
      traffic: [traffic],
      peers: [peer],
      description,
      isDerived,
    })),
    egress: [],
    lifecycle: PLAIN_LIFECYCLE,
  };
  matchNode(
    graph,
    Object.assign(graph.ensure(kind, address), { declared: { kind, address, name: group, spec } } as const),
  );
}

export function deriveRules(graph: Graph): void {
  const openings = graph.nodes.flatMap((node) => openingsOf(graph, node));
  for (const [group, needs] of groupBy(openings, (opening) => opening.group)) {
    const rules = needs.map(({ rule }) => rule);
    const node = graph.withId<'SecurityGroup'>(group);
    if (node?.wanted && node.id === group)
      node.wanted = { ...node.wanted, ingress: ruleSet([...node.wanted.ingress, ...rules]) };
    // A group that is retiring is still in use here, which the check of its holders reports.
    else if (!node) declareGuestRules(graph, group, rules);
  }
}
