/**
 * The steps of a canary, one after another. At each stop the new pool grows, passes its health checks, gets its share
 * and is watched. They have no stages, since the ordinary switch and the old pool's end simply follow the last of them.
 */
import { countOf, sortedSetBy } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { differs, stringsIn } from '../../../../model/json.js';
import type { Forward } from '../../../../model/kinds/balancing/listeners.js';
import type { SizeSchedule } from '../../../../model/kinds/pools/schedules.js';
import type { Capacity } from '../../../../model/kinds/pools/turndown.js';
import { type Draft, isCall, relate } from '../../../contract/draft.js';
import type { Scope } from '../../../contract/scope.js';
import { attachmentSlot, checksRunning, newMembersHealthy, targetsHealthy } from '../../balancing/keys.js';
import { setAction } from '../../balancing/listeners/calls.js';
import { releasingGroups } from '../../balancing/listeners/handover.js';
import { labelOf } from '../../balancing/targets/metrics.js';
import { gateAlarms } from '../alarms.js';
import { type PoolFields, poolNameIn, type Steps, updatePool } from '../pool.js';
import { changedSchedules, deleteSchedule, putSchedule } from '../schedules.js';
import { graceOf, servingInput } from '../serving.js';
import { type Canary, promoted, worthWatching } from './canary.js';
import { actionAt, isParked, nameOfPlace, type Place } from './places.js';
import { heldBackBy, threatsTo } from './schedules.js';
import { canaryGates } from './sides.js';
import { takeBack } from './undo.js';

/** One place for each of the new pool's target groups. */
const onePerGroup = ({ places }: Canary): Place[] => sortedSetBy(places, ({ groups }) => groups.next);

export const groupsOf = (canary: Canary): Id[] => onePerGroup(canary).map(({ groups }) => groups.next);

/** The members for a share of the traffic. Where a load balancer keeps requests in their zone, every zone needs one. */
function membersFor(share: number, canary: Canary, scope: Scope): number {
  const { capacity, stable } = canary;
  const attributes = canary.places.map(({ groups }) => scope.withId('TargetGroup', groups.next)?.fields?.attributes);
  const isZonal = attributes.some((one) => String(one?.['load_balancing.cross_zone.enabled']) === 'false');
  const least = isZonal ? stable.facts.zones.length : 1;
  return Math.min(capacity.count, Math.max(least, Math.ceil((capacity.count * share) / 100)));
}

/** What the new pool is created with. Its least size keeps an autoscaler from taking away what is about to be needed. */
export function firstCapacity(canary: Canary, scope: Scope): Capacity {
  const count = membersFor(canary.stops[0]?.share ?? 100, canary, scope);
  return { min: count, max: canary.capacity.max, count };
}

function park(place: Place, steps: Steps): Draft {
  const { sender, action, groups } = place;
  const [own, parked] = [steps.beside(sender), actionAt(place, 0)];
  return setAction(`add ${steps.label(groups.next)} to ${nameOfPlace(place)} at weight 0`, place, parked, own, {
    stage: 'join',
    readies: [checksRunning(groups.next)],
    ...releasingGroups([action], own, parked),
  });
}

function warnOfBlindSpots(canary: Canary, steps: Steps): void {
  const { stable, places, stops } = canary;
  const { graph } = steps;
  if (stops.length === 0) return;
  if (places.some((place) => actionAt(place, 1).stickiness))
    steps.warn(
      'Each client sticks to one side. Those on the side that goes are moved at the end, and lose their sessions.',
    );
  const skipped = threatsTo(canary).map(({ name }) => name);
  if (skipped.length > 0) steps.warn(`A run of ${skipped.join(' or ')} that falls within this deploy is skipped.`);
  const oldSide: unknown[] = [stable.id, ...places.map(({ groups }) => groups.stable)];
  for (const { address, current } of graph.declaredOf('Alarm')) {
    const isBlind = Object.values(current?.facts.watched ?? {}).some((id) => oldSide.includes(id));
    if (isBlind && graph.index(canaryGates).has(address))
      steps.warn(`${address} watches only the old side until the end. Without its awsName, each side would have one.`);
  }
}

/** Follows the state of both pools and of the weights, while their steps are drafted in order. */
class Chain {
  #last: Draft[];
  #least: number;
  #most: number;
  #hadTraffic: boolean;
  #isWatched = false;
  readonly #actions: Map<Place, Forward>;
  /** The alarms that this plan creates for the new side: those that judge it, and the others. */
  readonly #gates;
  readonly #otherAlarms;

