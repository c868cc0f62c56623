import type { Aws } from '../aws/aws.js';
import type { Id } from '../model/id.js';
import type { Polls } from './polls.js';

export interface StepOptions {
  /** The longest that any one step waits. By default each sort of step has a limit of its own. */
  timeoutSeconds?: number | undefined;
  /** The length of every wait for traffic to settle, in place of the plan's. */
  settleSeconds?: number | undefined;
  /** Off in ordering tests, since a retry hides a missing edge. */
  retries?: boolean | undefined;
}

/** What one step has at hand while it runs. */
export interface Job extends StepOptions {
  aws: Aws;
  polls: Polls;
  signal: AbortSignal;
  runId: string;
  /** The step's input holds an id that this run created, which AWS may not know everywhere yet. */
  hasNewId: boolean;
  /** Says what holds the step up, and for how long if that is known. */
  report(detail: string, secondsLeft?: number): void;
  /** Throws to hold back a write. */
  beforeWrite(): void;
  describeHolders(id: Id): Promise<string[]>;
  /** Whether the network is why the targets of a registry, or of a pool's registries, fail. It never rejects. */
  diagnose(id: string): Promise<string[]>;
}

/** A step that ended without reaching its goal, other than by an error of AWS. */
export class StepError extends Error {}

export class StepTimeout extends StepError {}

/** Tells, for a limit in seconds, whether a step that starts now still has time. */
export function stopwatch({ aws, timeoutSeconds }: Job) {
  const start = aws.clock.now();
  const elapsed = () => (aws.clock.now() - start) / 1000;
  return { elapsed, hasTime: (seconds: number) => elapsed() < Math.min(seconds, timeoutSeconds ?? seconds) };
}
