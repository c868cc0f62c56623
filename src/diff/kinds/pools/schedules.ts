/** A pool's `schedules`. Scheduled actions that others made stay. */
import { keyOfValue, sortBy } from '../../../model/collections.js';
import { differs } from '../../../model/json.js';
import type { Spec } from '../../../model/kinds/index.js';
import { othersOf, SCHEDULE_NAMES } from '../../../model/kinds/pools/pool-extras.js';
import { canWake, type SizeSchedule, schedulePart } from '../../../model/kinds/pools/schedules.js';
import { describeTiming, nextRun, startsAfter, writeMoment } from '../../../model/kinds/pools/times.js';
import { isRecorded } from '../../../model/ownership.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Scope } from '../../contract/scope.js';
import { diffSet } from '../../sets/diff-set.js';
import { type Pool, type PoolFields, poolNameIn, type Steps } from './pool.js';

/** The time of the snapshot, which is the only clock that a plan has. */
export const timeOf = ({ graph }: Scope): number => Date.parse(graph.inquiry.snapshot.time);

/** As AWS would have it after `from`: it forgets an action that is over, and takes no start in the past. */
function pendingAfter(schedule: SizeSchedule, from: number, now: number): SizeSchedule[] {
  const next = nextRun(schedule, from);
  if (next === undefined) return [];
  const needsStart = startsAfter(schedule, now) || next !== nextRun(schedule, now);
  return [{ ...schedule, start: needsStart ? writeMoment(next) : undefined }];
}

/** While a pool is down, a schedule that could wake it starts only after `turndown.up`. Without that, it is taken away. */
export function resolveSchedules(spec: Spec<'AutoScalingGroup'>, isDown: boolean, scope: Scope): SizeSchedule[] {
  const { schedules = [], turndown } = spec;
  const now = timeOf(scope);
  const { up: cron, timeZone } = turndown || {};
  return sortBy(schedules, ({ name }) => name).flatMap((schedule) => {
    const from = isDown && canWake(schedule, turndown) ? nextRun({ cron, timeZone }, now) : now;
    return from === undefined ? [] : pendingAfter(schedule, from, now);
  });
}

/** The schedules that are wanted or recorded. */
export function observeSchedules({ facts, tags }: Pool, wanted: SizeSchedule[] = []): SizeSchedule[] {
  return (facts.extras?.schedules ?? []).flatMap(({ isPostponed, ...found }) => {
    const given = wanted.find(({ name }) => name === found.name);
    if (!given && !isRecorded(tags, schedulePart(found))) return [];
    return { ...found, start: given?.start || isPostponed || !found.cron ? found.start : undefined };
  });
}

export function describeSchedule({ name, min, max, size, ...timing }: SizeSchedule): string {
  const sizes = Object.entries({ min, max, size }).filter(([, value]) => value !== undefined);
  return `${name}: ${describeTiming(timing)}, ${sizes.map((pair) => pair.join(' ')).join(', ')}`;
}

export function putSchedule(schedule: SizeSchedule, steps: Steps, relations?: Relations): Draft {
  const input = {
    AutoScalingGroupName: poolNameIn(steps),
    ScheduledActionName: schedule.name,
    Recurrence: schedule.cron,
    TimeZone: schedule.timeZone,
    StartTime: schedule.start,
    EndTime: schedule.end,
    MinSize: schedule.min,
    MaxSize: schedule.max,
    DesiredCapacity: schedule.size,
  };
  // A plan holds times as text, where the SDK's type has dates.
  const work = { call: 'autoscaling:PutScheduledUpdateGroupAction', input: input as object } as Draft['work'];
  return steps.add(`set the schedule ${schedule.name}`, work, relations);
}

export function deleteSchedule({ name }: SizeSchedule, steps: Steps, summary = `delete the schedule ${name}`): Draft {
  const input = { AutoScalingGroupName: poolNameIn(steps), ScheduledActionName: name };
  return steps.call(summary, 'autoscaling:DeleteScheduledAction', input);
}

export const changedSchedules = (existing: SizeSchedule[] = [], wanted: SizeSchedule[] = []): SizeSchedule[] =>
  wanted.filter((one) => existing.every((found) => differs(found, one)));

/** The turndown's actions, in the form of the others. */
const turnsOf = ({ turndown }: PoolFields): SizeSchedule[] =>
  (['down', 'up'] as const).flatMap((way) => {
    const { cron, timeZone } = turndown[way] ?? {};
    return cron ? { name: SCHEDULE_NAMES[way], cron, timeZone } : [];
  });

/** AWS refuses an action whose next run is also another's. */
function rivalOf(schedule: SizeSchedule, others: SizeSchedule[], now: number): SizeSchedule | undefined {
  const next = nextRun(schedule, now);
  return others.find((other) => other.name !== schedule.name && next !== undefined && nextRun(other, now) === next);
}

export function checkMoments(existing: PoolFields, wanted: PoolFields, steps: Steps): void {
  const [before = [], after = []] = [existing, wanted].map((one) => [...turnsOf(one), ...(one.schedules ?? [])]);
  const theirs = othersOf(steps.live?.facts.extras?.schedules, before);
  for (const schedule of changedSchedules(before, after)) {
    const rival = rivalOf(schedule, [...theirs, ...after], timeOf(steps));
    if (!rival) continue;
    const way = keyOfValue(SCHEDULE_NAMES, schedule.name);
    const subject = way ? '' : ` as ${schedule.name}`;
    const cause = `The scheduled action ${rival.name} runs at the same moment${subject}, and AWS allows one that does.`;
    const fix = theirs.includes(rival) ? 'Delete it in AWS, or move this by a minute.' : 'Move one by a minute.';
    steps.refuse(way ? `/spec/turndown/${way}` : '/spec/schedules', cause, fix);
  }
}

/** Deletes the schedules that go, and those that have to give up their moment before another can take it. */
export function clearSchedules(existing: PoolFields, wanted: PoolFields, steps: Steps): Draft[] {
  const { removed, kept } = diffSet(existing.schedules ?? [], wanted.schedules ?? [], schedulePart);
  const inTheWay = kept
    .filter((pair) => differs(pair.existing, pair.wanted))
    .map((pair) => pair.existing)
    .filter((found) => rivalOf(found, [...turnsOf(wanted), ...(wanted.schedules ?? [])], timeOf(steps)));
  return [...removed, ...inTheWay].map((schedule) => deleteSchedule(schedule, steps));
}
