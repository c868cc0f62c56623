import type { TargetGroup } from '@aws-sdk/client-elastic-load-balancing-v2';
import { listHealth } from '../../../aws/listings.js';
import type { Reply } from '../../../aws/replies.js';
import { sortedSet } from '../../../model/collections.js';
import { BLANK } from '../../../model/id.js';
import { withAttributes } from '../../../model/kinds/balancing/attribute-fields.js';
import { statementIdOf } from '../../../model/kinds/balancing/functions.js';
import { isHttp } from '../../../model/kinds/balancing/listeners.js';
import {
  fullHealthCheck,
  HEALTH_CHECK_FIELDS,
  targetGroup as model,
} from '../../../model/kinds/balancing/target-group.js';
import type { Fields } from '../../../model/kinds/index.js';
import { readSettings } from '../../../model/setting.js';
import { unusual } from '../../extras/extra.js';
import { listWhole, type Reader } from '../../reader.js';
import { fromAwsAttributes, listTargetGroups, readElbv2Tags, withTagsApart } from './listings.js';

function toFields(found: Reply<TargetGroup>): Fields<'TargetGroup'> {
  const { protocolVersion, ...settings } = readSettings(model.fields, found);
  const { path, ...check } = readSettings(HEALTH_CHECK_FIELDS, found);
  const codes = found.Matcher?.GrpcCode ?? found.Matcher?.HttpCode;
  const { protocol = 'http', port = 0, targetType } = settings;
  const ofFunction = () =>
    fullHealthCheck(
      { ...check, protocol: 'http', path, codes, enabled: found.HealthCheckEnabled },
      { protocol, targetType },
    );
  const ofServers = check.protocol && isHttp(check.protocol) ? { ...check, path, codes } : check;
  return {
    ...settings,
    protocol,
    port,
    vpc: found.VpcId ?? BLANK,
    protocolVersion: isHttp(protocol) ? protocolVersion : undefined,
    healthCheck: targetType === 'lambda' ? ofFunction() : ofServers,
    extras: unusual({ controlPort: found.TargetControlPort }),
  };
}

export const untaggedGroups: Pick<Reader<'TargetGroup'>, 'list'> = {
  list: async (reading) =>
    (await listTargetGroups(reading)).map((found) => {
      const { TargetGroupArn: id, TargetGroupName: awsName, LoadBalancerArns = [], VpcId } = found;
      const statementId = found.TargetType === 'lambda' ? statementIdOf(id) : undefined;
      const facts = { balancers: sortedSet(LoadBalancerArns), statementId };
      return { id, awsName, tags: {}, fields: toFields(found), facts, holds: VpcId ? [VpcId] : [] };
    }),
};

const tagged = withTagsApart(untaggedGroups, readElbv2Tags);

export const targetGroup: Reader<'TargetGroup'> = {
  ...tagged,

  // One that a listener still names is found by way of its load balancer.
  async leftBy(reading, successors) {
    const vpcs = new Set(successors.map(({ fields }) => fields.vpc));
    const all = await listWhole(untaggedGroups, reading);
    const idle = all.filter(({ fields, facts }) => vpcs.has(fields.vpc) && facts.balancers.length === 0);
    const ids = new Set<string>(idle.map(({ id }) => id));
    return tagged.among(reading, (key) => ids.has(key));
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
