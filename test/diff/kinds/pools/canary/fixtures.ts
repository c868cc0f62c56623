import * as assert from 'uvu/assert';
import { succeeded } from '../../../../../src/model/progress.js';
import { renderFailure } from '../../../../../src/report/outcome-text.js';
import { greatestShareOf } from '../../../../../src/sandbox/index.js';
import { killsOf } from '../../../../support/kills.js';
import { POOL, poolsAt, served, TEMPLATE } from '../fixtures.js';

export const LB = 'LoadBalancer/web';
export const GROUP = 'TargetGroup/web';

export const withCanary = (stack, canary = {}, alarms = undefined) =>
  stack.with(POOL, { rollout: { canary: { steps: [5, 25], bake: 120, ...canary }, alarms } });

export const guarded = withCanary(served).with(POOL, { size: 4 });

let images = 0;

/** The stack with an image that the account has never run. */
export function release({ sandbox }, stack = guarded, prepare = (_hooks, _match) => {}) {
  const imageId = sandbox.hooks.addImage({ name: `release-${images++}` });
  prepare(sandbox.hooks, { imageId });
  return { imageId, next: stack.with(TEMPLATE, { image: imageId }) };
}

export const failingAFifth = (hooks, match) => hooks.failRequests(match, 0.2);

/** In percent: the most that the image has ever had. */
export const shareOf = ({ sandbox }, imageId) => Math.round(1000 * greatestShareOf(sandbox.state, { imageId })) / 10;

/** What a deploy may touch, as AWS describes it. */
export function stateOf(account) {
  const call = (service, action, input = {}) => account.sandbox.call(service, action, input);
  const listeners = call('elbv2', 'DescribeLoadBalancers').LoadBalancers.flatMap(
    ({ LoadBalancerArn }) => call('elbv2', 'DescribeListeners', { LoadBalancerArn }).Listeners,
  );
  return {
    pools: poolsAt(account).map(({ name, min, max, desired, members }) => [
      name,
      min,
      max,
      desired,
      members.map(({ id }) => id),
    ]),
    groups: call('elbv2', 'DescribeTargetGroups').TargetGroups,
    rules: listeners.flatMap(({ ListenerArn }) => call('elbv2', 'DescribeRules', { ListenerArn }).Rules),
    templates: JSON.stringify(call('ec2', 'DescribeLaunchTemplates').LaunchTemplates),
    alarms: call('cloudwatch', 'DescribeAlarms').MetricAlarms.map(({ AlarmName, Dimensions }) => [
      AlarmName,
      Dimensions,
    ]),
  };
}

/** Applies a deploy that has to fail and be taken back whole, and gives what the user is told. */
export async function takenBack(account, stack, options = {}) {
  const applied = await account.attempt(stack, options);
  assert.not(succeeded(applied.outcome), 'it was promoted');
  const told = renderFailure(applied);
  assert.match(told, 'The change was taken back', told);
  assert.is(applied.outcome.failed.length, 1, told);
  return told;
}

const weightsIn = (account) =>
  stateOf(account).rules.flatMap(
    ({ Actions }) => Actions[0].ForwardConfig?.TargetGroups.map(({ Weight }) => Weight) ?? [],
  );

/** The account of a run that was killed as soon as it had given the canary this share. */
export async function killedAt(share, account, stack) {
  const killed = (await killsOf(account, stack)).find((one) => weightsIn(one).includes(share));
  killed.sandbox.advance(90);
  return killed;
}

export const stopsIn = ({ steps }) => steps.flatMap(({ wait, input }) => (wait === 'canaryPassed' ? input.share : []));
