import pLimit, { type LimitFunction } from 'p-limit';
import { without } from '../model/collections.js';
import { asId, type Id } from '../model/id.js';
import type { Service } from '../model/sdk.js';
import { backoffMs, type Clock, systemClock } from './clock.js';
import { AwsError } from './errors.js';
import { isRead, Pacer } from './pacing.js';
import { type Having, having, type KeyOf } from './replies.js';
import {
  type Call,
  type Exports,
  type Input,
  type Listing,
  OPTIONAL_SERVICES,
  type Output,
  type SdkClient,
  SERVICES,
  serviceOf,
} from './services.js';

/** An AWS that answers inside this process. */
interface Emulator {
  region: string;
  clock: Clock;
  attach(service: Service, client: SdkClient): void;
}

export interface AwsOptions {
  region?: string | undefined;
  profile?: string | undefined;
  emulator?: Emulator | undefined;
  /** Hears of every request, each retry included. */
  onRequest?: ((call: string, error?: AwsError) => void) | undefined;
}

export interface SendOptions {
  /** Runs just before each request leaves, and throws to hold it back. */
  beforeSend?: (() => void) | undefined;
  /** Ends the waiting between requests. A request under way is left to finish. */
  signal?: AbortSignal | undefined;
  /** Skips the queue, for a call that must not wait behind a thousand others. */
  isUrgent?: boolean | undefined;
}

interface Command {
  input: unknown;
}

interface Connection {
  exports: Record<string, unknown>;
  client: { send(command: Command, options: { abortSignal: AbortSignal | undefined }): Promise<unknown> };
  limit: LimitFunction;
}

const MOST_REQUESTS_AT_ONCE = 49;
/** The spare sockets are for urgent calls, of which several may have stalled. */
const AGENT = { maxSockets: MOST_REQUESTS_AT_ONCE + 10 };
const SILENCE_MS = 20_000;
const REQUEST_MS = 60_000;
const MOST_THROTTLED_ATTEMPTS = 30;
const MOST_READ_ATTEMPTS = 6;

/**
 * The one way to AWS. It resends what is safe to resend: any throttled call, and reads. The SDK's own retries are off,
 * since they would also repeat a create whose reply was lost.
 */
export class Aws {
  readonly clock: Clock;
  #pacer: Pacer;
  #connections = new Map<Service, Promise<Connection>>();
  #replies: Map<string, Promise<unknown>> | undefined;
  #identity: Promise<{ account: string; partition: string }> | undefined;

  private constructor(
    readonly region: string,
    private readonly options: AwsOptions,
  ) {
    this.clock = options.emulator?.clock ?? systemClock;
    this.#pacer = new Pacer(this.clock);
  }

