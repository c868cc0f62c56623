/** The one lifecycle of every kind: tag, create, update, and retire what is left over. */
import type { Kind } from '../../model/address.js';
import { type Fields, MODELS } from '../../model/kinds/index.js';
import { describeManagement } from '../../model/managers.js';
import { generationOf, isOwnerTag, MOST_PARTS, NOTES_TAG, notesOf, ownerOf, partsTag } from '../../model/ownership.js';
import type { Resource } from '../../model/snapshot.js';
import { type Draft, isCall } from '../contract/draft.js';
import { Drafter } from '../contract/drafter.js';
import { type DeclaredNode, type Graph, isDeclared, type Node, retireesOf } from '../contract/graph.js';
import { chooseName } from '../contract/names.js';
import {
  describeUninheritedTags,
  initialTags,
  othersTagsOf,
  plannedTags,
  retagFor,
  syncTags,
  wantedTags,
} from '../contract/tags.js';
import { DIFFS } from '../kinds/index.js';
import { differs } from '../sets/diff-set.js';
import { carryExtras, dropExtras } from './extras.js';
import { observe } from './match.js';

const LONGEST_TAG = 255;
const MOST_TAGS = 50;

const goneOf = ({ id }: Resource) => `${id} is gone`;

/** A double, or a successor that was abandoned. */
const isLeftover = (live: Resource, { current }: Node) =>
  current && generationOf(live.tags) >= generationOf(current.tags);

const retagOf = (kind: Kind) => DIFFS[kind].retag ?? retagFor(kind);

const lifecyclesByAddress = ({ desired }: Graph) =>
  new Map(desired.resources.map(({ address, spec }) => [address, spec.lifecycle]));

function create<K extends Kind>(node: DeclaredNode<K>, wanted: Fields<K>, steps: Drafter<K>): void {
  const rule = MODELS[node.kind].awsName;
  const { name = '', takenFrom = [] } = rule ? chooseName(steps, node, rule) : {};
  steps.awsName = name;
  node.newName = name;
  steps.tags = { ...initialTags(steps.graph, node), ...steps.tags };
  const created = DIFFS[node.kind].create(wanted, steps);
  const birth = steps.drafts.find(({ produces }) => produces === node.id);
  if (birth && node.predecessor) carryExtras(node.predecessor, birth, steps);
  if (birth && takenFrom.length > 0) {
    birth.occupies = [...(birth.occupies ?? []), ...takenFrom];
    birth.ifStuck = {
      at: '/spec/awsName',
      cause: `It needs the name "${name}" of ${takenFrom.join(', ')}, which is in use until this one exists.`,
      fix: 'Give it another awsName or none, and take the name in a second apply if you need it.',
    };
  }
  DIFFS[node.kind].update(created, wanted, steps);
}

/** A part is recorded before it is made, and forgotten only once it is gone. */
function update<K extends Kind>(current: Resource<K>, wanted: Fields<K>, parts: string[], steps: Drafter<K>): void {
  const retag = retagOf(current.kind);
  const meanwhile = { ...steps.tags, ...partsTag(parts, current.tags).tag };
  const tagged = retag && syncTags(steps, retag, current.tags, meanwhile);
  // Left behind by a rename, a leftover would pass for a resource of its own.
  if (tagged && differs(current.owner, ownerOf(steps.tags)))
    tagged.gatedBy = retireesOf(steps.node)
      .filter((one) => isLeftover(one, steps.node))
      .map(goneOf);
  const start = steps.drafts.length;
  DIFFS[current.kind].update(observe(current, wanted, steps), wanted, steps);
  const calls = steps.drafts.slice(start).filter(isCall);
  // A resource is the stack's, and its notes are written, before anything else about it changes.
  for (const draft of calls) draft.after = [...(draft.after ?? []), tagged];
  const forgotten = retag && syncTags(steps, retag, meanwhile, steps.tags);
  const lettingGo = steps.drafts.filter((draft) => draft.keep === 'required' && draft.onBehalfOf);
  if (forgotten) forgotten.after = [tagged, ...calls, ...lettingGo];
}

function checkTagCount(node: DeclaredNode, steps: Drafter): void {
  const keys = Object.keys({ ...plannedTags(steps.graph, node), ...steps.tags }).filter(
    (key) => !key.startsWith('aws:'),
  );
  if (keys.length <= MOST_TAGS || MODELS[node.kind].tagging === 'record') return;
  const cause = `With trueup's and other people's, it would have ${keys.length} tags, and AWS allows ${MOST_TAGS}.`;
  steps.refuse('/spec/tags', cause, 'Remove some, here or in AWS.');
}

