/** A variable is `$(values.NAME)`, `$(stack.NAME)` or `$(each)`. Any other `$(…)` is left to the shell. */
import { isRecord } from '../../model/collections.js';
import { didYouMean, type ValueSource } from '../../model/problem.js';
import { InvalidValue } from '../../model/schema.js';
import { valueAtPath } from '../pointers.js';

/** All that starts with `values.` counts, so that an expression is an error and never reaches AWS as text. */
const VARIABLE_PATTERN = String.raw`\$\((values\.[^()\n]{0,200}|stack\.[\w.-]+|each(?:\.[\w.-]+)?)\)`;

/** Its groups are the `$` that makes it literal text, and the name. */
export const VARIABLES = new RegExp(String.raw`(\$?)${VARIABLE_PATTERN}`, 'g');

export const hasVariable = (text: string): boolean => text.search(VARIABLES) >= 0;

/** The text that gives this text back once it is filled in. */
export const literal = (text: string): string => text.replace(VARIABLES, (variable) => `$${variable}`);

export const spell = (path: readonly string[]): string => `$(${path.join('.')})`;

/** What the variables of a document stand for. A path is a variable's name, cut at its dots. */
export interface Variables {
  /** Throws an `InvalidValue` where there is none. */
  valueOf(path: string[]): unknown;
  /** Where that value was given, or else the nearest value around it. */
  sourcesOf(path: string[]): ValueSource[];
  /** Whether `--set` gave that value, a part of it, or one that it is made of. */
  isSet(path: string[]): boolean;
}

const MOST_LISTED = 12;

/** The advice for a name that is not among the known ones. */
export function oneOfThese(name: string, known: string[]): string {
  const listed = known.length > MOST_LISTED ? [...known.slice(0, MOST_LISTED), 'and others'] : known;
  return didYouMean(name, known) ?? (known.length > 0 ? `Choose from ${listed.join(', ')}.` : 'There are none.');
}

export const holds = (value: unknown, key: string): boolean =>
  (isRecord(value) || (Array.isArray(value) && /^\d+$/.test(key))) && Object.hasOwn(value, key);

/** Follows a path into `value`, which is what its first `depth` names stand for. */
export function descend(value: unknown, path: string[], depth: number): unknown {
  const key = path[depth];
  if (key === undefined) return value;
  if (holds(value, key)) return descend(valueAtPath(value, [key]), path, depth + 1);
  const parent = spell(path.slice(0, depth));
  const keys = typeof value === 'object' && value !== null ? Object.keys(value) : undefined;
  const advice = keys ? oneOfThese(key, keys) : `${parent} has no parts.`;
  const isGuess = advice.startsWith('Did you mean');
  throw new InvalidValue(
    `There is no ${spell(path)}.`,
    isGuess ? advice : `${advice} For the text itself, write $${spell(path)}.`,
  );
}
