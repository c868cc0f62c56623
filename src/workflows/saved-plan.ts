/** Applies a plan that was reviewed earlier. No call comes from the file, which only bounds what a new plan may do. */
import type { Manifests, Overrides } from '../manifest/load.js';
import { countOf } from '../model/collections.js';
import { type Departure, departures, ownedAt } from '../model/departures.js';
import { digest } from '../model/json.js';
import { type Problem, TrueupError } from '../model/problem.js';
import type { Applied } from '../model/progress.js';
import { SAVED_PLAN, type SavedPlan, steeringOf } from '../model/saved-plan.js';
import { checkChecksum, checkVersion, damaged, storedProblem } from '../model/stored.js';
import { Survey } from '../readers/survey.js';
import { clip } from '../report/terminal.js';
import { type ApplyOptions, applyStack, checkDigest } from './apply.js';
import { blamingFile, checkShape, readStored } from './files.js';
import { makePlan, type Planned } from './plan.js';
import type { Session } from './session.js';

const LONGEST_VALUE = 400;

interface PlanFile {
  file: string;
  saved: SavedPlan;
  manifests: Manifests;
}

function checkSame(file: string, noun: string, planned: string | undefined, actual = planned): void {
  if (planned === actual) return;
  const cause = `This plan is for ${planned ? `the ${noun} ${planned}` : `no ${noun}`}, not ${actual}.`;
  const fix = planned && `Apply it to that ${noun}, or plan again for this one.`;
  throw storedProblem({ format: SAVED_PLAN, file }, cause, fix);
}

function readSavedPlan(file: string): SavedPlan {
  const origin = { format: SAVED_PLAN, file };
  const saved = readStored(file, SAVED_PLAN);
  checkVersion(saved, 'desired', origin);
  checkChecksum(saved, origin);
  checkShape<SavedPlan>(saved, 'SavedPlan', origin);
  const { stack, account, region, steps } = saved.plan;
  // `--expect` trusts the digest, so the digest has to be that of these steps.
  if (saved.plan.digest !== digest({ stack, account, region, steps }) || saved.desired.stack.name !== stack) {
    throw damaged(origin, 'its digest is not that of its steps');
  }
  return saved;
}

export async function readPlanFile(file: string, overrides: Overrides = {}): Promise<PlanFile> {
  const saved = await blamingFile({ format: SAVED_PLAN, file }, () => readSavedPlan(file));
  checkSame(file, 'environment', saved.desired.stack.environment, overrides.env);
  checkSame(file, 'stack', saved.plan.stack, overrides.stack);
  checkSame(file, 'region', saved.plan.region, overrides.region);
  const stack = { ...saved.desired.stack, region: overrides.region ?? saved.desired.stack.region };
  const locate = (problem: Problem) => ({ ...problem, position: { file } });
  return { file, saved, manifests: { desired: { ...saved.desired, stack }, locate } };
}

function describe({ step: { address, summary, call }, changed }: Departure): Problem {
  const show = (value: unknown) => clip(JSON.stringify(value) ?? 'absent', LONGEST_VALUE);
  const differences = (changed ?? []).map(
    ({ name, saved, now }) => `${name} was ${show(saved)} and is now ${show(now)}.`,
  );
  return { address, cause: [`${changed ? 'changed' : 'new'} call: ${summary} [${call}].`, ...differences].join(' ') };
}

async function planAgain(session: Session, saved: SavedPlan): Promise<Planned> {
  const { replace, ...steering } = steeringOf(saved.options);
  const owned = replace && ownedAt(await new Survey(session.aws, session.desired).askOwned());
  // An earlier run of this plan may have made the successor, which must not be replaced again.
  const awaitsSuccessor = (address: string) =>
    (owned?.get(address) ?? []).every(({ id }) => saved.existing.includes(id));
  const unguarded = !saved.plan.steps.some(({ undoes }) => undoes);
  const planned = await makePlan(session, { ...steering, unguarded, replace: replace?.filter(awaitsSuccessor) });

  const found = departures(saved, planned.plan, planned.snapshot);
  if (found.length === 0) return planned;
  const cause = `AWS has changed since this plan was saved: it now takes ${countOf(found, 'call')} that nobody reviewed.`;
  throw new TrueupError([...found.map(describe), { cause: `${cause} Nothing was changed.`, fix: SAVED_PLAN.fix }]);
}

export async function applyPlanFile(
  session: Session,
  { file, saved }: PlanFile,
  options: ApplyOptions,
): Promise<Applied> {
  checkDigest(saved.plan, options.expect);
  checkSame(file, 'region', saved.plan.region, session.aws.region);
  checkSame(file, 'account', saved.plan.account, (await session.aws.identity()).account);
  return applyStack(session, { ...options, expect: undefined }, () =>
    blamingFile({ format: SAVED_PLAN, file }, () => planAgain(session, saved)),
  );
}
