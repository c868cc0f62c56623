/** Decides, for every declared node, which live resource stays: the best one that fits, or none. */
import type { Kind } from '../../model/address.js';
import { filterKeys, groupBy, remembered, without } from '../../model/collections.js';
import { differs, valueAt, withValues } from '../../model/json.js';
import { type Fields, fieldTable, MODELS, settingsOfKind } from '../../model/kinds/index.js';
import { generationOf, isRecorded } from '../../model/ownership.js';
import { placeholder } from '../../model/placeholder.js';
import type { Schema } from '../../model/schema.js';
import { awsDefaultOf, fieldOfRow, pointerTo, refuseMisfits, rowsOf } from '../../model/setting.js';
import type { Resource } from '../../model/snapshot.js';
import { type DeclaredNode, type Graph, isDeclared, mayStay } from '../contract/graph.js';
import type { KindDiff, Kinds } from '../contract/kind.js';
import { Scope } from '../contract/scope.js';
import { askForSettings, settingPart, withWantedSettings } from '../contract/settings.js';

const MOST_ROUNDS = 20;

export function observe<K extends Kind>(kind: KindDiff<K>, live: Resource<K>, wanted: Fields<K>, scope: Scope<K>) {
  return { ...(kind.observe?.(live, wanted, scope) ?? live.fields), ...askForSettings(live, wanted, scope) };
}

const namesWhere = (isChosen: (field: Schema) => unknown) =>
  remembered((table: Record<string, Schema>) =>
    rowsOf(table).flatMap(([name, field]) => (isChosen(field) ? name : [])),
  );

const mayBeLeftAsFound = namesWhere(({ leftAsFound }) => leftAsFound);
const fixedFields = namesWhere(({ change }) => change === 'replace' || change === 'never');

const isIgnored = ({ declared }: DeclaredNode, name: string) =>
  declared.spec.lifecycle.ignore.includes(fieldOfRow(name));

function fieldsLeftAsFound({ kind, declared: { spec }, givenSettings }: DeclaredNode): string[] {
  const isGiven = (name: string) => valueAt(spec, name) !== undefined || givenSettings.includes(name);
  const omitted = mayBeLeftAsFound(fieldTable(kind)).filter((name) => !isGiven(name));
  return [...spec.lifecycle.ignore, ...omitted];
}

/** The fields in which a live resource differs and cannot be changed. */
function misfits<K extends Kind>(
  kind: KindDiff<K>,
  live: Resource<K>,
  resolved: Fields<K>,
  node: DeclaredNode<K>,
  scope: Scope<K>,
): string[] {
  const undone = undoneSettings(node, live, resolved);
  const wanted = withValues(resolved, undone);
  const existing = { ...observe(kind, live, wanted, scope), awsName: live.awsName };
  const goal = { ...wanted, awsName: node.declared.spec.awsName };
  const fixed = fixedFields(fieldTable(node.kind)).filter((name) =>
    differs(valueAt(existing, name), valueAt(goal, name)),
  );
  const spared = fieldsLeftAsFound(node).filter((name) => !undone.some(([other]) => other === name));
  const isSpared = (name: string) => spared.includes(name) || isIgnored(node, name);
  return [...fixed, ...(kind.forces?.(live, wanted, scope) ?? [])].filter((name) => !isSpared(name));
}

/** The settings that an earlier manifest gave and this one omits, each back at AWS's default. */
function undoneSettings(node: DeclaredNode, source: Resource, resolved: object): [name: string, value: unknown][] {
  const undone = settingsOfKind(node.kind).filter(
    ([name, { leftAsFound }]) =>
      leftAsFound &&
      isRecorded(source.tags, settingPart(name)) &&
      !node.givenSettings.includes(name) &&
      !isIgnored(node, name),
  );
  return undone.map(([name, setting]) => [name, awsDefaultOf(setting, resolved)]);
}

function withFoundFields<K extends Kind>(
  kind: KindDiff<K>,
  resolved: Fields<K>,
  node: DeclaredNode<K>,
  scope: Scope<K>,
): Fields<K> {
  const { predecessor, current, declared } = node;
  const source = predecessor ?? current;
  if (!source) return resolved;
  const { ignore } = declared.spec.lifecycle;
  const paths = ignore.filter((name) => MODELS[node.kind].ignorablePaths?.includes(name));
  const copied = without(fieldsLeftAsFound(node), paths).filter((name) => name in resolved || ignore.includes(name));
  const found = copied.length + paths.length > 0 ? observe(kind, source, resolved, scope) : resolved;
  const base = (paths.length > 0 && kind.ignoring?.(paths, resolved, found, scope)) || resolved;
  const wanted = withValues(
    { ...base, ...Object.fromEntries(copied.map((name) => [name, valueAt(found, name)])) },
    undoneSettings(node, source, resolved),
  );
  return (predecessor && kind.inherit?.(predecessor, wanted, scope)) ?? wanted;
}

