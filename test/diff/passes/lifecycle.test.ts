import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { parseAllowances } from '../../../src/model/hazards.js';
import { Account, changesOf } from '../../support/account.js';
import { sampleOf } from '../../support/sample.js';
import { firstService, network, Stack } from '../../support/stack.js';

const test = suite('the lifecycle');

const bare = Stack.named('shop', { vpc: 'main' }).with('Vpc/main', { cidr: '10.0.0.0/16' });
const POOL = { protocol: 'tcp', port: 80 };
const pool = (spec = {}) => bare.with('TargetGroup/web', { ...POOL, ...spec });
const renamed = (stack, name, spec) =>
  new Stack([...Stack.named(name, { ...stack.spec('Stack'), ...spec }).documents, ...stack.without('Stack').documents]);

const pairs = (tags) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
const groupsIn = ({ sandbox }) => sandbox.call('elbv2', 'DescribeTargetGroups', {}).TargetGroups;
const arnsIn = (account) => groupsIn(account).map(({ TargetGroupArn }) => TargetGroupArn);

function tagsOn({ sandbox }, arn) {
  const [{ Tags }] = sandbox.call('elbv2', 'DescribeTags', { ResourceArns: [arn] }).TagDescriptions;
  return Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value]));
}

async function groupByHand(account, Name, tags = { by: 'hand' }) {
  const input = { Name, Protocol: 'TCP', Port: 80, VpcId: await account.idOf(bare, 'Vpc/main'), Tags: pairs(tags) };
  return account.sandbox.call('elbv2', 'CreateTargetGroup', input).TargetGroups[0].TargetGroupArn;
}

const isTagging = (call) => /Tags$/.test(call);

for (const form of ['ARN', 'name']) {
  test(`adopting by ${form} keeps the resource and its tags, and then brings it in line`, async () => {
    const account = await Account.running(bare);
    const arn = await groupByHand(account, 'legacy');
    const lifecycle = { adopt: form === 'ARN' ? arn : 'legacy' };
    const { plan, calls } = await account.apply(pool({ lifecycle, deregistrationDelay: 5 }));
    assert.equal(changesOf(plan), ['adopt TargetGroup/web']);
    assert.equal(calls, ['elbv2:AddTags', 'elbv2:ModifyTargetGroupAttributes']);
    assert.is(tagsOn(account, arn).by, 'hand');
    assert.equal((await account.plan(pool({ deregistrationDelay: 5 }))).steps, []);
  });
}

test('a whole running stack can be released, and adopted by another with tags alone', async () => {
  const addresses = network.load().desired.resources.map(({ address }) => address);
  const each = (stack, lifecycleOf) =>
    addresses.reduce((all, one) => all.with(one, { lifecycle: lifecycleOf(one) }), stack);
  const account = await Account.running(network);
  const ids = new Map((await account.status(network)).resources.map(({ address, id }) => [address, id]));
  const released = await account.destroy(each(network, () => ({ onRemove: 'retain' })));
  const adopted = await account.apply(each(renamed(network, 'next'), (address) => ({ adopt: ids.get(address) })));
  assert.ok([...released.calls, ...adopted.calls].every(isTagging));
  assert.equal(
    changesOf(adopted.plan),
    addresses.map((address) => `adopt ${address}`),
  );
});

test('adoption never replaces, invents or steals', async () => {
  const account = await Account.running(bare);
  await groupByHand(account, 'legacy');
  await groupByHand(account, 'theirs', { 'trueup:stack': 'other', 'trueup:address': 'TargetGroup/a' });
  assert.match(await account.refusal(pool({ port: 81, lifecycle: { adopt: 'legacy' } })), 'differs in port');
  assert.match(await account.refusal(pool({ lifecycle: { adopt: 'legcay' } })), 'no TargetGroup "legcay"');
  assert.match(await account.refusal(pool({ lifecycle: { adopt: 'theirs' } })), 'belongs to the stack "other"');
});

test('adopting an id of another kind is refused', async () => {
  const account = await Account.running(bare);
  const adopt = await account.idOf(bare, 'Vpc/main');
  assert.match(await account.refusal(pool({ lifecycle: { adopt } })), 'no TargetGroup');
  assert.match(await account.refusal(bare.with('RouteTable/a', { lifecycle: { adopt } })), 'no RouteTable');
});

