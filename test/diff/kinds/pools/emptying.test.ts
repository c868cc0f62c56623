/** A pool may end with no member because its limits allow none, or only because its range is at 0 for now. */
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import {
  byHand,
  machinesIn,
  POOL,
  running,
  scaleTo,
  served,
  TEMPLATE,
  targetGroup,
  turn,
  versionsIn,
} from './fixtures.js';

const test = suite('pools: ending with no member');

const ranged = served.with(POOL, { size: { min: 0, max: 4, initial: 1 } });
const larger = (stack) => stack.with(TEMPLATE, { type: 't3.large' });
const workOf = ({ steps }) => steps.map(({ call, wait }) => call ?? wait);

async function atZeroWithProtectedMember(stack) {
  const account = await running(stack);
  const InstanceIds = machinesIn(account).map(({ id }) => id);
  byHand(account, 'SetInstanceProtection', { InstanceIds, ProtectedFromScaleIn: true });
  scaleTo(account, 0);
  assert.is(machinesIn(account).length, 1);
  return account;
}

test('moving traffic to a range at 0 is downtime, although its limits allow members', async () => {
  const switched = served
    .with('TargetGroup/next', { ...targetGroup, targets: [] })
    .with('AutoScalingGroup/next', { ...served.spec(POOL), size: { min: 0, max: 4 }, targetGroups: 'next' })
    .with('LoadBalancer/web', { listeners: [{ port: 80, forward: 'next' }] });
  assert.match(await (await running(served)).refusal(switched), 'TargetGroup/next will have no target');
});

test('a range at 0 still rolls out to a member that it keeps', async () => {
  const account = await atZeroWithProtectedMember(ranged);
  assert.ok(workOf(await account.plan(larger(ranged))).includes('autoscaling:StartInstanceRefresh'));
});

test('a member that a range at 0 keeps has to pass in a new target group before the pool is attached', async () => {
  const account = await atZeroWithProtectedMember(ranged);
  const { calls } = await account.apply(ranged.with('TargetGroup/web', { port: 9090 }));
  assert.equal(
    calls.filter((call) => /RegisterTargets|Attach/.test(call)),
    ['elbv2:RegisterTargets', 'autoscaling:AttachLoadBalancerTargetGroups'],
  );
});

test('a pool that stays turned down at one member rolls out to it, although its size is now 0', async () => {
  const dozing = served.with(POOL, { turndown: { size: 1 } });
  const account = await running(dozing);
  await turn(account, dozing, 'down');
  account.sandbox.advance(120);
  await account.apply(larger(dozing).with(POOL, { size: 0 }));
  assert.equal(versionsIn(account), ['2']);
});

test.run();
