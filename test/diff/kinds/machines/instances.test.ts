import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { succeeded } from '../../../../src/model/progress.js';
import { renderFailure } from '../../../../src/report/outcome-text.js';
import { renderPlanMarkdown } from '../../../../src/report/plan-markdown.js';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { awsError } from '../../../../src/sandbox/index.js';
import { takeSnapshot } from '../../../../src/workflows/snapshot.js';
import { changesOf } from '../../../support/account.js';
import { sampleOf } from '../../../support/sample.js';
import {
  actionsOf,
  allow,
  applyWithCrashes,
  database,
  ec2,
  instancesIn,
  machine,
  privateNetwork,
  running,
  single,
  site,
  statusOf,
  volumesIn,
} from './fixtures.js';

const test = suite('instances');

const app = (spec) => single.with('Instance/app', spec);
const launchOf = ({ writes }) => writes.find(({ action }) => action === 'RunInstances').input;

test('with reads that lag a minute there is exactly one, and it can be destroyed and made again', async () => {
  const account = await running(site);
  account.sandbox.options.lagSeconds = 60;
  for (const stack of [single, single, site, single]) {
    await account.apply(stack, { allow, retries: true });
    assert.is(instancesIn(account).length, stack === site ? 0 : 1);
  }
});

test('one that was terminated counts as absent, and its volume and address go to a new one', async () => {
  const account = await running(database);
  const before = await statusOf(account, database);
  ec2(account, 'TerminateInstances', { InstanceIds: [before['Instance/db'].id] });
  const later = account.copy();
  later.sandbox.advance(60);
  for (const one of [account, later]) {
    await one.apply(database);
    const after = await statusOf(one, database);
    assert.equal(after['Volume/data'], { ...before['Volume/data'], instance: after['Instance/db'].id });
    assert.is(after['Instance/db'].publicIp, before['ElasticIp/db'].publicIp);
  }
});

test('the launch tags it, its disks and its interfaces, and sends IOPS only where they are taken', async () => {
  const account = await running(site);
  const ImageId = account.sandbox.hooks.addImage({ name: 'ubuntu', rootDevice: '/dev/sda1' });
  const disks = [
    { device: 'root', size: 30, type: 'gp2' },
    { device: '/dev/sdf', size: 10, type: 'io2', iops: 500, deleteOnTermination: false },
  ];
  const launch = launchOf(
    await account.apply(app({ image: ImageId, disks, tags: { team: 'a' }, spot: { maxPrice: 0.05 } })),
  );
  assert.equal(
    launch.BlockDeviceMappings.map(({ DeviceName, Ebs }) => [DeviceName, Ebs.Iops]),
    [
      ['/dev/sdf', 500],
      ['/dev/sda1', undefined],
    ],
  );
  assert.equal(
    launch.TagSpecifications.map(({ ResourceType, Tags }) =>
      [ResourceType, ...Tags.filter(({ Key }) => /^(Name|team)$/.test(Key)).map(({ Value }) => Value)].join(),
    ),
    ['instance,ledger-app,a', 'volume,ledger-app,a', 'network-interface,ledger-app,a'],
  );
  assert.is(launch.InstanceMarketOptions.SpotOptions.MaxPrice, '0.05');
});

for (const [name, image, release] of [
  [
    'an SSM parameter',
    { ssm: '/app/image' },
    (hooks, name) => hooks.setParameter('/app/image', hooks.addImage({ name })),
  ],
  [
    'owner and name',
    { owner: 'self', name: 'app-*' },
    (hooks, name) => hooks.addImage({ name, owner: '123456789012' }),
  ],
]) {
  test(`a newer image by ${name} is a warning until --upgrade-images`, async () => {
    const account = await running(site);
    const stack = app({ image });
    assert.match(await account.refusal(stack), 'finds no image');
    release(account.sandbox.hooks, 'app-1');
    await account.apply(stack);
    release(account.sandbox.hooks, 'app-2');
    const { steps, warnings } = await account.plan(stack);
    assert.equal(steps, []);
    assert.match(warnings[0], '--upgrade-images');
    const { plan } = await account.apply(stack, { allow, upgradeImages: true });
    assert.equal(changesOf(plan), ['replace Instance/app data-loss']);
    assert.equal((await account.plan(stack)).warnings, []);
  });
}

