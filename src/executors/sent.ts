import type { Reply } from '../aws/replies.js';
import type { Action, ActionInput } from '../model/actions.js';

type Filled<Input> = { [Key in keyof Input]: Exclude<Input[Key], undefined> };

/** A call's input as a plan holds it: with ids typed, and with a value for each key that the SDK requires. */
export type Sent<A extends Action> = Reply<Filled<ActionInput<A>>>;

export const isCallTo = <A extends Action>(
  one: { call: Action; input: object },
  call: A,
): one is { call: A; input: Sent<A> } => one.call === call;
