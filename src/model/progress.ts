import type { Plan, Step } from './plan.js';
import type { Endpoint } from './status.js';

/** What happens during an apply, as it happens. */
export type Progress =
  | { type: 'started'; step: Step }
  /** Says what the step is held up by. */
  | { type: 'waiting'; step: Step; detail: string; secondsLeft?: number }
  | { type: 'done'; step: Step; seconds: number }
  | { type: 'failed'; step: Step; detail: string }
  | { type: 'notice'; detail: string };

export interface Failure {
  step: number;
  address: string;
  summary: string;
  /** AWS's error, or what a wait last saw. */
  error: string;
}

/** How a run of a plan's steps ended. Steps are given by id. */
export interface Outcome {
  done: number[];
  failed: Failure[];
  skipped: number[];
  /** Why the run started no more steps, if it was cut short. */
  stopped?: string;
  warnings: string[];
}

export const succeeded = ({ failed, skipped }: Outcome): boolean => failed.length === 0 && skipped.length === 0;

/** The failures whose change has been taken back whole. */
export function takenBack({ plan, outcome }: Pick<Applied, 'plan' | 'outcome'>): Failure[] {
  return outcome.failed.filter(({ step }) => {
    const undoing = plan.steps.filter(({ undoes }) => undoes === step);
    return undoing.length > 0 && undoing.every(({ id }) => outcome.done.includes(id));
  });
}

export interface Applied {
  plan: Plan;
  outcome: Outcome;
  endpoints: Endpoint[];
}
