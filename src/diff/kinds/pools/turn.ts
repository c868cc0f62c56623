/** `turndown` and `turnup`: a pool's size, and whatever would undo that or go on running. */
import type { Spec } from '../../../model/kinds/index.js';
import { canWake, schedulePart } from '../../../model/kinds/pools/schedules.js';
import { type Capacity, TURNDOWN_TAG, turndownIn, writeCapacity } from '../../../model/kinds/pools/turndown.js';
import { outlastsMembers, whileTurnedDown } from '../../../model/kinds/pools/warm-pool.js';
import { isRecorded } from '../../../model/ownership.js';
import type { FieldChange } from '../../../model/plan.js';
import { settingPart } from '../../../model/setting.js';
import { type Draft, relate } from '../../contract/draft.js';
import { type Pool, type PoolFields, protectedMembers, type Steps } from './pool.js';
import {
  changedSchedules,
  deleteSchedule,
  describeSchedule,
  observeSchedules,
  putSchedule,
  resolveSchedules,
} from './schedules.js';
import { describeWarmPool } from './show.js';
import { allAt, fitted, resize, shrinking } from './size.js';
import { poolTags } from './tags.js';
import { putWarmPool } from './warm-pool.js';

type Way = 'down' | 'up';
type PoolSpec = Spec<'AutoScalingGroup'>;

interface Turned {
  drafts: Draft[];
  changes: FieldChange[];
}

/** The manifest's schedules that have been applied, and that could end a turndown. */
const wakersOf = ({ schedules = [], turndown, lifecycle }: PoolSpec, { tags }: Pool) =>
  lifecycle.ignore.includes('schedules')
    ? []
    : schedules.filter((one) => canWake(one, turndown) && isRecorded(tags, schedulePart(one)));

function turnSchedules(way: Way, spec: PoolSpec, live: Pool, steps: Steps): Turned {
  const schedules = wakersOf(spec, live);
  const wanted = resolveSchedules({ ...spec, schedules }, way === 'down', steps);
  const existing = observeSchedules(live, wanted).filter(({ name }) => schedules.some((one) => one.name === name));
  const drafts = [
    ...existing
      .filter(({ name }) => !wanted.some((one) => one.name === name))
      .map((one) => deleteSchedule(one, steps, `set the schedule ${one.name} aside`)),
    ...changedSchedules(existing, wanted).map((one) => putSchedule(one, steps)),
  ];
  const change = { name: 'schedules', before: existing.map(describeSchedule), after: wanted.map(describeSchedule) };
  return { drafts, changes: drafts.length > 0 ? [change] : [] };
}

function turnWarmPool(way: Way, { warmPool: given, lifecycle }: PoolSpec, live: Pool, steps: Steps): Turned {
  const found = live.fields.warmPool;
  if (found === false || found?.state !== 'running') return { drafts: [], changes: [] };
  const isOurs = isRecorded(live.tags, settingPart('warmPool')) && !lifecycle.ignore.includes('warmPool');
  if (!isOurs && way === 'down' && outlastsMembers(found))
    steps.warn('Its warm pool keeps running, since no manifest gives it.');
  const sizes = way === 'down' ? whileTurnedDown(found) : given || found;
  const wanted = isOurs ? { ...found, min: sizes.min, max: sizes.max } : found;
  const put = putWarmPool(found, wanted, steps, {});
  const change = { name: 'warmPool', before: describeWarmPool(found), after: describeWarmPool(wanted) };
  return put ? { drafts: [put], changes: [change] } : { drafts: [], changes: [] };
}

/** The capacity to return to. A pool that its own schedule has emptied gets room again, or no record could tell that it is down. */
function awakeCapacity(live: Pool, wanted: PoolFields, spec: PoolSpec): Capacity {
  const { capacity, isTurnedDown } = live.facts;
  if (isTurnedDown) return turndownIn(live.tags) ?? fitted(live.fields.turndown.up ?? wanted.size, 0);
  const wakers = wakersOf(spec, live);
  if (!spec.turndown || capacity.max > spec.turndown.size || wakers.length === 0) return capacity;
  return { ...capacity, max: Math.max(spec.size.max, ...wakers.map(({ max = 0 }) => max)) };
}

/** The record is written before the pool shrinks and dropped after it has grown, so either can be repeated. */
export function turnDownOrUp(way: Way, live: Pool, wanted: PoolFields, steps: Steps): FieldChange[] {
  const { capacity, isTurnedDown } = live.facts;
  const spec = steps.node.declared?.spec;
  if (!spec) return [];
  const record = turndownIn(live.tags);
  const awake = awakeCapacity(live, wanted, spec);
  const asleep = spec.turndown && allAt(isTurnedDown ? spec.turndown.size : Math.min(spec.turndown.size, capacity.max));
  const goal = way === 'up' ? awake : asleep;
  if (!goal || (!isTurnedDown && (way === 'down' ? awake.max <= goal.max : !record))) return [];

  const isRecordStale = !record || writeCapacity(record) !== writeCapacity(awake);
  const isMoving = writeCapacity(goal) !== writeCapacity(capacity);
  const recorded =
    way === 'down' && isRecordStale ? poolTags.set({ [TURNDOWN_TAG]: writeCapacity(awake) }, steps) : undefined;
  const schedules = turnSchedules(way, spec, live, steps);
  const hazards = { downtime: goal.max === 0 && live.facts.members.length > 0 && 'terminates every member' };
  const { settles } = way === 'down' && isMoving ? shrinking(goal, live, steps) : {};
  const after = [recorded, ...(way === 'down' ? schedules.drafts : [])];
  const resized = isMoving ? resize(goal, steps, { after, hazards, settles }) : undefined;
  const warmPool = turnWarmPool(way, spec, live, steps);
  for (const draft of schedules.drafts) relate(draft, { after: [way === 'down' ? recorded : resized] });
  for (const draft of warmPool.drafts) relate(draft, { after: [recorded, resized] });

  const guarded = protectedMembers(live);
  if (way === 'down' && guarded.length > goal.max)
    steps.warn(`Members that are protected from scale-in keep running: ${guarded.join(', ')}.`);
  if (way === 'up' && record)
    relate(poolTags.remove(record.keys, steps), { after: [resized, ...schedules.drafts, ...warmPool.drafts] });
  const sizes = (['min', 'max', 'count'] as const)
    .filter((name) => capacity[name] !== goal[name])
    .map((name) => ({ name: `size.${name}`, before: capacity[name], after: goal[name] }));
  return [...sizes, ...schedules.changes, ...warmPool.changes];
}
