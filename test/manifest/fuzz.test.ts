import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { canonicalCidr } from '../../src/model/cidr.js';
import {
  fromRecord,
  generationOf,
  managedTags,
  notesOf,
  ownerOf,
  tagsSetByTrueup,
  toRecord,
} from '../../src/model/ownership.js';
import { TrueupError } from '../../src/model/problem.js';
import { matchesTags, parseReference } from '../../src/model/reference.js';
import { InvalidValue } from '../../src/model/schema.js';
import { loadText } from '../support/manifests.js';
import { pathsIn, withValueAt } from '../support/paths.js';
import { sized } from '../support/sample.js';
import { firstService, Stack } from '../support/stack.js';

const test = suite('fuzzed input');

const holds = (numRuns, ...parts) =>
  fc.assert(fc.property(...parts), { seed: 1, numRuns: sized(numRuns / 5, numRuns) });

const madeOf = (...pieces) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 8 });

/** The result, or undefined after a refusal that gives a fix. Any other error is the failure. */
function outcomeOf(parse) {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof TrueupError || error instanceof InvalidValue)) throw error;
    for (const { fix } of error.problems ?? [error]) assert.ok(fix);
    return undefined;
  }
}

const base = Stack.named('shop', { vpc: 'vpc-12345678' });

test('ports are refused, or read as the numbers written', () => {
  const written = madeOf('0', '1', '8', '80', '65535', '-', ' ', '.', ',', 'e', 'x', '+', '\n', '٣');
  holds(1000, written, (ports) => {
    const stack = base.with('SecurityGroup/a', { ingress: [{ ports, from: '10.0.0.0/8' }] });
    const traffic = outcomeOf(() => stack.load())?.desired.resources[0].spec.ingress[0].traffic[0];
    if (!traffic) return;
    const [from, to = from] = ports.split('-').map(Number);
    assert.equal([traffic.fromPort, traffic.toPort], [from, to]);
    assert.ok(Number.isInteger(from) && from >= 0 && from <= to && to <= 65535);
  });
});

test('a CIDR is refused, or has a normal form that stays put', () => {
  const noise = madeOf('10.', '0.', '255', '256', '1', '/', '8', '33', '::', ':', 'ffff', '%');
  const plausible = fc.tuple(fc.oneof(fc.ipV4(), fc.ipV6()), fc.nat(130)).map((parts) => parts.join('/'));
  holds(2000, fc.oneof(noise, plausible), (text) => {
    const normal = outcomeOf(() => canonicalCidr(text));
    if (normal) assert.is(canonicalCidr(normal), normal);
  });
});

test('a reference is refused, or is a part of what was written', () => {
  const pieces = ['aws://', 'aws:///', '/', 'us-east-1a', 'i-', 'sg-', '12345678', 'arn:aws:ec2:', 'ip-1-2-3-4', '.a'];
  holds(3000, fc.constantFrom('Instance', 'SecurityGroup', 'TargetGroup'), madeOf(...pieces), (kind, text) => {
    const found = outcomeOf(() => parseReference(kind, text, ''));
    if (found) assert.ok(found.id ? text.endsWith(found.id) : (found.name ?? found.awsName) === text);
  });
});

test('every form of a provider id gives its instance', () => {
  const prefixes = ['', 'aws:///', 'aws:////', 'aws:///us-east-1a/', 'aws://us-west-2-lax-1a/'];
  holds(200, fc.constantFrom(...prefixes), fc.stringMatching(/^i-([0-9a-f]{8}|[0-9a-f]{17})$/), (prefix, id) => {
    assert.is(parseReference('Instance', prefix + id, '').id, id);
  });
});

test('in a lookup only * is special', () => {
  holds(3000, madeOf('a', 'b', '?', '.'), madeOf('a', 'b', '?', '.', '*'), (value, pattern) => {
    const model = new RegExp(`^${pattern.replace(/[?.]/g, '\\$&').replaceAll('*', '.*')}$`);
    assert.is(matchesTags({ key: value }, { key: pattern }), model.test(value));
  });
});

test("the owner, the notes and trueup's own keys are read back from the tags, among anyone else's", () => {
  const tags = fc.dictionary(fc.string({ unit: 'grapheme', minLength: 1 }), fc.string(), { maxKeys: 45 });
  holds(200, tags, tags, fc.nat(), (ours, theirs, generation) => {
    const owner = { stack: 'shop', address: 'Vpc/main' };
    const notes = { generation: String(generation), protect: 'true' };
    const written = managedTags(owner, notes, ours);
    const live = { ...theirs, ...written };
    assert.equal(Object.keys(tagsSetByTrueup(live)).sort(), Object.keys(written).sort());
    assert.ok(written['trueup:keys'] === undefined || written['trueup:keys'].length <= 255);
    for (const read of [live, fromRecord('shop', toRecord(live))]) {
      assert.equal([ownerOf(read), notesOf(read), generationOf(read)], [owner, notes, generation]);
    }
  });
});

test('notes that were edited by hand still give a whole generation', () => {
  holds(1000, madeOf('generation=', '=', ' ', '1', '-', 'e9', 'NaN', '__proto__'), (text) => {
    assert.ok(Number.isInteger(generationOf({ 'trueup:notes': text })));
  });
});

test('any value in any field is accepted or refused with a fix', () => {
  const word = fc.constantFrom(
    'tags',
    'name',
    'refersTo',
    'Vpc',
    'port',
    'toString',
    '__proto__',
    'web',
    '',
    '80',
    'a/b~',
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      word,
      fc.constant(null),
      fc.array(tie('value')),
      fc.dictionary(word, tie('value')),
    ),
  }));
  holds(600, fc.constantFrom(...pathsIn(firstService.documents)), value, (path, replacement) => {
    const documents = withValueAt(firstService.documents, path, replacement);
    outcomeOf(() => new Stack(documents).load());
  });
});

test('any slip of the keyboard is accepted or refused with a fix', () => {
  const example = readFileSync('examples/first-service.yaml', 'utf8');
  const slip = madeOf(...'{}[]:,-&*!|>#%?"\' \t\n\0a', '---', '<<');
  holds(600, fc.nat(example.length), fc.nat(12), slip, (start, length, text) => {
    outcomeOf(() => loadText(example.slice(0, start) + text + example.slice(start + length)));
  });
});

test.run();
