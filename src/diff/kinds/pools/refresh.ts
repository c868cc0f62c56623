/** The calls of which a rollout is made. AWS's word for one is an instance refresh. */

import type { Spec } from '../../../model/kinds/index.js';
import type { LaunchGoal, Refresh } from '../../../model/kinds/pools/auto-scaling-group.js';
import type { Draft, Relations } from '../../contract/draft.js';
import { checkRollout } from './checks.js';
import { launchInput } from './mix.js';
import { type Pool, type PoolFields, poolNameIn, type Steps, updatePool } from './pool.js';
import { latestVersionSlot, launchedBy, settingsOf } from './versions.js';

type RolloutSettings = Exclude<Spec<'AutoScalingGroup'>['rollout'], false>;

/** Changes what new members launch from, and leaves the present ones alone. */
export const relaunch = (summary: string, goal: LaunchGoal, steps: Steps, relations: Relations) =>
  updatePool(summary, launchInput(goal, steps.live), steps, relations);

export function cancelRefresh({ id, state }: Refresh, steps: Steps): Draft {
  const input = { AutoScalingGroupName: poolNameIn(steps) };
  const cancelled =
    state === 'running'
      ? steps.call('cancel the obsolete rollout', 'autoscaling:CancelInstanceRefresh', input)
      : undefined;
  const awaited = { pool: poolNameIn(steps), refresh: id, mustSucceed: false };
  return steps.wait('wait for the obsolete rollout to end', 'refreshEnded', awaited, { after: [cancelled] });
}

/** AWS rolls back only to a numbered version. */
export function pinVersion(
  { launchTemplate: { id, version }, mix }: LaunchGoal,
  steps: Steps,
  cleared: Draft | undefined,
): Draft {
  const { latestVersion, defaultVersion } = steps.withId('LaunchTemplate', id)?.live?.facts ?? {};
  const launchTemplate = { id, version: String(version === '$Latest' ? latestVersion : defaultVersion) };
  return relaunch(`pin version ${launchTemplate.version} in place of ${version}`, { launchTemplate, mix }, steps, {
    after: [cleared],
    frees: [latestVersionSlot(id)],
  });
}

/** AWS cannot roll back from or to a template that names its image by an SSM parameter. */
function canRollBack(live: Pool, { launchTemplate }: LaunchGoal, steps: Steps): boolean {
  const images = [launchedBy(live, steps), settingsOf(launchTemplate, steps)].map((one) => one?.machine.image);
  const parameter = images.find((image) => image?.startsWith('resolve:ssm:'));
  if (parameter) steps.warn(`AWS cannot roll this rollout back if it fails, because of the image ${parameter}.`);
  return !parameter;
}

/** The pool itself takes the new template only when the refresh succeeds, so one that fails leaves the change still to be made. */
export function startRefresh(
  live: Pool,
  goal: PoolFields,
  settings: RolloutSettings,
  SkipMatching: boolean,
  steps: Steps,
  relations: Relations,
): void {
  checkRollout(live, goal, steps);
  const input = {
    AutoScalingGroupName: poolNameIn(steps),
    Strategy: 'Rolling' as const,
    DesiredConfiguration: launchInput(goal, live),
    Preferences: {
      MinHealthyPercentage: settings.minHealthyPercent,
      MaxHealthyPercentage: settings.maxHealthyPercent,
      InstanceWarmup: settings.warmup,
      SkipMatching,
      AutoRollback: canRollBack(live, goal, steps) || undefined,
    },
  };
  steps.call('start the rollout', 'autoscaling:StartInstanceRefresh', input, relations);
}
