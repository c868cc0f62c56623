import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { policyFor } from '../../../../src/model/iam/policy.js';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { changesOf } from '../../../support/account.js';
import { adopted, disowned } from '../../../support/importing.js';
import { bare, POOL, TEMPLATE } from '../pools/fixtures.js';
import {
  actionsOf,
  allow,
  applyWithCrashes,
  assertOrder,
  ec2,
  IMAGE,
  instancesIn,
  running,
  statusOf,
  volumesIn,
} from './fixtures.js';

const APP = 'Instance/app';
const LICENSE = 'arn:aws:license-manager:us-east-1:123456789012:license-configuration:lic-1';
const ROOT = [{ device: 'root', encrypted: true }];

const network = bare.without(POOL, TEMPLATE);
const plain = network.with(APP, { image: IMAGE, type: 'm6a.2xlarge', subnet: 'a' });
const app = (spec) => plain.with(APP, spec);
const stateOf = (account) => account.sandbox.state.instances[instancesIn(account)[0].InstanceId];

const IN_PLACE = {
  autoRecovery: false,
  onShutdown: 'terminate',
  terminationProtection: true,
  privateDns: { aRecord: true },
};
const WHILE_STOPPED = {
  cpu: { cores: 2, threads: 1 },
  ebsOptimized: true,
  enclaves: true,
  placement: { group: 'rack' },
  capacityReservation: 'none',
  privateDns: { hostname: 'resource-name' },
};
const EVERY = { ...IN_PLACE, ...WHILE_STOPPED, privateDns: { hostname: 'resource-name', aRecord: true } };

function optionsIn(account) {
  const [found] = instancesIn(account);
  const { shutdownBehavior, terminationProtection } = stateOf(account);
  return [
    `${found.CpuOptions.CoreCount}x${found.CpuOptions.ThreadsPerCore}`,
    found.EbsOptimized,
    found.EnclaveOptions.Enabled,
    found.Placement.GroupName,
    found.CapacityReservationSpecification.CapacityReservationPreference,
    found.PrivateDnsNameOptions.HostnameType,
    found.PrivateDnsNameOptions.EnableResourceNameDnsARecord,
    found.MaintenanceOptions.AutoRecovery,
    shutdownBehavior,
    terminationProtection,
  ];
}
const USUAL = ['4x2', false, false, '', 'open', 'ip-name', false, 'default', 'stop', false];
const CHOSEN = ['2x1', true, true, 'rack', 'none', 'resource-name', true, 'disabled', 'terminate', true];

function reserve(account, more = {}) {
  const input = {
    InstanceType: 'm6a.2xlarge',
    InstancePlatform: 'Linux/UNIX',
    AvailabilityZone: 'us-east-1a',
    InstanceCount: 1,
  };
  return ec2(account, 'CreateCapacityReservation', { ...input, ...more }).CapacityReservation.CapacityReservationId;
}

const test = suite("a machine's options");

test('a launch gives them all, and deleting the lines undoes them in one stop', async () => {
  const account = await running(network);
  assert.equal(actionsOf(await account.apply(app(EVERY))), ['RunInstances']);
  assert.equal(optionsIn(account), CHOSEN);
  const applied = await account.apply(plain, { allow });
  assertOrder(applied, 'StopInstances', 'ModifyInstanceCpuOptions', 'StartInstances');
  assert.equal(optionsIn(account), USUAL);
});

test('each changes in its own way', async () => {
  const account = await running(plain);
  const waysOf = async (specs) => {
    const plans = Object.entries(specs).map(([name, value]) => account.plan(app({ [name]: value })));
    return [...new Set((await Promise.all(plans)).flatMap(changesOf))];
  };
  assert.equal(await waysOf({ ...IN_PLACE, stopProtection: true }), [`update ${APP}`]);
  assert.equal(await waysOf(WHILE_STOPPED), [`update ${APP} downtime`]);
  const fixed = { hibernation: true, amdSevSnp: true, placement: { tenancy: 'dedicated' }, instanceStores: ['sdb'] };
  assert.equal(await waysOf(fixed), [`replace ${APP} data-loss`]);
  await account.apply(app(EVERY), { allow });
  assert.equal(optionsIn(account), CHOSEN);
});

test("someone else's are left as found with no further read, and a group's keys each by themselves", async () => {
  const account = disowned(await running(app({ ...EVERY, placement: { group: 'rack', tenancy: 'dedicated' } })));
  const { manifests, text, left } = await adopted(account.copy());
  const [address] = manifests.documents.filter(({ kind }) => kind === 'Instance');
  const { cpu, placement, privateDns, onShutdown, terminationProtection } = address.spec;
  assert.equal(
    { cpu, placement, privateDns, onShutdown, terminationProtection },
    {
      cpu: EVERY.cpu,
      placement: { tenancy: 'dedicated', group: 'rack' },
      privateDns: EVERY.privateDns,
      onShutdown: 'terminate',
      terminationProtection: true,
    },
  );
  assert.not.match(text + left.join(), /left as found|cannot describe/);

  const name = `Instance/${address.metadata.name}`;
  const omitted = Object.fromEntries(Object.keys(EVERY).map((field) => [field, undefined]));
  const silent = manifests.with(name, omitted);
  await account.apply(silent);
  const start = account.sandbox.calls.length;
  assert.equal((await account.plan(silent)).steps, []);
  assert.not(account.sandbox.calls.slice(start).some(({ action }) => /InstanceAttribute|Placement|Spot/.test(action)));
  await account.apply(silent.with(name, { placement: { group: 'other' } }), { allow });
  assert.equal(instancesIn(account)[0].Placement, {
    Tenancy: 'dedicated',
    GroupName: 'other',
    AvailabilityZone: 'us-east-1a',
  });
});

