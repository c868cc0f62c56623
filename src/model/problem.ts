import { closest, distance } from 'fastest-levenshtein';
import { nameOf } from './address.js';

export interface Position {
  file: string;
  line?: number;
  column?: number;
  /** The values that were filled in here. */
  values?: ValueSource[];
}

export interface ValueSource {
  /** Such as `values.size.max`. */
  name: string;
  /** Absent for a value from `--set`. */
  position?: Position | undefined;
}

/** Something that the user can put right. */
export interface Problem {
  cause: string;
  fix?: string | undefined;
  /** The resource at fault, and a JSON pointer into its document. Together they lead to a position. */
  address?: string;
  at?: string;
  position?: Position;
}

/** Reports a fault at a JSON pointer into the document under check. */
export type Refuse = (at: string, cause: string, fix: string) => void;

export const describePosition = ({ file, line, column }: Position): string =>
  [file, line, column].filter(Boolean).join(':');

const describeSource = ({ name, position }: ValueSource) =>
  `$(${name}) is set ${position ? `at ${describePosition(position)}` : 'by --set'}.`;

export function describeProblem({ position, address, cause, fix }: Problem): string {
  const sources = position?.values?.map(describeSource) ?? [];
  return [position && `${describePosition(position)} `, address && `${address}:`, cause, fix, ...sources]
    .filter(Boolean)
    .join(' ');
}

/** An expected failure: it is shown as its problems, with no stack trace. */
export class TrueupError extends Error {
  override readonly name = 'TrueupError';
  readonly problems: readonly Problem[];

  constructor(problems: Problem | readonly Problem[]) {
    const all = [problems].flat();
    super(all.map(describeProblem).join('\n'));
    this.problems = all;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The code of an error from the operating system, such as ENOENT. */
export const codeOf = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;

export function didYouMean(given: string, known: readonly string[]): string | undefined {
  if (known.length === 0 || given.length > 200) return undefined;
  const best = known.find((name) => name.toLowerCase() === given.toLowerCase()) ?? closest(given, known);
  const isNear = distance(given.toLowerCase(), best.toLowerCase()) <= Math.max(2, best.length / 3);
  return isNear ? `Did you mean "${best}"?` : undefined;
}

/** A name without its kind may mean any address that has it. */
export function didYouMeanAddress(given: string, known: readonly string[]): string | undefined {
  const namesakes = known.filter((address) => nameOf(address) === given).map((address) => `"${address}"`);
  return namesakes.length > 0 ? `Did you mean ${namesakes.join(' or ')}?` : didYouMean(given, known);
}

/** The fix for an id or a name that AWS does not know. */
export const CHECK_REGION = 'Check it, and the region.';
