/** Records what plans read, and plans from such a record. */

import { type DiffOptions, diff, reach } from '../diff/index.js';
import type { Manifests } from '../manifest/load.js';
import type { Kind } from '../model/address.js';
import { sortedSet } from '../model/collections.js';
import type { Desired } from '../model/desired.js';
import { MODELS } from '../model/kinds/index.js';
import { TrueupError } from '../model/problem.js';
import { describeQuestion, infer, SAVED_SNAPSHOT, type SavedSnapshot } from '../model/saved-snapshot.js';
import { kindsToList } from '../model/services.js';
import { excuseKey, type Question, questionKey, type Resource, type Snapshot } from '../model/snapshot.js';
import { checkVersion, damaged, type Origin, storedProblem } from '../model/stored.js';
import { READERS } from '../readers/kinds/index.js';
import { startReading } from '../readers/reader.js';
import { Survey } from '../readers/survey.js';
import { renderJson } from '../report/terminal.js';
import { blamingFile, checkShape, readStored, writeStored } from './files.js';
import { type Planned, planFrom, type Source } from './plan.js';
import { checkAccount, type Session } from './session.js';
import { ownedIn } from './status.js';

async function namesInUse({ aws, desired }: Session): Promise<SavedSnapshot['names']> {
  const reading = startReading(aws, desired);
  const named = kindsToList(desired)
    .filter((kind) => MODELS[kind].awsName)
    .map(async (kind) => {
      const found = await READERS[kind].list(reading, []);
      return [kind, sortedSet(found.flatMap(({ awsName }) => awsName ?? []))];
    });
  return Object.fromEntries(await Promise.all(named));
}

function questionsAbout<K extends Kind>(resource: Resource<K>): Question[] {
  const { kind, id, awsName } = resource;
  const questions = READERS[kind].foreseen?.(resource) ?? [];
  if (READERS[kind].health) questions.push({ topic: 'health', about: { kind, id } });
  if (awsName && MODELS[kind].awsName) questions.push({ topic: 'name', about: { kind, name: awsName } });
  return questions;
}

/** The options of plans that together ask what most edits would: who holds each resource, and what a successor needs. */
const trialPlans = ({ resources }: Desired): DiffOptions[] => [
  {},
  { destroy: true },
  { upgradeImages: true },
  { replace: resources.map(({ address }) => address) },
];

export async function takeSnapshot(session: Session): Promise<SavedSnapshot> {
  const { aws, desired } = session;
  checkAccount(session, (await aws.identity()).account);
  const survey = new Survey(aws, desired);
  const [listed, names] = await Promise.all([survey.askOwned(), namesInUse(session)]);
  let snapshot: Snapshot = await survey.ask([
    ...ownedIn(listed, desired).flatMap(questionsAbout),
    // What a machine or a load balancer falls back on when its last security group is taken away.
    { topic: 'name', about: { kind: 'SecurityGroup', name: 'default' } },
  ]);
  const trials = [
    ...trialPlans(desired).map((options) => () => diff(desired, snapshot, options)),
    // `reach` draws the whole network, where a plan draws only what it can concern.
    ...[false, true].map((planned) => () => reach(desired, snapshot, { planned })),
  ];
  for (const trial of trials) {
    for (;;) {
      const result = trial();
      if (!('questions' in result)) break;
      snapshot = await survey.ask(result.questions);
    }
  }
  const { formatVersion, stack, account, region, time, resources, answers } = snapshot;
  const { renamedFrom } = desired.stack;
  const former = renamedFrom && { renamedFrom };
  return { formatVersion, stack, ...former, account, region, time, names, resources, answers };
}

const ANSWERED_WITH_IDS = /^(owned|id|name|tags|full) /;

function openSnapshot(stored: unknown, origin: Origin): SavedSnapshot {
  checkVersion(stored, 'answers', origin);
  checkShape<SavedSnapshot>(stored, 'SavedSnapshot', origin);
  // A resource that went missing from the file would otherwise be planned as absent.
  const isHeld = (id: unknown) => typeof id === 'string' && stored.resources[id]?.id === id;
  for (const [key, answer] of Object.entries(stored.answers)) {
    if (!ANSWERED_WITH_IDS.test(key) || (Array.isArray(answer) && answer.every(isHeld))) continue;
    throw damaged(origin, `it lacks a resource of the answer to ${key}`);
  }
  return stored;
}

function checkSubject({ stack }: Desired, saved: SavedSnapshot, origin: Origin): void {
  const subjects = [
    ['stack', saved.stack, stack.name],
    ['former stack name', saved.renamedFrom ?? 'none', stack.renamedFrom],
    ['account', saved.account, stack.account],
    ['region', saved.region, stack.region],
  ];
  for (const [noun, found, wanted = found] of subjects) {
    if (found !== wanted) throw storedProblem(origin, `The ${noun} of this snapshot is ${found}, not ${wanted}.`);
  }
}

function savedSource(desired: Desired, saved: SavedSnapshot, origin: Origin): Source {
  const snapshot = { ...saved, answers: { ...saved.answers } };
  async function ask(questions: Question[]): Promise<Snapshot> {
    const inferred = questions.map((question) => ({ question, answer: infer(question, saved, desired) }));
    const known = inferred.filter(({ answer }) => answer !== undefined);
    for (const { question, answer } of known) snapshot.answers[questionKey(question)] = answer;
    // The diff may have asked the other questions only because it lacked these answers.
    if (known.length > 0) return snapshot;
    const needed = questions.filter(({ isOptional }) => !isOptional);
    for (const question of questions) snapshot.answers[excuseKey(question)] = 'the snapshot lacks it';
    if (needed.length === 0) return snapshot;
    throw new TrueupError(
      needed.flatMap((one) => storedProblem(origin, `This snapshot lacks ${describeQuestion(one)}.`).problems),
    );
  }
  return { first: snapshot, ask };
}

/** Uses no credentials and no network. */
export function offline<T>(
  { desired }: Manifests,
  stored: unknown,
  file: string | undefined,
  work: (source: Source) => Promise<T>,
): Promise<T> {
  const origin = { format: SAVED_SNAPSHOT, file };
  return blamingFile(origin, () => {
    const saved = openSnapshot(stored, origin);
    checkSubject(desired, saved, origin);
    return work(savedSource(desired, saved, origin));
  });
}

export const planOffline = (
  manifests: Manifests,
  stored: unknown,
  options: DiffOptions,
  file?: string,
): Promise<Planned> => offline(manifests, stored, file, ({ first, ask }) => planFrom(manifests, first, options, ask));

export const planSnapshotFile = async (manifests: Manifests, file: string, options: DiffOptions): Promise<Planned> =>
  planOffline(manifests, readStored(file, SAVED_SNAPSHOT), options, file);

export const writeSnapshotFile = (file: string, snapshot: SavedSnapshot): Promise<void> =>
  writeStored(file, SAVED_SNAPSHOT, renderJson(snapshot));
