/** When a scheduled action runs. Moments are in epoch milliseconds, and are stored as ISO text in UTC. */
import { Cron } from 'croner';
import { decoded, InvalidValue } from '../../schema.js';
import { matching, text } from '../../values.js';

export interface Timing {
  cron?: string | undefined;
  timeZone?: string | undefined;
  start?: string | undefined;
  end?: string | undefined;
}

export const cron = decoded(text({ maxLength: 255, title: 'a cron expression' }), (given) => {
  const expression = given.trim().split(/\s+/).join(' ');
  try {
    // The library also knows seconds, nicknames, L, W and #, which Auto Scaling does not.
    const isPlain = /^[\d*,/ -]+$/.test(expression.replace(/[a-z]{3}/gi, '1')) && expression.split(' ').length === 5;
    if (isPlain && new Cron(expression, { paused: true })) return expression;
  } catch {}
  const fix = 'Give five fields: minute, hour, day, month and weekday, such as "0 20 * * 1-5".';
  throw new InvalidValue(`"${given}" is not a cron expression that AWS takes.`, fix);
});

export const timeZone = decoded(text({ title: 'a time zone' }), (name) => {
  try {
    new Intl.DateTimeFormat('en', { timeZone: name });
    return name;
  } catch {
    throw new InvalidValue(`"${name}" is not a time zone.`, 'Give an IANA name such as Europe/Berlin.');
  }
});

export const writeMoment = (moment: number | Date): string => new Date(moment).toISOString().replace('.000', '');

export const moment = decoded(
  matching(
    '^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d(:\\d\\d)?(Z|[+-]\\d\\d:\\d\\d)$',
    'a time with its offset, such as 2031-12-31T10:00:00Z',
  ),
  (given) => {
    const day = given.slice(0, 10);
    // Date.parse takes 30 February for a day in March.
    if (!Number.isNaN(Date.parse(given)) && writeMoment(Date.parse(day)).startsWith(day))
      return writeMoment(Date.parse(given));
    throw new InvalidValue(`There is no such time as "${given}".`, 'Check the date and the hour.');
  },
);

/** Someone else's action may have an expression that the library does not know. */
function nextOfCron({ cron, timeZone = 'UTC' }: Timing, after: number): number | undefined {
  try {
    return cron ? new Cron(cron, { timezone: timeZone }).nextRun(new Date(after))?.getTime() : undefined;
  } catch {
    return undefined;
  }
}

export const startsAfter = ({ start }: Timing, now: number): boolean => start !== undefined && Date.parse(start) > now;

/** Undefined once it has run for the last time. */
export function nextRun(timing: Timing, after: number): number | undefined {
  const next = startsAfter(timing, after) ? Date.parse(timing.start ?? '') : nextOfCron(timing, after);
  return next !== undefined && timing.end && next > Date.parse(timing.end) ? undefined : next;
}

/** AWS and the library may place a run an hour apart where the clocks change. */
const LEEWAY_MS = 3_600_000;

/** AWS reports the next run of every recurring action as its start, so only a later start says anything. */
export const isPostponed = (timing: Timing, now: number): boolean =>
  startsAfter(timing, (nextOfCron(timing, now) ?? Infinity) + LEEWAY_MS);

export const describeTiming = ({ cron, timeZone = 'UTC', start, end }: Timing): string =>
  [cron ? `${cron} ${timeZone}` : 'once', start && `${cron ? 'from' : 'at'} ${start}`, end && `until ${end}`]
    .filter(Boolean)
    .join(' ');
