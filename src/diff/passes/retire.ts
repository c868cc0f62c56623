/** Drafts the end of a candidate that does not stay: it is deleted, or released where it is to be retained. */
import type { Kind } from '../../model/address.js';
import { differs } from '../../model/json.js';
import { describeManagement } from '../../model/managers.js';
import { asLeftover, generationOf, isLeftover, notesOf, tagsSetByTrueup } from '../../model/ownership.js';
import type { Resource } from '../../model/snapshot.js';
import { type Draft, isCall, relate } from '../contract/draft.js';
import type { Drafter } from '../contract/drafter.js';
import type { Graph, Node } from '../contract/graph.js';
import { defineState } from '../contract/keys.js';
import type { KindDiff } from '../contract/kind.js';
import { describeUninheritedTags, othersTagsOf } from '../contract/tags.js';
import { dropExtras } from './extras.js';

export const markedAsLeftover = defineState('is marked as a leftover');

/** A duplicate that a lost reply left, or a successor that was abandoned. */
const isSurplus = ({ tags }: Resource, { current }: Node) =>
  isLeftover(tags) || (current !== undefined && generationOf(tags) >= generationOf(current.tags));

const lifecyclesByAddress = ({ desired }: Graph) =>
  new Map(desired.resources.map(({ address, spec }) => [address, spec.lifecycle]));

/** A manifest that is being destroyed counts as well as the tags, which may not have been applied yet. */
function safeguardsOf(graph: Graph, node: Node, live: Resource) {
  const notes = notesOf(live.tags);
  const lifecycle = graph.index(lifecyclesByAddress).get(node.address);
  return {
    isProtected: Boolean(notes.protect || lifecycle?.protect),
    isRetained: !node.declared && (notes.onRemove === 'retain' || lifecycle?.onRemove === 'retain'),
  };
}

export const isReleased = (graph: Graph, node: Node): boolean =>
  node.candidates.every((live) => safeguardsOf(graph, node, live).isRetained);

export function warnOfManager(live: Resource, steps: Drafter): void {
  const management = steps.drafts.some(isCall) && describeManagement(othersTagsOf(live.tags));
  if (management) steps.warn(`${management}, and may undo this change. Remove ${live.id} from that tool first.`);
}

function refuseProtected({ id }: Resource, steps: Drafter): void {
  const { declared, forcedBy } = steps.node;
  const fate = declared ? `replace it${forcedBy.length > 0 ? ` for its ${forcedBy.join(' and ')}` : ''}` : 'delete it';
  const fix = 'To go ahead, first apply it unchanged but for "lifecycle.protect: false".';
  steps.refuse('/spec/lifecycle/protect', `${id} is protected, and this plan would ${fate}.`, fix);
}

/**
 * Once the current resource is renamed, a surplus one under the former name would pass for a resource of its own. So it
 * is first marked as a leftover, in case the run ends before it is deleted.
 */
function markBeforeRename<K extends Kind>(kind: KindDiff<K>, live: Resource<K>, steps: Drafter<K>): Draft | undefined {
  const { node, graph } = steps;
  const owner = node.current?.owner;
  const isRenamed = owner && differs(owner, { stack: graph.desired.stack.name, address: node.address });
  if (!isRenamed || live.isGoing || !isSurplus(live, node)) return undefined;
  const marked = kind.ownership.mark(live.tags, asLeftover(tagsSetByTrueup(live.tags)), steps);
  return marked && relate(marked, { readies: [markedAsLeftover(live.id)] });
}

export function retire<K extends Kind>(kind: KindDiff<K>, live: Resource<K>, steps: Drafter<K>): Drafter<K> {
  const { node, graph, drafts } = steps;
  const { isProtected, isRetained } = safeguardsOf(graph, node, live);
  if (isRetained && !live.isGoing) {
    kind.ownership.release(live, steps);
    return steps;
  }

  // A surplus resource is not the one that was meant to be protected.
  if (isProtected && !isSurplus(live, node) && !live.isGoing) refuseProtected(live, steps);
  const marked = markBeforeRename(kind, live, steps);
  kind.delete(live, steps);
  for (const draft of drafts) if (draft !== marked) relate(draft, { after: [marked] });

  const released = new Set(drafts.flatMap(({ releases = [] }) => releases));
  const last = drafts.at(-1);
  if (last) relate(last, { releases: live.holds.filter((id) => !released.has(id)), frees: [live.id] });
  // A wait may be dropped from the plan, so a call has to show what is lost.
  const lastCall = live === node.predecessor && drafts.findLast(isCall);
  if (lastCall && node.wanted) {
    dropExtras(live, lastCall, steps);
    const leftBehind = kind.leftBehind?.(live, node.wanted, steps) ?? [];
    relate(lastCall, { drops: [...describeUninheritedTags(live.tags), ...leftBehind] });
  }
  warnOfManager(live, steps);
  return steps;
}
