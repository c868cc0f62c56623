/** The Stack as one environment sees it: what its variables stand for, and its document. */
import { filterKeys, isRecord } from '../../model/collections.js';
import type { Position } from '../../model/problem.js';
import { InvalidValue } from '../../model/schema.js';
import { nameIn } from '../document.js';
import type { Findings } from '../findings.js';
import { LIMITS } from '../limits.js';
import { isWithin, pointerTo, valueAtPath } from '../pointers.js';
import { documentSchema } from '../schemas.js';
import type { YamlDocument } from '../yaml.js';
import type { Environment } from './environment.js';
import { Filling } from './filling.js';
import { type SetValues, Values } from './values.js';
import { descend, holds, spell, type Variables } from './variables.js';

export interface Given {
  stack?: string | undefined;
  region?: string | undefined;
  set?: SetValues | undefined;
}

const UNSET: Record<string, [cause: string, fix: string]> = {
  '$(stack.region)': [
    '$(stack.region) is not known, since no region is stated.',
    'Set region in the Stack, or pass --region.',
  ],
  '$(stack.environment)': ['There is no $(stack.environment), since the Stack has no environments.', 'Add them.'],
  each: ['There is no $(each) here.', 'It needs metadata.forEach. For the text itself, write $$(each).'],
};

const declaredName = ({ stack, name }: Environment) => [nameIn(stack), name].filter(Boolean).join('-');

/** `$(values.…)` and `$(stack.…)`. Each is filled in when it is first asked for, so they may use one another. */
export class StackVariables implements Variables {
  readonly #values: Values;
  readonly #written: object;
  readonly #filled = new Map<string, unknown>();
  readonly #underWay = new Set<string>();
  readonly #filling: Filling;

  constructor(
    private readonly environment: Environment,
    given: Given,
    findings: Findings,
  ) {
    const { name, spec, own, address } = environment;
    this.#values = new Values(environment, given.set ?? {}, findings);
    const stack = {
      name: given.stack ?? own.stack ?? declaredName(environment),
      environment: name,
      region: given.region ?? own.region ?? spec.region,
    };
    this.#written = { values: this.#values.merged, stack };
    this.#filling = new Filling({ locate: (pointer) => this.#locate(pointer) }, address, this, findings);
    // A fault in a value is found even if nothing uses that value.
    this.valueOf(['values']);
  }

  valueOf(path: string[]): unknown {
    const known = this.#writtenPart(path);
    const written = valueAtPath(this.#written, known);
    const unset = path[0] === 'each' ? UNSET.each : written === undefined && UNSET[spell(known)];
    if (unset) throw new InvalidValue(...unset);
    // Only a text can have more parts once it is filled in.
    const isMissing = known.length < path.length && typeof written !== 'string';
    const value = descend(isMissing ? written : this.#fill(written, known), path, known.length);
    return spell(path) === '$(stack.region)' && typeof value === 'string' ? value.toLowerCase() : value;
  }

  sourcesOf(path: string[]) {
    const known = this.#writtenPart(path);
    if (known[0] !== 'values' || !this.environment.spec.values) return [];
    return [{ name: known.join('.'), position: this.#values.locate(known.slice(1)) }];
  }

  isSet(path: string[]): boolean {
    return this.sourcesOf(path).some(({ position }) => !position) || this.#filling.usesSet(pointerTo(path));
  }

  /** As much of a path as exists before anything is filled in. */
  #writtenPart(path: string[]): string[] {
    const end = path.findIndex((key, depth) => !holds(valueAtPath(this.#written, path.slice(0, depth)), key));
    return end < 0 ? path : path.slice(0, end);
  }

  #fill(written: unknown, path: string[]): unknown {
    const pointer = pointerTo(path);
    if (this.#filled.has(pointer)) return this.#filled.get(pointer);
    if (this.#underWay.has(pointer)) throw new InvalidValue(`${spell(path)} depends on itself.`, 'Write it out here.');
    if (this.#underWay.size > LIMITS.depth) {
      throw new InvalidValue(`Values use one another more than ${LIMITS.depth} deep.`, 'Write it out here.');
    }
    this.#underWay.add(pointer);
    this.#filled.set(pointer, this.#filling.fill(written, pointer));
    this.#underWay.delete(pointer);
    return this.#filled.get(pointer);
  }

  #locate(pointer = '/values'): Position {
    const [, root, ...path] = pointer.split('/');
    if (root === 'values') return this.#values.locate(path) ?? { file: '--set' };
    return this.environment.stack.locate(writtenAt(this.environment, path[0] === 'name' ? NAME : '/spec/region'));
  }
}

const NAME = '/metadata/name';
const MERGED_FIELDS = ['tags', 'scope'];

/** Where the Stack's file has what its filled-in document has at this pointer. */
function writtenAt({ own, ownAt }: Environment, pointer: string): string {
  if (pointer === NAME) return own.stack === undefined ? NAME : `${ownAt}/stack`;
  const [, , field = '', ...keys] = pointer.split('/');
  const given = isWithin(pointer, '/spec') ? valueAtPath(own, [field]) : undefined;
  const isInherited = MERGED_FIELDS.includes(field) && isRecord(given) && keys.length > 0 && !(keys.join('/') in given);
  return given === undefined || isInherited ? pointer : ownAt + pointer.slice('/spec'.length);
}

/** The Stack as it would be written for this environment alone. */
export function filledStack(environment: Environment, variables: Variables, findings: Findings): YamlDocument {
  const { stack, address, spec, own, ownAt } = environment;
  const filling = new Filling(stack, address, variables, findings);
  const { metadata: metadataSchema, spec: specSchema } = documentSchema('Stack').properties ?? {};
  const fill = (fields: Record<string, unknown>, at: string) => {
    const plain = filterKeys(fields, (field) => !['values', 'environments', 'stack'].includes(field));
    return filling.fill(plain, at, specSchema) as Record<string, unknown>;
  };
  const [shared, particular] = [fill(spec, '/spec'), fill(own, ownAt)];
  const merged = MERGED_FIELDS.flatMap((field) => {
    const [under, over] = [shared[field], particular[field]];
    return isRecord(under) && isRecord(over) ? [[field, { ...under, ...over }]] : [];
  });
  const document = stack.value as { metadata: object };
  const metadata = filling.fill(document.metadata, '/metadata', metadataSchema) as object;
  const name = filling.fill(own.stack ?? declaredName(environment), writtenAt(environment, NAME));
  return {
    source: stack.source,
    value: {
      ...document,
      metadata: { ...metadata, name },
      spec: { ...shared, ...particular, ...Object.fromEntries(merged) },
    },
    locate: (pointer = '', part) => filling.locate(writtenAt(environment, pointer), part),
    usesSet: () => filling.usesSet(),
  };
}
