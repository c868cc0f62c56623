/** A pool's tags, each of which also says whether its members get it. */
import { type Tags, toAwsTags } from '../../../model/tags.js';
import { ownTags } from '../../contract/ownership.js';
import { userTagsOf } from '../../contract/tags.js';
import { changedEntries } from '../../sets/diff-set.js';
import { type Pool, poolNameIn, type Steps } from './pool.js';

/** The user's tags reach the members, unless someone has turned that off. trueup's own never do. */
export const tagInput = (tags: Tags, ResourceId: string, pool: Pool | undefined) =>
  toAwsTags(tags).map((tag) => ({
    ...tag,
    ResourceId,
    ResourceType: 'auto-scaling-group',
    PropagateAtLaunch:
      !/^(trueup:|cluster\.turndown\.)/.test(tag.Key) && !pool?.facts.extras?.unpropagatedTags?.includes(tag.Key),
  }));

export const poolTags = ownTags({
  set(tags, steps) {
    const Tags = tagInput(tags, poolNameIn(steps), steps.withId('AutoScalingGroup', steps.id)?.live);
    return steps.call('set tags', 'autoscaling:CreateOrUpdateTags', { Tags });
  },
  remove(keys, steps) {
    const Tags = keys.map((Key) => ({ Key, ResourceId: poolNameIn(steps), ResourceType: 'auto-scaling-group' }));
    return steps.call('remove tags', 'autoscaling:DeleteTags', { Tags });
  },
});

/** A new pool's `Name` is its name in AWS, unless its manifest or someone else has chosen another. */
export function nameTag({ tags, awsName, node: { predecessor, declared } }: Steps): Tags {
  const isFormerName = tags.Name === predecessor?.awsName && !declared?.spec.tags?.Name;
  return { Name: isFormerName ? awsName : (tags.Name ?? awsName) };
}

/** AWS gives a pool's tags to a member only at its launch. */
export function warnOfNewTags(steps: Steps): void {
  const { live, tags } = steps;
  if (live?.facts.members.length && Object.keys(changedEntries(live.tags, userTagsOf(tags))).length > 0)
    steps.warn('The new tags reach the members that are launched from now on.');
}
