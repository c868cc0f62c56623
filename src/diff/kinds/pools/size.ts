/** A pool's size, which a turndown sets aside without changing what is wanted. */

import { without } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { differs } from '../../../model/json.js';
import type { Spec } from '../../../model/kinds/index.js';
import { unitsOf } from '../../../model/kinds/pools/auto-scaling-group.js';
import { SCHEDULE_NAMES } from '../../../model/kinds/pools/pool-extras.js';
import type { SizeSchedule } from '../../../model/kinds/pools/schedules.js';
import {
  type Capacity,
  type Size,
  TURNDOWN_TAG,
  turndownIn,
  writeCapacity,
} from '../../../model/kinds/pools/turndown.js';
import type { Tags } from '../../../model/tags.js';
import { type Draft, type Relations, relate } from '../../contract/draft.js';
import type { Node } from '../../contract/graph.js';
import { continuedIn } from '../../contract/graph.js';
import { targetsHealthy } from '../balancing/keys.js';
import { ownPoolsOf, registriesOf } from '../balancing/targets/attachments.js';
import { afterTrafficStops, settlingToShrink } from '../balancing/targets/settling.js';
import { lostEndOf } from './losses.js';
import { type Pool, type PoolFields, poolNameIn, protectedMembers, type Steps, updatePool } from './pool.js';
import { changedSchedules, clearSchedules, putSchedule } from './schedules.js';
import { poolTags } from './tags.js';

type PoolNode = Node<'AutoScalingGroup'>;

export const sizeInput = ({ min, max, count }: Size) => ({ MinSize: min, MaxSize: max, DesiredCapacity: count });

export const fitted = ({ min, max, count }: Size, current: number): Capacity => ({
  min,
  max,
  count: count ?? Math.min(max, Math.max(min, current)),
});

export const allAt = (size: number): Capacity => ({ min: size, max: size, count: size });

export function resolveTurndown({ turndown }: Spec<'AutoScalingGroup'>, size: Size): PoolFields['turndown'] {
  if (!turndown) return {};
  const { down, up, timeZone } = turndown;
  return {
    down: down ? { cron: down, timeZone, ...allAt(turndown.size) } : undefined,
    up: up ? { cron: up, timeZone, ...size } : undefined,
  };
}

/** The size that the pool has or, if it is turned down, returns to. */
export function observeSize({ tags, fields, facts }: Pool, wanted: Size): Size {
  const { min, max, count } = facts.isTurnedDown ? (turndownIn(tags) ?? fields.turndown.up ?? wanted) : facts.capacity;
  return { min, max, count: wanted.count === undefined ? undefined : count };
}

/** A pool whose wanted size has come down to the size that it has is no longer turned down. */
export const isDown = ({ tags, facts }: Pool, wanted: Size): boolean =>
  facts.isTurnedDown &&
  (turndownIn(tags)
    ? wanted.min !== facts.capacity.min || wanted.max !== facts.capacity.max
    : wanted.max > facts.capacity.max);

/** The capacity once the plan has run. A successor takes over its predecessor's, turned down or not. */
export function capacityAfter(node: PoolNode, wanted: Size): Capacity {
  const live = continuedIn(node);
  if (live && isDown(live, wanted)) return live.facts.capacity;
  return fitted(wanted, live?.facts.capacity.count ?? node.declared?.spec.size.initial ?? 0);
}

/** Whether no member is left to check once the plan has run. A range at 0 keeps those that are protected. */
export function endsEmpty(node: PoolNode): boolean {
  if (!node.wanted) return false;
  const { max, count } = capacityAfter(node, node.wanted.size);
  const keepsMembers = max > 0 && node.current && protectedMembers(node.current).length > 0;
  return count === 0 && !keepsMembers;
}

/** The record of a turndown that returns to the wanted size. */
const recordFor = ({ tags }: Pool, wanted: Size) => writeCapacity(fitted(wanted, turndownIn(tags)?.count ?? 0));

/** A successor has no schedule yet, so only a record can tell that it is turned down. */
export const inheritedTurndown = (predecessor: Pool | undefined, wanted: Size): Tags =>
  predecessor && isDown(predecessor, wanted) ? { [TURNDOWN_TAG]: recordFor(predecessor, wanted) } : {};

