/** Checks each of a Stack's environments in one run. */
import { type Problem, TrueupError } from '../model/problem.js';
import { environmentNames } from './environments/environment.js';
import { Findings, inFileOrder, isSameFault } from './findings.js';
import { checkDocuments, documentsIn, type Manifests, type Overrides } from './load.js';
import { readSources, type Source, type SourceOptions } from './sources.js';

export async function loadEveryEnvironment(
  paths: readonly string[],
  options: SourceOptions & Overrides = {},
): Promise<Manifests[]> {
  const { sources, problems } = await readSources(paths, options);
  return parseEveryEnvironment(sources, options, problems);
}

/** There is one result where `env` is given, or the Stack has no environments. */
export function parseEveryEnvironment(sources: Source[], overrides: Overrides = {}, unread: Problem[] = []) {
  const findings = new Findings(unread);
  const written = documentsIn(sources, findings);
  const names = overrides.env === undefined ? environmentNames(written) : [];
  if (names.length === 0) return [checkDocuments(sources, written, overrides, findings)];

  const faults: { problem: Problem; environments: string[] }[] = [];
  const valid = names.flatMap((env) => {
    try {
      return checkDocuments(sources, written, { ...overrides, env }, findings.copy());
    } catch (error) {
      if (!(error instanceof TrueupError)) throw error;
      for (const problem of error.problems) {
        const known = faults.find((fault) => isSameFault(fault.problem, problem));
        if (known) known.environments.push(env);
        else faults.push({ problem, environments: [env] });
      }
      return [];
    }
  });
  if (faults.length === 0) return valid;
  const problems = faults.map(({ problem, environments }) =>
    environments.length < names.length
      ? { ...problem, cause: `In ${environments.join(', ')}: ${problem.cause}` }
      : problem,
  );
  const [placed, closing] = [problems.filter(({ position }) => position), problems.filter(({ position }) => !position)];
  throw new TrueupError([...inFileOrder(placed), ...closing]);
}
