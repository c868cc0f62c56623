import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, type Given, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { hasRepeats, rowsOf, type Tags, toPairs, without } from '../data.js';
import { badCombination, badValue, refuse, unsupported } from '../errors.js';
import { LISTING, list } from './listing.js';
import { fromIpPermission, fromRuleRequest, identityOf, peerKind } from './permissions.js';
import { checkListExists, quotaUse } from './prefix-list-references.js';
import { find, insert, notFound } from './resources.js';
import type { Permission, SecurityGroup, SecurityGroupRule } from './state.js';
import { tagsOnCreate } from './tags.js';

export const EVERYTHING = { protocol: '-1', fromPort: -1, toPort: -1 };
export const RULE_QUOTA = 60;

export function addRule(cloud: Cloud, group: SecurityGroup, egress: boolean, permission: Permission, tags: Tags = {}) {
  const rule = insert(cloud, 'securityGroupRules', { ...permission, groupId: group.id, egress, tags: { ...tags } });
  group.ruleIds.push(rule.id);
  return rule;
}

export function rulesOf(cloud: Cloud, group: SecurityGroup, egress: boolean): SecurityGroupRule[] {
  return rowsOf(cloud.state.securityGroupRules, group.ruleIds).filter((rule) => rule.egress === egress);
}

function render(cloud: Cloud, rule: SecurityGroupRule): Ec2.SecurityGroupRule {
  const source = {
    ipv4: { CidrIpv4: rule.peer },
    ipv6: { CidrIpv6: rule.peer },
    prefixList: { PrefixListId: rule.peer },
    group: { ReferencedGroupInfo: { GroupId: rule.peer, UserId: cloud.state.account } },
  };
  return {
    SecurityGroupRuleId: rule.id,
    SecurityGroupRuleArn: cloud.arn('ec2', `security-group-rule/${rule.id}`),
    GroupId: rule.groupId,
    GroupOwnerId: cloud.state.account,
    IsEgress: rule.egress,
    IpProtocol: rule.protocol,
    FromPort: rule.fromPort,
    ToPort: rule.toPort,
    ...source[peerKind(rule.peer)],
    Description: rule.description,
    Tags: toPairs(rule.tags),
  };
}

function readPermissions(permissions: Ec2.IpPermission[] = []): Permission[] {
  const rules = permissions.flatMap(fromIpPermission);
  if (rules.length === 0) refuse('MissingParameter', 'The request must contain a permission with a source');
  if (hasRepeats(rules.map(identityOf))) {
    badValue('The same permission must not appear multiple times');
  }
  return rules;
}

function checkCanJoin(cloud: Cloud, group: SecurityGroup, existing: Permission[], added: Permission[]): void {
  const taken = new Set(existing.map(identityOf));
  for (const rule of added) {
    if (peerKind(rule.peer) === 'group' && find(cloud, 'securityGroups', rule.peer).vpcId !== group.vpcId) {
      refuse('InvalidGroup.NotFound', 'You have specified two resources that belong to different networks.');
    }
    checkListExists(cloud, rule.peer);
    if (taken.has(identityOf(rule))) {
      refuse('InvalidPermission.Duplicate', `the specified rule "${identityOf(rule)}" already exists`);
    }
  }
  const peers = [...existing, ...added].map(({ peer }) => peer);
  if (quotaUse(cloud.state, peers) > RULE_QUOTA) {
    refuse('RulesPerSecurityGroupLimitExceeded', 'The maximum number of rules per security group has been reached.');
  }
}

function findRule(cloud: Cloud, group: SecurityGroup, id: string, egress?: boolean): SecurityGroupRule {
  const rule = find(cloud, 'securityGroupRules', id);
  if (rule.groupId !== group.id || rule.egress !== (egress ?? rule.egress)) {
    notFound('securityGroupRules', id);
  }
  return rule;
}

function findMatch(cloud: Cloud, group: SecurityGroup, egress: boolean, permission: Permission): SecurityGroupRule {
  return (
    rulesOf(cloud, group, egress).find((rule) => identityOf(rule) === identityOf(permission)) ??
    refuse('InvalidPermission.NotFound', 'The specified rule does not exist in this security group.')
  );
}

