import type * as Elb from '@aws-sdk/client-elastic-load-balancing';
import { type Actions, action } from '../action.js';
import { atMost20 } from '../balancers.js';
import type { Cloud } from '../cloud.js';
import { toPairs } from '../data.js';
import { invalid } from '../errors.js';
import { ELB_TAG_RULES, mergeTags } from '../tag-rules.js';
import { findClassic } from './resources.js';

function findOnly(
  cloud: Cloud,
  { LoadBalancerNames: [name, ...others], Tags }: { LoadBalancerNames: string[]; Tags: unknown[] },
) {
  if (!name || others.length > 0 || Tags.length === 0)
    invalid('Exactly one load balancer and at least one tag must be specified');
  return findClassic(cloud, name);
}

export const tagActions = {
  AddTags: action(['LoadBalancerNames!', 'Tags!'], (cloud, input) => {
    const balancer = findOnly(cloud, input);
    balancer.tags = mergeTags(ELB_TAG_RULES, balancer.tags, input.Tags);
  }),

  RemoveTags: action(['LoadBalancerNames!', 'Tags!'], (cloud, input) => {
    const { tags } = findOnly(cloud, input);
    for (const { Key } of input.Tags) if (Key) delete tags[Key];
  }),

  DescribeTags: action(['LoadBalancerNames!'], (cloud, { LoadBalancerNames: names }) => {
    if (names.length === 0) invalid('At least one load balancer must be specified');
    return {
      TagDescriptions: atMost20(names).map((name) => ({
        LoadBalancerName: name,
        Tags: toPairs(findClassic(cloud, name).tags),
      })),
    };
  }),
} satisfies Actions<Elb.ElasticLoadBalancing>;
