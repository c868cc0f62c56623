import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { adopted, disowned } from '../../../support/importing.js';
import { bare, byHand, IMAGE, machinesIn, POOL, poolIn, running, sizeIn, TEMPLATE, versionsIn } from './fixtures.js';

const test = suite('pools: settings, hooks, mixes and checkpoints');

const ROLES = 'arn:aws:iam::123456789012:role';
const SERVICE_ROLE = `${ROLES}/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling`;
const drain = { name: 'drain', on: 'terminate', timeout: 30 };
const told = {
  ...drain,
  metadata: '{"a":1}',
  notify: 'arn:aws:sqs:us-east-1:123456789012:q',
  notifyAs: `${ROLES}/hooks`,
};
const plain = bare.with(POOL, { hooks: [drain] });
const tuned = bare.with(POOL, {
  warmup: '2m',
  cooldown: 60,
  maxLifetime: '7d',
  maintenance: { minHealthyPercent: 100, maxHealthyPercent: 120 },
  terminationPolicies: ['OldestLaunchTemplate', 'Default'],
  protectFromScaleIn: true,
  zoneDistribution: 'balanced-only',
  serviceRole: `${SERVICE_ROLE}_keys`,
  metrics: true,
  suspend: ['Launch', 'AZRebalance'],
  warmPool: { max: 2 },
  hooks: [told],
});
const larger = (stack) => stack.with(TEMPLATE, { type: 't3.large' });

test('a new pool has every setting, and fills before its launches are suspended', async () => {
  const { settings, metrics, suspendedProcesses, hooks, members } = poolIn(await running(tuned));
  assert.equal(
    [settings.DefaultInstanceWarmup, settings.MaxInstanceLifetime, metrics.length, suspendedProcesses, members.length],
    [120, 604_800, 20, ['AZRebalance', 'Launch'], 2],
  );
  assert.equal([hooks.drain.NotificationMetadata, hooks.drain.RoleARN], [told.metadata, told.notifyAs]);
});

test("deleting the lines brings back AWS's defaults", async () => {
  const account = await running(tuned);
  await account.apply(plain);
  const { settings, metrics, suspendedProcesses, hooks } = poolIn(account);
  const usual = poolIn(await running(plain));
  assert.equal(settings, {
    ...usual.settings,
    MaxInstanceLifetime: 0,
    AvailabilityZoneDistribution: { CapacityDistributionStrategy: 'balanced-best-effort' },
    ServiceLinkedRoleARN: SERVICE_ROLE,
  });
  assert.equal([metrics, suspendedProcesses, hooks], [[], [], usual.hooks]);
});

