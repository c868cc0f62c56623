/** Reads and writes trueup's own JSON files. */
import { readFileSync, statSync } from 'node:fs';
import { readFile, realpath, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { LIMITS } from '../manifest/limits.js';
import { decodeText, isOwnOutput } from '../manifest/sources.js';
import { type SchemaName, validatorFor } from '../manifest/validators.js';
import { API_VERSION } from '../model/address.js';
import { isDefined } from '../model/collections.js';
import { codeOf, TrueupError } from '../model/problem.js';
import { damaged, type Format, type Origin, storedProblem } from '../model/stored.js';
import { problemsOf } from './failures.js';

export type FileOrigin = Origin & { file: string };

function readText(origin: FileOrigin): string {
  const unreadable = (reason = 'no reason given') =>
    storedProblem(origin, `Cannot read this ${origin.format.noun} (${reason}).`, 'Check the name.');
  try {
    // A device or a pipe may never end.
    if (statSync(origin.file).isFile()) return decodeText(readFileSync(origin.file));
  } catch (error) {
    throw unreadable(codeOf(error));
  }
  throw unreadable('it is not a file');
}

export function readStored(file: string, format: Format): unknown {
  const text = readText({ file, format });
  try {
    return JSON.parse(text);
  } catch {
    // JSON's own message quotes the file, which may hold user data.
    throw damaged({ file, format }, 'it is not JSON');
  }
}

/** Refuses a stored value that does not fit its schema, and names the field at fault. */
export function checkShape<T>(value: unknown, schema: SchemaName, origin: Origin): asserts value is T {
  const validate = validatorFor(schema);
  validate(value);
  const [error] = validate.errors ?? [];
  if (!error) return;
  const [, field = error.params.missingProperty] = error.instancePath.split('/');
  throw damaged(origin, `"${field}" is missing or malformed`);
}

export const unwritable = (origin: FileOrigin, reason = 'no reason given'): TrueupError =>
  storedProblem(
    origin,
    `Cannot write this ${origin.format.noun} (${reason}).`,
    'Name a file in a folder that you can write to.',
  );

/** Gives one path for all the names of a file, links included. */
export const realPathOf = (file: string): Promise<string> => realpath(file).catch(() => resolve(file));

async function holdsManifests(file: string): Promise<boolean> {
  const found = await stat(file).catch(() => undefined);
  if (!found?.isFile() || found.size > LIMITS.fileBytes) return false;
  const text = await readFile(file).then(decodeText, () => undefined);
  return text !== undefined && !isOwnOutput(text) && text.includes(API_VERSION);
}

/** Refuses an `--out` that would overwrite one of the command's `inputs`, or anyone's manifests. */
export async function checkOutput(file: string, inputs: (string | undefined)[]): Promise<void> {
  const [output, ...read] = await Promise.all([file, ...inputs.filter(isDefined)].map(realPathOf));
  const isInput = read.some((input) => input === output);
  if (!isInput && !(await holdsManifests(file))) return;
  throw new TrueupError({
    position: { file },
    cause: `--out would overwrite this file, which ${isInput ? 'the command reads' : 'holds manifests'}.`,
    fix: 'Name another.',
  });
}

/** Writes the file whole or not at all, and lets only its owner read it. */
export async function writeStored(file: string, format: Format, text: string): Promise<void> {
  const fail = (error: unknown) => Promise.reject(unwritable({ file, format }, codeOf(error)));
  // The rename would put a file in the place of a device such as /dev/null.
  const found = await stat(file).catch(() => undefined);
  if (found && !found.isFile()) throw unwritable({ file, format }, 'it is not a file');
  await writeFileAtomic(file, text, { mode: 0o600 }).catch(fail);
}

/** Runs work on a stored value. No schema covers every field of every kind, so an unexpected error means a damaged file. */
export async function blamingFile<T>(origin: Origin, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw problemsOf(error) ? error : Object.assign(damaged(origin), { cause: error });
  }
}
