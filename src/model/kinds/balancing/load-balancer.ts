import type { CreateLoadBalancerInput, LoadBalancer } from '@aws-sdk/client-elastic-load-balancing-v2';
import { ipAddress } from '../../cidr.js';
import { orNothing, repeats } from '../../collections.js';
import type { Id } from '../../id.js';
import { defineKind, ELB_NAME } from '../../kind.js';
import type { Refuse } from '../../problem.js';
import { reference } from '../../reference.js';
import { decoded, defaulted, optional, required } from '../../schema.js';
import { readBy, refuseMisfits, settingsIn } from '../../setting.js';
import { anyOf, flag, list, matching, object, oneOf, oneOrMany, seconds, text } from '../../values.js';
import { checkAuto, impliedByAuto } from '../certificates/choices.js';
import { checkDns, DNS_FIELDS, impliedByDns } from '../dns/dns-record.js';
import { peer } from '../security/rules.js';
import { attribute, fieldsByKey, storedAs } from './attribute-fields.js';
import { balancerAttributes, listenerAttributes } from './attribute-tables.js';
import { type Attributes, attributes, checkAttributes } from './attributes.js';
import {
  checkAction,
  checkRepeatedRules,
  isHttp,
  isSecure,
  type Listener,
  type ListenerSpec,
  listener,
  type Protocol,
  withTheirRules,
} from './listeners.js';

export interface SubnetMapping {
  subnet: Id;
  zone: string;
  elasticIp?: Id | undefined;
  privateIp?: string | undefined;
}

/** The zone of a subnet that has not been read yet. No plan ever holds it. */
export const UNKNOWN_ZONE = '';

export interface LoadBalancerFields {
  vpc: Id;
  /** Sorted by zone. */
  subnets: SubnetMapping[];
  /** Sorted by port. */
  listeners: Listener[];
  securityGroups?: Id[] | undefined;
  accessLogs?: { bucket: string; prefix: string } | undefined;
  deletionProtection?: boolean | undefined;
  attributes?: Attributes | undefined;
  extras?: BalancerExtras | undefined;
}

/** Settings that no manifest can express. They are sent again wherever AWS would reset them, and to a successor. */
export interface BalancerExtras {
  /** Traffic from PrivateLink endpoints is exempt from the rules of its security groups. */
  exemptsPrivateLink?: true | undefined;
  sourceNat?: true | undefined;
  ipamPool?: string | undefined;
  customerOwnedPool?: string | undefined;
  /** By subnet, for those that have an address or a prefix. */
  ipv6?: Record<string, { address?: string | undefined; sourceNatPrefix?: string | undefined }> | undefined;
}

/** The ARNs of a listener and of its rules, which are in the same order as in the listener's fields. */
export interface ListenerIds {
  arn: Id;
  rules: { arn: Id; priority: number }[];
  /** AWS's list beside the default certificate. It may hold the default one too. */
  extraCertificates: string[];
}

export interface LoadBalancerFacts {
  state: string;
  dnsName: string;
  hostedZoneId: string;
  listeners: Record<number, ListenerIds>;
}

const DEFAULT_IDLE_TIMEOUT = 60;

/** Far above real use: AWS's default quota is 100. */
export const MOST_LISTENER_RULES = 1000;

/** What every kind of load balancer says about the security groups around it. */
export const WIRING_FIELDS = {
  allowFrom: optional(oneOrMany(peer), "Gives it a security group of its own, open to these on the listeners' ports.", {
    change: 'uncompared',
  }),
  securityGroups: optional(oneOrMany(reference('SecurityGroup'), { maxItems: 5 }), 'Other groups that it uses.'),
  openTargets: optional(flag, "Open the traffic and health check ports on the targets' groups; on with `allowFrom`.", {
    change: 'uncompared',
  }),
};

export const scheme = defaulted(oneOf('internal', 'internet-facing'), 'internal', 'Who can reach it.', {
  change: 'replace',
});

export const endpoint = (
  { listeners }: { listeners: { protocol: string; port: number }[] },
  { dnsName, hostedZoneId }: { dnsName: string; hostedZoneId?: string | undefined },
) => ({ dnsName, hostedZoneId, listeners: listeners.map(({ protocol, port }) => `${protocol} ${port}`) });

export const ACCESS_LOG_FIELDS = {
  bucket: required(matching('^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$', 'the name of an S3 bucket'), 'The S3 bucket.'),
  prefix: defaulted(text(), '', 'A folder in it.'),
};

