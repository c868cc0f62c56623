import * as assert from 'uvu/assert';
import { COGNITO } from '../diff/kinds/balancing/by-hand.js';
import { alb, CLASSIC, classic, LB, listening, nlb } from '../diff/kinds/balancing/fixtures.js';
import { Stack } from '../support/stack.js';
import { certificate } from './certificate.js';
import { converge, destroy, ec2, elb, elbv2, inventory, motoSuite, statusOf } from './moto.js';

const test = motoSuite('load balancers');

async function listenersOf(stack) {
  const { Listeners } = await elbv2.describeListeners({ LoadBalancerArn: (await statusOf(stack))[LB].id });
  return Listeners.sort((left, right) => left.Port - right.Port);
}

async function expectCleanDestroy(stack, found) {
  await destroy(stack);
  assert.equal(await inventory(), found);
}

test('an application one takes rules, reorders them and rotates its certificate', async () => {
  const found = await inventory();
  const [first, second] = await Promise.all(['a.example.com', 'b.example.com'].map(certificate));
  const rules = [
    { paths: '/admin/*', sourceIps: '10.0.0.0/8', methods: 'GET', respond: { status: 404, body: 'no' } },
    { hosts: 'api.example.com', headers: { 'X-Env': 'test' }, query: { v: '2' }, forward: 'green' },
  ];
  const secure = (certificates, list) =>
    listening(
      alb,
      { port: 80, redirect: { protocol: 'https', port: 443 } },
      { port: 443, protocol: 'https', certificates, rules: list, forward: 'blue' },
    ).with(LB, { idleTimeout: 120 });
  await converge(secure(first, rules));
  const changed = secure(second, rules.toReversed());
  await converge(changed);

  const [plain, https] = await listenersOf(changed);
  assert.is(plain.DefaultActions[0].RedirectConfig.Port, '443');
  assert.is(https.Certificates[0].CertificateArn, second);
  const { Rules } = await elbv2.describeRules({ ListenerArn: https.ListenerArn });
  const ordered = Rules.filter(({ IsDefault }) => !IsDefault).sort((left, right) => left.Priority - right.Priority);
  assert.equal(
    ordered.map(({ Actions }) => Actions[0].Type),
    ['forward', 'fixed-response'],
  );
  await expectCleanDestroy(changed, found);
});

test("a successor gets a listener's login, attributes and tags", async () => {
  const found = await inventory();
  const https = { port: 443, protocol: 'https', certificates: await certificate('c.example.com'), forward: 'blue' };
  const stack = listening(alb, https);
  await converge(stack);
  const [{ ListenerArn, DefaultActions }] = await listenersOf(stack);
  const routing = { Type: 'forward', TargetGroupArn: DefaultActions[0].TargetGroupArn, Order: 2 };
  const attribute = { Key: 'routing.http.response.server.enabled', Value: 'false' };
  const Tags = [{ Key: 'audit', Value: 'yes' }];
  await elbv2.modifyListener({ ListenerArn, DefaultActions: [{ ...COGNITO, Order: 1 }, routing] });
  await elbv2.modifyListenerAttributes({ ListenerArn, Attributes: [attribute] });
  await elbv2.addTags({ ResourceArns: [ListenerArn], Tags });

  const internal = stack.with(LB, { scheme: 'internal' });
  await converge(internal, '--allow', 'downtime,address-change');
  const [successor] = await listenersOf(internal);
  const { Attributes } = await elbv2.describeListenerAttributes({ ListenerArn: successor.ListenerArn });
  const { TagDescriptions } = await elbv2.describeTags({ ResourceArns: [successor.ListenerArn] });
  assert.is.not(successor.ListenerArn, ListenerArn);
  assert.is(successor.DefaultActions[0].AuthenticateCognitoConfig.UserPoolDomain, 'staff');
  assert.equal(
    Attributes.find(({ Key }) => Key === attribute.Key),
    attribute,
  );
  assert.equal(TagDescriptions[0].Tags, Tags);
  await expectCleanDestroy(internal, found);
});

test('a network one with no group opens its targets, and moves from blue to green', async () => {
  const found = await inventory();
  const bare = nlb.with(LB, { securityGroups: [], allowFrom: '203.0.113.0/24', crossZone: true });
  await converge(bare);
  const green = listening(bare, { port: 80, forward: 'green' }).with('TargetGroup/green', { proxyProtocol: true });
  await converge(green);

  const status = await statusOf(green);
  assert.is((await listenersOf(green))[0].DefaultActions[0].TargetGroupArn, status['TargetGroup/green'].id);
  const { SecurityGroupRules } = await ec2.describeSecurityGroupRules({
    Filters: [{ Name: 'group-id', Values: [status['SecurityGroup/web'].id] }],
  });
  assert.equal(
    SecurityGroupRules.filter(({ IsEgress }) => !IsEgress)
      .map(({ FromPort, CidrIpv4 }) => `${FromPort} ${CidrIpv4}`)
      .sort(),
    ['22 10.0.0.0/16', '3 203.0.113.0/24', '8002 10.0.0.0/24', '8002 10.0.1.0/24', '8002 203.0.113.0/24'],
  );
  await expectCleanDestroy(green, found);
});

test('a Classic one changes its listeners, policies and attributes', async () => {
  const found = await inventory();
  await converge(classic);
  // moto reports the front protocol for both sides, and keeps policies only for the instance ports that it began with.
  const secure = {
    port: 443,
    protocol: 'ssl',
    instanceProtocol: 'ssl',
    instancePort: 8080,
    certificate: await certificate('c.example.com'),
  };
  const changed = classic.with(CLASSIC, {
    listeners: [secure],
    proxyProtocol: true,
    crossZone: true,
    connectionDraining: 20,
    instances: 'web-a',
  });
  await converge(changed, '--allow', 'downtime');

  const [described] = (await elb.describeLoadBalancers({})).LoadBalancerDescriptions;
  assert.equal(
    described.ListenerDescriptions.map(({ Listener, PolicyNames }) => [Listener.LoadBalancerPort, PolicyNames]),
    [[443, ['trueup-ELBSecurityPolicy-TLS-1-2-2017-01']]],
  );
  assert.equal(described.BackendServerDescriptions, [{ InstancePort: 8080, PolicyNames: ['trueup-proxy-protocol'] }]);
  assert.is(described.Instances.length, 1);
  await expectCleanDestroy(changed, found);
});

for (const name of ['application', 'classic']) {
  test(`the ${name} example applies as written`, async () => {
    const found = await inventory();
    assert.match((await converge(Stack.example(name))).stdout, /elb\.amazonaws\.com/);
    await expectCleanDestroy(Stack.example(name), found);
  });
}

test.run();
