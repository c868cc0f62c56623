/** The plan's Access section has to stay short, and raise no false alarm. */
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { accessLines } from '../../src/report/access.js';
import { renderPlanMarkdown } from '../../src/report/plan-markdown.js';
import { summarize } from '../../src/report/rows.js';
import { Account } from '../support/account.js';
import { defaultRoute, front, machine, neighbour, openShop, shop, tiers } from '../support/three-tiers.js';

const planOf = async (stack, options = {}) => (await openShop()).plan(stack, options);
const linesOf = (plan) => accessLines(plan).map((line) => line.replace(/ +/g, ' '));

test('a new service is a few lines, however many machines it has', async () => {
  const plan = await planOf(
    shop
      .with('TargetGroup/blog', shop.spec('TargetGroup/app'))
      .with('AutoScalingGroup/blog', { ...shop.spec('AutoScalingGroup/app'), size: 20, targetGroups: ['blog'] })
      .with('LoadBalancer/blog', { ...front, listeners: [{ port: 80, forward: 'blog' }] }),
  );
  assert.equal(linesOf(plan), [
    '+ internet → LoadBalancer/blog tcp 80',
    '+ AutoScalingGroup/blog → Instance/db tcp 5432',
    '+ AutoScalingGroup/blog → internet all',
    '+ LoadBalancer/blog → AutoScalingGroup/blog tcp 8080',
  ]);
});

for (const address of [
  'Instance/db',
  'SecurityGroup/app',
  'AutoScalingGroup/app',
  'LoadBalancer/front',
  'RouteTable/private',
])
  test(`replacing ${address} keeps every path, and shows none`, async () => {
    const plan = await planOf(shop, { replace: [address] });
    assert.ok(plan.changes.some(({ action }) => action === 'replace'));
    assert.equal(plan.access, { gained: [], lost: [] });
  });

test('text, Markdown and JSON give a lost path with its cause', async () => {
  const plan = await planOf(shop.with('SecurityGroup/db', { ingress: [] }));
  const cause = 'SecurityGroup/db no longer admits it';
  assert.equal(plan.access.lost, [
    { from: 'AutoScalingGroup/app', to: 'Instance/db', protocol: 'tcp', ports: '5432', cause },
  ]);
  assert.equal(linesOf(plan), [`- AutoScalingGroup/app → Instance/db tcp 5432 ${cause}`]);
  assert.match(renderPlanMarkdown(plan), `#### Access\n\n\`\`\`diff\n${accessLines(plan)[0]}\n\`\`\``);
});

test('a default route to a transit gateway is told in a few lines, as unknown', async () => {
  const plan = await planOf(shop.with('RouteTable/private', defaultRoute({ transitGateway: 'tgw-0123456789abcdef0' })));
  assert.ok(plan.access.gained.length > 20);
  assert.is(linesOf(plan).length, 3, linesOf(plan).join('\n'));
  assert.match(linesOf(plan).at(-1), /→ internet all .* sends 0.0.0.0\/0 to tgw-\w+; partly beyond what is known$/);
  assert.match(summarize(plan), /Loses 2 paths\. No hazards\.$/);
});

test('a NAT gateway behind its own route is named as that', async () => {
  const plan = await planOf(shop.with('NatGateway/main', { subnet: 'private-a' }));
  assert.match(linesOf(plan)[0], /to NatGateway\/main, which has no way out itself$/);
});

test('a move behind a NAT gateway is downtime only for a protocol that a rule names and the gateway drops', async () => {
  const exposed = tiers
    .with('Subnet/edge', { cidr: '10.0.9.0/24', zone: 'us-east-1a', routeTable: 'public', publicIps: true })
    .with('SecurityGroup/worker')
    .with('Instance/worker', machine('edge', 'worker'));
  const account = await Account.running(exposed);
  const moved = exposed.with('Subnet/edge', { routeTable: 'private' });
  assert.match(summarize(await account.plan(moved)), /Loses 1 path\. No hazards\.$/);

  const egress = ['all', 50].map((protocol) => ({ protocol, to: '0.0.0.0/0' }));
  const { changes } = await account.plan(moved.with('SecurityGroup/worker', { egress }));
  assert.equal(
    changes.flatMap(({ reasons }) => reasons.downtime ?? []),
    ['cuts Instance/worker → internet (protocol 50 all)'],
  );
});

for (const publicIp of [true, false])
  test(`a machine launched with publicIp: ${publicIp} ${publicIp ? 'stays' : 'is not'} online without its Elastic IP`, async () => {
    const stack = tiers
      .with('ElasticIp/fixed')
      .with('Instance/worker', { ...machine('public-a'), securityGroups: undefined, publicIp });
    const account = await Account.running(stack.with('Instance/worker', { elasticIp: 'fixed' }));
    assert.equal(
      (await account.plan(stack)).access.lost.map(({ to }) => to),
      publicIp ? [] : ['internet'],
    );
  });

test("a machine that loses its egress is cut off from another stack's load balancer, which admits its range", async () => {
  const account = await openShop();
  const internal = { scheme: 'internal', subnets: { tags: { tier: 'private' } }, allowFrom: ['10.0.0.0/22'] };
  await account.apply(
    neighbour.with('TargetGroup/app', shop.spec('TargetGroup/app')).with('LoadBalancer/api', { ...front, ...internal }),
  );
  const { changes } = await account.plan(shop.with('SecurityGroup/db', { egress: [] }));
  assert.match(changes[0].reasons.downtime, 'cuts Instance/db → LoadBalancer/api of "blog" (tcp 80)');

  const start = account.sandbox.calls.length;
  await account.plan(shop.with('LaunchTemplate/app', { type: 't3.small' }));
  await account.plan(shop.with('TargetGroup/app', { port: 9090 }));
  const reads = account.sandbox.calls.slice(start).filter(({ action }) => action === 'DescribeListeners');
  assert.not.match(JSON.stringify(reads), 'blog', 'neither a rollout nor a new port concerns its listeners');
});

const passingClientsOn = (...listeners) =>
  shop
    .with('TargetGroup/app', { protocol: 'tcp' })
    .with('TargetGroup/db', { protocol: 'tcp', port: 22, targets: ['db'] })
    .with('LoadBalancer/front', { type: 'network', listeners });
const [OPEN, OFFICE] = [{ allowFrom: ['0.0.0.0/0'] }, { allowFrom: ['203.0.113.0/24'] }];

test('each listener has its own clients', async () => {
  const [web, admin, ssh] = [
    { port: 80, forward: 'app', ...OPEN },
    { port: 81, forward: 'app', ...OFFICE },
    { port: 22, forward: 'db', ...OPEN },
  ];
  const account = await Account.running(passingClientsOn(web, ssh));
  const lastLineOf = async (stack) => summarize(await account.plan(stack));
  assert.match(await lastLineOf(passingClientsOn(web, admin, ssh)), /steps\. No hazards/, 'a narrower one takes none');
  assert.match(await lastLineOf(passingClientsOn({ ...web, ...OFFICE }, ssh)), /Loses 1 path\. No hazards/);

  await account.apply(passingClientsOn(web, admin, ssh));
  const shut = passingClientsOn(web, admin, ssh)
    .with('LoadBalancer/front', { openTargets: false })
    .with('SecurityGroup/app', { ingress: [{ ports: 8080, from: '10.0.0.0/16' }] });
  const reasons = (await account.plan(shut)).changes.flatMap((change) => change.reasons.downtime ?? []);
  assert.match(reasons.join(), 'cuts internet → AutoScalingGroup/app (tcp 8080)', 'nor does it hide a cut');
});

test.run();
