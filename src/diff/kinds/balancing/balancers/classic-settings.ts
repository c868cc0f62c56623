/** The steps that change a Classic load balancer's health check and attributes. */
import type { LoadBalancerAttributes } from '@aws-sdk/client-elastic-load-balancing';
import { differs, valueAt } from '../../../../model/json.js';
import {
  CLASSIC_ATTRIBUTES,
  type ClassicHealthCheck,
  DESYNC_MODE_KEY,
} from '../../../../model/kinds/balancing/classic-load-balancer.js';
import type { Fields } from '../../../../model/kinds/index.js';
import { requestedSettings, writeSettings } from '../../../../model/setting.js';
import type { Drafter } from '../../../contract/drafter.js';
import { classicNameOf } from '../targets/registry.js';
import { lagOf } from '../targets/settling.js';

type Balancer = Fields<'ClassicLoadBalancer'>;

export function setHealthCheck(
  existing: ClassicHealthCheck | undefined,
  wanted: ClassicHealthCheck,
  steps: Drafter,
): void {
  if (!differs(existing, wanted)) return;
  const HealthCheck = {
    Target: [`${wanted.protocol.toUpperCase()}:${wanted.port}`, wanted.path].join(''),
    Interval: wanted.interval,
    Timeout: wanted.timeout,
    HealthyThreshold: wanted.healthyThreshold,
    UnhealthyThreshold: wanted.unhealthyThreshold,
  };
  const input = { LoadBalancerName: classicNameOf(steps.id), HealthCheck };
  const lags = existing && existing.port !== wanted.port ? lagOf(steps.id, steps) : undefined;
  steps.call('set the health check', 'elb:ConfigureHealthCheck', input, { stage: 'join', lags });
}

const attributesOf = ({ accessLogs, desyncMode, ...settings }: Balancer): LoadBalancerAttributes => ({
  ...writeSettings(CLASSIC_ATTRIBUTES, settings),
  AccessLog: {
    Enabled: accessLogs !== undefined,
    S3BucketName: accessLogs?.bucket,
    S3BucketPrefix: accessLogs?.prefix,
    EmitInterval: accessLogs && accessLogs.interval / 60,
  },
  ...(desyncMode && { AdditionalAttributes: [{ Key: DESYNC_MODE_KEY, Value: desyncMode }] }),
});

/** One call sets every attribute that differs. AWS leaves those that the call omits as they are. */
export function setClassicAttributes(
  existing: Balancer,
  wanted: Balancer,
  steps: Drafter<'ClassicLoadBalancer'>,
): void {
  const before = attributesOf(existing);
  const changed = Object.entries(attributesOf(wanted)).filter(([name, value]) => differs(valueAt(before, name), value));
  if (changed.length === 0) return;
  const input = { LoadBalancerName: classicNameOf(steps.id), LoadBalancerAttributes: Object.fromEntries(changed) };
  steps.changing([...requestedSettings(CLASSIC_ATTRIBUTES), 'accessLogs'], () =>
    steps.call('set attributes', 'elb:ModifyLoadBalancerAttributes', input, { stage: 'join' }),
  );
}
