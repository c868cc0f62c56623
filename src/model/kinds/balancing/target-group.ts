import { defineKind, ELB_NAME } from '../../kind.js';
import { reference } from '../../reference.js';
import {
  anyOf,
  type Decoded,
  defaulted,
  flag,
  integer,
  matching,
  object,
  oneOf,
  optional,
  port,
  required,
  seconds,
  text,
} from '../../schema.js';
import { targetGroupAttributes } from './attribute-tables.js';
import { type Attributes, attributes, checkAttributes } from './attributes.js';
import { isHttp, type Protocol, protocol } from './listeners.js';
import { type Target, targets } from './targets.js';

export interface HealthCheck {
  protocol: string;
  port: number | 'traffic-port';
  path?: string | undefined;
  codes?: string | undefined;
  interval: number;
  timeout: number;
  healthyThreshold: number;
  unhealthyThreshold: number;
}

export interface TargetGroupFields {
  vpc: string;
  protocol: Protocol;
  port: number;
  targetType: string;
  protocolVersion?: string | undefined;
  targets?: Target[] | undefined;
  /** The Auto Scaling groups that `targets` attaches. */
  pools?: string[] | undefined;
  healthCheck: HealthCheck;
  deregistrationDelay?: number | undefined;
  proxyProtocol?: boolean | undefined;
  preserveClientIp?: boolean | undefined;
  stickiness?: { type: string; duration?: number | undefined; cookie?: string | undefined } | undefined;
  openOn?: string | undefined;
  attributes?: Attributes | undefined;
  /** What no manifest can say. A successor takes it over if it can. */
  extras?: { ipv6?: true | undefined; controlPort?: number | undefined } | undefined;
}

export const DEFAULT_COOKIE_SECONDS = 86_400;

export const TARGET_GROUP_ATTRIBUTE_FIELDS = {
  'deregistration_delay.timeout_seconds': 'deregistrationDelay',
  'proxy_protocol_v2.enabled': 'proxyProtocol',
  'preserve_client_ip.enabled': 'preserveClientIp',
  'stickiness.enabled': 'stickiness',
  'stickiness.type': 'stickiness',
  'stickiness.lb_cookie.duration_seconds': 'stickiness',
  'stickiness.app_cookie.duration_seconds': 'stickiness',
  'stickiness.app_cookie.cookie_name': 'stickiness',
};

const healthCheck = object({
  protocol: optional(oneOf('tcp', 'http', 'https'), '`http` for HTTP groups and when a path is given, else `tcp`.'),
  port: defaulted(anyOf(port, oneOf('traffic-port')), 'traffic-port', 'The port to check.'),
  path: optional(matching('^/.{0,1023}$', 'a path that starts with /'), 'By default `/`.'),
  codes: optional(
    matching('^\\d+(-\\d+)?(,\\d+(-\\d+)?)*$', 'status codes such as "200,204" or "200-299"'),
    'By default `200` for HTTP groups and `200-399` for others.',
  ),
  interval: defaulted(seconds(5, 300), 30, 'Seconds between checks.'),
  timeout: optional(seconds(2, 120), "By default AWS's, cut to fit below the interval."),
  healthyThreshold: defaulted(integer(2, 10), 5, 'Passes in a row that make a target healthy.'),
  unhealthyThreshold: defaulted(integer(2, 10), 2, 'Failures in a row that make it unhealthy.'),
});

/** Fills in what AWS would, so that omitting a setting resets it. */
export function fullHealthCheck(
  given: Decoded<typeof healthCheck>,
  group: { protocol: string; protocolVersion?: string | undefined },
): HealthCheck {
  const isHttpGroup = isHttp(group.protocol);
  const { protocol = isHttpGroup || given.path || given.codes ? 'http' : 'tcp' } = given;
  const usualTimeout = isHttpGroup ? 5 : protocol === 'http' ? 6 : 10;
  const check = { ...given, protocol, timeout: given.timeout ?? Math.min(usualTimeout, given.interval - 1) };
  if (protocol === 'tcp') return check;
  if (group.protocolVersion === 'grpc') return { path: '/AWS.ALB/healthcheck', codes: '12', ...check };
  return { path: '/', codes: isHttpGroup ? '200' : '200-399', ...check };
}

/** The attributes that AWS gives a new group. */
export function innateSettings({ protocol, targetType }: Pick<TargetGroupFields, 'protocol' | 'targetType'>) {
  const isNetwork = !isHttp(protocol);
  return {
    deregistrationDelay: 300,
    proxyProtocol: isNetwork ? false : undefined,
    preserveClientIp: isNetwork ? targetType !== 'ip' || protocol.endsWith('udp') : undefined,
    stickiness: undefined,
    attributes: undefined,
  };
}

