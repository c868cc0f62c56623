import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Account } from '../../../support/account.js';
import { ANY, alb, balancerOf, CLASSIC, classic, LB, listening, nlb, running } from './fixtures.js';

const test = suite('attributes of load balancers and target groups');

const BLUE = 'TargetGroup/blue';
const DENY = 'ipv6.deny_all_igw_traffic';

async function withIpv6(stack) {
  const account = await running(stack);
  account.sandbox.hooks.addIpv6(await account.idOf(stack, 'Vpc/main'));
  return account;
}

test('an attribute that a reply lacks has its default, and plans no change', async () => {
  const declared = alb
    .with(LB, { attributes: { 'routing.http2.enabled': 'true' } })
    .with(BLUE, { deregistrationDelay: 300, stickiness: {} })
    .without('TargetGroup/green', 'TargetGroup/red');
  for (const stack of [declared, classic.with(CLASSIC, { connectionDraining: 300 })]) {
    const account = await running(stack);
    account.sandbox.intercept(async (call, proceed) => {
      const reply = await proceed();
      if (!/^Describe(LoadBalancer|TargetGroup)Attributes$/.test(call.action)) return reply;
      const Attributes = reply.Attributes?.filter(({ Key }) => Key === 'stickiness.enabled');
      return { Attributes, LoadBalancerAttributes: { ConnectionDraining: { Enabled: true } } };
    });
    assert.equal((await account.plan(stack)).changes, []);
  }
});

test('a key that is near no known one is a warning, and none once AWS lists it', async () => {
  const account = await running(alb);
  const newer = alb.with(LB, { attributes: { 'routing.http3.altsvc.enabled': 'true' } });
  assert.match((await account.plan(newer)).warnings.join(), 'knows no attribute routing.http3.altsvc.enabled');
  balancerOf(account).attributes['routing.http3.altsvc.enabled'] = 'false';
  balancerOf(account).attributes['routing.http3.enabled'] = 'false';
  assert.equal((await account.plan(newer)).warnings, []);
  assert.equal((await account.plan(alb.with(LB, { attributes: { 'routing.http3.enabled': 'true' } }))).warnings, []);
});

test('an attribute is checked against those that the manifest leaves as found', async () => {
  const algorithm = (type) => ({ 'load_balancing.algorithm.type': type });
  const mitigated = { ...algorithm('weighted_random'), 'load_balancing.algorithm.anomaly_mitigation': 'on' };
  const account = await running(alb.with(BLUE, { attributes: mitigated }));
  assert.match(
    await account.refusal(alb.with(BLUE, { attributes: algorithm('round_robin') })),
    'to be weighted_random',
  );

  const secondaries = (count) => nlb.with(LB, { attributes: { 'secondary_ips.auto_assigned.per_subnet': count } });
  assert.match(await (await running(secondaries('2'))).refusal(secondaries('1')), 'cannot lower');
});

test('the IPv6 attribute is set once there are such addresses, and not handed to an IPv4 successor', async () => {
  const account = await withIpv6(alb);
  await account.apply(alb.with(LB, { ipAddressType: 'dualstack', attributes: { [DENY]: 'true' } }));
  const { plan } = await account.apply(alb, { ...ANY, replace: [LB] });
  assert.is(balancerOf(account).attributes[DENY], 'false');
  assert.equal(plan.changes.find(({ address }) => address === LB).fields.at(-1), {
    name: 'dropped',
    before: [`the attribute ${DENY}=true`],
  });
});

test('a load balancer gives up IPv6 before it joins a subnet that has none', async () => {
  const account = await withIpv6(alb);
  await account.apply(alb.with(LB, { ipAddressType: 'dualstack' }));
  const moved = alb
    .with('Subnet/c', { cidr: '10.0.9.0/24', zone: 'us-east-1c', routeTable: 'public' })
    .with(LB, { subnets: ['public-a', 'public-b', 'c'] });
  const { calls } = await account.apply(moved, ANY);
  assert.equal(
    calls.filter((call) => call.startsWith('elbv2')),
    ['elbv2:SetIpAddressType', 'elbv2:SetSubnets'],
  );
});

for (const [type, base] of Object.entries({ application: alb, network: nlb })) {
  test(`${type}: a shared action turns sticky before its groups, and back after them`, async () => {
    const forward = [{ targetGroup: 'blue' }, { targetGroup: 'green' }];
    const loose = listening(base, { port: 80, forward });
    const sticky = listening(base, { port: 80, forward, stickiness: 60 }).with(BLUE, { stickiness: {} });
    const account = await running(loose);
    const order = ['elbv2:ModifyListener', 'elbv2:ModifyTargetGroupAttributes'];
    assert.equal((await account.apply(sticky)).calls, order);
    assert.equal((await account.apply(loose)).calls, order.toReversed());
    const alone = await account.apply(base.with(BLUE, { stickiness: {} }));
    assert.equal(
      alone.calls.filter((call) => order.includes(call)),
      order,
    );
  });
}

test('a group stops being sticky before a new listener shares it', async () => {
  const account = await running(alb.with(BLUE, { stickiness: {} }));
  const shared = { port: 81, forward: [{ targetGroup: 'blue' }, { targetGroup: 'green' }] };
  const { calls } = await account.apply(listening(alb, { port: 80, forward: 'blue' }, shared));
  assert.ok(calls.indexOf('elbv2:ModifyTargetGroupAttributes') < calls.indexOf('elbv2:CreateListener'));
});

test('a new stack with only known keys has no warning', async () => {
  const stack = alb.with(BLUE, { attributes: { 'slow_start.duration_seconds': '30' } });
  assert.equal((await new Account().plan(stack)).warnings, []);
});

test.run();
