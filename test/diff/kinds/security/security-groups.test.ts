import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { firstService, network, Stack } from '../../../support/stack.js';
import { ANY, applyWithCrashes, guest, ingressOf, rulesOf, running } from '../balancing/fixtures.js';

const test = suite('security groups');

const DB = 'SecurityGroup/db';
const db = (from, spec = {}) => network.with(DB, { ingress: [{ ports: 5432, from }], ...spec });
const ranges = (count, start = 0) => Array.from({ length: count }, (_, index) => `192.168.${start + index}.0/24`);
const open = (port, CidrIp) => [{ IpProtocol: 'tcp', FromPort: port, ToPort: port, IpRanges: [{ CidrIp }] }];

test('a group that admits itself is written once', async () => {
  const account = await running(db(['db']));
  for (const _ of [1, 2]) assert.equal((await account.apply(db(['db']))).calls, []);
  assert.equal(await ingressOf(account, db(['db']), DB), [`tcp 5432 ${await account.idOf(db(['db']), DB)}`]);
});

test('groups that admit each other are created and deleted in one apply', async () => {
  const account = await running(db(['app']).with('SecurityGroup/app', { ingress: [{ ports: 80, from: 'db' }] }));
  const { calls } = await applyWithCrashes(account, network);
  assert.is(calls.filter((call) => call === 'ec2:DeleteSecurityGroup').length, 2);
});

test('when AWS rejects a new range, all four old ones still work', async () => {
  const account = await running(db(ranges(4)));
  const goal = db([...ranges(3), '172.16.0.0/12']);
  const before = await ingressOf(account, goal, DB);
  account.sandbox.hooks.deny('ec2:AuthorizeSecurityGroupIngress');
  assert.equal((await account.attempt(goal)).calls, []);
  assert.equal(await ingressOf(account, goal, DB), before);
  account.sandbox.hooks.allow('ec2:AuthorizeSecurityGroupIngress');
  const { writes } = await account.apply(goal);
  assert.equal(
    writes.map(({ input }) => (input.IpPermissions ?? input.SecurityGroupRuleIds).length),
    [1, 1],
  );
});

test('five of 58 rules are swapped in batches that fit the quota, and more than 60 is a warning', async () => {
  const account = await running(db(ranges(58)));
  const { plan } = await applyWithCrashes(account, db(ranges(58, 5)));
  assert.equal(plan.warnings, []);
  assert.match((await account.plan(db(ranges(61, 5)))).warnings.join(), /61 ingress rules are more than/);
});

test('a full group widens a range only by closing it first, which is downtime', async () => {
  const account = await running(db(ranges(60)));
  assert.match(await account.refusal(db([...ranges(59, 1), '192.168.0.0/16'])), /downtime/);
});

test("a stranger's interface is named, and nothing is revoked, when its group is removed or replaced", async () => {
  const stack = db(ranges(1));
  const account = await running(stack);
  const [SubnetId, group] = await Promise.all(['Subnet/public-a', DB].map((address) => account.idOf(stack, address)));
  const { NetworkInterface } = account.sandbox.call('ec2', 'CreateNetworkInterface', { SubnetId, Groups: [group] });
  for (const goal of [network, stack.with(DB, { awsName: 'other' })])
    assert.match(await account.refusal(goal, ANY), NetworkInterface.NetworkInterfaceId);
});

test('among 300 groups and 1,400 rules, one rule costs calls by the page', async () => {
  const many = (extra) =>
    Array.from({ length: 300 }).reduce(
      (stack, _, index) =>
        stack.with(`SecurityGroup/g${index}`, {
          ingress: [{ ports: 80, from: ranges(index < 200 ? 5 : 4, index ? 0 : extra) }],
        }),
      network,
    );
  const account = await running(many(0));
  const { steps } = await account.plan(many(1));
  assert.is(steps.length, 2);
  assert.ok(account.sandbox.calls.length < 35, `${account.sandbox.calls.length} calls`);
});

test("in someone else's VPC with IPv6, both default egress rules go in the first apply", async () => {
  const account = await running(network);
  account.sandbox.hooks.addIpv6(await account.idOf(network, 'Vpc/main'));
  const stack = guest('app').with(DB, { egress: [{ ports: 443, to: '10.0.0.0/8' }] });
  await account.apply(stack);
  assert.equal(rulesOf(account, await account.idOf(stack, DB), true), ['tcp 443 10.0.0.0/8']);
});

test('a description changes in place', async () => {
  const account = await running(db(ranges(1)));
  const described = network.with(DB, { ingress: [{ ports: 5432, from: ranges(1), description: 'office' }] });
  assert.equal((await account.apply(described)).calls, ['ec2:UpdateSecurityGroupRuleDescriptionsIngress']);
});

