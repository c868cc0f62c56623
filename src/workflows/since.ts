/** `--since`: finds the documents that differ from those of a commit. Only the files that differ are read from it. */
import { realpathSync, statSync } from 'node:fs';
import { dirname, relative, resolve, sep } from 'node:path';
import { changesFrom, parseFormer } from '../manifest/former.js';
import type { Manifests, Overrides } from '../manifest/load.js';
import { decodeText, isOwnOutput, MANIFEST_FILE, type Source } from '../manifest/sources.js';
import { groupBy, sortedSet } from '../model/collections.js';
import { TrueupError } from '../model/problem.js';
import type { Changed } from '../model/saved-plan.js';
import { Commit, type Difference, isInside } from './git.js';

const NOT_IN_GIT = 'Give files or folders in the repository, or drop --since.';

/** Runs before the manifests are loaded, so that nobody waits for input that cannot be used. */
export function refuseStreams(paths: readonly string[]): void {
  if (paths.some((path) => path === '-' || statSync(path, { throwIfNoEntry: false })?.isFIFO()))
    throw new TrueupError({ cause: '--since cannot compare standard input or a pipe with a commit.', fix: NOT_IN_GIT });
}

const realPathOf = (path: string) => (statSync(path, { throwIfNoEntry: false }) ? realpathSync(path) : resolve(path));

const isManifestIn = (path: string, folder: string) =>
  isInside(path, folder) && MANIFEST_FILE.test(path) && !(sep + relative(folder, path)).includes(`${sep}.`);

/** The files of a stack beside those of a commit. */
class Comparison {
  readonly #differing: ReadonlySet<string>;

  constructor(
    private readonly commit: Commit,
    private readonly differences: Difference[],
    private readonly tracked: ReadonlySet<string>,
    /** The real path of each file that the manifests are in, or name. */
    private readonly paths: ReadonlyMap<string, string>,
    /** Those of the manifests. A file that was removed from beside them counts, since they may be given by a pattern. */
    private readonly folders: string[],
  ) {
    this.#differing = new Set(differences.map(({ path }) => path));
  }

  isTracked(file: string): boolean {
    return this.tracked.has(this.#pathOf(file));
  }

  isSame(file: string): boolean {
    return this.isTracked(file) && !this.#differing.has(this.#pathOf(file));
  }

  /** git does not say what such a link led to. */
  changedLink(): string | undefined {
    const isOnTheWay = (link: string) =>
      this.folders.some((folder) => isInside(link, folder)) ||
      [...this.paths.keys()].some((file) => isInside(resolve(file), link));
    return this.differences.find(({ isLink, path }) => isLink && isOnTheWay(path))?.path;
  }

  /** The files that held documents then, and are gone or hold none of those of the `sources`. */
  emptied(sources: Source[]): Source[] {
    const present = new Set(sources.map(({ file }) => this.#pathOf(file)));
    const listed = new Set(this.paths.values());
    return this.differences
      .filter(({ path, isRemoved }) => !present.has(path) && (isRemoved || listed.has(path)))
      .filter(({ path }) => this.folders.some((folder) => isManifestIn(path, folder)))
      .map(({ path }) => ({ file: path, baseDir: dirname(path), text: '' }));
  }

  /** With the files that it names as they were, too. None for a file that is new. */
  asItWas(source: Source): Source[] {
    const bytesOf = (file: string) => (this.isSame(file) ? undefined : this.commit.read(this.#pathOf(file)));
    const text = this.isSame(source.file) ? source.text : decodeText(bytesOf(source.file) ?? new Uint8Array());
    const unwritten = { get: (name: string) => bytesOf(resolve(source.baseDir, name)) };
    return text && !isOwnOutput(text) ? [{ ...source, text, unwritten }] : [];
  }

  #pathOf(file: string): string {
    return this.paths.get(file) ?? realPathOf(file);
  }
}

async function compare(ref: string, given: readonly string[], files: string[], sources: Source[]): Promise<Comparison> {
  const paths = new Map(sortedSet(files).map((file) => [file, realPathOf(file)]));
  const [first = '.'] = given.map(realPathOf);
  const commit = await Commit.find(ref, statSync(first).isDirectory() ? first : dirname(first));
  const stray = given.find((path) => !isInside(realPathOf(path), commit.top));
  if (stray)
    throw new TrueupError({
      position: { file: stray },
      cause: `This is not in the same git repository as ${given[0]}.`,
      fix: NOT_IN_GIT,
    });

  const folders = sortedSet([...given.map(realPathOf), ...sources.map(({ file }) => dirname(paths.get(file) ?? file))]);
  const [differences, tracked] = await Promise.all([
    commit.differences(),
    commit.filesIn(sortedSet([...folders, ...Array.from(paths.values(), dirname)])),
  ]);
  return new Comparison(commit, differences, tracked, paths, folders);
}

/** Undefined where the whole stack has to be read. `onWhole` is told why, unless the Stack itself has changed. */
export async function changedSince(
  ref: string,
  paths: readonly string[],
  { desired, documents = [], files = [] }: Manifests,
  overrides: Overrides,
  onWhole: (reason: string) => void,
): Promise<Changed | undefined> {
  const bySource = groupBy(documents, ({ yaml }) => yaml.source);
  const sources = [...bySource.keys()];
  const comparison = await compare(ref, paths, files, sources);
  const link = comparison.changedLink();
  if (link) return void onWhole(`the link or submodule ${relative('.', link)} has changed`);

  // Any document may use the Stack's values.
  const home = documents.find(({ kind }) => kind === 'Stack')?.yaml.source;
  const areAllInDoubt = home && !comparison.isSame(home.file);
  const filesOf = (source: Source) => [source.file, ...(bySource.get(source) ?? []).flatMap((one) => one.files)];
  const inDoubt = sources.filter(
    (source) => areAllInDoubt || source === home || !filesOf(source).every((file) => comparison.isSame(file)),
  );
  const earlier = [...inDoubt, ...comparison.emptied(sources)].flatMap((source) => comparison.asItWas(source));
  const former = parseFormer(earlier, overrides);
  if (!former) return void onWhole(`the manifests of ${ref} do not load, or hold no Stack`);

  const compared = inDoubt.flatMap((source) => bySource.get(source) ?? []);
  const unknown = documents.filter(
    (one) => one.yaml.usesSet?.() || !one.files.every((file) => comparison.isTracked(file)),
  );
  return changesFrom(former, desired, compared, unknown);
}
