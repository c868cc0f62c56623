import { freeze, produce } from 'immer';
import type { AccessDocument } from '../model/access.js';
import { compareAddresses, isKind, NAME_PATTERN } from '../model/address.js';
import { groupBy } from '../model/collections.js';
import { type Declared, type Desired, REGION_PATTERN, resourceName, type Stack } from '../model/desired.js';
import { hasOwnTags } from '../model/kinds/index.js';
import { type Problem, type Refuse, TrueupError } from '../model/problem.js';
import { referencesIn } from '../model/reference.js';
import type { Tags } from '../model/tags.js';
import { checkReferences, checkReservedText, checkResource, exclusiveValues, type Names, namesIn } from './checks.js';
import { type Manifest, nameIn, readManifest } from './document.js';
import { Findings, inFileOrder } from './findings.js';
import { LIMITS } from './limits.js';
import { ruleCounter } from './rule-count.js';
import { readSources, type Source, type SourceOptions } from './sources.js';
import { parseDocuments, type YamlDocument } from './yaml.js';

export interface Manifests {
  desired: Desired;
  /** Adds the file, line and column to a problem that was found later, by the diff. */
  locate(problem: Problem): Problem;
  /** The files that hold the manifests, and those that the manifests name. */
  files?: string[];
}

/** The error for problems that were found after loading, each with its place in the files. */
export const located = ({ locate }: Manifests, problems: readonly Problem[]): TrueupError =>
  new TrueupError(inFileOrder(problems.map(locate)));

export interface Overrides {
  stack?: string | undefined;
  region?: string | undefined;
}

const NO_STACK: Problem = {
  cause: 'The manifests hold no Stack.',
  fix: 'Add one document with "kind: Stack", to name the stack.',
};

export async function loadManifests(
  paths: readonly string[],
  options: SourceOptions & Overrides = {},
): Promise<Manifests> {
  const { sources, problems } = await readSources(paths, options);
  return parseManifests(sources, options, problems);
}

/** A file that cannot be parsed is a finding, and the others are still read. */
export function documentsIn(sources: Source[], findings: Findings): YamlDocument[] {
  const documents = sources.flatMap((source) => {
    try {
      return parseDocuments(source);
    } catch (error) {
      if (!(error instanceof TrueupError)) throw error;
      for (const problem of error.problems) findings.add(problem);
      return [];
    }
  });
  const excess = documents[LIMITS.resources];
  if (excess) {
    const cause = `There are more than ${LIMITS.resources} documents.`;
    throw new TrueupError({ position: excess.locate(), cause, fix: 'Split the stack.' });
  }
  return documents;
}

/** Throws every problem at once, in the order of the files. `unread` are the problems of files that could not be read. */
export function parseManifests(sources: Source[], overrides: Overrides = {}, unread: Problem[] = []): Manifests {
  const findings = new Findings(unread);
  const documents = documentsIn(sources, findings);
  const areAllParsed = findings.isEmpty;
  const read = documents.map((document) => readManifest(document, findings));
  const manifests = read.filter((manifest) => manifest !== undefined);
  const unaddressed = new Set(documents.filter((_, index) => !read[index]).map(nameIn));
  const names = namesIn(manifests);
  checkDuplicates(manifests, findings);
  for (const manifest of manifests) {
    // A name may seem undeclared only because its file could not be read or parsed.
    if (areAllParsed) checkReferences(manifest, names, unaddressed, refuser(manifest, findings));
    checkReservedText(manifest.spec, '/spec', refuser(manifest, findings));
  }
  if (areAllParsed && unaddressed.size === 0 && !names.has('Stack')) findings.add(NO_STACK);
  const desired = assemble(manifests, names, overrides, findings);
  for (const problem of checkOverrides(overrides)) findings.add(problem);
  if (!desired || !findings.isEmpty) throw findings.toError();

  const files = [...sources.map(({ file }) => file), ...manifests.flatMap((manifest) => manifest.files)];
  return { desired: freeze(desired, true), locate: locator(manifests), files };
}

/** `--stack` changes the Stack's address, so its document is found by its kind alone. */
const documentKey = (address: string) => (address.startsWith('Stack/') ? 'Stack' : address);

function locator(manifests: Manifest[]): Manifests['locate'] {
  const documents = new Map(manifests.map(({ address, yaml }) => [documentKey(address), yaml]));
  return (problem) => {
    const document = problem.address === undefined ? undefined : documents.get(documentKey(problem.address));
    return { ...problem, position: document?.locate(problem.at) };
  };
}

