import type { CreateTargetGroupInput, TargetGroup } from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Id } from '../../id.js';
import { differs, valueAt } from '../../json.js';
import { defineKind, ELB_NAME } from '../../kind.js';
import type { Refuse } from '../../problem.js';
import { reference } from '../../reference.js';
import { type Decoded, defaulted, optional } from '../../schema.js';
import { awsDefaultOf, inCapitals, type SettingValues, settingsIn, settingsOf } from '../../setting.js';
import { anyOf, flag, integer, matching, object, oneOf, port, seconds, text } from '../../values.js';
import { attribute, fieldsByKey, numberOr, storedAs } from './attribute-fields.js';
import { targetGroupAttributes } from './attribute-tables.js';
import { type Attributes, attributes, checkAttributes } from './attributes.js';
import { isHttp, type Protocol, protocol } from './listeners.js';
import { type Target, type TargetSpec, targets, targetTypeOf } from './targets.js';

export type HealthCheck = SettingValues<typeof HEALTH_CHECK_FIELDS> & {
  codes?: string | undefined;
  /** Only for a function. */
  enabled?: boolean | undefined;
};

interface Stickiness {
  type: string;
  duration?: number | undefined;
  cookie?: string | undefined;
}

/** A function gets HTTP requests as events, so its group counts as an HTTP one on port 0, in a blank VPC. */
export interface TargetGroupFields {
  vpc: Id;
  protocol: Protocol;
  port: number;
  targets?: Target[] | undefined;
  /** The names of the Auto Scaling groups that `targets` attaches. */
  pools?: string[] | undefined;
  healthCheck: HealthCheck;
  stickiness?: Stickiness | undefined;
  openOn?: Id | undefined;
  attributes?: Attributes | undefined;
  /** What no manifest can say. A successor takes it over if it can. */
  extras?: { controlPort?: number | undefined } | undefined;
}

/** The fields that AWS's defaults depend on. */
interface Traffic {
  protocol: string;
  targetType: string;
  protocolVersion?: string | undefined;
}

export const DEFAULT_COOKIE_SECONDS = 86_400;
export const DEFAULT_DRAIN_SECONDS = 300;

/** Such a group has one target at most. */
export const hasLoneTarget = ({ targetType }: { targetType?: string | undefined }): boolean =>
  targetType === 'lambda' || targetType === 'alb';

/** A manifest with the protocol and the port of the normal form. */
export const withTraffic = <Spec extends { protocol?: Protocol | undefined; port?: number | undefined }>(
  spec: Spec,
) => ({
  ...spec,
  protocol: spec.protocol ?? 'http',
  port: spec.port ?? 0,
});

const setting = settingsIn<TargetGroup, CreateTargetGroupInput>();

export const HEALTH_CHECK_FIELDS = {
  enabled: optional(flag, 'For a function, which is not checked by default.'),
  protocol: setting(
    optional(oneOf('tcp', 'http', 'https'), '`http` for HTTP and `alb` groups and when a path is given, else `tcp`.'),
    { at: 'HealthCheckProtocol', spelling: inCapitals(), awsDefault: 'tcp' },
  ),
  port: setting(defaulted(anyOf(port, oneOf('traffic-port')), 'traffic-port', 'The port to check.'), {
    at: 'HealthCheckPort',
    spelling: { read: (found: string) => Number(found) || 'traffic-port', write: String },
    awsDefault: 'traffic-port',
  }),
  path: setting(optional(matching('^/.{0,1023}$', 'a path that starts with /'), 'By default `/`.'), {
    at: 'HealthCheckPath',
  }),
  codes: optional(
    matching('^\\d+(-\\d+)?(,\\d+(-\\d+)?)*$', 'status codes such as "200,204" or "200-299"'),
    'By default `200` for HTTP groups and `200-399` for others.',
  ),
  interval: setting(defaulted(seconds(5, 300), 30, 'Seconds between checks.'), { at: 'HealthCheckIntervalSeconds' }),
  timeout: setting(optional(seconds(2, 120), "By default AWS's, cut to fit below the interval."), {
    at: 'HealthCheckTimeoutSeconds',
  }),
  healthyThreshold: setting(defaulted(integer(2, 10), 5, 'Passes in a row that make a target healthy.'), {
    at: 'HealthyThresholdCount',
  }),
  unhealthyThreshold: setting(defaulted(integer(2, 10), 2, 'Failures in a row that make it unhealthy.'), {
    at: 'UnhealthyThresholdCount',
  }),
};

