import { Cron } from 'croner';
import { anyOf, decoded, defaulted, InvalidValue, integer, object, oneOf, optional, text } from '../../schema.js';
import type { Tags } from '../../tags.js';

export interface Capacity {
  min: number;
  max: number;
  count: number;
}

/** A scheduled action. One that leaves `count` out leaves it to the limits. */
export interface Schedule extends Omit<Capacity, 'count'> {
  count?: number | undefined;
  cron: string;
  timeZone?: string | undefined;
}

export const TURNDOWN_TAG = 'trueup:turndown';
/** Kubecost's cluster-turndown leaves the same record under this key. */
const KUBECOST_TAG = 'cluster.turndown.previous';

export const writeCapacity = ({ min, max, count }: Capacity): string => `${min}/${max}/${count}`;

/** The capacity from before a turndown, and the tags that record it. */
export function turndownIn(tags: Tags): (Capacity & { keys: string[] }) | undefined {
  const keys = [TURNDOWN_TAG, KUBECOST_TAG].filter((key) => /^\d{1,6}\/\d{1,6}\/\d{1,6}$/.test(tags[key] ?? ''));
  const [min = 0, max = 0, count = 0] = tags[keys[0] ?? '']?.split('/').map(Number) ?? [];
  return keys.length > 0 ? { min, max, count, keys } : undefined;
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
