import type {
  ConnectionDraining,
  CreateAccessPointInput,
  LoadBalancerAttributes,
  LoadBalancerDescription,
} from '@aws-sdk/client-elastic-load-balancing';
import { repeats } from '../../collections.js';
import type { Id } from '../../id.js';
import { defineKind, ELB_NAME } from '../../kind.js';
import type { Refuse } from '../../problem.js';
import { reference } from '../../reference.js';
import { type Decoded, decoded, defaulted, optional, required } from '../../schema.js';
import { settingsIn } from '../../setting.js';
import { flag, integer, list, matching, object, oneOf, oneOrMany, port, seconds, text } from '../../values.js';
import { certificateChoice, checkAuto, impliedByAuto } from '../certificates/choices.js';
import { checkDns, DNS_FIELDS, impliedByDns } from '../dns/dns-record.js';
import { peer } from '../security/rules.js';
import { isHttp } from './listeners.js';
import { ACCESS_LOG_FIELDS, endpoint, type SubnetMapping, scheme, WIRING_FIELDS } from './load-balancer.js';
import { instanceTargets, type Target } from './targets.js';

/** Classic load balancers have no TLS 1.3. This is the strictest policy that they take. */
export const CLASSIC_SSL_POLICY = 'ELBSecurityPolicy-TLS-1-2-2017-01';

export interface ClassicListener {
  port: number;
  protocol: string;
  instancePort: number;
  instanceProtocol: string;
  certificate?: string | undefined;
  /** The predefined policy that the listener's SSL policy is based on, or else that policy's own name. */
  sslPolicy?: string | undefined;
}

export interface ClassicHealthCheck {
  protocol: string;
  port: number;
  path?: string | undefined;
  interval: number;
  timeout: number;
  healthyThreshold: number;
  unhealthyThreshold: number;
}

export interface ClassicFields {
  vpc: Id;
  subnets: SubnetMapping[];
  listeners: ClassicListener[];
  securityGroups: Id[];
  instances?: Target[] | undefined;
  /** The Auto Scaling groups that `instances` attaches. */
  pools?: string[] | undefined;
  healthCheck?: ClassicHealthCheck | undefined;
  /** The instance ports that get the PROXY header. */
  proxyProtocol: number[];
  accessLogs?: { bucket: string; prefix: string; interval: number } | undefined;
  openOn?: Id | undefined;
  /** No manifest can set it, and a successor takes it over. Undefined for AWS's default. */
  desyncMode?: string | undefined;
}

export const DESYNC_MODE_KEY = 'elb.http.desyncmitigationmode';

export interface ClassicPolicy {
  type: 'ssl' | 'proxy' | 'other';
  /** The predefined policy that an SSL policy is based on. */
  basedOn?: string | undefined;
  /** How to copy a policy that no manifest can describe. An attribute may repeat. */
  recipe?: { typeName: string; attributes: [name: string, value: string][] } | undefined;
}

export interface ClassicPolicies {
  /** By name. */
  defined: Record<string, ClassicPolicy>;
  onListeners: Record<number, string[]>;
  onBackends: Record<number, string[]>;
}

export interface ClassicFacts {
  dnsName: string;
  hostedZoneId?: string | undefined;
  policies: ClassicPolicies;
}

/** The API knows a Classic load balancer only by the name in its ARN. */
export const classicName = (arn: string): string => arn.slice(arn.lastIndexOf('/') + 1);

export const isEncrypted = (protocol: string): boolean => protocol === 'ssl' || protocol === 'https';

export const usualInstanceProtocol = (protocol: string) => (isHttp(protocol) ? 'http' : 'tcp');

const protocol = oneOf('tcp', 'ssl', 'http', 'https');

const listener = decoded(
  object({
    port: required(port, 'The port that clients connect to.'),
    protocol: defaulted(protocol, 'tcp', 'What clients speak.'),
    instancePort: optional(port, 'The port of the instances; by default the same.'),
    instanceProtocol: optional(protocol, 'By default `http` behind `http` and `https`, else `tcp`.'),
    certificate: optional(certificateChoice, 'For `ssl` and `https`. `auto` is one for the `dns` names.'),
    sslPolicy: optional(text({ minLength: 1 }), `A predefined policy; by default \`${CLASSIC_SSL_POLICY}\`.`),
    allowFrom: optional(oneOrMany(peer), "In place of the load balancer's, for this port."),
  }),
  (given) => ({
    ...given,
    instancePort: given.instancePort ?? given.port,
    instanceProtocol: given.instanceProtocol ?? usualInstanceProtocol(given.protocol),
  }),
);

const healthCheck = object({
  protocol: optional(protocol, '`http` when a path is given, else `tcp`.'),
  port: optional(port, 'By default the instance port of the lowest listener.'),
  path: optional(matching('^/[!-~]{0,1000}$', 'a path that starts with /'), 'By default `/`.'),
  interval: defaulted(seconds(5, 300), 30, 'Seconds between checks.'),
  timeout: optional(seconds(2, 60), 'By default 5, cut to fit below the interval.'),
  healthyThreshold: defaulted(integer(2, 10), 10, 'Passes in a row that make an instance healthy.'),
  unhealthyThreshold: defaulted(integer(2, 10), 2, 'Failures in a row that make it unhealthy.'),
});

/** Fills in the defaults that depend on other fields. `listeners` are sorted by port. */
export function fullClassicCheck(given: Decoded<typeof healthCheck>, listeners: ClassicListener[]): ClassicHealthCheck {
  const {
    protocol = given.path ? 'http' : 'tcp',
    port = listeners[0]?.instancePort ?? 0,
    timeout = Math.min(5, given.interval - 1),
  } = given;
  return { protocol, port, path: isHttp(protocol) ? '/' : undefined, ...given, timeout };
}