test('an adopted resource can later be replaced with its adopt line still there', async () => {
  const account = await Account.running(bare);
  const lifecycle = { adopt: await groupByHand(account, 'legacy') };
  await account.apply(pool({ lifecycle }));
  await account.apply(pool({ lifecycle, port: 81 }));
  assert.equal(
    groupsIn(account).map(({ Port }) => Port),
    [81],
  );
});

test('renaming every resource of a running service only retags', async () => {
  const account = await Account.running(firstService);
  const text = firstService.text.replace(
    /"(main|public|public-[ab]|web|web-[ab])"(?!\n *}\n *}?,?\n *"allowFrom)/g,
    '"$1-2"',
  );
  const { documents } = new Stack(text.split('---\n').map((one) => JSON.parse(one)));
  const stack = documents
    .slice(1)
    .reduce(
      (all, { kind, metadata: { name } }) =>
        all.with(`${kind}/${name}`, { lifecycle: { renamedFrom: name.slice(0, -2) } }),
      new Stack(documents).with('LoadBalancer/web-2', { subnets: ['public-a-2', 'public-b-2'] }),
    );
  const { calls } = await account.apply(stack);
  assert.equal(
    calls.filter((call) => !isTagging(call)),
    [],
  );
});

test('a new name without renamedFrom is a new resource', async () => {
  const account = await Account.running(pool());
  const { plan } = await account.apply(bare.with('TargetGroup/api', POOL));
  assert.equal(changesOf(plan), ['create TargetGroup/api', 'delete TargetGroup/web']);
});

test('a rename and a replacement can be one apply, and protection follows the rename', async () => {
  const moved = (spec) =>
    bare.with('TargetGroup/api', { ...POOL, port: 81, lifecycle: { renamedFrom: 'web' }, ...spec });
  const guarded = await Account.running(pool({ lifecycle: { protect: true } }));
  assert.match(await guarded.refusal(moved()), 'protected');
  const account = await Account.running(pool());
  assert.equal(changesOf((await account.apply(moved())).plan), ['replace TargetGroup/api']);
});

test('a stack under a new name is warned of the old one, and renamedFrom only retags', async () => {
  const account = await Account.running(renamed(firstService, 'prdo'));
  const { warnings } = await account.plan(renamed(firstService, 'prod'));
  assert.match(warnings.join(), 'The stack "prdo" already has');
  const { calls } = await account.apply(renamed(firstService, 'prod', { renamedFrom: 'prdo' }));
  assert.equal(
    calls.filter((call) => !isTagging(call)),
    [],
  );
  assert.equal((await account.plan(renamed(firstService, 'prod'))).steps, []);
  assert.equal((await account.plan(renamed(firstService, 'prdo'), { destroy: true })).steps, []);
});

test('renamedFrom refuses to merge two stacks that both exist', async () => {
  const account = await Account.running(renamed(pool(), 'staging'), renamed(pool(), 'prod'));
  assert.match(await account.refusal(renamed(pool(), 'prod', { renamedFrom: 'staging' })), 'staging');
});

test('renamedFrom refuses to merge two resources that both exist', async () => {
  const account = await Account.running(pool().with('TargetGroup/api', POOL));
  assert.match(await account.refusal(pool({ lifecycle: { renamedFrom: 'api' } })), 'TargetGroup/api');
});

test('protection stops a replacement, a removal and a destroy, until an apply lifts it', async () => {
  const guarded = pool({ lifecycle: { protect: true } });
  const account = await Account.running(guarded);
  assert.match(await account.refusal(guarded.with('TargetGroup/web', { port: 81 })), 'replace it for its port');
  assert.match(await account.refusal(guarded, { replace: ['TargetGroup/web'] }), 'protected');
  assert.match(await account.refusal(guarded.with('Vpc/main', { cidr: '10.1.0.0/16' })), 'for its vpc');
  assert.match(await account.refusal(pool({ port: 81 })), 'protected');
  assert.match(await account.refusal(bare), 'would delete it');
  assert.match(await account.refusal(bare, { destroy: true }), 'would delete it');
  await account.apply(pool());
  await account.apply(bare);
  assert.equal(arnsIn(account), []);
});

