import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { hasRepeats, type Tags, toPairs } from '../data.js';
import { badValue, refuse } from '../errors.js';
import { compileFilters } from '../filters.js';
import { isReservedKey, mergeTags, type TagRules } from '../tag-rules.js';
import { LISTING, pageOf } from './listing.js';
import { ALL_KINDS, all, find, KINDS, type Kind, kindOfId } from './resources.js';
import type { Resource } from './state.js';

const RULES: TagRules = {
  invalidCode: 'InvalidParameterValue',
  repeatedCode: 'InvalidParameterValue',
  tooManyCode: 'TagLimitExceeded',
};

/** The tags that a create call gives to one of the resource types that it makes. */
export function tagsByType(specifications: Ec2.TagSpecification[] = [], types: string[]): (type: string) => Tags {
  if (hasRepeats(specifications.map(({ ResourceType }) => ResourceType))) {
    badValue('The same resource type may not be specified more than once in tag specifications');
  }
  const tagged = new Map<string, Tags>();
  for (const { ResourceType, Tags } of specifications) {
    if (!ResourceType || !types.includes(ResourceType)) {
      badValue(`'${ResourceType}' is not a valid taggable resource type for this operation.`);
    }
    if (!Tags?.length) badValue('Tag specification must have at least one tag');
    tagged.set(ResourceType, mergeTags(RULES, {}, Tags));
  }
  return (type) => ({ ...tagged.get(type) });
}

export function tagsOnCreate(kind: Kind, input: { TagSpecifications?: Ec2.TagSpecification[] }): Tags {
  const { type } = KINDS[kind];
  return tagsByType(input.TagSpecifications, [type])(type);
}

export function checkKeysFitMetadata(tags: Tags, options: Ec2.InstanceMetadataOptionsRequest): void {
  const unfit =
    options.InstanceMetadataTags === 'enabled' &&
    Object.keys(tags).find((key) => !/^(?!(\.\.?|_index)$)[\w+=,.@:-]+$/.test(key));
  if (unfit) badValue(`'${unfit}' is not a valid tag key for instance metadata.`);
}

function findTaggable(cloud: Cloud, ids: string[]): Resource[] {
  if (ids.length > 1000) badValue('At most 1000 resources can be tagged in one call.');
  return ids.map((id) => find(cloud, kindOfId(id) ?? refuse('InvalidID', `The ID '${id}' is not valid`), id));
}

export const tagActions = {
  CreateTags: action(['Resources!', 'Tags!'], (cloud, input) => {
    const updates = findTaggable(cloud, input.Resources).map((resource) => {
      const tags = mergeTags(RULES, resource.tags, input.Tags);
      checkKeysFitMetadata(tags, cloud.state.instances[resource.id]?.metadataOptions ?? {});
      return { resource, tags };
    });
    for (const { resource, tags } of updates) resource.tags = tags;
  }),

  DeleteTags: action(['Resources!', 'Tags'], (cloud, { Resources, Tags = [] }) => {
    if (Tags.some(({ Key }) => Key && isReservedKey(Key))) {
      badValue("Tag keys starting with 'aws:' are reserved for internal use");
    }
    const isRemoved = ([key, value]: [string, string]) =>
      Tags.length === 0 ? !isReservedKey(key) : Tags.some((tag) => tag.Key === key && (tag.Value ?? value) === value);
    for (const resource of findTaggable(cloud, Resources)) {
      resource.tags = Object.fromEntries(Object.entries(resource.tags).filter((tag) => !isRemoved(tag)));
    }
  }),

  DescribeTags: action(LISTING, (cloud, input): Ec2.DescribeTagsResult => {
    const passes = compileFilters<Required<Ec2.TagDescription>>(
      input.Filters,
      {
        key: (tag) => tag.Key,
        value: (tag) => tag.Value,
        'resource-id': (tag) => tag.ResourceId,
        'resource-type': (tag) => tag.ResourceType,
      },
      { tagsOf: (tag) => ({ [tag.Key]: tag.Value }) },
    );
    const tags = ALL_KINDS.flatMap((kind) =>
      all(cloud, kind)
        .filter(({ id }) => cloud.sees(id))
        .flatMap(({ id, tags }) =>
          toPairs(tags).map((tag) => ({ ...tag, ResourceId: id, ResourceType: KINDS[kind].type })),
        ),
    );
    const page = pageOf(cloud, tags.filter(passes), (tag) => `${tag.ResourceId} ${tag.Key}`, input);
    return { Tags: page.items, NextToken: page.token };
  }),
} satisfies Actions<Ec2.EC2>;
