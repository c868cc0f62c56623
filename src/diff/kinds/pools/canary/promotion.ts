/** The listeners' side of a canary: their own steps start where its last step has left off, and wait for its promotion. */
import { stringsIn } from '../../../../model/json.js';
import type { Forward, ListenerAction, LiveListener } from '../../../../model/kinds/balancing/listeners.js';
import { type Draft, relate } from '../../../contract/draft.js';
import type { State } from '../../../contract/keys.js';
import type { Scope } from '../../../contract/scope.js';
import { type Canary, canaries, promoted } from './canary.js';
import { actionAt, isParked, type Place } from './places.js';

const placesIn = ({ graph, node }: Scope): [Place, Canary][] =>
  [...graph.index(canaries).values()].flatMap((canary) =>
    canary.places.filter(({ sender }) => sender === node).map((place): [Place, Canary] => [place, canary]),
  );

function lastAction(place: Place, { stops }: Canary): Forward {
  const last = stops.at(-1);
  return !last && isParked(place) ? place.action : actionAt(place, last?.share ?? 0);
}

export function afterCanaries(listeners: LiveListener[], scope: Scope): LiveListener[] {
  const actions = new Map(
    placesIn(scope).map(([one, canary]) => [(one.rule ?? one.listener).arn, lastAction(one, canary)]),
  );
  const shifted = <T extends Pick<LiveListener, 'arn'> & { action: ListenerAction }>(one: T): T => ({
    ...one,
    action: actions.get(one.arn) ?? one.action,
  });
  return listeners.map((listener) => ({ ...shifted(listener), rules: listener.rules.map(shifted) }));
}

/** Holds back each call that names a canary's target group, or takes away an action that it may have to put back. */
export function awaitPromotions(calls: Draft[], scope: Scope): void {
  const successions = placesIn(scope).map(([{ groups }]) => groups);
  for (const call of successions.length > 0 ? calls : []) {
    const named: string[] = [...stringsIn(call.work.input), ...(call.releases ?? [])];
    const concerned = successions.filter(({ family }) => family.some((group) => named.includes(group)));
    relate(call, { uses: concerned.map(({ next }) => promoted(next)) });
  }
}

/** Holds back each call that would send all of some requests to a pool that is still on trial. */
export function awaitProvenPools(calls: Draft[], { graph }: Scope): void {
  for (const { joined, places, stops } of graph.index(canaries).values()) {
    const held = calls.filter(
      ({ work }) => stops.length > 0 && joined.some((id) => stringsIn(work.input).includes(id)),
    );
    for (const call of held) relate(call, { uses: places.map(({ groups }) => promoted(groups.next)) });
  }
}

/** The promotions of the canaries in these pools and target groups. */
export const promotionsOf = (ids: string[], { graph }: Scope): State[] =>
  [...graph.index(canaries)].flatMap(([address, { places }]) => {
    const groups = places.map(({ groups: { next } }) => next);
    const isConcerned = [graph.at(address)?.id, ...groups].some((id) => id && ids.includes(id));
    return isConcerned ? groups.map((group) => promoted(group)) : [];
  });
