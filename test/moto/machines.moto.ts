/**
 * moto carries out a dry run of CreateSubnet, DeleteSubnet and CreateNatGateway, so a subnet or a gateway that has to go
 * before its successor is tested in the sandbox alone.
 */
import * as assert from 'uvu/assert';
import { cluster, database, machine, platform, privateNetwork, site } from '../diff/kinds/machines/fixtures.js';
import { converge, destroy, ec2, inventory, motoSuite, run, s3, statusOf } from './moto.js';

const ALLOW = ['--allow', 'data-loss,downtime,address-change'];

const instanceWith = async (id) => (await ec2.describeInstances({ InstanceIds: [id] })).Reservations[0].Instances[0];

async function routesIn(table) {
  const [{ Routes }] = (await ec2.describeRouteTables({ RouteTableIds: [table] })).RouteTables;
  return Object.fromEntries(
    Routes.filter(({ GatewayId }) => GatewayId !== 'local').map((route) => [
      route.DestinationCidrBlock,
      route.InstanceId ?? route.NatGatewayId ?? route.GatewayId ?? route.NetworkInterfaceId,
    ]),
  );
}

function scenario(name, work) {
  const test = motoSuite('machines');
  test(name, async () => {
    const found = await inventory();
    await work();
    assert.equal(await inventory(), found);
  });
  test.run();
}

scenario("a database's volume and address move to its successor, and the volume grows", async () => {
  await converge(database);
  const before = await statusOf(database);
  const next = database.with('Instance/db', { userData: '#!/bin/sh\necho hunter2\n' });
  const refused = await run('apply', next, ['--yes'], 1);
  assert.match(refused.stderr, /--allow data-loss:Instance\/db/);
  assert.not.match(refused.stdout + refused.stderr, 'hunter2');

  const grown = next.with('Volume/data', { size: 200 });
  await converge(grown, ...ALLOW);
  const after = await statusOf(grown);
  assert.is.not(after['Instance/db'].id, before['Instance/db'].id);
  const [volume] = (await ec2.describeVolumes({ VolumeIds: [before['Volume/data'].id] })).Volumes;
  assert.equal([volume.Size, volume.Attachments[0].InstanceId], [200, after['Instance/db'].id]);
  const [address] = (await ec2.describeAddresses({ AllocationIds: [before['ElasticIp/db'].id] })).Addresses;
  assert.is(address.InstanceId, after['Instance/db'].id);
  await destroy(grown);
});

scenario('an instance changes in place, and its user data is kept in S3', async () => {
  await s3.createBucket({ Bucket: 'boot' });
  const objects = async () => (await s3.listObjectsV2({ Bucket: 'boot' })).KeyCount;
  const first = site.with('Instance/app', { ...machine, userData: { text: '#!/bin/sh\ntrue\n', s3: 's3://boot/app' } });
  await converge(first);
  const { id } = (await statusOf(first))['Instance/app'];
  assert.is(await objects(), 1);

  const changed = first.with('Instance/app', {
    type: 't3.large',
    sourceDestCheck: false,
    securityGroups: ['db'],
    imds: { hopLimit: 2 },
    disks: [{ device: '/dev/sdg', size: 10 }],
  });
  await converge(changed, ...ALLOW);
  const { InstanceType, BlockDeviceMappings } = await instanceWith(id);
  assert.equal([InstanceType, BlockDeviceMappings.length], ['t3.large', 2]);
  await destroy(changed);
  assert.is(await objects(), 0);
});

// moto keeps none of an instance's other options, and describes every volume as one that outlives its instance.
scenario("an instance's options and disk tags change, and its protection has to be lifted first", async () => {
  const disks = (use) => [{ device: 'root', size: 20, deleteOnTermination: false, tags: { use } }];
  const options = { hibernation: true, ebsOptimized: true, onShutdown: 'terminate', stopProtection: true };
  const first = site
    .with('Instance/app', { ...machine, ...options, disks: disks('system') })
    .with('LaunchTemplate/app', {
      ...options,
      image: machine.image,
      type: 'c5n.9xlarge',
      hibernation: false,
      cpu: { cores: 2, threads: 1 },
      networkInterfaces: [{ type: 'efa' }, { securityGroups: 'db' }],
      launchTags: { volumes: { backup: 'daily' } },
    });
  await converge(first);
  assert.match((await run('apply', site, ['--yes', ...ALLOW], 1)).stderr, '"stopProtection: false"');
  const changed = first.with('Instance/app', { stopProtection: undefined, disks: disks('scratch') });
  await converge(changed);
  const { Volumes } = await ec2.describeVolumes({ Filters: [{ Name: 'tag:use', Values: ['scratch'] }] });
  assert.is(Volumes.length, 1);
  await destroy(changed);
  await ec2.deleteVolume({ VolumeId: Volumes[0].VolumeId });
});

scenario('an interface keeps its primary address while the others change', async () => {
  const first = site
    .with('ElasticIp/vip')
    .with('NetworkInterface/vip', {
      subnet: 'public-a',
      privateIp: '10.1.0.10',
      secondaryIps: ['10.1.0.11'],
      elasticIp: 'vip',
    })
    .with('Instance/app', { ...machine, subnet: undefined, networkInterfaces: [{ subnet: 'public-a' }, 'vip'] });
  await converge(first);
  const changed = first.with('NetworkInterface/vip', { secondaryIps: ['10.1.0.12'], securityGroups: ['db'] });
  await converge(changed, ...ALLOW);
  const status = await statusOf(changed);
  const { privateIp, secondaryIps, instance } = status['NetworkInterface/vip'].details;
  assert.equal([privateIp, secondaryIps, instance], ['10.1.0.10', ['10.1.0.12'], status['Instance/app'].id]);
  await destroy(changed);
});

scenario('a private network leads out through its NAT gateway, and then through its successor', async () => {
  for (const stack of [privateNetwork, privateNetwork.with('NatGateway/main', { elasticIp: undefined })]) {
    await converge(stack, ...ALLOW);
    const status = await statusOf(stack);
    assert.equal(await routesIn(status['RouteTable/private'].id), { '0.0.0.0/0': status['NatGateway/main'].id });
  }
  await destroy(privateNetwork);
});

scenario("a cluster's pod routes come and go, and the table's own route stays", async () => {
  await converge(platform);
  const table = (await statusOf(platform))['RouteTable/private'].id;
  const theirs = await routesIn(table);
  await converge(cluster);
  const status = await statusOf(cluster);
  assert.is((await routesIn(table))['100.96.1.0/24'], status['Instance/node-a'].id);
  assert.is((await instanceWith(status['Instance/node-a'].id)).SourceDestCheck, false);
  await run('plan', platform, ['--detailed-exitcode']);
  await destroy(cluster);
  assert.equal(await routesIn(table), theirs);
  await destroy(platform);
});