test('deleting a line that only a launch can undo replaces the instance, and the successor lacks it', async () => {
  const fixed = app({ hibernation: true, disks: ROOT, placement: { tenancy: 'dedicated', group: 'rack' } });
  const account = await running(fixed);
  assert.equal(changesOf(await account.plan(fixed.with(APP, { type: 'm6a.xlarge' }))), [`replace ${APP} data-loss`]);
  const ignoring = app({ disks: ROOT, lifecycle: { ignore: ['placement', 'hibernation'] } });
  assert.equal(actionsOf(await account.copy().apply(ignoring)), []);
  const { plan } = await account.apply(app({ disks: ROOT, placement: { group: 'rack' } }), { allow });
  assert.equal(
    plan.changes[0].fields.map(({ name, forcesReplacement }) => [name, forcesReplacement]),
    [
      ['hibernation', true],
      ['placement.tenancy', true],
    ],
  );
  const [{ HibernationOptions, Placement }] = instancesIn(account);
  assert.equal([HibernationOptions.Configured, Placement.Tenancy, Placement.GroupName], [false, 'default', 'rack']);
});

test('through a change of type, cores are set again and what the new type lacks goes first, wherever an apply stops', async () => {
  const cpu = { cores: 1, threads: 1 };
  const account = await running(app({ cpu, ebsOptimized: true }));
  const smaller = await applyWithCrashes(account, app({ cpu, ebsOptimized: true, type: 'm6a.large' }));
  assertOrder(smaller, 'ModifyInstanceAttribute', 'ModifyInstanceCpuOptions');
  await account.apply(app({ type: 't2.micro' }), { allow });
  assert.is(instancesIn(account)[0].EbsOptimized, false);
});

test('a successor that needs the last place in a reservation starts once its predecessor has stopped', async () => {
  const account = await running(plain);
  const reserved = app({ capacityReservation: reserve(account) });
  await account.apply(reserved, { allow });
  const applied = await account.apply(reserved.with(APP, { userData: 'new' }), { allow });
  assertOrder(applied, 'StopInstances', 'RunInstances', 'TerminateInstances');
});

test('an instance that a dedicated VPC has overruled is not replaced again and again', async () => {
  const account = await running(network);
  for (const vpc of Object.values(account.sandbox.state.vpcs)) vpc.tenancy = 'dedicated';
  const shared = app({ placement: { tenancy: 'default' } });
  await account.apply(shared);
  assert.match((await account.plan(shared)).warnings.join(), 'It is dedicated although');
  assert.equal(actionsOf(await account.apply(plain)), []);
});

test('status says where an instance runs', async () => {
  const { tenancy, placementGroup, capacityReservation } = (await statusOf(await running(app(EVERY)), app(EVERY)))[APP];
  assert.equal([tenancy, placementGroup, capacityReservation], [undefined, 'rack', 'none']);
});

test('licences and instance stores are given at the launch', async () => {
  const account = await running(network);
  await account.apply(app({ type: 'm5d.large', licenses: [LICENSE], instanceStores: ['/dev/sdc', 'sdb'] }));
  assert.equal(instancesIn(account)[0].Licenses, [{ LicenseConfigurationArn: LICENSE }]);
  assert.equal(stateOf(account).instanceStores, { '/dev/sdc': 'ephemeral0', '/dev/sdb': 'ephemeral1' });
});

test('what no type can have is refused without AWS', () => {
  for (const [spec, cause] of [
    [{ hibernation: true, enclaves: true }, /both hibernation and enclaves/],
    [{ enclaves: true, amdSevSnp: true }, /both enclaves and amdSevSnp/],
    [{ hibernation: true, disks: [{ device: 'root', encrypted: false }] }, /only to an encrypted root disk/],
    [{ hibernation: true, spot: true }, /one-time spot instance cannot hibernate/],
    [{ spot: true, placement: { tenancy: 'host' } }, /runs no spot instances/],
    [{ spot: true, capacityReservation: 'only' }, /uses no capacity reservation/],
    [{ spot: { persistent: true }, stopProtection: true }, /spot instance no stopProtection/],
    [{ placement: { tenancy: 'host', group: 'rack' } }, /in no placement group/],
    [{ cpu: { threads: 1 } }, /cores/],
    [{ instanceStores: ['xvdf'], disks: [{ device: '/dev/sdf', size: 1 }] }, /Another disk has the device/],
  ])
    assert.throws(() => app(spec).load(), cause);
});

