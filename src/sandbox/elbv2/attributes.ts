import type * as Elb from '@aws-sdk/client-elastic-load-balancing-v2';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { fromPairs, hasRepeats, isBetween, lookup, type Table, toPairs } from '../data.js';
import { invalid, misconfigured } from '../errors.js';
import { bucketExists } from '../identities.js';
import { findBalancer, findListener, findTargetGroup, isHttp } from './resources.js';
import { forwardsOf } from './routing.js';
import type { Listener, LoadBalancer, TargetGroup } from './state.js';

interface Attribute {
  initial: string;
  accepts(value: string): boolean;
}

const choice = (initial: string, ...others: string[]): Attribute => ({
  initial,
  accepts: (value) => value === initial || others.includes(value),
});
const flag = (initial: boolean) => choice(String(initial), String(!initial));
const text: Attribute = { initial: '', accepts: () => true };
const range = (initial: number | 'off', least: number, most: number): Attribute => ({
  initial: String(initial),
  accepts: (value) => value === String(initial) || (/^\d+$/.test(value) && isBetween(Number(value), least, most)),
});
const logs = (kind: string) => ({
  [`${kind}.s3.enabled`]: flag(false),
  [`${kind}.s3.bucket`]: text,
  [`${kind}.s3.prefix`]: text,
});

function balancerAttributes({ type, scheme }: LoadBalancer): Table<Attribute> {
  const shared = {
    ...logs('access_logs'),
    'deletion_protection.enabled': flag(false),
    'ipv6.deny_all_igw_traffic': flag(scheme === 'internal'),
    'zonal_shift.config.enabled': flag(false),
  };
  if (type === 'network') {
    return {
      ...shared,
      'load_balancing.cross_zone.enabled': flag(false),
      'dns_record.client_routing_policy': choice(
        'any_availability_zone',
        'availability_zone_affinity',
        'partial_availability_zone_affinity',
      ),
      'secondary_ips.auto_assigned.per_subnet': range(0, 0, 7),
    };
  }
  return {
    ...shared,
    ...logs('connection_logs'),
    ...logs('health_check_logs'),
    'load_balancing.cross_zone.enabled': choice('true'),
    'idle_timeout.timeout_seconds': range(60, 1, 4000),
    'client_keep_alive.seconds': range(3600, 60, 604800),
    'routing.http.desync_mitigation_mode': choice('defensive', 'monitor', 'strictest'),
    'routing.http.drop_invalid_header_fields.enabled': flag(false),
    'routing.http.preserve_host_header.enabled': flag(false),
    'routing.http.x_amzn_tls_version_and_cipher_suite.enabled': flag(false),
    'routing.http.x_amzn_tls_kx.enabled': flag(false),
    'routing.http.xff_client_port.enabled': flag(false),
    'routing.http.xff_header_processing.mode': choice('append', 'preserve', 'remove'),
    'routing.http2.enabled': flag(true),
    'waf.fail_open.enabled': flag(false),
  };
}

