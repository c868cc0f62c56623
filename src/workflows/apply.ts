import type { DiffOptions } from '../diff/index.js';
import { execute } from '../executors/execute.js';
import { isAnyUnlisted } from '../executors/unlisted.js';
import type { Kind } from '../model/address.js';
import { sortBy } from '../model/collections.js';
import { stringsIn } from '../model/json.js';
import { placeholder } from '../model/placeholder.js';
import type { Plan } from '../model/plan.js';
import { TrueupError } from '../model/problem.js';
import { type Applied, succeeded } from '../model/progress.js';
import { answerIn } from '../model/snapshot.js';
import type { Endpoint } from '../model/status.js';
import { Survey } from '../readers/survey.js';
import { type LockingOptions, underLock } from './locking.js';
import { makePlan, type Planned } from './plan.js';
import type { Session } from './session.js';
import { endpointsIn } from './status.js';

const LAG_MS = 120_000;
const LAG_POLL_MS = 3000;

export interface ApplyOptions extends DiffOptions, LockingOptions {
  /** Sees the plan, which was made under the lock, and throws to refuse it. */
  review(plan: Plan): void | Promise<void>;
  /** Refuse a plan with any other digest. */
  expect?: string | undefined;
  timeoutSeconds?: number | undefined;
  settleSeconds?: number | undefined;
  retries?: boolean | undefined;
}

const BALANCERS: Kind[] = ['LoadBalancer', 'ClassicLoadBalancer'];

const kindAt = (address: string) => address.split('/')[0] as Kind;

/**
 * The next run finds resources by their tags alone, so the lock is kept until reads show the new ones. Only the kinds
 * that gained something are read again, and those whose endpoints may have changed.
 */
async function readBack(
  { aws, desired }: Session,
  { plan, snapshot }: Planned,
  { created, made }: Awaited<ReturnType<typeof execute>>,
  signal: AbortSignal,
): Promise<Endpoint[]> {
  // Listeners and their rules have no address, and lag like anything else.
  const parts = [...created.values()].filter((id) => id.startsWith('arn:'));
  const born = plan.changes.filter(({ address }) => created.has(placeholder(address)));
  const ids = [...parts, ...born.map(({ address }) => created.get(placeholder(address)) ?? '')];
  const changed = plan.steps.map(({ address }) => kindAt(address)).filter((kind) => BALANCERS.includes(kind));
  const kinds = new Set([...born.map(({ address }) => kindAt(address)), ...changed]);
  const start = aws.clock.now();
  const pause = async () => {
    if (aws.clock.now() - start > LAG_MS) return false;
    await aws.clock.sleep(LAG_POLL_MS, { signal });
    return true;
  };

  while ((await isAnyUnlisted(aws, made)) && (await pause()));
  for (;;) {
    const after = await new Survey(aws, desired).ask([...kinds].map((about) => ({ topic: 'owned', about })));
    const shown = new Set(stringsIn(after.resources));
    if (!ids.every((id) => shown.has(id)) && (await pause())) continue;
    const unchanged = endpointsIn(snapshot, desired).filter(({ address }) => !kinds.has(kindAt(address)));
    return sortBy([...unchanged, ...endpointsIn(after, desired)], ({ address }) => address);
  }
}

export function checkDigest({ digest }: Plan, expected = digest): void {
  if (digest === expected) return;
  throw new TrueupError({
    cause: `This plan has the digest ${digest}, not the expected "${expected}". Nothing was changed.`,
    fix: 'The manifests or AWS differ from what was reviewed: review a new plan.',
  });
}

export function applyStack(
  session: Session,
  options: ApplyOptions,
  planner = (): Promise<Planned> => makePlan(session, options),
): Promise<Applied> {
  const { aws, desired } = session;
  return underLock(session, options, async (lock) => {
    const signal = AbortSignal.any([lock.signal, options.signal ?? lock.signal]);
    const planned = await planner();
    const { plan, secrets } = planned;
    signal.throwIfAborted();
    checkDigest(plan, options.expect);
    await options.review(plan);

    const executed = await execute(plan, secrets, aws, {
      ...options,
      signal,
      beforeWrite: () => lock.check(),
      async describeHolders(id) {
        const found = await new Survey(aws, desired).ask([{ topic: 'holders', about: id }]);
        return answerIn(found, 'holders', id)?.map(({ description }) => description) ?? [];
      },
    });
    const { outcome } = executed;
    if (!succeeded(outcome) || options.destroy) return { plan, outcome, endpoints: [] };

    const endpoints = await readBack(session, planned, executed, signal).catch(() => undefined);
    if (!endpoints) outcome.warnings.push('Every step is done, but the result could not be read back.');
    return { plan, outcome, endpoints: endpoints ?? [] };
  });
}
