/** The waits that follow a change to how a registry's targets are checked. */
import { listHealth } from '../../aws/listings.js';
import { countOf } from '../../model/collections.js';
import { isHealthy, isUnused, type TargetHealth, targetKey } from '../../model/kinds/balancing/targets.js';
import { lookFor } from '../countdown.js';
import { StepError } from '../job.js';
import { type Watches, withReason } from './watch.js';

const isFailing = ({ state }: TargetHealth) => state.startsWith('unhealthy');

const mayPass = (target: TargetHealth) => isHealthy(target) || target.state === 'initial';

/** Someone else's pool may replace a failing member between two looks, so that none is ever seen to fail. */
function requireSome(all: TargetHealth[], passes: (target: TargetHealth) => boolean): void {
  if (!all.some(passes) && !all.every(isUnused)) throw new StepError('No target is healthy under the new settings.');
}

export const CHECK_WATCHES = {
  targetsHold: {
    seconds: 0,
    targetsOf: ({ registry }) => registry,
    async pending({ registry, seconds, except = [], isRecovering }, job) {
      let all = await listHealth(job.aws, registry);
      const counts = (target: TargetHealth) => !except.includes(targetKey(target));
      let proven = all.filter((target) => target.state !== 'initial' && counts(target));
      const wasProven = (target: TargetHealth) => proven.some((one) => targetKey(one) === targetKey(target));
      await lookFor(seconds, job, async () => {
        all = await listHealth(job.aws, registry);
        const failed = all.find((target) => isFailing(target) && wasProven(target));
        if (failed) {
          const cause = `${targetKey(failed)} fails its health check under the new settings`;
          throw new StepError(`${withReason(cause, failed.reason?.replace(/\.$/, ''))}.`);
        }
        if (!isRecovering) requireSome(all, mayPass);
        // A target that has left and comes back, as after a restart, may fail while it boots.
        proven = all.filter(
          (target) => counts(target) && (isHealthy(target) || (mayPass(target) && wasProven(target))),
        );
        return `${all.filter(isHealthy).length} of ${countOf(all, 'target')} healthy`;
      });
      requireSome(all, isHealthy);
      return undefined;
    },
  },

  targetsRecovered: {
    seconds: 0,
    async pending({ registry, seconds }, job) {
      await lookFor(seconds, job, async () => {
        const failing = (await listHealth(job.aws, registry)).filter(isFailing);
        return failing.length > 0 ? `${countOf(failing, 'target')} still failing` : undefined;
      });
      return undefined;
    },
  },
} satisfies Partial<Watches>;
