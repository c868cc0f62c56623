/** The library. See docs/sandbox.md. */
import { type Manifests as Loaded, loadManifests } from './manifest/load.js';
import { type Allowance, parseAllowances, requireAllowed } from './model/hazards.js';
import type { Plan } from './model/plan.js';
import { TrueupError } from './model/problem.js';
import { type Applied, type Progress, succeeded } from './model/progress.js';
import type { Steering } from './model/saved-plan.js';
import type { SavedSnapshot } from './model/saved-snapshot.js';
import { renderFailure } from './report/outcome-text.js';
import { type PlanFormat, renderPlan } from './report/plan.js';
import { Sandbox } from './sandbox/index.js';
import { applyStack } from './workflows/apply.js';
import { problemsOf } from './workflows/failures.js';
import { makePlan } from './workflows/plan.js';
import { openSession, type Session } from './workflows/session.js';
import { planOffline, takeSnapshot } from './workflows/snapshot.js';

export { type Applied, type Plan, Sandbox, TrueupError };

declare const opaque: unique symbol;

/** One stack's checked manifests. What is inside is not part of the interface. */
export interface Manifests {
  readonly [opaque]: true;
}

/** Plain JSON, as `trueup snapshot` writes it. */
export type Snapshot = Pick<SavedSnapshot, 'formatVersion' | 'stack' | 'account' | 'region' | 'time'>;

export interface LoadOptions {
  /** These take the place of the Stack's name and region. */
  stack?: string | undefined;
  region?: string | undefined;
  /** One of the Stack's environments. */
  env?: string | undefined;
  /** Values by name, such as `size.max`, over the environment's. */
  set?: Readonly<Record<string, unknown>> | undefined;
}

/** With neither option, calls go to AWS by the SDK's own rules. */
export interface AwsOptions {
  sandbox?: Sandbox | undefined;
  profile?: string | undefined;
}

export interface PlanOptions extends AwsOptions, Steering {
  /** Plan from this snapshot, with no AWS. */
  snapshot?: Snapshot | undefined;
  /** Plan for an empty stack. */
  destroy?: boolean | undefined;
}

export interface ApplyOptions extends Omit<PlanOptions, 'snapshot'> {
  allow?: readonly Allowance[] | undefined;
  /** Refuse a plan with any other digest. */
  expect?: string | undefined;
  timeoutSeconds?: number | undefined;
  /** The length of every wait for traffic to settle, in place of the plan's. */
  settleSeconds?: number | undefined;
  lockWaitSeconds?: number | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((event: Progress) => void) | undefined;
}

const opened = (manifests: Manifests) => manifests as unknown as Loaded;

async function inSession<T>(manifests: Manifests, options: AwsOptions, work: (session: Session) => Promise<T>) {
  const { sandbox: emulator, profile } = options;
  const { region = emulator?.region } = opened(manifests).desired.stack;
  if (emulator && emulator.region !== region) {
    const fix = `Make it with new Sandbox({ region: '${region}' }).`;
    throw new TrueupError({ cause: `This sandbox is in ${emulator.region}, not ${region}.`, fix });
  }
  try {
    return await work(await openSession(opened(manifests), { emulator, profile }));
  } catch (error) {
    const problems = problemsOf(error);
    throw problems && !(error instanceof TrueupError) ? new TrueupError(problems) : error;
  }
}

/** Reads and checks files, or folders of them. */
export async function load(paths: string | readonly string[], options: LoadOptions = {}): Promise<Manifests> {
  return (await loadManifests([paths].flat(), options)) as unknown as Manifests;
}

/** Records what a plan would read. */
export const snapshot = (manifests: Manifests, options: AwsOptions = {}): Promise<Snapshot> =>
  inSession(manifests, options, takeSnapshot);

/** Makes a plan, and writes nothing to AWS. */
export async function plan(manifests: Manifests, options: PlanOptions = {}): Promise<Plan> {
  const planned = await (options.snapshot === undefined
    ? inSession(manifests, options, (session) => makePlan(session, options))
    : planOffline(opened(manifests), options.snapshot, options));
  return planned.plan;
}

/** Like `trueup apply --yes`: refuses a hazard that is not allowed, and throws if a step fails. */
export async function apply(manifests: Manifests, options: ApplyOptions = {}): Promise<Applied> {
  // Someone who passes a snapshot thinks that AWS will not be touched.
  if ('snapshot' in options)
    throw new TrueupError({ cause: 'A snapshot cannot be applied to.', fix: 'Pass a sandbox.' });
  const allowed = parseAllowances(options.allow ?? []);
  const review = (made: Plan) => requireAllowed(made, allowed);
  const applied = await inSession(manifests, options, (session) => applyStack(session, { ...options, review }));
  if (succeeded(applied.outcome)) return applied;
  throw new TrueupError({ cause: renderFailure(applied).trim() });
}

/** The plan as `trueup plan` prints it, with no colour. */
export const render = (plan: Plan, { format = 'text', steps }: { format?: PlanFormat; steps?: boolean } = {}): string =>
  renderPlan(plan, format, { steps });
