import {
  addLogin,
  addPolicy,
  COGNITO,
  cognito,
  JWT,
  listenerOn,
  MUTUAL_TLS,
  OIDC,
  REWRITE,
  rulesOn,
  WEB_ACL,
} from '../diff/kinds/balancing/by-hand.js';
import {
  alb,
  balancerOf,
  CLASSIC,
  certificate,
  classic,
  group,
  LB,
  listening,
  machines,
  nlb,
  subnet,
} from '../diff/kinds/balancing/fixtures.js';
import { testErasure } from './harness.js';

const BLUE = 'TargetGroup/blue';
const Tags = [{ Key: 'cost-centre', Value: '42' }];
const pairs = (attributes) => Object.entries(attributes).map(([Key, Value]) => ({ Key, Value }));
const tagsOf = (sandbox, arn) => sandbox.call('elbv2', 'DescribeTags', { ResourceArns: [arn] }).TagDescriptions[0].Tags;

/** Applies the stack's other resources unchanged, with a second VPC that the subject is said to be in. */
const inOtherVpc = (address) => (stack) =>
  stack.with('Vpc/other', { cidr: '10.1.0.0/16' }).with(address, { vpc: 'other' });

const withSpares = (stack) => stack.with('Subnet/c', subnet(9, 'c')).with('SecurityGroup/spare');

function describeBalancer(sandbox, LoadBalancerArn) {
  const call = (action, input) => sandbox.call('elbv2', action, input);
  // A rule is known by its place, since its priority is trueup's to pick.
  const describeRule = ({ RuleArn, Priority, ...rule }, Key) => ({ Key, ...rule, Tags: tagsOf(sandbox, RuleArn) });
  const describeListener = ({ ListenerArn, ...listener }) => ({
    ...listener,
    ...call('DescribeListenerAttributes', { ListenerArn }),
    ...call('DescribeListenerCertificates', { ListenerArn }),
    Tags: tagsOf(sandbox, ListenerArn),
    Rules: call('DescribeRules', { ListenerArn })
      .Rules.filter(({ IsDefault }) => !IsDefault)
      .map(describeRule),
  });
  const [balancer] = call('DescribeLoadBalancers', { LoadBalancerArns: [LoadBalancerArn] }).LoadBalancers;
  return {
    ...balancer,
    ...call('DescribeLoadBalancerAttributes', { LoadBalancerArn }),
    ...call('DescribeCapacityReservation', { LoadBalancerArn }),
    ...(balancer.Type === 'application' &&
      sandbox.call('wafv2', 'GetWebACLForResource', { ResourceArn: LoadBalancerArn })),
    Listeners: call('DescribeListeners', { LoadBalancerArn }).Listeners.map(describeListener),
    Tags: tagsOf(sandbox, LoadBalancerArn),
  };
}

const secure = {
  port: 443,
  protocol: 'https',
  certificates: [certificate('a'), certificate('b')],
  forward: 'blue',
  rules: [
    { paths: '/admin/*', forward: 'blue' },
    { paths: '/api/*', forward: 'blue' },
    { paths: '/staff/*', forward: 'blue' },
  ],
};
const withRule = (index, change) => [
  { ...secure, rules: secure.rules.with(index, { ...secure.rules[index], ...change }) },
];

