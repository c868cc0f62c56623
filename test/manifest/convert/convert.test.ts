import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { TrueupError } from '../../../src/model/problem.js';
import { fleetOf, vpcIn } from '../../support/importing.js';
import { refusalOf } from '../../support/refusals.js';
import { servedShare, workingEntrances } from '../../support/traffic.js';
import {
  CERTIFICATE,
  classic,
  cluster,
  convert,
  LOCAL,
  NODES,
  network,
  SECURE,
  service,
  subnetsFor,
  WEB,
} from './services.js';

const test = suite('convert');

test("a plain Service is a public Classic load balancer with the cloud provider's defaults", () => {
  const stack = convert(service());
  assert.equal(stack.spec('Stack'), { vpc: 'vpc-12345678', scope: NODES.tags });
  assert.equal(stack.spec('ClassicLoadBalancer/web'), {
    scheme: 'internet-facing',
    subnets: subnetsFor('elb'),
    allowFrom: ['0.0.0.0/0'],
    listeners: [{ port: 80, instancePort: 30080 }],
    instances: NODES,
    healthCheck: { protocol: 'tcp', port: 30080, interval: 10, timeout: 5, healthyThreshold: 2, unhealthyThreshold: 6 },
  });
  assert.equal(stack.warnings, []);
});

const TUNED = {
  internal: '0.0.0.0/0',
  'ssl-cert': CERTIFICATE,
  'ssl-ports': 'secure',
  'ssl-negotiation-policy': 'ELBSecurityPolicy-2016-08',
  'backend-protocol': 'http',
  'access-log-enabled': 'true',
  'access-log-s3-bucket-name': 'logs',
  'access-log-s3-bucket-prefix': 'edge',
  'cross-zone-load-balancing-enabled': 'True',
  'additional-resource-tags': 'team=web, bare,empty=',
  'healthcheck-interval': '20',
  'healthcheck-timeout': '4',
  'healthcheck-healthy-threshold': '4',
  'healthcheck-unhealthy-threshold': '5',
};
const TUNED_SPEC = { ports: [WEB, SECURE], loadBalancerSourceRanges: ['10.0.0.0/8'], ...LOCAL };
const TUNED_CHECK = {
  protocol: 'http',
  port: 32000,
  path: '/healthz',
  interval: 20,
  timeout: 4,
  healthyThreshold: 4,
  unhealthyThreshold: 5,
};
const CLASSIC_ONLY = {
  'access-log-emit-interval': '5',
  'connection-draining-enabled': 'true',
  'connection-draining-timeout': '45',
  'connection-idle-timeout': '120',
  'proxy-protocol': '*',
  'extra-security-groups': 'sg-12345678',
};

test('carries over every Classic annotation', () => {
  const stack = convert(service({ ...TUNED, ...CLASSIC_ONLY }, TUNED_SPEC));
  assert.equal(stack.spec('ClassicLoadBalancer/web'), {
    subnets: subnetsFor('internal-elb'),
    allowFrom: ['10.0.0.0/8'],
    securityGroups: ['sg-12345678'],
    listeners: [
      { port: 80, instancePort: 30080, protocol: 'http' },
      {
        port: 443,
        instancePort: 30443,
        protocol: 'https',
        certificate: CERTIFICATE,
        sslPolicy: 'ELBSecurityPolicy-2016-08',
      },
    ],
    instances: NODES,
    healthCheck: TUNED_CHECK,
    proxyProtocol: true,
    crossZone: true,
    idleTimeout: 120,
    connectionDraining: 45,
    accessLogs: { bucket: 'logs', prefix: 'edge', interval: 300 },
    tags: { team: 'web', bare: '', empty: '' },
  });
  assert.equal(stack.warnings, []);
});

test('the backend protocol decides both sides of a Classic listener, and its check', () => {
  const sides = (backend) => {
    const { listeners, healthCheck } = classic({ 'ssl-cert': CERTIFICATE, 'backend-protocol': backend });
    return [listeners[0].protocol, listeners[0].instanceProtocol, healthCheck.protocol].join();
  };
  assert.equal(['', 'tcp', 'ssl', 'http', 'https'].map(sides), [
    'ssl,,tcp',
    'ssl,,tcp',
    'ssl,ssl,ssl',
    'https,,tcp',
    'https,https,ssl',
  ]);
});

