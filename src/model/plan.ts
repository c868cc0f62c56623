import type { Action, ActionInput } from './actions.js';
import type { Problem } from './problem.js';
import type { Wait, Waits } from './waits.js';

export const PLAN_FORMAT_VERSION = 1;

export const HAZARDS = ['data-loss', 'downtime', 'address-change', 'exposure'] as const;

export type Hazard = (typeof HAZARDS)[number];

export type ChangeAction = 'create' | 'update' | 'replace' | 'delete' | 'adopt' | 'release';

/** A value as people read it: addresses stand in for ids, and a set is a list of lines. */
export type Shown = string | number | boolean | string[];

export interface FieldChange {
  /** Dotted where it is nested: `healthCheck.path`. */
  name: string;
  before?: Shown;
  after?: Shown;
  forcesReplacement?: true;
  /** A list whose order matters. */
  ordered?: true;
}

export interface Change {
  address: string;
  action: ChangeAction;
  fields: FieldChange[];
  hazards: Hazard[];
  /** Why it has each of its hazards. */
  reasons: Partial<Record<Hazard, string>>;
}

/** Who can open a connection to whom. */
export interface AccessPath {
  from: string;
  to: string;
  /** A name, a number, `all`, or `other` for those that have no line of their own. */
  protocol: string;
  /** `all`, or a list such as `80,8000-8100`. For ICMP it lists types. */
  ports: string;
  /** A network load balancer that passes its clients' addresses on. */
  through?: string;
  /** The path leaves what trueup can see, as through a transit gateway. */
  unknown?: true;
}

export interface AccessChanges {
  gained: AccessPath[];
  lost: (AccessPath & { cause: string })[];
}

interface StepBase {
  id: number;
  address: string;
  summary: string;
  /** The steps that must succeed first. Each has a lower id. */
  after: number[];
  /** The placeholder that a call's reply fills, or what a wait finds. */
  produces?: string;
  /** The step runs only if that one fails, to take back what it was watching. Such steps come last. */
  undoes?: number;
}

export interface CallStep<A extends Action = Action> extends StepBase {
  call: A;
  input: ActionInput<A>;
}

export interface WaitStep<W extends Wait = Wait> extends StepBase {
  wait: W;
  input: Waits[W];
  /** Nothing depends on the outcome, so running out of time is only a warning. */
  advisory?: true;
}

export type Step = CallStep | WaitStep;

export interface Plan {
  formatVersion: typeof PLAN_FORMAT_VERSION;
  stack: string;
  account: string;
  region: string;
  /** Of the stack, account, region and steps. */
  digest: string;
  changes: Change[];
  steps: Step[];
  /** Absent where the network could not be read, as a warning then says, and in plans of the first release. */
  access?: AccessChanges;
  /** The rules of `Access` documents that the live network breaks and this plan mends. Each is a warning too. */
  mends?: Problem[];
  /** Under `--since` or `--only`: how many of the declared resources were not read. Absent where all were. */
  unchecked?: number;
  warnings: string[];
  /** The first of the warnings, if it puts the whole plan in doubt. */
  caution?: string;
}

/** Those that run when all goes well. */
export const forwardSteps = ({ steps }: Plan): Step[] => steps.filter(({ undoes }) => !undoes);

export const isWaitFor = <W extends Wait>(step: Step, wait: W): step is Step & WaitStep<W> =>
  'wait' in step && step.wait === wait;

export const isSettling = (step: Step): step is WaitStep<'settled'> => isWaitFor(step, 'settled');

/** Seconds of settling along the plan's longest chain of steps. `each` replaces the length of every such wait. */
export function settlingTimeOf(plan: Plan, each?: number): number {
  const totals = new Map<number, number>();
  for (const step of forwardSteps(plan)) {
    const before = step.after.reduce((most, id) => Math.max(most, totals.get(id) ?? 0), 0);
    totals.set(step.id, before + (isSettling(step) ? (each ?? step.input.seconds) : 0));
  }
  return [...totals.values()].reduce((most, total) => Math.max(most, total), 0);
}

/** User data and client secrets, by placeholder. They travel beside a plan and never in it. */
export type Secrets = ReadonlyMap<string, string>;
