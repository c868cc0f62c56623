import { freeze, produce } from 'immer';
import type { AccessDocument } from '../model/access.js';
import { compareAddresses, isKind, NAME_PATTERN } from '../model/address.js';
import { groupBy } from '../model/collections.js';
import { type Declared, type Desired, REGION_PATTERN, resourceName, type Stack } from '../model/desired.js';
import { differs } from '../model/json.js';
import { hasOwnTags } from '../model/kinds/index.js';
import { type Problem, type Refuse, TrueupError } from '../model/problem.js';
import { referencesIn } from '../model/reference.js';
import type { Tags } from '../model/tags.js';
import { checkCanaries } from './canaries.js';
import { checkReferences, checkReservedText, checkResource, exclusiveValues, type Names, namesIn } from './checks.js';
import { type Manifest, nameIn, readManifest } from './document.js';
import { expand, NO_STACK, unfilledHint } from './environments/expand.js';
import type { SetValues } from './environments/values.js';
import { Findings, inFileOrder } from './findings.js';
import { checkCount } from './limits.js';
import { ruleCounter } from './rule-count.js';
import { readSources, type Source, type SourceOptions } from './sources.js';
import { parseDocuments, type YamlDocument } from './yaml.js';

export interface Manifests {
  desired: Desired;
  /** Adds the file, line and column to a problem that was found later, by the diff. */
  locate(problem: Problem): Problem;
  /** The files that hold the manifests, and those that the manifests name. */
  files?: string[];
  /** With their variables filled in. Absent where the stack comes from no files. */
  documents?: Manifest[];
}

/** The error for problems that were found after loading, each with its place in the files. */
export const located = ({ locate }: Manifests, problems: readonly Problem[]): TrueupError =>
  new TrueupError(inFileOrder(problems.map(locate)));

export interface Overrides {
  stack?: string | undefined;
  region?: string | undefined;
  env?: string | undefined;
  set?: SetValues | undefined;
}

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
  checkCount(documents);
  return documents;
}

/** Throws every problem at once, in the order of the files. `unread` are the problems of files that could not be read. */
export function parseManifests(sources: Source[], overrides: Overrides = {}, unread: Problem[] = []): Manifests {
  const findings = new Findings(unread);
  return checkDocuments(sources, documentsIn(sources, findings), overrides, findings);
}

/** `findings` are those of reading and parsing the sources. */
export function checkDocuments(
  sources: Source[],
  written: YamlDocument[],
  overrides: Overrides,
  findings: Findings,
): Manifests {
  const areAllParsed = findings.isEmpty;
  const documents = expand(written, overrides, findings);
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
  if (!desired || !findings.isEmpty) throw findings.toError(...unfilledHint(written));

  const files = [...sources.map(({ file }) => file), ...manifests.flatMap((manifest) => manifest.files)];
  return { desired: freeze(desired, true), locate: locator(manifests, findings), files, documents: manifests };
}

/** `--stack` changes the Stack's address, so its document is found by its kind alone. */
const documentKey = (address: string) => (address.startsWith('Stack/') ? 'Stack' : address);

function locator(manifests: Manifest[], findings: Findings): Manifests['locate'] {
  const documents = new Map(manifests.map(({ address, yaml }) => [documentKey(address), yaml]));
  return (problem) => {
    const document = problem.address === undefined ? undefined : documents.get(documentKey(problem.address));
    return findings.censored({ ...problem, position: document?.locate(problem.at) });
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
      const start = first.yaml.locate();
      const refuse = refuser(other, findings);
      if (differs(start, other.yaml.locate())) {
        refuse('/metadata/name', `${first.address} is already declared at ${start.file}:${start.line}.`, fix);
      } else {
        refuse('/metadata/name', 'forEach gives this name twice.', 'Put $(each) into it, and list no item twice.');
      }
    }
  }
}

function stackOf({ name: declaredName, spec }: Manifest, overrides: Overrides, refuse: Refuse): Stack {
  const given = spec as Omit<Stack, 'name'>;
  const { stack: name = declaredName, region = given.region, env } = overrides;
  // Each environment that shares these manifests would take the former stack's resources for its own.
  if (given.renamedFrom && name !== declaredName) {
    const cause = `This renames "${given.renamedFrom}" to "${declaredName}", and --stack names another stack.`;
    refuse('/spec/renamedFrom', cause, 'Apply the rename without --stack, then remove renamedFrom.');
  }
  return { ...withScope(given, given.scope, refuse), name, region, ...(env && { environment: env }) };
}

/** Without a valid Stack there is no result, but the resources are still checked. */
export function assemble(
  manifests: Manifest[],
  names: Names,
  overrides: Overrides,
  findings: Findings,
): Desired | undefined {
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
  checkCanaries(resources, (pool, ...problem) => {
    for (const manifest of manifests.filter(({ address }) => address === pool)) refuser(manifest, findings)(...problem);
  });
  resources.sort((left, right) => compareAddresses(left.address, right.address));
  const access = manifests
    .filter(({ kind, isValid }) => kind === 'Access' && isValid)
    .map((manifest) => ({
      ...withScope(manifest.spec as AccessDocument, stack?.scope ?? {}, refuser(manifest, findings)),
      address: manifest.address,
    }))
    .sort((left, right) => compareAddresses(left.address, right.address));
  const { warnings } = findings;
  return stack && { stack, resources, ...(access.length > 0 && { access }), ...(warnings.length > 0 && { warnings }) };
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

/** For a command that reads no manifests: a Stack alone, which says where to connect. */
export function bareStack({ stack, region }: Overrides): Manifests {
  const problems = checkOverrides({ stack, region });
  if (problems.length > 0) throw new TrueupError(problems);
  return {
    desired: { stack: { name: stack ?? 'none', region, tags: {}, scope: {} }, resources: [] },
    locate: ({ cause, fix }) => ({ cause, fix }),
  };
}