for (const [spec, change, actions] of [
  [{ monitoring: true }, 'update', ['MonitorInstances']],
  [{ imds: { tokens: 'optional', tags: true } }, 'update', ['ModifyInstanceMetadataOptions']],
  [{ securityGroups: ['db'] }, 'update'],
  [{ sourceDestCheck: false }, 'update', ['ModifyInstanceAttribute']],
  [{ instanceProfile: 'arn:aws:iam::123456789012:instance-profile/app' }, 'update', ['AssociateIamInstanceProfile']],
  [{ type: 't3.large' }, 'update downtime', ['StopInstances', 'ModifyInstanceAttribute', 'StartInstances']],
  [{ state: 'stopped', type: 't3.large', instanceProfile: 'app' }, 'update downtime'],
  [{ keyName: 'ops' }, 'replace data-loss', ['RunInstances', 'TerminateInstances']],
  [{ publicIp: true }, 'replace data-loss'],
  [{ spot: true }, 'replace data-loss'],
  [{ disks: [{ device: 'root', encrypted: true }] }, 'replace data-loss'],
]) {
  test(`${JSON.stringify(spec)} is "${change}", and deleting the line undoes it`, async () => {
    const account = await running(single);
    const applied = await account.apply(app(spec), { allow });
    assert.equal(changesOf(applied.plan), [change.replace(/^\w+/, '$& Instance/app')]);
    if (actions) assert.equal(actionsOf(applied), actions);
    await account.apply(single, { allow });
    const [{ State, InstanceType, IamInstanceProfile, KeyName, SourceDestCheck }] = instancesIn(account);
    assert.equal(
      [State.Name, InstanceType, IamInstanceProfile, KeyName, SourceDestCheck],
      ['running', 't3.micro', undefined, undefined, true],
    );
  });
}

test('it gets a public address as its subnet says, unless it says otherwise', async () => {
  const account = await running(site);
  const stack = single
    .with('Subnet/public-a', { publicIps: true })
    .with('Instance/hidden', { ...machine, publicIp: false });
  await account.apply(stack);
  const status = await statusOf(account, stack);
  assert.ok(status['Instance/app'].publicIp && !status['Instance/hidden'].publicIp);
});

test('tags that instance metadata cannot show are refused', async () => {
  const account = await running(single);
  for (const key of ['a/b', 'cost(eur)', '_index'])
    assert.match(await account.refusal(app({ imds: { tags: true }, tags: { [key]: 'x' } })), 'AWS shows tags only if');
});

test('a root disk grows and changes type in one call, and never shrinks', async () => {
  const root = (disk) => app({ disks: [{ device: 'root', ...disk }] });
  const account = await running(root({ size: 50 }));
  assert.equal(actionsOf(await account.apply(root({ size: 100, type: 'io2', iops: 1000 }))), ['ModifyVolume']);
  assert.match(await account.refusal(root({ size: 50 })), 'cannot shrink the disk root from 100 to 50 GiB');
});

test('disks are added and removed in place, and one that is kept on termination is only detached', async () => {
  const first = app({
    disks: [
      { device: '/dev/sdf', size: 1 },
      { device: '/dev/sdg', size: 2, deleteOnTermination: false },
    ],
  });
  const account = await running(first);
  const next = app({ disks: [{ device: '/dev/sdh', size: 3 }] });
  const { plan } = await applyWithCrashes(account, next, async (one) =>
    assert.equal(
      volumesIn(one)
        .filter(({ Size }) => Size < 4)
        .map(({ Size, Attachments }) => [Size, Attachments[0]?.DeleteOnTermination])
        .sort(),
      [
        [2, undefined],
        [3, true],
      ],
    ),
  );
  assert.equal(changesOf(plan), ['update Instance/app data-loss downtime']);
});

