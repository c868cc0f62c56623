const SECONDS_IN: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };

const PART = /(\d{1,9}(?:\.\d{1,9})?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)(?![a-z]) ?/gi;

/** The seconds in `10s`, `5m`, `1h30m` or `2 days`. Undefined for any other text. */
export function parseDuration(text: string): number | undefined {
  if (text === '' || text.replace(PART, '') !== '') return undefined;
  const parts = [...text.toLowerCase().matchAll(PART)];
  const seconds = parts.map(([, amount, unit = '']) => Number(amount) * Number(SECONDS_IN[unit.charAt(0)]));
  // In floating point, 1.1 hours are not quite 3,960 seconds.
  return Number(seconds.reduce((sum, part) => sum + part).toFixed(3));
}
