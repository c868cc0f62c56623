import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Account, changesOf } from '../../../support/account.js';
import { Stack } from '../../../support/stack.js';
import {
  ANY,
  alb,
  applyWithCrashes,
  balancerOf,
  CLASSIC,
  classic,
  hazardsOf,
  inputsOf,
  LB,
  machineIn,
  nlb,
  portsBehind,
  running,
  subnet,
} from './fixtures.js';

const test = suite('network and application load balancers');

const zonesOf = (account) =>
  balancerOf(account)
    .nodes.map(({ zone }) => zone.at(-1))
    .sort()
    .join('');
const attributesIn = (applied) =>
  inputsOf(applied, 'ModifyLoadBalancerAttributes').flatMap(({ Attributes }) =>
    Attributes.map(({ Key, Value }) => `${Key}=${Value}`),
  );
const withZoneC = (stack) => stack.with('Subnet/public-c', subnet(2, 'c'));

test('a network one gains a zone, then swaps a subnet by leaving first, and keeps its DNS name', async () => {
  const account = await running(nlb);
  const { dnsName } = balancerOf(account);
  const three = withZoneC(nlb).with(LB, { subnets: ['public-a', 'public-b', 'public-c'] });
  await account.apply(three);
  const swapped = three.with('Subnet/a2', subnet(5, 'a')).with(LB, { subnets: ['a2', 'public-b', 'public-c'] });
  assert.match(await account.refusal(swapped), /downtime: cuts the connections through us-east-1a/);
  const applied = await applyWithCrashes(account, swapped, { allow: ['downtime'] });
  assert.equal(
    inputsOf(applied, 'SetSubnets').map(({ Subnets }) => Subnets.length),
    [2, 3],
  );
  assert.equal([balancerOf(account).dnsName, zonesOf(account)], [dnsName, 'abc']);
});

test('a network one in a single zone is replaced to change its subnet', async () => {
  const single = nlb.with(LB, { subnets: 'public-a' }).with('TargetGroup/blue', { targets: 'web-a' });
  const account = await running(single);
  const { plan } = await account.apply(single.with('Subnet/a2', subnet(5, 'a')).with(LB, { subnets: 'a2' }), ANY);
  assert.ok(changesOf(plan).includes(`replace ${LB} downtime address-change`));
});

test('a subnet is replaced under an application one without a gap', async () => {
  const edge = alb.with('Subnet/edge', subnet(5, 'a')).with(LB, { subnets: ['edge', 'public-b'] });
  const account = await running(edge);
  const { cut } = await account.apply(edge.with('Subnet/edge', subnet(6, 'a')));
  assert.equal([cut.size, zonesOf(account)], [0, 'ab']);
});

const onlyInA = withZoneC(alb)
  .with('Instance/web-c', machineIn('public-c'))
  .with('TargetGroup/blue', { targets: ['web-a', 'web-c'] });

test('the zone of the last healthy target is left only once those in the new zone are healthy', async () => {
  const account = await running(onlyInA);
  const { cut } = await applyWithCrashes(account, onlyInA.with(LB, { subnets: ['public-b', 'public-c'] }));
  assert.equal([cut.size, zonesOf(account)], [0, 'bc']);
});

test('a target outside its zones is a warning, and holds up no handover', async () => {
  const account = await running(onlyInA);
  const { plan, cut } = await account.apply(onlyInA.with('TargetGroup/blue', { port: 9001 }));
  assert.equal([cut.size, portsBehind(account)], [0, [9001]]);
  assert.equal(plan.warnings, [
    'TargetGroup/blue: Instance/web-c gets no traffic: the load balancer has no subnet in us-east-1c.',
  ]);
});

test('leaving the zone of every target is downtime', async () => {
  const stack = withZoneC(alb).with('TargetGroup/blue', { targets: 'web-a' });
  const account = await running(stack);
  assert.match(
    await account.refusal(stack.with(LB, { subnets: ['public-b', 'public-c'] })),
    /downtime: the zones that remain hold no target of TargetGroup\/blue/,
  );
});

test('a zone whose targets are failing is left at once', async () => {
  const account = await running(alb);
  account.sandbox.hooks.failTargets({ id: await account.idOf(alb, 'Instance/web-a') });
  account.sandbox.advance(60);
  await account.apply(withZoneC(alb).with(LB, { subnets: ['public-b', 'public-c'] }));
  assert.equal([zonesOf(account), portsBehind(account)], ['bc', [8001]]);
});

test('a lookup takes one subnet a zone, and keeps the one in use', async () => {
  const stack = nlb.with(LB, { subnets: { tags: { tier: 'public' } } });
  const account = await running(nlb);
  const { plan } = await account.apply(stack.with('Subnet/a2', subnet(5, 'a', { tags: { tier: 'public' } })));
  assert.equal(changesOf(plan), ['create Subnet/a2']);
});

