import type { DiffOptions } from '../diff/index.js';
import { execute } from '../executors/execute.js';
import type { StepOptions } from '../executors/job.js';
import type { Plan } from '../model/plan.js';
import { TrueupError } from '../model/problem.js';
import { type Applied, succeeded } from '../model/progress.js';
import { answerIn } from '../model/snapshot.js';
import { Survey } from '../readers/survey.js';
import { fetchClientSecrets } from './client-secrets.js';
import { diagnoserFor } from './diagnosis.js';
import { type LockingOptions, underLock } from './locking.js';
import { makePlan, type Planned } from './plan.js';
import { readBack } from './read-back.js';
import type { Session } from './session.js';

const LAG_NOTICE = 'Keeping the lock until AWS lists what was just made.';

export interface ApplyOptions extends DiffOptions, LockingOptions, StepOptions {
  /** Sees the plan, which was made under the lock, and throws to refuse it. */
  review(plan: Plan): void | Promise<void>;
  /** Refuse a plan with any other digest. */
  expect?: string | undefined;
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
    const { plan } = planned;
    signal.throwIfAborted();
    checkDigest(plan, options.expect);
    const secrets = new Map([...planned.secrets, ...(await fetchClientSecrets(plan, aws))]);
    await options.review(plan);

    const executed = await execute(plan, secrets, aws, {
      ...options,
      signal,
      beforeWrite: () => lock.check(),
      diagnose: diagnoserFor(session),
      async describeHolders(id) {
        const found = await new Survey(aws, desired).ask([{ topic: 'holders', about: id }]);
        return answerIn(found, 'holders', id)?.map(({ description }) => description) ?? [];
      },
    });
    const { outcome, created, isInDoubt } = executed;
    const isServing = succeeded(outcome) && !options.destroy;
    const onLag = () => options.onProgress?.({ type: 'notice', detail: LAG_NOTICE });
    if (isInDoubt) lock.leave('AWS did not answer a create, and may not list its result yet.');
    try {
      const endpoints = await readBack(session, planned, executed, { wantsEndpoints: isServing, onLag });
      return { plan, outcome, endpoints };
    } catch {
      if (created.size > 0) lock.leave('What this run made could not be read back.');
      if (isServing) outcome.warnings.push('Every step is done, but the result could not be read back.');
      return { plan, outcome, endpoints: [] };
    }
  });
}
