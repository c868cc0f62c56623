import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { succeeded } from '../../../../src/model/progress.js';
import { renderFailure } from '../../../../src/report/outcome-text.js';
import { changesOf } from '../../../support/account.js';
import { Stack } from '../../../support/stack.js';
import {
  actionsOf,
  allow,
  applyWithCrashes,
  database,
  ec2,
  failing,
  machine,
  running,
  single,
  statusOf,
  volumesIn,
} from './fixtures.js';

const test = suite('volumes');

const data = (spec) => single.with('Volume/data', { zone: 'us-east-1a', size: 100, ...spec });

test('one apply grows and attaches it, and does not wait for the optimising', async () => {
  const account = await running(data());
  const start = account.sandbox.clock.now();
  const applied = await applyWithCrashes(account, data({ size: 200, type: 'io2', iops: 400, attachTo: 'app' }));
  assert.equal(actionsOf(applied), ['ModifyVolume', 'AttachVolume']);
  assert.ok(account.sandbox.clock.now() - start < 120_000);
});

test('a second modification waits for the first to end', async () => {
  const account = await running(data());
  for (const size of [110, 120]) await account.apply(data({ size }));
  assert.is((await statusOf(account, data()))['Volume/data'].size, 120);
});

test('a modification that it does not show yet can be taken back', async () => {
  const account = await running(data());
  const [crashed] = await account.crashesOf(data({ type: 'gp2' }));
  assert.equal(actionsOf(await crashed.apply(data())), ['ModifyVolume']);
});

test('shrinking, and a zone that is not its instance’s or the region’s, are refused', async () => {
  const account = await running(database);
  assert.match(await account.refusal(database.with('Volume/data', { size: 50 })), 'cannot shrink');
  assert.match(
    await account.refusal(database.with('Volume/data', { zone: 'us-east-1b' }), { allow }),
    'only within its zone',
  );
  assert.match(
    await account.refusal(database.with('Subnet/public-a', { zone: 'us-east-1b' }), { allow }),
    'only within its zone',
  );
  assert.match(await account.refusal(data({ zone: 'eu-west-1a' }), { allow }), 'not in the region us-east-1');
});

test('whatever replaces or removes it says data-loss', async () => {
  const account = await running(data());
  const [{ SnapshotId: snapshot }] = ec2(account, 'DescribeSnapshots').Snapshots;
  for (const spec of [{ zone: 'us-east-1b' }, { snapshot }, { kmsKey: '1234abcd' }])
    assert.equal(changesOf(await account.plan(data(spec))), ['replace Volume/data data-loss']);
  assert.equal(changesOf(await account.plan(single)), ['delete Volume/data data-loss']);
});

test('it stays attached if its successor cannot be made', async () => {
  const account = await running(data({ attachTo: 'app' }));
  failing(account, 'CreateVolume');
  assert.equal(actionsOf(await account.attempt(data({ attachTo: 'app', kmsKey: 'typo' }), { allow })), []);
});

test('a successor takes its device', async () => {
  const account = await running(data({ attachTo: 'app' }));
  await account.apply(data({ attachTo: 'app' }), { allow, replace: ['Volume/data'] });
  assert.is((await statusOf(account, data()))['Volume/data'].device, '/dev/sdf');
  assert.is(volumesIn(account).length, 2);
});

test('devices are free ones, differ, and are kept from run to run', async () => {
  const volume = { size: 1, attachTo: 'app' };
  const first = single
    .with('Instance/app', { disks: [{ device: '/dev/xvdf', size: 1 }] })
    .with('Volume/m', volume)
    .with('Volume/n', volume)
    .with('Volume/z', { size: 1, attachTo: { instance: 'app', device: '/dev/xvdg' } });
  const account = await running(first);
  const next = first.without('Volume/m').with('Volume/a', volume).with('Volume/b', volume);
  await account.apply(next, { allow });
  await account.apply(next, { allow, replace: ['Instance/app'] });
  const status = await statusOf(account, next);
  assert.equal(
    ['a', 'b', 'n', 'z'].map((name) => status[`Volume/${name}`].device),
    ['/dev/sdh', '/dev/sdj', '/dev/sdi', '/dev/xvdg'],
  );
});

test('it moves to another instance, and is never forced off one that has it mounted', async () => {
  const on = (attachTo) => data({ attachTo }).with('Instance/other', machine);
  const account = await running(on('app'));
  const { id } = (await statusOf(account, on('app')))['Volume/data'];
  account.sandbox.hooks.mountVolume(id);
  const stuck = await account.attempt(on('other'), { allow });
  assert.not.ok(succeeded(stuck.outcome));
  assert.match(renderFailure(stuck), 'unmount it');
  account.sandbox.hooks.unmountVolume(id);
  assert.equal(actionsOf(await account.apply(on('other'))), ['AttachVolume']);
});

test('a disk of an instance becomes a Volume by adoption, and stays attached', async () => {
  const first = single.with('Instance/app', { disks: [{ device: '/dev/sdf', size: 5, encrypted: true }] });
  const account = await running(first);
  const { VolumeId } = volumesIn(account).find(({ Size }) => Size === 5);
  const next = data({ size: 5, attachTo: 'app', lifecycle: { adopt: VolumeId } });
  assert.equal(actionsOf(await account.apply(next)), ['ModifyInstanceAttribute']);
  assert.is((await statusOf(account, next))['Volume/data'].id, VolumeId);
});

test("someone else's instance is found by id, provider id, private DNS name or tags", async () => {
  const account = await running(single);
  const { id, providerId, privateDnsName } = (await statusOf(account, single))['Instance/app'];
  for (const attachTo of [id, providerId, privateDnsName, { tags: { Name: 'ledger-app' } }]) {
    const guest = Stack.named('guest').with('Volume/data', { size: 1, attachTo });
    await account.apply(guest);
    assert.is((await statusOf(account, guest))['Volume/data'].instance, id);
  }
  assert.equal((await account.plan(single)).steps, []);
});

for (const [field, value] of [
  ['size', 50],
  ['type', 'gp3'],
  ['iops', 900],
  ['zone', 'us-east-1b'],
  ['attachTo', 'app'],
]) {
  test(`ignoring ${field} leaves it as found`, async () => {
    const first = data({ type: 'io2', iops: 400 });
    const account = await running(first);
    const spec = { [field]: value, lifecycle: { ignore: [field] }, ...(field === 'type' && { iops: undefined }) };
    assert.equal(actionsOf(await account.apply(first.with('Volume/data', spec))), []);
  });
}

test('taking it off an instance is downtime only while that runs', async () => {
  const account = await running(data({ attachTo: 'app' }));
  assert.equal(changesOf(await account.plan(data())), ['update Volume/data downtime']);
  const stopped = (stack) => stack.with('Instance/app', { state: 'stopped' });
  await account.apply(stopped(data({ attachTo: 'app' })), { allow });
  assert.equal(changesOf(await account.plan(stopped(data()))), ['update Volume/data']);
});

test.run();
