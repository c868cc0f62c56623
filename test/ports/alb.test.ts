import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { cognito, FUNCTION, oidc } from '../diff/kinds/balancing/by-hand.js';
import { balancerOf, front, LB, machines } from '../diff/kinds/balancing/fixtures.js';
import { Account } from '../support/account.js';
import { Stack } from '../support/stack.js';
import { FEATURES } from './alb.features.js';
import { assertCovered } from './coverage.js';

const test = suite('a port of the complete application load balancer');

const session = {
  query: { display: 'page', prompt: 'login' },
  cookie: 'staff',
  timeout: '1h',
  unauthenticated: 'authenticate',
};
const weighted = (site, thumbs) => [
  { targetGroup: 'site', weight: site },
  { targetGroup: 'thumbs', weight: thumbs },
];
const secure = (port, spec) => ({ port, protocol: 'https', certificates: 'site', forward: 'site', ...spec });

const listeners = [
  {
    port: 80,
    redirect: { protocol: 'https', port: 443 },
    rules: [
      { headers: { 'X-Probe': ['yes', 'now'] }, respond: { status: 200, body: 'Here' } },
      { query: { split: 'true' }, paths: '/shop', forward: weighted(2, 1), stickiness: '1h' },
      {
        anyQuery: [
          { key: 'help', value: 'video' },
          { key: 'tour', value: 'start' },
        ],
        redirect: { protocol: 'https', host: 'help.example.com', path: '/watch', query: 'from=shop', status: 302 },
      },
    ],
  },
  { port: 81, forward: weighted(60, 40) },
  { port: 82, respond: { status: 200, body: 'Open' } },
  secure(443, {
    sslPolicy: 'ELBSecurityPolicy-TLS13-1-2-Res-2021-06',
    certificates: ['site', 'wildcard'],
    rules: [
      { paths: '/staff/*', authenticate: cognito(session), forward: 'site' },
      { hosts: 'partners.example.com', authenticate: oidc(session), forward: 'thumbs' },
    ],
    attributes: {
      'routing.http.request.x_amzn_tls_version.header_name': 'X-Tls-Version',
      'routing.http.response.server.enabled': 'false',
      'routing.http.response.strict_transport_security.header_value': 'max-age=31536000; includeSubDomains',
      'routing.http.response.access_control_allow_origin.header_value': 'https://example.com',
    },
  }),
  secure(444, {
    authenticate: cognito(session),
    rules: [{ paths: '/partners/*', authenticate: oidc(), forward: 'site' }],
  }),
  secure(445, { authenticate: oidc(session) }),
];

const declared = machines
  .with('Certificate/site', { domains: ['shop.example.com'] })
  .with('Certificate/wildcard', { domains: ['*.example.com'] })
  .with('SecurityGroup/front', {
    ingress: [{ ports: ['80-82', '443-445'], from: ['0.0.0.0/0'] }],
    egress: [{ protocol: 'all', to: ['10.0.0.0/16'] }],
  })
  .with('TargetGroup/site', {
    protocol: 'http',
    protocolVersion: 'http1',
    port: 80,
    targets: ['web-a', { instance: 'web-b', port: 8080 }],
    deregistrationDelay: 10,
    healthCheck: { path: '/healthz', interval: 30, timeout: 6, healthyThreshold: 3, codes: '200-399' },
    attributes: {
      'load_balancing.algorithm.type': 'weighted_random',
      'load_balancing.algorithm.anomaly_mitigation': 'on',
      'load_balancing.cross_zone.enabled': 'false',
      'target_group_health.dns_failover.minimum_healthy_targets.count': '2',
      'target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage': '50',
    },
    tags: { serves: 'site' },
  })
  .with('TargetGroup/thumbs', {
    targetType: 'lambda',
    targets: [{ function: FUNCTION }],
    attributes: { 'lambda.multi_value_headers.enabled': 'true' },
  })
  .with(LB, {
    type: 'application',
    awsName: 'complete',
    scheme: 'internet-facing',
    subnets: front.subnets,
    securityGroups: ['front'],
    openTargets: true,
    deletionProtection: false,
    accessLogs: { bucket: 'logs', prefix: 'access' },
    attributes: {
      'client_keep_alive.seconds': '7200',
      'connection_logs.s3.enabled': 'true',
      'connection_logs.s3.bucket': 'logs',
      'connection_logs.s3.prefix': 'connections',
    },
    dns: 'shop.example.com',
    listeners,
  });

const spare = {
  apiVersion: 'trueup/v1',
  kind: 'LoadBalancer',
  metadata: { name: 'spare', environments: ['prod'] },
  spec: { type: 'application', ...front },
};
const port = new Stack([...declared.with('Stack', { environments: { dev: {}, prod: {} } }).documents, spare]).in('dev');

test('applies, plans clean and is destroyed whole', async () => {
  const account = new Account();
  const found = account.sandbox.inventory();
  await account.apply(port, { allow: ['exposure'] });
  assert.is(balancerOf(account).listeners.length, 6);
  await account.destroy(port);
  // A certificate's validation records are never deleted.
  assert.equal({ ...account.sandbox.inventory(), hostedZones: found.hostedZones }, found);
});

test('gives every feature that it claims', () => assertCovered(FEATURES, port));

test.run();
