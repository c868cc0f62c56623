/** Lets one process at a time change a file. */
import { constants, existsSync } from 'node:fs';
import { access } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../model/problem.js';
import { storedProblem } from '../model/stored.js';
import { type FileOrigin, realPathOf, unwritable } from './files.js';

/** The lock of a process that was killed is taken over after this long. */
const STALE_MS = 20_000;
const POLL_MS = 100;

export interface Waiting {
  seconds: number;
  signal?: AbortSignal | undefined;
  /** Called once, if there is a wait. */
  onWait(notice: string): void;
}

/** Gives the function that frees the lock, or nothing while another process holds it. */
async function tryToLock(origin: FileOrigin): Promise<(() => Promise<void>) | undefined> {
  // Loaded late: the library listens for signals from the moment it loads, which only a writer needs.
  const { lock } = (await import('proper-lockfile')).default;
  const path = await realPathOf(origin.file);
  // Hidden, so that a search of the folder for manifests passes over the lock.
  const lockfilePath = join(dirname(path), `.${basename(path)}.lock`);
  try {
    if (existsSync(path)) await access(path, constants.W_OK);
    return await lock(path, { lockfilePath, realpath: false, stale: STALE_MS, onCompromised: () => undefined });
  } catch (error) {
    if (codeOf(error) === 'ELOCKED') return undefined;
    throw unwritable(origin, codeOf(error));
  }
}

/** A file that cannot be written is refused before the work starts. */
export async function whileLocked<T>(origin: FileOrigin, waiting: Waiting, work: () => Promise<T>): Promise<T> {
  const deadline = performance.now() + waiting.seconds * 1000;
  let release = await tryToLock(origin);
  if (!release && waiting.seconds > 0) waiting.onWait(`Waiting for another command that is writing to ${origin.file}.`);
  while (!release) {
    if (performance.now() >= deadline) {
      const cause = `Another command is writing to this ${origin.format.noun}.`;
      throw storedProblem(origin, cause, `Let it end. If it was killed, try again in ${STALE_MS / 1000} seconds.`);
    }
    await sleep(POLL_MS, undefined, { signal: waiting.signal });
    release = await tryToLock(origin);
  }
  try {
    return await work();
  } finally {
    await release().catch(() => undefined);
  }
}
