/** The calls that start and stop an instance refresh, for a rollout and for its rollback. */
import type { RefreshPreferences } from '@aws-sdk/client-auto-scaling';
import type { Id } from '../../../model/id.js';
import type { LaunchGoal, Refresh } from '../../../model/kinds/pools/auto-scaling-group.js';
import { CHECKPOINT_SECONDS, type RolloutSettings, rolloutIn } from '../../../model/kinds/pools/rollout.js';
import type { Draft } from '../../contract/draft.js';
import { launchInput } from './mix.js';
import { poolNameIn, type Steps } from './pool.js';

export const refreshInput = (goal: LaunchGoal, settings: RolloutSettings, more: RefreshPreferences, steps: Steps) => ({
  AutoScalingGroupName: poolNameIn(steps),
  Strategy: 'Rolling' as const,
  DesiredConfiguration: launchInput(goal, steps.live),
  Preferences: {
    MinHealthyPercentage: settings.minHealthyPercent,
    MaxHealthyPercentage: settings.maxHealthyPercent,
    InstanceWarmup: settings.warmup,
    ScaleInProtectedInstances: settings.alsoReplace?.includes('protected') ? ('Refresh' as const) : undefined,
    StandbyInstances: settings.alsoReplace?.includes('standby') ? ('Terminate' as const) : undefined,
    ...more,
  },
});

const pausesOf = ({ checkpoints = [] }: Partial<RolloutSettings>) => checkpoints.filter((percent) => percent < 100);

/** A refresh ends at its last checkpoint, so that is always 100. */
export function checkpointsOf(settings: RolloutSettings): RefreshPreferences {
  const { checkpointDelay: CheckpointDelay = CHECKPOINT_SECONDS } = settings;
  const pauses = pausesOf(settings);
  return pauses.length > 0 ? { CheckpointPercentages: [...pauses, 100], CheckpointDelay } : {};
}

/** The seconds that a rollout spends at its checkpoints, if it has any. */
export function pausedFor({ node }: Steps): number | undefined {
  const settings = rolloutIn(node.declared?.spec);
  return pausesOf(settings).length * (settings.checkpointDelay ?? CHECKPOINT_SECONDS) || undefined;
}

/** Returns the step after which the pool can start another. */
export function stopRefresh(noun: string, refresh: Id, state: Refresh['state'], steps: Steps): Draft {
  const pool = poolNameIn(steps);
  const cancelled =
    state === 'running'
      ? steps.call(`cancel the ${noun}`, 'autoscaling:CancelInstanceRefresh', { AutoScalingGroupName: pool })
      : undefined;
  const input = { pool, refresh, mustSucceed: false };
  return steps.wait(`wait for the ${noun} to end`, 'refreshEnded', input, { after: [cancelled] });
}
