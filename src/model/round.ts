import type { Plan } from './plan.js';
import type { Problem } from './problem.js';

/** `blocked` is drift that `--apply` left alone, for a hazard that was not allowed or a change that was taken back. */
export const ROUND_RESULTS = ['in-sync', 'drifted', 'corrected', 'blocked', 'failed'] as const;

/** One look that `watch` took. */
export interface Round {
  result: (typeof ROUND_RESULTS)[number];
  /** Undefined if it failed before there was one. */
  plan?: Plan | undefined;
  problems: readonly Problem[];
  /** When it ended, in epoch milliseconds. */
  endedAt: number;
  seconds: number;
  /** Until the next. */
  pauseSeconds: number;
}
