import type { IpPermission } from '@aws-sdk/client-ec2';
import { listBy } from '../../../aws/filters.js';
import { listSecurityGroupRules, listSecurityGroups } from '../../../aws/listings.js';
import { groupBy, sortBy } from '../../../model/collections.js';
import { idsHeldBy, type Rule, ruleKey } from '../../../model/kinds/security/rules.js';
import { securityGroup as model } from '../../../model/kinds/security/security-group.js';
import { readSettings } from '../../../model/setting.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader } from '../../reader.js';
import { byDirection, toLiveRule, toRule } from './rules.js';

/** The rules that name a group and have a description, which the list of rules may leave off. */
function describedIn(permissions: IpPermission[] = []): Rule[] {
  const rules = permissions.flatMap(({ UserIdGroupPairs = [], IpProtocol = '-1', ...ports }) =>
    UserIdGroupPairs.filter(({ Description }) => Description).map(({ GroupId, Description }) =>
      toRule({ ...ports, IpProtocol, Description, ReferencedGroupInfo: { GroupId } }),
    ),
  );
  return sortBy(rules, ruleKey);
}

export const securityGroup: Reader<'SecurityGroup'> = {
  filters: { id: 'group-id', name: 'group-name' },

  list: async ({ aws }, filters) =>
    (await listSecurityGroups(aws, filters)).map((found) => ({
      id: found.GroupId,
      awsName: found.GroupName,
      tags: fromAwsTags(found.Tags),
      fields: {
        vpc: found.VpcId,
        ...readSettings(model.fields, found),
        ingress: describedIn(found.IpPermissions),
        egress: describedIn(found.IpPermissionsEgress),
      },
      facts: { rules: [] },
      holds: found.VpcId ? [found.VpcId] : [],
    })),

  // The list of groups has the rules too, but without their ids and claims.
  async complete({ aws }, groups) {
    const ids = groups.map(({ id }) => id);
    const found = await listBy('group-id', ids, (filters) => listSecurityGroupRules(aws, filters));
    const rulesByGroup = groupBy(found, ({ GroupId }) => GroupId);
    return groups.map((group) => {
      const rules = sortBy(
        (rulesByGroup.get(group.id) ?? []).map(toLiveRule).map((rule) => {
          const listed = group.fields[rule.direction].find((one) => ruleKey(one) === ruleKey(rule));
          return listed && !rule.description ? { ...rule, description: listed.description } : rule;
        }),
        (rule) => rule.direction + ruleKey(rule),
      );
      return {
        ...group,
        fields: { ...group.fields, ...byDirection(rules) },
        facts: { rules },
        holds: [...group.holds, ...idsHeldBy(rules).filter((peer) => peer !== group.id)],
      };
    });
  },
};
