/** What one commit holds, and how the working tree differs from it. Every path here is absolute. */
import { execFile, execFileSync } from 'node:child_process';
import { relative, resolve, sep } from 'node:path';
import { promisify } from 'node:util';
import { codeOf, TrueupError } from '../model/problem.js';

const LINK_MODES = ['120000', '160000'];
const UNLIMITED = { maxBuffer: Number.POSITIVE_INFINITY };

const git = async (cwd: string, ...args: string[]) =>
  (await promisify(execFile)('git', ['--literal-pathspecs', ...args], { cwd, ...UNLIMITED })).stdout;

export const isInside = (path: string, folder: string): boolean => path === folder || path.startsWith(folder + sep);

export interface Difference {
  path: string;
  isRemoved: boolean;
  /** It is or was a symbolic link or a submodule. */
  isLink: boolean;
}

function unusable(error: unknown): TrueupError {
  if (codeOf(error) === 'ENOENT')
    return new TrueupError({ cause: '--since needs git, which was not found.', fix: 'Install it, or drop --since.' });
  const said = error instanceof Error && 'stderr' in error ? String(error.stderr).split('\n', 1)[0] : '';
  const fix = 'Run it on a checkout that git can read, or drop --since.';
  return new TrueupError({ cause: `--since needs the manifests in a git repository. git says "${said}".`, fix });
}

function unknownRef(ref: string, isShallow: boolean): TrueupError {
  // No name in git has two dots in a row.
  if (ref.includes('..'))
    return new TrueupError({
      cause: `--since takes one commit, and "${ref}" is a range.`,
      fix: 'Give the commit to start from, such as origin/main. It is compared with the files as they are now.',
    });
  if (!isShallow)
    return new TrueupError({
      cause: `git knows no commit "${ref}".`,
      fix: 'Check the name, or run "git fetch". A branch that was not checked out here is written like origin/main.',
    });
  return new TrueupError({
    cause: `This clone is shallow, and does not have the commit "${ref}".`,
    fix: 'Run "git fetch --unshallow", or clone in full: "fetch-depth: 0" on GitHub, "GIT_DEPTH: 0" on GitLab.',
  });
}

export class Commit {
  private constructor(
    readonly top: string,
    private readonly hash: string,
  ) {}

  static async find(ref: string, folder: string): Promise<Commit> {
    const [repository, hash] = await Promise.all([
      git(folder, 'rev-parse', '--show-toplevel', '--is-shallow-repository').catch((error) =>
        Promise.reject(unusable(error)),
      ),
      git(folder, 'rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`).catch(() => ''),
    ]);
    const [top = '', isShallow] = repository.split('\n');
    // "^main" is a range, which git also verifies.
    if (!/^[0-9a-f]+\n$/.test(hash)) throw unknownRef(ref, isShallow === 'true');
    return new Commit(resolve(top), hash.trim());
  }

  /** Files that git does not track are not among them. */
  async differences(): Promise<Difference[]> {
    const raw = await git(this.top, 'diff', '--raw', '-z', '--no-renames', '--ignore-submodules=none', this.hash, '--');
    return Array.from(raw.matchAll(/:(\d+) (\d+) \S+ \S+ (\w)\0([^\0]*)\0/g), ([, before, after, status, path]) => ({
      path: resolve(this.top, path ?? ''),
      isRemoved: status === 'D',
      isLink: LINK_MODES.some((mode) => mode === before || mode === after),
    }));
  }

  async filesIn(folders: string[]): Promise<Set<string>> {
    const inside = folders.filter((one) => isInside(one, this.top)).map((one) => relative(this.top, one) || '.');
    const names = await git(this.top, 'ls-tree', '-r', '-z', '--name-only', this.hash, '--', ...inside);
    return new Set(names.split('\0').map((name) => resolve(this.top, name)));
  }

  /** As a checkout would write it, so that line endings and encryption make no difference. Undefined if it has none. */
  read(path: string): Buffer | undefined {
    const object = `${this.hash}:${relative(this.top, path).replaceAll(sep, '/')}`;
    try {
      return execFileSync('git', ['cat-file', '--filters', object], { cwd: this.top, stdio: 'pipe', ...UNLIMITED });
    } catch {
      return undefined;
    }
  }
}
