/** The Stack's values, with the environment's laid over them, and then those of `--set`. */
import { isRecord } from '../../model/collections.js';
import { mapStrings } from '../../model/json.js';
import { type Position, TrueupError } from '../../model/problem.js';
import type { Findings } from '../findings.js';
import { isWithin, pointerTo, valueAtPath } from '../pointers.js';
import { parseValue } from '../yaml.js';
import type { Environment } from './environment.js';
import { literal, oneOfThese } from './variables.js';

/** By name, such as `size.max`. */
export type SetValues = Readonly<Record<string, unknown>>;

/** Finds a value in the files. What `--set` gives has no place there. */
type Locate = (path: string[], part?: 'key') => Position | undefined;

const fromFlag: Locate = () => undefined;

/** Errors quote only names of this form. Any other may be a value that was typed without its name. */
const named = (path: string[]) => (/^[\w./-]{1,80}$/.test(path.join('.')) ? `"${path.join('.')}"` : '"…"');

/** Scalars are text, as they are in a file, until a field gives them a type. */
const asWritten = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value, (_, item) => (/^(number|boolean)$/.test(typeof item) ? String(item) : item)));

export class Values {
  /** Their own variables are not filled in yet. */
  merged: unknown;
  /** What has taken the place of the Stack's own values, in order. */
  readonly #replacements: { pointer: string; locate: Locate }[] = [];
  readonly #inStack: Locate;

  constructor(
    private readonly environment: Environment,
    set: SetValues,
    private readonly findings: Findings,
  ) {
    const { stack, spec, own, ownAt } = environment;
    const under =
      (at: string): Locate =>
      (path, part) =>
        stack.locate(`${at}/values${pointerTo(path)}`, part);
    this.#inStack = under('/spec');
    this.merged = this.#overlay(spec.values ?? {}, own.values ?? {}, [], under(ownAt));
    for (const [name, value] of Object.entries(set)) if (value !== undefined) this.#set(name.split('.'), value);
    // A value may be missing only because its name is misspelt.
    if (findings.isEmpty) this.#checkGiven(this.merged, []);
  }

  locate: Locate = (path, part) => {
    const wanted = pointerTo(path);
    const last = this.#replacements.findLast(({ pointer }) => isWithin(wanted, pointer) || isWithin(pointer, wanted));
    return (last && path.length > 0 ? last.locate : this.#inStack)(path, part);
  };

  /** Maps merge key by key, and anything else is replaced. A map that is declared empty takes any keys. */
  #overlay(under: unknown, over: unknown, path: string[], locate: Locate): unknown {
    if (!isRecord(under) || !isRecord(over)) {
      this.#replacements.push({ pointer: pointerTo(path), locate });
      return over;
    }
    const declared = valueAtPath(this.environment.spec.values, path);
    const isOpen = path.length > 0 && !(isRecord(declared) && Object.keys(declared).length > 0);
    const entries = Object.entries(over).flatMap(([key, value]) => {
      const inner = [...path, key];
      if (isOpen || Object.hasOwn(under, key)) {
        return [[key, this.#overlay(valueAtPath(under, [key]), value, inner, locate)]];
      }
      const known = Object.keys(under);
      const fix = known.length > 0 ? oneOfThese(key, known) : 'Declare it under "values" in the Stack.';
      this.#refuse(locate(inner, 'key'), `The Stack declares no value ${named(inner)}.`, fix, path);
      return [];
    });
    return { ...under, ...Object.fromEntries(entries) };
  }

  #set(path: string[], given: unknown): void {
    const valueAt = (length: number) => valueAtPath(this.merged, path.slice(0, length));
    const whole = path.findIndex((_, length) => typeof valueAt(length) === 'string' || Array.isArray(valueAt(length)));
    const refuse = (cause: string, fix: string) => this.#refuse(undefined, cause, fix);
    if (whole >= 0) {
      const name = named(path.slice(0, whole));
      refuse(`The Stack declares no value ${named(path)}, since ${name} is no map.`, `Give all of ${name}.`);
      return;
    }
    const current = valueAt(path.length);
    if (given === '' && current === null) {
      refuse(`The value ${named(path)} must be given, and this is empty.`, 'Check the variable of your shell.');
      return;
    }
    // Text is read as YAML only in the place of a list or a map, so that no text can become one.
    const isCollection = typeof given === 'string' && typeof current === 'object' && current !== null;
    const value = isCollection ? collectionIn(given) : asWritten(given);
    if (isCollection && (value === undefined || isRecord(value) !== isRecord(current))) {
      const [shape, example] = isRecord(current) ? ['map', '{key: value}'] : ['list', '[a, b]'];
      refuse(`The value ${named(path)} is a ${shape}, and this is not.`, `Write it as '${example}'.`);
      return;
    }
    const nested = path.reduceRight((inner, key) => ({ [key]: inner }), mapStrings(value, literal));
    this.merged = this.#overlay(this.merged, nested, [], fromFlag);
  }

  #checkGiven(value: unknown, path: string[]): void {
    if (isRecord(value)) for (const [key, item] of Object.entries(value)) this.#checkGiven(item, [...path, key]);
    if (value !== null) return;
    const flag = `--set ${path.join('.')}=VALUE`;
    const fix = this.environment.name ? `Give it under the environment's "values", or pass ${flag}.` : `Pass ${flag}.`;
    this.#refuse(this.locate(path, 'key'), `The value ${named(path)} must be given.`, fix);
  }

  /** `declaredIn` is the map of the Stack's values that the error should also point at. */
  #refuse(position: Position | undefined, cause: string, fix: string, declaredIn?: string[]): void {
    const values = declaredIn && [{ name: ['values', ...declaredIn].join('.'), position: this.#inStack(declaredIn) }];
    const { address } = this.environment;
    const where = { ...(position ?? { file: '--set' }), ...(values && this.environment.spec.values && { values }) };
    this.findings.add({ address, position: where, cause, fix });
  }
}

function collectionIn(text: string): unknown {
  try {
    const value = parseValue({ file: '--set', text, baseDir: '.' });
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch (error) {
    if (error instanceof TrueupError) return undefined;
    throw error;
  }
}
