import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { HAZARDS } from '../../src/model/plan.js';
import { SAVED_PLAN, savePlan } from '../../src/model/saved-plan.js';
import { renderPlanText } from '../../src/report/plan-text.js';
import { renderRound } from '../../src/report/round-text.js';
import { writeStored } from '../../src/workflows/files.js';
import { makePlan } from '../../src/workflows/plan.js';
import { applyPlanFile, readPlanFile } from '../../src/workflows/saved-plan.js';
import { openSession } from '../../src/workflows/session.js';
import { planOffline, takeSnapshot } from '../../src/workflows/snapshot.js';
import { watchStack } from '../../src/workflows/watch.js';
import { Account } from '../support/account.js';
import { documentOf, HEAD, loadText } from '../support/manifests.js';
import { defaultRoute, neighbour, openShop, shop } from '../support/three-tiers.js';

const APP_TO_DB = { from: 'AutoScalingGroup/app', to: 'SecurityGroup/db', ports: 5432 };
const INTERNET_TO_DB = { from: 'internet', to: 'SecurityGroup/db' };

const guarded = shop.with('Access/shop', {
  must: [
    APP_TO_DB,
    { from: 'internet', to: 'LoadBalancer/front', ports: 80 },
    { from: 'LoadBalancer/front', to: 'AutoScalingGroup/app', ports: 8080 },
    { from: 'AutoScalingGroup/app', to: 'internet', ports: 443 },
  ],
  never: [INTERNET_TO_DB],
});

const must = (rule, stack = shop) => stack.with('Access/shop', { must: [rule] });
const never = (rule, stack = shop) => stack.with('Access/shop', { never: [rule] });

const failureOf = (promise) =>
  promise.then(
    () => 'no failure',
    ({ message }) => message,
  );
const refusalOf = async (stack) => (await openShop()).refusal(stack, { allow: HAZARDS });

async function openDatabase(account, CidrIp = '0.0.0.0/0') {
  account.sandbox.call('ec2', 'AuthorizeSecurityGroupIngress', {
    GroupId: await account.idOf(shop, 'SecurityGroup/db'),
    IpPermissions: [{ IpProtocol: 'tcp', FromPort: 5432, ToPort: 5432, IpRanges: [{ CidrIp }] }],
  });
  account.sandbox.advance(60);
}

for (const [rule, message] of [
  ['from: Instance/bd, to: internet', /^a.yaml:10:19 {2}Access\/a: There is no Instance named "bd"/],
  ['from: Internet, to: 10.0.0.1', /^a.yaml:10:19 .*Did you mean "internet"\?/],
  ['from: Instnce/db, to: internet', /Did you mean "Instance\/db"\?/],
  ['from: db, to: internet', /"db" is not a party. Give internet, a CIDR/],
  ['from: Volume/data, to: internet', /"Volume\/data" is not a party/],
  ['from: 10.0.0/8, to: internet', /not a CIDR range/],
  ['from: internet, to: vpc-12345678, protocol: icmp, ports: 8', /Only tcp and udp have ports/],
  ['from: internet', /"?to"?/],
])
  test(`{ ${rule} } is an error with its place`, () => {
    assert.throws(() => loadText(HEAD + documentOf('Access/a', `never: [{ ${rule} }]`)), message);
  });

test('rules that hold let a first apply through, store nothing and are no part of the digest', async () => {
  const [withRules, without] = [await new Account().plan(guarded), await new Account().plan(shop)];
  assert.equal(withRules, without);
  const { changes, warnings } = await (await openShop()).plan(guarded);
  assert.equal([changes, warnings], [[], []]);
});

test('a broken must fails before any write, whatever is allowed, with its line and the hop that stops it', async () => {
  const stack = must(APP_TO_DB, shop.with('SecurityGroup/db', { ingress: [{ ports: 5423, from: 'app' }] }));
  const message = await refusalOf(stack);
  const line = stack.text.split('\n').findIndex((text) => text.includes('"must"')) + 2;
  assert.match(message, new RegExp(`^stack.yaml:${line}:\\d+  Access/shop: `));
  assert.match(message, 'The plan breaks this: SecurityGroup/db does not admit tcp 5432 from AutoScalingGroup/app.');
});

test('a plan with no change is held to the rules too', async () => {
  assert.match(await refusalOf(must({ ...APP_TO_DB, ports: '5432-5433' })), /does not mend it: .* admit tcp 5433/);
});

