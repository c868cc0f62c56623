import type { TargetGroup } from '@aws-sdk/client-elastic-load-balancing-v2';
import { listHealth } from '../../../aws/listings.js';
import type { Reply } from '../../../aws/replies.js';
import { sortedSet } from '../../../model/collections.js';
import { BLANK } from '../../../model/id.js';
import { withAttributes } from '../../../model/kinds/balancing/attribute-fields.js';
import { isHttp } from '../../../model/kinds/balancing/listeners.js';
import { HEALTH_CHECK_FIELDS, targetGroup as model } from '../../../model/kinds/balancing/target-group.js';
import type { Fields } from '../../../model/kinds/index.js';
import { readSettings } from '../../../model/setting.js';
import { unusual } from '../../extras/extra.js';
import type { Reader } from '../../reader.js';
import { fromAwsAttributes, listTargetGroups, readElbv2Tags } from './listings.js';

function toFields(found: Reply<TargetGroup>): Fields<'TargetGroup'> {
  const { protocolVersion, ...settings } = readSettings(model.fields, found);
  const { path, ...check } = readSettings(HEALTH_CHECK_FIELDS, found);
  const codes = found.Matcher?.GrpcCode ?? found.Matcher?.HttpCode;
  return {
    ...settings,
    // A group of Lambda functions is in no VPC.
    vpc: found.VpcId ?? BLANK,
    protocolVersion: isHttp(settings.protocol) ? protocolVersion : undefined,
    healthCheck: check.protocol && isHttp(check.protocol) ? { ...check, path, codes } : check,
    extras: unusual({ ipv6: found.IpAddressType === 'ipv6' || undefined, controlPort: found.TargetControlPort }),
  };
}

export const targetGroup: Reader<'TargetGroup'> = {
  async list(reading) {
    const groups = await listTargetGroups(reading);
    const arns = groups.map(({ TargetGroupArn }) => TargetGroupArn);
    const tagsByArn = await readElbv2Tags(reading, arns);
    return groups.flatMap((found) => {
      const { TargetGroupArn: id, TargetGroupName: awsName, LoadBalancerArns = [], VpcId } = found;
      const tags = tagsByArn.get(id);
      const facts = { balancers: sortedSet(LoadBalancerArns) };
      return tags ? [{ id, awsName, tags, fields: toFields(found), facts, holds: VpcId ? [VpcId] : [] }] : [];
    });
  },

  complete: ({ aws }, groups) =>
    Promise.all(
      groups.map(async (group) => {
        const { Attributes } = await aws.call('elbv2:DescribeTargetGroupAttributes', { TargetGroupArn: group.id });
        return { ...group, fields: withAttributes(model.fields, group.fields, fromAwsAttributes(Attributes)) };
      }),
    ),

  health: ({ aws }, id) => listHealth(aws, id),
};
