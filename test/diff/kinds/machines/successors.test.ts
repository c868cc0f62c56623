/** test/erasure checks that nothing goes unseen. These cases check what it cannot: what is carried, and what is said. */
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { importVpc } from '../../../../src/workflows/import.js';
import { changesOf } from '../../../support/account.js';
import { scratchFile } from '../../../support/command.js';
import { firstService, Stack } from '../../../support/stack.js';
import { allow, applyWithCrashes, ec2, IMAGE, instancesIn, machine, running, single } from './fixtures.js';

const test = suite('what a successor takes over');

const rowsOf = ({ changes }, address) =>
  Object.fromEntries(
    changes.find((one) => one.address === address).fields.map((row) => [row.name, row.after ?? row.before]),
  );

async function terminatingOnShutdown() {
  const account = await running(single);
  const [{ InstanceId, VpcId }] = instancesIn(account);
  ec2(account, 'ModifyInstanceAttribute', { InstanceId, InstanceInitiatedShutdownBehavior: { Value: 'terminate' } });
  return { account, VpcId };
}

const renewed = single.with('Instance/app', { userData: 'new' });

test('a plain instance has nothing to carry or drop', async () => {
  const plan = await (await running(single)).plan(renewed);
  assert.equal(Object.keys(rowsOf(plan, 'Instance/app')), ['userData']);
  assert.equal(plan.warnings, []);
});

test('a setting reaches the successor wherever the apply is stopped', async () => {
  const { account } = await terminatingOnShutdown();
  const { plan } = await applyWithCrashes(account, renewed, async (after) => {
    assert.is(after.sandbox.state.instances[instancesIn(after)[0].InstanceId].shutdownBehavior, 'terminate');
  });
  assert.equal(rowsOf(plan, 'Instance/app')['carried over'], ['termination on shutdown']);
});

test('a denied read is one warning, however many instances are replaced', async () => {
  const two = single.with('Instance/other', machine);
  const account = await running(two);
  account.sandbox.hooks.deny('ec2:DescribeFlowLogs');
  const { plan } = await account.apply(two, { allow, replace: ['Instance/app', 'Instance/other'] });
  assert.equal(plan.warnings, [
    'Could not check the flow logs that a successor would lose: these credentials may not call ec2:DescribeFlowLogs.',
  ]);
});

test("replacing an instance that serves another stack's load balancer is downtime", async () => {
  const host = firstService.without('TargetGroup/web', 'LoadBalancer/web');
  const account = await running(host);
  const idOf = (address) => account.idOf(host, address);
  const guest = Stack.named('guest', { vpc: await idOf('Vpc/main') })
    .with('TargetGroup/web', { ...firstService.spec('TargetGroup/web'), targets: await idOf('Instance/web-a') })
    .with('LoadBalancer/web', {
      ...firstService.spec('LoadBalancer/web'),
      subnets: [await idOf('Subnet/public-a'), await idOf('Subnet/public-b')],
    });
  await account.apply(guest, { allow });
  account.sandbox.advance(300);
  assert.equal(changesOf(await account.plan(host, { replace: ['Instance/web-a', 'Instance/web-b'] })), [
    'replace Instance/web-a data-loss downtime',
    'replace Instance/web-b data-loss',
  ]);
});

test('an import lists the settings that its manifests do not describe', async () => {
  const { account, VpcId: vpc } = await terminatingOnShutdown();
  ec2(account, 'ModifyInstanceMetadataOptions', {
    InstanceId: instancesIn(account)[0].InstanceId,
    HttpEndpoint: 'disabled',
  });
  const { aws, desired } = await account.session(single);
  const { leftAsFound } = await importVpc(aws, { vpc, stack: desired.stack.name, out: `${scratchFile('out', '')}.d` });
  assert.equal(
    leftAsFound.filter(({ kind }) => kind === 'Instance').map(({ reason }) => reason),
    ['A manifest cannot describe the block on its metadata service.'],
  );
});

const reasons = suite('every change shows its reason');

reasons('an image that goes from an id to a lookup of the same id, and back', async () => {
  const account = await running(single);
  account.sandbox.hooks.setParameter('/images/app', IMAGE);
  for (const stack of [single.with('Instance/app', { image: { ssm: '/images/app' } }), single]) {
    const { plan } = await account.apply(stack);
    assert.equal(rowsOf(plan, 'Instance/app'), { reason: 'the manifest names the same image in another way' });
  }
});

reasons('a replacement that was asked for, and one that is being finished', async () => {
  const account = await running(single);
  const options = { allow, replace: ['Instance/app'] };
  assert.equal(rowsOf(await account.plan(single, options), 'Instance/app'), { reason: '--replace' });
  const [launched] = await account.crashesOf(single, options);
  assert.equal(rowsOf(await launched.plan(single), 'Instance/app'), { reason: 'an earlier apply began to replace it' });
});

reasons('a repair of what no field describes', async () => {
  const stack = single.with('Volume/data', { size: 10, attachTo: 'app' });
  const account = await running(stack);
  const BlockDeviceMappings = [{ DeviceName: '/dev/sdf', Ebs: { DeleteOnTermination: true } }];
  ec2(account, 'ModifyInstanceAttribute', { InstanceId: instancesIn(account)[0].InstanceId, BlockDeviceMappings });
  assert.equal(rowsOf(await account.plan(stack), 'Volume/data'), {
    reason: 'it has yet to keep /dev/sdf on termination',
  });
});

test.run();
reasons.run();
