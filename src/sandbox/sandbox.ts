import { Clock, type VirtualClock } from './clock.js';
import { Cloud, type SandboxOptions } from './cloud.js';
import { copy, isRecord, without } from './data.js';
import { type ActionName, dispatch, type InputOf, type OutputOf } from './dispatch.js';
import { runHealthChecks } from './health-rounds.js';
import { Hooks } from './hooks.js';
import type { PolicyDocument } from './iam/policy.js';
import { addPublicImages, emptyState } from './initial-state.js';
import { type Inventory, inventoryOf } from './inventory.js';
import { isWrite, type Request, type Service } from './request.js';
import { FORMAT_VERSION, readSaved, type SavedSandbox } from './saved.js';
import type { SandboxState } from './state.js';
import { Throttle } from './throttle.js';
import { passTime } from './transitions.js';

export interface SandboxCall extends Request {
  /** False for reads and dry runs. */
  write: boolean;
  /** Virtual epoch milliseconds. */
  at: number;
  /** The code, or else the name, of the error that the client got. */
  error?: string;
}

/** Wraps a client's call. `proceed` makes the call; the client gets its reply unless the interceptor returns another. */
export type Interceptor = (call: SandboxCall, proceed: () => Promise<object>) => unknown;

/** Any client of the AWS SDK for JavaScript v3. */
export interface SdkClient {
  middlewareStack: { add(middleware: never, options: never): void };
}

/** A strict AWS account and region in this process, on a virtual clock. */
export class Sandbox {
  /** The clients' calls, oldest first. */
  readonly calls: SandboxCall[] = [];
  readonly clock: VirtualClock;
  readonly hooks: Hooks;
  readonly #cloud: Cloud;
  readonly #throttle = new Throttle();
  #interceptors: Interceptor[] = [];

  constructor(options: SandboxOptions = {}) {
    const cloud = new Cloud(emptyState(options.account, options.region), { ...options });
    addPublicImages(cloud);
    this.#cloud = cloud;
    this.hooks = new Hooks(cloud);
    this.clock = new Clock(
      () => cloud.now,
      (time) => passTime(cloud, time),
    );
  }

  static fromJSON(value: unknown): Sandbox {
    const { options, state } = readSaved(value);
    const sandbox = new Sandbox(options);
    Object.assign(sandbox.#cloud.state, state);
    return sandbox;
  }

  toJSON(): SavedSandbox {
    return copy({ formatVersion: FORMAT_VERSION, options: this.options, state: this.state });
  }

  /** Changes take effect at the next call, except for `account` and `region`. */
  get options(): SandboxOptions {
    return this.#cloud.options;
  }

  set options(options: SandboxOptions) {
    this.#cloud.options = options;
  }

  get account(): string {
    return this.#cloud.state.account;
  }

  get region(): string {
    return this.#cloud.state.region;
  }

  /** The live state, for reading. */
  get state(): SandboxState {
    runHealthChecks(this.#cloud);
    return this.#cloud.state;
  }

  /**
   * Makes the sandbox answer every call of this client, ahead of signing, retries and the network. A `policy` takes the
   * place of the option for this client.
   */
  attach(service: Service, client: SdkClient, policy?: PolicyDocument): void {
    const middleware =
      (_next: unknown, { commandName = '' }: { commandName?: string }) =>
      async ({ input = {} }: { input?: Request['input'] }) => {
        const action = commandName.replace(/Command$/, '');
        const reply = await this.#serve({ service, action, input: copy(input) }, policy);
        return { response: {}, output: { ...reply, $metadata: { httpStatusCode: 200, attempts: 1 } } };
      };
    client.middlewareStack.add(
      middleware as never,
      { step: 'initialize', priority: 'high', name: 'sandbox', override: true } as never,
    );
  }

  /** A call by hand: as strict as a client's, but with no lag, forced paging, throttling, denial or log. */
  call<S extends Service, A extends ActionName<S>>(service: S, action: A, input: InputOf<S, A>): OutputOf<S, A> {
    return dispatch(this.#cloud, { service, action, input: input as Request['input'] }, 'hand') as OutputOf<S, A>;
  }

  /** The first interceptor added is the outermost. Gives a function that removes this one. */
  intercept(interceptor: Interceptor): () => void {
    this.#interceptors = [...this.#interceptors, interceptor];
    return () => {
      this.#interceptors = without(this.#interceptors, interceptor);
    };
  }

  advance(seconds: number): void {
    if (!Number.isFinite(seconds) || seconds < 0)
      throw new RangeError(`Cannot advance the sandbox by ${seconds} seconds.`);
    passTime(this.#cloud, this.#cloud.now + Math.round(seconds * 1000));
    (this.clock as Clock).wake();
  }

  /** Equal before an apply and after its destroy, unless something leaked. */
  inventory(): Inventory {
    return inventoryOf(this.state);
  }

  async #serve(request: Request, policy?: PolicyDocument): Promise<object> {
    const call: SandboxCall = { ...request, write: isWrite(request), at: this.#cloud.now };
    this.calls.push(call);
    try {
      return await this.#pass(call, this.#interceptors, policy);
    } catch (error) {
      call.error = String(isRecord(error) ? (error.Code ?? error.name) : error);
      throw error;
    }
  }

  async #pass(call: SandboxCall, [interceptor, ...inner]: Interceptor[], policy?: PolicyDocument): Promise<object> {
    if (!interceptor) {
      if (this.options.throttle) this.#throttle.admit(call.service, call.action, call.input, this.#cloud.now);
      return dispatch(this.#cloud, call, 'client', policy);
    }
    let reply: Promise<object> | undefined;
    const returned = await interceptor(call, () => {
      reply = this.#pass(call, inner, policy);
      return reply;
    });
    if (isRecord(returned)) return returned;
    if (!reply)
      throw new Error(`An interceptor neither proceeded with ${call.service}:${call.action} nor answered it.`);
    return reply;
  }
}