  constructor(
    private readonly canary: Canary,
    private readonly wanted: PoolFields,
    private readonly steps: Steps,
  ) {
    const { graph, live, node, id } = steps;
    ({ min: this.#least, max: this.#most } = live?.facts.capacity ?? firstCapacity(canary, steps));
    this.#hadTraffic = node.candidates.length > 1;
    this.#actions = new Map(canary.places.map((one) => [one, isParked(one) ? one.action : actionAt(one, 0)]));
    // Nothing may still be at work on the pool when it is taken back.
    const own = steps.drafts.filter((draft) => isCall(draft) && draft.stage !== 'leave');
    this.#last = [...own, ...canary.places.flatMap((place) => (isParked(place) ? [] : park(place, steps)))];

    const newSide: string[] = [id, ...groupsOf(canary)];
    const alarms = graph
      .declaredOf('Alarm')
      .filter(({ current, wanted }) => !current && stringsIn(wanted).some((text) => newSide.includes(text)));
    this.#gates = alarms.filter(({ address }) => graph.index(canaryGates).has(address));
    this.#otherAlarms = alarms.filter((alarm) => !this.#gates.includes(alarm));
  }

  #then(draft: Draft): Draft {
    relate(draft, { after: this.#last });
    this.#last = [draft];
    return draft;
  }

  #guard(wait: Draft): Draft {
    const progress = { hadTraffic: this.#hadTraffic, alarms: this.#isWatched ? this.#gates : [] };
    const undo = takeBack(this.canary, this.wanted, progress, this.steps);
    return this.#then(Object.assign(wait, { keep: 'required', undo }));
  }

  /** An autoscaler or a schedule would shrink the old pool as its share falls, and it may need all of it back at any moment. */
  holdOldPool(): void {
    const { stable } = this.canary;
    const { min, count } = stable.facts.capacity;
    const own = this.steps.beside(this.steps.node, stable);
    for (const schedule of threatsTo(this.canary))
      this.#then(deleteSchedule(schedule, own, `set the old pool's schedule ${schedule.name} aside`));
    if (min < count) this.#then(updatePool(`keep the old pool at ${count} or more`, { MinSize: count }, own, {}));
  }

  /** Returns the last wait for the members' health, unless the last watch has just seen to that. */
  growFor(share: number): Draft | undefined {
    const { canary, wanted, steps } = this;
    const [MinSize, MaxSize] = [membersFor(share, canary, steps), canary.capacity.max];
    if (this.#least < MinSize || this.#most !== MaxSize) {
      this.#then(updatePool(`grow the new pool to ${MinSize}`, { MinSize, MaxSize }, steps, {}));
      [this.#least, this.#most] = [MinSize, MaxSize];
    } else if (this.#isWatched && share < 100) return undefined;
    const summary = `wait until ${countOf({ length: MinSize }, 'new member')} can take ${share}%`;
    const waits = groupsOf(canary).map((group) =>
      this.#guard(steps.wait(summary, 'poolServing', servingInput(group, wanted, steps))),
    );
    return waits.at(-1);
  }

  shiftTo(share: number): void {
    for (const [place, action] of this.#actions) {
      const next = actionAt(place, share);
      const summary = `send ${share}% of ${nameOfPlace(place)} to ${this.steps.label(place.groups.next)}`;
      if (differs(action, next)) this.#then(setAction(summary, place, next, this.steps.beside(place.sender), {}));
      this.#actions.set(place, next);
    }
    this.#hadTraffic = true;
  }

  watch(stop: Canary['stops'][number], started: Draft | undefined): void {
    const { canary, wanted, steps } = this;
    const alarms = gateAlarms(steps, !steps.live);
    if (started && !this.#isWatched) relate(started, { readies: this.#gates.map(({ id }) => worthWatching(id)) });
    this.#isWatched = true;
    const input = {
      ...stop,
      pool: poolNameIn(steps),
      grace: graceOf(wanted, steps),
      groups: onePerGroup(canary).map(({ groups: { next }, balancer }) => ({
        registry: next,
        label: labelOf(next),
        balancer: labelOf(balancer),
      })),
      alarms: alarms.map(({ name }) => name),
    };
    const uses = [...alarms, ...this.#gates].flatMap(({ id }) => id ?? []);
    this.#guard(steps.wait(`watch it at ${stop.share}% for ${stop.bake} s`, 'canaryPassed', input, { uses }));
  }

  /** A pool that has yet to be attached waits for the target group's own check, so that cannot wait for this. */
  promote(isAttached: boolean, schedules: SizeSchedule[]): void {
    const { canary, steps } = this;
    const states = [promoted, targetsHealthy, ...(isAttached ? [newMembersHealthy] : [])];
    const alarms = [...this.#otherAlarms, ...(this.#isWatched ? [] : this.#gates)];
    const readies = [
      ...groupsOf(canary).flatMap((group) => states.map((state) => state(group))),
      ...alarms.map(({ id }) => worthWatching(id)),
    ];
    const grown = this.growFor(100);
    if (grown) relate(grown, { readies });
    for (const schedule of schedules)
      this.#then(putSchedule(schedule, steps, { readies: groupsOf(canary).map((group) => promoted(group)) }));

    const { min } = canary.capacity;
    const occupies = canary.places.map(({ balancer, groups }) => attachmentSlot(balancer, groups.stable));
    if (this.#least !== min) this.#then(updatePool(`let it shrink to ${min}`, { MinSize: min }, steps, { occupies }));
  }
}

export function deployCanary(
  canary: Canary,
  existing: PoolFields,
  wanted: PoolFields,
  steps: Steps,
  attached: Draft[],
): void {
  warnOfBlindSpots(canary, steps);
  steps.needsNoStep('size');
  const chain = new Chain(canary, wanted, steps);
  if (canary.stops.length > 0) chain.holdOldPool();
  for (const stop of canary.stops) {
    const started = chain.growFor(stop.share);
    chain.shiftTo(stop.share);
    chain.watch(stop, started);
  }
  const schedules = changedSchedules(existing.schedules, heldBackBy(canary, wanted));
  steps.changing('schedules', () => chain.promote(attached.length === 0, schedules));
}