const setting = settingsIn<LoadBalancerDescription, CreateAccessPointInput>();

/** The settings that the create call takes. */
export const CLASSIC_SETTINGS = { scheme: setting(scheme, { at: 'Scheme', awsDefault: 'internet-facing' }) };

const attribute = settingsIn<LoadBalancerAttributes, LoadBalancerAttributes>();

/** The attributes, which one call reads and another writes. They are absent from a load balancer that is only listed. */
export const CLASSIC_ATTRIBUTES = {
  crossZone: attribute<boolean | undefined>(defaulted(flag, false, 'Spread traffic over all zones.'), {
    at: 'CrossZoneLoadBalancing.Enabled',
    awsDefault: false,
  }),
  idleTimeout: attribute<number | undefined>(
    defaulted(seconds(1, 4000), 60, 'Seconds for which an idle connection stays open.'),
    { at: 'ConnectionSettings.IdleTimeout', awsDefault: 60 },
  ),
  connectionDraining: attribute<number | undefined>(
    defaulted(seconds(0, 3600), 0, 'Seconds for which a leaving instance drains; 0 is off.'),
    {
      at: 'ConnectionDraining',
      spelling: {
        read: ({ Enabled, Timeout = 300 }: ConnectionDraining) => (Enabled ? Timeout : 0),
        write: (timeout) => ({ Enabled: timeout > 0, Timeout: timeout || undefined }),
      },
      awsDefault: 0,
    },
  ),
};

function checkListener(
  one: Decoded<typeof listener>,
  all: Decoded<typeof listener>[],
  at: string,
  refuse: Refuse,
): void {
  if (isEncrypted(one.protocol) && !one.certificate) {
    refuse(`${at}/protocol`, `A listener for ${one.protocol} needs a certificate.`, 'Add certificate.');
  }
  if (!isEncrypted(one.protocol) && (one.certificate || one.sslPolicy)) {
    refuse(at, `A listener for ${one.protocol} has no certificate or SSL policy.`, 'Remove them, or use ssl or https.');
  }
  if (isHttp(one.protocol) !== isHttp(one.instanceProtocol)) {
    const cause = `A listener for ${one.protocol} cannot speak ${one.instanceProtocol} to the instances.`;
    refuse(`${at}/instanceProtocol`, cause, 'Use http or https on both sides, or tcp or ssl on both.');
  }
  const first = all.find(({ instancePort }) => instancePort === one.instancePort) ?? one;
  if (isEncrypted(first.instanceProtocol) !== isEncrypted(one.instanceProtocol)) {
    const cause = `Listener ${first.port} speaks ${first.instanceProtocol} to the same instance port.`;
    refuse(`${at}/instanceProtocol`, cause, 'Encrypt both or neither.');
  }
}

export const classicLoadBalancer = defineKind<ClassicFields, ClassicFacts>()({
  summary: 'A Classic load balancer, with its listeners and instances.',
  ownedBy: { tags: 'elb', type: 'loadbalancer' },
  implies: (spec) => [...impliedByDns(spec), ...impliedByAuto(spec)],
  inVpc: 'implied',
  awsName: ELB_NAME,
  fields: {
    ...CLASSIC_SETTINGS,
    subnets: required(
      oneOrMany(reference('Subnet'), { minItems: 1 }),
      'One a zone. Of several that a lookup finds in a zone, the one in use is taken, else the lowest id.',
    ),
    listeners: required(
      list(listener, { minItems: 1 }),
      'One a port. Only the certificate and policy change without a gap.',
    ),
    instances: optional(instanceTargets, 'Stopped instances are left out, with a warning.', { leftAsFound: true }),
    healthCheck: defaulted(healthCheck, {}, 'How instances are checked.'),
    proxyProtocol: defaulted(flag, false, 'Send the PROXY v1 header to the instance ports.'),
    ...CLASSIC_ATTRIBUTES,
    accessLogs: optional(
      object({
        ...ACCESS_LOG_FIELDS,
        interval: defaulted(
          oneOf(5, 60, 300, 3600),
          3600,
          'How often: 300 or 3600 seconds, or the same as 5 or 60 minutes.',
        ),
      }),
      'Where to write access logs.',
    ),
    ...WIRING_FIELDS,
    ...DNS_FIELDS,
    openOn: optional(
      reference('SecurityGroup'),
      "Which of an instance's several security groups `openTargets` opens.",
      { change: 'uncompared' },
    ),
  },
  check(spec, refuse) {
    checkDns(spec, refuse);
    checkAuto(spec, refuse);
    for (const [index, one] of spec.listeners.entries())
      checkListener(one, spec.listeners, `/spec/listeners/${index}`, refuse);
    for (const [{ port }, index] of repeats(spec.listeners, (one) => one.port)) {
      refuse(`/spec/listeners/${index}/port`, `Two listeners share port ${port}.`, 'Remove one.');
    }
    const { protocol = 'http', path, timeout = 0, interval } = spec.healthCheck;
    if (path && !isHttp(protocol))
      refuse('/spec/healthCheck/protocol', `A ${protocol} check has no path.`, 'Use http or https.');
    if (timeout >= interval) {
      refuse('/spec/healthCheck/timeout', 'The timeout is too long for the interval.', 'Keep it below the interval.');
    }
  },
  endpoint,
});
