import * as assert from 'uvu/assert';
import { requireAllowed } from '../../src/model/hazards.js';
import { HAZARDS } from '../../src/model/plan.js';
import { TrueupError } from '../../src/model/problem.js';
import { succeeded } from '../../src/model/progress.js';
import { renderFailure } from '../../src/report/outcome-text.js';
import { renderPlanText } from '../../src/report/plan-text.js';
import { Sandbox } from '../../src/sandbox/index.js';
import { applyStack } from '../../src/workflows/apply.js';
import { unlock } from '../../src/workflows/locking.js';
import { makePlan } from '../../src/workflows/plan.js';
import { openSession } from '../../src/workflows/session.js';
import { readStatus } from '../../src/workflows/status.js';
import { directTo } from './direct-line.js';
import { Role } from './role.js';
import { firstService } from './stack.js';
import { TrafficWatch } from './traffic-watch.js';

const nameOf = ({ service, action }) => `${service}:${action}`;

/** Many tests start from the same stacks, and a copy costs far less than an apply. */
const built = new Map();

/** A sandbox, and trueup pointed at it. Every `apply` is held to the promises. */
export class Account {
  readonly #locks = new Set();

  constructor(
    readonly sandbox = new Sandbox(),
    readonly role = new Role(),
  ) {}

