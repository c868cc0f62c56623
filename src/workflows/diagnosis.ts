/** Asks whether the network is why targets fail. That only adds to a report, so nothing here fails. */
import { diagnose } from '../diff/index.js';
import { batching } from '../executors/batching.js';
import { asId, kindOfId } from '../model/id.js';
import { isDraining, isHealthy, isUnused } from '../model/kinds/balancing/targets.js';
import { messageOf } from '../model/problem.js';
import { type DiagnosedTarget, type FailingTarget, unknownCause } from '../model/reach.js';
import { type About, answerIn, isResourceOf, type Snapshot } from '../model/snapshot.js';
import { Survey } from '../readers/survey.js';
import { inquire, liveSource } from './plan.js';
import type { Session } from './session.js';

const MOST_SENTENCES = 3;

export const targetsIn = (snapshot: Snapshot, registries: About<'health'>[]): FailingTarget[] =>
  registries.flatMap(
    ({ kind, id }) => answerIn(snapshot, 'health', { kind, id })?.map((target) => ({ ...target, registry: id })) ?? [],
  );

/** With no targets it makes no call. */
export async function diagnoseTargets(
  session: Session,
  survey: Survey,
  failing: FailingTarget[],
): Promise<DiagnosedTarget[]> {
  if (failing.length === 0) return [];
  try {
    const attempt = (snapshot: Snapshot) => diagnose(session.desired, snapshot, failing);
    return (await inquire<{ diagnosed: DiagnosedTarget[] }>(session, liveSource(survey), attempt)).diagnosed;
  } catch (error) {
    return failing.map((target) => ({ ...target, diagnosis: unknownCause(messageOf(error)) }));
  }
}

/** `id` is a registry's or a pool's. */
async function registriesOf(survey: Survey, id: string): Promise<About<'health'>[]> {
  const kind = kindOfId(id);
  if (kind) return [{ kind, id: asId(id) }];
  const { resources } = await survey.ask([{ topic: 'id', about: { kind: 'AutoScalingGroup', id: asId(id) } }]);
  const pool = resources[id];
  if (!pool || !isResourceOf(pool, 'AutoScalingGroup')) return [];
  return [
    ...pool.fields.targetGroups.map((id) => ({ kind: 'TargetGroup' as const, id })),
    ...pool.fields.classicLoadBalancers.map((id) => ({ kind: 'ClassicLoadBalancer' as const, id })),
  ];
}

async function diagnoseWaits(session: Session, ids: readonly string[]): Promise<string[][]> {
  const survey = new Survey(session.aws, session.desired);
  const registries = await Promise.all(ids.map((id) => registriesOf(survey, id)));
  const snapshot = await survey.ask(registries.flat().map((about) => ({ topic: 'health', about })));
  const failing = targetsIn(snapshot, registries.flat()).filter(
    (one) => !isHealthy(one) && !isDraining(one) && !isUnused(one),
  );
  const diagnosed = await diagnoseTargets(session, survey, failing);
  return registries.map((some) => {
    const own = diagnosed.filter(({ registry }) => some.some(({ id }) => id === registry));
    // A target that has yet to be checked says nothing beside one that has failed.
    const failed = own.filter(({ state }) => state === 'unhealthy');
    return [...new Set((failed.length > 0 ? failed : own).map(({ diagnosis }) => diagnosis.text))].slice(
      0,
      MOST_SENTENCES,
    );
  });
}

/** For the waits of an apply. Those that fail at the same moment share one look at the network. */
export function diagnoserFor(session: Session): (id: string) => Promise<string[]> {
  const diagnoseWait = batching(session.aws.clock, (ids) => diagnoseWaits(session, ids));
  return (id) => diagnoseWait(id).catch((error) => [unknownCause(messageOf(error)).text]);
}
