import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { changesOf } from '../../../support/account.js';
import { refusalOf } from '../../../support/refusals.js';
import { listenerOn, MUTUAL_TLS, oidc, REWRITE, rulesOn, WEB_ACL } from './by-hand.js';
import { ANY, alb, balancerOf, certificate, hazardsOf, LB, listening, nlb, portsBehind, running } from './fixtures.js';

const test = suite('mutual TLS, attributes, rewrites, conditions and web ACLs');

const https = { port: 443, protocol: 'https', certificates: certificate('a'), forward: 'blue' };
const secure = (spec = {}) => listening(alb, { ...https, ...spec });
const ruled = (...rules) => secure({ rules: rules.map((rule) => ({ forward: 'green', ...rule })) });
const trustStore = MUTUAL_TLS.TrustStoreArn;
const exposureOf = ({ changes }) => changes.map(({ reasons }) => reasons.exposure).join();

const SERVER = 'routing.http.response.server.enabled';
const FRAMES = 'routing.http.response.x_frame_options.header_value';
const SNIFFING = 'routing.http.response.x_content_type_options.header_value';

test('mutual TLS is tightened freely, and loosened only as exposure', async () => {
  const account = await running(secure({ mutualTls: { mode: 'passthrough' } }));
  const found = () => listenerOn(account.sandbox, 443).mutualAuthentication;
  await account.apply(secure({ mutualTls: { trustStore, advertiseCaNames: true } }));
  assert.equal(found(), { ...MUTUAL_TLS, IgnoreClientCertificateExpiry: false, AdvertiseTrustStoreCaNames: 'on' });
  const passing = await account.plan(secure({ mutualTls: { mode: 'passthrough' } }));
  for (const plan of [passing, (await account.apply(secure(), ANY)).plan])
    assert.match(exposureOf(plan), 'removes the mutual TLS (verify) of listener 443');
  assert.equal(found(), { Mode: 'off' });
});

test("a tls listener keeps someone's filters under another trust store, and is made again with its mutual TLS", async () => {
  const tls = (spec) =>
    listening(nlb, { port: 443, protocol: 'tls', certificates: certificate('a'), forward: 'blue', ...spec });
  const named = (spec) => tls(spec).with('TargetGroup/blue', { awsName: 'blue' });
  const account = await running(named({ mutualTls: { trustStore } }));
  const { sandbox } = account;
  const remade = named({ mutualTls: { trustStore } }).with('TargetGroup/blue', { port: 9000 });
  await account.apply(remade, { allow: ['downtime'] });

  const ClientCertificateIdentityFilters = [
    { Field: 'subject-cn', Action: 'accept', MatchType: 'exact', Value: 'till' },
  ];
  const MutualAuthentication = { ...listenerOn(sandbox, 443).mutualAuthentication, ClientCertificateIdentityFilters };
  sandbox.call('elbv2', 'ModifyListener', { ListenerArn: listenerOn(sandbox, 443).arn, MutualAuthentication });
  await account.apply(named({ mutualTls: { trustStore: `${trustStore}2` } }).with('TargetGroup/blue', { port: 9000 }));
  assert.equal(listenerOn(sandbox, 443).mutualAuthentication, {
    ...MutualAuthentication,
    TrustStoreArn: `${trustStore}2`,
  });
});

test("an attribute goes with its line, here and on a successor, and someone else's stays", async () => {
  const account = await running(secure({ attributes: { [SERVER]: 'false', [FRAMES]: 'DENY' } }));
  const Attributes = [{ Key: SNIFFING, Value: 'nosniff' }];
  account.sandbox.call('elbv2', 'ModifyListenerAttributes', {
    ListenerArn: listenerOn(account.sandbox, 443).arn,
    Attributes,
  });
  const fewer = secure({ attributes: { [FRAMES]: 'SAMEORIGIN' } });
  const replaced = account.copy();
  await replaced.apply(fewer, { ...ANY, replace: [LB] });
  assert.equal(listenerOn(replaced.sandbox, 443).attributes, { [FRAMES]: 'SAMEORIGIN', [SNIFFING]: 'nosniff' });

  for (const crashed of [account.copy(), ...(await account.crashesOf(fewer))]) {
    await crashed.apply(secure());
    const { attributes, tags } = listenerOn(crashed.sandbox, 443);
    assert.equal([attributes, tags], [{ [SERVER]: 'true', [FRAMES]: '', [SNIFFING]: 'nosniff' }, {}]);
  }
});