test('protection that is not applied yet already stops a destroy', async () => {
  const account = await Account.running(pool());
  assert.match(await account.refusal(pool({ lifecycle: { protect: true } }), { destroy: true }), 'protected');
});

test("a retained resource loses trueup's tags and keeps the user's", async () => {
  const account = await Account.running(pool({ tags: { team: 'a' }, lifecycle: { onRemove: 'retain' } }));
  const { plan } = await account.apply(bare);
  assert.equal(changesOf(plan), ['release TargetGroup/web']);
  assert.equal(tagsOn(account, arnsIn(account)[0]), { team: 'a' });
});

test('what a retained resource stands in cannot be destroyed', async () => {
  const stack = bare.with('SecurityGroup/web', { lifecycle: { onRemove: 'retain' } });
  const account = await Account.running(stack);
  assert.match(await account.refusal(stack, { destroy: true }), /Vpc\/main.*still used by SecurityGroup\/web/);
});

test('an ignored field is set at creation, then left as found, and passed to a successor', async () => {
  const ignoring = (spec) => pool({ lifecycle: { ignore: ['deregistrationDelay', 'protocol', 'tags'] }, ...spec });
  const account = await Account.running(ignoring({ deregistrationDelay: 7, tags: { a: '1' } }));
  const edits = { deregistrationDelay: 9, protocol: 'udp', tags: { a: '2' } };
  assert.equal((await account.plan(ignoring(edits))).steps, []);
  await account.apply(ignoring({ ...edits, port: 81 }));
  assert.equal((await account.plan(pool({ port: 81, deregistrationDelay: 7, tags: { a: '1' } }))).steps, []);
});

test('of two resources at one address, the one in use stays, though protected', async () => {
  const account = await Account.running(firstService.with('TargetGroup/web', { lifecycle: { protect: true } }));
  const [arn] = arnsIn(account);
  const VpcId = await account.idOf(firstService, 'Vpc/main');
  const Tags = pairs(tagsOn(account, arn));
  account.sandbox.call('elbv2', 'CreateTargetGroup', { Name: 'a', Protocol: 'TCP', Port: 8080, VpcId, Tags });
  const { calls } = await account.apply(firstService.with('TargetGroup/web', { lifecycle: { protect: true } }));
  assert.equal([calls, arnsIn(account)], [['elbv2:DeleteTargetGroup'], [arn]]);
});

test('a second instance at one address goes only as data-loss, and the older one stays', async () => {
  const stack = network.with('Instance/a', { image: 'ami-12c6146b', type: 't3.micro', subnet: 'public-a' });
  const account = await Account.running(stack);
  const id = await account.idOf(stack, 'Instance/a');
  const { ClientToken, ...input } = account.sandbox.calls.find(({ action }) => action === 'RunInstances').input;
  account.sandbox.advance(60);
  account.sandbox.call('ec2', 'RunInstances', input);
  assert.match(await account.refusal(stack), 'data-loss');
  await account.apply(stack, { allow: ['data-loss'] });
  assert.is(account.sandbox.state.instances[id].state, 'running');
});

test("a dropped tag is removed, a changed one is put back, and other people's stay", async () => {
  const account = await Account.running(
    pool({ tags: { kept: '1', dropped: '1' } }).with('Stack', { tags: { wide: '1' } }),
  );
  const [arn] = arnsIn(account);
  account.sandbox.call('elbv2', 'AddTags', { ResourceArns: [arn], Tags: pairs({ kept: '2', billing: 'x' }) });
  await account.apply(pool({ tags: { kept: '1' } }));
  const left = Object.entries(tagsOn(account, arn)).filter(([key]) => !key.startsWith('trueup:'));
  assert.equal(Object.fromEntries(left), { kept: '1', billing: 'x' });
});

test('a change of tags is finished after a crash at any write', async () => {
  const account = await Account.running(pool({ tags: { old: '1' } }));
  for (const crashed of sampleOf(await account.crashesOf(pool({ tags: { new: '1' } })))) {
    await crashed.apply(pool());
    assert.equal(Object.keys(tagsOn(crashed, arnsIn(crashed)[0])).sort(), ['trueup:address', 'trueup:stack']);
  }
});

