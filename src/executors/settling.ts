import type { Waits } from '../model/waits.js';
import type { Job } from './job.js';

const TICK_SECONDS = 5;

/** Lets the whole time pass, whatever the timeout: stopping short would cut the traffic that this wait protects. */
export async function letSettle({ seconds, behind }: Waits['settled'], job: Job): Promise<undefined> {
  const { clock } = job.aws;
  const end = clock.now() + (job.settleSeconds ?? seconds) * 1000;
  for (let left = end - clock.now(); left > 0; left = end - clock.now()) {
    const secondsLeft = Math.ceil(left / 1000);
    job.report(`${behind ?? "the load balancer's nodes"} may not have caught up, ${secondsLeft} s left`, secondsLeft);
    await clock.sleep(left % (TICK_SECONDS * 1000) || TICK_SECONDS * 1000, { signal: job.signal });
  }
}
