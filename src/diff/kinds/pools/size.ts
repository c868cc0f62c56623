/** A pool's size, which a turndown sets aside without changing what is wanted. */

import { differs } from '../../../model/json.js';
import type { Spec } from '../../../model/kinds/index.js';
import type { PoolFields } from '../../../model/kinds/pools/auto-scaling-group.js';
import { SCHEDULE_NAMES } from '../../../model/kinds/pools/auto-scaling-group.js';
import { type Capacity, TURNDOWN_TAG, turndownIn, writeCapacity } from '../../../model/kinds/pools/turndown.js';
import type { FieldChange } from '../../../model/plan.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Tags } from '../../../model/tags.js';
import type { Draft, Relations } from '../../contract/draft.js';
import { relate } from '../../contract/draft.js';
import type { Drafter } from '../../contract/drafter.js';
import type { Node } from '../../contract/graph.js';
import { targetsHealthy } from '../balancing/keys.js';
import { poolsByRegistry, registriesOf } from '../balancing/targets/attachments.js';
import { afterTrafficStops, settlingToShrink } from '../balancing/targets/settling.js';
import { poolNameIn, poolTags } from './input.js';
import { lostEndOf } from './losses.js';

type Pool = Resource<'AutoScalingGroup'>;
type Steps = Drafter<'AutoScalingGroup'>;
type Size = PoolFields['size'];

export const sizeInput = ({ min, max, count }: Size) => ({ MinSize: min, MaxSize: max, DesiredCapacity: count });

const fitted = ({ min, max, count }: Size, current: number): Capacity => ({
  min,
  max,
  count: count ?? Math.min(max, Math.max(min, current)),
});

const allAt = (size: number): Capacity => ({ min: size, max: size, count: size });

export function resolveSchedules({ turndown }: Spec<'AutoScalingGroup'>, size: Size): PoolFields['turndown'] {
  if (!turndown) return {};
  const { down, up, timeZone } = turndown;
  return {
    down: down ? { cron: down, timeZone, ...allAt(turndown.size) } : undefined,
    up: up ? { cron: up, timeZone, ...size } : undefined,
  };
}

/** The size that it has, or returns to if it is turned down. */
export function observeSize({ tags, fields, facts }: Pool, wanted: Size): Size {
  const { min, max, count } = facts.isTurnedDown ? (turndownIn(tags) ?? fields.turndown.up ?? wanted) : facts.capacity;
  return { min, max, count: wanted.count === undefined ? undefined : count };
}

/** A pool whose wanted size has come down to the size that it has is no longer turned down. */
const isDown = ({ tags, facts }: Pool, wanted: Size): boolean =>
  facts.isTurnedDown &&
  (turndownIn(tags)
    ? wanted.min !== facts.capacity.min || wanted.max !== facts.capacity.max
    : wanted.max > facts.capacity.max);

/** What a new pool starts with: its predecessor's current size, and a record of its turndown, as it has no schedule yet. */
export function sizeAtBirth({ size }: PoolFields, { node }: Steps): { capacity: Capacity; tags: Tags } {
  const { predecessor, declared } = node;
  if (!predecessor || !isDown(predecessor, size))
    return { capacity: fitted(size, predecessor?.facts.capacity.count ?? declared?.spec.size.initial ?? 0), tags: {} };
  const record = turndownIn(predecessor.tags);
  return {
    capacity: predecessor.facts.capacity,
    tags: { [TURNDOWN_TAG]: writeCapacity(fitted(size, record?.count ?? 0)) },
  };
}

/** Whether it has no member once the plan has run, so that there is no health to wait for. */
export function endsEmpty({ current, predecessor, wanted, declared }: Node<'AutoScalingGroup'>): boolean {
  const live = current ?? predecessor;
  if (!wanted || !declared) return false;
  if (live && isDown(live, wanted.size)) return live.facts.capacity.count === 0;
  return fitted(wanted.size, live?.facts.capacity.count ?? declared.spec.size.initial).count === 0;
}

/** A pool shrinks only once whatever takes over its traffic is ready. */
function shrinking({ max }: Size, { fields, facts }: Pool, steps: Steps): Relations {
  if (max >= facts.members.length) return {};
  const touches = registriesOf(fields);
  if (max > 0) return { stage: 'leave', touches, settles: settlingToShrink(touches, steps) };
  const isShared = (id: string) =>
    steps.graph
      .index(poolsByRegistry)
      .get(id)
      ?.some(({ wanted }) => wanted?.size.max);
  const gatedBy = touches.filter(isShared).map(targetsHealthy);
  return {
    stage: 'leave',
    touches,
    gatedBy,
    settles: gatedBy.length > 0 ? settlingToShrink(touches, steps) : afterTrafficStops(touches, steps).settles,
    hazards: { downtime: 'terminates every member' },
  };
}

