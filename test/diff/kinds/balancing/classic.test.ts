import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { changesOf } from '../../../support/account.js';
import { workingPaths } from '../../../support/traffic.js';
import {
  ANY,
  applyWithCrashes,
  balancerOf,
  CLASSIC,
  certificate,
  classic,
  guest,
  hazardsOf,
  ingressOf,
  inputsOf,
  machineIn,
  machines,
  portsBehind,
  running,
  subnet,
} from './fixtures.js';

const test = suite('Classic load balancers');

const listening = (...listeners) => classic.with(CLASSIC, { listeners });
const https = (name, spec = {}) => ({
  port: 443,
  protocol: 'https',
  instancePort: 8080,
  certificate: certificate(name),
  ...spec,
});
const zonesOf = (account) =>
  balancerOf(account)
    .nodes.map(({ zone }) => zone.at(-1))
    .sort()
    .join('');
const policiesOn = (account) => balancerOf(account).listeners[0].policyNames.toSorted();

function addPolicy(account, PolicyName, PolicyTypeName, PolicyAttributes) {
  const LoadBalancerName = balancerOf(account).name;
  account.sandbox.call('elb', 'CreateLoadBalancerPolicy', {
    LoadBalancerName,
    PolicyName,
    PolicyTypeName,
    PolicyAttributes,
  });
  return LoadBalancerName;
}

test('protocols compare in any letter case', async () => {
  const account = await running(classic);
  assert.equal(
    (await account.plan(listening({ port: 80, protocol: 'HTTP', instancePort: 8080, instanceProtocol: 'Http' }))).steps,
    [],
  );
});

test('a certificate is swapped in place, the port never closes and the policy stays', async () => {
  const account = await running(listening(https('a')));
  const { calls, cut } = await account.apply(listening(https('b')));
  assert.equal([calls, cut.size], [['elb:SetLoadBalancerListenerSSLCertificate'], 0]);
  assert.equal(policiesOn(account), ['trueup-ELBSecurityPolicy-TLS-1-2-2017-01']);
});

test("a new SSL policy replaces the old one, and other people's policies stay", async () => {
  const account = await running(listening(https('a')));
  const LoadBalancerName = addPolicy(account, 'sticky', 'LBCookieStickinessPolicyType', []);
  account.sandbox.call('elb', 'SetLoadBalancerPoliciesOfListener', {
    LoadBalancerName,
    LoadBalancerPort: 443,
    PolicyNames: [...policiesOn(account), 'sticky'],
  });
  await applyWithCrashes(account, listening(https('a', { sslPolicy: 'ELBSecurityPolicy-TLS-1-1-2017-01' })));
  assert.equal(policiesOn(account), ['sticky', 'trueup-ELBSecurityPolicy-TLS-1-1-2017-01']);
  assert.not.ok(balancerOf(account).policies['trueup-ELBSecurityPolicy-TLS-1-2-2017-01']);
});

test('the proxy protocol is on exactly the instance ports in use', async () => {
  const proxied = (...ports) => listening(...ports.map((port) => ({ port }))).with(CLASSIC, { proxyProtocol: true });
  const proxiedPorts = (account) =>
    Object.entries(balancerOf(account).backendPolicies).flatMap(([port, names]) =>
      names.length ? [Number(port)] : [],
    );
  const account = await running(proxied(80, 81));
  await applyWithCrashes(account, proxied(80, 82), ANY);
  assert.equal(proxiedPorts(account), [80, 82]);
  await account.apply(listening({ port: 80 }, { port: 82 }));
  assert.equal([proxiedPorts(account), balancerOf(account).policies], [[], {}]);
});

test('a new instance port closes the listener for a moment, and the plan says so', async () => {
  const account = await running(classic);
  const goal = listening({ port: 80, protocol: 'http', instancePort: 9090 });
  assert.match(await account.refusal(goal), /downtime: closes port 80 for a moment/);
  await applyWithCrashes(account, goal, ANY);
  assert.equal(portsBehind(account), [9090]);
});

