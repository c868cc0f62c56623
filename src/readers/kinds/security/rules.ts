import type { SecurityGroupRule } from '@aws-sdk/client-ec2';
import { canonicalCidr } from '../../../model/cidr.js';
import { sortBy } from '../../../model/collections.js';
import {
  canonicalProtocol,
  hasPorts,
  isIcmp,
  type LiveRule,
  type Rule,
  ruleKey,
} from '../../../model/kinds/security/rules.js';
import { claimsOf } from '../../../model/ownership.js';
import { fromAwsTags } from '../../../model/tags.js';

export function toLiveRule(rule: SecurityGroupRule): LiveRule {
  const protocol = canonicalProtocol(rule.IpProtocol ?? '-1');
  const range = rule.CidrIpv4 ?? rule.CidrIpv6;
  const { FromPort = -1, ToPort = -1 } = hasPorts(protocol) || isIcmp(protocol) ? rule : {};
  return {
    id: rule.SecurityGroupRuleId ?? '',
    direction: rule.IsEgress ? 'egress' : 'ingress',
    protocol,
    fromPort: FromPort,
    toPort: ToPort,
    peer: range ? canonicalCidr(range) : (rule.PrefixListId ?? rule.ReferencedGroupInfo?.GroupId ?? ''),
    description: rule.Description ?? '',
    claims: claimsOf(fromAwsTags(rule.Tags)),
  };
}

export function byDirection(rules: LiveRule[]): { ingress: Rule[]; egress: Rule[] } {
  const going = (way: string) =>
    sortBy(rules, ruleKey).flatMap(({ id, direction, claims, ...rule }) => (direction === way ? [rule] : []));
  return { ingress: going('ingress'), egress: going('egress') };
}

export const groupsNamedIn = (rules: Rule[]): string[] =>
  rules.map(({ peer }) => peer).filter((peer) => peer.startsWith('sg-'));