function resize(size: Size, steps: Steps, relations: Relations): Draft {
  const summary =
    size.min === size.max
      ? `resize to ${size.min}`
      : `keep between ${size.min} and ${size.max}${size.count === undefined ? '' : `, now ${size.count}`}`;
  const input = { AutoScalingGroupName: poolNameIn(steps.id), ...sizeInput(size) };
  return steps.call(summary, 'autoscaling:UpdateAutoScalingGroup', input, relations);
}

function diffSchedules(existing: PoolFields, wanted: PoolFields, steps: Steps, after?: Draft): void {
  const AutoScalingGroupName = poolNameIn(steps.id);
  let last = after;
  for (const way of ['up', 'down'] as const) {
    const schedule = wanted.turndown[way];
    if (!differs(existing.turndown[way], schedule)) continue;
    const action = { AutoScalingGroupName, ScheduledActionName: SCHEDULE_NAMES[way] };
    last = schedule
      ? steps.call(
          `go ${way} at ${schedule.cron}`,
          'autoscaling:PutScheduledUpdateGroupAction',
          { ...action, Recurrence: schedule.cron, TimeZone: schedule.timeZone, ...sizeInput(schedule) },
          { after: [last], drops: lostEndOf(SCHEDULE_NAMES[way], steps.live) },
        )
      : steps.call(`no longer go ${way} by schedule`, 'autoscaling:DeleteScheduledAction', action, { after: [last] });
  }
}

/** Returns the step that resizes it, if one does. While it is down, a new size goes into the record or the schedule. */
export function diffSize(existing: PoolFields, wanted: PoolFields, steps: Steps): Draft | undefined {
  const { live } = steps;
  const record = live && turndownIn(live.tags);
  let first: Draft | undefined;
  let resized: Draft | undefined;
  if (!live || !isDown(live, wanted.size)) {
    const current = live
      ? { ...live.facts.capacity, count: wanted.size.count === undefined ? undefined : live.facts.capacity.count }
      : existing.size;
    if (differs(current, wanted.size))
      resized = resize(wanted.size, steps, live ? shrinking(wanted.size, live, steps) : {});
    // It has come up by its schedule, or never went down.
    first = record ? relate(poolTags.remove(record.keys, steps), { after: [resized] }) : resized;
  } else if (record || differs(wanted.turndown.down?.max, live.facts.capacity.max)) {
    // Without the schedule that took it down, only a record can tell that it is down.
    const next = writeCapacity(fitted(wanted.size, record?.count ?? 0));
    const [key = TURNDOWN_TAG] = record?.keys ?? [];
    if (live.tags[key] !== next) first = poolTags.set({ [key]: next }, steps);
  }
  // Last, or a crash could leave an old size that the new schedule makes look like a turndown.
  diffSchedules(existing, wanted, steps, first);
  return resized;
}

/** The record is written before the pool shrinks and dropped after it has grown, so either can be repeated. */
export function turn(way: 'down' | 'up', live: Pool, wanted: PoolFields, steps: Steps): FieldChange[] {
  const { capacity, isTurnedDown } = live.facts;
  const settings = steps.node.declared?.spec.turndown;
  const record = turndownIn(live.tags);
  const awake = isTurnedDown ? (record ?? fitted(live.fields.turndown.up ?? wanted.size, 0)) : capacity;
  const goal = way === 'up' ? awake : settings && allAt(settings.size);
  if (!goal || (way === 'down' && !isTurnedDown && capacity.max <= goal.max)) return [];

  const isRecordStale = !record || writeCapacity(record) !== writeCapacity(awake);
  const isMoving = writeCapacity(goal) !== writeCapacity(capacity);
  const recorded =
    way === 'down' && isRecordStale ? poolTags.set({ [TURNDOWN_TAG]: writeCapacity(awake) }, steps) : undefined;
  const hazards = { downtime: goal.max === 0 && live.facts.members.length > 0 && 'terminates every member' };
  const { settles } = way === 'down' && isMoving ? shrinking(goal, live, steps) : {};
  const resized = isMoving ? resize(goal, steps, { after: [recorded], hazards, settles }) : undefined;
  const guarded = live.facts.members.filter(({ isProtected }) => isProtected).map(({ id }) => id);
  if (way === 'down' && guarded.length > goal.max)
    steps.warn(`Members that are protected from scale-in keep running: ${guarded.join(', ')}.`);
  if (way === 'up' && record) relate(poolTags.remove(record.keys, steps), { after: [resized] });
  return (['min', 'max', 'count'] as const)
    .filter((name) => capacity[name] !== goal[name])
    .map((name) => ({ name: `size.${name}`, before: capacity[name], after: goal[name] }));
}
