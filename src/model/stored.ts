/** What the files that trueup writes have in common. See docs/formats.md. */
import { isRecord } from './collections.js';
import { digest } from './json.js';
import { TrueupError } from './problem.js';
import type { Schema } from './schema.js';
import { object } from './values.js';

export interface Format {
  /** What errors call such a file: "saved plan". */
  noun: string;
  version: number;
  /** How to get a good file in place of a bad one. */
  fix: string;
}

/** Where a stored value came from. */
export interface Origin {
  format: Format;
  file?: string | undefined;
}

export const storedProblem = ({ format, file }: Origin, cause: string, fix = format.fix): TrueupError =>
  new TrueupError({ position: file === undefined ? undefined : { file }, cause, fix });

export const damaged = (origin: Origin, how = 'it holds something that trueup never writes'): TrueupError =>
  storedProblem(origin, `This ${origin.format.noun} is damaged or was edited: ${how}.`);

/** `key` is a field that only this format has. */
export function checkVersion(value: unknown, key: string, origin: Origin): asserts value is Record<string, unknown> {
  const { noun, version } = origin.format;
  const found = isRecord(value) ? value.formatVersion : undefined;
  if (typeof found === 'number' && found > version) {
    const cause = `This ${noun} has format ${found}, from a newer release. This one reads format ${version}.`;
    throw storedProblem(origin, cause, 'Upgrade trueup.');
  }
  if (found !== version || !isRecord(value) || !(key in value)) throw storedProblem(origin, `This is not a ${noun}.`);
}

export const checksumOf = (stored: object): string => digest({ ...stored, checksum: undefined }, 64);

export function checkChecksum(stored: Record<string, unknown>, origin: Origin): void {
  if (stored.checksum !== checksumOf(stored)) throw damaged(origin, 'its checksum does not match');
}

/** An object that has at least these fields. A stored file is checked only as far as trueup relies on it up front. */
export const withFields = (fields: Record<string, Schema>): Schema =>
  object(fields, { additionalProperties: undefined });

export const ifPresent = (schema: Schema): Schema => ({ ...schema, isOptional: true });
