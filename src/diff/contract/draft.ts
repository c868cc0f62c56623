import type { CallStep, Hazard, WaitStep } from '../../model/plan.js';

/**
 * Make before break: among resources that carry the same traffic, each stage follows the earlier ones.
 * Ports open, things join, health is verified, traffic switches, things leave, ports close.
 */
export const STAGES = ['open', 'join', 'verify', 'switch', 'leave', 'close'] as const;

type Stage = (typeof STAGES)[number];

/** What a step says about itself. The linker derives the order from this alone. */
export interface Relations {
  /** The placeholder that its reply fills. */
  produces?: string;
  /** Ids or states that others may only use once this step is done. */
  readies?: string[];
  /** Beyond the ids in its input. */
  uses?: string[];
  /** Ids that its resource lets go of. */
  releases?: string[];
  /** Ids that nothing may hold any more. */
  deletes?: string[];
  /** Ids that one resource has at a time, and that whoever has them now must first let go of. */
  takes?: string[];
  /** The id of the holder that lets go, where that is not the step's own resource. */
  onBehalfOf?: string;
  /** Exclusive slots. A deleted resource frees its own id. */
  frees?: string[];
  occupies?: string[];
  /** What to tell the user if the slot that it occupies cannot be freed first. */
  ifStuck?: { at: string; cause: string; fix: string } | undefined;
  after?: (Draft | undefined)[];
  stage?: Stage | undefined;
  /** States that should come first. If one cannot, the step goes ahead with the hazard of downtime. */
  gatedBy?: string[];
  /** For a wait that can never end: why. The steps that it gates go ahead, with this as their hazard of downtime. */
  cannotSucceed?: string | false;
  /** Seconds for which a load balancer's nodes may go on as if this step had not happened. */
  lags?: number | undefined;
  /**
   * Marks a step that takes away what the nodes may still use, so that it starts only once the lag of every step before
   * it has passed. The seconds are the least that it waits, for what an earlier run may have done a moment ago.
   */
  settles?: number | undefined;
  /** Ids beside its own resource whose traffic it affects. */
  touches?: string[];
  /** Settings that no manifest describes and that go with this step, each as a noun: "the flow log fl-1". */
  drops?: string[] | undefined;
  /** Such settings that it gives to a successor. */
  carries?: string[];
  /** Each with its reason. A hazard with no reason does not apply. */
  hazards?: { [H in Hazard]?: string | false | undefined };
  /** Keeps a wait that no call depends on. With `advisory`, running out of time is then only a warning. */
  keep?: 'required' | 'advisory' | undefined;
}

/** A step before it is linked. */
export interface Draft extends Relations {
  address: string;
  /** The id or placeholder of the resource that it was drafted for. */
  subject: string;
  summary: string;
  work: Pick<CallStep, 'call' | 'input'> | Pick<WaitStep, 'wait' | 'input'>;
}

export const isCall = (draft: Draft): boolean => 'call' in draft.work;
