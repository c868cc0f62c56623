import { isUtf8 } from 'node:buffer';
import { createReadStream, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { getSystemErrorMap } from 'node:util';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { sortBy } from '../model/collections.js';
import { codeOf, messageOf, type Problem } from '../model/problem.js';
import { InvalidValue } from '../model/schema.js';
import { LIMITS } from './limits.js';

export interface Source {
  file: string;
  text: string;
  /** A U+FFFD in the text may stand for bytes that are no text. Otherwise the author wrote that character. */
  mayHaveLostBytes?: boolean;
  /** The folder that file names in the text are relative to. */
  baseDir: string;
  /** Files that the text names and the disk does not hold: `import` has yet to write them, or they are a commit's. */
  unwritten?: Pick<ReadonlyMap<string, Buffer>, 'get'>;
}

export interface SourceOptions {
  /** Anchors the file names in manifests that come from standard input. */
  baseDir?: string | undefined;
  stdin?: Readable | undefined;
}

export const MANIFEST_FILE = /\.(ya?ml|json)$/i;
const TOO_LARGE = `it is larger than ${LIMITS.fileBytes / 2 ** 20} MiB`;

/** Reads UTF-8, and UTF-16 with a byte order mark. Other bytes become U+FFFD. */
export const decodeText = (bytes: Uint8Array): string => legacyHookDecode(bytes, 'utf-8');

/** Saved plans, snapshots, sandboxes and JSON results all start with their format's version, as does an IAM policy. */
export const isOwnOutput = (text: string): boolean => /^\s*\{\s*"(formatVersion|Version)"\s*:/.test(text);

function reasonOf(error: unknown): string {
  // Node's own message would quote the file name, which may be user data.
  if (codeOf(error) === 'ERR_INVALID_ARG_VALUE') return 'no file can have such a name';
  const known = [...getSystemErrorMap().values()].find(([code]) => code === codeOf(error));
  return known?.[1] ?? messageOf(error);
}

/** Stops soon after the limit, since the stream may never end. */
async function readBytes(stream: Readable): Promise<Buffer> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const part of stream) {
    parts.push(Buffer.from(part));
    size += part.length;
    if (size > LIMITS.fileBytes) break;
  }
  return Buffer.concat(parts);
}

/**
 * Reads files, folders and `-`. A folder is searched at any depth, without its hidden entries and trueup's own output.
 * A file reached twice is read once.
 */
export async function readSources(paths: readonly string[], options: SourceOptions = {}) {
  const sources: Source[] = [];
  const problems: Problem[] = [];
  const visited = new Set<string>();

  function add(bytes: Buffer, file: string, baseDir: string, isNamed: boolean): void {
    const text = decodeText(bytes);
    if (isOwnOutput(text)) {
      const fix =
        'Leave it out. A saved plan goes after --plan, a snapshot after --snapshot, a sandbox after --sandbox.';
      if (isNamed) problems.push({ position: { file }, cause: "This is trueup's own output, not a manifest.", fix });
      return;
    }
    if (bytes.length > LIMITS.fileBytes) throw new Error(TOO_LARGE);
    sources.push({ file, text, baseDir, mayHaveLostBytes: !isUtf8(bytes) });
  }

  async function visit(path: string, isNamed: boolean): Promise<void> {
    if (path === '-' && isNamed)
      return add(await readBytes(options.stdin ?? process.stdin), '<stdin>', options.baseDir ?? '.', true);
    const entry = statSync(path);
    if (!(isNamed || entry.isDirectory() || (entry.isFile() && MANIFEST_FILE.test(path)))) return;
    // A pipe, as from `<(helm template)`, has no real path.
    const identity = entry.isFIFO() ? path : realpathSync.native(path);
    if (visited.has(identity)) return;
    if (visited.add(identity).size > LIMITS.files) throw new Error(`there are more than ${LIMITS.files} files`);
    if (!entry.isDirectory()) {
      // A stream costs more than a small file does. What has no size, such as a pipe, may never end.
      const isSmall = entry.isFile() && entry.size > 0 && entry.size <= LIMITS.fileBytes;
      return add(isSmall ? readFileSync(path) : await readBytes(createReadStream(path)), path, dirname(path), isNamed);
    }
    for (const child of sortBy(readdirSync(path, { withFileTypes: true }), ({ name }) => name)) {
      // Other files are not even looked at: another run's temporary file may be gone by now.
      const isSkipped = child.name.startsWith('.') || (child.isFile() && !MANIFEST_FILE.test(child.name));
      if (!isSkipped && visited.size <= LIMITS.files) await attempt(join(path, child.name), false);
    }
  }

  const attempt = (path: string, isNamed: boolean) =>
    visit(path, isNamed).catch((error) => {
      // `trueup plan "$(cat stack.yaml)"` gives a whole manifest, user data and all, for a path.
      const file = path.includes('\n') ? '<a path of several lines>' : path;
      const fix = 'Give readable files, folders of them, or - for standard input.';
      problems.push({ position: { file }, cause: `Cannot read this: ${reasonOf(error)}.`, fix });
    });

  for (const path of new Set(paths)) await attempt(path, true);
  return { sources, problems };
}

/** Errors quote only names of this form. Any other may be user data that was given as `file` in place of `text`. */
const PLAIN_FILE_NAME = /^[\w./-]{0,200}\.\w{1,8}$/;

/** Reads a file that a manifest names. */
export function readBeside({ baseDir, unwritten }: Source, name: string): Buffer {
  const content = unwritten?.get(name);
  if (content) return content;
  const path = resolve(baseDir, name);
  try {
    const entry = statSync(path);
    if (!entry.isFile()) throw new Error('it is not a file');
    if (entry.size > LIMITS.fileBytes) throw new Error(TOO_LARGE);
    return readFileSync(path);
  } catch (error) {
    const cause = `Cannot read ${PLAIN_FILE_NAME.test(name) ? name : 'the file named here'}: ${reasonOf(error)}.`;
    throw new InvalidValue(cause, 'Name a file relative to this manifest, or give the content as "text".');
  }
}
