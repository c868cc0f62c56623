/**
 * A Kubernetes object, read field by field, with each fault placed in its file. No schema checks it first: as in a
 * cluster, an annotation may hold anything unless this type of load balancer reads it.
 */
import { isRecord } from '../../model/collections.js';
import type { Problem } from '../../model/problem.js';
import { type Path, pointerTo, valueAtPath } from '../pointers.js';
import type { YamlDocument } from '../yaml.js';

export const PREFIX = 'service.beta.kubernetes.io/aws-load-balancer-';

/** Go's spellings of a flag, since a Go program reads the annotations in a cluster. */
const TRUE = /^(1|t|T|true|True|TRUE)$/;
const FALSE = /^(0|f|F|false|False|FALSE)$/;

export const parseFlag = (text: string): boolean | undefined =>
  TRUE.test(text) ? true : FALSE.test(text) ? false : undefined;

export const parseInteger = (text: string): number | undefined => (/^\d{1,9}$/.test(text) ? Number(text) : undefined);

interface Reporter {
  refuse(problem: Problem): void;
  warn(problem: Problem): void;
}

/** A key with no `/` is short for one of the AWS cloud provider's. */
export const annotation = (key: string): Path => ['metadata', 'annotations', key.includes('/') ? key : PREFIX + key];

export class KubeObject {
  readonly #read = new Set<unknown>();

  constructor(
    private readonly yaml: YamlDocument,
    private readonly reporter: Reporter,
    /** The object's place in its document, which may be a list. */
    private readonly root: Path = [],
  ) {}

  get kind(): string | undefined {
    const kind = this.at(['kind']);
    return typeof kind === 'string' && kind !== '' ? kind : undefined;
  }

  /** `namespace/name`, without the parts that the object does not give. */
  get label(): string {
    const parts = ['namespace', 'name'].map((key) => this.at(['metadata', key]));
    return parts.filter((part) => typeof part === 'string').join('/');
  }

  /** The label without the namespace `default`, which Kubernetes assumes. */
  get shortLabel(): string {
    return this.label.replace(/^default\//, '');
  }

  at(path: Path): unknown {
    return valueAtPath(this.yaml.value, [...this.root, ...path]) ?? undefined;
  }

  /** The items of a `List`. */
  items(): KubeObject[] {
    return this.list(['items']).map((path) => new KubeObject(this.yaml, this.reporter, [...this.root, ...path]));
  }

  refuse(path: Path, cause: string, fix: string | undefined): undefined {
    return void this.reporter.refuse(this.#problem(path, cause, fix));
  }

  warn(path: Path, cause: string, fix?: string): undefined {
    return void this.reporter.warn(this.#problem(path, cause, fix));
  }

  /** Empty text counts as absent. */
  text(path: Path): string | undefined {
    if (path[1] === 'annotations') this.#read.add(path[2]);
    const value = this.at(path);
    if (value === undefined || typeof value === 'string') return value?.trim() || undefined;
    return this.#mustBe(path, 'a single value');
  }

  integer(path: Path): number | undefined {
    const text = this.text(path);
    return text === undefined ? undefined : (parseInteger(text) ?? this.#mustBe(path, 'a whole number'));
  }

  flag(path: Path): boolean | undefined {
    const text = this.text(path);
    return text === undefined ? undefined : (parseFlag(text) ?? this.#mustBe(path, 'true or false'));
  }

  /** In any letter case. */
  choice<T extends string>(path: Path, ...choices: T[]): T | undefined {
    const text = this.text(path)?.toLowerCase();
    if (text === undefined) return undefined;
    return choices.find((one) => one.toLowerCase() === text) ?? this.#mustBe(path, choices.join(' or '));
  }

  /** The paths of a list's items. */
  list(path: Path): Path[] {
    const value = this.at(path) ?? [];
    return Array.isArray(value) ? value.map((_, index) => [...path, index]) : (this.#mustBe(path, 'a list') ?? []);
  }

  /** The parts of a text that commas divide. */
  words(path: Path): string[] {
    return (this.text(path)?.split(',') ?? []).flatMap((word) => word.trim() || []);
  }

  /** `a=1,b=,c`. */
  pairs(path: Path): Record<string, string> {
    const pairs = this.words(path).map((pair) => pair.split('='));
    return Object.fromEntries(pairs.flatMap(([key, ...value]) => (key ? [[key.trim(), value.join('=').trim()]] : [])));
  }

  /** The keys of a map. Any other value has none. */
  keys(path: Path): string[] {
    const value = this.at(path);
    return isRecord(value) ? Object.keys(value) : [];
  }

  unreadAnnotations(): string[] {
    const path = ['metadata', 'annotations'];
    const all = this.at(path) ?? {};
    return isRecord(all) ? Object.keys(all).filter((key) => !this.#read.has(key)) : (this.#mustBe(path, 'a map') ?? []);
  }

  #mustBe(path: Path, what: string): undefined {
    const name = path.findLast((key) => typeof key === 'string');
    return this.refuse(path, `${name} must be ${what}.`, 'Correct it, or remove it.');
  }

  #problem(path: Path, cause: string, fix: string | undefined): Problem {
    const position = this.yaml.locate(pointerTo([...this.root, ...path]));
    return { position, address: [this.kind, this.label].join(' ').trim(), cause, fix };
  }
}
