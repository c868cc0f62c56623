import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, action, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { lookup, store, type Tags } from '../data.js';
import { invalid } from '../errors.js';
import { compileFilters } from '../filters.js';
import { mergeTags, type TagRules } from '../tag-rules.js';
import { findGroup, groupsInScope, PAGING, pageOf } from './resources.js';
import type { Group } from './state.js';

const RULES: TagRules = {
  invalidCode: 'ValidationError',
  repeatedCode: 'ValidationError',
  tooManyCode: 'LimitExceeded',
};
const RESOURCE_TYPE = 'auto-scaling-group';

export const plainTags = (group: Group): Tags =>
  Object.fromEntries(Object.entries(group.tags).map(([key, { value }]) => [key, value]));

export function renderTags(group: Group): Scaling.TagDescription[] {
  return Object.entries(group.tags).map(([Key, { value, propagate }]) => ({
    ResourceId: group.name,
    ResourceType: RESOURCE_TYPE,
    Key,
    Value: value,
    PropagateAtLaunch: propagate,
  }));
}

export function addTags(group: Group, tags: Scaling.Tag[]): void {
  mergeTags(RULES, plainTags(group), tags);
  for (const { Key = '', Value = '', PropagateAtLaunch = true } of tags)
    store(group.tags, Key, { value: Value, propagate: PropagateAtLaunch });
}

function byGroup(cloud: Cloud, tags: Scaling.Tag[]): Map<Group, Scaling.Tag[]> {
  if (tags.length === 0) invalid('At least one tag must be specified');
  const grouped = new Map<Group, Scaling.Tag[]>();
  for (const tag of tags) {
    if (tag.ResourceType !== RESOURCE_TYPE) invalid(`The resource type of a tag must be ${RESOURCE_TYPE}`);
    const group = findGroup(cloud, { AutoScalingGroupName: need(tag.ResourceId, 'ResourceId') });
    grouped.set(group, [...(grouped.get(group) ?? []), tag]);
  }
  return grouped;
}

export const tagActions = {
  CreateOrUpdateTags: action(['Tags!'], (cloud, input) => {
    for (const tag of input.Tags) need(tag.PropagateAtLaunch, 'PropagateAtLaunch');
    for (const [group, tags] of byGroup(cloud, input.Tags)) addTags(group, tags);
  }),

  DeleteTags: action(['Tags!'], (cloud, input) => {
    for (const [group, tags] of byGroup(cloud, input.Tags)) {
      for (const { Key, Value } of tags)
        if (Key && (Value === undefined || Value === lookup(group.tags, Key)?.value)) delete group.tags[Key];
    }
  }),

  DescribeTags: action(['Filters', ...PAGING], (cloud, input) => {
    const passes = compileFilters<Scaling.TagDescription>(
      input.Filters,
      {
        [RESOURCE_TYPE]: (tag) => tag.ResourceId,
        key: (tag) => tag.Key,
        value: (tag) => tag.Value,
        'propagate-at-launch': (tag) => tag.PropagateAtLaunch,
      },
      { wildcards: false },
    );
    const tags = groupsInScope(cloud, {}).flatMap(renderTags).filter(passes);
    const page = pageOf(cloud, tags, (tag) => `${tag.ResourceId} ${tag.Key}`, input);
    return { Tags: page.items, NextToken: page.token };
  }),
} satisfies Actions<Scaling.AutoScaling>;
