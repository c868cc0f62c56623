import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { toPairs, unique } from '../data.js';
import { badValue, refuse } from '../errors.js';
import { LISTING, list } from './listing.js';
import { checkDescription, toIpPermissions } from './permissions.js';
import { all, find, insert } from './resources.js';
import { addRule, EVERYTHING, rulesOf } from './rules.js';
import type { SecurityGroup, Vpc } from './state.js';
import { tagsOnCreate } from './tags.js';

export function addSecurityGroup(
  cloud: Cloud,
  vpc: Vpc,
  fields: Pick<SecurityGroup, 'name' | 'description' | 'tags'>,
): SecurityGroup {
  const group = insert(cloud, 'securityGroups', { ...fields, vpcId: vpc.id, ruleIds: [] });
  addRule(cloud, group, true, { ...EVERYTHING, peer: '0.0.0.0/0' });
  if (vpc.ipv6Cidr) addRule(cloud, group, true, { ...EVERYTHING, peer: '::/0' });
  return group;
}

export function removeSecurityGroup(cloud: Cloud, group: SecurityGroup): void {
  for (const id of group.ruleIds) delete cloud.state.securityGroupRules[id];
  delete cloud.state.securityGroups[group.id];
}

/** The groups for an interface; with none given, the VPC's default group. */
export function groupsForInterface(cloud: Cloud, vpc: Vpc, ids: string[] | undefined): string[] {
  if (!ids?.length) return [vpc.defaultGroupId];
  for (const id of ids) {
    if (find(cloud, 'securityGroups', id).vpcId !== vpc.id) {
      refuse('InvalidParameter', `Security group ${id} and the subnet belong to different networks.`);
    }
  }
  if (unique(ids).length > 5) {
    refuse(
      'SecurityGroupsPerInterfaceLimitExceeded',
      'The maximum number of security groups per interface has been reached.',
    );
  }
  return unique(ids);
}

const visibleRules = (cloud: Cloud, group: SecurityGroup, egress: boolean) =>
  rulesOf(cloud, group, egress).filter(({ id }) => cloud.sees(id));

function render(cloud: Cloud, group: SecurityGroup): Ec2.SecurityGroup {
  return {
    GroupId: group.id,
    SecurityGroupArn: cloud.arn('ec2', `security-group/${group.id}`),
    GroupName: group.name,
    Description: group.description,
    VpcId: group.vpcId,
    OwnerId: cloud.state.account,
    IpPermissions: toIpPermissions(visibleRules(cloud, group, false), cloud.state.account),
    IpPermissionsEgress: toIpPermissions(visibleRules(cloud, group, true), cloud.state.account),
    Tags: toPairs(group.tags),
  };
}

export const securityGroupActions = {
  CreateSecurityGroup: action(['GroupName!', 'Description!', 'VpcId', 'TagSpecifications'], (cloud, input) => {
    const vpc = find(cloud, 'vpcs', input.VpcId ?? refuse('VPCIdNotSpecified', 'No default VPC for this user'));
    const { GroupName: name, Description: description } = input;
    checkDescription(name, 'security group name');
    checkDescription(description, 'security group description');
    if (name.startsWith('sg-')) badValue('Group names may not be in the format sg-*.');
    const groups = all(cloud, 'securityGroups');
    if (groups.some((other) => other.vpcId === vpc.id && other.name.toLowerCase() === name.toLowerCase())) {
      refuse('InvalidGroup.Duplicate', `The security group '${name}' already exists for VPC '${vpc.id}'`);
    }
    cloud.checkRegionalQuota(() => groups.length, 2500, 'SecurityGroupLimitExceeded');
    const group = addSecurityGroup(cloud, vpc, { name, description, tags: tagsOnCreate('securityGroups', input) });
    return { GroupId: group.id, SecurityGroupArn: render(cloud, group).SecurityGroupArn, Tags: toPairs(group.tags) };
  }),

  DescribeSecurityGroups: action([...LISTING, 'GroupIds'], (cloud, input) => {
    const peers = (egress: boolean) => (group: SecurityGroup) =>
      visibleRules(cloud, group, egress).map(({ peer }) => peer);
    const page = list(cloud, 'securityGroups', input, {
      ids: input.GroupIds,
      filters: {
        'vpc-id': (group) => group.vpcId,
        'group-name': (group) => group.name,
        description: (group) => group.description,
        'ip-permission.group-id': peers(false),
        'ip-permission.cidr': peers(false),
        'egress.ip-permission.group-id': peers(true),
        'egress.ip-permission.cidr': peers(true),
      },
    });
    return { SecurityGroups: page.items.map((group) => render(cloud, group)), NextToken: page.token };
  }),

  DeleteSecurityGroup: action(['GroupId!'], (cloud, input) => {
    const group = find(cloud, 'securityGroups', need(input.GroupId, 'GroupId'));
    if (group.name === 'default') {
      refuse('CannotDelete', `the specified group: "${group.id}" name: "default" cannot be deleted by a user`);
    }
    if (
      all(cloud, 'networkInterfaces').some(({ groupIds }) => groupIds.includes(group.id)) ||
      all(cloud, 'securityGroupRules').some((rule) => rule.peer === group.id && rule.groupId !== group.id)
    ) {
      refuse('DependencyViolation', `resource ${group.id} has a dependent object`);
    }
    removeSecurityGroup(cloud, group);
    return { Return: true, GroupId: group.id };
  }),
} satisfies Actions<Ec2.EC2>;
