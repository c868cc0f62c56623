import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Account, changesOf } from '../../../support/account.js';
import { workingPaths } from '../../../support/traffic.js';
import { alb, applyWithCrashes, CLIENT, group, inputsOf, machineIn, nlb, portsBehind, running } from './fixtures.js';

const test = suite('target groups');

const BLUE = 'TargetGroup/blue';
const blue = (spec, base = nlb) => base.with(BLUE, spec);
const blueOf = async (account) => account.sandbox.state.targetGroups[await account.idOf(nlb, BLUE)];
const targetsOf = async (account) =>
  (await account.status(nlb)).resources.find(({ address }) => address === BLUE).targets;

/** Machines that the stack does not own, tagged `role: worker`. */
async function launch(account, count) {
  const [SubnetId, web] = await Promise.all(
    ['Subnet/public-a', 'SecurityGroup/web'].map((address) => account.idOf(nlb, address)),
  );
  const TagSpecifications = [{ ResourceType: 'instance', Tags: [{ Key: 'role', Value: 'worker' }] }];
  const input = {
    ImageId: 'ami-12c6146b',
    MinCount: count,
    MaxCount: count,
    SubnetId,
    SecurityGroupIds: [web],
    TagSpecifications,
  };
  return account.sandbox.call('ec2', 'RunInstances', input).Instances.map(({ InstanceId }) => InstanceId);
}
const workers = blue({ targets: { tags: { role: 'worker' } } });

test('a lookup registers running machines, awaits a pending one, and warns of a stopped one', async () => {
  const account = await running(nlb);
  const [stopped, ...started] = await launch(account, 4);
  account.sandbox.advance(30);
  account.sandbox.call('ec2', 'StopInstances', { InstanceIds: [stopped] });
  account.sandbox.advance(30);
  const pending = await launch(account, 1);
  const { plan } = await account.apply(workers);
  assert.equal(plan.warnings, [`${BLUE}: ${stopped} is stopped, so it is left out.`]);
  assert.equal(
    (await targetsOf(account)).flatMap(({ id, state }) => (state === 'draining' ? [] : id)),
    [...started, ...pending].sort(),
  );
});

test('targets are registered a hundred a call', async () => {
  const account = await running(nlb);
  await launch(account, 101);
  account.sandbox.advance(30);
  const applied = await account.apply(
    nlb.with('TargetGroup/red', workers.spec(BLUE)).with('TargetGroup/red', { port: 8003 }),
  );
  assert.equal(
    inputsOf(applied, 'RegisterTargets').map(({ Targets }) => Targets.length),
    [100, 1],
  );
});

test('a lookup that suddenly finds nothing never empties a live group unasked', async () => {
  const account = await running(nlb);
  assert.match(await account.refusal(workers), /There is no Instance with the tags/);
  assert.match(
    await account.refusal(blue({ targets: { tags: { role: 'worker' }, optional: true } })),
    /downtime: leaves it with no target/,
  );
});

test('old targets leave only once the new ones are healthy, crash or not', async () => {
  const stack = nlb.with('Instance/web-c', machineIn('public-a'));
  const account = await running(stack);
  const id = await account.idOf(stack, 'Instance/web-c');
  account.sandbox.hooks.slowTargets({ id }, 60);
  await applyWithCrashes(account, blue({ targets: 'web-c' }, stack));
  assert.equal(
    workingPaths(account.sandbox, { client: CLIENT }).map(({ target }) => target),
    [id],
  );
});

test('a healthy target leaves only once its successor is healthy, even while another stays', async () => {
  const stack = nlb.with('Instance/web-c', machineIn('public-a'));
  const account = await running(stack);
  account.sandbox.hooks.slowTargets({ id: await account.idOf(stack, 'Instance/web-c') }, 60);
  const [joined, left] = (await account.apply(blue({ targets: ['web-b', 'web-c'] }, stack))).writes;
  assert.equal([left.action, left.at - joined.at >= 60_000], ['DeregisterTargets', true]);
});

