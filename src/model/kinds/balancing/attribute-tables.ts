/** The attributes that have no field of their own, as AWS's API reference lists them. */
import { rememberedBy } from '../../collections.js';
import { type AttributeTable, anyText, attributeTable, between, firstOf, toggle } from './attributes.js';
import { isHttp } from './listeners.js';

const MOST_TARGETS = 3000;

const attributesOfBalancer = (balancer: { type: string; scheme: string; ipAddressType: string }) =>
  attributeTable(
    [false, { 'zonal_shift.config.enabled': toggle(false) }],
    [
      balancer.ipAddressType === 'ipv4' && 'a load balancer with IPv6 addresses',
      { 'ipv6.deny_all_igw_traffic': toggle(balancer.scheme === 'internal') },
    ],
    [
      balancer.type !== 'network' && 'a network load balancer',
      {
        'dns_record.client_routing_policy': firstOf(
          'any_availability_zone',
          'partial_availability_zone_affinity',
          'availability_zone_affinity',
        ),
        'secondary_ips.auto_assigned.per_subnet': between(0, 7, 0),
      },
    ],
    [
      balancer.type !== 'application' && 'an application load balancer',
      {
        'client_keep_alive.seconds': between(60, 604_800, 3600),
        'connection_logs.s3.bucket': anyText,
        'connection_logs.s3.enabled': toggle(false),
        'connection_logs.s3.prefix': anyText,
        'health_check_logs.s3.bucket': anyText,
        'health_check_logs.s3.enabled': toggle(false),
        'health_check_logs.s3.prefix': anyText,
        'routing.http.desync_mitigation_mode': firstOf('defensive', 'monitor', 'strictest'),
        'routing.http.drop_invalid_header_fields.enabled': toggle(false),
        'routing.http.preserve_host_header.enabled': toggle(false),
        'routing.http.x_amzn_tls_kx.enabled': toggle(false),
        'routing.http.x_amzn_tls_version_and_cipher_suite.enabled': toggle(false),
        'routing.http.xff_client_port.enabled': toggle(false),
        'routing.http.xff_header_processing.mode': firstOf('append', 'preserve', 'remove'),
        'routing.http2.enabled': toggle(true),
        'waf.fail_open.enabled': toggle(false),
      },
    ],
  );

interface Group {
  protocol: string;
  targetType: string;
  protocolVersion?: string | undefined;
}

const FUNCTION_ATTRIBUTES = { 'lambda.multi_value_headers.enabled': toggle(false) };

/** A function's group has one attribute and no other, and AWS fixes those of a load balancer's. */
function attributesOfGroup(group: Group): AttributeTable {
  const ofFunctions = attributeTable([group.targetType !== 'lambda' && 'a lambda group', FUNCTION_ATTRIBUTES]);
  const unfit = !['instance', 'ip'].includes(group.targetType) && 'a group of instances or addresses';
  const ofServers = Array.from(
    serverAttributes(group),
    ([key, facts]) => [key, unfit ? { ...facts, unfit } : facts] as const,
  );
  return new Map([...ofServers, ...ofFunctions]);
}

const serverAttributes = (group: Group) =>
  attributeTable(
    [
      false,
      {
        'load_balancing.cross_zone.enabled': firstOf('use_load_balancer_configuration', 'true', 'false'),
        'target_group_health.dns_failover.minimum_healthy_targets.count': between(1, MOST_TARGETS, 1, 'off'),
        'target_group_health.dns_failover.minimum_healthy_targets.percentage': between(1, 100, 'off', 'off'),
        'target_group_health.unhealthy_state_routing.minimum_healthy_targets.count': between(1, MOST_TARGETS, 1),
        'target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage': between(1, 100, 'off', 'off'),
      },
    ],
    [
      !isHttp(group.protocol) && 'an HTTP group',
      {
        'load_balancing.algorithm.anomaly_mitigation': firstOf('off', 'on'),
        'load_balancing.algorithm.type': firstOf('round_robin', 'least_outstanding_requests', 'weighted_random'),
        'slow_start.duration_seconds': between(30, 900, 0, '0'),
      },
    ],
    [
      group.protocolVersion !== 'http2' && 'an http2 group',
      { 'waf.http2.traffic_inspection_behavior': firstOf('inspect_immediately', 'inspect_after_sufficient_data') },
    ],
    [
      group.protocolVersion !== 'http2' && group.protocolVersion !== 'grpc' && 'an http2 or grpc group',
      { 'routing.http2.rst_stream_error_forwarding.enabled': toggle(false) },
    ],
    [
      isHttp(group.protocol) && 'the group of a network load balancer',
      {
        'deregistration_delay.connection_termination.enabled': toggle(group.protocol.endsWith('udp')),
        'target_health_state.unhealthy.connection_termination.enabled': toggle(true),
        'target_health_state.unhealthy.draining_interval_seconds': between(0, 360_000, 0),
      },
    ],
  );

const RESPONSE_HEADERS = [
  'access_control_allow_credentials',
  'access_control_allow_headers',
  'access_control_allow_methods',
  'access_control_allow_origin',
  'access_control_expose_headers',
  'access_control_max_age',
  'content_security_policy',
  'strict_transport_security',
  'x_content_type_options',
  'x_frame_options',
].map((name) => `routing.http.response.${name}.header_value`);

const REQUEST_HEADERS = [
  ...['', '_issuer', '_leaf', '_serial_number', '_subject', '_validity'].map((part) => `mtls_clientcert${part}`),
  'tls_cipher_suite',
  'tls_version',
].map((name) => `routing.http.request.x_amzn_${name}.header_name`);

const texts = (keys: string[]) => Object.fromEntries(keys.map((key) => [key, anyText]));

const attributesOfListener = ({ protocol }: { protocol: string }) =>
  attributeTable(
    [!protocol.startsWith('tcp') && 'a tcp listener', { 'tcp.idle_timeout.seconds': between(60, 6000, 350) }],
    [
      !isHttp(protocol) && 'an http or https listener',
      { 'routing.http.response.server.enabled': toggle(true), ...texts(RESPONSE_HEADERS) },
    ],
    [protocol !== 'https' && 'an https listener', texts(REQUEST_HEADERS)],
  );

export const balancerAttributes = rememberedBy(
  ({ type, scheme, ipAddressType }) => `${type} ${scheme} ${ipAddressType}`,
  attributesOfBalancer,
);

export const targetGroupAttributes = rememberedBy(
  ({ protocol, targetType, protocolVersion }) => `${protocol} ${targetType} ${protocolVersion}`,
  attributesOfGroup,
);

export const listenerAttributes = rememberedBy(({ protocol }) => protocol, attributesOfListener);
