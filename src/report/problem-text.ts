import { describeProblem, type Problem } from '../model/problem.js';
import { type Colors, inert, PLAIN } from './terminal.js';

/** One problem a line, as compilers write them, so that editors and CI logs link to the place. */
export const renderProblems = (problems: readonly Problem[]): string =>
  problems.map((problem) => `${inert(describeProblem(problem))}\n`).join('');

export const warningLines = (warnings: readonly string[], colors: Colors): string[] =>
  warnings.map((warning) => `${colors.yellow('Warning:')} ${inert(warning)}`);

export const renderWarnings = (warnings: readonly string[]): string =>
  warningLines(warnings, PLAIN)
    .map((line) => `${line}\n`)
    .join('');