test('what this type, group or reservation cannot have is refused before the instance stops', async () => {
  const account = await running(plain);
  account.sandbox.hooks.removePlacementGroup('gone');
  for (const [spec, cause] of [
    [{ cpu: { cores: 3, threads: 1 } }, /takes 1 or 2 or 4 for cores/],
    [{ type: 't2.micro', cpu: { cores: 1, threads: 1 } }, /t2.micro are fixed/],
    [{ type: 't2.micro', ebsOptimized: true }, /does not support ebsOptimized/],
    [{ type: 't3.large', enclaves: true }, /does not support enclaves/],
    [{ type: 'm6i.large', amdSevSnp: true }, /does not support amdSevSnp/],
    [{ type: 'm6a.metal', hibernation: true }, /does not support hibernation/],
    [{ placement: { group: 'gone' } }, /no placement group "gone"/],
    [{ placement: { group: 'spread', tenancy: 'dedicated' } }, /takes no dedicated instances/],
    [{ type: 't3.large', placement: { group: 'cluster' } }, /takes no t3.large/],
    [{ capacityReservation: 'cr-0123456789abcdef0' }, /no capacity reservation/],
    [
      { capacityReservation: reserve(account, { AvailabilityZone: 'us-east-1b' }) },
      /reserves m6a.2xlarge in us-east-1b/,
    ],
  ])
    assert.match(await account.refusal(app(spec), { allow }), cause);
});

test.run();

const protections = suite('protections');

const guarded = app({ terminationProtection: true, stopProtection: true });

protections('no plan lifts one on its way to a stop or a termination', async () => {
  const account = await running(guarded);
  const first = (name) => new RegExp(`first apply it unchanged but for "${name}: false"`);
  const lifted = { terminationProtection: false, stopProtection: false };
  assert.match(await account.refusal(app({ ...lifted, type: 'm6a.large' }), { allow }), first('stopProtection'));
  assert.match(await account.refusal(app({ userData: 'new' }), { allow }), first('terminationProtection'));
  assert.match(await account.refusal(network, { allow }), first('terminationProtection'));
  assert.match(await account.refusal(guarded, { allow, destroy: true }), first('stopProtection'));
  await account.apply(app(lifted));
  await account.destroy(app(lifted));
});

protections('stop protection comes after the stop that the same plan needs', async () => {
  const account = await running(network);
  const parked = guarded.with(APP, { state: 'stopped' });
  await applyWithCrashes(account, parked, async (after) => assert.ok(stateOf(after).stopProtection));
});

protections('a role that only plans reads them, and so user data, only while a manifest gives one', async () => {
  const readOnly = (stack) => policyFor(stack.load().desired, { readOnly: true });
  assert.not.match(JSON.stringify(readOnly(plain)), 'DescribeInstanceAttribute');
  const account = await running(guarded);
  account.sandbox.options.policy = readOnly(guarded);
  assert.equal((await account.plan(guarded)).steps, []);
  account.sandbox.options.policy = readOnly(plain);
  assert.match(renderPlanText(await account.plan(plain)), /Could not check the stopProtection of i-/);
});

protections.run();

const tags = suite("a disk's tags");

const tagged = (root, data) =>
  app({
    disks: [
      { device: 'root', tags: root },
      { device: '/dev/sdf', size: 5, tags: data },
    ],
  });
const describeTags = ({ Tags }) =>
  Tags.flatMap(({ Key, Value }) => (/^(trueup:|Name)/.test(Key) ? [] : `${Key}=${Value}`))
    .sort()
    .join();
const tagsIn = (account) => volumesIn(account).map(describeTags).sort();

tags('come with a launch, wherever it stops', async () => {
  const check = async (after) => assert.equal(tagsIn(after), ['mount=/data', 'os=linux']);
  await applyWithCrashes(await running(network), tagged({ os: 'linux' }, { mount: '/data' }), check);
});

tags("change in place and go with their lines, while other people's stay", async () => {
  const account = await running(tagged({ os: 'linux' }, { mount: '/data' }));
  const Resources = volumesIn(account).map(({ VolumeId }) => VolumeId);
  ec2(account, 'CreateTags', { Resources, Tags: [{ Key: 'backup', Value: 'daily' }] });
  const changed = tagged({ os: 'bsd' }, { use: 'logs' });
  const { plan } = await account.apply(changed);
  assert.match(renderPlanText(plan), /\+ .*root: .*tag os=bsd/);
  assert.equal(tagsIn(account), ['backup=daily,os=bsd', 'backup=daily,use=logs']);
  const replacing = renderPlanText(await account.plan(changed, { replace: [APP] }));
  assert.equal(replacing.match(/the tag \w+/g), ['the tag backup', 'the tag backup']);
  await account.apply(app({ disks: [{ device: '/dev/sdg', size: 5, tags: { use: 'more' } }] }), { allow });
  assert.equal(tagsIn(account), ['backup=daily', 'use=more']);
});

tags('are imported', async () => {
  const account = disowned(await running(tagged({ os: 'linux' }, { mount: '/data' })));
  assert.equal((await adopted(account)).text.match(/tags: \{ ?(os|mount).*?\}/g)?.length, 2);
});

tags.run();