test('a must needs every host at each end', async () => {
  const oneSubnet = shop.with('SecurityGroup/db', { ingress: [{ ports: 5432, from: '10.0.2.0/24' }] });
  assert.match(await refusalOf(must(APP_TO_DB, oneSubnet)), 'SecurityGroup/db does not admit tcp 5432');
  const stopped = shop.with('Instance/db', { state: 'stopped' });
  assert.match(await refusalOf(must({ ...APP_TO_DB, to: 'Instance/db' }, stopped)), 'Instance/db runs no machine');
});

test('a member whose groups were changed by hand is a warning, since no manifest could mend it', async () => {
  const account = await openShop();
  const [{ id: InstanceId }] = Object.values(account.sandbox.state.autoScalingGroups)[0].members;
  const Groups = [await account.idOf(shop, 'SecurityGroup/db')];
  account.sandbox.call('ec2', 'ModifyInstanceAttribute', { InstanceId, Groups });
  assert.match((await account.plan(must(APP_TO_DB))).warnings.join(), 'security groups differ from their template');
});

test('a must to a group with no member holds while only the tags of that group change', async () => {
  const empty = must(APP_TO_DB, shop.without('Instance/db'));
  const account = await Account.running(empty);
  await account.apply(empty.with('SecurityGroup/db', { tags: { audited: 'yes' } }));
});

test("the stack's prefix list is a party, with the entries that the plan leaves", async () => {
  const offices = (...entries) =>
    shop.with('PrefixList/offices', { entries }).with('LoadBalancer/front', { allowFrom: ['203.0.113.0/24'] });
  const rule = { from: 'PrefixList/offices', to: 'LoadBalancer/front', ports: 80 };
  const [inside, outside] = ['203.0.113.0/25', '198.51.100.0/24'];
  const account = await openShop();
  assert.match(await account.refusal(must(rule, offices(outside))), `does not admit tcp 80 from ${outside}`);
  await account.apply(must(rule, offices(inside)));
  const id = await account.idOf(offices(inside), 'PrefixList/offices');
  for (const from of [rule.from, id]) {
    assert.match(await account.refusal(must({ ...rule, from }, offices(inside, outside))), 'The plan breaks this');
    assert.match(await account.refusal(never({ ...rule, from }, offices(inside))), 'does not mend it');
    assert.match((await account.plan(never({ ...rule, from }, offices(outside)))).mends[0].cause, 'the plan mends it');
  }
});

test('a prefix list that is connected to stands for the machines in its ranges', async () => {
  const stack = shop.with('PrefixList/inner', { entries: ['10.0.0.0/16'] });
  const rule = { from: 'AutoScalingGroup/app', to: 'PrefixList/inner', ports: 5432 };
  assert.match(await refusalOf(never(rule, stack)), 'tcp 5432 from AutoScalingGroup/app to Instance/db');
});

test("a rule's peer that is not declared may have been meant as a prefix list", () => {
  const group = documentOf('SecurityGroup/a', 'ingress: [{ ports: 22, from: offices }]');
  assert.throws(() => loadText(HEAD + group), /There is no SecurityGroup or PrefixList named "offices"/);
});

test('a must from the internet needs most of it, and a never is broken by any of it', async () => {
  const narrow = shop.with('LoadBalancer/front', { allowFrom: ['203.0.113.0/24'] });
  const rule = { from: 'internet', to: 'LoadBalancer/front', ports: 80 };
  assert.match(await refusalOf(must(rule, narrow)), 'does not admit tcp 80');
  assert.match(await refusalOf(never(rule, narrow)), 'must never reach');
  assert.not.ok((await (await openShop()).plan(must({ ...rule, from: '203.0.113.0/24' }, narrow))).mends);
});

test('a must from a load balancer needs it to send to that port', async () => {
  const rule = { from: 'LoadBalancer/front', to: 'AutoScalingGroup/app', ports: 9090 };
  assert.match(await refusalOf(must(rule)), 'LoadBalancer/front does not send tcp 9090');
  assert.match(await refusalOf(must({ ...rule, to: 'Instance/db' })), 'nothing leads from there to Instance/db');
});

test('beyond what is known, a must is broken and a never is a warning', async () => {
  const viaAppliance = shop.with('RouteTable/private', defaultRoute({ instance: 'db' }));
  const rule = { from: 'AutoScalingGroup/app', to: 'internet', ports: 443 };
  assert.match(await refusalOf(must(rule, viaAppliance)), /cannot be decided: RouteTable\/private sends/);
  const { warnings } = await (await openShop()).plan(never(rule, viaAppliance));
  assert.match(warnings.join('\n'), /must never reach internet .* cannot be decided: RouteTable\/private sends/);
});

