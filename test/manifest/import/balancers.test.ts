import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import {
  addLogin,
  COGNITO,
  FUNCTION,
  listenerOn,
  MUTUAL_TLS,
  OIDC,
  REWRITE,
  rulesOn,
  SECRET,
  secretsOn,
  WEB_ACL,
} from '../../diff/kinds/balancing/by-hand.js';
import { alb, balancerOf, certificate, front, LB, listening } from '../../diff/kinds/balancing/fixtures.js';
import { adopted, fleetOf } from '../../support/importing.js';

const test = suite('import: load balancers');

const secure = listening(alb, { port: 443, protocol: 'https', certificates: certificate('a'), forward: 'blue' });
const header = (value) => ({ Field: 'http-header', HttpHeaderConfig: { HttpHeaderName: 'X-Role', Values: [value] } });
const query = (...Values) => ({ Field: 'query-string', QueryStringConfig: { Values } });

async function importedWith(rule, furnish = (_) => {}) {
  const account = await fleetOf(secure);
  const { arn, defaultActions } = listenerOn(account.sandbox, 443);
  account.sandbox.call('elbv2', 'CreateRule', { ListenerArn: arn, Priority: 1, Actions: defaultActions, ...rule });
  furnish(account.sandbox);
  const { manifests, resources, left } = await adopted(account);
  const { address } = resources.find((one) => one.address.startsWith('LoadBalancer/'));
  return { account, spec: manifests.spec(address), left: left.join('\n') };
}

const BEYOND_MANIFESTS = {
  'two conditions on X-Role': [header('*admin*'), header('*staff*')],
  'two conditions on tag': [query({ Key: 'tag', Value: 'a*' }), query({ Key: 'tag', Value: '*b' })],
};

for (const [what, Conditions] of Object.entries(BEYOND_MANIFESTS)) {
  test(`listeners with ${what} are left as found, and reported`, async () => {
    const { account, spec, left } = await importedWith({ Conditions });
    assert.equal(spec.lifecycle.ignore, ['listeners']);
    assert.match(left, `listeners | A manifest cannot describe ${what}, on port 443`);
    assert.equal(rulesOn(account.sandbox, 443)[0].conditions, Conditions);
  });
}

test('what guards a listener and its rules is written, and a login keeps its secret', async () => {
  const Conditions = [query({ Value: 'beta' }), { Field: 'host-header', HostHeaderConfig: { RegexValues: ['^api'] } }];
  const { account, spec, left } = await importedWith({ Conditions, Transforms: [REWRITE] }, (sandbox) => {
    const call = (action, input) => sandbox.call('elbv2', action, input);
    const off = (Key) => [{ Key, Value: 'false' }];
    const [LoadBalancerArn, ListenerArn] = [balancerOf({ sandbox }).arn, listenerOn(sandbox, 443).arn];
    call('ModifyLoadBalancerAttributes', { LoadBalancerArn, Attributes: off('routing.http2.enabled') });
    call('ModifyListenerAttributes', { ListenerArn, Attributes: off('routing.http.response.server.enabled') });
    call('ModifyListener', { ListenerArn, MutualAuthentication: MUTUAL_TLS });
    sandbox.call('wafv2', 'AssociateWebACL', { ResourceArn: LoadBalancerArn, WebACLArn: WEB_ACL });
    addLogin(sandbox, listenerOn(sandbox, 443), COGNITO);
    addLogin(sandbox, rulesOn(sandbox, 443)[0], OIDC);
  });
  const [{ authenticate, mutualTls, attributes, rules }] = spec.listeners;
  const [{ hosts, anyQuery, rewrite, authenticate: ofRule }] = rules;
  assert.equal(
    [spec.attributes, spec.webAcl, spec.lifecycle.ignore],
    [{ 'routing.http2.enabled': 'false' }, WEB_ACL, undefined],
  );
  assert.equal(
    [authenticate.cognito.domain, mutualTls.trustStore, attributes],
    ['staff', MUTUAL_TLS.TrustStoreArn, { 'routing.http.response.server.enabled': 'false' }],
  );
  assert.equal(
    [[hosts.regex].flat(), anyQuery, rewrite.url.replace, ofRule.oidc.query, ofRule.oidc.clientSecret],
    [['^api'], [{ value: 'beta' }], '/$1', { prompt: 'login' }, undefined],
  );
  assert.equal(secretsOn(rulesOn(account.sandbox, 443)[0]), [SECRET]);
  assert.match(left, 'AWS gives no client secret back');
  assert.not.match(left, 'cannot describe');
});

test('a function and a load balancer are written as targets', async () => {
  const chained = listening(alb, { port: 80, forward: 'thumbs' })
    .with(LB, { scheme: 'internal' })
    .with('TargetGroup/thumbs', { targetType: 'lambda', targets: { function: FUNCTION } })
    .with('TargetGroup/bridge', { targetType: 'alb', protocol: 'tcp', port: 80, targets: { loadBalancer: 'web' } })
    .with('LoadBalancer/edge', { type: 'network', ...front, listeners: [{ port: 80, forward: 'bridge' }] });
  const { manifests, resources } = await adopted(await fleetOf(chained));
  const specs = resources.map(({ address }) => manifests.spec(address));
  const targetOf = (type) => [specs.find(({ targetType }) => targetType === type).targets].flat()[0];
  assert.equal(targetOf('lambda'), { function: FUNCTION });
  assert.is(manifests.spec(`LoadBalancer/${targetOf('alb').loadBalancer}`).type, 'application');
});

test.run();
