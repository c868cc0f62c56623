/** Puts a wait between the steps that a load balancer's nodes follow late and the steps that rely on them. */

import type { Draft } from '../contract/draft.js';
import type { Dag } from './dag.js';

/** Stands for whatever an earlier run did just before it died, which no read can show. */
const EARLIER_RUN = undefined;

type Cause = Draft | typeof EARLIER_RUN;

/** For each lagging step that comes before some step, the seconds that are sure to pass between the two. */
type Passed = Map<Cause, number>;

function longestOf(all: (Passed | undefined)[]): Passed {
  const longest: Passed = new Map([[EARLIER_RUN, 0]]);
  for (const passed of all)
    for (const [cause, seconds] of passed ?? []) longest.set(cause, Math.max(seconds, longest.get(cause) ?? 0));
  return longest;
}

/** A step that is gated by health relies on the nodes sending to the healthy targets. */
const settlingOf = ({ settles, gatedBy = [] }: Draft) => settles ?? (gatedBy.length > 0 ? 0 : undefined);

function draftWait({ address, subject }: Draft, causes: Draft[], seconds: number): Draft {
  const isArriving = causes.length > 0 && causes.every(({ stage }) => stage === 'verify');
  const summary = `wait for traffic to settle ${isArriving ? 'on the healthy targets' : 'away from the old targets'}`;
  return { address, subject, summary, work: { wait: 'settled', input: { seconds } } };
}

/**
 * Adds the waits to `dag`, and returns them. A wait follows only the steps that lag, so it runs beside all else, and
 * steps share one where they can. It lies on paths that were there already, so it closes no cycle.
 */
export function addSettling(dag: Dag<Draft>): Draft[] {
  const order = [...dag.depths().keys()];
  const positions = new Map<Cause, number>(order.map((draft, position) => [draft, position]));
  const passedAfter = new Map<Draft, Passed>();
  const waits = new Map<string, Draft>();
  const passedBefore = (draft: Draft) => longestOf(dag.before(draft).map((first) => passedAfter.get(first)));

  function waitFor(causes: Draft[], seconds: number, next: Draft): Draft {
    const key = `${seconds} ${causes.map((cause) => positions.get(cause)).sort()}`;
    const known = waits.get(key);
    if (known) return known;
    const wait = draftWait(next, causes, seconds);
    dag.insert(wait, causes);
    passedAfter.set(wait, new Map(Array.from(passedBefore(wait), ([cause, passed]) => [cause, passed + seconds])));
    waits.set(key, wait);
    return wait;
  }

  for (const draft of order) {
    const least = settlingOf(draft);
    // Health needs its own lag only. The least time is for traffic that leaves.
    const neededAfter = (cause: Cause) => Math.max(cause?.lags ?? 0, cause?.stage === 'verify' ? 0 : (least ?? 0));
    const unsettled =
      least === undefined ? [] : [...passedBefore(draft)].filter(([cause, passed]) => passed < neededAfter(cause));
    if (unsettled.length > 0) {
      const seconds = Math.max(...unsettled.map(([cause]) => neededAfter(cause)));
      dag.add(
        waitFor(
          unsettled.flatMap(([cause]) => cause ?? []),
          seconds,
          draft,
        ),
        draft,
      );
    }
    const passed = passedBefore(draft);
    passedAfter.set(draft, draft.lags ? passed.set(draft, 0) : passed);
  }
  return [...waits.values()];
}