const application = {
  title: 'an application load balancer',
  address: LB,
  stack: withSpares(listening(alb, secure)),
  furnish(sandbox, LoadBalancerArn, idOf) {
    const call = (action, input) => sandbox.call('elbv2', action, input);
    const listener = listenerOn(sandbox, 443);
    const [admin, api, staff] = rulesOn(sandbox, 443);
    sandbox.hooks.addIpv6(idOf('Vpc/main'));
    for (const [holder, login] of [
      [listener, COGNITO],
      [admin, OIDC],
      [api, JWT],
      [staff, COGNITO],
    ])
      addLogin(sandbox, holder, login);
    call('ModifyRule', { RuleArn: api.arn, Transforms: [REWRITE] });
    call('ModifyListener', { ListenerArn: listener.arn, MutualAuthentication: MUTUAL_TLS });
    call('ModifyListenerAttributes', {
      ListenerArn: listener.arn,
      Attributes: pairs({
        'routing.http.response.server.enabled': 'false',
        'routing.http.response.strict_transport_security.header_value': 'max-age=600',
      }),
    });
    call('ModifyLoadBalancerAttributes', {
      LoadBalancerArn,
      Attributes: pairs({
        'client_keep_alive.seconds': '120',
        'connection_logs.s3.bucket': 'logs',
        'connection_logs.s3.enabled': 'true',
        'routing.http2.enabled': 'false',
        'zonal_shift.config.enabled': 'true',
      }),
    });
    call('ModifyCapacityReservation', { LoadBalancerArn, MinimumLoadBalancerCapacity: { CapacityUnits: 200 } });
    call('AddTags', { ResourceArns: [LoadBalancerArn, listener.arn, api.arn], Tags });
    sandbox.call('wafv2', 'AssociateWebACL', { ResourceArn: LoadBalancerArn, WebACLArn: WEB_ACL });
    balancerOf({ sandbox }).ipamPools = { Ipv4IpamPoolId: 'ipam-pool-1' };
  },
  describe: describeBalancer,
  renewed: /^(LoadBalancerName|DNSName) /,
  shown: [
    [/^WebACL/, /exposure.*lacks the web ACL/],
    [/^MinimumLoadBalancerCapacity/, /the reserved capacity of 200 units/],
    [
      /Rules\[0\]\.Actions\[\]\.(AuthenticateOidc|Order|Type = authenticate-oidc)/,
      /exposure.*removes the login \(authenticate-oidc/,
    ],
  ],
  edits: {
    type: {
      stack: (stack) =>
        listening(stack, { port: 80, forward: 'tcp' })
          .with(LB, { type: 'network' })
          .with('TargetGroup/tcp', group(9000, { protocol: 'tcp' })),
      // What has its default value tells of nobody's work.
      changes:
        /^Type |^Listeners\[80\]|^Attributes\[(?!client_keep|connection_logs.s3.[be]|routing.http2|zonal)|^Listeners\[443\]\.(?!Mutual|Rules\[1\]\.Trans|.*cost-centre)/,
      shown: [
        [/^Attributes\[client_keep/, /the attribute client_keep_alive.seconds=120/],
        [/^Attributes\[connection_logs/, /the attribute connection_logs.s3.bucket=logs/],
        [/^Attributes\[routing.http2/, /the attribute routing.http2.enabled=false/],
        [/^IpamPools/, /the IPAM pool/],
        [/MutualAuthentication/, /exposure.*removes the mutual TLS/],
        [/Transforms/, /the transform url-rewrite/],
        [/^Listeners.*cost-centre/, /the tag cost-centre=42 of listener 443/],
      ],
    },
    scheme: { to: 'internal', changes: /^Scheme |deny_all_igw/, shown: [[/^IpamPools/, /the IPAM pool ipam-pool-1/]] },
    subnets: { to: ['public-a', 'public-b', 'c'], changes: /^AvailabilityZones/ },
    listeners: [
      { to: [{ ...secure, forward: 'green' }], changes: /DefaultActions.*TargetGroupArn/ },
      {
        to: [{ ...secure, forward: undefined, respond: { status: 404 } }],
        changes: /DefaultActions\[\]\.(Forward|Fixed|Target|Type = f)/,
      },
      {
        to: [{ ...secure, certificates: [certificate('b')], sslPolicy: 'ELBSecurityPolicy-2016-08' }],
        changes: /Certificates|SslPolicy/,
      },
      { to: withRule(0, { forward: 'green' }), changes: /Rules\[0\].*TargetGroupArn/ },
      { to: withRule(0, { paths: ['/admin/*', '/admin'] }), changes: /Rules\[0\]\.Conditions/ },
      {
        to: withRule(1, { paths: '/api/v2/*', forward: 'green' }),
        changes: /Rules\[1\](\.Conditions|.*TargetGroupArn)/,
      },
      { to: [secure, { port: 80, forward: 'green' }], changes: /^Listeners\[80\]/ },
      {
        to: withRule(2, { authenticate: cognito({ scope: 'email' }) }),
        changes: /Rules\[2\].*(Cognito|trueup:given)/,
      },
      {
        to: withRule(0, { rewrite: { host: { regex: '^www', replace: 'admin' } } }),
        changes: /Rules\[0\].*(Transforms|trueup:given)/,
      },
      {
        to: [{ ...secure, mutualTls: { mode: 'passthrough' } }],
        changes: /MutualAuthentication|trueup:given/,
      },
      {
        to: [{ ...secure, attributes: { 'routing.http.response.x_frame_options.header_value': 'DENY' } }],
        changes: /x_frame_options|trueup:given/,
      },
    ],
    allowFrom: { to: ['10.0.0.0/8'] },
    securityGroups: { to: ['spare'], changes: /^SecurityGroups/ },
    openTargets: { to: false },
    openEgress: { to: false },
    webAcl: { to: `${WEB_ACL}2`, changes: /^WebACL/ },
    dns: { to: 'www.example.com' },
    crossZone: { to: true },
    idleTimeout: { to: 30, changes: /idle_timeout/ },
    accessLogs: { to: { bucket: 'logs' }, changes: /access_logs/ },
    ipAddressType: { to: 'dualstack', changes: /^IpAddressType/ },
    deletionProtection: { to: true, changes: /deletion_protection/ },
    attributes: { to: { 'waf.fail_open.enabled': 'true' }, changes: /waf.fail_open/ },
    awsName: { to: 'front', changes: /^LoadBalancerName/ },
    vpc: { to: 'main' },
  },
};

const tls = { port: 443, protocol: 'tls', certificates: certificate('a'), forward: 'blue' };
const plain = { port: 80, forward: 'red' };

const network = {
  title: 'a network load balancer',
  address: LB,
  stack: withSpares(listening(nlb, tls, plain)),
  furnish(sandbox, LoadBalancerArn, idOf) {
    const call = (action, input) => sandbox.call('elbv2', action, input);
    sandbox.hooks.addIpv6(idOf('Vpc/main'));
    call('SetSubnets', {
      LoadBalancerArn,
      IpAddressType: 'dualstack',
      EnablePrefixForIpv6SourceNat: 'on',
      SubnetMappings: [
        { SubnetId: idOf('Subnet/public-a') },
        { SubnetId: idOf('Subnet/public-b'), SourceNatIpv6Prefix: '2600:1f18:0:1:1::/80' },
      ],
    });
    balancerOf({ sandbox }).nodes[0].ipv6Address = '2600:1f18::10';
    const SecurityGroups = balancerOf({ sandbox }).groupIds;
    call('SetSecurityGroups', {
      LoadBalancerArn,
      SecurityGroups,
      EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic: 'off',
    });
    call('ModifyListener', {
      ListenerArn: listenerOn(sandbox, 443).arn,
      AlpnPolicy: ['HTTP2Preferred'],
      MutualAuthentication: MUTUAL_TLS,
    });
    const ListenerArn = listenerOn(sandbox, 80).arn;
    call('ModifyListenerAttributes', { ListenerArn, Attributes: pairs({ 'tcp.idle_timeout.seconds': '900' }) });
    call('CreateRule', {
      ListenerArn,
      Priority: 5,
      Conditions: [{ Field: 'source-ip', SourceIpConfig: { Values: ['10.0.0.0/8'] } }],
      Actions: [{ Type: 'forward', TargetGroupArn: idOf('TargetGroup/red') }],
    });
    call('ModifyLoadBalancerAttributes', {
      LoadBalancerArn,
      Attributes: pairs({ 'ipv6.deny_all_igw_traffic': 'true', 'secondary_ips.auto_assigned.per_subnet': '2' }),
    });
    return network.stack.with(LB, { ipAddressType: 'dualstack' });
  },
  describe: describeBalancer,
  renewed: /^(LoadBalancerName|DNSName) /,
  shown: [
    [/IPv6Address/, /the IPv6 address 2600:1f18::10/],
    [/SourceNatIpv6Prefixes/, /the source NAT prefix 2600/],
    [/^Listeners\[80\]\.Rules/, /rule 5 of listener 80/],
  ],
  edits: {
    subnets: [
      { to: ['public-a', 'public-b', 'c'], changes: /^AvailabilityZones\[\]\.(ZoneName|SubnetId)/ },
      { to: ['public-b'], changes: /^AvailabilityZones\[\]\.(ZoneName|SubnetId)/ },
    ],
    securityGroups: [
      { to: ['spare'], changes: /^SecurityGroups/ },
      { to: [], changes: /^SecurityGroups/, shown: [[/^Enforce/, /the exemption of PrivateLink traffic/]] },
    ],
    listeners: [
      { to: [{ ...tls, forward: 'green' }, plain], changes: /DefaultActions.*TargetGroupArn/ },
      {
        to: [{ port: 443, forward: 'blue' }, plain],
        changes: /^Listeners\[443\]\.(Protocol|SslPolicy|Certificates|Attributes)/,
        shown: [
          [/AlpnPolicy/, /the ALPN policy HTTP2Preferred of listener 443/],
          [/MutualAuthentication/, /exposure.*removes the mutual TLS \(verify\) of listener 443/],
        ],
      },
    ],
    crossZone: { to: true, changes: /cross_zone/ },
    ipAddressType: { to: 'ipv4', refused: /source NAT/ },
  },
};

const untagged = machines.with('Stack', { tags: undefined });

const httpGroup = {
  address: BLUE,
  stack: untagged,
  furnish(sandbox, _, idOf) {
    const call = (action, input) => sandbox.call('elbv2', action, input);
    const settings = {
      Protocol: 'HTTP',
      ProtocolVersion: 'HTTP2',
      Port: 8001,
      IpAddressType: 'ipv6',
      TargetControlPort: 3000,
    };
    const [{ TargetGroupArn }] = call('CreateTargetGroup', {
      Name: 'blue',
      VpcId: idOf('Vpc/main'),
      ...settings,
      Tags,
    }).TargetGroups;
    call('ModifyTargetGroupAttributes', {
      TargetGroupArn,
      Attributes: pairs({
        'load_balancing.cross_zone.enabled': 'false',
        'slow_start.duration_seconds': '60',
        'target_group_health.dns_failover.minimum_healthy_targets.count': 'off',
        'waf.http2.traffic_inspection_behavior': 'inspect_after_sufficient_data',
      }),
    });
    return untagged.with(BLUE, {
      protocol: 'http',
      protocolVersion: 'http2',
      port: 8001,
      lifecycle: { adopt: TargetGroupArn },
    });
  },
  describe(sandbox, TargetGroupArn) {
    const call = (action, input) => sandbox.call('elbv2', action, input);
    return {
      ...call('DescribeTargetGroups', { TargetGroupArns: [TargetGroupArn] }).TargetGroups[0],
      ...call('DescribeTargetGroupAttributes', { TargetGroupArn }),
      Targets: call('DescribeTargetHealth', { TargetGroupArn }).TargetHealthDescriptions.map(({ Target }) => Target.Id),
      Tags: tagsOf(sandbox, TargetGroupArn),
    };
  },
  renewed: /^TargetGroupName /,
  shown: [
    [/^IpAddressType/, /ipAddressType +ipv6 → ipv4/],
    [/^TargetControlPort/, /the target control port 3000/],
    [/slow_start/, /the attribute slow_start.duration_seconds=60/],
    [/waf.http2/, /the attribute waf.http2.traffic_inspection_behavior=inspect_after/],
  ],
  edits: {
    protocol: [
      { to: 'https', changes: /^Protocol / },
      {
        stack: (stack) => stack.with(BLUE, { protocol: 'tcp', protocolVersion: undefined }),
        changes:
          /^(Protocol|HealthCheck|Matcher)|^Attributes\[(?!slow_start|waf|load_balancing.cross|target_group_health)/,
      },
    ],
    port: { to: 9000, changes: /^Port / },
    targetType: { to: 'ip', changes: /^TargetType / },
    protocolVersion: { to: 'http1', changes: /^ProtocolVersion |rst_stream/ },
    ipAddressType: { to: 'ipv4', changes: /^IpAddressType/ },
    targets: { to: ['web-a'], refused: /no primary IPv6 address/ },
    healthCheck: { to: { path: '/healthz' }, changes: /^HealthCheckPath/ },
    deregistrationDelay: { to: 30, changes: /deregistration_delay/ },
    stickiness: { to: { cookie: 'session' }, changes: /stickiness/ },
    openOn: { to: 'web' },
    attributes: { to: { 'slow_start.duration_seconds': '90' }, changes: /slow_start/ },
    awsName: { to: 'other', changes: /^TargetGroupName/ },
    vpc: { stack: inOtherVpc(BLUE), changes: /^VpcId/ },
  },
};

const networkGroup = {
  title: 'the target group of a network load balancer',
  address: BLUE,
  stack: nlb,
  furnish(sandbox, TargetGroupArn) {
    sandbox.call('elbv2', 'ModifyTargetGroupAttributes', {
      TargetGroupArn,
      Attributes: pairs({
        'deregistration_delay.connection_termination.enabled': 'true',
        'target_health_state.unhealthy.connection_termination.enabled': 'false',
        'target_health_state.unhealthy.draining_interval_seconds': '120',
      }),
    });
  },
  describe: httpGroup.describe,
  renewed: httpGroup.renewed,
  edits: {
    proxyProtocol: { to: true, changes: /proxy_protocol/ },
    preserveClientIp: { to: false, changes: /preserve_client_ip/ },
  },
};

const classicSecure = {
  port: 443,
  protocol: 'https',
  instancePort: 8443,
  instanceProtocol: 'https',
  certificate: certificate('a'),
};
const classicPlain = classic.spec(CLASSIC).listeners[0];
const custom = { ...classicSecure, sslPolicy: 'hardened' };

const classicBalancer = {
  address: CLASSIC,
  stack: withSpares(classic.with(CLASSIC, { listeners: [classicPlain, classicSecure] })),
  furnish(sandbox) {
    const LoadBalancerName = balancerOf({ sandbox }).name;
    const call = (action, input) => sandbox.call('elb', action, { LoadBalancerName, ...input });
    const add = (...policy) => addPolicy(sandbox, LoadBalancerName, ...policy);
    add('hardened', 'SSLNegotiation', { 'Protocol-TLSv1.2': 'true', 'ECDHE-RSA-AES256-GCM-SHA384': 'true' });
    add('by-app', 'AppCookieStickiness', { CookieName: 'session' });
    add('by-hour', 'LBCookieStickiness', { CookieExpirationPeriod: '3600' });
    add('unused', 'LBCookieStickiness', { CookieExpirationPeriod: '60' });
    add('key', 'PublicKey', { PublicKey: 'MIIBIjAN' });
    add('pinned', 'BackendServerAuthentication', { PublicKeyPolicyName: 'key' });
    call('SetLoadBalancerPoliciesOfListener', { LoadBalancerPort: 80, PolicyNames: ['by-app'] });
    call('SetLoadBalancerPoliciesOfListener', { LoadBalancerPort: 443, PolicyNames: ['by-hour', 'hardened'] });
    call('SetLoadBalancerPoliciesForBackendServer', { InstancePort: 8443, PolicyNames: ['pinned'] });
    const AdditionalAttributes = pairs({ 'elb.http.desyncmitigationmode': 'strictest' });
    call('ModifyLoadBalancerAttributes', { LoadBalancerAttributes: { AdditionalAttributes } });
    sandbox.call('elb', 'AddTags', { LoadBalancerNames: [LoadBalancerName], Tags });
    return classicBalancer.stack.with(CLASSIC, { listeners: [classicPlain, custom] });
  },
  describe(sandbox, arn) {
    const LoadBalancerName = arn.split('/').at(-1);
    const LoadBalancerNames = [LoadBalancerName];
    const call = (action, input) => sandbox.call('elb', action, input);
    const [{ ListenerDescriptions, BackendServerDescriptions, Policies, ...balancer }] = call('DescribeLoadBalancers', {
      LoadBalancerNames,
    }).LoadBalancerDescriptions;
    const { PolicyDescriptions } = call('DescribeLoadBalancerPolicies', { LoadBalancerName });
    return {
      ...balancer,
      ...call('DescribeLoadBalancerAttributes', { LoadBalancerName }).LoadBalancerAttributes,
      Listeners: ListenerDescriptions.map((one) => ({ Port: one.Listener.LoadBalancerPort, ...one })),
      Backends: BackendServerDescriptions.map(({ InstancePort, PolicyNames }) => ({ Port: InstancePort, PolicyNames })),
      Policies: PolicyDescriptions.filter(({ PolicyName }) => !PolicyName.startsWith('trueup-')),
      Tags: call('DescribeTags', { LoadBalancerNames }).TagDescriptions[0].Tags,
    };
  },
  renewed: /^(LoadBalancerName|DNSName|CanonicalHostedZoneName) /,
  shown: [[/^Policies\[unused\]/, /the policy unused/]],
  edits: {
    scheme: { to: 'internal', changes: /^Scheme/ },
    subnets: { to: ['public-a', 'public-b', 'c'], changes: /^(Subnets|AvailabilityZones)/ },
    listeners: [
      { to: [classicPlain, classicSecure], changes: /PolicyNames\[\] = (hardened|trueup-)/ },
      { to: [classicPlain, { ...custom, certificate: certificate('b') }], changes: /SSLCertificateId/ },
      { to: [{ ...classicPlain, instancePort: 8081 }, custom], changes: /InstancePort|^HealthCheck.Target/ },
      { to: [classicPlain, { ...custom, instancePort: 9443 }], changes: /InstancePort|^Backends\[9443\]/ },
      {
        to: [{ ...classicPlain, protocol: 'tcp' }, custom],
        changes: /Protocol/,
        shown: [[/by-app/, /the policy by-app of listener 80/]],
      },
    ],
    instances: { to: ['web-a'], changes: /^Instances/ },
    healthCheck: { to: { path: '/healthz' }, changes: /^HealthCheck/ },
    proxyProtocol: { to: true, changes: /^Backends.*(Port = 8080|trueup-proxy)/ },
    crossZone: { to: true, changes: /^CrossZone/ },
    idleTimeout: { to: 30, changes: /IdleTimeout/ },
    connectionDraining: { to: 30, changes: /^ConnectionDraining/ },
    accessLogs: { to: { bucket: 'logs' }, changes: /^AccessLog/ },
    allowFrom: { to: ['10.0.0.0/8'] },
    securityGroups: { to: ['spare'], changes: /SecurityGroup/ },
    openTargets: { to: false },
    dns: { to: 'www.example.com' },
    openOn: { to: 'web' },
    awsName: { to: 'front', changes: /^LoadBalancerName/ },
    vpc: { to: 'main' },
  },
};

testErasure('balancers', [application, network, httpGroup, networkGroup, classicBalancer]);