const stickiness = object({
  type: optional(
    oneOf('lb_cookie', 'app_cookie', 'source_ip'),
    'For HTTP groups `app_cookie` if a cookie is named, else `lb_cookie`; for others `source_ip`.',
  ),
  duration: optional(seconds(1, 604800), 'Seconds that a cookie lasts; by default a day.'),
  cookie: optional(text({ minLength: 1 }), "The application's cookie."),
});

export const targetGroup = defineKind<TargetGroupFields, { balancers: string[] }>()({
  summary: 'The machines or addresses that a load balancer sends traffic to.',
  ownedBy: { tags: 'elbv2', type: 'targetgroup' },
  inVpc: 'needed',
  awsName: ELB_NAME,
  fields: {
    protocol: required(protocol, 'How the load balancer talks to the targets.', { change: 'replace' }),
    port: required(port, 'The port of the targets.', { change: 'replace' }),
    targetType: defaulted(oneOf('instance', 'ip'), 'instance', 'What the targets are.', { change: 'replace' }),
    protocolVersion: optional(oneOf('http1', 'http2', 'grpc'), 'For HTTP groups; by default `http1`.', {
      change: 'replace',
    }),
    targets: optional(targets, 'Stopped instances are left out, with a warning.', { leftAsFound: true }),
    healthCheck: defaulted(healthCheck, {}, 'How targets are checked.'),
    deregistrationDelay: defaulted(seconds(0, 3600), 300, 'Seconds for which a leaving target drains.'),
    proxyProtocol: optional(flag, 'Send the PROXY v2 header. Not for HTTP groups; off by default.'),
    preserveClientIp: optional(flag, 'Not for HTTP groups. On by default, except for `ip` targets on TCP or TLS.'),
    stickiness: optional(stickiness, 'Keep each client on one target.'),
    openOn: optional(reference('SecurityGroup'), "Which of a target's several security groups `openTargets` opens.", {
      change: 'uncompared',
    }),
    attributes,
  },
  check(spec, refuse) {
    const isHttpGroup = isHttp(spec.protocol);
    const misplaced = isHttpGroup ? (['proxyProtocol', 'preserveClientIp'] as const) : (['protocolVersion'] as const);
    for (const field of misplaced.filter((name) => spec[name] !== undefined)) {
      refuse(`/spec/${field}`, `A ${spec.protocol} group has no ${field}.`, 'Remove it, or change the protocol.');
    }
    if (spec.protocol.endsWith('udp') && spec.preserveClientIp === false) {
      refuse('/spec/preserveClientIp', 'UDP always preserves the client address.', 'Remove preserveClientIp.');
    }

    const check = fullHealthCheck(spec.healthCheck, spec);
    if (check.protocol === 'tcp' && (isHttpGroup || check.path || check.codes)) {
      const cause = isHttpGroup ? 'An HTTP group cannot have a TCP check.' : 'A TCP check has no path or codes.';
      refuse('/spec/healthCheck/protocol', cause, 'Use http or https.');
    }
    if (check.timeout > check.interval - Number(isHttpGroup)) {
      refuse('/spec/healthCheck/timeout', 'The timeout is too long for the interval.', 'Keep it below the interval.');
    }

    const [least, most] = spec.protocolVersion === 'grpc' ? [0, 99] : [200, isHttpGroup ? 499 : 599];
    const stray = check.codes?.split(/[,-]/).find((code) => Number(code) < least || Number(code) > most);
    if (stray) {
      refuse(
        '/spec/healthCheck/codes',
        `This group cannot take ${stray} as healthy.`,
        `Use codes from ${least} to ${most}.`,
      );
    }

    const { type, duration, cookie } = spec.stickiness ?? {};
    if (cookie?.startsWith('AWSALB')) {
      refuse('/spec/stickiness/cookie', 'AWS keeps the names that start with AWSALB for itself.', 'Choose another.');
    }
    if (isHttpGroup ? type === 'source_ip' : (type && type !== 'source_ip') || duration || cookie) {
      refuse(
        '/spec/stickiness',
        'HTTP groups stick by cookie, and others by source_ip alone.',
        'Use the one that fits.',
      );
    } else if (type && (type === 'app_cookie') !== Boolean(cookie)) {
      refuse('/spec/stickiness', 'A cookie name goes with the type app_cookie.', 'Give both or neither.');
    }
    if (spec.stickiness && spec.protocol === 'tls') {
      refuse('/spec/stickiness', 'AWS has no stickiness for TLS groups.', 'Remove it.');
    }

    if (spec.targets?.some((target) => ('ip' in target ? 'ip' : 'instance') !== spec.targetType)) {
      refuse('/spec/targets', `Not every target is of the type ${spec.targetType}.`, 'Set targetType, or change them.');
    }
    checkAttributes(spec.attributes, targetGroupAttributes(spec), TARGET_GROUP_ATTRIBUTE_FIELDS, refuse);
  },
  status: ({ protocol, port }) => ({ protocol, port }),
});
