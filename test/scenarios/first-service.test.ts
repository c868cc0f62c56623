import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Account, changesOf } from '../support/account.js';
import { sampleOf } from '../support/sample.js';
import { firstService, Stack } from '../support/stack.js';
import { workingPaths } from '../support/traffic.js';

const test = suite('the first service');

const movedPort = firstService.with('TargetGroup/web', { port: 9090 });

const ingressOf = ({ state }, group) =>
  Object.values(state.securityGroupRules)
    .filter((rule) => rule.groupId === group && !rule.egress)
    .map(({ fromPort, peer }) => `${fromPort} ${peer}`)
    .sort();

const counts = ({ sandbox }) =>
  Object.entries(sandbox.inventory()).map(([kind, all]) => `${kind} ${Object.keys(all).length}`);

test('port 80 reaches both machines, which admit 8080 from the load balancer alone', async () => {
  const account = new Account();
  const { endpoints } = await account.apply(firstService);
  const paths = workingPaths(account.sandbox, { port: 80, client: '203.0.113.7' });
  const ids = await Promise.all(
    ['Instance/web-a', 'Instance/web-b', 'SecurityGroup/web', 'SecurityGroup/LoadBalancer/web'].map((address) =>
      account.idOf(firstService, address),
    ),
  );
  assert.equal(
    paths.map(({ target, targetPort }) => `${target}:${targetPort}`).sort(),
    [`${ids[0]}:8080`, `${ids[1]}:8080`].sort(),
  );
  assert.equal(ingressOf(account.sandbox, ids[2]), ['22 10.0.0.0/16', `8080 ${ids[3]}`]);
  assert.match(endpoints[0].dnsName, /\.elb\./);
});

test('the order of the documents changes nothing in the plan', async () => {
  const account = await Account.running(firstService);
  const reversed = new Stack(movedPort.documents.toReversed());
  assert.is(JSON.stringify(await account.plan(reversed)), JSON.stringify(await account.plan(movedPort)));
});

test('a rule added by hand is drift, and one call removes it', async () => {
  const account = await Account.running(firstService);
  const GroupId = await account.idOf(firstService, 'SecurityGroup/web');
  const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 3306, ToPort: 3306, IpRanges: [{ CidrIp: '0.0.0.0/0' }] }];
  account.sandbox.call('ec2', 'AuthorizeSecurityGroupIngress', { GroupId, IpPermissions });
  const { plan, calls } = await account.apply(firstService);
  assert.equal(changesOf(plan), ['update SecurityGroup/web']);
  assert.equal(calls, ['ec2:RevokeSecurityGroupIngress']);
});

test('a new port needs no allowance, cuts no path, and leaves one group and no stale rule', async () => {
  const account = await Account.running(firstService);
  const { cut } = await account.apply(movedPort);
  assert.is(cut.size, 0);
  assert.is(Object.keys(account.sandbox.state.targetGroups).length, 1);
  const ports = ingressOf(account.sandbox, await account.idOf(movedPort, 'SecurityGroup/web')).map(
    (rule) => rule.split(' ')[0],
  );
  assert.equal(ports, ['22', '9090']);
});

test('destroy leaves the account as it was found', async () => {
  const account = new Account();
  const found = account.sandbox.inventory();
  await account.apply(firstService);
  await account.destroy(firstService);
  assert.equal(account.sandbox.inventory(), found);
});

for (const [name, start, goal, options] of [
  ['the first apply', [], firstService, {}],
  ['a change of port', [firstService], movedPort, {}],
  ['destroy', [firstService], firstService, { destroy: true, allow: ['data-loss', 'downtime', 'address-change'] }],
]) {
  test(`${name} is finished by the next run after a crash at any write`, async () => {
    const account = await Account.running(...start);
    const crashes = await account.crashesOf(goal, options);
    await account.apply(goal, options);
    account.sandbox.advance(600);
    for (const crashed of sampleOf(crashes)) {
      await crashed.apply(goal, options);
      crashed.sandbox.advance(600);
      assert.equal(counts(crashed), counts(account));
    }
  });
}

test.run();