test('tags with awkward keys and values converge, and are found by lookups as text', async () => {
  const tags = { Name: 'mine', constructor: 'a?b\\c', 'k8s.io/x y': '', toString: 'é\n"' };
  const stack = bare.with('Vpc/main', { tags });
  const account = await Account.running(stack);
  const guest = (value) => Stack.named('guest', { vpc: { tags: { constructor: value } } }).with('RouteTable/a');
  assert.equal(changesOf(await account.plan(guest('a?b\\c'))), ['create RouteTable/a']);
  assert.match(await account.refusal(guest('a?b??')), 'no Vpc');
  await account.apply(bare);
});

test("a fixed name that a stranger holds suggests adoption, and a default one steps past a stranger's", async () => {
  const account = await Account.running(bare);
  const { Name } = (await account.plan(pool())).steps[0].input;
  const arn = await groupByHand(account, Name);
  assert.match(await account.refusal(pool({ awsName: Name })), `lifecycle.adopt: ${arn}`);
  await account.apply(pool());
  assert.equal([arnsIn(account).length, tagsOn(account, arn)], [2, { by: 'hand' }]);
});

test('under a fixed name the old resource goes first; a new name replaces; dropping it changes nothing', async () => {
  const account = await Account.running(pool({ awsName: 'one' }));
  const orderOf = async (spec) => (await account.apply(pool(spec))).calls.map((call) => call.slice(6, 12));
  assert.equal(await orderOf({ awsName: 'one', port: 81 }), ['Delete', 'Create']);
  assert.equal((await orderOf({ awsName: 'two', port: 81 })).sort(), ['Create', 'Delete']);
  assert.equal(await orderOf({ port: 81 }), []);
});

test('--only makes that change with what must precede it, and leaves the rest', async () => {
  const account = new Account();
  const { plan } = await account.apply(network, { only: ['Subnet/public-a'] });
  assert.ok(changesOf(plan).includes('create Vpc/main'));
  assert.equal(
    changesOf(await account.plan(network)).filter((one) => one.includes('Subnet')),
    ['create Subnet/public-b'],
  );
  await account.apply(network);
});

test('--only on each change of a replacement, in turn, never cuts traffic', async () => {
  const account = await Account.running(firstService);
  const moved = firstService.with('TargetGroup/web', { port: 9090 });
  for (const { address } of (await account.plan(moved)).changes) {
    const copy = account.copy();
    assert.is((await copy.apply(moved, { only: [address] })).cut.size, 0);
    assert.is((await copy.apply(moved)).cut.size, 0);
  }
});

test('--replace gives a new resource once, and misspelt addresses are refused', async () => {
  const account = await Account.running(pool());
  const before = arnsIn(account);
  const { plan } = await account.apply(pool(), { replace: ['TargetGroup/web'] });
  assert.equal(changesOf(plan), ['replace TargetGroup/web']);
  assert.is(arnsIn(account).length, 1);
  assert.not.equal(arnsIn(account), before);
  for (const flag of ['only', 'replace']) {
    for (const given of ['TargetGroup/wbe', 'web'])
      assert.match(await account.refusal(pool(), { [flag]: [given] }), 'Did you mean "TargetGroup/web"?');
    const guarded = pool().with('Access/a', {});
    assert.match(await account.refusal(guarded, { [flag]: ['Access/a'] }), 'names Access/a, which is no resource.');
  }
});

test('a hazard needs its own allowance, by name or for that address, and the refusal prints the flag', async () => {
  const account = await Account.running(bare);
  const open = bare.with('SecurityGroup/ssh', { ingress: [{ ports: 22, from: '0.0.0.0/0' }] });
  for (const allow of [[], ['downtime'], ['exposure:SecurityGroup/web']]) {
    assert.match(await account.refusal(open, { allow }), '--allow exposure:SecurityGroup/ssh');
  }
  await account.copy().apply(open, { allow: parseAllowances(['downtime,exposure']) });
  await account.apply(open, { allow: parseAllowances(['exposure:SecurityGroup/ssh']) });
});

test('a Stack that names another account writes nothing there, not even the lock', async () => {
  const account = new Account();
  assert.match(await account.refusal(bare.with('Stack', { account: '999999999999' })), 'belongs in the account');
  assert.not(account.sandbox.calls.some(({ write }) => write));
});

test.run();
