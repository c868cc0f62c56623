import { renderProblems } from '../report/problem-text.js';
import { problemsOf } from '../workflows/failures.js';
import { program } from './program.js';
import { err, exitOnceWritten } from './streams.js';

export async function main(): Promise<void> {
  try {
    await program.parseAsync();
  } catch (error) {
    const problems = problemsOf(error);
    if (!problems) throw error;
    process.exitCode = 1;
    err.write(renderProblems(problems));
    exitOnceWritten();
  }
}
