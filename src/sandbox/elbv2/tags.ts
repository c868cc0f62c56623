import type * as Elb from '@aws-sdk/client-elastic-load-balancing-v2';
import { type Actions, action } from '../action.js';
import { atMost20 } from '../balancers.js';
import type { Cloud } from '../cloud.js';
import { type Tags, toPairs } from '../data.js';
import { invalid } from '../errors.js';
import { ELB_TAG_RULES, mergeTags, readElbTags } from '../tag-rules.js';
import { findBalancer, findListener, findRule, findTargetGroup } from './resources.js';

function findTaggable(cloud: Cloud, arns: string[]): { arn: string; tags: Tags }[] {
  if (arns.length === 0) invalid('At least one resource ARN must be specified');
  return atMost20(arns).map((arn) => {
    if (arn.includes(':targetgroup/')) return findTargetGroup(cloud, arn);
    if (arn.includes(':listener/')) return findListener(cloud, arn).listener;
    return arn.includes(':listener-rule/') ? findRule(cloud, arn).rule : findBalancer(cloud, arn);
  });
}

export const tagActions = {
  AddTags: action(['ResourceArns!', 'Tags!'], (cloud, input) => {
    const added = toPairs(readElbTags(input));
    const updates = findTaggable(cloud, input.ResourceArns).map((resource) => ({
      resource,
      tags: mergeTags(ELB_TAG_RULES, resource.tags, added),
    }));
    for (const { resource, tags } of updates) resource.tags = tags;
  }),

  RemoveTags: action(['ResourceArns!', 'TagKeys!'], (cloud, input) => {
    if (input.TagKeys.length === 0) invalid('At least one tag key must be specified');
    for (const { tags } of findTaggable(cloud, input.ResourceArns)) for (const key of input.TagKeys) delete tags[key];
  }),

  DescribeTags: action(['ResourceArns!'], (cloud, input) => ({
    TagDescriptions: findTaggable(cloud, input.ResourceArns).map(({ arn, tags }) => ({
      ResourceArn: arn,
      Tags: toPairs(tags),
    })),
  })),
} satisfies Actions<Elb.ElasticLoadBalancingV2>;
