import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { HAZARDS as allow } from '../../../../src/model/plan.js';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { adopted, disowned, imported } from '../../../support/importing.js';
import { addVersion, bare, latestDataOf, machinesIn, POOL, running, TEMPLATE, templateIn } from './fixtures.js';

const test = suite("a template's options, interfaces and launch tags");

const templated = bare.without(POOL);
const dataIn = (account) => latestDataOf(account.sandbox, templateIn(account).LaunchTemplateId);

const EVERY = {
  type: 'p4d.24xlarge',
  cpu: { cores: 24, threads: 1 },
  ebsOptimized: true,
  placement: { tenancy: 'dedicated', group: 'cluster' },
  capacityReservation: 'none',
  autoRecovery: false,
  instanceStores: ['/dev/sdb'],
  networkInterfaces: [
    { type: 'efa', description: 'front' },
    { securityGroups: ['storage'] },
    { type: 'efa-only', card: 1, deviceIndex: 0 },
  ],
  launchTags: { instances: { role: 'training' }, volumes: { backup: 'daily' } },
};
const plain = bare.with('SecurityGroup/storage').with(POOL, { size: 1 });
const equipped = plain.with(TEMPLATE, EVERY);

test('reach the members of a pool, and deleting the lines gives the first version again', async () => {
  const account = await running(equipped);
  const { networkInterfaces, securityGroups, volumes } = account.sandbox.state;
  const [member] = machinesIn(account);
  const described = member.interfaceIds.map((id) => {
    const { type, groupIds, attachment } = networkInterfaces[id];
    return `${attachment.card ?? 0}/${attachment.deviceIndex} ${type} ${securityGroups[groupIds[0]].tags.Name}`;
  });
  assert.equal(described, ['0/0 efa shop-web', '0/1 interface shop-storage', '1/0 efa-only shop-web']);
  assert.equal([member.tags.role, volumes[member.volumeIds[0]].tags.backup], ['training', 'daily']);
  assert.equal(member.options.CpuOptions, { CoreCount: 24, ThreadsPerCore: 1 });

  const { plan } = await account.apply(plain.without('SecurityGroup/storage'), { allow });
  assert.not.match(renderPlanText(plan), /dropped/);
  const keysIn = (one) => Object.keys(JSON.parse(JSON.stringify(dataIn(one)))).sort();
  assert.equal(keysIn(account), keysIn(await running(templated)));
});

test('are imported', async () => {
  const { manifests, resources, left } = await adopted(disowned(await running(equipped)));
  const spec = manifests.spec(resources.find(({ address }) => address.startsWith('LaunchTemplate/')).address);
  const storage = spec.networkInterfaces[1].securityGroups;
  assert.match(storage.join(), /storage$/);
  const networkInterfaces = EVERY.networkInterfaces.with(1, { securityGroups: storage });
  assert.equal(Object.fromEntries(Object.keys(EVERY).map((name) => [name, spec[name]])), {
    ...EVERY,
    networkInterfaces,
  });
  assert.not.match(left.join(), /no field/);
});

test('are imported where the template spells out the defaults of an interface, as Terraform does', async () => {
  const account = await running(templated);
  const Groups = dataIn(account).SecurityGroupIds;
  const usual = { NetworkCardIndex: 0, InterfaceType: 'interface', Description: '', Groups };
  addVersion(account, {
    SecurityGroupIds: [],
    NetworkInterfaces: [0, 1].map((DeviceIndex) => ({ DeviceIndex, ...usual })),
  });
  const { text, left } = await adopted(disowned(account));
  assert.match(text, 'networkInterfaces:');
  assert.not.match(left.join(), /no field/);
});

test('import leaves among the extras what a field would say otherwise, and what only repeats a default', async () => {
  const account = await running(templated);
  const CapacityReservationSpecification = {
    CapacityReservationPreference: 'capacity-reservations-only',
    CapacityReservationTarget: { CapacityReservationId: 'cr-0123456789abcdef0' },
  };
  addVersion(account, { CapacityReservationSpecification, DisableApiStop: false, Placement: { Tenancy: 'default' } });
  const { text, left } = await imported(disowned(account));
  assert.not.match(text, /capacityReservation|stopProtection|placement/);
  assert.match(left.join(), /no field for .*capacity-reservations-only/);
});

test('a persistent spot request is for single instances', async () => {
  const persistent = templated
    .with(TEMPLATE, { spot: { persistent: true } })
    .with('Instance/app', { launchTemplate: 'web', subnet: 'a' });
  const account = await running(persistent);
  assert.is(Object.keys(account.sandbox.state.spotRequests).length, 1);
  assert.match(await account.refusal(persistent.with(POOL, bare.spec(POOL))), /with a persistent spot request/);
  await account.apply(persistent.with(TEMPLATE, { spot: true }), { allow });
  assert.equal(dataIn(account).InstanceMarketOptions.SpotOptions, { SpotInstanceType: 'one-time' });
});

test('what AWS would not launch is refused before any write', async () => {
  const given = (spec) => templated.with(TEMPLATE, spec);
  for (const [spec, cause] of [
    [{ networkInterfaces: [{ type: 'efa-only' }] }, /primary interface needs an IP address/],
    [{ networkInterfaces: [{ card: 1 }] }, /first interface is the primary/],
    [{ networkInterfaces: [{ securityGroups: 'web' }] }, /has the machine's groups/],
    [{ networkInterfaces: [{}, {}, { deviceIndex: 1 }] }, /earlier interface is device 1 of card 0/],
    [{ disks: [{ device: 'root', tags: { a: 'b' } }] }, /launchTags.volumes/],
  ])
    assert.throws(() => given(spec).load(), cause);
  const account = await running(templated);
  for (const [spec, cause] of [
    [{ networkInterfaces: [{ type: 'efa' }] }, /takes 0 Elastic Fabric Adapters, not 1/],
    [{ networkInterfaces: [{}, { card: 1 }] }, /takes 1 network cards, not 2/],
    [{ networkInterfaces: [{}, {}, {}] }, /takes 2 network interfaces, not 3/],
    [{ networkInterfaces: [{}, {}], publicIp: true }, /no public address/],
    [{ launchTags: { spotRequests: { a: 'b' } } }, /tags for a spot request and makes none/],
  ])
    assert.match(await account.refusal(given(spec)), cause);
});

test.run();