test('a rule to the whole internet is exposure, even before the group has a member or a route', async () => {
  const account = await running(db(ranges(1)));
  assert.match(await account.refusal(db(['::/0'])), 'exposure: opens SecurityGroup/db to the internet (tcp 5432)');
});

test('a rule to the whole internet for machines that it cannot reach is a warning', async () => {
  const open = firstService.with('SecurityGroup/web', { ingress: [{ ports: 22, from: '0.0.0.0/0' }] });
  const { changes, warnings } = await (await running(firstService)).plan(open);
  assert.equal(changes[0].hazards, []);
  assert.match(warnings.join(), 'SecurityGroup/web: It admits the whole internet (tcp 22)');
});

test("with otherRules: keep, its own rules come and go and other people's stay", async () => {
  const keeping = (from) => db(from, { otherRules: 'keep' });
  const account = await running(db(ranges(1)));
  await account.apply(keeping(ranges(1)));
  const GroupId = await account.idOf(keeping(ranges(1)), DB);
  account.sandbox.call('ec2', 'AuthorizeSecurityGroupIngress', { GroupId, IpPermissions: open(22, '10.0.0.0/8') });
  await account.apply(keeping(ranges(1, 1)));
  assert.equal(rulesOf(account, GroupId), ['tcp 22 10.0.0.0/8', 'tcp 5432 192.168.1.0/24']);
});

const owner = db(ranges(1));
const claiming = (name, from = '172.16.0.0/12') =>
  guest(name).with('SecurityGroupRules/db', {
    group: { tags: { 'trueup:address': DB } },
    ingress: [{ ports: 5432, from }],
  });

test('a rule that two stacks need stays until the second goes, and its owner spares it', async () => {
  const account = await running(owner);
  const before = await ingressOf(account, owner, DB);
  await applyWithCrashes(account, claiming('one'));
  await applyWithCrashes(account, claiming('two'));
  assert.equal((await account.apply(owner)).calls, []);
  assert.equal((await account.destroy(claiming('one'))).calls, ['ec2:DeleteTags']);
  assert.ok((await ingressOf(account, owner, DB)).includes('tcp 5432 172.16.0.0/12'));
  await account.destroy(claiming('two'));
  assert.equal(await ingressOf(account, owner, DB), before);
});

test('a rule that was there unclaimed is used and never revoked', async () => {
  const account = await running(owner);
  const stack = claiming('one', ranges(1));
  assert.equal((await account.apply(stack)).calls, []);
  assert.equal((await account.destroy(stack)).calls, []);
});

test('a claim that arrives between plan and revoke saves the rule', async () => {
  const account = await running(owner);
  await account.apply(claiming('one'));
  const review = () => account.apply(claiming('two'));
  const { outcome } = await account.attempt(claiming('one'), { destroy: true, review });
  assert.match(outcome.failed[0].error, /"two" has just claimed/);
  assert.ok((await ingressOf(account, owner, DB)).includes('tcp 5432 172.16.0.0/12'));
});

test('a claim passes to a resource under another name without the rule being revoked', async () => {
  const account = await running(owner);
  await account.apply(claiming('one'));
  const renamed = guest('one').with('SecurityGroupRules/other', claiming('one').spec('SecurityGroupRules/db'));
  assert.equal((await account.apply(renamed)).calls, ['ec2:CreateTags']);
});

test('two resources of a stack that want the same rule make it once, and it stays until both let go', async () => {
  const account = await running(owner);
  const spec = claiming('one').spec('SecurityGroupRules/db');
  const both = claiming('one').with('SecurityGroupRules/other', spec);
  assert.equal((await account.apply(both)).calls, ['ec2:AuthorizeSecurityGroupIngress']);
  const { calls } = await account.apply(both.with('SecurityGroupRules/db', { ...spec, ingress: [] }));
  assert.equal(calls, ['ec2:CreateTags']);
});

test("a new resource in a stack that is being renamed leaves the others' rules alone", async () => {
  const account = await running(owner);
  const spec = claiming('one').spec('SecurityGroupRules/db');
  await account.apply(claiming('one').with('SecurityGroupRules/db', { ...spec, lifecycle: { onRemove: 'retain' } }));
  const ingress = [{ ports: 6432, from: '172.16.0.0/12' }];
  await account.apply(Stack.named('two', { renamedFrom: 'one' }).with('SecurityGroupRules/pool', { ...spec, ingress }));
  assert.ok((await ingressOf(account, owner, DB)).includes('tcp 5432 172.16.0.0/12'));
});

test.run();
