import type { Id } from '../../id.js';
import { type Decoded, decoded, optional } from '../../schema.js';
import { anyOf, flag, matching, object } from '../../values.js';

/** The highest price, or `market`. It is an object only beside `persistent`, since saved plans hold the plain form. */
export const spot = decoded(
  anyOf(
    flag,
    object({
      maxPrice: optional(matching('^\\d*\\.?\\d+$', 'a price such as 0.05'), 'Dollars an hour.'),
      persistent: optional(flag, 'When AWS needs it back, it is stopped and later started, rather than terminated.', {
        leftAsFound: 'until set',
      }),
    }),
  ),
  (value) => {
    if (typeof value === 'boolean') return value && 'market';
    const { maxPrice, persistent } = value;
    const price = maxPrice ? String(Number(maxPrice)) : 'market';
    return persistent === undefined ? price : { price, persistent };
  },
);

export const spotFieldsOf = (given: Decoded<typeof spot> | undefined) =>
  typeof given === 'object'
    ? { spot: given.price, persistentSpot: given.persistent }
    : { spot: given || undefined, persistentSpot: undefined };

/** The spot options of a persistent request. */
export const persistence = ({ hibernation }: { hibernation?: boolean | undefined }) =>
  ({ SpotInstanceType: 'persistent', InstanceInterruptionBehavior: hibernation ? 'hibernate' : 'stop' }) as const;

/** Recorded in the tags of an instance whose manifest asks for a persistent request. */
export const PERSISTENT_PART = 'persistent spot';

export interface SpotRequest {
  /** It is persistent and not cancelled, so it would launch another instance. */
  isStanding: boolean;
  /** AWS has stopped its instance, and alone can start it again. */
  isInterrupted: boolean;
  /** The latest that it launched. */
  instance?: Id | undefined;
  /** The stack that its tag names. */
  stack?: string | undefined;
}