  /** An account, for this test alone, to which these stacks were applied in turn. Its log has their calls. */
  static async running(...stacks) {
    if (stacks.length === 0) return new Account();
    // A login's secret comes from the environment.
    const key = stacks.every((stack) => stack.key) && JSON.stringify([stacks.map((stack) => stack.key), process.env]);
    let original = built.get(key);
    if (!original) {
      original = await Account.running(...stacks.slice(0, -1));
      await original.apply(stacks.at(-1), { allow: HAZARDS });
      if (key) built.set(key, original);
    }
    const account = original.copy();
    account.sandbox.calls.push(...original.sandbox.calls);
    for (const lock of original.#locks) account.#locks.add(lock);
    return account;
  }

  copy() {
    return new Account(Sandbox.fromJSON(this.sandbox.toJSON()), this.role.copy());
  }

  /** With every permission, unless the sandbox has a policy. */
  session(stack) {
    return openSession(stack.load(), { emulator: directTo(this.sandbox) });
  }

  /** Under the policy that `iam-policy` prints, unless the sandbox has one of its own. */
  sessionInRole(stack) {
    const manifests = stack.load();
    const policy = this.sandbox.options.policy ?? this.role.policyFor(manifests.desired);
    return openSession(manifests, { emulator: directTo(this.sandbox, policy) });
  }

  async plan(stack, options = {}) {
    return (await makePlan(await this.sessionInRole(stack), options)).plan;
  }

  async status(stack) {
    return readStatus(await this.session(stack));
  }

  async idOf(stack, address) {
    return (await this.status(stack)).resources.find((resource) => resource.address === address)?.id;
  }

  /** The message with which the stack is refused. Nothing but the lock may be written first. */
  async refusal(stack, options = {}) {
    const start = this.sandbox.calls.length;
    const error = await this.attempt(stack, options).then(
      () => undefined,
      (thrown) => thrown,
    );
    assert.instance(error, TrueupError, `expected a refusal, got ${error?.stack ?? 'none'}`);
    assert.equal(this.writesSince(start).map(nameOf), []);
    return error.message;
  }

  isLockCall({ input }) {
    return (
      input.LaunchTemplateName?.startsWith('trueup-lock-') ||
      input.Tags?.[0]?.Key === 'trueup:heartbeat' ||
      this.#locks.has(input.LaunchTemplateId)
    );
  }

  writesSince(start) {
    return this.sandbox.calls.slice(start).filter((call) => call.write && !this.isLockCall(call));
  }

  /**
   * An apply that may fail, with retries off unless asked for, since a retry hides a missing edge. `cut` maps each
   * entrance that worked before, and at some point did not, to the cause. `lost` has those that no `downtime` excuses.
   */
  async attempt(stack, { allow = [], ...options } = {}) {
    const { sandbox } = this;
    const start = sandbox.calls.length;
    const traffic = new TrafficWatch(sandbox);
    const stopWatching = sandbox.intercept(async (call, proceed) => {
      if (call.input.Tags?.[0]?.Key === 'trueup:heartbeat') this.#locks.add(call.input.Resources[0]);
      if (!call.write || this.isLockCall(call)) return proceed();
      const reply = proceed();
      traffic.after(nameOf(call));
      return reply;
    });
    try {
      const review = (plan) => requireAllowed(plan, allow);
      const session = await this.sessionInRole(stack);
      this.role.widen(session.desired);
      const applied = await applyStack(session, { review, retries: false, ...options });
      traffic.lookAhead();
      const { lost } = traffic.verdict([applied.plan]);
      const writes = this.writesSince(start);
      return { ...applied, cut: traffic.cut, lost, writes, calls: writes.filter(({ error }) => !error).map(nameOf) };
    } finally {
      stopWatching();
      traffic.stop();
    }
  }

  /** Must succeed, make only the planned writes, keep wanted traffic flowing and leave an empty plan. */
  async apply(stack, options = {}) {
    const applied = await this.attempt(stack, options);
    const { plan, outcome, lost, writes } = applied;
    const shown = renderPlanText(plan, { steps: true });
    assert.ok(succeeded(outcome), `${shown}\n${renderFailure(applied)}`);
    // A read that only serves a check fails no step when it is denied.
    if (!this.sandbox.options.policy && this.sandbox.state.hooks.deniedActions.length === 0)
      assert.not.match(plan.warnings.join('\n'), /Could not check.*denied/, 'add it to src/model/iam/reads.ts');
    const planned = new Set(plan.steps.map(({ call }) => call));
    assert.equal(
      writes.map(nameOf).filter((call) => !planned.has(call)),
      [],
      'unplanned writes',
    );

    assert.equal(lost, [], `requests were lost\n${shown}`);
    if (!options.only) {
      const next = await this.plan(stack, { destroy: options.destroy });
      assert.is(next.steps.length, 0, `the next plan is not empty\n${renderPlanText(next, { steps: true })}`);
      if (!options.turn) this.role.narrow(stack.load().desired);
    }
    return applied;
  }

  destroy(stack, options = {}) {
    return this.apply(stack, { destroy: true, allow: HAZARDS, ...options });
  }

  /** The account as it would be had the process died right after each write of this apply, its lock then freed. */
  async crashesOf(stack, { mayFail = false, ...options } = {}) {
    const run = this.copy();
    const saved = [];
    run.sandbox.intercept(async (call, proceed) => {
      const reply = proceed();
      // The sandbox acts before it returns its promise, so no other call has run yet.
      if (call.write && !run.isLockCall(call)) saved.push(run.copy());
      return reply;
    });
    await (mayFail ? run.attempt(stack, options) : run.apply(stack, options));
    for (const account of saved) await unlock(await account.session(stack));
    return saved;
  }
}

/** Each change as `action address`, with its hazards. */
export const changesOf = ({ changes }) =>
  changes.map(({ action, address, hazards }) => [action, address, ...hazards].join(' '));

/** As `Account.running`, with an empty log of calls. */
export const running = async (...stacks) => (await Account.running(...stacks)).copy();

/** An account in which the first service runs, for this test alone. */
export const serving = () => running(firstService);

/** How many resources of each kind the account holds. */
export const counts = ({ sandbox }) =>
  Object.entries(sandbox.inventory()).map(([kind, all]) => `${kind} ${Object.keys(all).length}`);

export const locksIn = ({ sandbox }) => sandbox.call('ec2', 'DescribeLaunchTemplates', {}).LaunchTemplates;