const authorize = (egress: boolean) =>
  action(
    ['GroupId!', 'IpPermissions!', 'TagSpecifications'],
    (cloud, input: Given<Ec2.AuthorizeSecurityGroupEgressRequest>) => {
      const group = find(cloud, 'securityGroups', input.GroupId);
      const added = readPermissions(input.IpPermissions);
      const tags = tagsOnCreate('securityGroupRules', input);
      checkCanJoin(cloud, group, rulesOf(cloud, group, egress), added);
      const rules = added.map((permission) => addRule(cloud, group, egress, permission, tags));
      return { Return: true, SecurityGroupRules: rules.map((rule) => render(cloud, rule)) };
    },
  );

const revoke = (egress: boolean) =>
  action(
    ['GroupId!', 'IpPermissions', 'SecurityGroupRuleIds'],
    (cloud, { GroupId, IpPermissions, SecurityGroupRuleIds }: Given<Ec2.RevokeSecurityGroupEgressRequest>) => {
      const group = find(cloud, 'securityGroups', GroupId);
      if (IpPermissions?.length && SecurityGroupRuleIds?.length) {
        badCombination('Specify either rule ids or permissions, not both.');
      }
      const ids = SecurityGroupRuleIds?.length
        ? SecurityGroupRuleIds.map((id) => findRule(cloud, group, id, egress).id)
        : readPermissions(IpPermissions).map((permission) => findMatch(cloud, group, egress, permission).id);
      group.ruleIds = without(group.ruleIds, ...ids);
      for (const id of ids) delete cloud.state.securityGroupRules[id];
      return { Return: true };
    },
  );

/** A permission with no description removes the rule's. */
const reword = (egress: boolean) =>
  action(['GroupId!', 'IpPermissions!'], (cloud, input: Ec2.UpdateSecurityGroupRuleDescriptionsEgressRequest) => {
    const group = find(cloud, 'securityGroups', need(input.GroupId, 'GroupId'));
    const updates = readPermissions(input.IpPermissions).map((permission) => ({
      rule: findMatch(cloud, group, egress, permission),
      description: permission.description,
    }));
    for (const { rule, description } of updates) rule.description = description;
    return { Return: true };
  });

export const ruleActions = {
  AuthorizeSecurityGroupIngress: authorize(false),
  AuthorizeSecurityGroupEgress: authorize(true),
  RevokeSecurityGroupIngress: revoke(false),
  RevokeSecurityGroupEgress: revoke(true),
  UpdateSecurityGroupRuleDescriptionsIngress: reword(false),
  UpdateSecurityGroupRuleDescriptionsEgress: reword(true),

  ModifySecurityGroupRules: action(['GroupId!', 'SecurityGroupRules!'], (cloud, input) => {
    const group = find(cloud, 'securityGroups', input.GroupId);
    const updates = input.SecurityGroupRules.map((update) => {
      const rule = findRule(cloud, group, need(update.SecurityGroupRuleId, 'SecurityGroupRuleId'));
      const permission = fromRuleRequest(need(update.SecurityGroupRule, 'SecurityGroupRule'));
      if (peerKind(permission.peer) !== peerKind(rule.peer)) {
        badValue(`The type of source of rule ${rule.id} cannot be changed.`);
      }
      checkCanJoin(cloud, group, without(rulesOf(cloud, group, rule.egress), rule), [permission]);
      return { rule, permission };
    });
    for (const { rule, permission } of updates) Object.assign(rule, permission);
    return { Return: true };
  }),

  DescribeSecurityGroupRules: action([...LISTING, 'SecurityGroupRuleIds'], (cloud, input) => {
    if (input.Filters?.some(({ Name }) => Name?.startsWith('tag-'))) unsupported('tag filters but "tag:<key>" here');
    const page = list(cloud, 'securityGroupRules', input, {
      ids: input.SecurityGroupRuleIds,
      filters: { 'group-id': (rule) => rule.groupId },
    });
    return { SecurityGroupRules: page.items.map((rule) => render(cloud, rule)), NextToken: page.token };
  }),
} satisfies Actions<Ec2.EC2>;
