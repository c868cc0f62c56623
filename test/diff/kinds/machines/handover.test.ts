import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { succeeded } from '../../../../src/model/progress.js';
import { changesOf } from '../../../support/account.js';
import { sampleOf } from '../../../support/sample.js';
import { firstService } from '../../../support/stack.js';
import {
  actionsOf,
  allow,
  applyWithCrashes,
  assertOrder,
  database,
  ec2,
  failing,
  instancesIn,
  machine,
  running,
  single,
  site,
  statusOf,
  volumesIn,
} from './fixtures.js';

const test = suite('an instance is replaced');

const renewed = (stack, address = 'Instance/app') => stack.with(address, { userData: '#!/bin/sh\necho second\n' });
const newDatabase = renewed(database, 'Instance/db');

const withInterfaces = (networkInterfaces) =>
  site
    .with('ElasticIp/vip')
    .with('NetworkInterface/vip', { subnet: 'public-a', elasticIp: 'vip' })
    .with('Instance/app', { ...machine, subnet: undefined, networkInterfaces });
const withSecond = withInterfaces([{ subnet: 'public-a' }, 'vip']);

const inS3 = (text) => single.with('Instance/app', { instanceProfile: 'app', userData: { text, s3: 's3://boot/app' } });
const objectsIn = ({ sandbox }) => sandbox.call('s3', 'ListObjectsV2', { Bucket: 'boot' }).Contents ?? [];

test('without the allowances it is refused, and the refusal names them', async () => {
  const account = await running(database);
  assert.match(await account.refusal(newDatabase), '--allow data-loss:Instance/db --allow downtime:Instance/db');
});

test('it stops before its mounted volume is detached, and volume and address end on the successor', async () => {
  const account = await running(database);
  const before = await statusOf(account, database);
  account.sandbox.hooks.mountVolume(before['Volume/data'].id);
  const applied = await applyWithCrashes(account, newDatabase, async (one) => {
    const after = await statusOf(one, database);
    assert.is.not(after['Instance/db'].id, before['Instance/db'].id);
    assert.equal(after['Volume/data'], { ...before['Volume/data'], instance: after['Instance/db'].id });
    assert.is(after['Instance/db'].publicIp, before['ElasticIp/db'].publicIp);
  });
  assertOrder(applied, 'StopInstances', 'DetachVolume', 'AttachVolume', 'TerminateInstances');
  assertOrder(applied, 'StopInstances', 'RunInstances', 'AssociateAddress', 'TerminateInstances');
  assert.not.ok(applied.writes.some(({ input }) => input.Force));
});

test('if the successor cannot launch, the former manifest brings the old one back', async () => {
  const account = await running(database);
  const before = await statusOf(account, database);
  const heal = failing(account, 'RunInstances');
  assert.not.ok(succeeded((await account.attempt(newDatabase, { allow })).outcome));
  heal();
  await account.apply(database);
  assert.equal(await statusOf(account, database), before);
});

for (const [name, stack, next, action] of [
  ['launch', single, renewed(single), 'RunInstances'],
  ['launch, though it needs an interface', withSecond, renewed(withSecond), 'RunInstances'],
  ['take the interface', withSecond, renewed(withSecond), 'AttachNetworkInterface'],
  ['take the volume', database, newDatabase, 'AttachVolume'],
  ['take the address', database, newDatabase, 'AssociateAddress'],
  ['store its user data', inS3('one'), inS3('two'), 'PutObject'],
]) {
  test(`it is not terminated if its successor cannot ${name}`, async () => {
    const account = await running(stack);
    const heal = failing(account, action);
    assert.not.ok(actionsOf(await account.attempt(next, { allow })).includes('TerminateInstances'));
    heal();
    await account.apply(next, { allow });
    assert.is(instancesIn(account).length, 1);
  });
}

