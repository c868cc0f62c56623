import type * as Elb from '@aws-sdk/client-elastic-load-balancing';
import { type Actions, action, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { isAmong } from '../data.js';
import { checkRange, invalid, misconfigured } from '../errors.js';
import { bucketExists } from '../identities.js';
import { findClassic } from './resources.js';
import type { ClassicLoadBalancer } from './state.js';

const DESYNC_MODE = 'elb.http.desyncmitigationmode';

export const initialAttributes = (): Elb.LoadBalancerAttributes => ({
  CrossZoneLoadBalancing: { Enabled: false },
  AccessLog: { Enabled: false },
  ConnectionDraining: { Enabled: false, Timeout: 300 },
  ConnectionSettings: { IdleTimeout: 60 },
  AdditionalAttributes: [{ Key: DESYNC_MODE, Value: 'defensive' }],
});

function checkAccessLog(cloud: Cloud, { Enabled, S3BucketName, EmitInterval = 60 }: Elb.AccessLog): void {
  if (S3BucketName === '' || (need(Enabled, 'AccessLog.Enabled') && !S3BucketName))
    invalid('The access log needs a bucket name');
  if (EmitInterval !== 5 && EmitInterval !== 60) invalid('The access log interval must be 5 or 60 minutes');
  if (Enabled && !bucketExists(cloud, S3BucketName)) misconfigured(`S3Bucket: ${S3BucketName} does not exist`);
}

function mergeAttributes(
  cloud: Cloud,
  current: Elb.LoadBalancerAttributes,
  changes: Elb.LoadBalancerAttributes,
): Elb.LoadBalancerAttributes {
  const { AccessLog, ConnectionDraining, ConnectionSettings, AdditionalAttributes = [] } = changes;
  if (AccessLog) checkAccessLog(cloud, AccessLog);
  checkRange('IdleTimeout', ConnectionSettings?.IdleTimeout, 1, 4000);
  if (ConnectionDraining?.Enabled) checkRange('Timeout', ConnectionDraining.Timeout, 1, 3600);
  for (const { Key, Value } of AdditionalAttributes) {
    if (Key !== DESYNC_MODE || !isAmong(['monitor', 'defensive', 'strictest'], Value))
      invalid(`The attribute ${Key}=${Value} is not valid`);
  }
  // A draining timeout counts only while draining is on, and log settings outlast the log.
  const draining = ConnectionDraining?.Enabled === false ? { Enabled: false } : ConnectionDraining;
  return {
    ...current,
    ...changes,
    ConnectionDraining: { Enabled: false, ...current.ConnectionDraining, ...draining },
    AccessLog: { Enabled: false, ...(AccessLog?.Enabled && { EmitInterval: 60 }), ...current.AccessLog, ...AccessLog },
    AdditionalAttributes: AdditionalAttributes.length > 0 ? AdditionalAttributes : current.AdditionalAttributes,
  };
}

function readHealthCheck(given: Elb.HealthCheck): ClassicLoadBalancer['healthCheck'] {
  const check = {
    target: need(given.Target, 'Target'),
    interval: need(given.Interval, 'Interval'),
    timeout: need(given.Timeout, 'Timeout'),
    healthyThreshold: need(given.HealthyThreshold, 'HealthyThreshold'),
    unhealthyThreshold: need(given.UnhealthyThreshold, 'UnhealthyThreshold'),
  };
  if (!/^((TCP|SSL):\d+|HTTPS?:\d+\/\S*)$/i.test(check.target))
    invalid(`The health check target '${check.target}' is not valid`);
  checkRange('Interval', check.interval, 5, 300);
  checkRange('Timeout', check.timeout, 2, Math.min(60, check.interval - 1));
  checkRange('HealthyThreshold', check.healthyThreshold, 2, 10);
  checkRange('UnhealthyThreshold', check.unhealthyThreshold, 2, 10);
  return check;
}

export function renderHealthCheck({ healthCheck: check }: ClassicLoadBalancer): Elb.HealthCheck {
  return {
    Target: check.target,
    Interval: check.interval,
    Timeout: check.timeout,
    HealthyThreshold: check.healthyThreshold,
    UnhealthyThreshold: check.unhealthyThreshold,
  };
}

export const settingActions = {
  ConfigureHealthCheck: action(['LoadBalancerName!', 'HealthCheck!'], (cloud, input) => {
    const balancer = findClassic(cloud, input.LoadBalancerName);
    balancer.healthCheck = readHealthCheck(input.HealthCheck);
    return { HealthCheck: renderHealthCheck(balancer) };
  }),

  DescribeLoadBalancerAttributes: action(['LoadBalancerName!'], (cloud, input) => ({
    LoadBalancerAttributes: findClassic(cloud, input.LoadBalancerName).attributes,
  })),

  ModifyLoadBalancerAttributes: action(['LoadBalancerName!', 'LoadBalancerAttributes!'], (cloud, input) => {
    const balancer = findClassic(cloud, input.LoadBalancerName);
    balancer.attributes = mergeAttributes(cloud, balancer.attributes, input.LoadBalancerAttributes);
    return input;
  }),
} satisfies Actions<Elb.ElasticLoadBalancing>;
