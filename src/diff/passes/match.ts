/** Decides, for every declared node, which live resource stays: the best one that fits, or none. */
import type { Kind } from '../../model/address.js';
import { groupBy } from '../../model/collections.js';
import { type Fields, fieldTable, MODELS } from '../../model/kinds/index.js';
import { generationOf } from '../../model/ownership.js';
import { placeholder } from '../../model/placeholder.js';
import type { Resource } from '../../model/snapshot.js';
import { type DeclaredNode, type Graph, isDeclared } from '../contract/graph.js';
import { Scope } from '../contract/scope.js';
import { DIFFS } from '../kinds/index.js';
import { differs } from '../sets/diff-set.js';

const MOST_ROUNDS = 20;

type Loose = Record<string, unknown>;

export function observe<K extends Kind>(live: Resource<K>, wanted: Fields<K>, scope: Scope<K>): Fields<K> {
  return DIFFS[live.kind].observe?.(live, wanted, scope) ?? live.fields;
}

function fieldsLeftAsFound({ kind, declared: { spec } }: DeclaredNode): string[] {
  const omitted = Object.entries(fieldTable(kind)).filter(([name, field]) => field.leftAsFound && !(name in spec));
  return [...spec.lifecycle.ignore, ...omitted.map(([name]) => name)];
}

/** The fields in which a live resource differs and cannot be changed. */
function misfits<K extends Kind>(live: Resource<K>, wanted: Fields<K>, node: DeclaredNode<K>, scope: Scope<K>) {
  const existing: Loose = { ...(observe(live, wanted, scope) as Loose), awsName: live.awsName };
  const goal: Loose = { ...(wanted as Loose), awsName: node.declared.spec.awsName };
  const fixed = Object.entries(fieldTable(node.kind))
    .filter(([name, { change }]) => (change === 'replace' || change === 'never') && differs(existing[name], goal[name]))
    .map(([name]) => name);
  const spared = fieldsLeftAsFound(node);
  return [...fixed, ...(DIFFS[node.kind].forces?.(live, wanted, scope) ?? [])].filter((name) => !spared.includes(name));
}

function withFoundFields<K extends Kind>(resolved: Fields<K>, node: DeclaredNode<K>, scope: Scope<K>): Fields<K> {
  const { predecessor, current, declared } = node;
  const source = predecessor ?? current;
  if (!source) return resolved;
  const { ignore } = declared.spec.lifecycle;
  const copied = fieldsLeftAsFound(node).filter((name) => name in resolved || ignore.includes(name));
  const found = copied.length > 0 ? (observe(source, resolved, scope) as Loose) : {};
  const wanted = { ...resolved, ...Object.fromEntries(copied.map((name) => [name, found[name]])) };
  return (predecessor && DIFFS[node.kind].inherit?.(predecessor, wanted, scope)) ?? wanted;
}

function checkMatch<K extends Kind>(node: DeclaredNode<K>, fitting: Resource<K>[], scope: Scope<K>): void {
  const { kind, current, predecessor, forcedBy } = node;
  const [field] = forcedBy;
  const never = forcedBy.find((name) => fieldTable(kind)[name]?.change === 'never');
  const twin =
    current && fitting.find((one) => one !== current && generationOf(one.tags) === generationOf(current.tags));
  if (!current && predecessor && !predecessor.owner) {
    const cause = `${predecessor.id} differs in ${forcedBy.join(' and ') || 'being replaced'}, and adoption never replaces.`;
    scope.refuse(`/spec/${field}`, cause, 'Describe it as it is, apply, and change it afterwards.');
  } else if (!current && never) {
    scope.refuse(`/spec/${never}`, `The ${never} of a ${kind} cannot change.`, 'Put it back, or declare a new one.');
  } else if (twin && MODELS[kind].holdsData) {
    const cause = `Both ${current.id} and ${twin.id} carry this address, and either may hold data.`;
    scope.refuse('', cause, 'Delete one by hand, or remove its trueup: tags.');
  }
}

export function matchNode<K extends Kind>(graph: Graph, node: DeclaredNode<K>): void {
  const scope = new Scope(graph, node);
  const resolved = DIFFS[node.kind].resolve(node.declared.spec, scope);
  const alive = node.candidates.filter(({ isGoing }) => !isGoing);
  const unfitIn = new Map(alive.map((live) => [live, misfits(live, resolved, node, scope)]));
  const isCondemned = graph.options.replace?.includes(node.address);
  const fitting = isCondemned ? [] : alive.filter((live) => unfitIn.get(live)?.length === 0);

  const [current] = fitting;
  const older = current ? alive.filter(({ tags }) => generationOf(tags) < generationOf(current.tags)) : alive;
  // Of several, the first generation is the one that has been serving: the others are successors left half made.
  const predecessor = older.find(({ tags }) => generationOf(tags) === generationOf(older.at(-1)?.tags ?? {}));
  node.current = current;
  node.predecessor = predecessor;
  node.id = current?.id ?? placeholder(node.address);
  node.forcedBy = (predecessor && unfitIn.get(predecessor)) ?? [];
  node.wanted = withFoundFields(resolved, node, scope);
  checkMatch(node, fitting, scope);
}

/**
 * What a node wants depends on the ids of others, and its own id on what it wants. So the nodes are matched again
 * until nothing moves. Only the last round's questions and problems count.
 */
export function matchNodes(graph: Graph): void {
  const { inquiry } = graph;
  const families = groupBy(graph.nodes.filter(isDeclared), ({ parent }) => parent);
  // A companion is resolved from what its parent wants.
  const withCompanions = (node: DeclaredNode): DeclaredNode[] => [
    node,
    ...(families.get(node.address) ?? []).flatMap(withCompanions),
  ];
  const nodes = (families.get(undefined) ?? []).flatMap(withCompanions);
  const open = [...inquiry.open.values()];
  const problems = [...inquiry.problems.values()];
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const ids = nodes.map(({ id }) => id);
    inquiry.forget();
    graph.readAhead.clear();
    for (const node of nodes) graph.ahead.add(node);
    for (const node of nodes) {
      matchNode(graph, node);
      graph.ahead.delete(node);
    }
    const hasMoved = nodes.some(({ id }, index) => id !== ids[index]);
    if (hasMoved || [...graph.readAhead].some(([node, seen]) => differs(seen, node.wanted))) continue;
    for (const { topic, about } of open) inquiry.ask(topic, about);
    for (const problem of problems) inquiry.refuse(problem);
    return;
  }
  inquiry.refuse({ cause: 'The lookups depend on each other and never settle.', fix: 'Refer to resources by name.' });
}
