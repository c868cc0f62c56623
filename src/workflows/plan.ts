import { type DiffOptions, diff } from '../diff/index.js';
import { located, type Manifests } from '../manifest/load.js';
import type { Plan, Secrets } from '../model/plan.js';
import type { Question, Snapshot } from '../model/snapshot.js';
import { Survey } from '../readers/survey.js';
import { checkAccount, type Session } from './session.js';

export interface Planned {
  plan: Plan;
  secrets: Secrets;
  snapshot: Snapshot;
}

/** Diffs, gets what the diff asked for, and diffs again, until it has no more questions. */
export async function planFrom(
  manifests: Manifests,
  first: Snapshot,
  options: DiffOptions,
  ask: (questions: Question[]) => Promise<Snapshot>,
): Promise<Planned> {
  let snapshot = first;
  let result = diff(manifests.desired, snapshot, options);
  while ('questions' in result) {
    snapshot = await ask(result.questions);
    checkAccount(manifests, snapshot.account);
    result = result.resume?.(snapshot) ?? diff(manifests.desired, snapshot, options);
  }
  if ('problems' in result) throw located(manifests, result.problems);
  return { ...result, snapshot };
}

export async function makePlan(session: Session, options: DiffOptions = {}): Promise<Planned> {
  const survey = new Survey(session.aws, session.desired);
  const planned = await planFrom(session, survey.blank(), options, (questions) => survey.ask(questions));
  return { ...planned, secrets: new Map([...survey.secrets, ...planned.secrets]) };
}
