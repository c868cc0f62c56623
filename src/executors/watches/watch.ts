import type { Wait, Waits } from '../../model/waits.js';
import type { Job } from '../job.js';
import type { Outputs } from '../policy.js';

/** What a wait looks at, and for how long. */
interface Watch<Input> {
  seconds: number;
  /** For an input that needs more time than `seconds`, or than an advisory wait has. */
  leastSeconds?(input: Input): number;
  /**
   * The time that it takes even when all goes well, which `--timeout` does not cut short. A wait that never takes longer
   * than such a time counts it down with `lookFor` instead.
   */
  ownSeconds?(input: Input): number;
  /** What to do when the time runs out. */
  advice?: string;
  /** The registry or the pool whose targets it waits for. */
  targetsOf?(input: Input): string;
  /** What is still missing. Once nothing is, undefined or what later steps may use. Throws where waiting cannot help. */
  pending(input: Input, job: Job): Promise<string | Outputs | undefined>;
}

export type Watches = { [Name in Wait]: Watch<Waits[Name]> };

/** The first few items as one phrase, or undefined if there are none. */
export const listed = (items: string[]): string | undefined =>
  items.length === 0
    ? undefined
    : items.slice(0, 3).join('; ') + (items.length > 3 ? `; and ${items.length - 3} more` : '');

export const withReason = (progress: string, reason: string | undefined): string =>
  reason ? `${progress} (${reason})` : progress;