/** What a manifest means by no `healthCheck`. */
const PLAIN_CHECK = { port: 'traffic-port', interval: 30, healthyThreshold: 5, unhealthyThreshold: 2 } as const;

/** Fills in what AWS would, so that omitting a setting resets it. The settings of a check that is off mean nothing. */
export function fullHealthCheck({ enabled, ...given }: HealthCheck, group: Traffic): HealthCheck {
  const [isHttpGroup, isOfFunction] = [isHttp(group.protocol), group.targetType === 'lambda'];
  if (isOfFunction && !enabled) return { ...PLAIN_CHECK, enabled: false };
  const { protocol = isHttpGroup || hasLoneTarget(group) || given.path || given.codes ? 'http' : 'tcp' } = given;
  const usualTimeout = isOfFunction ? 30 : isHttpGroup ? 5 : protocol === 'http' ? 6 : 10;
  const timeout = given.timeout ?? Math.min(usualTimeout, given.interval - 1);
  const check = { ...given, protocol, timeout, ...(isOfFunction && { enabled }) };
  if (protocol === 'tcp') return check;
  if (group.protocolVersion === 'grpc') return { path: '/AWS.ALB/healthcheck', codes: '12', ...check };
  return { path: '/', codes: isHttpGroup ? '200' : '200-399', ...check };
}

function checkSwitch({ enabled, ...given }: HealthCheck, { targetType }: Traffic, refuse: Refuse): void {
  if (targetType !== 'lambda') {
    if (enabled === false) refuse('/spec/healthCheck/enabled', 'Only a function can go unchecked.', 'Remove this.');
  } else if (given.protocol || given.port !== PLAIN_CHECK.port) {
    refuse('/spec/healthCheck', "A function's check has no protocol or port.", 'Remove them.');
  } else if (enabled === undefined && differs(given, PLAIN_CHECK)) {
    refuse('/spec/healthCheck', 'A function is not checked by default.', 'Add "enabled: true", or remove this.');
  }
}

function checkHealthCheck(given: HealthCheck, group: Traffic, refuse: Refuse): void {
  checkSwitch(given, group, refuse);
  const isHttpGroup = isHttp(group.protocol);
  const check = fullHealthCheck(given, group);
  if (check.protocol === 'tcp' && (isHttpGroup || hasLoneTarget(group) || check.path || check.codes)) {
    const sort = isHttpGroup ? 'HTTP' : hasLoneTarget(group) && group.targetType;
    const cause = sort ? `An ${sort} group cannot have a TCP check.` : 'A TCP check has no path or codes.';
    refuse('/spec/healthCheck/protocol', cause, 'Use http or https.');
  }
  if ((check.timeout ?? 0) > check.interval - Number(isHttpGroup)) {
    refuse('/spec/healthCheck/timeout', 'The timeout is too long for the interval.', 'Keep it below the interval.');
  }

  const [least, most] = group.protocolVersion === 'grpc' ? [0, 99] : [200, isHttpGroup ? 499 : 599];
  const stray = check.codes?.split(/[,-]/).find((code) => Number(code) < least || Number(code) > most);
  if (stray) {
    refuse(
      '/spec/healthCheck/codes',
      `This group cannot take ${stray} as healthy.`,
      `Use codes from ${least} to ${most}.`,
    );
  }
}

const stickinessSpec = object({
  type: optional(
    oneOf('lb_cookie', 'app_cookie', 'source_ip'),
    'For HTTP groups `app_cookie` if a cookie is named, else `lb_cookie`; for others `source_ip`.',
  ),
  duration: optional(seconds(1, 604800), 'Seconds that a cookie lasts; by default a day.'),
  cookie: optional(text({ minLength: 1 }), "The application's cookie."),
});

/** The spec in normal form. Only HTTP groups stick by cookie. */
export function fullStickiness(given: Decoded<typeof stickinessSpec>, group: Traffic): Stickiness {
  if (!isHttp(group.protocol)) return { type: 'source_ip' };
  const { cookie, duration = DEFAULT_COOKIE_SECONDS } = given;
  return { type: cookie ? 'app_cookie' : 'lb_cookie', duration, cookie };
}

