import type { ResourceType, TagSpecification } from '@aws-sdk/client-ec2';
import { filterKeys } from '../../model/collections.js';
import type { Declared } from '../../model/desired.js';
import { taggingServiceOf } from '../../model/kinds/index.js';
import { isManagerTag } from '../../model/managers.js';
import { generationOf, isOwnerTag, managedTags, type Notes, tagsSetByTrueup } from '../../model/ownership.js';
import { type Tags, toAwsTags } from '../../model/tags.js';
import type { DeclaredNode, Graph } from './graph.js';

/** Of a live resource's tags, those that its manifest gave it. */
export const userTagsOf = (tags: Tags): Tags => filterKeys(tagsSetByTrueup(tags), (key) => !isOwnerTag(key));

export function wantedUserTags({ declared: { spec }, current, predecessor }: DeclaredNode): Tags {
  const found = spec.lifecycle.ignore.includes('tags') && (current ?? predecessor);
  return found ? userTagsOf(found.tags) : (spec.tags ?? {});
}

export function nextGeneration({ current, candidates }: DeclaredNode): number {
  return current ? generationOf(current.tags) : Math.max(-1, ...candidates.map(({ tags }) => generationOf(tags))) + 1;
}

/** The tags that trueup keeps on a node's resource. */
export function wantedTags(graph: Graph, node: DeclaredNode, notes: Notes = {}): Tags {
  const { protect, onRemove } = node.declared.spec.lifecycle;
  const owner = { stack: graph.desired.stack.name, address: node.address };
  const generation = nextGeneration(node);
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

export const nameTag = (stack: string, { kind, name }: Declared): Tags =>
  taggingServiceOf(kind) === 'ec2' ? { Name: `${stack}-${name}` } : {};

/** Tags that are given once, and are then anyone's to change: the `Name` that the console shows, and inherited ones. */
export function initialTags(graph: Graph, { declared, predecessor }: DeclaredNode): Tags {
  return { ...nameTag(graph.desired.stack.name, declared), ...(predecessor && inheritedTags(predecessor.tags)) };
}

/** Every tag that a lookup will see once the plan has run, but for the notes. */
export function plannedTags(graph: Graph, node: DeclaredNode): Tags {
  const live = node.current?.tags;
  const ours = live && tagsSetByTrueup(live);
  const others = ours ? filterKeys(live, (key) => !Object.hasOwn(ours, key)) : initialTags(graph, node);
  return { ...others, ...wantedTags(graph, node) };
}

export const tagSpecifications = (tags: Tags, ...types: ResourceType[]): TagSpecification[] =>
  types.map((ResourceType) => ({ ResourceType, Tags: toAwsTags(tags) }));
