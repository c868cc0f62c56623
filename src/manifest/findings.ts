import { sortBy } from '../model/collections.js';
import { differs } from '../model/json.js';
import { type Problem, TrueupError } from '../model/problem.js';
import { LIMITS } from './limits.js';

export function inFileOrder(problems: readonly Problem[]): Problem[] {
  const pad = (number = 0) => String(number).padStart(9);
  return sortBy(problems, ({ position }) => `${position?.file ?? ''}\0${pad(position?.line)}${pad(position?.column)}`);
}

/** A shorter value would also match a message's own words and numbers. */
const SHORTEST_SECRET = 4;

/** The copies of a document differ in their addresses, and a fault that they share is still one fault. */
export function isSameFault(left: Problem, right: Problem): boolean {
  const essence = (problem: Problem) => (problem.position?.line ? { ...problem, address: undefined } : problem);
  return !differs(essence(left), essence(right));
}

/** The problems of one run. Placing a problem and suggesting a fix take time, so too many problems end the run. */
export class Findings {
  readonly warnings: Problem[] = [];
  readonly #problems: Problem[] = [];
  readonly #secrets = new Set<string>();

  constructor(known: readonly Problem[]) {
    for (const problem of known) this.add(problem);
  }

  get isEmpty(): boolean {
    return this.#problems.length === 0;
  }

  add(problem: Problem): void {
    if (this.#problems.some((known) => isSameFault(known, problem))) return;
    if (this.#problems.length === LIMITS.problems) {
      throw this.toError({
        cause: `There are more than ${LIMITS.problems} errors.`,
        fix: 'Mend these to see the rest.',
      });
    }
    this.#problems.push(problem);
  }

  warn(warning: Problem): void {
    const isNew = !this.warnings.some((known) => isSameFault(known, warning));
    if (isNew && this.warnings.length < LIMITS.problems) this.warnings.push(warning);
  }

  /** For a value that went into user data. An error about another use of that value does not quote it. */
  withhold(value: string): void {
    if (value.length >= SHORTEST_SECRET) this.#secrets.add(value).add(value.toLowerCase());
  }

  censored(problem: Problem): Problem {
    if (!problem.position?.values) return problem;
    const hide = (text: string) => [...this.#secrets].reduce((rest, secret) => rest.replaceAll(secret, '…'), text);
    const { cause, fix, address, at } = problem;
    const isInAddress = address && at === '/metadata/name';
    return { ...problem, cause: hide(cause), fix: fix && hide(fix), ...(isInAddress && { address: hide(address) }) };
  }

  copy(): Findings {
    return new Findings(this.#problems);
  }

  toError(...closing: Problem[]): TrueupError {
    return new TrueupError([...inFileOrder(this.#problems).map((problem) => this.censored(problem)), ...closing]);
  }
}