/** A pool shrinks only once whatever takes over its traffic is ready. */
export function shrinking({ max }: Size, { fields, facts }: Pool, steps: Steps): Relations {
  if (max >= unitsOf(facts.members)) return {};
  const touches = registriesOf(fields);
  if (max > 0) return { stage: 'leave', touches, settles: settlingToShrink(touches, steps) };
  const isShared = (id: Id) => ownPoolsOf(id, steps).some(({ wanted }) => wanted?.size.max);
  const gatedBy = touches.filter(isShared).map(targetsHealthy);
  return {
    stage: 'leave',
    touches,
    gatedBy,
    settles: gatedBy.length > 0 ? settlingToShrink(touches, steps) : afterTrafficStops(touches, steps).settles,
    hazards: { downtime: 'terminates every member' },
  };
}

export function resize(size: Size, steps: Steps, relations: Relations): Draft {
  const summary =
    size.min === size.max
      ? `resize to ${size.min}`
      : `keep between ${size.min} and ${size.max}${size.count === undefined ? '' : `, now ${size.count}`}`;
  return updatePool(summary, sizeInput(size), steps, relations);
}

function changeTurndown(existing: PoolFields, wanted: PoolFields, steps: Steps, after: (Draft | undefined)[]) {
  const AutoScalingGroupName = poolNameIn(steps);
  let last = after;
  for (const way of ['up', 'down'] as const) {
    const schedule = wanted.turndown[way];
    if (!differs(existing.turndown[way], schedule)) continue;
    const action = { AutoScalingGroupName, ScheduledActionName: SCHEDULE_NAMES[way] };
    const step = schedule
      ? steps.call(
          `go ${way} at ${schedule.cron}`,
          'autoscaling:PutScheduledUpdateGroupAction',
          { ...action, Recurrence: schedule.cron, TimeZone: schedule.timeZone, ...sizeInput(schedule) },
          { after: last, drops: lostEndOf(SCHEDULE_NAMES[way], steps.live) },
        )
      : steps.call(`no longer go ${way} by schedule`, 'autoscaling:DeleteScheduledAction', action, { after: last });
    last = [step];
  }
  return last;
}

/** Also drops the record of a turndown that is over: the pool has come up by its schedule, or never went down. */
function changeRunningSize(live: Pool, wanted: Size, steps: Steps) {
  const { min, max, count } = live.facts.capacity;
  const isResized = differs({ min, max, count: wanted.count === undefined ? undefined : count }, wanted);
  const resized = isResized ? resize(wanted, steps, shrinking(wanted, live, steps)) : undefined;
  const record = turndownIn(live.tags);
  return { resized, last: record ? relate(poolTags.remove(record.keys, steps), { after: [resized] }) : resized };
}

/** A pool that is turned down stays so. The size to return to goes into its record, unless its schedule tells. */
function changeRecordedSize(live: Pool, wanted: PoolFields, steps: Steps): Draft | undefined {
  const record = turndownIn(live.tags);
  if (!record && wanted.turndown.down?.max === live.facts.capacity.max) return undefined;
  const [key = TURNDOWN_TAG] = record?.keys ?? [];
  const next = recordFor(live, wanted.size);
  return live.tags[key] === next ? undefined : poolTags.set({ [key]: next }, steps);
}

/** Changes the size, and then the scheduled actions but for those that a canary holds back. Returns the step that resizes. */
export function changeSize(
  existing: PoolFields,
  wanted: PoolFields,
  steps: Steps,
  canary: { heldBack: SizeSchedule[] } | undefined,
): Draft | undefined {
  const { live, node } = steps;
  const { resized, last } = steps.changing('size', (): { resized?: Draft | undefined; last?: Draft | undefined } => {
    if (!live || canary) return {};
    if (isDown(live, wanted.size)) return { last: changeRecordedSize(live, wanted, steps) };
    return changeRunningSize(live, wanted.size, steps);
  });
  // Schedules come last, or a crash could leave an old size that the new schedule makes look like a turndown.
  const cleared = steps.changing('schedules', () => clearSchedules(existing, wanted, steps));
  const after = steps.changing('turndown', () => changeTurndown(existing, wanted, steps, [last, ...cleared]));
  const due = without(changedSchedules(existing.schedules, wanted.schedules), canary?.heldBack ?? []);
  for (const schedule of due) steps.changing('schedules', () => putSchedule(schedule, steps, { after }));
  // While only its schedule has a pool turned down, its size is read from the action that turns it up.
  const isSizeInSchedule = live?.facts.isTurnedDown && !turndownIn(live.tags);
  // If that action is left as found, the pool is resized once it is up again.
  const isLeftAsFound = node.declared?.spec.lifecycle.ignore.includes('turndown');
  if (isSizeInSchedule && (isLeftAsFound || differs(existing.turndown.up, wanted.turndown.up)))
    steps.needsNoStep('size');
  return resized;
}
