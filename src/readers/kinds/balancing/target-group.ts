import type { TargetGroup } from '@aws-sdk/client-elastic-load-balancing-v2';
import { listHealth } from '../../../aws/listings.js';
import { filterKeys, sortedSet } from '../../../model/collections.js';
import type { Attributes } from '../../../model/kinds/balancing/attributes.js';
import { isHttp, type Protocol } from '../../../model/kinds/balancing/listeners.js';
import {
  DEFAULT_COOKIE_SECONDS,
  innateSettings,
  TARGET_GROUP_ATTRIBUTE_FIELDS,
} from '../../../model/kinds/balancing/target-group.js';
import type { Fields } from '../../../model/kinds/index.js';
import type { Reader } from '../../reader.js';
import { fromAwsAttributes, ifAnySet, listTargetGroups, numberOr, readElbv2Tags } from './listings.js';

function toFields(found: TargetGroup): Fields<'TargetGroup'> {
  const protocol = (found.Protocol?.toLowerCase() ?? '') as Protocol;
  const checkProtocol = found.HealthCheckProtocol?.toLowerCase() ?? 'tcp';
  return {
    vpc: found.VpcId ?? '',
    protocol,
    port: found.Port ?? 0,
    targetType: found.TargetType ?? 'instance',
    protocolVersion: isHttp(protocol) ? (found.ProtocolVersion?.toLowerCase() ?? 'http1') : undefined,
    healthCheck: {
      protocol: checkProtocol,
      port: Number(found.HealthCheckPort) || 'traffic-port',
      ...(isHttp(checkProtocol) && {
        path: found.HealthCheckPath,
        codes: found.Matcher?.GrpcCode ?? found.Matcher?.HttpCode,
      }),
      interval: found.HealthCheckIntervalSeconds ?? 0,
      timeout: found.HealthCheckTimeoutSeconds ?? 0,
      healthyThreshold: found.HealthyThresholdCount ?? 0,
      unhealthyThreshold: found.UnhealthyThresholdCount ?? 0,
    },
    extras: ifAnySet({ ipv6: found.IpAddressType === 'ipv6' || undefined, controlPort: found.TargetControlPort }),
  };
}

function withAttributes(fields: Fields<'TargetGroup'>, all: Attributes): Fields<'TargetGroup'> {
  const innate = innateSettings(fields);
  const isOn = (key: string, usual?: boolean) => (usual === undefined ? usual : (all[key] ?? String(usual)) === 'true');
  const type = all['stickiness.type'] ?? (isHttp(fields.protocol) ? 'lb_cookie' : 'source_ip');
  const stickiness = {
    type,
    duration: numberOr(
      isHttp(fields.protocol) ? DEFAULT_COOKIE_SECONDS : undefined,
      all[`stickiness.${type}.duration_seconds`],
    ),
    cookie: all[`stickiness.${type}.cookie_name`],
  };
  return {
    ...fields,
    deregistrationDelay: numberOr(innate.deregistrationDelay, all['deregistration_delay.timeout_seconds']),
    proxyProtocol: isOn('proxy_protocol_v2.enabled', innate.proxyProtocol),
    preserveClientIp: isOn('preserve_client_ip.enabled', innate.preserveClientIp),
    stickiness: all['stickiness.enabled'] === 'true' ? stickiness : undefined,
    attributes: filterKeys(all, (key) => !(key in TARGET_GROUP_ATTRIBUTE_FIELDS)),
  };
}

export const targetGroup: Reader<'TargetGroup'> = {
  async list(reading) {
    const groups = await listTargetGroups(reading);
    const tagsByArn = await readElbv2Tags(
      reading,
      groups.map(({ TargetGroupArn = '' }) => TargetGroupArn),
    );
    return groups.flatMap((found) => {
      const { TargetGroupArn: id = '', TargetGroupName: awsName, LoadBalancerArns = [], VpcId } = found;
      const tags = tagsByArn.get(id);
      const facts = { balancers: sortedSet(LoadBalancerArns) };
      return tags ? [{ id, awsName, tags, fields: toFields(found), facts, holds: VpcId ? [VpcId] : [] }] : [];
    });
  },

  complete: ({ aws }, groups) =>
    Promise.all(
      groups.map(async (group) => {
        const { Attributes } = await aws.call('elbv2:DescribeTargetGroupAttributes', { TargetGroupArn: group.id });
        return { ...group, fields: withAttributes(group.fields, fromAwsAttributes(Attributes)) };
      }),
    ),

  health: ({ aws }, id) => listHealth(aws, id),
};
