import type { Cloud } from './cloud.js';
import { isAmong } from './data.js';
import { refuse, unsupported } from './errors.js';

/** The SDK lets a required field be undefined; by the time a handler runs it is not. */
export type Given<Input> = { [Field in keyof Input]: Exclude<Input[Field], undefined> };

/** A trailing `!` marks a required parameter. Any string passes until the compiler has inferred `Input`. */
type Parameter<Input> = unknown extends Input ? string : (keyof Input & string) | `${keyof Input & string}!`;

export interface Action<Input = never, Output = unknown> {
  accepted: string[];
  required: string[];
  run(cloud: Cloud, input: Given<Input>): Output;
}

type InputOf<Method> = Method extends (input: infer Input, ...rest: never[]) => void ? Input : never;

/** Some calls of an SDK client. In a table that satisfies this, each handler's input is typed by the name of its call. */
export type Actions<Client> = { [Name in keyof Client & string as Capitalize<Name>]?: Action<InputOf<Client[Name]>> };

/**
 * Declares a call with the parameters that it implements, so that any other fails instead of being ignored. A handler
 * that returns nothing gives an empty reply.
 */
export function action<Input, Output>(
  parameters: NoInfer<readonly Parameter<Input>[]>,
  run: (cloud: Cloud, input: Given<Input>) => Output,
): Action<Input, Output> {
  return {
    accepted: parameters.map((name) => name.replace('!', '')),
    required: parameters.filter((name) => name.endsWith('!')).map((name) => name.slice(0, -1)),
    run,
  };
}

export function acceptOnly<Value extends object>(
  value: Value | undefined,
  fields: readonly (keyof Value & string)[],
  where: string,
): void {
  for (const [field, given] of Object.entries(value ?? {})) {
    if (given !== undefined && !isAmong(fields, field)) unsupported(`${field} in ${where}`);
  }
}

export const MISSING_PARAMETER = 'MissingParameter';

export function need<Value>(value: Value | undefined, name: string): Value {
  return value ?? refuse(MISSING_PARAMETER, `The request must contain the parameter ${name}`);
}