test('a pool that has all this from elsewhere plans no change, and import writes it all', async () => {
  const account = disowned(await running(tuned));
  const { left, text, manifests, resources } = await adopted(account.copy());
  assert.equal(
    left.filter((line) => !/No manifest is needed|VPC's/.test(line)),
    [],
  );
  assert.match(text, 'metrics: true');
  const { address } = resources.find((one) => one.address.startsWith('AutoScalingGroup/'));
  const omitted = Object.keys(tuned.spec(POOL)).filter((field) => !(field in bare.spec(POOL)));
  const silent = manifests.with(address, {
    ...Object.fromEntries(omitted.map((field) => [field, undefined])),
    hooks: [drain],
  });
  assert.equal(
    (await account.apply(silent)).calls.filter((call) => !/Tags$/.test(call)),
    [],
  );
});

test('a hook loses its target in place, and keeps its metadata', async () => {
  const account = await running(tuned);
  const { calls } = await account.apply(tuned.with(POOL, { hooks: [{ ...drain, metadata: told.metadata }] }));
  const { NotificationTargetARN, NotificationMetadata } = poolIn(account).hooks.drain;
  assert.equal([NotificationTargetARN, NotificationMetadata], [undefined, told.metadata]);
  assert.not.match(calls.join(), 'DeleteLifecycleHook');
});

test('processes resume before a rollout and stop after it, and alsoReplace takes protected members', async () => {
  const account = await running(tuned);
  const rollout = { alsoReplace: 'protected' };
  assert.match(await account.refusal(larger(tuned)), 'suspended on this group: Launch');
  const { plan } = await account.apply(larger(tuned).with(POOL, { suspend: 'Terminate', rollout }));
  assert.equal(
    [versionsIn(account), poolIn(account).suspendedProcesses, plan.warnings],
    [['2', '2'], ['Terminate'], []],
  );
});

test('a rollout pauses at each checkpoint and goes on to the end, and its wait allows for that', async () => {
  const four = bare.with(POOL, { size: 4, rollout: { checkpoints: [25, 50], checkpointDelay: '10m' } });
  const account = await running(four);
  const start = account.sandbox.state.now;
  const { plan } = await account.apply(larger(four));
  assert.is(plan.steps.find(({ wait }) => wait === 'refreshEnded').input.paused, 1200);
  const pausesBefore = machinesIn(account).map(({ launchedAt }) => Math.floor((launchedAt - start) / 600_000));
  assert.equal(pausesBefore, [0, 1, 2, 2]);
});

const withTypes = (
  types,
  stack = bare.with('LaunchTemplate/own', { image: IMAGE, type: 't3.large', securityGroups: 'web' }),
) => stack.with(POOL, { size: 4, mix: { types } });
const weighted = withTypes([
  { type: 't3.large', weight: 2, launchTemplate: 'own' },
  { type: 't3.micro', weight: 1 },
]);
const overridesIn = (account) => poolIn(account).source.MixedInstancesPolicy.LaunchTemplate.Overrides;

test("members count by their weight and follow their type's own template, and deleting both undoes them", async () => {
  const account = await running(weighted);
  await account.apply(weighted.with('LaunchTemplate/own', { monitoring: true }));
  assert.equal(versionsIn(account), ['2', '2']);
  await account.apply(withTypes(['t3.large', 't3.micro'], bare));
  assert.equal(JSON.stringify(overridesIn(account)), '[{"InstanceType":"t3.large"},{"InstanceType":"t3.micro"}]');
  assert.equal(versionsIn(account), ['1', '1', '1', '1']);
});

test("a type's template with other security groups is refused", async () => {
  const other = weighted.with('SecurityGroup/other').with('LaunchTemplate/own', { securityGroups: 'other' });
  assert.match(await (await running(weighted)).refusal(other), 'The template of t3.large has other security groups');
});

const requirements = { vcpus: { min: 2, max: 4 }, memory: { min: 2048 }, cpuMakers: ['intel', 'amd'], except: 't*' };

test('types give way to requirements and back, and the size changes along with its unit', async () => {
  const account = await running(weighted);
  const picking = bare.with(POOL, { mix: { requirements } });
  const inCpus = picking.with(POOL, { sizeIn: 'vcpu', size: 6 });
  assert.match(await account.refusal(inCpus), 'Apply mix.requirements first');
  await account.apply(picking);
  assert.equal(overridesIn(account)[0].InstanceRequirements.CpuManufacturers, ['amd', 'intel']);
  const { writes } = await account.apply(inCpus);
  assert.is(writes.find(({ input }) => input.DesiredCapacityType).input.DesiredCapacity, 6);
  assert.not.match((await adopted(disowned(account))).left.join(), /no field|\| mix/);
  await account.apply(withTypes('t3.micro', bare));
  const { OnDemandAllocationStrategy } = poolIn(account).source.MixedInstancesPolicy.InstancesDistribution;
  assert.equal([sizeIn(account), OnDemandAllocationStrategy], ['4/4/4', 'prioritized']);
});

test('import writes weights and templates, and a manifest that omits them leaves them as found', async () => {
  const account = await running(weighted);
  const { text, left } = await adopted(disowned(account));
  assert.match(text, /type: t3.large, weight: 2, launchTemplate: /);
  assert.not.match(left.join(), /no field|differ from the template/);
  const plainly = withTypes('t3.micro', bare);
  const theirs = await running(plainly);
  const Overrides = [{ InstanceType: 't3.micro', WeightedCapacity: '1' }];
  byHand(theirs, 'UpdateAutoScalingGroup', { MixedInstancesPolicy: { LaunchTemplate: { Overrides } } });
  assert.equal((await theirs.plan(plainly)).steps, []);
});

test.run();
