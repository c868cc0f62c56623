import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { policyFor } from '../../../../src/model/iam/policy.js';
import { succeeded } from '../../../../src/model/progress.js';
import { renderFailure } from '../../../../src/report/outcome-text.js';
import { Account, changesOf } from '../../../support/account.js';
import { disowned, imported } from '../../../support/importing.js';
import { sampleOf } from '../../../support/sample.js';
import { Stack } from '../../../support/stack.js';

const test = suite('prefix lists');

const LIST = 'PrefixList/offices';
const site = Stack.named('shop', { vpc: 'main' }).with('Vpc/main', { cidr: '10.0.0.0/16' });
const listing = (entries, more = {}) => site.with(LIST, { entries, ...more });
const ranges = (from, to) =>
  Array.from({ length: to - from }, (_, index) => `10.${(from + index) >> 8}.${(from + index) % 256}.0/24`);
const one = listing(ranges(0, 1));
const allowing = (...from) => ({ ingress: [{ ports: 443, from }] });

const ec2 = ({ sandbox }, action, input = {}) => sandbox.call('ec2', action, input);
const listsIn = (account) =>
  ec2(account, 'DescribeManagedPrefixLists').PrefixLists.filter(
    ({ State, OwnerId }) => State !== 'delete-complete' && OwnerId !== 'AWS',
  );

const modifications = ({ writes }) =>
  writes
    .filter(({ action }) => action === 'ModifyManagedPrefixList')
    .map(({ input }) => input.MaxEntries ?? `+${input.AddEntries?.length ?? 0} -${input.RemoveEntries?.length ?? 0}`);

async function withList() {
  const account = await Account.running(one);
  return { account, id: await account.idOf(one, LIST), VpcId: await account.idOf(one, 'Vpc/main') };
}

function allowByHand(account, GroupId, PrefixListId) {
  const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, PrefixListIds: [{ PrefixListId }] }];
  ec2(account, 'AuthorizeSecurityGroupIngress', { GroupId, IpPermissions });
}

const groupByHand = (account, VpcId) =>
  ec2(account, 'CreateSecurityGroup', { VpcId, GroupName: 'theirs', Description: 'theirs' }).GroupId;

test('a list grows before it adds and shrinks after it removes, 100 entries a call', async () => {
  const account = new Account();
  assert.equal(modifications(await account.apply(listing(ranges(0, 120)))), ['+20 -0']);
  assert.equal(modifications(await account.apply(listing(ranges(0, 250)))), [250, '+100 -0', '+30 -0']);
  assert.equal(modifications(await account.apply(one)), ['+0 -100', '+0 -100', '+0 -49', 1]);
  const { details } = (await account.status(one)).resources.find(({ address }) => address === LIST);
  assert.equal([details.family, details.entries, details.maxEntries], ['IPv4', 1, 1]);
});

test('old entries go last, unless the new ones need their room', async () => {
  for (const [maxEntries, calls] of [
    [150, ['+100 -100', '+50 -50']],
    [300, ['+100 -0', '+50 -100', '+0 -50']],
  ]) {
    const account = await Account.running(listing(ranges(0, 150), { maxEntries }));
    assert.equal(modifications(await account.apply(listing(ranges(150, 300), { maxEntries }))), calls);
  }
});

test('a description comes and goes without its entry leaving', async () => {
  const { account } = await withList();
  const described = listing([{ cidr: '10.0.0.7/24', description: 'Berlin' }]);
  assert.equal(modifications(await account.apply(described)), ['+1 -0']);
  assert.equal(modifications(await account.apply(one)), ['+1 -0']);
});

test('a change of family replaces a list, and an empty one keeps the family that it has', async () => {
  const account = await Account.running(listing([]));
  const families = () => listsIn(account).map(({ AddressFamily }) => AddressFamily);
  assert.equal(families(), ['IPv4']);
  assert.equal(changesOf((await account.apply(listing(['2001:DB8::/32']))).plan), [`replace ${LIST}`]);
  assert.equal(changesOf((await account.apply(listing([]))).plan), [`update ${LIST}`]);
  await account.apply(listing([]), { replace: [LIST] });
  assert.equal(families(), ['IPv6']);
});

