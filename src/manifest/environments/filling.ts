/** Fills in the variables of one document. That is done on parsed data, so no value is ever read as YAML. */
import { isRecord, repeats, sortedSetBy } from '../../model/collections.js';
import { type Position, TrueupError, type ValueSource } from '../../model/problem.js';
import { InvalidValue, type Schema } from '../../model/schema.js';
import { choiceFor, propertySchema } from '../coerce.js';
import type { Findings } from '../findings.js';
import { LIMITS } from '../limits.js';
import { isWithin } from '../pointers.js';
import { decodeText } from '../sources.js';
import { positionOf, type YamlDocument } from '../yaml.js';
import { hasVariable, spell, VARIABLES, type Variables } from './variables.js';

const USER_DATA = '/spec/userData';
const MOST_SOURCES = 3;

/** Errors quote only names of this form. Any other may be a part of user data. */
const PLAIN_NAME = /^[\w-]+(\.[\w-]+)*$/;

/** Other tools' ways to write a variable, and slips in ours. Its groups are the first two names. */
const LOOKALIKES = /(?:\$[({]|\{\{)\s{0,9}\.?(value|stack|each)s?\.([\w-]+)/gi;

/** A place where a variable was filled in. */
interface Use {
  at: string;
  path: string[];
}

/** Where a text is, for errors. */
interface Place {
  at: string;
  positionOf(offset: number): Position;
}

function shapeOf(value: unknown): string {
  if (value === null) return 'empty';
  return Array.isArray(value) ? 'a list' : 'a map';
}

export class Filling {
  readonly #uses: Use[] = [];
  #addedCharacters = 0;

  constructor(
    private readonly template: Pick<YamlDocument, 'locate'>,
    private readonly address: string | undefined,
    private readonly variables: Variables,
    private readonly findings: Findings,
  ) {}

  /** Fills in what stands at a pointer. The schema tells the names of fields from the user's own keys, such as tags. */
  fill(value: unknown, at: string, given: Schema = {}): unknown {
    const schema = given.anyOf ? choiceFor(given.anyOf, value) : given;
    if (schema.anyOf) return this.fill(value, at, schema);
    if (typeof value === 'string') return this.#fillScalar(value, this.#placeOf(at));
    if (Array.isArray(value)) return value.map((item, index) => this.fill(item, `${at}/${index}`, schema.items));
    if (!isRecord(value)) return value;
    const entries = Object.entries(value).map(([key, item]) => ({
      key: schema.properties ? key : this.#fillText(key, this.#placeOf(`${at}/${key}`, 'key')),
      item: this.fill(item, `${at}/${key}`, propertySchema(schema, key)),
    }));
    if (repeats(entries, ({ key }) => key).length > 0) {
      this.refuse(at, 'Two of these keys are the same once they are filled in.', 'Remove one.');
    }
    return Object.fromEntries(entries.map(({ key, item }) => [key, item]));
  }

  /** Fills in a file of user data. Latin-1 has a character for each byte, so all other bytes stay as they are. */
  fillFile(content: Buffer, file: string): Buffer {
    const text = content.toString('latin1');
    if (!hasVariable(text) && hasVariable(decodeText(content))) {
      throw new InvalidValue('This file is in UTF-16, so its variables cannot be filled in.', 'Save it as UTF-8.');
    }
    const source = { file, text, baseDir: '.' };
    const place = { at: USER_DATA, positionOf: (offset: number) => positionOf(source, offset) };
    const filled = this.#fillText(text, place, (value) => Buffer.from(value).toString('latin1'));
    if (filled.length > LIMITS.fileBytes) this.#refuseSize();
    return Buffer.from(filled, 'latin1');
  }

  /** The place in the template, with the sources of the values that were filled in there. */
  locate: YamlDocument['locate'] = (pointer = '', part = 'value') => {
    const isInField = part === 'value' && pointer.lastIndexOf('/') > 0;
    const paths = this.#uses.flatMap(({ at, path }) => {
      if (pointer.startsWith(`${at}/`)) return [[...path, ...pointer.slice(at.length + 1).split('/')]];
      return isInField && isWithin(at, pointer) ? [path] : [];
    });
    const sources = sortedSetBy(paths, spell)
      .flatMap((path) => this.variables.sourcesOf(path))
      .slice(0, MOST_SOURCES);
    return withSources(this.template.locate(pointer, part), sources);
  };

  /** Whether a value from `--set` was filled in at this pointer, within it or around it. */
  usesSet(pointer = ''): boolean {
    const uses = this.#uses.filter(({ at }) => isWithin(at, pointer) || isWithin(pointer, at));
    return uses.some(({ path }) => this.variables.isSet(path));
  }

  refuse(at: string, cause: string, fix: string): void {
    this.findings.add({ address: this.address, at, cause, fix, position: this.locate(at) });
  }

  #placeOf(at: string, part?: 'key'): Place {
    return { at, positionOf: () => this.template.locate(at, part) };
  }

  /** A variable that stands alone keeps its value's type. */
  #fillScalar(text: string, place: Place): unknown {
    const [variable, quote, name] = text.matchAll(VARIABLES).next().value ?? [];
    if (variable !== text || quote || !name) return this.#fillText(text, place);
    return this.#attempt(name, place, 0, (value) => value);
  }

  #fillText(text: string, place: Place, encode = (value: string) => value): string {
    this.#warnOfLookalikes(text, place.at);
    return text.replace(VARIABLES, (variable: string, quote: string, name: string, offset: number) => {
      if (quote) return variable.slice(1);
      const inserted = this.#attempt(name, place, offset, (value) => {
        if (typeof value === 'string') return encode(value);
        // The value has a fault of its own, which is already reported.
        if (value === undefined) return variable;
        const cause = `${variable} is ${shapeOf(value)}, which cannot be a part of a text.`;
        throw new InvalidValue(cause, 'Use it alone in a field, or use a value that is text or a number.');
      });
      this.#addedCharacters += inserted?.length ?? 0;
      if (this.#addedCharacters > LIMITS.fileBytes) this.#refuseSize();
      return inserted ?? variable;
    });
  }

  /** Hands a variable's value to `take`. What either of the two refuses is reported, and gives undefined. */
  #attempt<T>(name: string, { at, positionOf }: Place, offset: number, take: (value: unknown) => T): T | undefined {
    const path = name.split('.');
    const report = (cause: string, fix: string, sources: ValueSource[]) =>
      void this.findings.add({
        address: this.address,
        at,
        cause,
        fix,
        position: withSources(positionOf(offset), sources),
      });
    if (!PLAIN_NAME.test(name)) {
      const fix = 'There are no expressions: write $(values.NAME), or $$(values.NAME) for the text itself.';
      return report('This $(values.…) holds more than a name.', fix, []);
    }
    try {
      const value = this.variables.valueOf(path);
      this.#uses.push({ at, path });
      const isUserData = at === USER_DATA || at === `${USER_DATA}/text`;
      if (isUserData && path[0] !== 'stack' && typeof value === 'string') this.findings.withhold(value);
      return take(value);
    } catch (error) {
      if (!(error instanceof InvalidValue)) throw error;
      return report(error.message, error.fix, this.variables.sourcesOf(path));
    }
  }

  /** Only a name that has a value is taken for a slip, so a script's own `${stack.x}` passes in silence. */
  #warnOfLookalikes(text: string, at: string): void {
    for (const [, first = '', second = ''] of text.replace(VARIABLES, '').matchAll(LOOKALIKES)) {
      const path = [first.toLowerCase().replace('value', 'values'), second];
      if (!this.#hasValue(path)) continue;
      const cause = `Something here looks like ${spell(path)}, and is left as written.`;
      this.findings.warn({ address: this.address, at, cause, fix: 'To have it filled in, write it just so.' });
    }
  }

  #hasValue(path: string[]): boolean {
    try {
      return this.variables.valueOf(path) !== undefined;
    } catch (error) {
      if (error instanceof InvalidValue) return false;
      throw error;
    }
  }

  #refuseSize(): never {
    const cause = `With its values filled in, this holds more than ${LIMITS.fileBytes / 2 ** 20} MiB of text.`;
    const position = this.template.locate();
    throw new TrueupError({ address: this.address, position, cause, fix: 'Use fewer or shorter values.' });
  }
}

const withSources = (position: Position, values: ValueSource[]): Position =>
  values.length > 0 ? { ...position, values } : position;
