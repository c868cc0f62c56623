/** Drafts the steps of every node. Each kind has the same lifecycle: mark, create, update, and retire what is left over. */
import type { Kind } from '../../model/address.js';
import { differs, valueAt } from '../../model/json.js';
import { type Fields, fieldTable, hasOwnTags } from '../../model/kinds/index.js';
import { countTags, MOST_PARTS, MOST_TAGS, NOTES_TAG, partsTag } from '../../model/ownership.js';
import type { Resource } from '../../model/snapshot.js';
import { type Draft, isCall, relate } from '../contract/draft.js';
import { Drafter } from '../contract/drafter.js';
import { type DeclaredNode, type Graph, isDeclared, type Node, retireesOf } from '../contract/graph.js';
import type { KindDiff, Kinds } from '../contract/kind.js';
import { changeSettings, settingPart, settingsAtCreation } from '../contract/settings.js';
import { initialTags, plannedTags, wantedTags } from '../contract/tags.js';
import { carryExtras } from './extras.js';
import { observe } from './match.js';
import { markedAsLeftover, retire, warnOfManager } from './retire.js';

const LONGEST_TAG = 255;

/** Drafts the steps from one set of fields to the other. Returns the differences that no step resolves. */
function converge<K extends Kind>(kind: KindDiff<K>, existing: Fields<K>, wanted: Fields<K>, steps: Drafter<K>) {
  kind.update?.(existing, wanted, steps);
  changeSettings(existing, wanted, steps);
  steps.needsNoStep(kind.uncompared ?? []);
  const table = fieldTable(steps.node.kind);
  // Matching has seen to the fields that only a replacement changes.
  const isChangedInPlace = (name: string) => /^(in place|while stopped)$/.test(table[name]?.change ?? 'in place');
  return Object.keys({ ...existing, ...wanted }).filter(
    (name) =>
      !steps.resolved.has(name) && differs(valueAt(existing, name), valueAt(wanted, name)) && isChangedInPlace(name),
  );
}

function create<K extends Kind>(kind: KindDiff<K>, node: DeclaredNode<K>, wanted: Fields<K>, steps: Drafter<K>) {
  steps.tags = { ...initialTags(steps.graph, node), ...steps.tags };
  const created = { ...wanted, ...settingsAtCreation(node.kind, wanted), ...kind.create(wanted, steps) };
  const creation = steps.drafts.find(({ produces }) => produces === node.id);
  if (creation && node.predecessor) carryExtras(node.predecessor, creation, steps);
  if (creation && node.newName?.takenFrom.length) {
    const { name, takenFrom } = node.newName;
    relate(creation, { occupies: takenFrom }).ifStuck = {
      at: '/spec/awsName',
      cause: `It needs the name "${name}" of ${takenFrom.join(', ')}, which is in use until this one exists.`,
      fix: 'Give it another awsName or none, and take the name in a second apply if you need it.',
    };
  }
  return converge(kind, created, wanted, steps);
}

/** A part is recorded before it is made, and forgotten only once it is gone. */
function update<K extends Kind>(
  kind: KindDiff<K>,
  current: Resource<K>,
  wanted: Fields<K>,
  parts: string[],
  steps: Drafter<K>,
) {
  const meanwhile = { ...steps.tags, ...partsTag(parts, current.tags).tag };
  const marked = kind.ownership.mark(current.tags, meanwhile, steps);
  if (marked) relate(marked, { uses: retireesOf(steps.node).map(({ id }) => markedAsLeftover(id)) });
  const drafted = steps.fromNow();
  const unresolved = converge(kind, observe(kind, current, wanted, steps), wanted, steps);
  const calls = drafted().filter(isCall);
  // A resource is the stack's, and its notes are written, before anything else about it changes.
  for (const call of calls) relate(call, { after: [marked] });
  const forgotten = kind.ownership.mark(meanwhile, steps.tags, steps);
  const lettingGo = steps.drafts.filter(({ keep, onBehalfOf }) => keep === 'required' && onBehalfOf);
  if (forgotten) relate(forgotten, { after: [marked, ...calls, ...lettingGo] });
  warnOfManager(current, steps);
  return unresolved;
}

function checkRoomInTags(node: DeclaredNode, parts: string[], steps: Drafter): void {
  if (partsTag(parts, node.current?.tags).count > MOST_PARTS) {
    const cause = `Its tags can record ${MOST_PARTS} parts, such as attachments, hooks, schedules and disks, the old and the new together.`;
    steps.refuse('/spec', cause, 'Declare fewer, or change them in two applies.');
  }
  const notes = steps.tags[NOTES_TAG];
  if (notes && notes.length > LONGEST_TAG)
    steps.refuse('/spec', 'What trueup has to remember of it does not fit into a tag.', 'Shorten its S3 location.');
  const length = countTags({ ...plannedTags(steps.graph, node), ...steps.tags });
  if (length > MOST_TAGS && hasOwnTags(node.kind)) {
    const cause = `With trueup's and other people's, it would have ${length} tags, and AWS allows ${MOST_TAGS}.`;
    steps.refuse('/spec/tags', cause, 'Remove some, here or in AWS.');
  }
}

interface Drafted {
  drafts: Draft[];
  unresolved?: string[];
}

function keep<K extends Kind>(graph: Graph, kind: KindDiff<K>, node: DeclaredNode<K>, wanted: Fields<K>): Drafted {
  const steps = new Drafter(graph, node, node.current);
  const parts = [...(kind.parts?.(wanted, steps) ?? []), ...node.givenSettings.map(settingPart)];
  steps.tags = { ...wantedTags(graph, node, kind.notes?.(wanted, steps)), ...partsTag(parts).tag };
  checkRoomInTags(node, parts, steps);
  const fields = node.current ? update(kind, node.current, wanted, parts, steps) : create(kind, node, wanted, steps);
  return { drafts: steps.drafts, unresolved: fields.map((field) => `the ${field} of ${node.address}`) };
}

function turn<K extends Kind>(graph: Graph, kind: KindDiff<K>, node: Node<K>, way: 'down' | 'up'): Drafted {
  const live = node.current ?? node.predecessor;
  const steps = new Drafter(graph, node, live);
  if (live?.owner && node.wanted) node.turned = kind.turn?.(way, live, node.wanted, steps);
  return steps;
}

function draftNode<K extends Kind>(graph: Graph, kinds: Kinds, node: Node<K>): Drafted[] {
  const kind = kinds[node.kind];
  if (graph.options.turn) return [turn(graph, kind, node, graph.options.turn)];
  return [
    ...(isDeclared(node) && node.wanted ? [keep(graph, kind, node, node.wanted)] : []),
    ...retireesOf(node).map((live) => retire(kind, live, new Drafter(graph, node, live))),
  ];
}

export function draft(graph: Graph, kinds: Kinds): Draft[] {
  const byNode = new Map(graph.nodesOfAll(kinds).map((node) => [node, draftNode(graph, kinds, node)]));
  const drafted = graph.nodes.flatMap((node) => byNode.get(node) ?? []);
  graph.inquiry.refuseRivalClaims();
  const unresolved = drafted.flatMap((one) => one.unresolved ?? []);
  // A kind that met a blank or refused a change has drafted only some of its steps.
  if (unresolved.length > 0 && !graph.inquiry.isBlocked)
    throw new Error(`No step changes ${unresolved.join(', or ')}, although AWS differs from the manifest there.`);
  return drafted.flatMap(({ drafts }) => drafts);
}
