import { type Attempt, type DiffOptions, diff, diffPart } from '../diff/index.js';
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

/** Where answers come from: AWS, or a saved snapshot. */
export interface Source {
  first: Snapshot;
  ask(questions: Question[]): Promise<Snapshot>;
}

export const liveSource = (survey: Survey): Source => ({
  first: survey.blank(),
  ask: (questions) => survey.ask(questions),
});

/** Makes an attempt, gets what that asked for, and makes another, until there are no more questions. */
export async function inquire<T extends object>(
  manifests: Manifests,
  { first, ask }: Source,
  attempt: (snapshot: Snapshot) => Attempt<T>,
): Promise<T & { snapshot: Snapshot }> {
  let snapshot = first;
  let result = attempt(snapshot);
  while ('questions' in result) {
    snapshot = await ask(result.questions);
    checkAccount(manifests, snapshot.account);
    result = result.resume?.(snapshot) ?? attempt(snapshot);
  }
  if ('problems' in result) throw located(manifests, result.problems);
  return { ...result, snapshot };
}

export const planFrom = (
  manifests: Manifests,
  first: Snapshot,
  options: DiffOptions,
  ask: Source['ask'],
): Promise<Planned> => inquire(manifests, { first, ask }, (snapshot) => diff(manifests.desired, snapshot, options));

export async function makePlan(session: Session, options: DiffOptions = {}): Promise<Planned> {
  const survey = new Survey(session.aws, session.desired);
  // A lookup of an image may find another for any machine, changed or not.
  const isPartial = Boolean(options.only?.length || (options.changed && !options.upgradeImages));
  const planned = await inquire(session, liveSource(survey), (snapshot) =>
    (isPartial ? diffPart : diff)(session.desired, snapshot, options),
  );
  return { ...planned, secrets: new Map([...survey.secrets, ...planned.secrets]) };
}
