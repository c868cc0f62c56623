import type { GroupIdentifier, SecurityGroupRule } from '@aws-sdk/client-ec2';
import type { Listed, listSecurityGroupRules } from '../../../aws/listings.js';
import type { Having, Reply } from '../../../aws/replies.js';
import { canonicalCidr } from '../../../model/cidr.js';
import { sortBy, sortedSet } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { type Direction, type LiveRule, type Rule, ruleKey, trafficOf } from '../../../model/kinds/security/rules.js';
import { claimsOf } from '../../../model/ownership.js';
import { fromAwsTags } from '../../../model/tags.js';

export function toRule(rule: Having<SecurityGroupRule, 'IpProtocol'>): Rule {
  const range = rule.CidrIpv4 ?? rule.CidrIpv6;
  return {
    ...trafficOf(rule.IpProtocol, rule.FromPort, rule.ToPort),
    peer: range ? canonicalCidr(range) : (rule.PrefixListId ?? rule.ReferencedGroupInfo?.GroupId ?? 'another peer'),
    description: rule.Description ?? '',
  };
}

export const groupIdsIn = (groups: Reply<GroupIdentifier>[]): Id[] =>
  sortedSet(groups.flatMap(({ GroupId }) => GroupId ?? []));

export const toLiveRule = (rule: Listed<typeof listSecurityGroupRules>): LiveRule => ({
  id: rule.SecurityGroupRuleId,
  direction: rule.IsEgress ? 'egress' : 'ingress',
  ...toRule(rule),
  claims: claimsOf(fromAwsTags(rule.Tags)),
});

export function byDirection(rules: LiveRule[]): Record<Direction, Rule[]> {
  const going = (way: Direction) =>
    sortBy(rules, ruleKey).flatMap(({ id, direction, claims, ...rule }) => (direction === way ? [rule] : []));
  return { ingress: going('ingress'), egress: going('egress') };
}
