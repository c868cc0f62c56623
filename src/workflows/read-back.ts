/** The next run finds resources by reading, so the lock is kept until reads show the new ones, however a run ended. */
import type { execute } from '../executors/execute.js';
import { isAnyUnlisted } from '../executors/unlisted.js';
import { addressOf, isKind, type Kind } from '../model/address.js';
import { sortBy } from '../model/collections.js';
import { stringsIn } from '../model/json.js';
import { MODELS } from '../model/kinds/index.js';
import { policyInArn } from '../model/kinds/pools/policies.js';
import { placeholder } from '../model/placeholder.js';
import type { Plan } from '../model/plan.js';
import type { Question, Snapshot } from '../model/snapshot.js';
import type { Endpoint } from '../model/status.js';
import { Survey } from '../readers/survey.js';
import type { Planned } from './plan.js';
import type { Session } from './session.js';
import { endpointsIn } from './status.js';

const LAG_MS = 120_000;
const LAG_POLL_MS = 3000;

const kindsOf = (items: { address: string }[]): Kind[] =>
  items.map(({ address }) => address.split('/')[0]).filter(isKind);

/** A plan of a part of the stack is read back by address, and by the ids that are known to be there. */
function changedAmong(
  kinds: Kind[],
  plan: Plan,
  { resources }: Snapshot,
  made: { address: string; id: string }[],
): Question[] {
  const known = [...made, ...Object.values(resources).map(({ id, owner }) => ({ id, address: owner?.address }))];
  const staying = plan.changes.filter(({ action }) => action !== 'delete' && action !== 'release');
  return staying.flatMap(({ address }) => {
    const names = known.filter((one) => one.address === address).flatMap(({ id }) => [id, id.replace(/.*\//, '')]);
    return kindsOf([{ address }])
      .filter((kind) => kinds.includes(kind))
      .map((kind) => ({ topic: 'ownedAt', about: { kind, address, names } }));
  });
}

interface ReadBackOptions {
  wantsEndpoints: boolean;
  /** Called once, if AWS's reads lag. */
  onLag(): void;
}

/**
 * Reads only the kinds that gained something, and those whose endpoints may have changed. There is no signal: a run that
 * is told to stop, or has lost its lease, has to wait like any other.
 */
export async function readBack(
  { aws, desired }: Session,
  { plan, snapshot }: Planned,
  { created, made }: Awaited<ReturnType<typeof execute>>,
  { wantsEndpoints, onLag }: ReadBackOptions,
): Promise<Endpoint[]> {
  // Listeners and their rules have no address, and lag like anything else.
  const deleted = new Set(stringsIn(made.filter(({ call }) => call === 'elbv2:DeleteRule')));
  // A scaling policy that is missing from a read is merely put again.
  const partIds = [...created.values()].filter((id) => id.startsWith('arn:') && !deleted.has(id) && !policyInArn(id));
  const newResources = plan.changes.flatMap(({ address }) => {
    const id = created.get(placeholder(address));
    return id ? [{ address, id }] : [];
  });
  const ids = [...partIds, ...newResources.map(({ id }) => id)];
  const withEndpoints = kindsOf(plan.steps).filter((kind) => MODELS[kind].endpoint);
  const needsEndpoints = wantsEndpoints || partIds.length > 0;
  const kinds = [...new Set([...kindsOf(newResources), ...(needsEndpoints ? withEndpoints : [])])];
  const questions: Question[] = plan.unchecked
    ? changedAmong(kinds, plan, snapshot, newResources)
    : kinds.map((about) => ({ topic: 'owned', about }));
  if (created.has(placeholder(addressOf('Stack', plan.stack))))
    questions.push({ topic: 'services', about: plan.stack });
  const isReadAgain = (address: string) =>
    kinds.some((kind) => address.startsWith(`${kind}/`)) &&
    (!plan.unchecked || plan.changes.some((one) => one.address === address));
  const start = aws.clock.now();
  let pauses = 0;
  const pause = async () => {
    if (aws.clock.now() - start > LAG_MS) return false;
    if (pauses++ === 0) onLag();
    await aws.clock.sleep(LAG_POLL_MS);
    return true;
  };

  while ((await isAnyUnlisted(aws, made)) && (await pause()));
  for (;;) {
    const after = await new Survey(aws, desired).ask(questions);
    const shown = new Set(stringsIn([after.resources, after.answers]));
    if (!ids.every((id) => shown.has(id)) && (await pause())) continue;
    if (!wantsEndpoints) return [];
    const unchanged = endpointsIn(snapshot, desired).filter(({ address }) => !isReadAgain(address));
    return sortBy([...unchanged, ...endpointsIn(after, desired)], ({ address }) => address);
  }
}
