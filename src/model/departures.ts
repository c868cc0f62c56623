/** Compares a plan that was just made with the one that was reviewed. */
import { groupBy, isRecord, sortedSet } from './collections.js';
import { stringsIn } from './json.js';
import { metricLabel } from './kinds/balancing/targets.js';
import { placeholder, placeholdersIn, producerOf } from './placeholder.js';
import type { CallStep, Plan } from './plan.js';
import type { SavedPlan } from './saved-plan.js';
import { answerIn, type Resource, type Snapshot } from './snapshot.js';

/** A call that the saved plan does not hold. */
export interface Departure {
  step: CallStep;
  /** The parameters in which the call differs from a saved call of the same action. Undefined if none was saved. */
  changed?: { name: string; saved: unknown; now: unknown }[];
}

/** The values that a placeholder may stand for. */
type Meanings = (gap: string) => string[];

const callsOf = ({ steps }: Plan) => steps.filter((step): step is CallStep => 'call' in step);

export const ownedAt = ({ resources, stack }: Snapshot): Map<string | undefined, Resource[]> =>
  groupBy(
    Object.values(resources).filter(({ owner }) => owner?.stack === stack),
    ({ owner }) => owner?.address,
  );

/** Part of the saved plan may have run, so some of its placeholders may have become real ids. */
function meaningsOf(saved: SavedPlan, fresh: Plan, snapshot: Snapshot): Meanings {
  const pending = new Set(fresh.steps.map(({ produces }) => produces));
  const producers = new Map(saved.plan.steps.map(({ produces, address }) => [produces, address]));
  const existing = new Set(saved.existing);
  const owned = ownedAt(snapshot);
  return (gap) => {
    const address = producers.get(producerOf(gap));
    if (!address || pending.has(producerOf(gap))) return [gap];
    const resources = owned.get(address) ?? [];
    // A part, such as a listener, or another output, such as a version, is somewhere in what was read of its resource.
    const values = gap === placeholder(address) ? resources.map(({ id }) => id) : resources.flatMap(valuesIn);
    // A new disk is known by its device, since the instance's facts lack the disk until it is attached.
    const disks = resources
      .flatMap(({ id }) => answerIn(snapshot, 'disks', id) ?? [])
      .filter(({ device }) => gap === placeholder(`${address}:${device}`))
      .map(({ id }) => id);
    return sortedSet(disks.length > 0 ? disks : values).filter((value) => value && !existing.has(value));
  };
}

const valuesIn = ({ id, awsName, facts }: Resource): string[] =>
  stringsIn([awsName, metricLabel(id), facts, Object.values(facts).filter(Number.isInteger).map(String)]);

function fitsText(saved: string, now: string, meanings: Meanings): boolean {
  const [gap] = placeholdersIn(saved);
  if (!gap) return saved === now;
  const start = saved.indexOf(gap);
  return meanings(gap).some((value) => {
    const head = saved.slice(0, start) + value;
    return now.startsWith(head) && fitsText(saved.slice(start + gap.length), now.slice(head.length), meanings);
  });
}

/** Removes and returns the first item that passes. */
function take<T>(items: T[], passes: (item: T) => boolean): T | undefined {
  const index = items.findIndex(passes);
  return index < 0 ? undefined : items.splice(index, 1)[0];
}

/** Lists are compared as sets: plans sort them by id, so items move when a placeholder becomes an id. */
function fits(saved: unknown, now: unknown, meanings: Meanings): boolean {
  if (typeof saved === 'string' && typeof now === 'string') return fitsText(saved, now, meanings);
  if (Array.isArray(saved) && Array.isArray(now)) {
    const left = [...saved];
    const isTaken = (item: unknown) => take(left, (one) => fits(one, item, meanings)) !== undefined;
    return saved.length === now.length && now.every(isTaken);
  }
  return isRecord(saved) && isRecord(now) ? differences(saved, now, meanings).length === 0 : saved === now;
}

function differences(savedInput: object, input: object, meanings: Meanings) {
  const [saved, now] = [new Map(Object.entries(savedInput)), new Map(Object.entries(input))];
  return sortedSet([...saved.keys(), ...now.keys()])
    .map((name) => ({ name, saved: saved.get(name), now: now.get(name) }))
    .filter((parameter) => !fits(parameter.saved, parameter.now, meanings));
}

/** Plans of the first release name AES256 for every object, where a put now leaves the encryption to the bucket. */
const withoutEncryption = (step: CallStep): CallStep =>
  step.call === 's3:PutObject' ? { ...step, input: { ...step.input, ServerSideEncryption: undefined } } : step;

/** Each saved call covers one call. Saved calls that are no longer needed, and waits, do not count. */
export function departures(saved: SavedPlan, fresh: Plan, snapshot: Snapshot): Departure[] {
  const meanings = meaningsOf(saved, fresh, snapshot);
  const keyOf = ({ address, call, undoes }: CallStep) => `${address} ${call} ${Boolean(undoes)}`;
  const unused = groupBy(callsOf(saved.plan).map(withoutEncryption), keyOf);
  const alike = (step: CallStep): CallStep[] => unused.get(keyOf(step)) ?? [];
  return callsOf(fresh)
    .filter((step) => !take(alike(step), ({ input }) => fits(input, step.input, meanings)))
    .map((step) => {
      const former = alike(step).shift();
      return { step, changed: former && differences(former.input, step.input, meanings) };
    });
}