test('a network load balancer has no group, and a target group for each port', () => {
  const stack = network({ ...TUNED, 'backend-protocol': 'ssl' }, TUNED_SPEC);
  const tags = { team: 'web', bare: '', empty: '' };
  assert.equal(stack.spec('LoadBalancer/web'), {
    type: 'network',
    subnets: subnetsFor('internal-elb'),
    allowFrom: ['10.0.0.0/8'],
    securityGroups: [],
    listeners: [
      { port: 80, forward: 'web-80' },
      {
        port: 443,
        protocol: 'tls',
        certificates: [CERTIFICATE],
        sslPolicy: 'ELBSecurityPolicy-2016-08',
        forward: 'web-443',
      },
    ],
    crossZone: true,
    accessLogs: { bucket: 'logs', prefix: 'edge' },
    tags,
  });
  assert.equal(stack.spec('TargetGroup/web-443'), {
    protocol: 'tls',
    port: 30443,
    targets: NODES,
    healthCheck: TUNED_CHECK,
    tags,
  });
  assert.equal(stack.warnings, []);
});

test("network health checks take the cloud provider's defaults for each traffic policy", () => {
  const check = (annotations, spec?) => network(annotations, spec).spec('TargetGroup/web-80').healthCheck;
  assert.equal(check({}), { healthyThreshold: 3, unhealthyThreshold: 3 });
  assert.equal(check({}, LOCAL), {
    protocol: 'http',
    port: 32000,
    path: '/healthz',
    interval: 10,
    timeout: 10,
    healthyThreshold: 2,
  });
  const own = check(
    { 'healthcheck-protocol': 'HTTPS', 'healthcheck-port': 'traffic-port', 'healthcheck-path': '/up' },
    LOCAL,
  );
  assert.equal([own.protocol, own.port, own.path], ['https', undefined, '/up']);
});

test('pairs Elastic IPs with subnets, which are given by id or by name', () => {
  const stack = network({
    subnets: 'subnet-12345678, edge-b',
    'eip-allocations': 'eipalloc-11111111,eipalloc-22222222',
  });
  assert.equal(stack.spec('LoadBalancer/web').subnets, [
    { subnet: 'subnet-12345678', elasticIp: 'eipalloc-11111111' },
    { subnet: { tags: { Name: 'edge-b' }, scoped: false }, elasticIp: 'eipalloc-22222222' },
  ]);
});

test('named security groups take the place of the source ranges', () => {
  const { allowFrom, securityGroups, openTargets } = classic({
    'security-groups': 'sg-11111111',
    'extra-security-groups': 'sg-22222222',
  });
  assert.equal([allowFrom, securityGroups, openTargets], [undefined, ['sg-11111111', 'sg-22222222'], true]);
  assert.equal(
    classic({ 'service.beta.kubernetes.io/load-balancer-source-ranges': '10.1.0.0/16, 10.2.0.0/16' }).allowFrom,
    ['10.1.0.0/16', '10.2.0.0/16'],
  );
});

test('joins TCP and UDP that share a port and a node port', () => {
  const ports = ['TCP', 'UDP'].map((protocol) => ({ port: 53, nodePort: 30053, protocol }));
  assert.is(network({}, { ports }).spec('TargetGroup/web-53').protocol, 'tcp_udp');
});

test('reads lists, and keeps the Services of two namespaces apart', () => {
  const { kind, ...item } = service();
  const other = { ...item, metadata: { name: 'web', namespace: 'shop' } };
  const stack = convert({ kind: 'List', items: [service(), { kind: 'ServiceList', items: [other] }] });
  assert.equal(
    stack.documents.map(({ metadata }) => metadata.name),
    ['edge', 'web', 'shop-web'],
  );
});

const TLS = { 'ssl-cert': CERTIFICATE, 'ssl-negotiation-policy': 'ELBSecurityPolicy-2016-08' };

