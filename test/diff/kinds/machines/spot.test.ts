import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { renderPlanText } from '../../../../src/report/plan-text.js';
import { changesOf } from '../../../support/account.js';
import { adopted, disowned } from '../../../support/importing.js';
import { Stack } from '../../../support/stack.js';
import { bare, POOL, TEMPLATE } from '../pools/fixtures.js';
import { actionsOf, allow, applyWithCrashes, assertOrder, ec2, IMAGE, instancesIn, running } from './fixtures.js';

const test = suite('a persistent spot request');

const APP = 'Instance/app';
const CANCEL = 'CancelSpotInstanceRequests';

const network = bare.without(POOL, TEMPLATE);
const persistent = network.with(APP, { image: IMAGE, type: 't3.micro', subnet: 'a', spot: { persistent: true } });
const app = (spec) => persistent.with(APP, spec);

const standingIn = ({ sandbox }) => Object.values(sandbox.state.spotRequests).filter(({ isCancelled }) => !isCancelled);

/** How many instances and requests there are, once AWS has had the time to launch another. */
function leftIn(account) {
  account.sandbox.advance(300);
  return [instancesIn(account).length, standingIn(account).length];
}

test('lets its instance stop and start, and is cancelled before that is terminated', async () => {
  const account = await running(persistent);
  await account.apply(app({ state: 'stopped' }), { allow });
  await account.copy().apply(persistent);
  assertOrder(await account.destroy(persistent), CANCEL, 'TerminateInstances');
  assert.equal(leftIn(account), [0, 0]);
});

test('does not outlive a replaced instance, wherever the apply stops', async () => {
  const account = await running(persistent);
  await applyWithCrashes(account, app({ userData: 'new' }), async (after) => assert.equal(leftIn(after), [1, 1]));
});

test('goes with its line, and comes with it, by a replacement', async () => {
  const account = await running(persistent);
  assert.equal(changesOf(await account.plan(app({ ebsOptimized: true }))), [`replace ${APP} data-loss`]);
  const { plan } = await account.apply(app({ spot: true }), { allow });
  assert.match(renderPlanText(plan), /spot.persistent +true.*forces replacement/);
  assert.equal(leftIn(account), [1, 0]);
  assert.not(actionsOf(await account.apply(persistent, { allow })).includes(CANCEL));
  assert.equal(leftIn(account), [1, 1]);
});

test('is cancelled when someone else has terminated its instance, and the plan names what it launched since', async () => {
  const account = await running(persistent);
  ec2(account, 'TerminateInstances', { InstanceIds: [instancesIn(account)[0].InstanceId] });
  account.sandbox.advance(120);
  const [{ InstanceId: stray }] = instancesIn(account);
  const applied = await account.apply(persistent, { allow });
  assert.ok(actionsOf(applied).includes(CANCEL));
  assert.match(applied.plan.warnings.join(), `has launched ${stray}`);
  assert.equal(leftIn(account), [2, 1]);
});

test('an instance that AWS has interrupted is left for AWS to start', async () => {
  const account = await running(persistent);
  ec2(account, 'StopInstances', { InstanceIds: [instancesIn(account)[0].InstanceId] });
  account.sandbox.advance(60);
  assert.equal(changesOf(await account.plan(persistent)), [`update ${APP}`]);
  standingIn(account)[0].isInterrupted = true;
  const { steps, warnings } = await account.plan(persistent);
  assert.equal(steps, []);
  assert.match(warnings.join(), 'AWS has interrupted');
});

test('hibernates an instance that can', async () => {
  const account = await running(app({ hibernation: true, disks: [{ device: 'root', encrypted: true }] }));
  assert.is(
    standingIn(account)[0].specification.InstanceMarketOptions.SpotOptions.InstanceInterruptionBehavior,
    'hibernate',
  );
});

test("is imported, and someone else's is left as found but still goes with its instance", async () => {
  const account = disowned(await running(persistent));
  const { manifests, resources } = await adopted(account.copy());
  const { address } = resources.find((one) => one.address.startsWith('Instance/'));
  assert.equal(manifests.spec(address).spot, { persistent: true });
  const silent = manifests.with(address, { spot: true });
  assert.equal(actionsOf(await account.apply(silent)), []);
  const { plan } = await account.apply(silent, { allow, replace: [address] });
  assert.match(renderPlanText(plan), /dropped +its persistent spot request/);
  assert.equal(leftIn(account), [1, 0]);
});

test('can be cancelled by the role of a stack that has been renamed', async () => {
  const account = await running(persistent);
  const renamed = (spec) =>
    new Stack([...Stack.named('store', { vpc: 'main', ...spec }).documents, ...persistent.without('Stack').documents]);
  await account.apply(renamed({ renamedFrom: 'shop' }));
  await account.apply(renamed({}));
  assert.is(standingIn(account)[0].tags['trueup:stack'], 'store');
});

test.run();
