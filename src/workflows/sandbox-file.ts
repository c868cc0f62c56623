/** A sandbox that lasts from one command to the next. */
import { existsSync, statSync } from 'node:fs';
import { isRecord } from '../model/collections.js';
import type { Stack } from '../model/desired.js';
import { messageOf } from '../model/problem.js';
import { checkChecksum, checksumOf, type Format, type Origin, storedProblem } from '../model/stored.js';
import { Sandbox } from '../sandbox/index.js';
import { type Waiting, whileLocked } from './file-lock.js';
import { blamingFile, readStored, writeStored } from './files.js';

const format: Format = { noun: 'sandbox', version: 1, fix: 'Name another file to start afresh.' };

function restore(stored: unknown, origin: Origin): Sandbox {
  try {
    return Sandbox.fromJSON(stored);
  } catch (error) {
    throw storedProblem(origin, `Cannot open this sandbox. ${messageOf(error)}`);
  }
}

type Work<T> = (sandbox: Sandbox) => Promise<T>;

/** A text that changes with every save of the file. */
function versionOf(file: string): string | undefined {
  if (!existsSync(file)) return undefined;
  const { ino, mtimeMs } = statSync(file);
  return `${ino} ${mtimeMs}`;
}

/** Commands that write lock the file. A command that only reads needs no lock, since a save replaces the file whole. */
export function withSandboxFile<T>(
  file: string,
  stack: Stack,
  writing: Waiting | undefined,
  work: Work<T>,
): Promise<T> {
  const run = () => openAndSave(file, stack, work);
  return writing ? whileLocked({ file, format }, writing, run) : run();
}

/** Saves the sandbox after work that wrote anything, however the work ended. */
async function openAndSave<T>(file: string, { account, region }: Stack, work: Work<T>): Promise<T> {
  const origin = { file, format };
  const opened = versionOf(file);
  const stored = opened ? readStored(file, format) : undefined;
  const sandbox = stored === undefined ? new Sandbox({ account, region }) : restore(stored, origin);
  // A file that a program wrote with `JSON.stringify(sandbox)` has no checksum, and so may be damaged unnoticed.
  const isUnchecked = isRecord(stored) && !('checksum' in stored);
  if (isRecord(stored) && !isUnchecked) await blamingFile(origin, () => checkChecksum(stored, origin));
  if (region && region !== sandbox.region) {
    throw storedProblem(
      origin,
      `This sandbox is in ${sandbox.region}, not ${region}.`,
      'Use one file for each region.',
    );
  }

  async function save(): Promise<void> {
    // Another command may have taken the lock over, if this process was suspended for long.
    if (versionOf(file) !== opened) {
      throw storedProblem(origin, 'This sandbox was changed meanwhile, so this run is not saved.', 'Run it again.');
    }
    const content = JSON.parse(JSON.stringify(sandbox));
    await writeStored(file, format, JSON.stringify({ ...content, checksum: checksumOf(content) }));
  }

  async function workAndSave(): Promise<T> {
    try {
      return await work(sandbox);
    } finally {
      if (sandbox.calls.some(({ write }) => write)) await save();
    }
  }
  return isUnchecked ? blamingFile(origin, workAndSave) : workAndSave();
}
