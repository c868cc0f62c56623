import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { reaches } from '../../../support/traffic.js';
import {
  ANY,
  alb,
  applyWithCrashes,
  CLASSIC,
  classic,
  group,
  guest,
  hazardsOf,
  ingressOf,
  LB,
  listening,
  machineIn,
  machines,
  nlb,
  portsBehind,
  rulesOf,
  running,
  subnet,
} from './fixtures.js';

const test = suite('wiring');

const FRONT = `SecurityGroup/${LB}`;
const WEB = 'SecurityGroup/web';
const SSH = 'tcp 22 10.0.0.0/16';

const visitor = (name, spec = {}) =>
  guest(name)
    .with('TargetGroup/blue', group(8001, { protocol: 'tcp', targets: { tags: { role: 'shop-web' } } }))
    .with(LB, { ...nlb.spec(LB), subnets: { tags: { tier: 'public' } }, ...spec });

test("a listener's allowFrom replaces the load balancer's for that port", async () => {
  const account = await running(alb);
  const stack = listening(alb, { port: 80, forward: 'blue' }, { port: 81, forward: 'green', allowFrom: '10.0.0.0/8' });
  await account.apply(stack);
  assert.equal(await ingressOf(account, stack, FRONT), ['tcp 80 0.0.0.0/0', 'tcp 81 10.0.0.0/8']);
  const front = await account.idOf(stack, FRONT);
  assert.equal(await ingressOf(account, stack, WEB), [SSH, `tcp 8001 ${front}`, `tcp 8002 ${front}`]);
  await account.apply(alb, ANY);
  assert.equal(await ingressOf(account, alb, FRONT), ['tcp 80 0.0.0.0/0']);
  assert.equal(await ingressOf(account, alb, WEB), [SSH, `tcp 8001 ${front}`]);
});

test('udp is opened for traffic, and tcp for its health check', async () => {
  const stack = listening(nlb, { port: 53, protocol: 'udp', forward: 'blue' }).with('TargetGroup/blue', {
    protocol: 'udp',
    healthCheck: { port: 9100 },
  });
  const account = await running(stack);
  const front = await account.idOf(stack, FRONT);
  assert.equal(await ingressOf(account, stack, WEB), [SSH, `tcp 9100 ${front}`, `udp 8001 ${front}`]);
  assert.ok(reaches(account.sandbox, { port: 53, protocol: 'udp' }));
});

test('allowFrom gives way to a group of your own, and back, without a gap', async () => {
  const own = alb
    .with('SecurityGroup/edge', { ingress: [{ ports: 80, from: '0.0.0.0/0' }] })
    .with(LB, { allowFrom: undefined, securityGroups: 'edge', openTargets: true });
  const account = await running(alb);
  assert.is((await applyWithCrashes(account, own, { allow: ['exposure'] })).cut.size, 0);
  assert.equal(await ingressOf(account, own, WEB), [SSH, `tcp 8001 ${await account.idOf(own, 'SecurityGroup/edge')}`]);
  assert.is((await account.apply(alb)).cut.size, 0);
});

test('deleting allowFrom from a running load balancer is refused until securityGroups takes its place', async () => {
  for (const stack of [nlb, alb]) {
    const account = await running(stack);
    assert.match(
      await account.refusal(stack.with(LB, { allowFrom: undefined }), ANY),
      /stack.yaml:\d+.*loses its security group/s,
    );
  }
});

test('openTargets: false leaves the targets alone', async () => {
  const stack = nlb.with(LB, { openTargets: false });
  assert.equal(await ingressOf(await running(stack), stack, WEB), [SSH]);
});

const bare = nlb.with(LB, { securityGroups: [], allowFrom: '203.0.113.0/24' });
const CHECKS = ['tcp 8001 10.0.0.0/24', 'tcp 8001 10.0.1.0/24'];

test('a network one with no group opens its targets to clients, health checks and path MTU messages', async () => {
  const account = await running(bare);
  assert.equal(await ingressOf(account, bare, WEB), [
    'icmp 3 203.0.113.0/24',
    SSH,
    ...CHECKS,
    'tcp 8001 203.0.113.0/24',
  ]);
  assert.equal([portsBehind(account), reaches(account.sandbox, { client: '198.51.100.1' })], [[8001], false]);
  const wider = bare
    .with('Subnet/public-c', subnet(2, 'c'))
    .with(LB, { subnets: ['public-a', 'public-b', 'public-c'] });
  await account.apply(wider);
  assert.ok((await ingressOf(account, wider, WEB)).includes('tcp 8001 10.0.2.0/24'));
});

test('targets that do not see the client are not opened to it, and the plan says that allowFrom is powerless', async () => {
  const account = await running(bare);
  const { plan, cut } = await account.apply(bare.with('TargetGroup/blue', { preserveClientIp: false }));
  assert.equal([cut.size, await ingressOf(account, bare, WEB)], [0, [SSH, ...CHECKS]]);
  assert.match(plan.warnings.join(), /allowFrom cannot keep anyone from port 80/);
});