const LOSSES = [
  ['aws-load-balancer-proxy-protocol is not carried over', { type: 'nlb', 'proxy-protocol': '*' }],
  ['aws-load-balancer-eip-allocations is not carried over', { 'eip-allocations': 'eipalloc-11111111' }],
  ['eip-allocations is not carried over: each address', { type: 'nlb', 'eip-allocations': 'eipalloc-11111111' }],
  ['connection-draining-timeout is not carried over', { 'connection-draining-timeout': '30' }],
  ['external-dns.alpha.kubernetes.io/hostname is not', { 'external-dns.alpha.kubernetes.io/hostname': 'a.test' }],
  ['target-node-labels became a lookup of instance tags', { 'target-node-labels': 'pool=edge' }],
  ['With no SSL policy given', { 'ssl-cert': CERTIFICATE }],
  ['its targets are the addresses of pods', { type: 'nlb-ip' }],
  ['its targets are the addresses of pods', { type: 'external', 'nlb-target-type': 'ip' }],
  ['alpn-policy is not carried over', { type: 'external', 'alpn-policy': 'HTTP2Only' }],
  ['target-group-attributes is not carried over', { 'target-group-attributes': 'a=b' }],
  ['private-ipv4-addresses is not carried over: each', { type: 'external', 'private-ipv4-addresses': '10.0.2.9' }],
  ['backend-protocol is not carried over', { type: 'nlb', 'backend-protocol': 'http' }],
  ['backend-protocol is not carried over', { type: 'nlb', 'backend-protocol': 'ssl' }],
  ['ssl-cert is not carried over', { 'ssl-cert': CERTIFICATE, 'ssl-ports': 'https' }],
  ['ssl-cert is not carried over', { type: 'external', 'ssl-cert': CERTIFICATE, 'ssl-ports': '*' }],
  ['In ssl-ports, 8443 is not carried over', { ...TLS, 'ssl-ports': '80,8443' }],
  ['Only the first certificate', { ...TLS, 'ssl-cert': `${CERTIFICATE},${CERTIFICATE}0` }],
  [
    'stickiness is not carried over to TLS',
    { type: 'nlb', ...TLS, 'backend-protocol': 'ssl', 'target-group-attributes': 'stickiness.enabled=true' },
  ],
  ['To be safe, it is made internal', { type: 'nlb', scheme: 'internal' }],
  ['internal is not carried over: scheme decides', { type: 'external', scheme: 'internet-facing', internal: 'true' }],
  ['no such field here. Did you mean "loadBalancerSourceRanges"?', {}, { loadBalancerSourceRange: ['10.0.0.0/8'] }],
  ['Did you mean "protocol"?', {}, { ports: [{ ...WEB, protocl: 'UDP' }] }],
  ['externalIPs is not carried over', {}, { externalIPs: ['192.0.2.1'] }],
  ['ipFamilies is not carried over', {}, { ipFamilies: ['IPv6'] }],
  ['ipFamilyPolicy is not carried over', {}, { ipFamilyPolicy: 'RequireDualStack' }],
  ['allocateLoadBalancerNodePorts is off', {}, { allocateLoadBalancerNodePorts: false, ports: [WEB, { port: 81 }] }],
  ['loadBalancerClass hands it to another controller', {}, { loadBalancerClass: 'metallb.io/metallb' }],
  ['not a Service of type LoadBalancer', {}, { type: 'ClusterIP' }],
  ['Port 81 is left out: it has no nodePort', {}, { ports: [WEB, { port: 81 }] }],
  ['Port 53 is left out: this type of load balancer has no UDP', {}, { ports: [WEB, { port: 53, protocol: 'UDP' }] }],
  ['Port 80 for UDP is left out', { type: 'nlb' }, { ports: [WEB, { port: 80, nodePort: 30081, protocol: 'UDP' }] }],
  ['has no healthCheckNodePort', {}, { externalTrafficPolicy: 'Local' }],
  ['sessionAffinity is not carried over', {}, { sessionAffinity: 'ClientIP' }],
  ['loadBalancerIP is not carried over', {}, { loadBalancerIP: '192.0.2.1' }],
  [
    'loadBalancerSourceRanges is not carried over',
    { 'security-groups': 'sg-11111111' },
    { loadBalancerSourceRanges: ['10.0.0.0/8'] },
  ],
];

test('names in one warning each thing that it does not carry over', () => {
  for (const [expected, annotations, spec] of LOSSES) {
    const { warnings } = convert([service(annotations, spec), service({}, {}, 'plain')]);
    assert.is(warnings.length, 1, `${expected}: ${warnings}`);
    assert.match(warnings[0], /^in.yaml:\d+:\d+ {2}Service web: /);
    assert.match(warnings[0], expected);
  }
});