test('a second interface moves over with its address', async () => {
  const account = await running(withSecond);
  const before = await statusOf(account, withSecond);
  const applied = await applyWithCrashes(account, renewed(withSecond), async (one) => {
    const after = await statusOf(one, withSecond);
    assert.equal(after['NetworkInterface/vip'], {
      ...before['NetworkInterface/vip'],
      instance: after['Instance/app'].id,
    });
  });
  assertOrder(applied, 'StopInstances', 'DetachNetworkInterface', 'AttachNetworkInterface', 'TerminateInstances');
});

for (const [name, stack] of [
  ['a fixed private address', single.with('Instance/app', { privateIp: '10.1.0.50' })],
  ['a primary interface that is a resource', withInterfaces(['vip'])],
  [
    'a spot instance with a volume and an address',
    single
      .with('ElasticIp/app')
      .with('Instance/app', { spot: true, elasticIp: 'app' })
      .with('Volume/data', { size: 5, attachTo: 'app' }),
  ],
]) {
  test(`with ${name}, it is terminated first`, async () => {
    const account = await running(stack);
    const before = await statusOf(account, stack);
    const kept = (status) => [
      status['Instance/app'].publicIp,
      status['Volume/data']?.id ?? status['Instance/app'].privateIp,
    ];
    const applied = await applyWithCrashes(account, renewed(stack), async (one) =>
      assert.equal(kept(await statusOf(one, stack)), kept(before)),
    );
    assertOrder(applied, 'TerminateInstances', 'RunInstances');
    assert.ok(changesOf(applied.plan).includes('replace Instance/app data-loss downtime'));
    await account.destroy(stack);
  });
}

test('a successor takes the fixed address of an instance with another name', async () => {
  const first = single.with('Instance/app', { privateIp: '10.1.0.50' });
  const account = await running(first);
  const applied = await account.apply(site.with('Instance/other', first.spec('Instance/app')), { allow });
  assertOrder(applied, 'TerminateInstances', 'RunInstances');
});

test('an instance with another name takes over a mounted volume and an address', async () => {
  const account = await running(database);
  const { id } = (await statusOf(account, database))['Volume/data'];
  account.sandbox.hooks.mountVolume(id);
  const next = database
    .without('Instance/db')
    .with('Instance/db2', database.spec('Instance/db'))
    .with('Volume/data', { attachTo: 'db2' });
  await account.apply(next, { allow });
  assert.is((await statusOf(account, next))['Volume/data'].id, id);
});

test('when its interface is replaced at the same address, so is the instance', async () => {
  const first = withInterfaces(['vip']).with('NetworkInterface/vip', { privateIp: '10.1.0.9' });
  const account = await running(first);
  await account.apply(first, { allow, replace: ['NetworkInterface/vip'] });
  assert.is((await statusOf(account, first))['Instance/app'].privateIp, '10.1.0.9');
});

test('a new range for its subnet says data-loss, and the volume and the address survive', async () => {
  const account = await running(database);
  const before = await statusOf(account, database);
  const moved = database.with('Subnet/public-a', { cidr: '10.1.1.0/24' });
  const { plan } = await account.apply(moved, { allow });
  assert.ok(changesOf(plan).includes('replace Instance/db data-loss downtime'));
  const after = await statusOf(account, moved);
  for (const address of ['Volume/data', 'ElasticIp/db']) assert.is(after[address].id, before[address].id);
});

test('a wider range for its subnet, which overlaps the old one, is one apply', async () => {
  const account = await running(database);
  const { plan } = await account.apply(database.with('Subnet/public-a', { cidr: '10.1.0.0/23' }), { allow });
  assert.ok(changesOf(plan).includes('replace Instance/db data-loss downtime'));
});

test('its user data in S3 is replaced with it, and goes with it', async () => {
  const account = await running(inS3('one'));
  const [old] = objectsIn(account);
  await applyWithCrashes(account, inS3('two'), async (one) => {
    const [object, second] = objectsIn(one);
    assert.ok(object.Key !== old.Key && !second);
    const { UserData } = ec2(one, 'DescribeInstanceAttribute', {
      InstanceId: instancesIn(one)[0].InstanceId,
      Attribute: 'userData',
    });
    assert.match(atob(UserData.Value), `s3://boot/${object.Key}`);
  });
  await account.destroy(inS3('two'));
  assert.equal(objectsIn(account), []);
});

