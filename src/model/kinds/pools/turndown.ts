import { Cron } from 'croner';
import { decoded, defaulted, InvalidValue, optional } from '../../schema.js';
import type { Tags } from '../../tags.js';
import { anyOf, integer, object, oneOf, text } from '../../values.js';

export interface Capacity {
  min: number;
  max: number;
  count: number;
}

/** Without a `count`, the current one stays as far as the limits allow. */
export interface Size extends Omit<Capacity, 'count'> {
  count?: number | undefined;
}

/** A scheduled action. */
export interface Schedule extends Size {
  /** Absent only where someone has made the action run once. */
  cron?: string | undefined;
  timeZone?: string | undefined;
}

export const TURNDOWN_TAG = 'trueup:turndown';
/** Kubecost's cluster-turndown leaves the same record under this key. */
const KUBECOST_TAG = 'cluster.turndown.previous';

export const writeCapacity = ({ min, max, count }: Capacity): string => `${min}/${max}/${count}`;

/** The capacity from before a turndown, and the tags that record it. */
export function turndownIn(tags: Tags): (Capacity & { keys: string[] }) | undefined {
  const records = [TURNDOWN_TAG, KUBECOST_TAG].flatMap((key) => {
    const [, min, max, count] = tags[key]?.match(/^(\d{1,6})\/(\d{1,6})\/(\d{1,6})$/) ?? [];
    return count ? { key, capacity: { min: Number(min), max: Number(max), count: Number(count) } } : [];
  });
  return records[0] && { ...records[0].capacity, keys: records.map(({ key }) => key) };
}

const cron = decoded(text({ maxLength: 255, title: 'a cron expression' }), (given) => {
  const expression = given.trim().split(/\s+/).join(' ');
  try {
    // The library also knows seconds, nicknames, L, W and #, which Auto Scaling does not.
    const isPlain = /^[\d*,/ -]+$/.test(expression.replace(/[a-z]{3}/gi, '1')) && expression.split(' ').length === 5;
    if (isPlain && new Cron(expression, { paused: true })) return expression;
  } catch {}
  const fix = 'Give five fields: minute, hour, day, month and weekday, such as "0 20 * * 1-5".';
  throw new InvalidValue(`"${given}" is not a cron expression that AWS takes.`, fix);
});

const timeZone = decoded(text({ title: 'a time zone' }), (name) => {
  try {
    new Intl.DateTimeFormat('en', { timeZone: name });
    return name;
  } catch {
    throw new InvalidValue(`"${name}" is not a time zone.`, 'Give an IANA name such as Europe/Berlin.');
  }
});

export const turndown = anyOf(
  oneOf(false),
  object({
    size: defaulted(integer(0), 0, 'The size while it is turned down.'),
    down: optional(cron, 'When AWS turns it down.'),
    up: optional(cron, 'When AWS turns it up.'),
    timeZone: optional(timeZone, 'Of both; by default UTC.'),
  }),
);