test('a destroy after a crash takes the disks that were being added or removed, and spares one that is to be kept', async () => {
  const account = await running(app({ disks: [{ device: '/dev/sdf', size: 1 }] }));
  const kept = { device: '/dev/sdh', size: 3, deleteOnTermination: false };
  const next = app({ disks: [{ device: '/dev/sdg', size: 2 }, kept] });
  for (const crashed of sampleOf(await account.crashesOf(next, { allow }))) {
    const spared = volumesIn(crashed).filter(({ Size, Attachments }) => Size === 3 && Attachments.length > 0);
    await crashed.destroy(next);
    assert.equal(
      volumesIn(crashed).map(({ Size }) => Size),
      spared.map(({ Size }) => Size),
    );
  }
});

test('a disk that someone has detached is theirs, and outlives the stack', async () => {
  const stack = app({ disks: [{ device: '/dev/sdf', size: 1 }] });
  const account = await running(app());
  await account.apply(stack);
  const { VolumeId } = volumesIn(account).find(({ Size }) => Size === 1);
  ec2(account, 'DetachVolume', { VolumeId });
  account.sandbox.advance(60);
  await account.destroy(stack);
  assert.equal(
    volumesIn(account).map((volume) => volume.VolumeId),
    [VolumeId],
  );
});

test('a profile made seconds ago is awaited, and a typo fails with its name', async () => {
  const account = await running(site);
  account.sandbox.hooks.setInstanceProfile('wbe', 'never');
  const failed = await account.attempt(app({ instanceProfile: 'wbe' }), { retries: true });
  assert.match(renderFailure(failed), 'wbe');
  account.sandbox.hooks.setInstanceProfile('web', 20);
  await account.apply(app({ instanceProfile: 'web' }), { retries: true });
});

test('user data is in no plan, snapshot or error, even where AWS repeats it', async () => {
  const [one, two] = ['one', 'two'].map((line) => `#!/bin/sh\nTOKEN=hunter2hunter2\n${line}`);
  const account = await running(app({ userData: one }));
  account.sandbox.intercept((call, proceed) => {
    if (call.action !== 'RunInstances' || call.input.DryRun) return proceed();
    throw awsError('ec2', 'InvalidParameterValue', `Invalid value '${call.input.UserData}' for userData`);
  });
  const next = app({ userData: two });
  const failed = await account.attempt(next, { allow });
  assert.not.ok(succeeded(failed.outcome));
  const shown = [
    renderPlanText(failed.plan, { steps: true }),
    renderPlanMarkdown(failed.plan, { steps: true }),
    JSON.stringify([failed.plan, failed.outcome, await takeSnapshot(await account.session(next))]),
    renderFailure(failed),
  ].join();
  assert.match(shown, /34 bytes, digest [0-9a-f]{16}/);
  for (const secret of ['hunter2', btoa(one).slice(0, 36)]) assert.not.match(shown, secret);
});

test('one byte of user data is "1 byte"', async () => {
  assert.match(renderPlanText(await (await running(site)).plan(app({ userData: 'x' }))), '1 byte,');
});

test('large user data is stored encrypted, and a machine that may be unable to fetch it is a warning', async () => {
  const account = await running(site);
  const applied = await account.apply(app({ userData: { text: 'x'.repeat(20_000), s3: 's3://boot' } }));
  const { input } = applied.writes.find(({ action }) => action === 'PutObject');
  assert.equal([input.ServerSideEncryption, input.ACL, input.Body.length], [undefined, undefined, 20_000]);
  assert.ok(launchOf(applied).UserData.length < 1000);
  assert.match(applied.plan.warnings.join(), 'instanceProfile');
});

for (const [spec, message] of [
  [{ userData: 'x'.repeat(16_385) }, /16 KB[\s\S]*s3:/],
  [{ userData: { text: '#cloud-config\npackages: [git]', s3: 's3://boot' } }, /run as a script/],
  [{ disks: [{ device: 'root' }, { device: '/dev/xvda' }] }, /two root disks/],
  [
    {
      disks: [
        { device: '/dev/sdf', size: 1 },
        { device: '/dev/xvdf', size: 1 },
      ],
    },
    /already has the device/,
  ],
  [{ disks: [{ device: 'root', type: 'gp2', iops: 3000 }] }, /sets the IOPS of gp2/],
  [{ spot: true, state: 'stopped' }, /cannot be stopped/],
]) {
  test(`a manifest is refused with ${message}`, () => assert.throws(() => app(spec).load(), message));
}