test('attributes follow a change of protocol', async () => {
  const account = await running(listening(alb, { port: 443, forward: 'blue', attributes: { [SERVER]: 'false' } }));
  const attributes = { 'routing.http.request.x_amzn_tls_version.header_name': 'X-Tls' };
  await account.apply(secure({ attributes, forward: 'green' }), ANY);
  assert.equal(listenerOn(account.sandbox, 443).attributes, { [SERVER]: 'true', ...attributes });
  await account.apply(listening(alb, { port: 443, forward: 'green' }), ANY);

  const network = await running(nlb);
  await network.apply(listening(nlb, { port: 80, forward: 'blue', attributes: { 'tcp.idle_timeout.seconds': '900' } }));
  assert.equal(listenerOn(network.sandbox, 80).attributes, { 'tcp.idle_timeout.seconds': '900' });
});

test('a rewrite is set, changed and undone in place', async () => {
  const url = { regex: '^/api/(.*)$', replace: '/$1' };
  const account = await running(ruled({ paths: '/api/*', rewrite: { url } }));
  const [{ arn, transforms }] = rulesOn(account.sandbox, 443);
  assert.equal(transforms, [REWRITE]);
  const host = { regex: '^www\\.', replace: '' };
  const { plan, calls } = await account.apply(ruled({ paths: '/api/*', rewrite: { host, url } }));
  assert.equal(calls, ['elbv2:ModifyRule']);
  assert.match(renderPlanText(plan), 'paths /api/*: rewrite the host ^www\\. to "", rewrite the url');
  await account.apply(ruled({ paths: '/api/*' }));
  assert.equal(
    rulesOn(account.sandbox, 443).map((rule) => [rule.arn, rule.transforms]),
    [[arn, undefined]],
  );
});

test('regular expressions and alternatives across query keys match', async () => {
  const account = await running(secure());
  await account.apply(
    ruled(
      { paths: { regex: ['^/v\\d+/', '^/beta$'] }, headers: { 'X-Team': { regex: '^(red|blue)$' }, 'X-Env': 'test' } },
      { hosts: { regex: '^api\\.' }, forward: 'red' },
      {
        anyQuery: [
          { key: 'video', value: 'random' },
          { key: 'image', value: 'next' },
        ],
        query: { video: 'r*' },
        forward: 'red',
      },
      {
        anyQuery: [
          { key: 'a', value: '1' },
          { key: 'b', value: '2' },
        ],
      },
      { anyQuery: [{ value: 'preview' }] },
    ),
  );
  account.sandbox.advance(60);
  const headers = { 'header:x-team': 'red', 'header:x-env': 'test' };
  const requests = [{ path: '/v2/x', ...headers }, { path: '/v2/x' }, { host: 'api.example.com' }, { 'query:b': '2' }];
  assert.equal(
    requests.flatMap((request) => portsBehind(account, 443, request)),
    [8002, 8001, 8003, 8002],
  );
});

