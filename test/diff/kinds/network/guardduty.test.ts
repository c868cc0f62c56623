import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { policyFor } from '../../../../src/model/iam/policy.js';
import { Sandbox } from '../../../../src/sandbox/index.js';
import { lostReply, once } from '../../../support/faults.js';
import { adopted, disowned } from '../../../support/importing.js';
import { sampleOf } from '../../../support/sample.js';
import { network } from '../../../support/stack.js';
import { ec2, running } from '../machines/fixtures.js';

const test = suite("GuardDuty's endpoint");

const allow = ['data-loss'];
const smaller = network.without('Subnet/public-b');

async function monitored(names = ['public-a', 'public-b']) {
  const account = await running(network);
  const subnets = await Promise.all(names.map((name) => account.idOf(network, `Subnet/${name}`)));
  return { account, subnets, endpoint: account.sandbox.hooks.addGuardDuty(subnets) };
}

function denying({ sandbox }, Action) {
  const { Statement } = policyFor(network.load().desired);
  sandbox.options.policy = { Statement: [...Statement, { Effect: 'Deny', Action, Resource: '*' }] };
}

const endpointsIn = (account) => ec2(account, 'DescribeVpcEndpoints').VpcEndpoints;
const assertEmpty = ({ sandbox }) => assert.equal(sandbox.inventory(), new Sandbox().inventory());

test('is no change to a stack that stays', async () => {
  const { account } = await monitored();
  assert.equal((await account.plan(network)).steps, []);
});

test('keeps its security group, which an import skips', async () => {
  const { account } = await monitored();
  const { left, text } = await adopted(disowned(account));
  assert.not.match(text, 'GuardDuty');
  assert.ok(left.includes("SecurityGroup | It is GuardDuty's group, which goes with the VPC."));
});

test('goes with the VPC, and so does its group, in steps of their own and only as data-loss', async () => {
  const { account, endpoint } = await monitored();
  assert.match(await account.refusal(network, { destroy: true }), /data-loss: .*GuardDuty[\s\S]*--allow data-loss/);
  const { plan } = await account.destroy(network, { allow });
  const calls = plan.steps.filter(({ call, summary }) => call && summary.includes('GuardDuty'));
  assert.equal(
    calls.map(({ call }) => call),
    ['ec2:DeleteVpcEndpoints', 'ec2:DeleteSecurityGroup'],
  );
  assert.equal(calls[0].input, { VpcEndpointIds: [endpoint] });
  assertEmpty(account);
});

test('leaves only the subnet that goes', async () => {
  const { account, subnets } = await monitored();
  assert.match(await account.refusal(smaller), /data-loss: .*GuardDuty/);
  await account.apply(smaller, { allow });
  assert.equal(endpointsIn(account)[0].SubnetIds, [subnets[0]]);
});

test('goes with its last subnet, while its group stays with the VPC', async () => {
  const { account } = await monitored(['public-b']);
  const { calls } = await account.apply(smaller, { allow });
  assert.equal([endpointsIn(account), calls], [[], ['ec2:DeleteVpcEndpoints', 'ec2:DeleteSubnet']]);
  await account.destroy(smaller);
  assertEmpty(account);
});

test('goes with the VPC even if it is in no subnet', async () => {
  const { account, subnets, endpoint } = await monitored();
  ec2(account, 'ModifyVpcEndpoint', { VpcEndpointId: endpoint, RemoveSubnetIds: subnets });
  await account.destroy(network);
  assertEmpty(account);
});

test('serves the machines until they have gone', async () => {
  const { account } = await monitored();
  const stack = network.with('Instance/app', { image: 'ami-12c6146b', type: 't3.micro', subnet: 'public-a' });
  await account.apply(stack);
  once(account, 'DeleteVpcEndpoints', (proceed) => {
    assert.is(Object.values(account.sandbox.state.instances)[0].state, 'terminated');
    return proceed();
  });
  await account.destroy(stack);
});

test('is removed by the next run after a crash at any write', async () => {
  const { account } = await monitored();
  for (const crashed of sampleOf(await account.crashesOf(network, { destroy: true, allow }))) {
    await crashed.destroy(network);
    assertEmpty(crashed);
  }
  for (const crashed of sampleOf(await account.crashesOf(smaller, { allow }))) await crashed.apply(smaller, { allow });
});

for (const [action, stack, destroy] of [
  ['DeleteVpcEndpoints', network, true],
  ['ModifyVpcEndpoint', smaller, false],
]) {
  test(`is removed though the reply to ${action} is lost`, async () => {
    const { account } = await monitored();
    once(account, action, (proceed) => proceed().then(() => Promise.reject(lostReply())));
    await account.apply(stack, { allow, destroy, retries: true });
  });
}

test("without GuardDuty's tag is a stranger's, and stops the plan", async () => {
  const { account, endpoint } = await monitored();
  ec2(account, 'DeleteTags', { Resources: [endpoint], Tags: [{ Key: 'GuardDutyManaged' }] });
  assert.match(await account.refusal(network, { destroy: true, allow }), `still used by endpoint vpce-`);
});

test('is named when the role may not look at it', async () => {
  const { account, endpoint } = await monitored();
  denying(account, 'ec2:*VpcEndpoint*');
  assert.match(await account.refusal(smaller, { allow }), new RegExp(`GuardDuty's endpoint ${endpoint}.*iam-policy`));
});

test('is named when the role may not remove it, and the subnet stays', async () => {
  const { account } = await monitored();
  denying(account, 'ec2:ModifyVpcEndpoint');
  const { outcome, calls } = await account.attempt(smaller, { allow });
  assert.match(outcome.failed[0].error, /UnauthorizedOperation.*GuardDuty/);
  assert.equal(calls, []);
});

test('fails its step when AWS answers that it could not delete it', async () => {
  const { account } = await monitored();
  const Unsuccessful = [{ Error: { Code: 'InvalidState', Message: 'It is being modified.' } }];
  once(account, 'DeleteVpcEndpoints', () => ({ Unsuccessful }));
  const { outcome } = await account.attempt(network, { destroy: true, allow });
  assert.match(outcome.failed[0].error, 'It is being modified.');
});

test.run();
