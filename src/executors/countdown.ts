/** The waits that last a set time. The timeout cuts none of them short. */

import type { Waits } from '../model/waits.js';
import type { Job } from './job.js';

const SETTLING_TICK_MS = 5000;
const LOOK_MS = 2000;

/** Says what there is to report, or undefined to end the wait. */
type Look = () => Promise<string | undefined>;

async function countDown(seconds: number, tickMs: number, job: Job, look: Look): Promise<void> {
  const { clock } = job.aws;
  const end = clock.now() + seconds * 1000;
  for (;;) {
    const detail = await look();
    const left = end - clock.now();
    if (!detail || left <= 0) return;
    const secondsLeft = Math.ceil(left / 1000);
    job.report(`${detail}, ${secondsLeft} s left`, secondsLeft);
    await clock.sleep(left % tickMs || tickMs, { signal: job.signal });
  }
}

/** Lets the whole time pass: stopping short would cut the traffic that this wait protects. */
export async function letSettle({ seconds, behind }: Waits['settled'], job: Job): Promise<undefined> {
  const detail = `${behind ?? "the load balancer's nodes"} may not have caught up`;
  await countDown(job.settleSeconds ?? seconds, SETTLING_TICK_MS, job, async () => detail);
}

/**
 * Looks again and again for this long, or until `look` has nothing more to report. Stopping short would take a sound
 * change back. With a settling time of 0, as for an emulator, it looks once.
 */
export const lookFor = (seconds: number, job: Job, look: Look): Promise<void> =>
  countDown(job.settleSeconds === 0 ? 0 : seconds, LOOK_MS, job, look);