test('Elastic IPs are given by id, and one is exchanged by leaving its zone and returning', async () => {
  const account = await running(nlb.without(LB));
  const [a, b, c] = [1, 2, 3].map(() => account.sandbox.call('ec2', 'AllocateAddress', { Domain: 'vpc' }).AllocationId);
  const at = (first) =>
    nlb.with(LB, {
      subnets: [
        { subnet: 'public-a', elasticIp: first },
        { subnet: 'public-b', elasticIp: b },
      ],
    });
  await account.apply(at(a));
  const { plan } = await account.apply(at(c), ANY);
  assert.equal(hazardsOf(plan), ['address-change', 'downtime']);
  assert.equal(
    balancerOf(account)
      .nodes.map(({ allocationId }) => allocationId)
      .sort(),
    [b, c].sort(),
  );

  await account.apply(at(c).with(LB, { securityGroups: [] }), ANY);
  assert.equal(
    balancerOf(account)
      .nodes.map(({ allocationId }) => allocationId)
      .sort(),
    [b, c].sort(),
  );
});

test('an Elastic IP moves to another zone, and then to another load balancer', async () => {
  const at = (subnet) => ['public-a', { subnet, elasticIp: 'front' }];
  const stack = withZoneC(nlb)
    .with('ElasticIp/front')
    .with(LB, { subnets: at('public-b') });
  const account = await running(stack);
  const id = await account.idOf(stack, 'ElasticIp/front');
  const holders = () =>
    Object.values(account.sandbox.state.loadBalancers).flatMap(({ name, nodes }) =>
      nodes.flatMap(({ zone, allocationId }) => (allocationId === id ? `${name.split('-')[1]} ${zone}` : [])),
    );
  await account.apply(stack.with(LB, { subnets: at('public-c') }), ANY);
  assert.equal(holders(), ['web us-east-1c']);
  const other = { type: 'network', scheme: 'internet-facing', subnets: at('public-b') };
  await account.apply(stack.with(LB, { subnets: 'public-a' }).with('LoadBalancer/other', other), ANY);
  assert.equal(holders(), ['other us-east-1b']);
});

for (const [base, address] of [
  [nlb, LB],
  [classic, CLASSIC],
]) {
  test(`${address} leaves first when a subnet keeps its range and changes its zone`, async () => {
    const stack = base.with('Subnet/edge', subnet(5, 'c')).with(address, { subnets: ['public-a', 'edge'] });
    const account = await running(stack);
    const { cut } = await account.apply(stack.with('Subnet/edge', subnet(5, 'd')), ANY);
    assert.equal([cut.size, zonesOf(account)], [0, 'ad']);
  });
}

test('a private address is kept in one zone, and left to AWS in the other', async () => {
  const stack = nlb.with(LB, {
    scheme: 'internal',
    subnets: [{ subnet: 'public-a', privateIp: '10.0.0.200' }, 'public-b'],
  });
  const account = await running(stack);
  await account.apply(withZoneC(stack).with(LB, { subnets: [...stack.spec(LB).subnets, 'public-c'] }));
  assert.is(balancerOf(account).nodes.find(({ zone }) => zone === 'us-east-1a').privateIp, '10.0.0.200');
});

test('only the attributes that differ are sent, and never an empty bucket', async () => {
  const account = await running(alb);
  const logged = alb.with(LB, {
    idleTimeout: 120,
    accessLogs: { bucket: 'logs' },
    attributes: { 'routing.http2.enabled': 'false' },
  });
  assert.equal(attributesIn(await account.apply(logged)).sort(), [
    'access_logs.s3.bucket=logs',
    'access_logs.s3.enabled=true',
    'access_logs.s3.prefix=',
    'idle_timeout.timeout_seconds=120',
    'routing.http2.enabled=false',
  ]);
  assert.equal(attributesIn(await account.apply(alb)).sort(), [
    'access_logs.s3.enabled=false',
    'idle_timeout.timeout_seconds=60',
  ]);
});

test('a successor takes over the attributes that were set by hand', async () => {
  const account = await running(alb);
  const Attributes = [{ Key: 'routing.http2.enabled', Value: 'false' }];
  account.sandbox.call('elbv2', 'ModifyLoadBalancerAttributes', {
    LoadBalancerArn: balancerOf(account).arn,
    Attributes,
  });
  assert.equal(attributesIn(await account.apply(alb.with(LB, { scheme: 'internal' }), ANY)), [
    'routing.http2.enabled=false',
  ]);
});

test('deletion protection that was switched on by hand is lifted only when asked', async () => {
  const account = await running(nlb);
  const Attributes = [{ Key: 'deletion_protection.enabled', Value: 'true' }];
  account.sandbox.call('elbv2', 'ModifyLoadBalancerAttributes', {
    LoadBalancerArn: balancerOf(account).arn,
    Attributes,
  });
  assert.equal((await account.plan(nlb)).steps, []);
  assert.match(await account.refusal(nlb.with(LB, { scheme: 'internal' }), ANY), /has deletion protection/);
  assert.match(await account.refusal(nlb, { ...ANY, destroy: true }), /has deletion protection/);
  await account.apply(nlb.with(LB, { scheme: 'internal', deletionProtection: false }), ANY);
  assert.is(balancerOf(account).scheme, 'internal');
});

test('a network one becomes an application one', async () => {
  const account = await running(nlb);
  await account.apply(alb, ANY);
  assert.equal([balancerOf(account).type, portsBehind(account)], ['application', [8001]]);
});

for (const name of ['application', 'classic']) {
  test(`the ${name} example serves, and destroy leaves nothing`, async () => {
    const account = new Account();
    const found = account.sandbox.inventory();
    await account.apply(Stack.example(name));
    assert.equal(portsBehind(account), [8080]);
    await account.destroy(Stack.example(name));
    assert.equal(account.sandbox.inventory(), found);
  });
}

test.run();
