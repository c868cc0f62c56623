import { isRecord } from '../model/collections.js';
import type { Problem } from '../model/problem.js';
import { InvalidValue, type Schema, type Site } from '../model/schema.js';
import { choiceFor, propertySchema } from './coerce.js';
import { quoted } from './explain.js';
import { pointersAround } from './pointers.js';

interface Surroundings {
  readFile: Site['readFile'];
  /** Where the document is already known to be wrong. */
  faults: readonly string[];
  report(problem: Problem & { at: string }): void;
}

/**
 * Fills in defaults and runs each schema's `decode`, innermost first. A value that holds a fault is left as it is while
 * its neighbours are still decoded, so one run finds every error. ajv's `useDefaults` cannot fill in the defaults,
 * since it skips those inside a union.
 */
export function decode(root: Schema, document: unknown, { readFile, faults, report }: Surroundings): unknown {
  const faulty = new Set(faults.flatMap(pointersAround));

  function visitChildren(schema: Schema, value: unknown, at: string): unknown {
    const { anyOf, items, properties = {} } = schema;
    if (anyOf) return visit(choiceFor(anyOf, value), value, at);
    if (items && Array.isArray(value)) return value.map((item, index) => visit(items, item, `${at}/${index}`));
    // Later checks walk what is decoded, and must not meet a map or a list where none belongs.
    if (schema.type !== 'object' || !isRecord(value)) return typeof value === 'object' ? undefined : value;
    const added = Object.keys(value).filter((name) => !Object.hasOwn(properties, name));
    const entries: [string, unknown][] = [];
    for (const name of [...Object.keys(properties), ...added]) {
      const property = propertySchema(schema, name);
      const item = Object.hasOwn(value, name) ? value[name] : property?.default;
      if (property && item !== undefined) entries.push([name, visit(property, item, `${at}/${name}`)]);
    }
    return Object.fromEntries(entries);
  }

  function visit(schema: Schema, given: unknown, at: string): unknown {
    const value = visitChildren(schema, given, at);
    if (!schema.decode || faulty.has(at)) return value;
    try {
      return schema.decode(value as never, { at, readFile });
    } catch (error) {
      if (!(error instanceof InvalidValue)) throw error;
      const cause =
        typeof given === 'string' ? error.message.replace(`"${given}"`, () => quoted(given)) : error.message;
      report({ at, cause, fix: error.fix });
      for (const pointer of pointersAround(at)) faulty.add(pointer);
      return value;
    }
  }

  return visit(root, document, '');
}
