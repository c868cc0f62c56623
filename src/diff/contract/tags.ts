import type { ResourceType, TagSpecification } from '@aws-sdk/client-ec2';
import type { Kind } from '../../model/address.js';
import { filterKeys } from '../../model/collections.js';
import { MODELS } from '../../model/kinds/index.js';
import { isManagerTag } from '../../model/managers.js';
import {
  generationOf,
  isOwnerTag,
  managedTags,
  type Notes,
  type Owner,
  tagsSetByTrueup,
} from '../../model/ownership.js';
import { type Tags, toAwsTags } from '../../model/tags.js';
import { changedEntries, differs } from '../sets/diff-set.js';
import type { Draft } from './draft.js';
import type { Drafter } from './drafter.js';
import type { DeclaredNode, Graph } from './graph.js';

export interface Retag {
  set(steps: Drafter, tags: Tags): Draft;
  remove(steps: Drafter, keys: string[]): Draft;
}

const RETAGS: Record<string, Retag | undefined> = {
  ec2: {
    set: (steps, tags) => steps.call('set tags', 'ec2:CreateTags', { Resources: [steps.id], Tags: toAwsTags(tags) }),
    remove: (steps, keys) =>
      steps.call('remove tags', 'ec2:DeleteTags', { Resources: [steps.id], Tags: keys.map((Key) => ({ Key })) }),
  },
  elb: {
    set: (steps, tags) => steps.call('set tags', 'elbv2:AddTags', { ResourceArns: [steps.id], Tags: toAwsTags(tags) }),
    remove: (steps, TagKeys) => steps.call('remove tags', 'elbv2:RemoveTags', { ResourceArns: [steps.id], TagKeys }),
  },
};

export const retagFor = (kind: Kind): Retag | undefined => RETAGS[MODELS[kind].tagging];

/** Of a live resource's tags, those that its manifest gave it. */
export const userTagsOf = (tags: Tags): Tags => filterKeys(tagsSetByTrueup(tags), (key) => !isOwnerTag(key));

export function wantedUserTags({ declared: { spec }, current, predecessor }: DeclaredNode): Tags {
  const found = spec.lifecycle.ignore.includes('tags') && (current ?? predecessor);
  return found ? userTagsOf(found.tags) : (spec.tags ?? {});
}

export function nextGeneration({ current, candidates }: DeclaredNode): number {
  return current ? generationOf(current.tags) : Math.max(-1, ...candidates.map(({ tags }) => generationOf(tags))) + 1;
}

/** A double may outlive a rename, and under the former name only an earlier generation passes for the same resource. */
function isRenamedBesideDouble({ kind, current, candidates }: DeclaredNode, owner: Owner): boolean {
  if (!current?.owner || !differs(current.owner, owner) || MODELS[kind].tagging === 'record') return false;
  return candidates.some((one) => one !== current && generationOf(one.tags) === generationOf(current.tags));
}

/** The tags that trueup keeps on a node's resource. */
export function wantedTags(graph: Graph, node: DeclaredNode, notes: Notes = {}): Tags {
  const { protect, onRemove } = node.declared.spec.lifecycle;
  const owner = { stack: graph.desired.stack.name, address: node.address };
  const generation = nextGeneration(node) + Number(isRenamedBesideDouble(node, owner));
  const lifecycle: Notes = {
    protect: protect ? 'true' : undefined,
    onRemove: onRemove === 'retain' ? onRemove : undefined,
    generation: generation > 0 ? String(generation) : undefined,
  };
  return managedTags(owner, { ...notes, ...lifecycle }, wantedUserTags(node));
}

/** Of a live resource's tags, those that neither this stack nor another one set. */
export function othersTagsOf(tags: Tags): Tags {
  const ours = tagsSetByTrueup(tags);
  return filterKeys(tags, (key) => !Object.hasOwn(ours, key) && !key.startsWith('trueup:'));
}

/** Only AWS can set a tag under `aws:`, and another tool's mark would make that tool take a successor for its own. */
const isInheritable = (key: string, value: string) => !key.startsWith('aws:') && !isManagerTag(key, value);

/** Other people's tags that a successor takes over, since backups, billing and access may hang on them. */
export const inheritedTags = (tags: Tags): Tags =>
  Object.fromEntries(Object.entries(othersTagsOf(tags)).filter((tag) => isInheritable(...tag)));

export function describeUninheritedTags(tags: Tags): string[] {
  const uninherited = Object.entries(othersTagsOf(tags)).filter((tag) => !isInheritable(...tag));
  return uninherited.map((tag) => `the tag ${tag.join('=')}`);
}

/** Tags that are given once, and are then anyone's to change: the `Name` that the console shows, and inherited ones. */
export function initialTags(graph: Graph, { kind, declared, predecessor }: DeclaredNode): Tags {
  return {
    ...(MODELS[kind].tagging === 'ec2' && { Name: `${graph.desired.stack.name}-${declared.name}` }),
    ...(predecessor && inheritedTags(predecessor.tags)),
  };
}

/** Every tag that a lookup will see once the plan has run, but for the notes. */
export function plannedTags(graph: Graph, node: DeclaredNode): Tags {
  const live = node.current?.tags;
  const ours = live && tagsSetByTrueup(live);
  const others = ours ? filterKeys(live, (key) => !Object.hasOwn(ours, key)) : initialTags(graph, node);
  return { ...others, ...wantedTags(graph, node) };
}

/** Removes first: until then, the tag that lists trueup's keys still tells a later run what to remove. */
export function syncTags(steps: Drafter, retag: Retag, live: Tags, wanted: Tags): Draft | undefined {
  const dropped = Object.keys(tagsSetByTrueup(live)).filter((key) => !Object.hasOwn(wanted, key));
  const changed = changedEntries(live, wanted);
  const removal = dropped.length > 0 ? retag.remove(steps, dropped.sort()) : undefined;
  if (Object.keys(changed).length === 0) return removal;
  return Object.assign(retag.set(steps, changed), { after: [removal] });
}

export const tagSpecifications = (tags: Tags, ...types: ResourceType[]): TagSpecification[] =>
  types.map((ResourceType) => ({ ResourceType, Tags: toAwsTags(tags) }));