const accessLogs = storedAs(optional(object(ACCESS_LOG_FIELDS), 'Where to write access logs.'), {
  keys: ['access_logs.s3.enabled', 'access_logs.s3.bucket', 'access_logs.s3.prefix'],
  read: (all) =>
    all['access_logs.s3.enabled'] === 'true'
      ? { bucket: all['access_logs.s3.bucket'], prefix: all['access_logs.s3.prefix'] ?? '' }
      : undefined,
  write: (logs: LoadBalancerFields['accessLogs']) => ({
    'access_logs.s3.enabled': logs !== undefined,
    'access_logs.s3.bucket': logs?.bucket,
    'access_logs.s3.prefix': logs?.prefix,
  }),
});

export const DELETION_PROTECTION = 'deletion_protection.enabled';

/** It is no setting, because deleting the line of a setting would lift the protection. */
const deletionProtection = storedAs(
  optional(flag, "AWS's own protection, which trueup never lifts unasked.", { leftAsFound: true }),
  {
    keys: [DELETION_PROTECTION],
    read: (all) => all[DELETION_PROTECTION] === 'true',
    write: (isOn) => ({ [DELETION_PROTECTION]: isOn }),
  },
);

const fullMapping = object({
  subnet: required(reference('Subnet'), 'The subnet.'),
  elasticIp: optional(reference('ElasticIp'), 'For an internet-facing network one.'),
  privateIp: optional(ipAddress, 'For an internal network one.'),
});

const subnetMapping = decoded(anyOf(reference('Subnet'), fullMapping), (value) =>
  'refersTo' in value ? { subnet: value, elasticIp: undefined, privateIp: undefined } : value,
);

export const protocolOf = (spec: ListenerSpec, type: string): Protocol =>
  spec.protocol ?? (type === 'network' ? 'tcp' : 'http');

function checkListener(spec: ListenerSpec, type: string, at: string, refuse: Refuse): void {
  const protocol = protocolOf(spec, type);
  const isNetwork = type === 'network';
  if (isHttp(protocol) === isNetwork) {
    const fitting = isNetwork ? 'tcp, udp, tcp_udp or tls' : 'http or https';
    refuse(`${at}/protocol`, `A load balancer of type ${type} cannot listen for ${protocol}.`, `Use ${fitting}.`);
  }
  if (isSecure(protocol) && spec.certificates.length === 0) {
    refuse(`${at}/protocol`, `A listener for ${protocol} needs a certificate.`, 'Add certificates.');
  }
  if (!isSecure(protocol) && (spec.certificates.length > 0 || spec.sslPolicy)) {
    refuse(at, `A listener for ${protocol} has no certificate or SSL policy.`, 'Remove them, or use tls or https.');
  }
  if (isNetwork && (spec.rules.length > 0 || !('forward' in spec.action))) {
    refuse(at, 'A network load balancer only forwards.', 'Use type: application for rules, redirects and responses.');
  }
  if (protocol === 'tls' && 'forward' in spec.action && spec.action.stickiness) {
    refuse(`${at}/stickiness`, 'AWS has no stickiness for tls listeners.', 'Remove it.');
  }
  const { mutualTls, attributes } = spec.settings ?? {};
  if (mutualTls && !isSecure(protocol)) {
    refuse(`${at}/mutualTls`, `A listener for ${protocol} sees no client's certificate.`, 'Use tls or https.');
  } else if (mutualTls && isNetwork && mutualTls.mode !== 'verify') {
    refuse(`${at}/mutualTls`, `A tls listener has no ${mutualTls.mode}.`, 'Use verify, or a tcp listener.');
  }
  checkAttributes(attributes, listenerAttributes({ protocol }), new Map(), refuse, at);
  checkAction(spec, { protocol, port: spec.port }, at, refuse);
  for (const [index, rule] of spec.rules.entries())
    checkAction(rule, { protocol, port: spec.port }, `${at}/rules/${index}`, refuse);
  checkRepeatedRules(spec.rules, at, refuse);
}

const setting = settingsIn<LoadBalancer, CreateLoadBalancerInput>();

const WEB_ACL = '^arn:[\\w-]+:wafv2:[\\w-]+:\\d{12}:regional/webacl/[\\w-]+/[\\w-]+$';

const webAcl = setting(
  optional(anyOf(matching(WEB_ACL, 'the ARN of a regional web ACL'), oneOf(false)), 'For an application one.', {
    leftAsFound: true,
  }),
  {
    read: readBy(
      'wafv2:GetWebACLForResource',
      ([ResourceArn]) => ({ ResourceArn }),
      ({ WebACL }): string | false => WebACL?.ARN ?? false,
    ),
    awsDefault: false,
    misfit: ({ type }: { type: string }) =>
      type === 'application' ? undefined : { cause: `A ${type} load balancer takes no web ACL.`, fix: 'Remove it.' },
  },
);

