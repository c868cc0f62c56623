/** Changes that cut or open a path, though each looks harmless on its own resource. */
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { HAZARDS } from '../../src/model/plan.js';
import { renderPlanText } from '../../src/report/plan-text.js';
import { summarize } from '../../src/report/rows.js';
import { Account } from '../support/account.js';
import { defaultRoute, front, machine, neighbour, openShop, shop, tiers } from '../support/three-tiers.js';

const lineOf = ({ from, to, protocol, ports }) => `${from} → ${to} ${protocol} ${ports}`;
const reasonsOf = ({ changes }, hazard) => changes.flatMap(({ reasons }) => reasons[hazard] ?? []).join('\n');
const hazardsOf = ({ changes }) => [...new Set(changes.flatMap(({ hazards }) => hazards))];

function assertLists(plan, side, line) {
  assert.ok(plan.access[side].map(lineOf).includes(line), `${line} is not ${side}\n${renderPlanText(plan)}`);
}

function assertDowntime(plan, ...texts) {
  for (const text of texts)
    assert.ok(reasonsOf(plan, 'downtime').includes(text), `no downtime for ${text}\n${renderPlanText(plan)}`);
}

function assertQuietLoss(plan, line) {
  assertLists(plan, 'lost', line);
  assert.match(summarize(plan), /Loses \d+ paths?\. No hazards\.$/, renderPlanText(plan));
}

/** Applies an outage, which the sandbox's own requests have to confirm. */
async function applyOutage(account, stack) {
  assert.match(await account.refusal(stack), 'downtime');
  const { plan, cut } = await account.apply(stack, { allow: HAZARDS });
  assert.ok(cut.size > 0, 'the sandbox saw no outage');
  return plan;
}

const planOf = async (stack) => (await openShop()).plan(stack);

const APP_TO_DB = 'AutoScalingGroup/app → Instance/db tcp 5432';

test('a private table that loses its NAT route cuts the machines off from the internet', async () => {
  const [account, goal] = [await openShop(), shop.with('RouteTable/private', { routes: [] })];
  assert.match(await account.refusal(goal), 'downtime');
  const { plan } = await account.apply(goal, { allow: ['downtime'] });
  assertDowntime(plan, 'AutoScalingGroup/app → internet', 'Instance/db → internet');
  assert.match(renderPlanText(plan), 'RouteTable/private has no route to 0.0.0.0/0');
});

for (const [change, goal] of Object.entries({
  'the public route leads to a NAT gateway': shop.with('RouteTable/public', defaultRoute({ natGateway: 'main' })),
  'the public route leads to an instance': shop.with('RouteTable/public', defaultRoute({ instance: 'db' })),
  'it moves to private subnets': shop.with('LoadBalancer/front', { subnets: { tags: { tier: 'private' } } }),
}))
  test(`a public load balancer is down once ${change}`, async () => {
    assertDowntime(await applyOutage(await openShop(), goal), 'internet → LoadBalancer/front (tcp 80)');
  });

test('an app that loses its egress is cut off from a database that still admits it', async () => {
  const plan = await planOf(shop.with('SecurityGroup/app', { egress: [] }));
  assertDowntime(plan, 'AutoScalingGroup/app → Instance/db (tcp 5432)');
});

test('a mistyped port is a lost path, and no hazard', async () => {
  const goal = shop.with('SecurityGroup/db', { ingress: [{ ports: 5423, from: 'app' }] });
  const { plan } = await (await openShop()).apply(goal);
  assertQuietLoss(plan, APP_TO_DB);
  assertLists(plan, 'gained', 'AutoScalingGroup/app → Instance/db tcp 5423');
});

test('a database that loses its group is a lost path, and no hazard', async () => {
  const { plan } = await (await openShop()).apply(shop.with('Instance/db', { securityGroups: undefined }));
  assertQuietLoss(plan, APP_TO_DB);
});

test('a narrower allowFrom is a lost path, and no hazard', async () => {
  const plan = await planOf(shop.with('LoadBalancer/front', { allowFrom: ['203.0.113.0/24'] }));
  assertQuietLoss(plan, 'internet → LoadBalancer/front tcp 80');
});

const inPrivateSubnet = { tags: { tier: 'private', zone: 'a' } };
const landlord = tiers.with('Subnet/private-a', inPrivateSubnet);
const blog = neighbour
  .with('SecurityGroup/blog')
  .with('Instance/blog', machine(inPrivateSubnet, 'blog'))
  .with('TargetGroup/app', { protocol: 'http', port: 8080, targets: ['blog'] })
  .with('LoadBalancer/blog', front);

