import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Account, changesOf } from '../../../support/account.js';
import { Stack } from '../../../support/stack.js';
import { actionsOf, allow, ec2, routesIn } from '../machines/fixtures.js';

const test = suite('quotas at their peak');

const vpc = Stack.named('shop', { vpc: 'main' }).with('Vpc/main', { cidr: '10.0.0.0/16' });
const numbers = (from, count) => Array.from({ length: count }, (_, index) => from + index);
const route = (to) => ({ to, via: { transitGateway: 'tgw-01' } });
const routes = (from, count, second = 64) =>
  numbers(from, count).map((n) => route(`100.${second + (n >> 8)}.${n % 256}.0/24`));
const table = (all) => vpc.with('RouteTable/own', { routes: all });

async function withRouteQuota(quota, stack) {
  const account = await Account.running(stack);
  account.sandbox.hooks.setRouteQuota(quota);
  return account;
}

for (const quota of [50, 500]) {
  test(`a table with nearly ${quota} routes makes room for new ones`, async () => {
    const account = await withRouteQuota(quota, table(routes(0, quota - 2)));
    const { plan } = await account.apply(table(routes(5, quota - 2)));
    assert.equal(changesOf(plan), ['update RouteTable/own']);
  });
}

test('a route whose traffic moves to a new one stays until that is there, if another can make room', async () => {
  const account = await withRouteQuota(50, table([...routes(0, 48), route('172.16.0.0/24')]));
  const { writes } = await account.apply(table([...routes(1, 48), route('172.16.0.0/16')]));
  const order = writes.map(({ input }) => input.DestinationCidrBlock).filter((to) => to.startsWith('172'));
  assert.equal(order, ['172.16.0.0/16', '172.16.0.0/24']);
});

test('where it has to go first, the plan says downtime', async () => {
  const account = await withRouteQuota(50, table([...routes(0, 49), route('172.16.0.0/24')]));
  const applied = await account.apply(table([...routes(0, 49), route('172.16.0.0/16')]), { allow });
  assert.equal(changesOf(applied.plan), ['update RouteTable/own downtime']);
  assert.equal(actionsOf(applied), ['DeleteRoute', 'CreateRoute']);
});

test("route sets share their table's room with each other and with its owner", async () => {
  const host = table(routes(0, 40));
  const account = await withRouteQuota(50, host);
  const id = await account.idOf(host, 'RouteTable/own');
  const sets = (from) =>
    [70, 71].reduce(
      (stack, n) =>
        stack.with(`RouteSet/set-${n}`, { table: id, within: `100.${n}.0.0/16`, routes: routes(from, 4, n) }),
      Stack.named('guest'),
    );
  await account.apply(sets(0));
  await account.apply(sets(4));
  assert.is(Object.keys(routesIn(account, id)).length, 48);
});

test('an end state above the quota is a warning', async () => {
  const { warnings } = await new Account().plan(table(routes(0, 501)));
  assert.match(warnings.join(), "501 routes are more than AWS's default quota of 500");
});

test('a rule that names a prefix list counts as all that the list has room for', async () => {
  const account = await Account.running(vpc);
  const input = { PrefixListName: 'edge', AddressFamily: 'IPv4', MaxEntries: 55 };
  const from = ec2(account, 'CreateManagedPrefixList', input).PrefixList.PrefixListId;
  const group = (ports) => vpc.with('SecurityGroup/front', { ingress: [{ ports, from }] });
  await account.apply(group(80));
  assert.match((await account.plan(group([80, 443]))).warnings.join(), '110 ingress rules');
  const applied = await account.apply(group(443), { allow });
  assert.equal(changesOf(applied.plan), ['update SecurityGroup/front downtime']);
  assert.equal(actionsOf(applied), ['RevokeSecurityGroupIngress', 'AuthorizeSecurityGroupIngress']);
});

test("two sets of rules share their group's room", async () => {
  const host = vpc.with('SecurityGroup/shared', { ingress: [{ ports: numbers(1000, 50), from: '10.0.0.0/8' }] });
  const account = await Account.running(host);
  const group = await account.idOf(host, 'SecurityGroup/shared');
  const sets = (n) =>
    Stack.named('guest')
      .with('SecurityGroupRules/a', { group, ingress: [{ ports: numbers(2000, 4), from: `172.16.${n}.0/24` }] })
      .with('SecurityGroupRules/b', { group, ingress: [{ ports: numbers(3000, 4), from: `172.16.${n}.0/24` }] });
  await account.apply(sets(1));
  assert.equal((await account.apply(sets(2))).plan.warnings, []);
});

test.run();
