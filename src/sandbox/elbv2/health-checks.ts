import type * as Elb from '@aws-sdk/client-elastic-load-balancing-v2';
import { checkRange, invalid, misconfigured } from '../errors.js';
import { isHttp } from './resources.js';
import type { HealthCheck, TargetGroup } from './state.js';

export const HEALTH_CHECK_FIELDS = [
  'HealthCheckEnabled',
  'HealthCheckProtocol',
  'HealthCheckPort',
  'HealthCheckPath',
  'HealthCheckIntervalSeconds',
  'HealthCheckTimeoutSeconds',
  'HealthyThresholdCount',
  'UnhealthyThresholdCount',
  'Matcher',
] as const;

type Request = Pick<Elb.ModifyTargetGroupInput, (typeof HEALTH_CHECK_FIELDS)[number]>;
type Checked = Pick<TargetGroup, 'protocol' | 'protocolVersion' | 'targetType'>;

const FUNCTION_CHECK: HealthCheck = {
  protocol: 'HTTP',
  port: 'traffic-port',
  interval: 35,
  timeout: 30,
  healthyThreshold: 5,
  unhealthyThreshold: 5,
  isDisabled: true,
};

function readHttpCheck(group: Checked, input: Request, current: HealthCheck | undefined) {
  const isGrpc = group.protocolVersion === 'GRPC';
  const path = input.HealthCheckPath ?? current?.path ?? (isGrpc ? '/AWS.ALB/healthcheck' : '/');
  const usual = isGrpc ? { GrpcCode: '12' } : { HttpCode: isHttp(group.protocol) ? '200' : '200-399' };
  const matcher: Elb.Matcher = input.Matcher ?? current?.matcher ?? usual;
  if (!path.startsWith('/')) invalid(`Health check path '${path}' must begin with a '/' character`);
  const codes = isGrpc ? matcher.GrpcCode : matcher.HttpCode;
  if (!codes || !/^\d+(-\d+)?(,\d+(-\d+)?)*$/.test(codes))
    invalid(`The health check matcher needs a valid ${isGrpc ? 'GrpcCode' : 'HttpCode'}`);
  const [least, most] = isGrpc ? [0, 99] : [200, isHttp(group.protocol) ? 499 : 599];
  for (const code of codes.split(/[,-]/)) checkRange('Health check matcher code', Number(code), least, most);
  return { path, matcher };
}

/** The request laid over the current check, or over AWS's defaults for a new group. */
export function readHealthCheck(group: Checked, input: Request, existing?: HealthCheck): HealthCheck {
  const { targetType } = group;
  const current = existing ?? (targetType === 'lambda' ? FUNCTION_CHECK : undefined);
  const isEnabled = input.HealthCheckEnabled ?? !current?.isDisabled;
  if (!isEnabled && targetType !== 'lambda') invalid(`Health checks cannot be disabled for ${targetType} targets`);
  if (targetType === 'lambda' && (input.HealthCheckProtocol || input.HealthCheckPort))
    invalid("A health check protocol or port cannot be specified for target groups with target type 'lambda'");
  const protocol = input.HealthCheckProtocol ?? current?.protocol ?? (isHttp(group.protocol) ? 'HTTP' : 'TCP');
  if (targetType === 'alb' && !isHttp(protocol)) invalid('A load balancer is checked by HTTP or HTTPS');
  if (!isHttp(protocol) && (protocol !== 'TCP' || isHttp(group.protocol))) {
    misconfigured(
      `Health check protocol '${protocol}' is not supported for target groups with the ${group.protocol} protocol`,
    );
  }
  if (protocol === 'TCP' && (input.HealthCheckPath !== undefined || input.Matcher))
    invalid('Health check paths and matchers are not supported for TCP health checks');
  const networkTimeout = protocol === 'HTTP' ? 6 : 10;
  const check = {
    protocol,
    port: input.HealthCheckPort ?? current?.port ?? 'traffic-port',
    interval: input.HealthCheckIntervalSeconds ?? current?.interval ?? 30,
    timeout: input.HealthCheckTimeoutSeconds ?? current?.timeout ?? (isHttp(group.protocol) ? 5 : networkTimeout),
    healthyThreshold: input.HealthyThresholdCount ?? current?.healthyThreshold ?? 5,
    unhealthyThreshold: input.UnhealthyThresholdCount ?? current?.unhealthyThreshold ?? 2,
    ...(isHttp(protocol) && readHttpCheck(group, input, current)),
    ...(!isEnabled && { isDisabled: true as const }),
  };
  if (check.port !== 'traffic-port') checkRange('Health check port', Number(check.port), 1, 65535);
  checkRange('Health check interval', check.interval, 5, 300);
  checkRange('Health check timeout', check.timeout, 2, 120);
  checkRange('Healthy threshold', check.healthyThreshold, 2, 10);
  checkRange('Unhealthy threshold', check.unhealthyThreshold, 2, 10);
  // A network target group may have them equal.
  if (check.timeout > check.interval - Number(isHttp(group.protocol))) {
    invalid(`Health check timeout '${check.timeout}' must be smaller than the interval '${check.interval}'`);
  }
  return check;
}

export function renderHealthCheck(check: HealthCheck): Request {
  return {
    HealthCheckEnabled: !check.isDisabled,
    HealthCheckProtocol: check.protocol,
    HealthCheckPort: check.port,
    HealthCheckPath: check.path,
    HealthCheckIntervalSeconds: check.interval,
    HealthCheckTimeoutSeconds: check.timeout,
    HealthyThresholdCount: check.healthyThreshold,
    UnhealthyThresholdCount: check.unhealthyThreshold,
    Matcher: check.matcher,
  };
}
