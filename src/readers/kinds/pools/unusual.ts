/** Cuts a part of a reply down to its extras. */
import equal from 'fast-deep-equal';

const isEmpty = (value: unknown) =>
  value === undefined || (typeof value === 'object' && JSON.stringify(value).length <= 2);

/** Without the entries that are empty or at their default. Undefined if none is left. */
export function unusual<T extends object>(found: T, defaults: Record<string, unknown> = {}): T | undefined {
  const kept = Object.entries(found).filter(([key, value]) => !isEmpty(value) && !equal(value, defaults[key]));
  return kept.length > 0 ? (Object.fromEntries(kept) as T) : undefined;
}
