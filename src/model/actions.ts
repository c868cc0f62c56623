import type { WRITES } from './iam/writes.js';
import type { CallInput, Service } from './sdk.js';

/** Every write that a plan can hold, such as `ec2:CreateVpc`. A call becomes one by getting a grant. */
export type Action = (typeof WRITES)[number]['calls'][number];

export type ActionOf<S extends Service> = Extract<Action, `${S}:${string}`>;

/** The SDK's own input type. */
export type ActionInput<A extends Action> = CallInput<A>;