test('giving a network one its first group replaces it', async () => {
  const account = await running(bare);
  assert.equal(hazardsOf((await account.apply(nlb, ANY)).plan), ['address-change', 'downtime']);
  assert.equal(await ingressOf(account, nlb, WEB), [SSH, `tcp 8001 ${await account.idOf(nlb, FRONT)}`]);
});

test('of two groups, openOn says which to open, and moves the rule without a gap', async () => {
  const securityGroups = ['web', 'extra'];
  const two = nlb
    .with('SecurityGroup/extra')
    .with('Instance/web-a', { securityGroups })
    .with('Instance/web-b', { securityGroups });
  const account = await running(nlb);
  assert.match(await account.refusal(two), /not clear which to open.*openOn/s);
  const { cut } = await account.apply(two.with('TargetGroup/blue', { openOn: 'extra' }));
  assert.equal([cut.size, await ingressOf(account, two, WEB)], [0, [SSH]]);
});

test("removing a load balancer revokes just its rule in someone else's group, then deletes its own group", async () => {
  const account = await running(machines);
  await account.apply(visitor('edge'));
  assert.equal(portsBehind(account), [8001]);
  const { calls } = await applyWithCrashes(account, visitor('edge').without(LB), ANY);
  assert.equal(calls, ['elbv2:DeleteLoadBalancer', 'ec2:RevokeSecurityGroupIngress', 'ec2:DeleteSecurityGroup']);
  assert.equal(await ingressOf(account, machines, WEB), [SSH]);
});

test('two stacks share the rules on their targets, and one serves on when the other is destroyed', async () => {
  const [one, two] = ['one', 'two'].map((name) => visitor(name, { securityGroups: [] }));
  const account = await running(machines);
  for (const stack of [one, two]) await account.apply(stack);
  await applyWithCrashes(account, one, { ...ANY, destroy: true });
  account.sandbox.advance(120);
  assert.equal(portsBehind(account), [8001]);
  await account.destroy(two);
  assert.equal(await ingressOf(account, machines, WEB), [SSH]);
});

test("a stranger's rule that names the load balancer's group is named at plan time", async () => {
  const account = await running(alb);
  const { GroupId } = account.sandbox.call('ec2', 'CreateSecurityGroup', {
    VpcId: await account.idOf(alb, 'Vpc/main'),
    GroupName: 'theirs',
    Description: 'theirs',
  });
  const UserIdGroupPairs = [{ GroupId: await account.idOf(alb, FRONT) }];
  account.sandbox.call('ec2', 'AuthorizeSecurityGroupIngress', {
    GroupId,
    IpPermissions: [{ IpProtocol: '-1', UserIdGroupPairs }],
  });
  assert.match(await account.refusal(alb.without(LB), ANY), GroupId);
});

test("the Stack's scope confines it to one cluster, whose tagged group is the one opened", async () => {
  const tags = { 'kubernetes.io/cluster/one': 'owned' };
  const cluster = machines
    .with('SecurityGroup/nodes', { tags })
    .with('Subnet/public-a', { tags: { tier: 'public', ...tags } })
    .with(
      'Instance/web-a',
      machineIn('public-a', { securityGroups: ['web', 'nodes'], tags: { role: 'shop-web', ...tags } }),
    );
  const account = await running(cluster);
  const stack = visitor('edge').with('Stack', { scope: { 'kubernetes.io/cluster/one': '*' } });
  await account.apply(stack);
  const { targets } = (await account.status(stack)).resources.find(({ address }) => address === 'TargetGroup/blue');
  assert.equal(
    targets.map(({ id }) => id),
    [await account.idOf(cluster, 'Instance/web-a')],
  );
  assert.equal(rulesOf(account, await account.idOf(cluster, 'SecurityGroup/nodes')), [
    `tcp 8001 ${await account.idOf(stack, FRONT)}`,
  ]);
  assert.equal(await ingressOf(account, cluster, WEB), [SSH]);
});

for (const [change, stack, address, edit] of [
  ['deleting allowFrom from a network one with no group', bare, LB, { allowFrom: undefined }],
  ['openTargets: false', alb, LB, { openTargets: false }],
  ['openTargets: false on a Classic one', classic, CLASSIC, { openTargets: false }],
]) {
  test(`${change} is downtime, unless a rule of yours admits it to the targets`, async () => {
    const account = await running(stack);
    const next = stack.with(address, edit);
    assert.match(
      await account.refusal(next),
      new RegExp(`downtime: cuts (${address}|internet) → Instance/web-a \\(tcp 80`),
    );
    const admitted = next.with(WEB, { ingress: [{ ports: '8000-8100', from: '10.0.0.0/16' }] });
    assert.equal(hazardsOf((await account.apply(admitted)).plan), []);
    assert.equal(hazardsOf(await account.plan(next)), ['downtime']);
  });
}

test("a load balancer that stops opening someone else's group is downtime", async () => {
  const account = await running(machines.with(WEB, { otherRules: 'keep' }));
  await account.apply(visitor('one'));
  assert.equal(hazardsOf(await account.plan(visitor('one', { openTargets: false }))), ['downtime']);
});

test.run();
