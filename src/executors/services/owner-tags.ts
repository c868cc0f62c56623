/** Tells what a create call made by the owner tags that it carried. */
import type { TagSpecification } from '@aws-sdk/client-ec2';
import type { Aws } from '../../aws/aws.js';
import { equalTo } from '../../aws/filters.js';
import type { FilteredList } from '../../aws/listings.js';
import type { Id } from '../../model/id.js';
import { differs } from '../../model/json.js';
import { isOwnerTag, ownerOf } from '../../model/ownership.js';
import { type AwsTag, fromAwsTags, type Tags } from '../../model/tags.js';
import type { Outputs } from '../policy.js';

export interface Tagged {
  TagSpecifications?: TagSpecification[] | undefined;
}

/** The owner tags include the generation, so they match no predecessor. */
export const findByTags =
  <Key extends string, Item extends Record<NoInfer<Key>, Id>>(
    list: FilteredList<Item>,
    idKey: Key,
    outputsOf?: (found: Item) => Outputs,
  ) =>
  async (aws: Aws, { TagSpecifications }: Tagged) => {
    const tags = Object.entries(fromAwsTags(TagSpecifications?.[0]?.Tags)).filter(([key]) => isOwnerTag(key));
    const filters = tags.map(([key, value]) => equalTo(`tag:${key}`, [value]));
    const [found] = await list(aws, filters);
    return found && { id: found[idKey], ...outputsOf?.(found) };
  };

/** Whether a resource has another owner than the one in the tags that a call sends. */
export const ownerDiffers = (found: Tags, sent: AwsTag[] | undefined): boolean =>
  differs(ownerOf(found), ownerOf(fromAwsTags(sent)));

/** The resource that an old token returns may since have been renamed or released. */
export const hasOtherOwner = (tags: AwsTag[] | undefined, { TagSpecifications }: Tagged) =>
  tags !== undefined && tags.length > 0 && ownerDiffers(fromAwsTags(tags), TagSpecifications?.[0]?.Tags);