test('only the attributes that differ are sent, and deleting the lines undoes them', async () => {
  const account = await running(classic);
  const sent = (applied) =>
    inputsOf(applied, 'ModifyLoadBalancerAttributes').map(({ LoadBalancerAttributes }) =>
      Object.keys(LoadBalancerAttributes),
    );
  const tuned = classic.with(CLASSIC, {
    crossZone: true,
    connectionDraining: 20,
    accessLogs: { bucket: 'logs', interval: 300 },
  });
  for (const stack of [tuned, classic])
    assert.equal(sent(await account.apply(stack)), [['AccessLog', 'ConnectionDraining', 'CrossZoneLoadBalancing']]);
  assert.equal(sent(await account.apply(classic.with(CLASSIC, { idleTimeout: 90 }))), [['ConnectionSettings']]);
});

test('a health check moves to a port of its own without a gap', async () => {
  const account = await running(classic);
  const { calls, cut } = await account.apply(classic.with(CLASSIC, { healthCheck: { port: 9100, path: '/up' } }));
  assert.equal(
    [calls, cut.size],
    [['ec2:AuthorizeSecurityGroupIngress', 'elb:AddTags', 'elb:ConfigureHealthCheck', 'elb:RemoveTags'], 0],
  );
  assert.is(balancerOf(account).healthCheck.target, 'HTTP:9100/up');
});

test('old instances leave only once the new one is healthy', async () => {
  const account = await running(classic);
  const goal = classic
    .with('Instance/web-c', machineIn('public-a'))
    .with(CLASSIC, { instances: 'web-c', connectionDraining: 20 });
  const { cut } = await account.apply(goal);
  assert.equal(
    [cut.size, workingPaths(account.sandbox).map(({ target }) => target)],
    [0, [await account.idOf(goal, 'Instance/web-c')]],
  );
});

test('a subnet is swapped within its zone while the other zone serves', async () => {
  const account = await running(classic);
  const { plan, cut } = await account.apply(
    classic.with('Subnet/a2', subnet(5, 'a')).with(CLASSIC, { subnets: ['a2', 'public-b'] }),
    ANY,
  );
  assert.equal([hazardsOf(plan), cut.size, zonesOf(account)], [['downtime'], 0, 'ab']);
});

test('a new scheme replaces it, and the old one goes once the new one is healthy', async () => {
  const account = await running(classic);
  const { plan } = await applyWithCrashes(
    account,
    classic.with(CLASSIC, { scheme: 'internal', instances: undefined }),
    ANY,
  );
  assert.equal([changesOf(plan), portsBehind(account)], [[`replace ${CLASSIC} downtime address-change`], [8080]]);
});

async function inFrontOfStrangers() {
  const account = await running(machines);
  const [a, b] = await Promise.all(
    ['Subnet/public-a', 'Subnet/public-b'].map((address) => account.idOf(machines, address)),
  );
  const stack = guest('edge').with(CLASSIC, {
    ...classic.spec(CLASSIC),
    subnets: a,
    instances: { tags: { role: 'shop-web' } },
  });
  return { account, stack, moved: stack.with(CLASSIC, { subnets: b }) };
}

test("before someone else's nodes it changes its listener and its zone in one apply, and destroy leaves their group as found", async () => {
  const { account, stack, moved } = await inFrontOfStrangers();
  const found = await ingressOf(account, machines, 'SecurityGroup/web');
  await account.apply(stack);
  const goal = moved.with(CLASSIC, { listeners: [https('a', { instancePort: 8443 })] });
  await applyWithCrashes(account, goal, { allow: ['downtime'] });
  assert.equal([zonesOf(account), portsBehind(account, 443)], ['b', [8443]]);
  await account.destroy(goal);
  assert.equal(await ingressOf(account, machines, 'SecurityGroup/web'), found);
});

test('it leaves its old zone only once the new one is healthy, crash or not', async () => {
  const { account, stack, moved } = await inFrontOfStrangers();
  await account.apply(stack);
  const { cut } = await applyWithCrashes(account, moved);
  assert.equal([cut.size, zonesOf(account)], [0, 'b']);
});

test.run();
