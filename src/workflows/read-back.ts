/** The next run finds resources by reading, so the lock is kept until reads show the new ones, however a run ended. */
import type { execute } from '../executors/execute.js';
import { isAnyUnlisted } from '../executors/unlisted.js';
import type { Kind } from '../model/address.js';
import { sortBy } from '../model/collections.js';
import { stringsIn } from '../model/json.js';
import { placeholder } from '../model/placeholder.js';
import type { Endpoint } from '../model/status.js';
import { Survey } from '../readers/survey.js';
import type { Planned } from './plan.js';
import type { Session } from './session.js';
import { endpointsIn } from './status.js';

const LAG_MS = 120_000;
const LAG_POLL_MS = 3000;

const BALANCERS: Kind[] = ['LoadBalancer', 'ClassicLoadBalancer'];

const kindAt = (address: string) => address.split('/')[0] as Kind;

interface ReadBackOptions {
  wantsEndpoints: boolean;
  /** Hears once that reads are behind. */
  onLag(): void;
}

/**
 * Reads only the kinds that gained something, and those whose endpoints may have changed. It takes no signal: a run that
 * is told to stop, or has lost its lease, has to wait like any other.
 */
export async function readBack(
  { aws, desired }: Session,
  { plan, snapshot }: Planned,
  { created, made }: Awaited<ReturnType<typeof execute>>,
  { wantsEndpoints, onLag }: ReadBackOptions,
): Promise<Endpoint[]> {
  // Listeners and their rules have no address, and lag like anything else.
  const parts = [...created.values()].filter((id) => id.startsWith('arn:'));
  const born = plan.changes.filter(({ address }) => created.has(placeholder(address)));
  const ids = [...parts, ...born.map(({ address }) => created.get(placeholder(address)) ?? '')];
  const changed = plan.steps.map(({ address }) => kindAt(address)).filter((kind) => BALANCERS.includes(kind));
  const kinds = new Set([
    ...born.map(({ address }) => kindAt(address)),
    ...(wantsEndpoints || parts.length > 0 ? changed : []),
  ]);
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
    const after = await new Survey(aws, desired).ask([...kinds].map((about) => ({ topic: 'owned', about })));
    const shown = new Set(stringsIn(after.resources));
    if (!ids.every((id) => shown.has(id)) && (await pause())) continue;
    if (!wantsEndpoints) return [];
    const unchanged = endpointsIn(snapshot, desired).filter(({ address }) => !kinds.has(kindAt(address)));
    return sortBy([...unchanged, ...endpointsIn(after, desired)], ({ address }) => address);
  }
}
