/** What the steps mean, for people. */

import type { Kind } from '../../model/address.js';
import { filterKeys, groupBy, isDefined, isRecord, sortedEntries, sortedSet } from '../../model/collections.js';
import { differs, digest, mapStrings } from '../../model/json.js';
import { type Fields, fieldTable, inTableOrder, settingsOfKind } from '../../model/kinds/index.js';
import { notesOf } from '../../model/ownership.js';
import {
  type Change,
  type ChangeAction,
  type FieldChange,
  HAZARDS,
  PLAN_FORMAT_VERSION,
  type Plan,
  type Shown,
} from '../../model/plan.js';
import { describeProblem, type Problem } from '../../model/problem.js';
import type { Resource } from '../../model/snapshot.js';
import type { Tags } from '../../model/tags.js';
import { manifestWarnings } from '../../model/warnings.js';
import { type Draft, isWork } from '../contract/draft.js';
import { type DeclaredNode, type Graph, isDeclared, type Node, retireesOf } from '../contract/graph.js';
import type { KindDiff, Kinds } from '../contract/kind.js';
import { Scope } from '../contract/scope.js';
import { userTagsOf, wantedUserTags } from '../contract/tags.js';
import type { Linked } from './link.js';
import { observe } from './match.js';
import { describeNamesakes, describeSweep } from './mistaken-stack.js';
import { isReleased } from './retire.js';
import { describeServices } from './services.js';

type Lines = Map<string, Shown>;

function flatten(value: unknown, name = '', lines: Lines = new Map()): Lines {
  if (isRecord(value)) {
    for (const [key, item] of Object.entries(value)) flatten(item, name ? `${name}.${key}` : key, lines);
  } else if (Array.isArray(value) ? value.length > 0 : value !== undefined && value !== '') {
    lines.set(name, value as Shown);
  }
  return lines;
}

/** The field that a line such as `healthCheck.path` belongs to. */
const fieldOf = (line: string) => line.replace(/[. ].*/, '');

const isCausedBy = (line: string, cause: string) => cause === line || cause === fieldOf(line);

const tagLines = (tags: Tags) => sortedEntries(tags).map(([key, value]) => `${key}=${value}`);

function linesOf<K extends Kind>(kind: KindDiff<K>, fields: Fields<K>, scope: Scope<K>, common: object): Lines {
  const labelled = mapStrings(fields, (text) => scope.label(text));
  const hidden: string[] = [...(kind.hidden ?? []), ...(kind.uncompared ?? [])];
  const shown = filterKeys<unknown>(
    { ...inTableOrder(scope.node.kind, labelled), ...kind.show?.(labelled) },
    (name) => !hidden.includes(name),
  );
  return flatten({ ...shown, ...common });
}

function fieldChanges<K extends Kind>(
  graph: Graph,
  kind: KindDiff<K>,
  node: DeclaredNode<K>,
  wanted: Fields<K>,
): FieldChange[] {
  const scope = new Scope(graph, node);
  const { current, predecessor, address, declared } = node;
  const { awsName, lifecycle } = declared.spec;
  const live: Resource<K> | undefined = predecessor ?? current;
  const tags = wantedUserTags(node);
  const after = linesOf(kind, wanted, scope, {
    awsName,
    tags: tagLines(tags),
    lifecycle: {
      protect: lifecycle.protect || undefined,
      onRemove: lifecycle.onRemove === 'retain' ? 'retain' : undefined,
    },
    ...(live?.owner && { stack: graph.desired.stack.name, address }),
  });
  const { protect, onRemove } = notesOf(live?.tags ?? {});
  const overwritten = Object.entries(live?.tags ?? {}).filter(([key]) => Object.hasOwn(tags, key));
  const before: Lines = live
    ? linesOf(kind, observe(kind, live, wanted, scope), scope, {
        awsName: awsName && live.awsName,
        tags: tagLines({ ...Object.fromEntries(overwritten), ...userTagsOf(live.tags) }),
        lifecycle: { protect: protect && true, onRemove },
        ...live.owner,
        leftovers: retireesOf(node).flatMap((one) => (one === predecessor || one.isGoing ? [] : [one.id])),
      })
    : new Map();

  const table = fieldTable(node.kind);
  const settings = new Map(settingsOfKind(node.kind));
  return [...new Set([...after.keys(), ...before.keys()])].flatMap((name): FieldChange[] => {
    const field = fieldOf(name);
    const isUncompared = live && table[field]?.change === 'uncompared';
    if (isUncompared || !differs(before.get(name), after.get(name))) return [];
    const forces = node.forcedBy.some((cause) => isCausedBy(name, cause)) && { forcesReplacement: true as const };
    // A list in a setting is compared in order, so a change of order has to show.
    const isOrdered = kind.ordered?.test(name) || (settings.has(field) && Array.isArray(after.get(name)));
    const ordered = isOrdered && { ordered: true as const };
    return [{ name, before: before.get(name), after: after.get(name), ...forces, ...ordered }];
  });
}

