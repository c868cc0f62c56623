import type { Wait, Waits } from '../model/waits.js';
import { letSettle } from './countdown.js';
import { type Job, StepError, StepTimeout, stopwatch } from './job.js';
import type { Outputs } from './policy.js';
import { BALANCER_WATCHES } from './watches/balancers.js';
import { CANARY_WATCHES } from './watches/canary.js';
import { CERTIFICATE_WATCHES } from './watches/certificates.js';
import { CHECK_WATCHES } from './watches/checks.js';
import { described } from './watches/described.js';
import { DNS_WATCHES } from './watches/dns.js';
import { EC2_WATCHES } from './watches/ec2.js';
import { GUEST_WATCHES } from './watches/guests.js';
import { NETWORK_WATCHES } from './watches/networks.js';
import { POOL_WATCHES } from './watches/pools.js';
import { ROLLOUT_WATCHES } from './watches/rollouts.js';
import type { Watches } from './watches/watch.js';

const ADVISORY_SECONDS = 300;

const WATCHES: Watches = {
  ...EC2_WATCHES,
  ...NETWORK_WATCHES,
  ...BALANCER_WATCHES,
  ...GUEST_WATCHES,
  ...CHECK_WATCHES,
  ...POOL_WATCHES,
  ...ROLLOUT_WATCHES,
  ...CANARY_WATCHES,
  ...DNS_WATCHES,
  ...CERTIFICATE_WATCHES,
  described,
  settled: { seconds: 0, pending: letSettle },
};

async function poll<W extends Wait>(wait: W, input: Waits[W], isAdvisory: boolean, job: Job): Promise<Outputs> {
  const { clock } = job.aws;
  const { elapsed } = stopwatch(job);
  const { seconds, leastSeconds, ownSeconds, advice } = WATCHES[wait];
  const usual = Math.max(isAdvisory ? ADVISORY_SECONDS : seconds, leastSeconds?.(input) ?? 0);
  const limit = Math.max(job.timeoutSeconds ?? usual, ownSeconds?.(input) ?? 0);
  for (;;) {
    const pending = await WATCHES[wait].pending(input, job);
    if (typeof pending !== 'string') return pending ?? {};
    if (elapsed() >= limit)
      throw new StepTimeout(`After ${Math.round(elapsed())} s, ${pending}.${advice ? ` ${advice}` : ''}`);
    job.report(pending);
    // On a common beat, so that the polls of several waits can share one call.
    const beat = elapsed() < 30 ? 2000 : 6000;
    await clock.sleep(beat - (clock.now() % beat), { signal: job.signal });
  }
}

/** A wait for targets that fails also says whether the network is at fault. */
export async function performWait<W extends Wait>(
  wait: W,
  input: Waits[W],
  isAdvisory: boolean,
  job: Job,
): Promise<Outputs> {
  try {
    return await poll(wait, input, isAdvisory, job);
  } catch (error) {
    const subject = WATCHES[wait].targetsOf?.(input);
    if (subject && error instanceof StepError)
      error.message = [error.message, ...(await job.diagnose(subject))].join(' ');
    throw error;
  }
}