function checkStickiness(given: Decoded<typeof stickinessSpec>, group: Traffic, refuse: Refuse): void {
  const { type, duration, cookie } = given;
  if (cookie?.startsWith('AWSALB')) {
    refuse('/spec/stickiness/cookie', 'AWS keeps the names that start with AWSALB for itself.', 'Choose another.');
  }
  if (isHttp(group.protocol) ? type === 'source_ip' : (type && type !== 'source_ip') || duration || cookie) {
    refuse('/spec/stickiness', 'HTTP groups stick by cookie, and others by source_ip alone.', 'Use the one that fits.');
  } else if (type && (type === 'app_cookie') !== Boolean(cookie)) {
    refuse('/spec/stickiness', 'A cookie name goes with the type app_cookie.', 'Give both or neither.');
  }
  if (group.protocol === 'tls') {
    refuse('/spec/stickiness', 'AWS has no stickiness for TLS groups.', 'Remove it.');
  }
}

const stickiness = storedAs(optional(stickinessSpec, 'Keep each client on one target.'), {
  keys: [
    'stickiness.enabled',
    'stickiness.type',
    'stickiness.lb_cookie.duration_seconds',
    'stickiness.app_cookie.duration_seconds',
    'stickiness.app_cookie.cookie_name',
  ],
  read(all, group: Traffic): Stickiness | undefined {
    if (all['stickiness.enabled'] !== 'true') return undefined;
    const usual = fullStickiness({}, group);
    const type = all['stickiness.type'] ?? usual.type;
    const duration = usual.duration && numberOr(usual.duration, all[`stickiness.${type}.duration_seconds`]);
    return { type, duration, cookie: all[`stickiness.${type}.cookie_name`] };
  },
  write: (given: Stickiness | undefined) => ({
    'stickiness.enabled': given !== undefined,
    'stickiness.type': given?.type,
    [`stickiness.${given?.type}.duration_seconds`]: given?.duration,
    'stickiness.app_cookie.cookie_name': given?.cookie,
  }),
});

/** What a group with a lone target cannot have, as a manifest would give it. */
const FIXED_BY_AWS = {
  ipAddressType: 'ipv4',
  deregistrationDelay: DEFAULT_DRAIN_SECONDS,
  proxyProtocol: false,
  preserveClientIp: true,
};

const NEEDED_BUT_BY_FUNCTIONS = {
  protocol: `one of ${protocol.enum?.join(', ')}`,
  port: 'a whole number from 1 to 65535',
};

const NOT_FOR: Record<string, string[]> = {
  lambda: ['protocol', 'port', 'protocolVersion', 'stickiness', 'openOn'],
  alb: ['stickiness'],
};

function checkTargetType(
  spec: { targetType: string; protocol?: string; targets?: TargetSpec[] },
  refuse: Refuse,
): void {
  const { targetType, protocol, targets = [] } = spec;
  const isGiven = (field: string) => valueAt(spec, field) !== undefined;
  for (const [field, what] of Object.entries(NEEDED_BUT_BY_FUNCTIONS))
    if (targetType !== 'lambda' && !isGiven(field)) refuse('/spec', `spec lacks "${field}".`, `Add it: ${what}.`);
  if (targets.some((target) => targetTypeOf(target) !== targetType))
    refuse('/spec/targets', `Not every target is of the type ${targetType}.`, 'Set targetType, or change them.');
  if (!hasLoneTarget(spec)) return;

  const changed = Object.entries(FIXED_BY_AWS).flatMap(([field, fixed]) =>
    (valueAt(spec, field) ?? fixed) === fixed ? [] : field,
  );
  for (const field of [...(NOT_FOR[targetType] ?? []).filter(isGiven), ...changed])
    refuse(`/spec/${field}`, `AWS lets no ${targetType} group set its ${field}.`, 'Remove it.');
  if (targets.length > 1)
    refuse('/spec/targets', `AWS takes one target in each ${targetType} group.`, 'Declare a group for each.');
  if (targetType === 'alb' && protocol && protocol !== 'tcp')
    refuse('/spec/protocol', 'A load balancer is a target only over tcp.', 'Use tcp.');
}