/** For `status`: the ports on which the listener or one of its rules has such an extra. */
function portsWith(extra: 'logins' | 'mutualTls', listeners: Listener[]): string[] | undefined {
  const having = listeners.filter((listener) => withTheirRules([listener]).some(({ extras }) => extras?.[extra]));
  return orNothing(having.map(({ port }) => String(port)));
}

export const loadBalancer = defineKind<LoadBalancerFields, LoadBalancerFacts>()({
  summary: 'A network or application load balancer, with its listeners and their rules.',
  ownedBy: { tags: 'elbv2', type: 'loadbalancer' },
  implies: (spec) => [...impliedByDns(spec), ...impliedByAuto(spec)],
  inVpc: 'implied',
  awsName: ELB_NAME,
  ignorablePaths: [
    'listeners.certificates',
    'listeners.forward.weight',
    'listeners.rules',
    'listeners.rules.forward.weight',
  ],
  fields: {
    type: setting(required(oneOf('network', 'application'), 'Its type.', { change: 'replace' }), {
      at: 'Type',
      awsDefault: 'application',
    }),
    scheme: setting(scheme, { at: 'Scheme', awsDefault: 'internal' }),
    subnets: required(
      oneOrMany(subnetMapping, { minItems: 1 }),
      'One a zone. Of several that a lookup finds in a zone, the one in use is taken, else the lowest id.',
    ),
    listeners: defaulted(list(listener), [], 'One a port.'),
    ...WIRING_FIELDS,
    openEgress: optional(flag, "Let the stack's security group on it reach the providers of logins; on by default.", {
      change: 'uncompared',
    }),
    ...DNS_FIELDS,
    webAcl,
    crossZone: attribute(
      optional(flag, 'Spread traffic over all zones. Off by default; always on for an application one.'),
      'load_balancing.cross_zone.enabled',
      ({ type }: { type: string }) => (type === 'network' ? false : undefined),
    ),
    idleTimeout: attribute(
      optional(seconds(1, 4000), 'Seconds, for an application one; by default 60.'),
      'idle_timeout.timeout_seconds',
      ({ type }: { type: string }) => (type === 'network' ? undefined : DEFAULT_IDLE_TIMEOUT),
    ),
    accessLogs,
    ipAddressType: setting(
      defaulted(oneOf('ipv4', 'dualstack', 'dualstack-without-public-ipv4'), 'ipv4', 'Its addresses.'),
      { at: 'IpAddressType', awsDefault: 'ipv4' },
    ),
    deletionProtection,
    attributes,
  },
  check(spec, refuse) {
    checkDns(spec, refuse);
    checkAuto(spec, refuse);
    const isNetwork = spec.type === 'network';
    for (const [index, one] of spec.listeners.entries()) {
      checkListener(one, spec.type, `/spec/listeners/${index}`, refuse);
    }
    for (const [{ port }, index] of repeats(spec.listeners, (one) => one.port)) {
      refuse(`/spec/listeners/${index}/port`, `Two listeners share port ${port}.`, 'Remove one, or use tcp_udp.');
    }
    const { length } = spec.listeners.flatMap(({ rules }) => rules);
    if (length > MOST_LISTENER_RULES) {
      const cause = `It has ${length} listener rules, and trueup plans at most ${MOST_LISTENER_RULES}.`;
      refuse('/spec/listeners', cause, 'Spread them over several load balancers.');
    }
    if (isNetwork && spec.idleTimeout !== undefined) {
      refuse('/spec/idleTimeout', 'A network load balancer has no idleTimeout.', 'Remove it.');
    }
    refuseMisfits({ webAcl }, spec, refuse);
    if (!isNetwork && spec.crossZone === false) {
      refuse('/spec/crossZone', 'An application load balancer always spreads over zones.', 'Remove crossZone.');
    }
    for (const { subnet, elasticIp, privateIp } of spec.subnets) {
      if (elasticIp && !(isNetwork && spec.scheme === 'internet-facing')) {
        refuse(subnet.at, 'Only an internet-facing network load balancer takes an elasticIp.', 'Remove it.');
      }
      if (privateIp && !(isNetwork && spec.scheme === 'internal')) {
        refuse(subnet.at, 'Only an internal network load balancer takes a privateIp.', 'Remove it.');
      }
    }
    if (isNetwork && spec.ipAddressType === 'dualstack-without-public-ipv4') {
      refuse('/spec/ipAddressType', 'A network load balancer cannot do without IPv4.', 'Use ipv4 or dualstack.');
    }
    checkAttributes(spec.attributes, balancerAttributes(spec), fieldsByKey(loadBalancer.fields), refuse);
  },
  status: ({ listeners }, { state }) => ({
    phase: state,
    logins: portsWith('logins', listeners),
    mutualTls: portsWith('mutualTls', listeners),
  }),
  endpoint,
});