test('mixed families, a repeated range and too little room are invalid', () => {
  assert.throws(() => listing(['10.0.0.0/8', '::/0']).load(), /cannot mix IPv4 and IPv6/);
  assert.throws(() => listing(['10.0.0.0/8', { cidr: '10.1.0.0/8' }]).load(), /10.0.0.0\/8 is in the list twice/);
  assert.throws(() => listing(ranges(0, 2), { maxEntries: 1 }).load(), /no room for 2 entries/);
});

test('ignored entries keep their room, and ignored room has to suffice', async () => {
  const account = await Account.running(listing(ranges(0, 3)));
  assert.equal((await account.plan(listing([], { lifecycle: { ignore: ['entries'] } }))).steps, []);
  const crowded = listing(ranges(0, 4), { lifecycle: { ignore: ['maxEntries'] } });
  assert.match(await account.refusal(crowded), 'room for 3 and needs 4');
});

const JOURNEY = [listing(ranges(0, 110)), listing(ranges(50, 260)), one, listing(['::/0']), site, one];

test('an apply that is killed after any call is finished by the next', async () => {
  const account = await Account.running(site);
  for (const stack of JOURNEY) {
    for (const crashed of sampleOf(await account.crashesOf(stack))) {
      await crashed.apply(stack);
      crashed.sandbox.advance(10);
      assert.is(listsIn(crashed).length, stack === site ? 0 : 1);
    }
    await account.apply(stack);
  }
});

test('a lost reply makes no second list and no second change', async () => {
  const account = await Account.running(site);
  let isLost = false;
  account.sandbox.intercept(async ({ action }, proceed) => {
    const reply = await proceed();
    if (!action.endsWith('ManagedPrefixList')) return reply;
    isLost = !isLost;
    if (isLost) throw Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
    return reply;
  });
  for (const stack of JOURNEY) {
    await account.apply(stack, { retries: true });
    assert.is(listsIn(account).length, stack === site ? 0 : 1);
  }
});

const named = (stack, from = 'offices') =>
  stack
    .with('InternetGateway/main')
    .with('SecurityGroup/web', allowing(from))
    .with('RouteTable/out', { routes: [{ to: 'offices', via: { internetGateway: 'main' } }] });

test('a full list that a group uses grows and shrinks one call at a time, and keeps its id and its entry', async () => {
  const account = await Account.running(named(listing(ranges(0, 2))));
  const [{ PrefixListId }] = listsIn(account);
  const seen = new Set();
  account.sandbox.hooks.watch(({ prefixLists }) =>
    seen.add('10.0.0.0/24' in prefixLists[PrefixListId].versions.at(-1)),
  );
  assert.equal(modifications(await account.apply(named(listing(ranges(0, 5))))), [5, '+3 -0']);
  assert.equal(modifications(await account.apply(named(one))), ['+0 -4', 1]);
  assert.equal([...seen], [true]);
  assert.match(await account.refusal(named(listing(ranges(0, 61)))), 'SecurityGroup/web would count 61 ingress rules');
});

test('rules and routes name a list by its name, follow its successor, and go with it', async () => {
  const account = await Account.running(named(one));
  assert.equal((await account.plan(named(one, 'PrefixList/offices'))).steps, []);
  const { calls } = await account.apply(named(listing(['2001:db8::/32'])));
  assert.ok(calls.indexOf('ec2:CreateRoute') < calls.indexOf('ec2:DeleteRoute'));
  assert.is(calls.at(-1), 'ec2:DeleteManagedPrefixList');
  await account.apply(named(site, '10.0.0.0/8').with('RouteTable/out', { routes: [] }));
  assert.equal(listsIn(account), []);
  assert.throws(() => named(site).load(), /no PrefixList named "offices"/);
});

test('a route to a list is removed only if trueup made it', async () => {
  const bare = named(one).with('RouteTable/out', { routes: [] });
  const account = await Account.running(named(one));
  const RouteTableId = await account.idOf(bare, 'RouteTable/out');
  ec2(account, 'CreateRoute', { RouteTableId, DestinationPrefixListId: 'pl-63a5400a', TransitGatewayId: 'tgw-01' });
  await account.apply(bare);
  const destinations = account.sandbox.state.routeTables[RouteTableId].routes.map(({ destination }) => destination);
  assert.equal(destinations, ['10.0.0.0/16', 'pl-63a5400a']);
});

