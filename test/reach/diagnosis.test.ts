/** Whether the network is why a target is unhealthy, in `status` and in a wait that fails. */
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { repeats } from '../../src/model/collections.js';
import { HAZARDS } from '../../src/model/plan.js';
import { renderFailure } from '../../src/report/outcome-text.js';
import { renderStatus } from '../../src/report/status-text.js';
import { Account, serving } from '../support/account.js';
import { firstService, moved } from '../support/stack.js';
import { openShop, shop } from '../support/three-tiers.js';

const diagnosesOf = ({ resources }) => resources.flatMap(({ targets = [] }) => targets.map((one) => one.diagnosis));

async function closeByHand(account, stack, address) {
  const GroupId = await account.idOf(stack, address);
  const [{ IpPermissions }] = account.sandbox.call('ec2', 'DescribeSecurityGroups', {
    GroupIds: [GroupId],
  }).SecurityGroups;
  account.sandbox.call('ec2', 'RevokeSecurityGroupIngress', { GroupId, IpPermissions });
  account.sandbox.advance(600);
}

async function withFailingServers() {
  const account = await openShop();
  account.sandbox.hooks.failTargets();
  account.sandbox.advance(200);
  return account;
}

test('status names the rule that keeps the health check out', async () => {
  const account = await openShop();
  await closeByHand(account, shop, 'SecurityGroup/app');
  const status = await account.status(shop);
  const text = 'The network is at fault: SecurityGroup/app does not admit 8080 from LoadBalancer/front.';
  assert.equal(diagnosesOf(status), Array(2).fill({ network: 'blocked', text }));
  assert.match(renderStatus(status), text);
});

test("so it does behind a Classic load balancer, on the health check's port", async () => {
  const stack = firstService.without('LoadBalancer/web', 'TargetGroup/web').with('ClassicLoadBalancer/old', {
    subnets: 'public-a',
    allowFrom: '0.0.0.0/0',
    listeners: [{ port: 80, instancePort: 8080 }],
    healthCheck: { port: 9090 },
    instances: 'web-a',
  });
  const account = await Account.running(stack);
  await closeByHand(account, stack, 'SecurityGroup/web');
  assert.match(diagnosesOf(await account.status(stack))[0].text, 'does not admit 9090 from ClassicLoadBalancer/old');
});

test('status says when the path is open', async () => {
  const [{ network, text }] = diagnosesOf(await (await withFailingServers()).status(shop));
  assert.is(network, 'open');
  assert.match(text, /^The path from LoadBalancer\/front is open on 8080, and the server/);
});

test("a healthy stack's status reads nothing of the network", async () => {
  const actionsOf = async (account) => {
    const start = account.sandbox.calls.length;
    await account.status(shop);
    return account.sandbox.calls
      .slice(start)
      .map(({ service, action, input }) => `${service} ${action} ${JSON.stringify(input)}`);
  };
  const [healthy, failing] = [await actionsOf(await openShop()), await actionsOf(await withFailingServers())];
  assert.not.match(healthy.join(), /DescribeNetworkAcls|vpc-id/);
  assert.match(failing.join(), /DescribeNetworkAcls/);
  assert.equal(repeats(failing, String), []);
});

test('a failed wait says that the path is open', async () => {
  const account = await serving();
  account.sandbox.hooks.failTargets({ port: 9090 });
  const text = renderFailure(await account.attempt(moved, { timeoutSeconds: 120 }));
  assert.match(text, /is unhealthy .*\. The path from LoadBalancer\/web is open on 9090, and the server/);
});

const unopened = shop
  .with('SecurityGroup/app', { ingress: [{ ports: 8080, from: '10.0.0.0/16' }] })
  .with('LoadBalancer/front', { openTargets: false });

test('a failed wait names the rule, for a group that gets no request yet', async () => {
  const account = await Account.running(unopened);
  const applied = await account.attempt(unopened.with('TargetGroup/app', { port: 9090 }), { allow: HAZARDS });
  assert.match(renderFailure(applied), 'SecurityGroup/app does not admit 9090 from LoadBalancer/front.');
});

test('so does a rollout whose new members are shut off', async () => {
  const rolling = unopened.with('AutoScalingGroup/app', { rollout: {} });
  const account = await Account.running(rolling);
  const goal = rolling.with('SecurityGroup/new').with('LaunchTemplate/app', { securityGroups: ['new'] });
  const applied = await account.attempt(goal, { allow: HAZARDS });
  assert.match(renderFailure(applied), 'SecurityGroup/new does not admit 8080 from LoadBalancer/front.');
});

for (const [fault, name] of [
  ['is denied', 'UnauthorizedOperation'],
  ['fails', 'InvalidParameterValue'],
])
  test(`a diagnosis whose read ${fault} hides no failure`, async () => {
    const account = await serving();
    let isFailing = false;
    account.sandbox.hooks.failTargets({ port: 9090 });
    account.sandbox.intercept(async (call, proceed) => {
      isFailing ||= call.action === 'RegisterTargets';
      if (isFailing && call.action === 'DescribeNetworkAcls') throw Object.assign(new Error('No.'), { name });
      return proceed();
    });
    const text = renderFailure(await account.attempt(moved, { timeoutSeconds: 120 }));
    assert.match(text, /is unhealthy .*\. Whether the network is at fault is not known\./);
    const diagnoses = diagnosesOf(await account.status(moved)).filter(Boolean);
    assert.equal([...new Set(diagnoses.map(({ network }) => network))], ['unknown']);
  });

test.run();