const refuser =
  ({ address, yaml }: Manifest, findings: Findings): Refuse =>
  (at, cause, fix) =>
    findings.add({ address, at, cause, fix, position: yaml.locate(at) });

function checkDuplicates(manifests: Manifest[], findings: Findings): void {
  for (const [first, ...others] of groupBy(manifests, ({ address }) => documentKey(address)).values()) {
    const fix = first.kind === 'Stack' ? 'A run takes exactly one Stack.' : 'Rename or remove one.';
    for (const other of others) {
      const { file, line } = first.yaml.locate();
      refuser(other, findings)('/metadata/name', `${first.address} is already declared at ${file}:${line}.`, fix);
    }
  }
}

function stackOf({ name: declaredName, spec }: Manifest, overrides: Overrides, refuse: Refuse): Stack {
  const given = spec as Omit<Stack, 'name'>;
  const { stack: name = declaredName, region = given.region } = overrides;
  // Each environment that shares these manifests would take the former stack's resources for its own.
  if (given.renamedFrom && name !== declaredName) {
    const cause = `This renames "${given.renamedFrom}" to "${declaredName}", and --stack names another stack.`;
    refuse('/spec/renamedFrom', cause, 'Apply the rename without --stack, then remove renamedFrom.');
  }
  return { ...withScope(given, given.scope, refuse), name, region };
}

/** Without a valid Stack there is no result, but the resources are still checked. */
function assemble(manifests: Manifest[], names: Names, overrides: Overrides, findings: Findings): Desired | undefined {
  const stackManifest = manifests.find(({ kind }) => kind === 'Stack');
  const stack = stackManifest?.isValid
    ? stackOf(stackManifest, overrides, refuser(stackManifest, findings))
    : undefined;
  const checkRuleCount = ruleCounter();
  const taken = new Map<string, string>();
  const resources = manifests.flatMap((manifest): Declared[] => {
    const { kind, name, address, isValid } = manifest;
    if (!isValid || !isKind(kind)) return [];
    const refuse = refuser(manifest, findings);
    const spec = withScope(manifest.spec as Declared['spec'], stack?.scope ?? {}, refuse);
    const tags = hasOwnTags(kind) ? { ...stack?.tags, ...spec.tags } : {};
    const declared = { kind, name, address, spec: { ...spec, tags } };
    checkResource(declared, stack, names, refuse);
    checkRuleCount(declared, refuse);
    for (const [at, value] of exclusiveValues(declared)) {
      const key = `${kind}${at} ${value}`;
      if (value && taken.has(key)) refuse(at, `${taken.get(key)} has the same value here.`, 'Only one resource can.');
      taken.set(key, address);
    }
    return [declared];
  });
  resources.sort((left, right) => compareAddresses(left.address, right.address));
  const access = manifests
    .filter(({ kind, isValid }) => kind === 'Access' && isValid)
    .map((manifest) => ({
      ...withScope(manifest.spec as AccessDocument, stack?.scope ?? {}, refuser(manifest, findings)),
      address: manifest.address,
    }))
    .sort((left, right) => compareAddresses(left.address, right.address));
  return stack && { stack, resources, ...(access.length > 0 && { access }) };
}

/** Adds the tags of the Stack's `scope` to every lookup. */
function withScope<T>(spec: T, scope: Tags, refuse: Refuse): T {
  if (Object.keys(scope).length === 0) return spec;
  return produce(spec, (draft) => {
    for (const lookup of referencesIn(draft)) {
      if (!('tags' in lookup) || lookup.scoped === false) continue;
      const clash = Object.keys(scope).find((key) => (lookup.tags[key] ?? scope[key]) !== scope[key]);
      if (clash) refuse(lookup.at, `The Stack's scope has another value for "${clash}".`, 'Add "scoped: false".');
      lookup.tags = { ...lookup.tags, ...scope };
    }
  });
}

export function checkOverrides({ stack, region }: Overrides): Problem[] {
  const problems: Problem[] = [];
  if (stack !== undefined && !new RegExp(NAME_PATTERN).test(stack)) {
    problems.push({ cause: `"${stack}" cannot name a stack.`, fix: `Use ${resourceName.title}.` });
  }
  if (region !== undefined && !new RegExp(REGION_PATTERN).test(region)) {
    problems.push({ cause: `"${region}" is not a region.`, fix: 'Give one such as us-east-1.' });
  }
  return problems;
}
