import type { Aws } from '../aws/aws.js';
import type { AwsError } from '../aws/errors.js';
import type { Call, Input, Output } from '../aws/services.js';
import type { Action } from '../model/actions.js';

/** What a create gives later steps: its id, and anything else by name. */
export type Outputs = { id?: string | undefined; [name: string]: string | undefined };

/** An error code, or a pattern for the whole message, which holds the code. */
type ErrorMatch = string | RegExp;

export const isAmong = (error: AwsError, matches: readonly ErrorMatch[] = []): boolean =>
  matches.some((match) => (typeof match === 'string' ? error.code === match : match.test(error.message)));

interface Passing {
  errors: ErrorMatch[];
  seconds: number;
}

/** What AWS's answers to one action mean. With no entry, an action is safe to resend and every error is final. */
export interface Policy<In = never, Out = never> {
  /** With a `doneOnResend` error and no `find`, it gets an empty reply. */
  outputs?(reply: Out, input: In, aws: Aws): Outputs | Promise<Outputs>;
  /** Errors that pass by themselves, and the seconds to give them. */
  notYet?: Passing | Passing[];
  /** For a delete: the id whose holders are named if it stays in use. */
  deletes?(input: In): string | undefined;
  /** Errors that say the goal is already reached. */
  done?: ErrorMatch[];
  /** Errors that say so only if an earlier attempt may have got through. */
  doneOnResend?: ErrorMatch[];
  /** Looks for the result of an earlier attempt, by this run or another. */
  find?(aws: Aws, input: In): Promise<Outputs | undefined>;
  /** Errors that send the executor to `find`. */
  exists?: ErrorMatch[];
  /** A resend would make a second one, so after a lost reply it is looked for first. */
  duplicates?: true;
  /**
   * A `lasting` token can be recomputed by a later run. It outlives its resource, so it is stepped on `spent` errors and
   * on replies that `isSpent`. Where AWS gives no sign of that, the token is for this run only.
   */
  token?: 'per run' | { spent: ErrorMatch[]; isSpent?(reply: Out, input: In): boolean };
  /** Other forms of the request, which are sent in turn if it is denied. `warning` goes with the one that passes. */
  ifDenied?(aws: Aws, input: In): Promise<{ input: In; warning?: string | undefined }[]>;
  /** What the user can do about an error that ends the step. */
  advice?: [error: ErrorMatch, fix: string][];
  /** Its permission is checked before a plan that both destroys and creates. */
  dryRun?: true;
}

/** For a call that removes tags. Once the owner tag is off, a policy that asks for it denies the same call. */
export const UNTAGGING = { doneOnResend: ['UnauthorizedOperation', 'AccessDenied'] };

export type Policies<A extends Action> = { [C in A & Call]?: Policy<Input<C>, Output<C>> };