function groupAttributes({ protocol, protocolVersion, targetType }: TargetGroup): Table<Attribute> {
  if (targetType === 'lambda') return { 'lambda.multi_value_headers.enabled': flag(false) };
  const shared = {
    'deregistration_delay.timeout_seconds': range(300, 0, 3600),
    'stickiness.enabled': protocol === 'TLS' ? choice('false') : flag(false),
    'load_balancing.cross_zone.enabled': choice('use_load_balancer_configuration', 'true', 'false'),
    'target_group_health.dns_failover.minimum_healthy_targets.count': {
      initial: '1',
      accepts: range('off', 1, 3000).accepts,
    },
    'target_group_health.dns_failover.minimum_healthy_targets.percentage': range('off', 1, 100),
    'target_group_health.unhealthy_state_routing.minimum_healthy_targets.count': range(1, 1, 3000),
    'target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage': range('off', 1, 100),
  };
  if (isHttp(protocol)) {
    return {
      ...shared,
      'stickiness.type': choice('lb_cookie', 'app_cookie'),
      'stickiness.lb_cookie.duration_seconds': range(86400, 1, 604800),
      'stickiness.app_cookie.duration_seconds': range(86400, 1, 604800),
      'stickiness.app_cookie.cookie_name': { initial: '', accepts: (name) => !name.startsWith('AWSALB') },
      'load_balancing.algorithm.type': choice('round_robin', 'least_outstanding_requests', 'weighted_random'),
      'load_balancing.algorithm.anomaly_mitigation': choice('off', 'on'),
      'slow_start.duration_seconds': range(0, 30, 900),
      ...(protocolVersion !== 'HTTP1' && { 'routing.http2.rst_stream_error_forwarding.enabled': flag(false) }),
      ...(protocolVersion === 'HTTP2' && {
        'waf.http2.traffic_inspection_behavior': choice('inspect_immediately', 'inspect_after_sufficient_data'),
      }),
    };
  }
  const carriesUdp = protocol.endsWith('UDP');
  return {
    ...shared,
    'stickiness.type': choice('source_ip'),
    'proxy_protocol_v2.enabled': flag(false),
    'preserve_client_ip.enabled': carriesUdp ? choice('true') : flag(targetType !== 'ip'),
    'deregistration_delay.connection_termination.enabled': flag(carriesUdp),
    'target_health_state.unhealthy.connection_termination.enabled': flag(true),
    'target_health_state.unhealthy.draining_interval_seconds': range(0, 0, 360000),
  };
}

const RESPONSE_HEADERS = `strict_transport_security content_security_policy x_content_type_options x_frame_options
  access_control_allow_origin access_control_allow_methods access_control_allow_headers access_control_allow_credentials
  access_control_expose_headers access_control_max_age`;

const REQUEST_HEADERS = `tls_version tls_cipher_suite mtls_clientcert mtls_clientcert_serial_number mtls_clientcert_issuer
  mtls_clientcert_subject mtls_clientcert_validity mtls_clientcert_leaf`;

const headers = (names: string, keyOf: (name: string) => string): Table<Attribute> =>
  Object.fromEntries(names.split(/\s+/).map((name) => [keyOf(name), text]));

function listenerAttributes({ protocol }: Listener): Table<Attribute> {
  if (!isHttp(protocol)) return protocol.startsWith('TCP') ? { 'tcp.idle_timeout.seconds': range(350, 60, 6000) } : {};
  return {
    'routing.http.response.server.enabled': flag(true),
    ...headers(RESPONSE_HEADERS, (name) => `routing.http.response.${name}.header_value`),
    ...(protocol === 'HTTPS' && headers(REQUEST_HEADERS, (name) => `routing.http.request.x_amzn_${name}.header_name`)),
  };
}

const initialValues = (known: Table<Attribute>): Table<string> =>
  Object.fromEntries(Object.entries(known).map(([key, { initial }]) => [key, initial]));

export const initialAttributes = (owner: LoadBalancer | TargetGroup): Table<string> =>
  initialValues('scheme' in owner ? balancerAttributes(owner) : groupAttributes(owner));

const renderListenerAttributes = (listener: Listener) => ({
  Attributes: Object.entries(listenerAttributes(listener)).map(([Key, { initial }]) => ({
    Key,
    Value: listener.attributes?.[Key] ?? initial,
  })),
});

function merge(known: Table<Attribute>, current: Table<string>, changes: Elb.LoadBalancerAttribute[]): Table<string> {
  if (changes.length === 0 || hasRepeats(changes.map(({ Key }) => Key)))
    invalid('Attributes must be given, each of them once');
  for (const { Key, Value = '' } of changes) {
    const attribute = lookup(known, Key) ?? invalid(`Attribute key '${Key}' is not recognized for this type`);
    if (!attribute.accepts(Value)) invalid(`The value '${Value}' is not valid for '${Key}'`);
  }
  return { ...current, ...fromPairs(changes) };
}