function warnOfManager(live: Resource, steps: Drafter): void {
  const management = steps.drafts.some(isCall) && describeManagement(othersTagsOf(live.tags));
  if (management) steps.warn(`${management}, and may undo this change. Remove ${live.id} from that tool first.`);
}

function keep<K extends Kind>(graph: Graph, node: DeclaredNode<K>, wanted: Fields<K>): Draft[] {
  const steps = new Drafter(graph, node, node.current);
  const parts = DIFFS[node.kind].parts?.(wanted, steps) ?? [];
  steps.tags = { ...wantedTags(graph, node, DIFFS[node.kind].notes?.(wanted, steps)), ...partsTag(parts).tag };
  if (partsTag(parts, node.current?.tags).count > MOST_PARTS) {
    const cause = `Its tags can record ${MOST_PARTS} attachments, hooks and disks, the old and the new together.`;
    steps.refuse('/spec', cause, 'Declare fewer, or change them in two applies.');
  }
  if ((steps.tags[NOTES_TAG] ?? '').length > LONGEST_TAG) {
    steps.refuse('/spec', 'What trueup has to remember of it does not fit into a tag.', 'Shorten its S3 location.');
  }
  if (node.current) update(node.current, wanted, parts, steps);
  else create(node, wanted, steps);
  checkTagCount(node, steps);
  if (node.current) warnOfManager(node.current, steps);
  return steps.drafts;
}

function turn<K extends Kind>(graph: Graph, node: Node<K>, way: 'down' | 'up'): Draft[] {
  const live = node.current ?? node.predecessor;
  const steps = new Drafter(graph, node, live);
  if (live?.owner && node.wanted) node.turned = DIFFS[node.kind].turn?.(way, live, node.wanted, steps);
  return steps.drafts;
}

/** A manifest that is being destroyed counts as well as the tags, which may not have been applied yet. */
function settingsOf(graph: Graph, node: Node, live: Resource) {
  const notes = notesOf(live.tags);
  const lifecycle = graph.memo(lifecyclesByAddress).get(node.address);
  return {
    isProtected: Boolean(notes.protect || lifecycle?.protect),
    isRetained: !node.declared && (notes.onRemove === 'retain' || lifecycle?.onRemove === 'retain'),
  };
}

export const isReleased = (graph: Graph, node: Node): boolean =>
  node.candidates.every((live) => settingsOf(graph, node, live).isRetained);

function retire<K extends Kind>(graph: Graph, node: Node<K>, live: Resource<K>): Draft[] {
  const steps = new Drafter(graph, node, live);
  const { isProtected, isRetained } = settingsOf(graph, node, live);
  const { release, delete: remove, leftBehind } = DIFFS[node.kind];
  if (isRetained && !live.isGoing) {
    if (release) release(live, steps);
    else retagOf(node.kind)?.remove(steps, Object.keys(live.tags).filter(isOwnerTag).sort());
    return steps.drafts;
  }

  // A leftover is not what was meant to be protected.
  if (isProtected && !isLeftover(live, node) && !live.isGoing) {
    const fate = node.declared
      ? `replace it${node.forcedBy.length > 0 ? ` for its ${node.forcedBy.join(' and ')}` : ''}`
      : 'delete it';
    const fix = 'To go ahead, first apply it unchanged but for "lifecycle.protect: false".';
    steps.refuse('/spec/lifecycle/protect', `${live.id} is protected, and this plan would ${fate}.`, fix);
  }
  remove(live, steps);
  const last = steps.drafts.at(-1);
  if (last) {
    const released = new Set(steps.drafts.flatMap(({ releases = [] }) => releases));
    last.releases = [...(last.releases ?? []), ...live.holds.filter((id) => !released.has(id))];
    last.frees = [...(last.frees ?? []), live.id];
    last.readies = [...(last.readies ?? []), goneOf(live)];
  }
  // A wait may be dropped from the plan, so a call has to show what is lost.
  const lastCall = live === node.predecessor && steps.drafts.findLast(isCall);
  if (lastCall) {
    dropExtras(live, lastCall, steps);
    const lost = [...describeUninheritedTags(live.tags), ...(leftBehind?.(live, steps) ?? [])];
    lastCall.drops = [...(lastCall.drops ?? []), ...lost];
  }
  warnOfManager(live, steps);
  return steps.drafts;
}

export function draftSteps(graph: Graph): Draft[] {
  const way = graph.options.turn;
  if (way) return graph.nodes.flatMap((node) => turn(graph, node, way));
  return graph.nodes.flatMap((node) => [
    ...(isDeclared(node) && node.wanted ? keep(graph, node, node.wanted) : []),
    ...retireesOf(node).flatMap((live) => retire(graph, node, live)),
  ]);
}