const REFUSALS = [
  [listening(alb, { port: 80, forward: 'blue', authenticate: oidc() }), 'A login needs https'],
  [secure({ authenticate: {} }), 'exactly one way to log in'],
  [secure({ authenticate: oidc({ clientSecret: 'hunter2-in-plain-text' }) }), /^(?!.*hunter2).*clientSecret/s],
  [secure({ authenticate: oidc({ clientSecret: { env: 'A', ssm: 'b' } }) }), 'kept in one place'],
  [secure({ authenticate: oidc({ tokenEndpoint: 'http://id.example.com' }) }), 'starts with https://'],
  [secure({ mutualTls: {} }), 'Give trustStore'],
  [secure({ mutualTls: { mode: 'passthrough', trustStore } }), 'verifies nothing'],
  [listening(alb, { port: 80, forward: 'blue', mutualTls: { trustStore } }), "sees no client's certificate"],
  [listening(nlb, { ...https, protocol: 'tls', mutualTls: { mode: 'passthrough' } }), 'has no passthrough'],
  [secure({ attributes: { 'tcp.idle_timeout.seconds': '90' } }), 'only for a tcp listener'],
  [secure({ attributes: { [SERVER]: 'no' } }), 'Give true or false'],
  [ruled({ paths: { regex: '^/(?!admin)' } }), 'cannot look around'],
  [ruled({ paths: '/a', rewrite: {} }), 'rewrites nothing'],
  [ruled({ anyQuery: [{ key: 'a', value: '1' }] }), 'Use query'],
  [
    ruled({ paths: { regex: ['a', 'b', 'c'] }, anyQuery: ['x', 'y', 'z'].map((value) => ({ value })) }),
    'matches 6 values',
  ],
  [nlb.with(LB, { webAcl: WEB_ACL }), 'A network load balancer takes no web ACL'],
  [alb.with(LB, { webAcl: WEB_ACL.replace('regional', 'global') }), 'a regional web ACL'],
];

test('what AWS would refuse is refused first', async () => {
  for (const [stack, cause] of REFUSALS) assert.match((await refusalOf(() => stack.load())).join('\n'), cause);
  ruled({ paths: { regex: '^/a[(?=]\\(?!\\\\1(.*)(.*)(.*)(.*)(.*)(.*)(.*)' } }).load();
  const account = await running(secure());
  for (const [stack, cause] of [
    [secure({ attributes: { [SERVER.slice(0, -1)]: 'false' } }), `Did you mean "${SERVER}"?`],
    [secure({ mutualTls: { trustStore: trustStore.replace('us-east-1', 'eu-west-1') } }), 'is not in us-east-1'],
    [secure().with(LB, { webAcl: WEB_ACL.replace('1234', '9999') }), 'is not in account 123456789012'],
  ])
    assert.match(await account.refusal(stack), cause);
});

const shielded = alb.with(LB, { webAcl: WEB_ACL });

test("a security team's web ACL stays through an edit, and only false takes it off", async () => {
  const account = await running(alb);
  account.sandbox.call('wafv2', 'AssociateWebACL', { ResourceArn: balancerOf(account).arn, WebACLArn: WEB_ACL });
  const start = account.sandbox.calls.length;
  await account.apply(alb.with(LB, { idleTimeout: 30 }));
  assert.equal(
    account.sandbox.calls.slice(start).filter(({ service }) => service === 'wafv2'),
    [],
  );
  assert.match(exposureOf(await account.plan(alb, { replace: [LB] })), `lacks the web ACL ${WEB_ACL}`);
  assert.match(exposureOf((await account.apply(alb.with(LB, { webAcl: false }), ANY)).plan), 'removes the web ACL');
  assert.is(balancerOf(account).webAclArn, undefined);
});

test('a successor has its web ACL before its first listener, after a crash at any write too', async () => {
  const account = await running(shielded);
  const internal = shielded.with(LB, { scheme: 'internal' });
  const options = { allow: ['downtime', 'address-change'] };
  for (const crashed of await account.crashesOf(internal, options)) {
    const bare = (state) =>
      Object.values(state.loadBalancers).filter((one) => one.listeners.length > 0 && !one.webAclArn);
    assert.equal(bare(crashed.sandbox.state), []);
    await crashed.apply(internal, options);
    assert.is(balancerOf(crashed).webAclArn, WEB_ACL);
  }
});

test('a web ACL is swapped in one call, and deleting its line is exposure, on a successor too', async () => {
  const account = await running(shielded);
  const { plan, calls } = await account.apply(alb.with(LB, { webAcl: `${WEB_ACL}2` }));
  assert.equal([changesOf(plan), calls], [[`update ${LB}`], ['wafv2:AssociateWebACL']]);
  assert.ok(hazardsOf(await account.plan(alb, { replace: [LB] })).includes('exposure'));
  assert.equal(hazardsOf((await account.apply(alb, ANY)).plan), ['exposure']);
  assert.is(balancerOf(account).webAclArn, undefined);
});

test.run();
