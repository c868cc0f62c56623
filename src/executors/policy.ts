/** What the executor has to know of an action: whether it may be sent again, and what AWS's answers to it mean. */

import type { Aws } from '../aws/aws.js';
import type { AwsError } from '../aws/errors.js';
import type { Reply } from '../aws/replies.js';
import type { Output } from '../aws/services.js';
import type { Action, ActionInput } from '../model/actions.js';
import type { Id } from '../model/id.js';

type Filled<Input> = { [Key in keyof Input]: Exclude<Input[Key], undefined> };

/** A call's input as a plan holds it: with ids typed, and with a value for each key that the SDK requires. */
export type Sent<A extends Action> = Reply<Filled<ActionInput<A>>>;

export const isCallTo = <A extends Action>(
  one: { call: Action; input: object },
  call: A,
): one is { call: A; input: Sent<A> } => one.call === call;

/** What a create gives later steps: its id, and anything else by name. */
export type Outputs = { id?: Id | undefined; [name: string]: string | undefined };

/** An error code, or a pattern for the whole message, which holds the code. */
type ErrorMatch = string | RegExp;

export const isAmong = (error: AwsError, matches: readonly ErrorMatch[] = []): boolean =>
  matches.some((match) => (typeof match === 'string' ? error.code === match : match.test(error.message)));

/** Looks for the result of an earlier attempt. */
export type Find<In> = (aws: Aws, input: In) => Promise<Outputs | undefined>;

/** A token that a later run can work out again. It outlives its resource, so once it is spent the next one is tried. */
interface LastingToken<In, Out> {
  spent: ErrorMatch[];
  isSpent?(reply: Out, input: In, aws: Aws): boolean | Promise<boolean>;
}

/** EC2's answer to a client token that it has seen with another request. */
export const TOKEN_MISMATCH = 'IdempotentParameterMismatch';

/** For a service that takes its token otherwise than EC2 does. */
export interface TokenForm {
  parameter: string;
  length: number;
}

/** The ways in which a call whose reply was lost gets its result, and takes effect only once. */
type Recovery<In, Out> =
  /** AWS answers a second call with what the first one made. */
  | { resend: 'same reply' }
  /** AWS refuses a second call with one of `refusals`. After a lost reply, that leads to `find`. */
  | { resend: 'refused'; refusals: ErrorMatch[]; find: Find<In> }
  /** AWS refuses a second call with one of `exists`. That leads to `find` even if another run made the first. */
  | { resend: 'conflicts'; exists: ErrorMatch[]; find: Find<In> }
  /** A second call would make a second resource, so `find` comes first. */
  | { resend: 'after a search'; find: Find<In> }
  /** AWS knows a second call by its client token. That is `per run` where AWS gives no sign of a spent one. */
  | {
      resend: 'with a token';
      token: 'per run' | LastingToken<In, Out>;
      tokenAs?: TokenForm;
      exists?: ErrorMatch[];
      find?: Find<In>;
    };

/** Two more ways, which give no result and so will not do for a create. */
type Repetition =
  /** A second call changes nothing more. */
  | { resend: 'safe' }
  /** AWS refuses a second call with one of `refusals`. After a lost reply, that means that the first got through. */
  | { resend: 'refused'; refusals: ErrorMatch[]; find?: undefined };

export interface PassingErrors {
  errors: ErrorMatch[];
  seconds: number;
  /** No order of steps avoids them, so they are waited out even where retries are off. */
  isInevitable?: true;
}

/** An error that none of these names is final. */
interface Handling<In, Out> {
  /** Runs just before each attempt, and throws to hold it back. For a call that AWS cannot make conditional. */
  before?(aws: Aws, input: In): Promise<void>;
  /** The parameters that the SDK takes as dates. A plan is JSON, and holds them as text. */
  dates?: string[];
  outputs?(reply: Out, input: In, aws: Aws): Outputs | Promise<Outputs>;
  /** Errors that pass by themselves, and the seconds to give them. */
  notYet?: PassingErrors | PassingErrors[];
  /** For a delete: the id whose holders are named if it stays in use. */
  deletes?(input: In): Id | undefined;
  /** Errors that say the goal is already reached. */
  done?: ErrorMatch[];
  /** For a while, "not found" does not count as `done` for what this run has made, since AWS may not know it yet. */
  isDeletion?: true;
  /** Other forms of the request, tried one by one if it is denied. `warning` goes with the form that passes. */
  ifDenied?(aws: Aws, input: In): Promise<{ input: In; warning?: string | undefined }[]>;
  /** For a place that someone else took after the plan was made: the request to send `instead`, if there is one as good. */
  ifTaken?: { errors: ErrorMatch[]; instead(aws: Aws, planned: In, tried: In): Promise<In | undefined> };
  /** What the user can do about an error that ends the step. */
  advice?: [error: ErrorMatch, fix: string][];
  /** The permission is checked before a plan that both destroys and creates. */
  dryRun?: true;
}

export type Policy<In = object, Out = object> = Handling<In, Out> & (Recovery<In, Out> | Repetition);

type CreatePolicy<In, Out> = Handling<In, Out> & Required<Pick<Handling<In, Out>, 'outputs'>> & Recovery<In, Out>;

/** The actions that make something with an id. They are told by their verb, so a new one counts unless it is excepted. */
export type Create = Exclude<
  Extract<
    Action,
    | `${string}:${'Create' | 'Run' | 'Allocate' | 'Copy' | 'Import' | 'Request'}${string}`
    | 'autoscaling:StartInstanceRefresh'
  >,
  | `${string}Tags`
  | 'ec2:CreateRoute'
  | 'ec2:CreateNetworkAclEntry'
  | 'elb:CreateLoadBalancerListeners'
  | 'elb:CreateLoadBalancerPolicy'
>;

export type PolicyOf<A extends Action> = A extends Create
  ? CreatePolicy<Sent<A>, Output<A>>
  : Policy<Sent<A>, Output<A>>;

export type Policies<Actions extends Action = Action> = { [A in Actions]: PolicyOf<A> };

/** For a call that sets a value or a state, or removes what AWS does not mind being absent. */
export const SAFE = { resend: 'safe' } as const;

/** For a removal that fails with these errors once there is nothing to remove. */
export const doneOn = (...done: ErrorMatch[]) => ({ ...SAFE, done });

/** Like `doneOn`, for a call that deletes something rather than detaching or ending it. */
export const deletedOn = (...done: ErrorMatch[]) => ({ ...doneOn(...done), isDeletion: true as const });

export const refusedOnResend = (...refusals: ErrorMatch[]) => ({ resend: 'refused' as const, refusals });

export const inUse = (seconds: number): PassingErrors => ({
  errors: ['DependencyViolation', 'InvalidGroup.InUse'],
  seconds,
});

/** For a call that removes tags. Once the owner tag is off, an IAM policy that asks for it denies the same call. */
export const UNTAGGING = refusedOnResend('UnauthorizedOperation', 'AccessDenied', 'AccessDeniedException');

/** EC2 and Auto Scaling hear late of a new instance profile, and no read tells when they have. */
export const NEW_PROFILE: PassingErrors = {
  errors: [/Invalid IAM ?Instance ?Profile|has no associated IAM Roles/i],
  seconds: 120,
  isInevitable: true,
};
