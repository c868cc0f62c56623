import { setTimeout } from 'node:timers/promises';

/** Everything that waits takes its time from here, so that the sandbox can make minutes pass at once. */
export interface Clock {
  /** Milliseconds since the epoch. It never goes back. */
  now(): number;
  /** The time of day. It can be set back, but unlike `now` it runs on while the machine is suspended. */
  wallTime?(): number;
  /** With `ref: false` the timer alone keeps nothing running. */
  sleep(ms: number, options?: { signal?: AbortSignal; ref?: boolean }): Promise<void>;
  /** For a clock that jumps ahead whenever nothing runs: it stands still until `work` is done. */
  pauseDuring?<T>(work: Promise<T>): Promise<T>;
}

export const systemClock: Clock = {
  now: () => performance.timeOrigin + performance.now(),
  wallTime: () => Date.now(),
  sleep: (ms, options) => setTimeout(ms, undefined, options),
};

/** Exponential, with jitter so that callers who failed together do not return together. */
export const backoffMs = (attempt: number, longestMs: number): number =>
  Math.min(longestMs, 250 * 2 ** attempt) * (0.5 + Math.random() / 2);
