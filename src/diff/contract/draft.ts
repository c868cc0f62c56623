import type { Id } from '../../model/id.js';
import type { Network } from '../../model/network.js';
import type { CallStep, Hazard, WaitStep } from '../../model/plan.js';
import type { Slot, State } from './keys.js';

/**
 * Make before break: among resources that carry the same traffic, each stage follows the earlier ones.
 * Ports open, things join, health is verified, traffic switches, things leave, ports close.
 */
export const STAGES = ['open', 'join', 'verify', 'switch', 'leave', 'close'] as const;

type Stage = (typeof STAGES)[number];

/** Why something is so, in words for the user. False or undefined where it is not so. */
export type Reason = string | false | undefined;

/** The relations that are lists, and that `relate` can add to. */
interface Lists {
  /** Steps that must come first. */
  after?: readonly (Draft | undefined)[] | undefined;
  /** What others may only use once this step is done. */
  readies?: readonly (Id | State)[] | undefined;
  /** What must be ready first, beyond the ids in the step's input. */
  uses?: readonly (Id | State)[] | undefined;
  /** What the step's resource lets go of. */
  releases?: readonly Id[] | undefined;
  /** What nothing may hold any more when the step runs. */
  deletes?: readonly Id[] | undefined;
  /** What one resource has at a time, so that whoever has it now must first let go. */
  takes?: readonly Id[] | undefined;
  /** A deleted resource frees its own id, which stands for its name and its place. */
  frees?: readonly (Id | Slot)[] | undefined;
  /** What must be freed first. */
  occupies?: readonly (Id | Slot)[] | undefined;
  /** States that should come first. If one cannot, the step goes ahead with the hazard of downtime. */
  gatedBy?: readonly State[] | undefined;
  /** Other resources whose traffic the step affects. */
  touches?: readonly Id[] | undefined;
  /** What the step stops watching. Where it can, it comes after traffic has left these, and before any of them goes. */
  unwatches?: readonly Id[] | undefined;
  /** Extras that go with this step, each as a noun: "the flow log fl-1". */
  drops?: readonly string[] | undefined;
  /** Extras that the step gives to a successor. */
  carries?: readonly string[] | undefined;
}

/** What a step says about itself. The order of a plan is derived from this alone. */
export interface Relations extends Lists {
  /** The placeholder that the step's reply fills. */
  produces?: Id;
  /** The holder that lets go, where that is not the step's own resource. */
  onBehalfOf?: Id | undefined;
  /** What to tell the user if a slot that the step occupies cannot be freed first. */
  ifStuck?: { at: string; cause: string; fix: string } | undefined;
  /** For a step that `deletes` only a part of its resource: what to call that if something keeps it, and its field. */
  ifHeld?: { at: string; noun: string } | undefined;
  stage?: Stage | undefined;
  /** For a wait that can never end. The steps that it gates go ahead, with this as their hazard of downtime. */
  cannotSucceed?: Reason;
  /** Seconds for which a load balancer's nodes may go on as if this step had not happened. */
  lags?: number | undefined;
  /**
   * Marks a step that takes away what the nodes may still use, so that it starts only once the lag of every step before
   * it has passed. The seconds are the least that it waits, for what an earlier run may have done a moment ago.
   */
  settles?: number | undefined;
  /** For a step that changes security group rules: makes the same change in a picture. The group is the first that it `touches`. */
  redraws?(network: Network): void;
  hazards?: { [H in Hazard]?: Reason };
  /** For a wait that watches a change: the steps that take it back, one after another, if the wait fails. */
  undo?: readonly Draft[] | undefined;
  /** Keeps a wait that no call depends on. With `advisory`, running out of time is then only a warning. */
  keep?: 'required' | 'advisory' | undefined;
}

/** A step before it is linked. */
export interface Draft extends Relations {
  address: string;
  /** The resource that the step was drafted for. */
  subject: Id;
  summary: string;
  work: Pick<CallStep, 'call' | 'input'> | Pick<WaitStep, 'wait' | 'input'>;
}

export const isCall = (draft: Draft): boolean => 'call' in draft.work;

/** Whether the step is its resource's own work, and not a wait on behalf of others. */
export const isWork = (draft: Draft): boolean => isCall(draft) || draft.keep === 'required';

/** Relations for the wait that completes a call. If an earlier run made the call, the wait stays only where needed. */
export const completing = (call: Draft | undefined): Relations => ({ after: [call], keep: call && 'required' });

/** Adds to a draft's relations. */
export function relate(draft: Draft, more: Lists): Draft {
  const lists = Object.entries(more).map(([name, added = []]) => [
    name,
    [...(Reflect.get(draft, name) ?? []), ...added],
  ]);
  return Object.assign(draft, Object.fromEntries(lists));
}

/** Gives a draft a hazard, unless it has a reason for that one already. */
export function addHazard(draft: Draft, hazard: Hazard, reason: Reason): void {
  if (reason && !draft.hazards?.[hazard]) draft.hazards = { ...draft.hazards, [hazard]: reason };
}