test('a draining target counts as gone, and can be wanted back', async () => {
  const account = await running(nlb);
  const Targets = [{ Id: await account.idOf(nlb, 'Instance/web-a') }];
  account.sandbox.call('elbv2', 'DeregisterTargets', { TargetGroupArn: (await blueOf(account)).arn, Targets });
  assert.equal((await account.plan(blue({ targets: 'web-b' }))).steps, []);
  assert.equal((await account.apply(nlb)).calls, ['elbv2:RegisterTargets']);
});

test('a machine may be a target on several ports, each of which is opened', async () => {
  const account = await running(nlb);
  await account.apply(blue({ targets: ['web-a', { instance: 'web-a', port: 9001 }] }));
  assert.equal(portsBehind(account), [8001, 9001]);
});

test('instance targets become addresses, inside the VPC and beyond it', async () => {
  const account = await running(nlb);
  const { privateIp } = (await account.status(nlb)).resources.find(
    ({ address }) => address === 'Instance/web-a',
  ).details;
  const { cut } = await account.apply(
    blue({ targetType: 'ip', targets: [privateIp, { ip: '192.168.0.9', port: 9001 }] }),
  );
  assert.equal([cut.size, portsBehind(account)], [0, [8001, 9001]]);
});

test('omitted targets are left as found, and follow the group to a new port', async () => {
  const account = await running(nlb);
  assert.equal((await account.apply(blue({ targets: undefined }))).calls, []);
  await applyWithCrashes(account, blue({ targets: undefined, port: 9001 }));
  assert.equal(
    (await targetsOf(account)).map(({ port }) => port),
    [9001, 9001],
  );
});

test('a health check moves to another port in place, and back, without a gap', async () => {
  const account = await running(nlb);
  const { arn } = await blueOf(account);
  const { calls } = await account.apply(blue({ healthCheck: { port: 9100, path: '/up', codes: '204' } }));
  const watched = ['elbv2:AddTags', 'elbv2:ModifyTargetGroup', 'elbv2:RemoveTags'];
  assert.equal(calls, ['ec2:AuthorizeSecurityGroupIngress', ...watched]);
  assert.equal((await account.apply(nlb)).calls, [...watched, 'ec2:RevokeSecurityGroupIngress']);
  assert.is((await blueOf(account)).arn, arn);
});

test('proxy protocol, client address and stickiness change in place, and deleting the lines undoes them', async () => {
  const set = ['elbv2:ModifyTargetGroupAttributes'];
  for (const [base, specs, calls] of [
    [
      nlb,
      [{ proxyProtocol: true, preserveClientIp: false, stickiness: { type: 'source_ip' } }],
      ['elbv2:AddTags', ...set, 'elbv2:RemoveTags'],
    ],
    [alb, [{ stickiness: { duration: 60 } }, { stickiness: { cookie: 'session' } }], set],
  ]) {
    const account = await running(base);
    for (const spec of [...specs, {}]) assert.equal((await account.apply(blue(spec, base))).calls, calls);
  }
});

test('long names fit 32 characters, and differ between groups and generations', async () => {
  const long = (end) => `TargetGroup/${'a-very-long-name-'.repeat(3)}${end}`;
  const stack = (port) => nlb.with(long('x'), group(port)).with(long('y'), group(port));
  const account = await running(nlb);
  const first = await account.apply(stack(1000));
  const second = await account.apply(stack(2000));
  const names = [first, second].flatMap((applied) => inputsOf(applied, 'CreateTargetGroup')).map(({ Name }) => Name);
  assert.is(new Set(names.filter(({ length }) => length <= 32)).size, 4);
  assert.equal(changesOf(second.plan), [`replace ${long('x')}`, `replace ${long('y')}`]);
});

test('on a first apply unhealthy targets are a warning, and status gives the reason', async () => {
  const account = new Account();
  account.sandbox.hooks.failTargets();
  const { outcome } = await account.apply(nlb);
  assert.match(outcome.warnings.join(), /unhealthy/);
  assert.equal(
    (await targetsOf(account)).map(({ state, reason }) => `${state} ${reason}`),
    Array(2).fill('unhealthy Health checks failed'),
  );
});

test.run();
