import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { listenerOn, MUTUAL_TLS, REWRITE, rulesOn } from '../../diff/kinds/balancing/by-hand.js';
import { alb, balancerOf, certificate, listening } from '../../diff/kinds/balancing/fixtures.js';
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
  'a choice of query parameters': [query({ Value: 'beta' })],
  'a regular expression': [{ Field: 'host-header', HostHeaderConfig: { RegexValues: ['^api\\.'] } }],
};

for (const [what, Conditions] of Object.entries(BEYOND_MANIFESTS)) {
  test(`listeners with ${what} are left as found, and reported`, async () => {
    const { account, spec, left } = await importedWith({ Conditions });
    assert.equal(spec.lifecycle.ignore, ['listeners']);
    assert.match(left, `listeners | A manifest cannot describe ${what}, on port 443`);
    assert.equal(rulesOn(account.sandbox, 443)[0].conditions, Conditions);
  });
}

test('attributes that were set are written, and mutual TLS and transforms are reported', async () => {
  const { spec, left } = await importedWith({ Conditions: [header('staff')], Transforms: [REWRITE] }, (sandbox) => {
    const Attributes = [{ Key: 'routing.http2.enabled', Value: 'false' }];
    sandbox.call('elbv2', 'ModifyLoadBalancerAttributes', { LoadBalancerArn: balancerOf({ sandbox }).arn, Attributes });
    sandbox.call('elbv2', 'ModifyListener', {
      ListenerArn: listenerOn(sandbox, 443).arn,
      MutualAuthentication: MUTUAL_TLS,
    });
  });
  assert.equal([spec.attributes, spec.lifecycle.ignore], [{ 'routing.http2.enabled': 'false' }, undefined]);
  assert.match(left, 'cannot describe the mutual TLS (verify), on port 443');
  assert.match(left, 'cannot describe the transform url-rewrite, on port 443');
});

test.run();