  /** With no region given, takes the SDK's. Undefined if the SDK has none either. */
  static async connect(options: AwsOptions): Promise<Aws | undefined> {
    // The clients are pinned to releases that support this Node, so the notice is not for trueup's users.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
    const region = options.region ?? options.emulator?.region ?? (await configuredRegion(options.profile));
    if (!region) return undefined;
    const aws = new Aws(region, options);
    // Virtual time would run on while a module loads, so a client loads later only where the clock can pause.
    const later: string[] = aws.clock.pauseDuring ? OPTIONAL_SERVICES : [];
    const early = options.emulator ? without(Object.keys(SERVICES), later) : [];
    await Promise.all(early.map((service) => aws.#connectionFor(service)));
    return aws;
  }

  /** A copy for taking one snapshot, in which a read that is repeated gets its first reply again. */
  remembering(): Aws {
    const aws = new Aws(this.region, this.options);
    aws.#pacer = this.#pacer;
    aws.#connections = this.#connections;
    aws.#replies = new Map();
    aws.identity = () => this.identity();
    return aws;
  }

  identity(): Promise<{ account: string; partition: string }> {
    this.#identity ??= this.call('sts:GetCallerIdentity', {}).then((reply) => ({
      account: having(reply, 'Account').Account,
      partition: reply.Arn?.split(':')[1] ?? 'aws',
    }));
    return this.#identity;
  }

  async arn(service: string, resource: string): Promise<Id> {
    const { account, partition } = await this.identity();
    return asId(`arn:${partition}:${service}:${this.region}:${account}:${resource}`);
  }

  async call<C extends Call>(call: C, input: Input<C>, options?: SendOptions): Promise<Output<C>> {
    const connection = await this.#connectionFor(call);
    const SdkCommand = connection.exports[`${call.split(':')[1]}Command`] as new (input: unknown) => Command;
    return (await this.#send(connection, call, new SdkCommand(input), options)) as Output<C>;
  }

  /** Every item of every page, each checked for the keys that AWS always sends. */
  async list<L extends Listing, T, Key extends KeyOf<T> = never>(
    listing: L,
    input: Input<L>,
    itemsOf: (page: Output<L>) => T[] | undefined,
    keys: Key[] = [],
  ): Promise<Having<T, NoInfer<Key>>[]> {
    const connection = await this.#connectionFor(listing);
    const paginate = connection.exports[`paginate${listing.split(':')[1]}`] as (
      config: { client: unknown },
      input: unknown,
    ) => AsyncIterable<Output<L>>;
    // The paginator gets the real client with this class's `send`, so that each page is paced and retried.
    const send = (command: Command) => this.#send(connection, listing, command);
    const client = Object.create(connection.client, { send: { value: send } });
    const pages: T[][] = [];
    for await (const page of paginate({ client }, { ...input })) pages.push(itemsOf(page) ?? []);
    return pages.flat().map((item) => having(item, ...keys));
  }

  /** For a read that is named only at run time: each of its pages, or its one reply. */
  async replies(read: string, input: object): Promise<unknown[]> {
    const { exports } = await this.#connectionFor(read);
    if (`paginate${read.split(':')[1]}` in exports) return this.list(read as Listing, input, (page) => [page]);
    return [await this.call(read as Call, input)];
  }

  #send(connection: Connection, call: string, command: Command, options?: SendOptions): Promise<unknown> {
    if (!this.#replies) return this.#attempt(connection, call, command, options);
    const key = call + JSON.stringify(command.input);
    const reply = this.#replies.get(key) ?? this.#attempt(connection, call, command, options);
    this.#replies.set(key, reply);
    return reply;
  }

  async #attempt({ client, limit }: Connection, call: string, command: Command, options: SendOptions = {}) {
    const { beforeSend, signal, isUrgent } = options;
    const request = () => {
      beforeSend?.();
      // An emulator cannot stall, and a timer for each of its calls would outlive the whole run.
      const abortSignal = this.options.emulator ? undefined : AbortSignal.timeout(REQUEST_MS);
      return client.send(command, { abortSignal }).catch((cause) => {
        throw new AwsError(call, cause);
      });
    };
    for (let attempt = 1; ; attempt++) {
      try {
        const reply = await (isUrgent ? request() : this.#paced(call, limit, request, signal));
        this.options.onRequest?.(call);
        return reply;
      } catch (error) {
        if (!(error instanceof AwsError)) throw error;
        this.options.onRequest?.(call, error);
        if (error.isThrottled) this.#pacer.slowDown(call);
        const readAttempts = error.isUncertain && isRead(call) ? MOST_READ_ATTEMPTS : 1;
        if (attempt >= (error.isThrottled ? MOST_THROTTLED_ATTEMPTS : readAttempts)) throw error;
        await this.clock.sleep(backoffMs(attempt - 1, isUrgent ? 1000 : 10_000), { signal });
      }
    }
  }

  /** A call that was queued before AWS began to throttle goes back to the pacer, or it would be throttled too. */
  async #paced(call: string, limit: LimitFunction, request: () => Promise<unknown>, signal?: AbortSignal) {
    for (;;) {
      const isPaced = this.#pacer.isSlowed(call);
      await this.#pacer.awaitTurn(call, signal);
      const reply = await limit(() => (isPaced || !this.#pacer.isSlowed(call) ? request() : undefined));
      if (reply) return reply;
    }
  }

  #connectionFor(call: string): Promise<Connection> {
    const service = serviceOf(call);
    const connection = this.#connections.get(service) ?? this.#open(service);
    this.#connections.set(service, connection);
    return connection;
  }

  async #open(service: Service): Promise<Connection> {
    const { profile, emulator } = this.options;
    const loading: Promise<Exports[Service]> = SERVICES[service]();
    const exports = await (this.clock.pauseDuring?.(loading) ?? loading);
    const client = new exports.Client({
      region: this.region,
      profile,
      maxAttempts: 1,
      requestHandler: { connectionTimeout: SILENCE_MS, socketTimeout: SILENCE_MS, httpAgent: AGENT, httpsAgent: AGENT },
      ...(service === 's3' && { followRegionRedirects: true }),
      ...(emulator && { credentials: { accessKeyId: 'sandbox', secretAccessKey: 'sandbox' } }),
    });
    emulator?.attach(service, client);
    return { exports, client: client as Connection['client'], limit: pLimit(MOST_REQUESTS_AT_ONCE) };
  }
}

async function configuredRegion(profile: string | undefined): Promise<string | undefined> {
  const { Client } = await SERVICES.sts();
  return new Client({ profile }).config.region().catch(() => undefined);
}
