/** `--since`: finds the documents that differ from those of a commit. Only the files that differ are read from it. */
import { realpathSync, statSync } from 'node:fs';
import { dirname, relative, resolve, sep } from 'node:path';
import { changesFrom, parseFormer } from '../manifest/former.js';
import type { Manifests, Overrides } from '../manifest/load.js';
import { decodeText, isOwnOutput, MANIFEST_FILE, type Source } from '../manifest/sources.js';
import { groupBy, sortedSet } from '../model/collections.js';
import { TrueupError } from '../model/problem.js';
import type { Changed } from '../model/saved-plan.js';
import { Commit, isInside } from './git.js';

const NOT_IN_GIT = 'Give files or folders in the repository, or drop --since.';

/** Runs before the manifests are loaded, so that nobody waits for input that cannot be used. */
export function refuseStreams(paths: readonly string[]): void {
  if (paths.some((path) => path === '-' || statSync(path, { throwIfNoEntry: false })?.isFIFO()))
    throw new TrueupError({ cause: '--since cannot compare standard input or a pipe with a commit.', fix: NOT_IN_GIT });
}

const realPathOf = (path: string) => (statSync(path, { throwIfNoEntry: false }) ? realpathSync(path) : resolve(path));

const isManifestIn = (path: string, folder: string) =>
  isInside(path, folder) && MANIFEST_FILE.test(path) && !(sep + relative(folder, path)).includes(`${sep}.`);

/** Undefined where the whole stack has to be read. `onWhole` is told why, unless the Stack itself has changed. */
export async function changedSince(
  ref: string,
  paths: readonly string[],
  manifests: Manifests,
  overrides: Overrides,
  onWhole: (reason: string) => void,
): Promise<Changed | undefined> {
  const { documents = [], files = [] } = manifests;
  const real = new Map(sortedSet(files).map((file) => [file, realPathOf(file)]));
  const pathOf = (file: string) => real.get(file) ?? realPathOf(file);
  const sources = groupBy(documents, ({ yaml }) => yaml.source);
  const home = documents.find(({ kind }) => kind === 'Stack')?.yaml.source;
  const commit = await Commit.find(ref, dirname(pathOf(home?.file ?? '.')));
  const given = paths.map(realPathOf);
  for (const file of paths.filter((path) => !isInside(realPathOf(path), commit.top)))
    throw new TrueupError({ position: { file }, cause: "This is not in the Stack's git repository.", fix: NOT_IN_GIT });

  const [differences, tracked] = await Promise.all([
    commit.differences(),
    commit.filesIn(sortedSet([...given, ...Array.from(real.values(), dirname)])),
  ]);
  // A file that was removed from beside the others counts too, since the paths may come from a pattern.
  const folders = sortedSet([...given, ...Array.from(sources.keys(), ({ file }) => dirname(pathOf(file)))]);
  const isOnTheWay = (link: string) =>
    folders.some((folder) => isInside(link, folder)) || files.some((file) => isInside(resolve(file), link));
  const link = differences.find(({ isLink, path }) => isLink && isOnTheWay(path));
  if (link) return void onWhole(`the link or submodule ${relative('.', link.path)} has changed`);

  const differing = new Set(differences.map(({ path }) => path));
  const isSame = (path: string) => tracked.has(path) && !differing.has(path);
  function asItWas(path: string, source: Pick<Source, 'file' | 'baseDir'> & { text?: string }): Source[] {
    const bytes = isSame(path) && source.text !== undefined ? undefined : commit.read(path);
    const text = bytes ? decodeText(bytes) : isSame(path) && source.text;
    const get = (name: string) => {
      const named = pathOf(resolve(source.baseDir, name));
      return isSame(named) ? undefined : commit.read(named);
    };
    return text && !isOwnOutput(text) ? [{ ...source, text, unwritten: { get } }] : [];
  }

  // Any document may use the Stack's values.
  const areAllInDoubt = !isSame(pathOf(home?.file ?? '.'));
  const inDoubt = [...sources].filter(
    ([source, own]) =>
      source === home || areAllInDoubt || ![source.file, ...own.flatMap((one) => one.files)].map(pathOf).every(isSame),
  );
  const present = new Set(Array.from(sources.keys(), ({ file }) => pathOf(file)));
  const listed = new Set(real.values());
  const emptied = differences.filter(
    ({ path, isRemoved }) =>
      !present.has(path) && (isRemoved || listed.has(path)) && folders.some((folder) => isManifestIn(path, folder)),
  );
  const former = parseFormer(
    [
      ...inDoubt.flatMap(([source]) => asItWas(pathOf(source.file), source)),
      ...emptied.flatMap(({ path }) => asItWas(path, { file: path, baseDir: dirname(path) })),
    ],
    overrides,
  );
  if (!former) return void onWhole(`the manifests of ${ref} do not load, or hold no Stack`);
  const unknown = documents.filter(
    (one) => one.yaml.usesSet?.() || !one.files.map(pathOf).every((path) => tracked.has(path)),
  );
  return changesFrom(
    former,
    manifests.desired,
    inDoubt.flatMap(([, own]) => own),
    unknown,
  );
}
