/** Keeps the stack's note of its optional services: each is noted before the first write there, and until the last is done. */
import { addressOf, type Kind } from '../../model/address.js';
import { sortedSet, without } from '../../model/collections.js';
import { MODELS } from '../../model/kinds/index.js';
import { STACK_TAG } from '../../model/ownership.js';
import { placeholder } from '../../model/placeholder.js';
import type { Change } from '../../model/plan.js';
import { noteName, placeIn, useTags } from '../../model/services.js';
import type { ServiceNote } from '../../model/snapshot.js';
import { toAwsTags } from '../../model/tags.js';
import { type Draft, isCall, relate } from '../contract/draft.js';
import { type Graph, isDeclared, type Node } from '../contract/graph.js';
import { tagSpecifications } from '../contract/tags.js';
import { diffSet } from '../sets/diff-set.js';

type Work = Pick<Draft, 'summary' | 'work' | 'produces'>;

/** AWS allows 50 tags, and one names the stack. */
const MOST_ENTRIES = 49;

function entriesFor<K extends Kind>({ kind, id, wanted }: Node<K>, stack: string, region: string): string[] {
  const { optionalService, place } = MODELS[kind];
  if (!optionalService) return [];
  const where = wanted && place?.(wanted, { id, stack, region });
  return where ? [optionalService, placeIn(optionalService, where)] : [optionalService];
}

const serviceOf = (entry: string) => entry.split(':', 1)[0];

/**
 * Of a note's entries that the part which is read does not want, those that stay. One goes only once all that might
 * want it has been read, since what a note no longer leads to is never found again.
 */
function keptForUnread(graph: Graph, entries: string[]): string[] {
  const { part, nodes, desired, inquiry } = graph;
  if (!part || entries.length === 0) return [];
  const left = nodes.flatMap((node) =>
    node.candidates.flatMap(({ id, fields }) =>
      entriesFor({ ...node, id, wanted: fields }, desired.stack.name, inquiry.snapshot.region),
    ),
  );
  for (const entry of entries) {
    const isInService = ({ kind }: { kind: Kind }) => MODELS[kind].optionalService === serviceOf(entry);
    const users = part.unread.filter(isInService);
    if (users.length === 0) inquiry.refuse({ cause: `Only the whole stack shows whether ${entry} is still used.` });
    // Most stacks have one place in a service, so the first user usually settles it.
    else if (entry !== serviceOf(entry) && left.includes(entry))
      graph.need(nodes.filter(isDeclared).some(isInService) ? users : users.slice(0, 1));
  }
  return entries;
}

function compareServices(graph: Graph) {
  const { desired, inquiry, nodes } = graph;
  const { name } = desired.stack;
  const notes = inquiry.ask('services', name) ?? [];
  const note = notes.find((one) => one.stack === name);
  const noted = note?.services ?? [];
  const used = nodes.filter(isDeclared).flatMap((node) => entriesFor(node, name, inquiry.snapshot.region));
  const wanted = sortedSet([...used, ...keptForUnread(graph, without(noted, used))]);
  return { address: addressOf('Stack', name), notes, note, wanted, ...diffSet(noted, wanted) };
}

function add(services: string[], stack: string, note: ServiceNote | undefined): Work {
  const summary = `note that it uses ${services.join(', ')}`;
  const tags = useTags(services);
  if (note)
    return { summary, work: { call: 'ec2:CreateTags', input: { Resources: [note.id], Tags: toAwsTags(tags) } } };
  const input = {
    LaunchTemplateName: noteName(stack),
    // AWS wants one setting.
    LaunchTemplateData: { Monitoring: { Enabled: false } },
    TagSpecifications: tagSpecifications({ [STACK_TAG]: stack, ...tags }, 'launch-template'),
  };
  return {
    summary,
    work: { call: 'ec2:CreateLaunchTemplate', input },
    produces: placeholder(addressOf('Stack', stack)),
  };
}

function remove(services: string[], { id }: ServiceNote): Work {
  const Tags = Object.keys(useTags(services)).map((Key) => ({ Key }));
  const summary = `note that it no longer uses ${services.join(', ')}`;
  return { summary, work: { call: 'ec2:DeleteTags', input: { Resources: [id], Tags } } };
}

const deleteNote = ({ id, stack }: ServiceNote): Work => ({
  summary: `delete the note ${noteName(stack)}`,
  work: { call: 'ec2:DeleteLaunchTemplate', input: { LaunchTemplateId: id } },
});

export function noteServices(graph: Graph, drafts: Draft[]): Draft[] {
  if (graph.options.turn) return [];
  const { address, notes, note, wanted, added, removed } = compareServices(graph);
  if (wanted.length + removed.length > MOST_ENTRIES) {
    const cause = `Its note in AWS can name ${MOST_ENTRIES} services, hosted zones and the like, the old and the new together.`;
    graph.inquiry.refuse({ address, cause, fix: 'Split the stack.' });
  }
  if (graph.part && notes.some((one) => one !== note))
    graph.inquiry.refuse({ cause: 'Only the whole stack shows whether its former note can go.' });
  const toDraft = (work: Work): Draft => ({ address, subject: placeholder(address), ...work });
  const optional = drafts.filter((draft) => {
    const node = graph.at(draft.address);
    return node && MODELS[node.kind].optionalService;
  });

  const first = added.length > 0 ? [toDraft(add(added, graph.desired.stack.name, note))] : [];
  for (const call of optional.filter(isCall)) relate(call, { after: first });
  const last = notes.flatMap((one) => {
    if (one !== note || wanted.length === 0) return [deleteNote(one)];
    return removed.length > 0 ? [remove(removed, one)] : [];
  });
  return [...first, ...last.map((work) => relate(toDraft(work), { after: [...first, ...optional] }))];
}

export function describeServices(graph: Graph, drafts: Draft[]): Change[] {
  const { address, note, wanted } = compareServices(graph);
  if (!drafts.some((draft) => draft.address === address)) return [];
  const fields = [{ name: 'optional services', before: note?.services, after: wanted.length > 0 ? wanted : undefined }];
  return [{ address, action: 'update', fields, hazards: [], reasons: {} }];
}
