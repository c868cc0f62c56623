import * as assert from 'uvu/assert';
import { firstService as service } from '../support/stack.js';
import { converge, destroy, ec2, elbv2, inventory, motoSuite, run, statusOf } from './moto.js';

const test = motoSuite('the first service');

let found: string[];

async function expectHealthyOn(expected) {
  const { targets } = (await statusOf(service))['TargetGroup/web'];
  assert.equal(
    targets.map(({ port, state }) => `${port} ${state}`),
    [`${expected} healthy`, `${expected} healthy`],
  );
}

async function ingressOf(group) {
  const { SecurityGroupRules } = await ec2.describeSecurityGroupRules({
    Filters: [{ Name: 'group-id', Values: [group] }],
  });
  return SecurityGroupRules.filter(({ IsEgress }) => !IsEgress)
    .map((rule) => `${rule.FromPort} ${rule.CidrIpv4 ?? rule.ReferencedGroupInfo.GroupId}`)
    .sort();
}

test('port 80 leads to both machines, which admit 8080 from the load balancer alone', async () => {
  found = await inventory();
  const { stdout } = await converge(service);
  const status = await statusOf(service);
  assert.match(stdout, status['LoadBalancer/web'].details.dnsName);

  const { Listeners } = await elbv2.describeListeners({ LoadBalancerArn: status['LoadBalancer/web'].id });
  assert.equal(
    Listeners.map(({ Port, DefaultActions }) => [Port, DefaultActions[0].TargetGroupArn]),
    [[80, status['TargetGroup/web'].id]],
  );
  assert.equal(
    status['TargetGroup/web'].targets.map(({ id, port }) => `${id}:${port}`),
    [`${status['Instance/web-a'].id}:8080`, `${status['Instance/web-b'].id}:8080`].sort(),
  );
  assert.equal(await ingressOf(status['SecurityGroup/web'].id), [
    '22 10.0.0.0/16',
    `8080 ${status['SecurityGroup/LoadBalancer/web'].id}`,
  ]);
  await expectHealthyOn(8080);
});

test('a rule added by hand is drift, and one apply removes it', async () => {
  const GroupId = (await statusOf(service))['SecurityGroup/web'].id;
  const before = await ingressOf(GroupId);
  const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 3306, ToPort: 3306, IpRanges: [{ CidrIp: '10.9.0.0/16' }] }];
  await ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions });
  await run('plan', service, ['--detailed-exitcode'], 2);
  await converge(service);
  assert.equal(await ingressOf(GroupId), before);
});

test('a new port leaves one target group', async () => {
  await converge(service.with('TargetGroup/web', { port: 9090 }));
  await expectHealthyOn(9090);
  assert.is((await inventory()).filter((id) => id.includes(':targetgroup/')).length, 1);
});

test('destroy leaves the account as it was found', async () => {
  await destroy(service);
  assert.equal(await inventory(), found);
});

test.run();
