import {
  constructFromEvents,
  EVENT_ID,
  type Event,
  FAILSAFE_SCHEMA,
  getScalarValue,
  mergeTag,
  nullCoreTag,
  parseEvents,
  YAMLException,
} from 'js-yaml';
import { isDefined, isRecord } from '../model/collections.js';
import { type Position, TrueupError } from '../model/problem.js';
import { LIMITS, sizeChecker } from './limits.js';
import { pointersAround } from './pointers.js';
import type { Source } from './sources.js';
import { explainSyntax, findDebris } from './syntax.js';

export interface YamlDocument {
  source: Source;
  value: unknown;
  /** Where a JSON pointer leads, or else the nearest thing around that place. With no pointer, the document's start. */
  locate(pointer?: string, part?: 'key' | 'value'): Position;
  /** Fills in the variables of a file that the document names. Absent in a stack that has none. */
  fillFile?(content: Buffer, file: string): Buffer;
  /** Whether something in it, or in such a file, comes from `--set`. */
  usesSet?(): boolean;
}

// Every scalar is read as text, and the field's schema gives it a type. So `1.10` and `012345678901` stay as written.
const SCHEMA = FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag);

type Offsets = Map<string, { key: number; value: number }>;

const isEmpty = (value: unknown) =>
  value === null || value === '' || (isRecord(value) && Object.keys(value).length === 0);

/** A list stands for its items, which is how JSON holds several documents. So does Kubernetes' `kind: List`. */
function unpack(value: unknown): [pointer: string, document: unknown][] {
  const isWrapped = isRecord(value) && value.kind === 'List';
  const items = isWrapped && value.items === null ? [] : isWrapped ? value.items : value;
  if (!Array.isArray(items)) return [['', value]];
  return items.map((item, place) => [`${isWrapped ? '/items' : ''}/${place}`, item]);
}

/** The documents of a file, without the empty ones. */
export function parseDocuments(given: Source): YamlDocument[] {
  // Files that were joined by `cat` bring their byte order marks along.
  const source = { ...given, text: given.text.replace(/^\uFEFF/gm, '') };
  const { events, values } = parse(source);
  let offsets: Offsets[] | undefined;
  const documentAt = (index: number, root: string, value: unknown): YamlDocument => ({
    source,
    value,
    locate(pointer = '', part = 'value') {
      offsets ??= indexOffsets(events, source.text);
      const places = pointersAround(root + pointer).map((around) => offsets?.[index]?.get(around));
      return positionOf(source, places.findLast(isDefined)?.[part] ?? 0);
    },
  });
  const documents = values.flatMap((value, index) =>
    unpack(value).flatMap(([root, item]) => (isEmpty(item) ? [] : [documentAt(index, root, item)])),
  );
  documents.forEach(aliasChecker());
  return documents;
}

/** A text that holds one value, such as `[a, b]`. */
export function parseValue(source: Source): unknown {
  const [value] = parse(source).values;
  aliasChecker()({ source, value, locate: () => ({ file: source.file }) });
  return value;
}

const aliasChecker = () => sizeChecker('With its aliases expanded', 'Split it, or use fewer aliases.');

function parse(source: Source): { events: Event[]; values: unknown[] } {
  const { text } = source;
  checkLength(source);
  let events: Event[] = [];
  try {
    events = parseEvents(text, { maxDepth: LIMITS.depth });
    if (source.mayHaveLostBytes) checkLostBytes(source, events);
    const values = constructFromEvents(events, { source: text, schema: SCHEMA, maxTotalMergeKeys: LIMITS.values });
    return { events, values };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const debris = findDebris(text);
    if (debris) throw new TrueupError({ position: positionOf(source, debris.offset), ...debris.problem });
    // Only the reason is used: the library's message quotes the source, which may hold user data.
    const position = positionOf(source, error.mark?.position || templateOffset(events));
    throw new TrueupError({ position, ...explainSyntax(error.reason) });
  }
}

/** A byte that is no text does no harm in a comment. In a key or a value, that byte would reach AWS as another character. */
function checkLostBytes(source: Source, events: Event[]): void {
  const offsets = events.flatMap((event) => {
    if (event.type !== EVENT_ID.SCALAR) return [];
    const index = source.text.slice(event.valueStart, event.valueEnd).indexOf('\uFFFD');
    return index < 0 ? [] : [event.valueStart + index];
  });
  if (offsets[0] === undefined) return;
  throw new TrueupError({
    position: positionOf(source, offsets[0]),
    cause: 'This character is not in UTF-8, as in a file that was saved as ANSI or Latin-1.',
    fix: 'Save the file as UTF-8.',
  });
}

/** `{{ name }}` is a map whose first key is a map, which the library refuses without saying where. */
function templateOffset(events: Event[]): number {
  const inner = events.find(
    ({ type }, index) => type === EVENT_ID.MAPPING && events[index - 1]?.type === EVENT_ID.MAPPING,
  );
  return inner?.type === EVENT_ID.MAPPING ? inner.start : 0;
}

/** Parsing takes some hundred bytes for each value, so the marks that could start a value are counted first. */
function checkLength({ file, text }: Source): void {
  const starts = /[\r\n]+|[,[{]|[-:?](?=\s)/g;
  for (let count = 1; starts.test(text); count++) {
    if (count <= LIMITS.values) continue;
    const cause = `This file holds more than ${LIMITS.values} lines and values.`;
    throw new TrueupError({ position: { file }, cause, fix: 'Split it.' });
  }
}

/** For each document, where the key and the value at each pointer start in the text. */
function indexOffsets(events: Event[], text: string): Offsets[] {
  const documents: Offsets[] = [];
  const open: { pointer: string; type: Event['type']; count: number; key?: { name: string; offset: number } }[] = [];
  for (const event of events) {
    const parent = open.at(-1);
    if (event.type === EVENT_ID.DOCUMENT) {
      documents.push(new Map());
      open.push({ pointer: '', type: event.type, count: 0 });
    } else if (event.type === EVENT_ID.POP) {
      open.pop();
    } else if (parent) {
      const isScalar = event.type === EVENT_ID.SCALAR;
      const offset = isScalar ? event.valueStart : event.type === EVENT_ID.ALIAS ? event.anchorStart : event.start;
      const index = parent.count++;
      const name = parent.type === EVENT_ID.MAPPING ? parent.key?.name : index;
      const pointer = parent.type === EVENT_ID.DOCUMENT ? '' : `${parent.pointer}/${name}`;
      if (parent.type === EVENT_ID.MAPPING && index % 2 === 0) {
        parent.key = { name: isScalar ? getScalarValue(text, event) : '', offset };
      } else {
        const key = parent.key?.offset ?? offset;
        documents.at(-1)?.set(pointer, { key, value: isScalar && offset >= 0 ? offset : key });
      }
      if (event.type === EVENT_ID.MAPPING || event.type === EVENT_ID.SEQUENCE) {
        open.push({ pointer, type: event.type, count: 0 });
      }
    }
  }
  return documents;
}

const LINE_END = /\n|\r(?!\n)/g;

const lineStarts = new WeakMap<Source, number[]>();

export function positionOf(source: Source, offset: number): Position {
  const starts = lineStarts.get(source) ?? [0, ...Array.from(source.text.matchAll(LINE_END), ({ index }) => index + 1)];
  lineStarts.set(source, starts);
  const line = Math.max(
    starts.findLastIndex((start) => start <= offset),
    0,
  );
  return { file: source.file, line: line + 1, column: Math.max(offset - (starts[line] ?? 0), 0) + 1 };
}
