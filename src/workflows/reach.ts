/** Answers who can reach what, from AWS or from a snapshot. */
import { reach } from '../diff/index.js';
import type { Manifests } from '../manifest/load.js';
import { TrueupError } from '../model/problem.js';
import type { Reach, ReachAnswer, ReachHop, ReachPath, ReachQuery } from '../model/reach.js';
import { SAVED_SNAPSHOT } from '../model/saved-snapshot.js';
import { Survey } from '../readers/survey.js';
import { readStored } from './files.js';
import { inquire, liveSource, type Source } from './plan.js';
import type { Session } from './session.js';
import { offline } from './snapshot.js';

const MENDED_BY_APPLY = 'The manifests open this path already, so "trueup apply" would mend it.';

function withPositions({ locate }: Manifests, paths: ReachPath[]): ReachPath[] {
  function located({ fix, ...hop }: ReachHop): ReachHop {
    if (!fix) return hop;
    const { at, ...shown } = fix;
    return { ...hop, fix: { ...shown, position: locate({ ...fix, cause: fix.text }).position } };
  }
  return paths.map((path) => (path.hops ? { ...path, hops: path.hops.map(located) } : path));
}

function falseIfRefused(error: unknown): false {
  if (error instanceof TrueupError) return false;
  throw error;
}

async function reachFrom(manifests: Manifests, source: Source, query: ReachQuery): Promise<Reach> {
  const ask = (asked: ReachQuery) =>
    inquire<ReachAnswer>(manifests, source, (snapshot) => reach(manifests.desired, snapshot, asked));
  const { snapshot, paths, blocked, notes, warnings, reachable } = await ask(query);
  // After an edit by hand, the line that a fix points at may say the right thing already.
  const mayBeDrift = !query.planned && reachable === false && blocked?.length;
  const isMended = mayBeDrift && (await ask({ ...query, planned: true }).then((one) => one.reachable, falseIfRefused));
  const { stack, account, region } = snapshot;
  return {
    formatVersion: 1,
    stack,
    account,
    region,
    ...query,
    ...(reachable !== undefined && { reachable }),
    paths: withPositions(manifests, paths),
    ...(blocked && { blocked: withPositions(manifests, blocked) }),
    notes: isMended ? [...notes, MENDED_BY_APPLY] : notes,
    warnings,
  };
}

export const reachLive = (session: Session, query: ReachQuery): Promise<Reach> =>
  reachFrom(session, liveSource(new Survey(session.aws, session.desired)), query);

export const reachInSnapshot = async (manifests: Manifests, file: string, query: ReachQuery): Promise<Reach> =>
  offline(manifests, readStored(file, SAVED_SNAPSHOT), file, (source) => reachFrom(manifests, source, query));