export interface TargetGroupFacts {
  balancers: Id[];
  /** For a function's group: the id of trueup's statement in the function's policy, whether or not there is one. */
  statementId?: string | undefined;
}

export const targetGroup = defineKind<TargetGroupFields, TargetGroupFacts>()({
  summary: 'The machines, addresses, function or load balancer that a load balancer sends traffic to.',
  ownedBy: { tags: 'elbv2', type: 'targetgroup' },
  inVpc: 'needed',
  awsName: ELB_NAME,
  fields: {
    protocol: setting(
      optional(protocol, 'How the load balancer talks to the targets. Required, but for a function.', {
        change: 'replace',
      }),
      { at: 'Protocol', spelling: inCapitals(), awsDefault: 'http' },
    ),
    port: setting(optional(port, 'The port of the targets. Required, but for a function.', { change: 'replace' }), {
      at: 'Port',
      awsDefault: 0,
    }),
    targetType: setting(
      defaulted(oneOf('instance', 'ip', 'lambda', 'alb'), 'instance', 'What the targets are.', { change: 'replace' }),
      {
        at: 'TargetType',
        awsDefault: 'instance',
      },
    ),
    ipAddressType: setting(
      optional(oneOf('ipv4', 'ipv6'), 'Of the targets; at first `ipv4`. An IPv6 instance needs `primaryIpv6`.', {
        change: 'replace',
        leftAsFound: true,
      }),
      { at: 'IpAddressType', awsDefault: 'ipv4' },
    ),
    protocolVersion: setting(
      optional(oneOf('http1', 'http2', 'grpc'), 'For HTTP groups; by default `http1`.', { change: 'replace' }),
      {
        at: 'ProtocolVersion',
        spelling: inCapitals(),
        awsDefault: ({ protocol }: Traffic) => (isHttp(protocol) ? 'http1' : undefined),
      },
    ),
    targets: optional(targets, 'Stopped instances are left out, with a warning.', { leftAsFound: true }),
    healthCheck: defaulted(object(HEALTH_CHECK_FIELDS), {}, 'How targets are checked.'),
    deregistrationDelay: attribute(
      defaulted(seconds(0, 3600), DEFAULT_DRAIN_SECONDS, 'Seconds for which a leaving target drains.'),
      'deregistration_delay.timeout_seconds',
      DEFAULT_DRAIN_SECONDS,
    ),
    proxyProtocol: attribute(
      optional(flag, 'Send the PROXY v2 header. Not for HTTP groups; off by default.'),
      'proxy_protocol_v2.enabled',
      ({ protocol }: Traffic) => (isHttp(protocol) ? undefined : false),
    ),
    preserveClientIp: attribute(
      optional(flag, 'Not for HTTP groups. On by default, except for `ip` targets on TCP or TLS.'),
      'preserve_client_ip.enabled',
      ({ protocol, targetType }: Traffic) =>
        isHttp(protocol) ? undefined : targetType !== 'ip' || protocol.endsWith('udp'),
    ),
    stickiness,
    openOn: optional(reference('SecurityGroup'), "Which of a target's several security groups `openTargets` opens.", {
      change: 'uncompared',
    }),
    attributes,
  },
  check(given, refuse) {
    checkTargetType(given, refuse);
    if (!given.protocol && given.targetType !== 'lambda') return;
    const spec = withTraffic(given);
    for (const [field, row] of settingsOf(targetGroup.fields)) {
      const isMisplaced = typeof row.aws.awsDefault === 'function' && awsDefaultOf(row, spec) === undefined;
      if (!isMisplaced || valueAt(spec, field) === undefined) continue;
      refuse(`/spec/${field}`, `A ${spec.protocol} group has no ${field}.`, 'Remove it, or change the protocol.');
    }
    if (spec.protocol.endsWith('udp') && spec.preserveClientIp === false) {
      refuse('/spec/preserveClientIp', 'UDP always preserves the client address.', 'Remove preserveClientIp.');
    }

    checkHealthCheck(spec.healthCheck, spec, refuse);
    if (spec.stickiness) checkStickiness(spec.stickiness, spec, refuse);
    checkAttributes(spec.attributes, targetGroupAttributes(spec), fieldsByKey(targetGroup.fields), refuse);
  },
  status: ({ protocol, port, targetType }) => (targetType === 'lambda' ? { targetType } : { protocol, port }),
});
