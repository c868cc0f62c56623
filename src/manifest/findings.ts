import { sortBy } from '../model/collections.js';
import { differs } from '../model/json.js';
import { type Problem, TrueupError } from '../model/problem.js';
import { LIMITS } from './limits.js';

export function inFileOrder(problems: readonly Problem[]): Problem[] {
  const pad = (number = 0) => String(number).padStart(9);
  return sortBy(problems, ({ position }) => `${position?.file ?? ''}\0${pad(position?.line)}${pad(position?.column)}`);
}

/** The problems of one run. Placing a problem and suggesting a fix take time, so too many problems end the run. */
export class Findings {
  readonly #problems: Problem[] = [];

  constructor(known: readonly Problem[]) {
    for (const problem of known) this.add(problem);
  }

  get isEmpty(): boolean {
    return this.#problems.length === 0;
  }

  add(problem: Problem): void {
    if (this.#problems.some((known) => !differs(known, problem))) return;
    if (this.#problems.length === LIMITS.problems) {
      throw this.toError({
        cause: `There are more than ${LIMITS.problems} errors.`,
        fix: 'Mend these to see the rest.',
      });
    }
    this.#problems.push(problem);
  }

  toError(...closing: Problem[]): TrueupError {
    return new TrueupError([...inFileOrder(this.#problems), ...closing]);
  }
}