test('its user data in S3 goes even if it was terminated by hand', async () => {
  const account = await running(inS3('one'));
  ec2(account, 'TerminateInstances', { InstanceIds: [instancesIn(account)[0].InstanceId] });
  account.sandbox.advance(600);
  const destroyed = account.copy();
  await destroyed.destroy(inS3('one'));
  assert.equal(objectsIn(destroyed), []);
  assert.equal(changesOf((await account.apply(inS3('two'))).plan), ['create Instance/app']);
  assert.is(objectsIn(account).length, 1);
});

test('one that takes the former name of another keeps its user data apart', async () => {
  const account = await running(inS3('one'));
  const old = { ...inS3('one').spec('Instance/app'), lifecycle: { renamedFrom: 'app' } };
  await account.apply(inS3('one').without('Instance/app').with('Instance/old', old));
  await account.apply(inS3('one').with('Instance/old', { ...old, lifecycle: undefined }));
  await account.apply(inS3('one'), { allow });
  assert.is(objectsIn(account).length, 1);
});

for (const [lifecycle, follows] of [
  [{ onRemove: 'retain' }, true],
  [{ ignore: ['attachTo'] }, false],
]) {
  test(`a volume with ${JSON.stringify(lifecycle)} ${follows ? 'joins the successor' : 'is left free'}`, async () => {
    const stack = database.with('Volume/data', { lifecycle });
    const account = await running(stack);
    await account.apply(renewed(stack, 'Instance/db'), { allow });
    const status = await statusOf(account, stack);
    assert.is(status['Volume/data'].instance, follows ? status['Instance/db'].id : undefined);
  });
}

test('a retained volume outlives its instance, even one that was set to delete it', async () => {
  const stack = database.with('Volume/data', { lifecycle: { onRemove: 'retain' } });
  const account = await running(stack);
  const status = await statusOf(account, stack);
  ec2(account, 'ModifyInstanceAttribute', {
    InstanceId: status['Instance/db'].id,
    BlockDeviceMappings: [{ DeviceName: '/dev/sdf', Ebs: { DeleteOnTermination: true } }],
  });
  const ends = [account.copy(), account.copy(), account];
  await ends[0].destroy(stack);
  await ends[1].apply(renewed(stack, 'Instance/db').without('Volume/data'), { allow });
  await ends[2].apply(stack);
  ec2(account, 'TerminateInstances', { InstanceIds: [status['Instance/db'].id] });
  for (const end of ends) {
    end.sandbox.advance(60);
    assert.ok(volumesIn(end).some(({ VolumeId }) => VolumeId === status['Volume/data'].id));
  }
});

const members = ['web-a', 'web-b'];
const onBoth = (stack, spec) => members.reduce((all, name) => all.with(`Instance/${name}`, spec), stack);
const withVolumes = members.reduce(
  (all, name) => all.with(`Volume/${name}`, { size: 5, attachTo: name }),
  firstService,
);

test('members of a target group with nothing to hand over are replaced with no downtime', async () => {
  const account = await running(firstService);
  const { cut } = await account.apply(onBoth(firstService, { userData: 'second' }), { allow: ['data-loss'] });
  assert.is(cut.size, 0);
});

for (const [name, stack, change] of [
  ['retyped', firstService, { type: 'm6i.large' }],
  ['replaced with their volumes', withVolumes, { userData: 'second' }],
]) {
  test(`members of a target group are ${name} one at a time, also after a crash`, async () => {
    const account = await running(stack);
    const next = onBoth(stack, change);
    const crashes = (await account.crashesOf(next, { allow })).filter((_, index) => index % 3 === 1);
    for (const one of sampleOf(crashes)) assert.equal([...(await one.apply(next, { allow })).cut.values()], []);
    assert.is((await account.apply(next, { allow })).cut.size, 0);
  });
}

test.run();