test("status gives a machine's phase, zone, provider id, addresses, names and volumes", async () => {
  const account = await running(database);
  const status = await statusOf(account, database);
  const [found] = instancesIn(account);
  assert.equal(JSON.parse(JSON.stringify(status['Instance/db'])), {
    id: found.InstanceId,
    phase: 'running',
    type: 't3.micro',
    zone: 'us-east-1a',
    providerId: `aws:///us-east-1a/${found.InstanceId}`,
    privateIp: found.PrivateIpAddress,
    publicIp: status['ElasticIp/db'].publicIp,
    privateDnsName: found.PrivateDnsName,
    publicDnsName: found.PublicDnsName,
    volumes: found.BlockDeviceMappings.map(({ DeviceName, Ebs }) => `${DeviceName} ${Ebs.VolumeId}`).sort(),
  });
});

const equipped = site
  .with('ElasticIp/app')
  .with('NetworkInterface/extra', { subnet: 'public-a' })
  .with('Subnet/other', { cidr: '10.1.9.0/24', zone: 'us-east-1a' })
  .with('Instance/app', { ...machine, userData: 'first', disks: [{ device: '/dev/sdf', size: 5 }] });

for (const spec of [
  { image: { ssm: '/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64' } },
  { type: 't3.large' },
  { userData: 'second' },
  { userData: { text: 'second', s3: 's3://boot' } },
  {
    disks: [
      { device: '/dev/sdf', size: 9, encrypted: true },
      { device: '/dev/sdg', size: 1 },
    ],
  },
  { disks: undefined },
  { networkInterfaces: [{ subnet: 'other' }, { subnet: 'other' }, 'extra'], subnet: undefined },
  { networkInterfaces: ['extra'], subnet: undefined },
  { subnet: 'other' },
  { privateIp: '10.1.0.77' },
  { securityGroups: ['db'] },
  { elasticIp: 'app' },
  { publicIp: true },
  { spot: true },
  { imds: { hopLimit: 3 } },
  { state: 'stopped' },
]) {
  const [field] = Object.keys(spec);
  test(`ignoring ${field} leaves it as found, and a successor still launches: ${JSON.stringify(spec[field])}`, async () => {
    const account = await running(equipped);
    const ignoring = equipped.with('Instance/app', { ...spec, lifecycle: { ignore: [field] } });
    assert.equal(actionsOf(await account.apply(ignoring)), []);
    await account.apply(ignoring, { allow, replace: ['Instance/app'] });
    assert.is(instancesIn(account).length, 1);
  });
}

for (const [action, stack, next] of [
  ['RunInstances', database, database.with('Instance/db', { userData: 'second' })],
  ['DetachVolume', database, database.with('Instance/db', { userData: 'second' })],
  ['ModifyInstanceAttribute', single, app({ type: 't3.large' })],
  ['CreateSubnet', single, single.with('Subnet/public-a', { cidr: '10.1.0.0/23' })],
  ['CreateNatGateway', privateNetwork, privateNetwork.with('NatGateway/main', { subnet: 'private-a' })],
]) {
  test(`without the permission ${action}, nothing is stopped or deleted`, async () => {
    const account = await running(stack);
    account.sandbox.hooks.deny(`ec2:${action}`);
    assert.match(await account.refusal(next, { allow }), `may not call ec2:${action}`);
  });
}

test('an image that does not exist is found out before the old instance is terminated', async () => {
  const stack = app({ privateIp: '10.1.0.50' });
  const account = await running(stack);
  assert.match(await account.refusal(stack.with('Instance/app', { image: 'ami-0badc0de' }), { allow }), 'ami-0badc0de');
});

test.run();
