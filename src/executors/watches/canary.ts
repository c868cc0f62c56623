/** Watches a canary at one share of the traffic. */
import { listHealth } from '../../aws/listings.js';
import { remembered } from '../../model/collections.js';
import type { Waits } from '../../model/waits.js';
import { type Job, StepError } from '../job.js';
import { failIfFiring } from './alarms.js';
import { describeMinutes, faultIn, MINUTE_MS, type Minute, readMinutes, requestsIn } from './canary-figures.js';
import { checkMembers, inService, recentTrouble } from './members.js';
import type { Watches } from './watch.js';

type Canary = Waits['canaryPassed'];

/** A minute's figures are whole only this long after its end, and a part may hold its errors without its requests. */
const METRICS_LAG_MS = 120_000;

const UNDECIDED_SECONDS = 1800;

interface Seen {
  /** The first whole minute of this wait. Nothing before it counts. */
  start: number;
  /** The end of the minutes that have been read. */
  end: number;
  minutes: Minute[];
  /** The members that have been healthy, and so have no excuse of booting. */
  proven: Set<string>;
}

/** One for each wait. */
const seenBy = remembered((job: Job): Seen => {
  const start = Math.ceil(job.aws.clock.now() / MINUTE_MS) * MINUTE_MS;
  return { start, end: start, minutes: [], proven: new Set() };
});

/** A member may also leave for no fault of its own, as a spot machine does. The pool may replace one before it is seen to fail. */
async function failIfUnhealthy(members: string[], pool: string, registries: string[], job: Job): Promise<void> {
  const targets = (await Promise.all(registries.map((registry) => listHealth(job.aws, registry)))).flat();
  const failing = targets.find(({ id, state }) => members.includes(id) && state === 'unhealthy');
  const reason = failing ? (failing.reason ?? failing.state) : (await recentTrouble(pool, job))?.match(/.*ELB.*/)?.[0];
  if (reason) throw new StepError(`The new member ${failing?.id ?? members[0]} has turned unhealthy (${reason}).`);
}

/** Whether any member passes. Throws once one fails. */
async function checkHealth({ pool, groups, grace }: Canary, { proven }: Seen, job: Job): Promise<boolean> {
  const [found] = await job.polls.pool(pool);
  const registries = groups.map(({ registry }) => registry);
  const members = found ? inService(found) : [];
  const { passing, failure } = await checkMembers(members, { registries, grace }, job);
  if (failure) throw new StepError(failure);
  const lost = [...proven].filter((id) => !passing.some(({ InstanceId }) => InstanceId === id));
  if (lost.length > 0) await failIfUnhealthy(lost, pool, registries, job);
  for (const id of lost) if (!members.some(({ InstanceId }) => InstanceId === id)) proven.delete(id);
  for (const { InstanceId } of passing) proven.add(InstanceId);
  return passing.length > 0;
}

async function readFigures(canary: Canary, seen: Seen, { aws }: Job): Promise<void> {
  const end = Math.floor((aws.clock.now() - METRICS_LAG_MS) / MINUTE_MS) * MINUTE_MS;
  // A point may come later still, so the earlier minutes are read again.
  if (end > seen.end) Object.assign(seen, { end, minutes: await readMinutes(canary, seen.start, end, aws) });
}

const leastSeconds = ({ bake }: Canary) => Math.ceil(bake / 60) * 60 + (METRICS_LAG_MS + 2 * MINUTE_MS) / 1000;

export const CANARY_WATCHES = {
  canaryPassed: {
    seconds: 0,
    leastSeconds: (canary) => leastSeconds(canary) + UNDECIDED_SECONDS,
    ownSeconds: leastSeconds,
    advice:
      'An undecided canary is never promoted. Lower minRequests, raise the first step or --timeout, or use --skip-canary.',
    async pending(canary, job) {
      const { share, bake, minRequests, alarms } = canary;
      const seen = seenBy(job);
      const [isHealthy] = await Promise.all([
        checkHealth(canary, seen, job),
        failIfFiring(alarms, job),
        readFigures(canary, seen, job),
      ]);
      const { start, end, minutes } = seen;
      const fault = faultIn(minutes, canary);
      if (fault) throw new StepError(`At ${share}% of the traffic, ${fault}`);

      const figures = describeMinutes(minutes, canary);
      const due = start + Math.ceil(bake / 60) * MINUTE_MS;
      const minutesLeft = Math.ceil((due + METRICS_LAG_MS - job.aws.clock.now()) / MINUTE_MS);
      if (end < due) return `${share}% of the traffic, ${minutesLeft} min left, ${figures}`;
      if (!isHealthy) return `it is undecided at ${share}%, with no healthy member`;
      return requestsIn(minutes) < minRequests
        ? `it is undecided at ${share}%, with ${requestsIn(minutes)} of the ${minRequests} requests that it needs`
        : undefined;
    },
  },
} satisfies Partial<Watches>;