function actionOf(graph: Graph, node: Node): ChangeAction {
  if (!node.declared) return isReleased(graph, node) ? 'release' : 'delete';
  if (node.predecessor) return 'replace';
  if (!node.current) return 'create';
  return node.current.owner ? 'update' : 'adopt';
}

/** Why there is work to do where no field differs. */
function reasonFor<K extends Kind>(graph: Graph, kind: KindDiff<K>, node: Node<K>, drafts: Draft[]): string {
  const { address, current, predecessor, wanted } = node;
  if (graph.options.replace?.includes(address)) return '--replace';
  if (predecessor) return 'an earlier apply began to replace it';
  const notes = (wanted && kind.notes?.(wanted, new Scope(graph, node))) ?? {};
  const work = [...new Set(drafts.map(({ summary }) => summary))].join(', ');
  return (current && kind.reason?.(current, notes)) ?? `it has yet to ${work}`;
}

function changeOf<K extends Kind>(graph: Graph, kinds: Kinds, node: Node<K>, drafts: Draft[]): Change {
  const kind = kinds[node.kind];
  const reasons = HAZARDS.flatMap((hazard) => {
    const given = sortedSet(drafts.flatMap(({ hazards }) => hazards?.[hazard] || []));
    return given.length > 0 ? [[hazard, given.join('; ')] as const] : [];
  });
  const hazards = { hazards: reasons.map(([hazard]) => hazard), reasons: Object.fromEntries(reasons) };
  if (node.turned) return { address: node.address, action: 'update', fields: node.turned, ...hazards };
  const fields =
    isDeclared(node) && node.wanted
      ? fieldChanges(graph, kind, node, node.wanted)
      : [{ name: 'id', before: node.candidates.map(({ id }) => id).join(', ') }];
  // A cause that lies outside the resource's own fields is still named.
  const unshown = node.forcedBy.filter((cause) => !fields.some(({ name }) => isCausedBy(name, cause)));
  const extras = [
    { name: 'carried over', after: sortedSet(drafts.flatMap(({ carries = [] }) => carries)) },
    { name: 'dropped', before: sortedSet(drafts.flatMap(({ drops = [] }) => drops)) },
  ];
  const rows: FieldChange[] = [
    ...fields,
    ...unshown.map((name) => ({ name, forcesReplacement: true as const })),
    ...extras.filter(({ before, after }) => (before ?? after).length > 0),
  ];
  const action = actionOf(graph, node);
  if (rows.length === 0 && (action === 'update' || action === 'replace'))
    rows.push({ name: 'reason', after: reasonFor(graph, kind, node, drafts) });
  return { address: node.address, action, fields: rows, ...hazards };
}

/** An address has a change if it has work to do, and not merely a wait on behalf of others. */
function changesOf(graph: Graph, kinds: Kinds, drafts: Draft[]): Change[] {
  const byAddress = groupBy(drafts, ({ address }) => address);
  return graph.nodes.flatMap((node) => {
    const own = byAddress.get(node.address);
    return own?.some(isWork) ? [changeOf(graph, kinds, node, own)] : [];
  });
}

export function describe(
  graph: Graph,
  kinds: Kinds,
  { steps, drafts }: Linked,
  access: Plan['access'],
  mends: Problem[],
): Plan {
  const { desired, inquiry, options } = graph;
  const changes = [...describeServices(graph, drafts), ...changesOf(graph, kinds, drafts)];
  const caution = describeSweep(graph);
  const doubts = options.destroy || options.turn ? [] : manifestWarnings(desired).map(describeProblem);
  const warnings = [
    caution,
    ...mends.map(describeProblem),
    ...[describeNamesakes(graph), ...doubts, ...inquiry.warnings].sort(),
  ].filter(isDefined);
  const unchecked = graph.part?.unread.filter(({ address, document }) => address === document).length ?? 0;
  const where = { stack: desired.stack.name, account: inquiry.snapshot.account, region: inquiry.snapshot.region };
  return {
    formatVersion: PLAN_FORMAT_VERSION,
    ...where,
    digest: digest({ ...where, steps }),
    changes,
    steps,
    ...(access && { access }),
    ...(mends.length > 0 && { mends }),
    ...(unchecked > 0 && { unchecked }),
    warnings,
    ...(caution && { caution }),
  };
}
