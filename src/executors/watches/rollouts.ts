/** The waits for an instance refresh. */
import type { Instance, InstanceRefresh } from '@aws-sdk/client-auto-scaling';
import { listAlarms } from '../../aws/alarms.js';
import { listRefreshes } from '../../aws/listings.js';
import { poolId } from '../../model/kinds/pools/auto-scaling-group.js';
import type { Checkpoints, Waits } from '../../model/waits.js';
import { lookFor } from '../countdown.js';
import { type Job, StepError } from '../job.js';
import { failIfFiring } from './alarms.js';
import { checkMembers, inService } from './members.js';
import { listed, type Watches, withReason } from './watch.js';

const ENDED = ['Successful', 'Failed', 'Cancelled', 'RollbackFailed', 'RollbackSuccessful'];

/** `composite` stands in for the periods of an alarm that has none of its own. */
const ALARM_SECONDS = { metricsLate: 180, composite: 300, longest: 900 };

async function findRefresh(pool: string, id: string, { aws }: Job): Promise<InstanceRefresh> {
  const [found = {}] = await listRefreshes(aws, pool, [id]);
  return found;
}

/** Throws if the refresh has ended in any way but success. */
function checkEnd({ Status = 'Pending', StatusReason, RollbackDetails }: InstanceRefresh): void {
  if (Status === 'Successful' || !ENDED.includes(Status)) return;
  const reason = RollbackDetails?.RollbackReason ?? StatusReason;
  const ending = Status === 'RollbackSuccessful' ? 'failed and was rolled back' : `ended as ${Status}`;
  throw new StepError(`The rollout ${ending}${reason ? `: ${reason}` : '.'}`);
}

const isRollingBack = ({ Status }: InstanceRefresh) => Status === 'RollbackInProgress';

/** Undefined once it has ended. */
function progressOf(refresh: InstanceRefresh): string | undefined {
  const { Status = 'Pending', StatusReason, PercentageComplete = 0, RollbackDetails } = refresh;
  if (isRollingBack(refresh)) return withReason('it is rolling back', RollbackDetails?.RollbackReason);
  return ENDED.includes(Status) ? undefined : withReason(`it is ${PercentageComplete}% done`, StatusReason);
}

/** With no refresh, every member counts as new. */
async function checkNewMembers(input: Waits['rolloutPassed'], refresh: InstanceRefresh | undefined, job: Job) {
  const { pool, checks, launch } = input;
  if (!checks || (refresh && !refresh.StartTime)) return {};
  const [found] = await job.polls.pool(pool);
  const all = found ? inService(found) : [];
  const machines = await Promise.all(all.map(({ InstanceId }) => job.polls.instance(InstanceId)));
  const runsLaunch = ({ LaunchTemplate: template }: Partial<Instance>) =>
    launch && template?.LaunchTemplateId === launch.id && template.Version === launch.version;
  const members = all.filter(
    (member, index) => runsLaunch(member) || !(Number(machines[index]?.[0]?.LaunchTime) < Number(refresh?.StartTime)),
  );
  const { passing, failure } = await checkMembers(members, checks, job);
  // A pool that replaces its failing members may have none in service for a moment.
  if (all.length === 0 && found?.DesiredCapacity) return { failure, unproven: 'no member is in service' };
  const isProven = passing.length === members.length;
  return { failure, unproven: isProven ? undefined : `${passing.length} of ${members.length} new members are healthy` };
}

/** An alarm fires minutes after its cause, so the last members of a rollout would otherwise never be judged. */
async function outlastAlarms(names: string[], job: Job): Promise<void> {
  const windows = (await listAlarms(job.aws, names)).map(({ Period, EvaluationPeriods = 1 }) =>
    Period ? Period * EvaluationPeriods : ALARM_SECONDS.composite,
  );
  const seconds = Math.min(ALARM_SECONDS.longest, ALARM_SECONDS.metricsLate + Math.max(0, ...windows));
  await lookFor(seconds, job, async () => {
    await failIfFiring(names, job);
    return 'its alarms may yet fire';
  });
}

const ROLLOUT_SECONDS = 4 * 3600;

const ofAnyPool = {
  seconds: ROLLOUT_SECONDS,
  leastSeconds: ({ paused }: Checkpoints) => (paused ? ROLLOUT_SECONDS + paused : 0),
  targetsOf: ({ pool }: { pool: string }) => poolId(pool),
};

export const ROLLOUT_WATCHES = {
  refreshEnded: {
    ...ofAnyPool,
    async pending(input, job) {
      const found = await findRefresh(input.pool, input.refresh, job);
      if (!input.mustSucceed || isRollingBack(found)) return progressOf(found);
      checkEnd(found);
      const { failure, unproven } = await checkNewMembers(input, found, job);
      if (!failure) return progressOf(found) ?? unproven;
      const state = found.Status === 'Successful' ? 'has finished' : 'is going on with';
      throw new StepError(`${failure} AWS ${state} the rollout: apply the previous manifests to go back.`);
    },
  },

  rolloutPassed: {
    ...ofAnyPool,
    async pending(input, job) {
      const { pool, refresh, alarms } = input;
      const found = refresh ? await findRefresh(pool, refresh, job) : undefined;
      if (found && isRollingBack(found)) return progressOf(found);
      if (found) checkEnd(found);
      const { failure, unproven } = await checkNewMembers(input, found, job);
      if (failure) throw new StepError(failure);
      await failIfFiring(alarms, job);
      const pending = (found && progressOf(found)) ?? unproven;
      if (!pending && alarms) await outlastAlarms(alarms, job);
      return pending;
    },
  },

  alarmsOk: {
    seconds: 600,
    advice:
      'AWS may refuse a rollout unless every alarm is OK. Let it take missing data as good, or use --ignore-alarm.',
    async pending({ alarms }, { aws }) {
      const found = await listAlarms(aws, alarms);
      const stateOf = (name: string) => found.find(({ AlarmName }) => AlarmName === name)?.StateValue ?? 'not listed';
      return listed(alarms.filter((name) => stateOf(name) !== 'OK').map((name) => `${name} is ${stateOf(name)}`));
    },
  },
} satisfies Partial<Watches>;