const FAULTS = [
  ['connection-idle-timeout must be a whole number', service({ 'connection-idle-timeout': '1m' })],
  ['cross-zone-load-balancing-enabled must be true or false', service({ 'cross-zone-load-balancing-enabled': 'yes' })],
  ['proxy-protocol must be *', service({ 'proxy-protocol': 'true' })],
  ['"web" is not an id', service({ 'security-groups': 'web' })],
  ['"office" is not a range', service({}, { loadBalancerSourceRanges: ['office'] })],
  ['loadBalancerSourceRanges must be a list', service({}, { loadBalancerSourceRanges: '10.0.0.0/8' })],
  [
    'numbers of Elastic IPs and of subnets differ',
    service({ type: 'nlb', subnets: 'a,b', 'eip-allocations': 'eipalloc-11111111' }),
  ],
  [
    'stickiness.enabled must be true or false',
    service({ type: 'nlb', 'target-group-attributes': 'stickiness.enabled=on' }),
  ],
  ['from 0 to 3600', service({ type: 'nlb', 'target-group-attributes': 'deregistration_delay.timeout_seconds=9999' })],
  ['Only an internal', service({ type: 'nlb', subnets: 'a', 'private-ipv4-addresses': '10.0.2.9' })],
  ['the ARN of a certificate', service({ 'ssl-cert': 'mine' })],
  ['ports must be a list', service({}, { ports: 80 })],
  ['This Service is given twice', [service(), service()]],
  ['This is not a Kubernetes object', 'just: text'],
  ['nests deeper', 'a: &a [*a]'],
];

test('refuses bad input with its place', async () => {
  for (const [expected, input] of FAULTS) {
    const [line] = await refusalOf(() => convert(input));
    assert.match(line, /^in.yaml:\d+:\d+ /);
    assert.match(line, expected);
  }
  assert.match((await refusalOf(() => convert(''))).join(), 'There is no Service to convert');
});

test('any value in any place gives manifests or a clear error', () => {
  const pathsIn = (value) =>
    typeof value === 'object'
      ? Object.keys(value).flatMap((key) => [[key], ...pathsIn(value[key]).map((rest) => [key, ...rest])])
      : [];
  for (const given of [
    service({ ...TUNED, ...CLASSIC_ONLY }, TUNED_SPEC),
    service({ type: 'nlb', ...TUNED }, TUNED_SPEC),
  ]) {
    for (const path of pathsIn(given)) {
      for (const junk of [null, '0', '__proto__=a\n# <new:', [null], { a: [] }]) {
        const damaged = structuredClone(given);
        path.slice(0, -1).reduce((parent, key) => parent[key], damaged)[path.at(-1)] = junk;
        try {
          assert.ok(convert(damaged).load().desired.resources.length > 0);
        } catch (error) {
          assert.instance(error, TrueupError, `${path}: ${error.stack}`);
          assert.match(error.message, /^in.yaml:/, `${path}: ${error.message}`);
        }
      }
    }
  }
});

test('places a value that AWS would refuse at its annotation', async () => {
  const text = `kind: Service
metadata:
  name: web
  annotations:
    service.beta.kubernetes.io/aws-load-balancer-connection-idle-timeout: 9999
spec: { type: LoadBalancer, ports: [{ port: 80, nodePort: 30080 }] }`;
  assert.match((await refusalOf(() => convert(text)))[0], /^in.yaml:5:75 .*4000/);
});

test("Classic and network Services converge and carry traffic, on their own cluster's nodes and subnets", async () => {
  const account = await fleetOf(cluster);
  const { 'extra-security-groups': _, ...settings } = CLASSIC_ONLY;
  const services = [
    service({}, {}, 'plain'),
    service({ ...TUNED, ...settings }, TUNED_SPEC, 'tuned'),
    service({ type: 'nlb', 'target-node-labels': 'pool=edge' }, { ports: [{ port: 80, nodePort: 31080 }] }, 'fast'),
    service({ type: 'nlb', ...TUNED }, TUNED_SPEC, 'inner'),
    service({ type: 'nlb' }, { ...LOCAL, ports: [{ port: 53, nodePort: 30053, protocol: 'UDP' }] }, 'dns'),
  ];
  const stack = convert(services, vpcIn(account));
  await account.apply(stack);

  const { resources } = await account.status(stack);
  const targets = resources
    .filter((one) => one.targets)
    .map((one) => `${one.address} ${one.targets.map(({ state }) => state)}`);
  assert.equal(targets, [
    'TargetGroup/dns-53 healthy,healthy',
    'TargetGroup/fast-80 healthy',
    'TargetGroup/inner-443 healthy,healthy',
    'TargetGroup/inner-80 healthy,healthy',
    'ClassicLoadBalancer/plain healthy,healthy',
    'ClassicLoadBalancer/tuned healthy,healthy',
  ]);
  const { sandbox } = account;
  for (const { Subnets } of sandbox.call('elb', 'DescribeLoadBalancers', {}).LoadBalancerDescriptions)
    assert.is(Subnets.length, 2);
  const served = workingEntrances(sandbox).filter((entrance) => servedShare(sandbox, entrance) === 1);
  assert.ok(served.length >= 7, served.join('\n'));
});

test.run();