test("a network stack that drops or reroutes its public route names another stack's load balancer", async () => {
  const account = await Account.running(landlord, blog);
  for (const routes of [{ routes: [] }, defaultRoute({ natGateway: 'main' })]) {
    const plan = await applyOutage(account.copy(), landlord.with('RouteTable/public', routes));
    assert.match(reasonsOf(plan, 'downtime'), /internet → .*LoadBalancer\/blog/);
  }
});

test("an instance that gets a new group is cut off from another stack's load balancer", async () => {
  const account = await openShop();
  await account.apply(
    neighbour
      .with('TargetGroup/app', { protocol: 'http', port: 9000, targets: { tags: { role: 'db' } } })
      .with('LoadBalancer/blog', front),
  );
  const goal = shop
    .with('SecurityGroup/new', shop.spec('SecurityGroup/db'))
    .with('Instance/db', { securityGroups: ['new'] });
  assert.match(
    reasonsOf(await applyOutage(account, goal), 'downtime'),
    /LoadBalancer\/blog.* → Instance\/db \(tcp 9000/,
  );
});

test('deleting a rule that someone added is downtime while it serves', async () => {
  const account = await openShop();
  const guest = neighbour.with('TargetGroup/blog', { protocol: 'http', port: 8080, targets: { tags: { role: 'db' } } });
  const host = shop.with('Instance/db', { securityGroups: ['db', 'app'] });
  await account.apply(host);
  await account.apply(guest);
  const { sandbox } = account;
  const LoadBalancerArn = await account.idOf(shop, 'LoadBalancer/front');
  const TargetGroupArn = await account.idOf(guest, 'TargetGroup/blog');
  sandbox.call('elbv2', 'CreateRule', {
    ListenerArn: sandbox.call('elbv2', 'DescribeListeners', { LoadBalancerArn }).Listeners[0].ListenerArn,
    Priority: 1,
    Conditions: [{ Field: 'path-pattern', Values: ['/blog/*'] }],
    Actions: [{ Type: 'forward', TargetGroupArn }],
  });
  sandbox.advance(600);
  assertDowntime(await account.plan(host), TargetGroupArn);

  sandbox.hooks.failTargets();
  sandbox.advance(600);
  assert.equal(hazardsOf(await account.plan(host)), []);
});

test('a rollout that need keep no member healthy is downtime', async () => {
  const larger = shop.with('LaunchTemplate/app', { type: 't3.small' });
  const keeping = (minHealthyPercent) =>
    larger.with('AutoScalingGroup/app', { rollout: { minHealthyPercent, maxHealthyPercent: 100 } });
  assertDowntime(await applyOutage(await openShop(), keeping(0)), 'minHealthyPercent: 0');
  assert.equal(hazardsOf((await (await openShop()).apply(keeping(1))).plan), []);
});

const publishedDatabase = shop
  .with('TargetGroup/db', { protocol: 'tcp', port: 5432, targets: ['db'] })
  .with('LoadBalancer/db', { ...front, type: 'network', listeners: [{ port: 5432, forward: 'db' }] });

test("a database's port behind a public load balancer is a gained path, which a never refuses", async () => {
  const guarded = publishedDatabase.with('Access/db', { never: [{ from: 'internet', to: 'Instance/db' }] });
  assert.match(await (await openShop()).refusal(guarded, { allow: HAZARDS }), 'through LoadBalancer/db');
  const plan = await planOf(publishedDatabase);
  assertLists(plan, 'gained', 'internet → LoadBalancer/db tcp 5432');
  assertLists(plan, 'gained', 'LoadBalancer/db → Instance/db tcp 5432');
});

const withAdminPort = (allowFrom) =>
  shop.with('LoadBalancer/front', { listeners: [...front.listeners, { port: 8443, forward: 'app', allowFrom }] });

test('a listener that loses its narrower allowFrom is a gained path, which a never refuses', async () => {
  const account = await openShop();
  const rules = { never: [{ from: 'internet', to: 'LoadBalancer/front', ports: 8443 }] };
  await account.apply(withAdminPort(['10.0.0.0/8']).with('Access/admin', rules));
  const opened = withAdminPort(undefined).with('Access/admin', rules);
  assert.match(await account.refusal(opened, { allow: HAZARDS }), 'admits tcp 8443 from 0.0.0.0/0');
  assertLists(await account.plan(withAdminPort(undefined)), 'gained', 'internet → LoadBalancer/front tcp 8443');
});

test('removing a canary pool is downtime only while a listener sends to it', async () => {
  const unnamed = shop
    .with('TargetGroup/canary', shop.spec('TargetGroup/app'))
    .with('AutoScalingGroup/canary', { ...shop.spec('AutoScalingGroup/app'), size: 1, targetGroups: ['canary'] });
  const forward = [
    { targetGroup: 'app', weight: 95 },
    { targetGroup: 'canary', weight: 5 },
  ];
  const named = unnamed.with('LoadBalancer/front', { listeners: [{ port: 80, forward }] });
  const account = await openShop();
  await account.apply(named);
  assertDowntime(await account.plan(named.without('AutoScalingGroup/canary')), 'terminates 1 member');

  assert.equal(hazardsOf((await account.copy().apply(shop)).plan), [], 'together with its weight');
  await account.apply(unnamed);
  assert.equal(hazardsOf((await account.apply(shop)).plan), [], 'after its weight');
});

const rulesOf = ({ sandbox }, group) =>
  sandbox.call('ec2', 'DescribeSecurityGroupRules', { Filters: [{ Name: 'group-id', Values: [group] }] })
    .SecurityGroupRules;

/** Collects the writes after which `holds` is false. */
function lapsesOf({ sandbox }, holds) {
  const lapses = [];
  sandbox.intercept(async (call, proceed) => {
    const reply = proceed();
    if (call.write && !holds()) lapses.push(call.action);
    return reply;
  });
  return lapses;
}

test("a guest leaves the allow-all egress of a shared group alone, and its owner's narrowing names each cut", async () => {
  const names = ['one', 'two', 'three'];
  const owner = names
    .reduce(
      (stack, name) =>
        stack
          .with(`Instance/${name}`, machine('private-a', 'servers'))
          .with(`TargetGroup/${name}`, { protocol: 'http', port: 8080, targets: [name] }),
      landlord,
    )
    .with('SecurityGroup/edge', { ingress: [{ ports: '80-82', from: '0.0.0.0/0' }], tags: { role: 'edge' } })
    .with('SecurityGroup/servers', { ingress: [{ ports: 8080, from: 'edge' }] })
    .with('LoadBalancer/front', {
      ...front,
      allowFrom: undefined,
      securityGroups: ['edge'],
      listeners: names.map((forward, index) => ({ port: 80 + index, forward })),
    });
  const edge = { tags: { role: 'edge' } };
  const guest = blog
    .with('SecurityGroup/blog', { ingress: [{ ports: 8080, from: edge }] })
    .with('SecurityGroupRules/edge', { group: edge, egress: [{ ports: 8080, to: 'blog' }] })
    .with('LoadBalancer/blog', { allowFrom: undefined, securityGroups: [edge] });

  const account = await Account.running(owner);
  const group = await account.idOf(owner, 'SecurityGroup/edge');
  const allowsAll = () => rulesOf(account, group).some((rule) => rule.IsEgress && rule.IpProtocol === '-1');
  const lapses = lapsesOf(account, allowsAll);
  await account.apply(guest, { allow: ['exposure'] });
  await account.destroy(guest);
  assert.equal(lapses, []);

  const plan = await applyOutage(account.copy(), owner.with('SecurityGroup/edge', { egress: [] }));
  assertDowntime(plan, ...names.map((name) => `LoadBalancer/front → Instance/${name} (tcp 8080)`));
});

test('a range of ports that widens is granted first, so the old ports stay open even if AWS refuses', async () => {
  const admitting = (ports) =>
    shop
      .with('SecurityGroup/edge', { ingress: [{ ports: 80, from: '0.0.0.0/0' }] })
      .with('SecurityGroup/app', { ingress: [{ ports, from: 'edge' }] })
      .with('TargetGroup/app', { port: 30080, healthCheck: { port: 30256 } })
      .with('LoadBalancer/front', { allowFrom: undefined, securityGroups: ['edge'] });
  const start = await Account.running(admitting('30000-31000'));
  const group = await start.idOf(shop, 'SecurityGroup/app');
  const [account, refusing] = [start.copy(), start.copy()];
  const lapses = [account, refusing].map((one) =>
    lapsesOf(one, () => rulesOf(one, group).some(({ FromPort, ToPort }) => FromPort === 30000 && ToPort >= 31000)),
  );

  const { calls, plan } = await account.apply(admitting('30000-32000'));
  assert.equal(calls, ['ec2:AuthorizeSecurityGroupIngress', 'ec2:RevokeSecurityGroupIngress']);
  assert.equal(plan.access.lost, []);

  refusing.sandbox.intercept(async (call, proceed) => {
    if (call.action !== 'AuthorizeSecurityGroupIngress') return proceed();
    throw Object.assign(new Error('The group has too many rules.'), { name: 'RulesPerSecurityGroupLimitExceeded' });
  });
  const { outcome, cut } = await refusing.attempt(admitting('30000-32000'));
  assert.equal([outcome.failed.length, cut.size], [1, 0]);
  assert.equal(lapses, [[], []]);
});

test.run();
