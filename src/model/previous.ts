/**
 * What a resource had before a change that is still being watched, kept in its tags so that a later run can put it back.
 * The format is stored data: see docs/formats.md.
 */
import { chunks, isRecord, sortBy } from './collections.js';
import { canonicalJson } from './json.js';
import type { Tags } from './tags.js';

const PREFIX = 'trueup:previous:';
const FORMAT = 1;
const LONGEST_VALUE = 255;

export const previousKeys = (tags: Tags): string[] =>
  sortBy(
    Object.keys(tags).filter((key) => key.startsWith(PREFIX)),
    (key) => Number(key.slice(PREFIX.length)),
  );

/** In base64, since a load balancer's tags take few characters. The dot ends it, whatever tags a longer one has left. */
export function previousTags(previous: object): Tags {
  const text = `${FORMAT}:${Buffer.from(canonicalJson(previous)).toString('base64')}.`;
  return Object.fromEntries(
    chunks([...text], LONGEST_VALUE).map((part, index) => [PREFIX + (index + 1), part.join('')]),
  );
}

/** Undefined if there is no record, or one that is damaged or of another format. */
export function previousIn(tags: Tags): Record<string, unknown> | undefined {
  const parts = previousKeys(tags).map((key) => tags[key]);
  const [, format, content = ''] = /^(\d+):([^.]*)\./.exec(parts.join('')) ?? [];
  if (Number(format) !== FORMAT) return undefined;
  try {
    const previous: unknown = JSON.parse(Buffer.from(content, 'base64').toString());
    return isRecord(previous) ? previous : undefined;
  } catch {
    return undefined;
  }
}
