/** The ways in which a kind can mark a resource as the stack's. */

import type { Kind } from '../../model/address.js';
import type { Id } from '../../model/id.js';
import { isOwnerTag } from '../../model/ownership.js';
import { previousKeys } from '../../model/previous.js';
import type { Resource } from '../../model/snapshot.js';
import { type Tags, toAwsTags } from '../../model/tags.js';
import { diffTags } from '../sets/tags.js';
import { type Draft, relate } from './draft.js';
import type { Drafter } from './drafter.js';

export interface Ownership<K extends Kind = Kind> {
  /** Brings the resource from one set of tags to another. Returns the last step, if it takes any. */
  mark(existing: Tags, wanted: Tags, steps: Drafter<K>): Draft | undefined;
  /** Leaves the resource in AWS, and no longer the stack's. */
  release(live: Resource<K>, steps: Drafter<K>): Draft | undefined;
}

export interface TagCalls {
  set(tags: Tags, steps: Drafter): Draft;
  remove(keys: string[], steps: Drafter): Draft;
}

/** The resource carries the owner tags itself. */
export const ownTags = (calls: TagCalls): Ownership & TagCalls => ({
  ...calls,
  // Removal comes first: until then, the tag that lists trueup's keys still tells a later run what to remove.
  mark(existing, wanted, steps) {
    const { set, removed } = diffTags(existing, wanted);
    const removal = removed.length > 0 ? calls.remove(removed, steps) : undefined;
    return Object.keys(set).length > 0 ? relate(calls.set(set, steps), { after: [removal] }) : removal;
  },
  release: ({ tags }, steps) =>
    calls.remove([...Object.keys(tags).filter(isOwnerTag), ...previousKeys(tags)].sort(), steps),
});

export const ec2Tags = ownTags({
  set: (tags, steps) => steps.call('set tags', 'ec2:CreateTags', { Resources: [steps.id], Tags: toAwsTags(tags) }),
  remove: (keys, steps) =>
    steps.call('remove tags', 'ec2:DeleteTags', { Resources: [steps.id], Tags: keys.map((Key) => ({ Key })) }),
});

/** For a resource, or with `part` for one of the things in AWS that it consists of. */
export function elbv2TagsOn(part?: { arn: Id; name: string }): Ownership & TagCalls {
  const where = part ? ` of ${part.name}` : '';
  const arnsIn = (steps: Drafter) => [part?.arn ?? steps.id];
  return ownTags({
    set: (tags, steps) =>
      steps.call(`set tags${where}`, 'elbv2:AddTags', { ResourceArns: arnsIn(steps), Tags: toAwsTags(tags) }),
    remove: (TagKeys, steps) =>
      steps.call(`remove tags${where}`, 'elbv2:RemoveTags', { ResourceArns: arnsIn(steps), TagKeys }),
  });
}

export const elbv2Tags = elbv2TagsOn();

/**
 * The resource has no tags, and the kind's own steps write its owner: in the tags of what it is part of, or in a marker
 * that goes in the same call as the resource.
 */
export const marksItself = <K extends Kind>(forget: (live: Resource<K>, steps: Drafter<K>) => void): Ownership<K> => ({
  mark: () => undefined,
  release(live, steps) {
    forget(live, steps);
    return steps.drafts.at(-1);
  },
});
