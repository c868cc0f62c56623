import type { SecurityGroup } from '@aws-sdk/client-ec2';
import { listBy } from '../../../aws/filters.js';
import { listSecurityGroupRules, listSecurityGroups } from '../../../aws/listings.js';
import { groupBy, sortBy } from '../../../model/collections.js';
import { ruleKey } from '../../../model/kinds/security/rules.js';
import { fromAwsTags } from '../../../model/tags.js';
import type { Reader } from '../../reader.js';
import { byDirection, groupsNamedIn, toLiveRule } from './rules.js';

/** The rules that name a group and have a description, which the list of rules may leave off. */
const describedIn = ({ IpPermissions = [], IpPermissionsEgress = [] }: SecurityGroup) =>
  [IpPermissions, IpPermissionsEgress].flatMap((permissions) =>
    permissions.flatMap(({ UserIdGroupPairs = [], ...ports }) =>
      UserIdGroupPairs.filter(({ Description }) => Description).map(({ GroupId, Description }) =>
        toLiveRule({
          ...ports,
          IsEgress: permissions !== IpPermissions,
          Description,
          ReferencedGroupInfo: { GroupId },
        }),
      ),
    ),
  );

export const securityGroup: Reader<'SecurityGroup'> = {
  filters: { id: 'group-id', name: 'group-name' },

  list: async ({ aws }, filters) =>
    (await listSecurityGroups(aws, filters)).map(
      ({ GroupId = '', GroupName, VpcId = '', Description = '', Tags, ...rest }) => ({
        id: GroupId,
        awsName: GroupName,
        tags: fromAwsTags(Tags),
        fields: { vpc: VpcId, description: Description, ...byDirection(describedIn(rest)) },
        facts: { rules: [] },
        holds: [VpcId],
      }),
    ),

  // The list of groups has the rules too, but without their ids and claims.
  async complete({ aws }, groups) {
    const ids = groups.map(({ id }) => id);
    const found = await listBy('group-id', ids, (filters) => listSecurityGroupRules(aws, filters));
    const rulesByGroup = groupBy(found, ({ GroupId }) => GroupId);
    return groups.map((group) => {
      const rules = sortBy(
        (rulesByGroup.get(group.id) ?? []).map(toLiveRule).map((rule) => {
          const listed = group.fields[rule.direction].find((one) => ruleKey(one) === ruleKey(rule));
          return { ...rule, description: rule.description || (listed?.description ?? '') };
        }),
        (rule) => rule.direction + ruleKey(rule),
      );
      return {
        ...group,
        fields: { ...group.fields, ...byDirection(rules) },
        facts: { rules },
        holds: [...group.holds, ...groupsNamedIn(rules).filter((peer) => peer !== group.id)],
      };
    });
  },
};