function checkBalancer(cloud: Cloud, balancer: LoadBalancer, attributes: Table<string>, changes: Table<string>): void {
  for (const logs of ['access_logs', 'connection_logs', 'health_check_logs']) {
    const bucket = attributes[`${logs}.s3.bucket`];
    const enabled = attributes[`${logs}.s3.enabled`] === 'true';
    if (!bucket && (enabled || `${logs}.s3.bucket` in changes))
      invalid(`The value of '${logs}.s3.bucket' cannot be empty`);
    if (enabled && !bucketExists(cloud, bucket)) misconfigured(`S3Bucket: ${bucket} does not exist`);
  }
  if (balancer.ipAddressType === 'ipv4' && 'ipv6.deny_all_igw_traffic' in changes)
    invalid("The key 'ipv6.deny_all_igw_traffic' is not supported on load balancers with IP address type 'ipv4'");
  const secondaries = 'secondary_ips.auto_assigned.per_subnet';
  if (Number(attributes[secondaries]) < Number(balancer.attributes[secondaries]))
    misconfigured('The number of secondary IP addresses cannot be decreased');
}

function checkGroup(cloud: Cloud, group: TargetGroup, attributes: Table<string>): void {
  const is = (key: string, value: string) => attributes[key] === value;
  if (
    is('load_balancing.algorithm.anomaly_mitigation', 'on') &&
    !is('load_balancing.algorithm.type', 'weighted_random')
  )
    misconfigured('Anomaly mitigation needs the weighted_random algorithm');
  const drains = Number(attributes['target_health_state.unhealthy.draining_interval_seconds']) > 0;
  if (drains && is('target_health_state.unhealthy.connection_termination.enabled', 'true'))
    misconfigured('A draining interval needs connection termination to be off');

  if (!is('stickiness.enabled', 'true')) return;
  if (is('stickiness.type', 'app_cookie') && !attributes['stickiness.app_cookie.cookie_name'])
    misconfigured('You must set an application cookie name to enable stickiness of type app_cookie');
  // The guide states this rule for actions. That AWS checks it from the group's side too is the stricter reading.
  const balancer = lookup(cloud.state.loadBalancers, group.loadBalancerArn);
  for (const { TargetGroups = [], TargetGroupStickinessConfig } of balancer ? forwardsOf(balancer) : []) {
    const isShared = TargetGroups.length > 1 && TargetGroups.some(({ TargetGroupArn }) => TargetGroupArn === group.arn);
    if (isShared && !TargetGroupStickinessConfig?.Enabled)
      misconfigured('You must enable group stickiness on each rule that shares this target group with others');
  }
}

export const attributeActions = {
  DescribeLoadBalancerAttributes: action(['LoadBalancerArn!'], (cloud, input) => ({
    Attributes: toPairs(findBalancer(cloud, input.LoadBalancerArn).attributes),
  })),

  ModifyLoadBalancerAttributes: action(['LoadBalancerArn!', 'Attributes!'], (cloud, input) => {
    const balancer = findBalancer(cloud, input.LoadBalancerArn);
    if (input.Attributes.length > 20) invalid('At most 20 attributes can be set in one call');
    const attributes = merge(balancerAttributes(balancer), balancer.attributes, input.Attributes);
    checkBalancer(cloud, balancer, attributes, fromPairs(input.Attributes));
    balancer.attributes = attributes;
    return { Attributes: toPairs(attributes) };
  }),

  DescribeListenerAttributes: action(['ListenerArn!'], (cloud, input) =>
    renderListenerAttributes(findListener(cloud, input.ListenerArn).listener),
  ),

  ModifyListenerAttributes: action(['ListenerArn!', 'Attributes!'], (cloud, input) => {
    const { listener } = findListener(cloud, input.ListenerArn);
    listener.attributes = merge(listenerAttributes(listener), listener.attributes ?? {}, input.Attributes);
    return renderListenerAttributes(listener);
  }),

  DescribeTargetGroupAttributes: action(['TargetGroupArn!'], (cloud, input) => ({
    Attributes: toPairs(findTargetGroup(cloud, input.TargetGroupArn).attributes),
  })),

  ModifyTargetGroupAttributes: action(['TargetGroupArn!', 'Attributes!'], (cloud, input) => {
    const group = findTargetGroup(cloud, input.TargetGroupArn);
    if (group.targetType === 'alb')
      misconfigured("The attributes of a target group of the type 'alb' cannot be changed");
    const attributes = merge(groupAttributes(group), group.attributes, input.Attributes);
    checkGroup(cloud, group, attributes);
    group.attributes = attributes;
    return { Attributes: toPairs(attributes) };
  }),
} satisfies Actions<Elb.ElasticLoadBalancingV2>;