test("room that a stranger's group cannot take is refused, or fails with AWS's reason if that cannot be checked", async () => {
  const { account, id, VpcId } = await withList();
  const group = groupByHand(account, VpcId);
  allowByHand(account, group, id);
  assert.match(await account.refusal(listing(ranges(0, 61))), `${group} would count 61 ingress rules`);
  account.sandbox.hooks.deny('ec2:GetManagedPrefixListAssociations');
  const applied = await account.attempt(listing(ranges(0, 61)));
  assert.not(succeeded(applied.outcome));
  assert.match(renderFailure(applied), new RegExp(`modify-failed[^]*${group}`));
  await account.apply(listing(ranges(0, 60)));
});

test("a list that a stranger's rule or route names is neither deleted nor replaced", async () => {
  const { account, id, VpcId } = await withList();
  const group = groupByHand(account, VpcId);
  allowByHand(account, group, id);
  const { RouteTableId } = ec2(account, 'CreateRouteTable', { VpcId }).RouteTable;
  const GatewayId = ec2(account, 'CreateInternetGateway').InternetGateway.InternetGatewayId;
  ec2(account, 'AttachInternetGateway', { InternetGatewayId: GatewayId, VpcId });
  ec2(account, 'CreateRoute', { RouteTableId, GatewayId, DestinationPrefixListId: id });
  for (const stack of [site, listing(['::/0'])])
    assert.match(await account.refusal(stack), new RegExp(`still used by .*${RouteTableId}.*${group}`));
});

test("a list goes in one apply with the stack's rules that name it, and not while one stays or comes", async () => {
  const { account, id, VpcId } = await withList();
  const group = groupByHand(account, VpcId);
  const web = (stack, spec) => stack.with('SecurityGroup/web', spec);
  assert.match(await account.refusal(web(site, allowing(id))), 'still used by SecurityGroup/web');
  const guest = (stack, peer) => stack.with('SecurityGroupRules/guest', { group, ...allowing(peer) });
  await account.apply(guest(web(one, { ...allowing(id), egress: [{ ports: 443, to: id }] }), id));
  assert.match(await account.refusal(web(site, allowing(id))), 'still used by SecurityGroup/web');
  await account.copy().apply(site);
  await account.apply(guest(web(site, {}), '10.0.0.0/8'));
  assert.equal(listsIn(account), []);
});

test("import takes the account's own lists that an imported rule names, and no others", async () => {
  const entries = ['10.0.0.0/24', { cidr: '10.0.1.0/24', description: 'Berlin' }];
  const lists = listing(entries, { awsName: 'offices', maxEntries: 5 })
    .with('PrefixList/idle')
    .with('PrefixList/other');
  const built = await Account.running(lists);
  await built.apply(lists.with('SecurityGroup/web', allowing(await built.idOf(lists, LIST), 'pl-63a5400a')));
  const { GroupId } = ec2(built, 'DescribeSecurityGroups').SecurityGroups.find(
    ({ GroupName }) => GroupName === 'default',
  );
  allowByHand(built, GroupId, await built.idOf(lists, 'PrefixList/other'));

  const account = disowned(built);
  const { manifests, resources, left } = await imported(account);
  assert.equal(
    resources.map(({ address }) => address).filter((address) => address.startsWith('PrefixList/')),
    [LIST],
  );
  assert.equal([manifests.spec(LIST).entries, manifests.spec(LIST).maxEntries], [entries, 5]);
  assert.ok(left.includes('PrefixList | Nothing that is imported uses it.'));
  assert.not.match((await account.apply(manifests)).calls.join(), 'PrefixList');
});

test('a stack without a list makes no call about lists, and is granted only the read that access needs', async () => {
  const account = await Account.running(site);
  await account.destroy(site);
  assert.not(account.sandbox.calls.some(({ action }) => action.includes('PrefixList')));
  assert.equal(JSON.stringify(policyFor(site.load().desired)).match(/\w*PrefixList\w*/g), [
    'GetManagedPrefixListEntries',
  ]);
});

test.run();
