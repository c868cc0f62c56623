import { like } from '../../../aws/filters.js';
import { listSecurityGroupRules } from '../../../aws/listings.js';
import { groupBy, sortedSetBy } from '../../../model/collections.js';
import { asId } from '../../../model/id.js';
import { idsHeldBy } from '../../../model/kinds/security/rules.js';
import { claimTag, fromRecord } from '../../../model/ownership.js';
import type { Reader } from '../../reader.js';
import { byDirection, toLiveRule } from './rules.js';

/** AWS has no such thing: each is put together from the rules of one group that carry the same claim. */
export const securityGroupRules: Reader<'SecurityGroupRules'> = {
  async list({ aws, stacks }) {
    // Unlike EC2's other lists, this one has no `tag-key` filter.
    const reads = stacks.map((stack) => listSecurityGroupRules(aws, [like(`tag:${claimTag(stack)}`, ['*'])]));
    const found = (await Promise.all(reads)).flat();
    const claims = sortedSetBy(found, ({ SecurityGroupRuleId }) => SecurityGroupRuleId).flatMap((one) => {
      const rule = toLiveRule(one);
      const stack = stacks.find((name) => rule.claims[name]);
      const record = stack && rule.claims[stack];
      return stack && record?.startsWith('SecurityGroupRules/') ? [{ group: one.GroupId, stack, record, rule }] : [];
    });
    const sets = groupBy(claims, ({ group, record }) => `${group}/${record.split(' ')[0]}`);
    return Array.from(sets, ([id, set]) => {
      const [{ group, stack, record }] = set;
      const rules = set.map(({ rule }) => rule);
      const fields = { group, ...byDirection(rules) };
      return { id: asId(id), tags: fromRecord(stack, record), fields, facts: {}, holds: idsHeldBy(rules) };
    });
  },
};