function checkMatch<K extends Kind>(node: DeclaredNode<K>, fitting: Resource<K>[], scope: Scope<K>): void {
  const { kind, current, predecessor, forcedBy } = node;
  const [field] = forcedBy;
  const never = forcedBy.find((name) => fieldTable(kind)[name]?.change === 'never');
  const twin =
    current && fitting.find((one) => one !== current && generationOf(one.tags) === generationOf(current.tags));
  if (!current && predecessor && !predecessor.owner) {
    const cause = `${predecessor.id} differs in ${forcedBy.join(' and ') || 'being replaced'}, and adoption never replaces.`;
    scope.refuse(pointerTo(`${field}`), cause, 'Describe it as it is, apply, and change it afterwards.');
  } else if (!current && never) {
    scope.refuse(`/spec/${never}`, `The ${never} of a ${kind} cannot change.`, 'Put it back, or declare a new one.');
  } else if (twin && MODELS[kind].holdsData) {
    const cause = `Both ${current.id} and ${twin.id} carry this address, and either may hold data.`;
    scope.refuse('', cause, 'Delete one by hand, or remove its trueup: tags.');
  }
}

export function matchNode<K extends Kind>(graph: Graph, kinds: Kinds, node: DeclaredNode<K>): void {
  const kind = kinds[node.kind];
  const scope = new Scope(graph, node);
  const { spec } = node.declared;
  const resolved = withWantedSettings(node.kind, spec, kind.resolve(spec, scope));
  node.givenSettings = settingsOfKind(node.kind)
    .filter(([name, { leftAsFound }]) => leftAsFound && valueAt(resolved, name) !== undefined)
    .map(([name]) => name)
    .filter((name) => !isIgnored(node, name));
  const alive = node.candidates.filter(mayStay);
  const unfitIn = new Map(alive.map((live) => [live, misfits(kind, live, resolved, node, scope)]));
  const mustBeReplaced = graph.options.replace?.includes(node.address);
  const fitting = mustBeReplaced ? [] : alive.filter((live) => unfitIn.get(live)?.length === 0);

  const current = fitting.find((live) => kind.isPreferred?.(live, scope)) ?? fitting[0];
  const older = current ? alive.filter(({ tags }) => generationOf(tags) < generationOf(current.tags)) : alive;
  // Of several, the first generation is the one that has been serving: the others are successors left half made.
  const predecessor = older.find(({ tags }) => generationOf(tags) === generationOf(older.at(-1)?.tags ?? {}));
  node.current = current;
  node.predecessor = predecessor;
  node.id = current?.id ?? placeholder(node.address);
  node.forcedBy = (predecessor && unfitIn.get(predecessor)) ?? [];
  node.wanted = withFoundFields(kind, resolved, node, scope);
  const given = filterKeys(fieldTable(node.kind), (name) => name in spec);
  refuseMisfits(given, node.wanted, (...problem) => scope.refuse(...problem));
  checkMatch(node, fitting, scope);
}

/**
 * What a node wants depends on the ids of others, and its own id on what it wants. So the nodes are matched again
 * until nothing moves. Only the last round's questions and problems count.
 */
export function match(graph: Graph, kinds: Kinds): void {
  const { inquiry } = graph;
  const byParent = groupBy(graph.nodesOfAll(kinds).filter(isDeclared), ({ parent }) => parent);
  // A companion is resolved from what its parent wants.
  const withCompanions = (node: DeclaredNode): DeclaredNode[] => [
    node,
    ...(byParent.get(node.address) ?? []).flatMap(withCompanions),
  ];
  const nodes = (byParent.get(undefined) ?? []).flatMap(withCompanions);
  const rewind = inquiry.checkpoint();
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const ids = nodes.map(({ id }) => id);
    rewind();
    graph.readAhead.clear();
    for (const node of nodes) graph.ahead.add(node);
    for (const node of nodes) {
      matchNode(graph, kinds, node);
      graph.ahead.delete(node);
    }
    const hasMoved = nodes.some(({ id }, index) => id !== ids[index]);
    if (hasMoved || [...graph.readAhead].some(([node, seen]) => differs(seen, node.wanted))) continue;
    inquiry.refuseRivalClaims();
    return;
  }
  inquiry.refuse({ cause: 'The lookups depend on each other and never settle.', fix: 'Refer to resources by name.' });
}
