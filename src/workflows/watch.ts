/** Plans again and again. Nothing is kept from one round to the next but the count of failures, and what was taken back. */
import { type Clock, systemClock } from '../aws/clock.js';
import { without } from '../model/collections.js';
import { type Allowance, requireAllowed } from '../model/hazards.js';
import { digest } from '../model/json.js';
import type { Plan } from '../model/plan.js';
import { messageOf, type Problem } from '../model/problem.js';
import { type Failure, succeeded, takenBack } from '../model/progress.js';
import type { Round } from '../model/round.js';
import { type ApplyOptions, applyStack } from './apply.js';
import { problemsOf } from './failures.js';
import { makePlan } from './plan.js';
import type { Session } from './session.js';

const LONGEST_BACKOFF_SECONDS = 900;

type Finding = Pick<Round, 'result' | 'plan' | 'problems'>;

interface WatchOptions
  extends Pick<ApplyOptions, 'timeoutSeconds' | 'settleSeconds' | 'lockWaitSeconds' | 'onProgress'> {
  /** Reads the manifests afresh, and connects. */
  inSession<T>(work: (session: Session) => Promise<T>): Promise<T>;
  intervalSeconds: number;
  apply?: boolean | undefined;
  allowed: readonly Allowance[];
  signal: AbortSignal;
  onRound(round: Round): void;
  /** Sees a plan that is about to run. */
  onApply?(plan: Plan): void;
  clock?: Clock;
}

const problemsIn = (error: unknown): readonly Problem[] => problemsOf(error) ?? [{ cause: messageOf(error) }];

/** Reads change nothing, so a stop need not wait for them. */
function abandonable<T>(reads: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abandon = () => reject(signal.reason);
    if (signal.aborted) abandon();
    signal.addEventListener('abort', abandon);
    reads.then(resolve, reject).finally(() => signal.removeEventListener('abort', abandon));
  });
}

const problemOf = ({ address, summary, error }: Failure): Problem => ({ address, cause: `${summary}: ${error}` });

/** Remembers the changes that were taken back, since each new attempt would put the same fault into service again. */
class Setbacks {
  #manifests = '';
  #failures: Failure[] = [];

  note(failures: Failure[]): void {
    this.#failures = failures;
  }

  /** Why this plan must not run. It may once the manifests have changed, or someone has made the change by other means. */
  against({ steps }: Plan, { desired: { stack, resources } }: Session): Problem[] {
    const manifests = digest({ stack, resources });
    const isRetried = ({ address }: Failure) => steps.some((step) => step.address === address);
    this.#failures = manifests === this.#manifests ? this.#failures.filter(isRetried) : [];
    this.#manifests = manifests;
    return this.problems;
  }

  get problems(): Problem[] {
    if (this.#failures.length === 0) return [];
    const cause = 'That change was taken back, so nothing is applied until the manifests change.';
    return [...this.#failures.map(problemOf), { cause, fix: 'Mend it, or put the previous manifests back.' }];
  }
}

async function runRound(session: Session, options: WatchOptions, setbacks: Setbacks): Promise<Finding> {
  const { apply, allowed, signal, onApply } = options;
  let { plan } = await abandonable(makePlan(session), signal);
  const held = setbacks.against(plan, session);
  if (plan.changes.length === 0) return { result: 'in-sync', plan, problems: [] };
  if (!apply) return { result: 'drifted', plan, problems: [] };
  if (held.length > 0) return { result: 'blocked', plan, problems: held };

  let isBlocked = false;
  function check(latest: Plan): void {
    plan = latest;
    isBlocked = true;
    requireAllowed(plan, allowed);
    isBlocked = false;
  }
  try {
    // Checked once here, so that a blocked stack takes no lock, and once on the plan that is made under the lock.
    check(plan);
    const review = (latest: Plan) => {
      check(latest);
      onApply?.(latest);
    };
    const { outcome } = await applyStack(session, { ...options, review });
    if (succeeded(outcome)) return { result: plan.changes.length > 0 ? 'corrected' : 'in-sync', plan, problems: [] };
    const undone = takenBack({ plan, outcome });
    setbacks.note(undone);
    const problems = [...without(outcome.failed, undone).map(problemOf), ...setbacks.problems];
    return { result: 'failed', plan, problems: outcome.stopped ? [...problems, { cause: outcome.stopped }] : problems };
  } catch (error) {
    return { result: isBlocked ? 'blocked' : 'failed', plan, problems: problemsIn(error) };
  }
}

/** Drift that breaks an `Access` is named in every round, whatever became of it. */
const withBreaches = (finding: Finding, { locate }: Session): Finding => ({
  ...finding,
  problems: [...(finding.plan?.mends ?? []).map(locate), ...finding.problems],
});

/** Ends only when the signal aborts. */
export async function watchStack(options: WatchOptions): Promise<void> {
  const { inSession, intervalSeconds, signal, onRound, clock = systemClock } = options;
  const longestPause = Math.max(intervalSeconds, LONGEST_BACKOFF_SECONDS);
  const setbacks = new Setbacks();
  for (let failures = 0; !signal.aborted; ) {
    const start = clock.now();
    // A signal that lives for months would keep a trace of each signal derived from it.
    const round = new AbortController();
    const stop = () => round.abort(signal.reason);
    signal.addEventListener('abort', stop);
    const finding = await inSession(async (session) =>
      withBreaches(await runRound(session, { ...options, signal: round.signal }, setbacks), session),
    ).catch((error): Finding => ({ result: 'failed', problems: problemsIn(error) }));
    signal.removeEventListener('abort', stop);
    if (signal.aborted && !finding.plan) return;

    failures = finding.result === 'failed' ? failures + 1 : 0;
    const pauseSeconds = Math.min(longestPause, intervalSeconds * 2 ** Math.max(0, failures - 1));
    const endedAt = clock.now();
    onRound({ ...finding, endedAt, seconds: (endedAt - start) / 1000, pauseSeconds });
    await clock.sleep(pauseSeconds * 1000, { signal }).catch(() => undefined);
  }
}
