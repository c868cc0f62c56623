/** One trueup process, with its own faulty line to the sandbox. */

import { awsError } from '../../src/sandbox/index.js';
import { applyStack } from '../../src/workflows/apply.js';
import { makePlan } from '../../src/workflows/plan.js';
import { openSession } from '../../src/workflows/session.js';
import { lineTo } from '../support/direct-line.js';
import { checkAnyOrder } from './promises.js';

const STALL_MS = 100_000;
const MOST_FAULTS_IN_A_ROW = 2;
const FAULT_RATE = 0.15;

const timeout = () => Object.assign(new Error('The socket timed out.'), { name: 'TimeoutError' });

export class Run {
  /** What reached the sandbox, apart from the lock: `{call, input, error}`. */
  readonly writes = [];
  /** The reads that were answered while it planned. */
  readonly planningReads = [];
  manifests;
  plan;
  wasTakenBack = false;
  outcome;
  error;
  /** Resolves once the incident has struck, or the run has ended without it. */
  readonly struck;
  #strike;
  #hasStruck = false;
  #ending: (() => Error) | undefined;
  #stall: Promise<void> | undefined;
  #sent = 0;
  readonly #faultsInARow = new Map();

  /** `world` has the sandbox, `random`, `count`, and `around`, which wraps each write. */
  constructor(
    private readonly world,
    readonly weather = {},
    private readonly incident?,
  ) {
    this.struck = new Promise((resolve) => {
      this.#strike = resolve;
    });
  }

  get wasCutShort() {
    return this.#hasStruck && this.incident.type !== 'two applies';
  }

  /** Under the policy that `iam-policy` prints for these manifests and for those applied before. */
  session(manifests) {
    const { sandbox, role } = this.world;
    const policy = role.policyFor(manifests.desired);
    const sleep = async (ms, options) => {
      await sandbox.clock.sleep(ms, options);
      if (this.#stall) await this.#stall;
    };
    const attach = (service, client) => {
      const line = lineTo(sandbox, service, policy);
      client.send = async ({ constructor: { name }, input }) => {
        try {
          return await this.#send(service, name.replace(/Command$/, ''), input, line);
        } finally {
          if (this.#stall) await this.#stall;
        }
      };
    };
    return openSession(manifests, {
      emulator: { region: sandbox.region, clock: { now: sandbox.clock.now, sleep }, attach },
    });
  }

  async makePlan(manifests, options) {
    this.plan = (await makePlan(await this.session(manifests), options)).plan;
    return this;
  }

  async apply(manifests, options) {
    this.manifests = manifests;
    const review = (plan) => {
      this.plan = plan;
    };
    try {
      const session = await this.session(manifests);
      this.world.role.widen(manifests.desired);
      const planner = async () => checkAnyOrder(manifests, await makePlan(session, options), options);
      this.outcome = (await applyStack(session, { ...options, review, lockWaitSeconds: 7200 }, planner)).outcome;
    } catch (error) {
      this.error = error;
    }
    this.#strike();
    return this;
  }

  async #send(service, action, input, line) {
    const { world, weather } = this;
    const { sandbox, random } = world;
    const call = `${service}:${action}`;
    const isWrite = !/^(Describe|Get|List|Head)/.test(action) && !input.DryRun;
    const isLock = world.isLockCall(input);
    // Calls overtake each other, so an order that no edge enforces does not last.
    if (weather.latency && isWrite && !isLock) await sandbox.clock.sleep(random() ** 3 * 4000);

    const isChosen = isWrite && !isLock && this.#isChosen();
    if (isChosen && this.incident.type !== 'crash after a write') this.#suffer(service);
    if (this.#ending) throw this.#ending();
    const fault = this.#drawFault(call, input, isWrite);
    if (fault === 'throttling')
      throw awsError(service, service === 'ec2' ? 'RequestLimitExceeded' : 'Throttling', 'Slow down.');
    if (fault === 'server errors') throw awsError(service, 'InternalError', 'Try again.', 500);
    if (fault === 'timeouts') throw timeout();

    const { lagSeconds } = sandbox.options;
    const record = { call, input };
    if (isWrite && !isLock) this.writes.push(record);
    if (weather.flicker && !isWrite && random() < 0.5) sandbox.options.lagSeconds = 0;
    // The sandbox acts before it returns its promise.
    const reply = isWrite && !isLock ? world.around(this, call, () => line(action, input)) : line(action, input);
    sandbox.options.lagSeconds = lagSeconds;
    if (isChosen && !this.#hasStruck) this.#suffer(service);

    const output = await reply.catch((error) => {
      record.error = error.Code ?? error.name;
      throw error;
    });
    // A prefix list that AWS is still changing has no entries to trust, and has to be read again.
    const isFinal = !output.PrefixLists?.some(({ State }) => State.endsWith('-in-progress'));
    if (!isWrite && !isLock && !this.plan && isFinal) this.planningReads.push(`${call} ${JSON.stringify(input)}`);
    if (fault === 'lost replies') throw timeout();
    return output;
  }

  #isChosen() {
    if (!this.incident || this.#hasStruck || !this.plan) return false;
    return this.#sent++ === this.incident.at % this.plan.steps.filter((step) => step.call).length;
  }

  #suffer(service) {
    const { type } = this.incident;
    this.#hasStruck = true;
    this.world.count('fault', type);
    if (type.startsWith('crash')) this.#ending = () => new Error('The process is gone.');
    if (type === 'expired credentials')
      this.#ending = () => awsError(service, 'ExpiredToken', 'The token has expired.');
    if (type === 'stalled holder') this.#stall = this.world.sandbox.clock.sleep(STALL_MS);
    this.#strike();
  }

  #drawFault(call, input, isWrite) {
    const { random, count } = this.world;
    const kinds = ['throttling', 'server errors', 'timeouts', ...(isWrite ? ['lost replies'] : [])];
    const fault = kinds.find((kind) => this.weather[kind] && random() < FAULT_RATE * (kind === 'lost replies' ? 2 : 1));
    if (!fault && this.#faultsInARow.size === 0) return undefined;
    // Heartbeats differ in their value alone.
    const key = call + JSON.stringify(input.Resources ?? input);
    const inARow = this.#faultsInARow.get(key) ?? 0;
    if (!fault || inARow === MOST_FAULTS_IN_A_ROW) {
      this.#faultsInARow.delete(key);
      return undefined;
    }
    this.#faultsInARow.set(key, inARow + 1);
    count('fault', fault);
    return fault;
  }
}
