import { type Decoded, defaulted, optional } from '../../schema.js';
import type { Tags } from '../../tags.js';
import { anyOf, integer, object, oneOf } from '../../values.js';
import { cron, timeZone } from './times.js';

export interface Capacity {
  min: number;
  max: number;
  count: number;
}

/** Without a `count`, the current one stays as far as the limits allow. */
export interface Size extends Omit<Capacity, 'count'> {
  count?: number | undefined;
}

/** The scheduled action that turns a pool down or up. */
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

export const turndown = anyOf(
  oneOf(false),
  object({
    size: defaulted(integer(0), 0, 'The size while it is turned down.'),
    down: optional(cron, 'When AWS turns it down.'),
    up: optional(cron, 'When AWS turns it up.'),
    timeZone: optional(timeZone, 'Of both; by default UTC.'),
  }),
);

export type TurndownSettings = Exclude<Decoded<typeof turndown>, false>;
