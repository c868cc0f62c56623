/** `npm test` plays a fixed sample of what repeats by number. `npm run soak:tests` plays all of it. */

const IS_SOAK = process.env.TRUEUP_SOAK === '1';

/** How many cases to make. */
export const sized = (inSample, inSoak) => (IS_SOAK ? inSoak : inSample);

/** The middle one of each of `count` equal stretches, in order. */
export function sampleOf(items, count = 1) {
  if (IS_SOAK || items.length <= count) return items;
  return Array.from({ length: count }, (_, index) => items[Math.floor(((index + 0.5) * items.length) / count)]);
}