test('where a read is denied, a must is broken and a never is a warning', async () => {
  const account = await openShop();
  account.sandbox.hooks.deny('ec2:DescribeNetworkAcls');
  assert.match(
    await account.refusal(must(APP_TO_DB)),
    /cannot be decided: the network could not be read. Could not check what the network ACLs/,
  );
  assert.match((await account.plan(never(INTERNET_TO_DB))).warnings.join('\n'), /must never .* cannot be decided/);
});

test('a party may be a lookup or an id, also in a stack that has nothing else', async () => {
  const account = await openShop();
  const [app, db] = [{ tags: { role: 'app' } }, { tags: { role: 'db' } }];
  const id = await account.idOf(shop, 'Instance/db');
  for (const stack of [shop, neighbour]) {
    for (const to of [db, id, { ...db, kind: 'Instance' }])
      assert.equal((await account.plan(must({ from: app, to, ports: 5432 }, stack))).warnings, []);
    assert.match(await account.refusal(never({ from: app, to: db }, stack)), 'admits tcp 5432');
  }
  const nobody = { tags: { role: 'bd' } };
  assert.match(await account.refusal(never({ from: 'internet', to: nobody })), 'tagged role=bd finds nothing');
  assert.equal((await account.plan(must({ from: app, to: { ...nobody, optional: true } }))).warnings, []);
});

test('a rule that only a piece of the internet breaks names that piece', async () => {
  const forOffice = shop.with('LoadBalancer/front', { allowFrom: ['203.0.113.0/24'] });
  const refusal = await refusalOf(never({ from: 'internet', to: 'LoadBalancer/front' }, forOffice));
  assert.match(refusal, '(tcp 80 from 203.0.113.0/24 to LoadBalancer/front)');
});

test('destroy and turndown are not held to the rules', async () => {
  const account = await openShop();
  const broken = must({ ...APP_TO_DB, ports: 1 });
  assert.ok((await account.plan(broken, { turn: 'down' })).steps.length > 0);
  assert.ok((await account.plan(broken, { destroy: true })).steps.length > 0);
});

test('a console edit that opens the database is reported as that, by the plan and by watch', async () => {
  const account = await openShop();
  await openDatabase(account);
  const breach =
    /must never reach SecurityGroup\/db .* the plan mends it: SecurityGroup\/db admits tcp 5432 from 0.0.0.0\/0/;
  assert.match(renderPlanText(await account.plan(guarded)), breach);

  const [rounds, stop] = [[], new AbortController()];
  await watchStack({
    inSession: async (work) => work(await account.session(guarded)),
    onRound: (round) => rounds.push(renderRound(round)) === 2 && stop.abort(),
    intervalSeconds: 60,
    apply: true,
    allowed: [],
    signal: stop.signal,
    clock: account.sandbox.clock,
  });
  assert.match(rounds[0], /corrected:.*stack.yaml:\d+/s);
  assert.match(rounds[0].replace(/\s+/g, ' '), breach);
  assert.match(rounds[1], /in-sync: No changes.\n$/);
});

test('a saved plan is held to its rules when it is applied', async () => {
  const account = await openShop();
  const stack = guarded.with('SecurityGroup/db', { otherRules: 'keep' }).with('Instance/db', { tags: { a: 'b' } });
  const session = await account.session(stack);
  const { plan, snapshot } = await makePlan(session);
  const folder = mkdtempSync(join(tmpdir(), 'trueup-'));
  const file = join(folder, 'plan.json');
  await writeStored(file, SAVED_PLAN, JSON.stringify(savePlan(plan, session.desired, {}, snapshot)));
  const saved = await readPlanFile(file).finally(() => rmSync(folder, { recursive: true }));

  await openDatabase(account);
  const start = account.sandbox.calls.length;
  const applying = applyPlanFile(await openSession(saved.manifests, { emulator: account.sandbox }), saved, {
    review() {},
  });
  assert.match(await failureOf(applying), /must never reach SecurityGroup\/db .* does not mend it/);
  assert.equal(
    account.writesSince(start).filter(({ action }) => action !== 'DeleteLaunchTemplate'),
    [],
  );
});

test('a snapshot holds what the rules need', async () => {
  const snapshot = JSON.parse(JSON.stringify(await takeSnapshot(await (await openShop()).session(guarded))));
  assert.equal((await planOffline(guarded.load(), snapshot, {})).plan.warnings, []);
  const cut = guarded.with('SecurityGroup/db', { ingress: [] });
  assert.match(await failureOf(planOffline(cut.load(), snapshot, {})), 'The plan breaks this');
});

test.run();
