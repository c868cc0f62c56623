/** A pool's `schedules`: sizes that AWS sets at given times. */
import { repeats } from '../../collections.js';
import type { Refuse } from '../../problem.js';
import { constrained, type Decoded, optional, required } from '../../schema.js';
import { integer, list, object, text } from '../../values.js';
import { cron, moment, nextRun, type Timing, timeZone, writeMoment } from './times.js';
import type { Size, TurndownSettings } from './turndown.js';

const count = integer(0, 100_000);

const schedule = object({
  name: required(
    constrained(
      text(),
      { pattern: '^(?!trueup-)[^:\\x00-\\x1f]{1,255}$' },
      { cause: 'A name is one line with no colon, and does not start with "trueup-".', fix: 'Choose another.' },
    ),
    'Its name in AWS.',
  ),
  cron: optional(cron, 'When it runs.'),
  timeZone: optional(timeZone, 'Of `cron`; by default UTC.'),
  start: optional(moment, 'Its first run. Without `cron`, its only one.'),
  end: optional(moment, 'It does not run after this.'),
  min: optional(count, 'The fewest members from then on.'),
  max: optional(count, 'The most members from then on.'),
  size: optional(count, 'The size at that moment. The autoscaler may change it afterwards.'),
});

export const schedules = list(schedule);

export type SizeSchedule = Decoded<typeof schedule>;

export const schedulePart = ({ name }: { name: string }): string => `schedule ${name}`;

/** AWS fails an action that would break a limit, so only one that moves a limit outwards can end a turndown. */
export const canWake = ({ min = Infinity, max }: SizeSchedule, turndown: TurndownSettings | false): boolean =>
  turndown !== false && (max !== undefined || min < turndown.size);

export const canShrink = ({ min, max, size }: SizeSchedule, members: number): boolean =>
  [min, max, size].some((value) => value !== undefined && value < members);

/** A leap year stands for all years, since validation has no clock. */
const SAMPLE_YEAR = { start: Date.UTC(2028, 0), end: Date.UTC(2029, 0) };

/** A moment at which the schedule runs while `down` and `up` have the pool turned down, if there is one. */
function runWhileDown(one: SizeSchedule, down: Timing, up: Timing): number | undefined {
  const timing = one.cron ? { cron: one.cron, timeZone: one.timeZone } : one;
  let run = nextRun(timing, one.cron ? SAMPLE_YEAR.start : 0);
  while (run !== undefined && (!one.cron || run < SAMPLE_YEAR.end)) {
    const [nextDown = Infinity, nextUp = Infinity] = [nextRun(down, run - 1000), nextRun(up, run - 1000)];
    if (nextUp < nextDown || nextDown === run) return run;
    run = nextDown < Infinity ? nextRun(timing, nextDown - 1000) : undefined;
  }
  return undefined;
}

function checkTurndown(one: SizeSchedule, at: string, turndown: TurndownSettings | false, refuse: Refuse): void {
  if (turndown === false || !turndown.down || !canWake(one, turndown)) return;
  const [down, up] = [turndown.down, turndown.up].map((cron) => ({ cron, timeZone: turndown.timeZone }));
  const run = down && up?.cron ? runWhileDown(one, down, up) : undefined;
  if (turndown.up && run === undefined) return;
  const example = run === undefined ? '' : `, as on ${new Date(run).toUTCString().slice(0, 3)} ${writeMoment(run)}`;
  const fix =
    'Let it run only between turndown.up and turndown.down, or give it no max and no min below turndown.size.';
  refuse(at, `It could wake the group while turndown.down has it turned down${example}.`, fix);
}

function checkSizes(one: SizeSchedule, at: string, all: SizeSchedule[], size: Size, refuse: Refuse): void {
  const given = [one.min, one.size, one.max].filter((value) => value !== undefined);
  const least = one.min ?? Math.min(size.min, ...all.flatMap(({ min }) => min ?? []));
  const most = one.max ?? Math.max(size.max, ...all.flatMap(({ max }) => max ?? []));
  const inOrder = [least, ...given, most];
  if (given.length === 0) refuse(at, 'It changes nothing.', 'Give min, max or size.');
  else if (inOrder.some((value, index) => value < (inOrder[index - 1] ?? 0)))
    refuse(
      at,
      'AWS would fail it, since its sizes break the limits.',
      `Keep min, size and max in order, from ${least} to ${most}.`,
    );
}

export function checkSchedules(
  {
    schedules: all = [],
    size,
    turndown,
  }: { schedules?: SizeSchedule[] | undefined; size: Size; turndown: TurndownSettings | false },
  refuse: Refuse,
): void {
  if (all.length === 0) return;
  for (const [{ name }, index] of repeats(all, (one) => one.name))
    refuse(`/spec/schedules/${index}/name`, `Two schedules are named ${name}.`, 'Rename one.');
  const { down, up, timeZone: zone } = turndown || {};
  const turns: Timing[] = [down, up].flatMap((cron) => (cron ? { cron, timeZone: zone } : []));
  const momentOf = ({ start, cron, timeZone = 'UTC' }: Timing) => start ?? `${cron} ${timeZone}`;
  const clashing = repeats([...turns, ...all], momentOf).map(([one]) => one);
  for (const [index, one] of all.entries()) {
    const at = `/spec/schedules/${index}`;
    checkSizes(one, at, all, size, refuse);
    if (!one.cron && !one.start) refuse(at, 'It never runs.', 'Give cron or start.');
    else if (one.start && one.end && one.end <= one.start)
      refuse(`${at}/end`, 'It ends before it starts.', 'Give a later end.');
    else if (clashing.includes(one))
      refuse(at, 'Another action runs at the same moment, and AWS allows one that does.', 'Move it by a minute.');
    else checkTurndown(one, at, turndown, refuse);
  }
}
