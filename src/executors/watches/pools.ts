import type { InstanceRefresh } from '@aws-sdk/client-auto-scaling';
import { listRefreshes } from '../../aws/listings.js';
import type { MemberChecks } from '../../model/waits.js';
import { type Job, StepError, StepTimeout } from '../job.js';
import { capacityOf, checkMembers, inService, recentTrouble } from './members.js';
import type { Watches } from './watch.js';

const ENDED = ['Successful', 'Failed', 'Cancelled', 'RollbackFailed', 'RollbackSuccessful'];

const withReason = (progress: string, reason: string | undefined) => (reason ? `${progress} (${reason})` : progress);

/** Gives what is still awaited of the members that a refresh has launched, and throws once one of them fails. */
async function checkNewMembers(pool: string, refresh: InstanceRefresh, checks: MemberChecks, job: Job) {
  const [found] = await job.polls.pool(pool);
  const all = found ? inService(found) : [];
  const machines = await Promise.all(all.map(({ InstanceId }) => job.polls.instance(InstanceId)));
  const members = all.filter((_, index) => !(Number(machines[index]?.[0]?.LaunchTime) < Number(refresh.StartTime)));
  const { passing, failure } = await checkMembers(members, checks, job);
  if (failure) {
    const state = refresh.Status === 'Successful' ? 'has finished' : 'is going on with';
    throw new StepError(`${failure} AWS ${state} the rollout: apply the previous manifests to go back.`);
  }
  return passing.length < members.length ? `${passing.length} of ${members.length} new members are healthy` : undefined;
}

function describeEnd({ Status, StatusReason, RollbackDetails }: InstanceRefresh): string {
  const reason = RollbackDetails?.RollbackReason ?? StatusReason;
  const ending = Status === 'RollbackSuccessful' ? 'failed and was rolled back' : `ended as ${Status}`;
  return `The rollout ${ending}${reason ? `: ${reason}` : '.'}`;
}

export const POOL_WATCHES: Watches<'poolState' | 'poolServing' | 'refreshEnded'> = {
  poolState: {
    seconds: 1800,
    async pending({ pool, state }, job) {
      const [found] = await job.polls.pool(pool);
      if (state === 'deleted') return found && `${found.Instances?.length ?? 0} of its members are left`;
      if (!found) return 'it is not listed yet';
      const { DesiredCapacity = 0 } = found;
      const ready = capacityOf(inService(found));
      if (ready >= DesiredCapacity) return undefined;
      return withReason(`${ready} of ${DesiredCapacity} members are in service`, await recentTrouble(pool, job));
    },
  },

  poolServing: {
    seconds: 900,
    // Time to launch a member, and then to tell whether it fails.
    leastSeconds: ({ grace, within }) => 300 + Math.max(grace, within),
    async pending({ pool, registry, grace, isNew }, job) {
      const [found] = await job.polls.pool(pool);
      if (!found) return 'it is not listed yet';
      const { DesiredCapacity = 0 } = found;
      const { passing, failure } = await checkMembers(inService(found), { registries: [registry], grace }, job);
      // A service that is being set up may get its software later, so its failure is only a warning unless a step waits for it.
      if (failure) throw isNew ? new StepTimeout(failure) : new StepError(failure);
      const count = capacityOf(passing);
      if (count >= DesiredCapacity) return undefined;
      return withReason(`${count} of ${DesiredCapacity} members are healthy`, await recentTrouble(pool, job));
    },
  },

  refreshEnded: {
    seconds: 4 * 3600,
    async pending({ pool, refresh, mustSucceed, checks }, job) {
      const [found = {}]: InstanceRefresh[] = await listRefreshes(job.aws, pool, [refresh]);
      const { Status = 'Pending', StatusReason, PercentageComplete = 0, RollbackDetails } = found;
      if (Status === 'RollbackInProgress') return withReason('it is rolling back', RollbackDetails?.RollbackReason);
      if (ENDED.includes(Status) && !mustSucceed) return undefined;
      if (ENDED.includes(Status) && Status !== 'Successful') throw new StepError(describeEnd(found));
      const unproven = checks && found.StartTime && (await checkNewMembers(pool, found, checks, job));
      if (Status === 'Successful') return unproven;
      return withReason(`it is ${PercentageComplete}% done`, StatusReason);
    },
  },
};
