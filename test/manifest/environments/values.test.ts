// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are a shell's variables

import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { TrueupError } from '../../../src/model/problem.js';
import { scratchFile } from '../../support/command.js';
import { ENCODINGS } from '../../support/encodings.js';
import { documentOf, loadText } from '../../support/manifests.js';
import { pathsIn, withValueAt } from '../../support/paths.js';
import { sized } from '../../support/sample.js';
import { Stack } from '../../support/stack.js';
import { errorsOf, joined, POOL, rendered, stackWith, templateWith, userDataIn, withMetadata } from './fixtures.js';

const test = suite('values');

const SIZED = joined(
  stackWith(
    'values:',
    '  size: { min: 1, max: 2 }',
    'environments:',
    '  dev:',
    '  prod:',
    '    values: { size: { max: 12 } }',
  ),
  POOL,
);
const sizeIn = (text, options) => rendered(text, options).at(-1).spec.size;

const tagged = (values, tags) => joined(stackWith(`values: ${values}`), documentOf('SecurityGroup/a', `tags: ${tags}`));
const tagsIn = (text, options?) => loadText(text, options).desired.resources[0].spec.tags;

test('maps merge key by key: the Stack, then the environment, then --set', () => {
  assert.equal(sizeIn(SIZED, { env: 'dev' }), { min: 1, max: 2 });
  assert.equal(sizeIn(SIZED, { env: 'prod' }), { min: 1, max: 12 });
  assert.equal(sizeIn(SIZED, { env: 'prod', set: { 'size.min': '3' } }), { min: 3, max: 12 });
  assert.equal(sizeIn(SIZED, { env: 'prod', set: { size: '{min: 4}' } }), { min: 4, max: 12 });
  assert.equal(sizeIn(SIZED, { env: 'prod', set: { size: { min: 5 } } }), { min: 5, max: 12 });
});

test('anything else is replaced', () => {
  const ports = joined(
    stackWith(
      'values: { ports: [80, 443] }',
      'environments: { a: { values: { ports: [22] } }, b: { values: { ports: 25 } } }',
    ),
    documentOf('SecurityGroup/a', 'ingress: [{ ports: $(values.ports), from: 10.0.0.0/8 }]'),
  );
  const portsIn = (options) => [rendered(ports, options)[1].spec.ingress[0].ports].flat().map(Number);
  assert.equal([{ env: 'a' }, { env: 'b' }, { env: 'a', set: { ports: '[1, 2]' } }].map(portsIn), [[22], [25], [1, 2]]);
});

test('a value is typed by the field that it lands in, as if it were written there', () => {
  const text = tagged(
    '{ a: 1.10, b: 012345678901, c: no }',
    '{ a: $(values.a), b: $(values.b), c: $(values.c)-$(values.a) }',
  );
  assert.equal(tagsIn(text), { a: '1.10', b: '012345678901', c: 'no-1.10' });
});

test('keys of tags are filled in, and names of fields are not', async () => {
  assert.equal(tagsIn(tagged('{ k: main }', '{ kubernetes.io/cluster/$(values.k): owned }')), {
    'kubernetes.io/cluster/main': 'owned',
  });
  assert.match((await errorsOf(tagged('{ k: a }', '{ $(values.k): x, a: y }')))[0], 'keys are the same');
  const field = joined(stackWith('values: { k: egress }'), documentOf('SecurityGroup/a', '$(values.k): []'));
  assert.match((await errorsOf(field))[0], 'a key here that is no field');
});

test('any text from --set arrives as it is, and changes nothing else', () => {
  const pieces = ['\n', '---', ': ', '[', '{', '}', '"', '#', '*a', '$', '$&', '$(values.x)', '$$(each)', 'null', 'é'];
  const text = tagged('{ x: plain }', '{ alone: $(values.x), inside: "<$(values.x)>" }');
  const holds = (x) => assert.equal(tagsIn(text, { set: { x } }), { alone: x, inside: `<${x}>` });
  fc.assert(fc.property(fc.string({ unit: fc.constantFrom(...pieces) }), holds), { seed: 1, numRuns: 200 });
});

test('values may use one another and the stack, and a list has numbered parts', () => {
  const values = '{ host: $(stack.name).$(values.d.0), d: [a.com], m: { a: x, b: $(values.m.a) }, n: $(values.m) }';
  assert.equal(tagsIn(tagged(values, '{ h: $(values.host), b: $(values.n.b) }')), { h: 'shop.a.com', b: 'x' });
});

test('a map that is declared empty takes any keys', () => {
  assert.equal(tagsIn(tagged('{ more: {} }', '$(values.more)'), { set: { 'more.a': '1', 'more.b': '2' } }), {
    a: '1',
    b: '2',
  });
});

const SCRIPT = '#!/bin/sh\necho $(values.v) $$(values.v) $(hostname) $$ $$(date) $(stack path) ${HOME} $(values)\n';

test('user data is filled in, and nothing else in it is touched', () => {
  const filled = '#!/bin/sh\necho é $(values.v) $(hostname) $$ $$(date) $(stack path) ${HOME} $(values)\n';
  for (const userData of [SCRIPT, { text: SCRIPT }, { file: scratchFile('boot.sh', SCRIPT) }]) {
    assert.is(String(userDataIn(joined(stackWith('values: { v: é }'), templateWith(userData)))), filled);
  }
});

test('a file keeps the bytes that are no text, and one in UTF-16 is refused', async () => {
  const using = (content) =>
    joined(stackWith('values: { v: x }'), templateWith({ file: scratchFile('boot', content) }));
  const around = (text) => Buffer.concat([Buffer.of(0xff, 0, 0xe9), Buffer.from(text), Buffer.of(13, 10, 0x80)]);
  assert.equal(userDataIn(using(around('$(values.v)'))), around('x'));
  assert.match((await errorsOf(using(Object.values(ENCODINGS)[1](SCRIPT))))[0], 'is in UTF-16');
});

test('nothing at all is touched in a stack that uses no values, environments or forEach', () => {
  for (const userData of [SCRIPT, { file: scratchFile('boot.sh', SCRIPT) }]) {
    assert.is(String(userDataIn(joined(stackWith(), templateWith(userData)))), SCRIPT);
  }
  const { desired } = loadText(
    joined(stackWith('tags: { a: $(stack.name), b: $$(each) }'), documentOf('SecurityGroup/a')),
  );
  assert.equal(desired.resources[0].spec.tags, { a: '$(stack.name)', b: '$$(each)' });
  assert.equal(Object.keys(desired), ['stack', 'resources']);
});

test('where that makes a field invalid, the error says why', async () => {
  const errors = await errorsOf(
    joined(stackWith(), documentOf('Subnet/a', 'cidr: 10.0.0.0/24', 'zone: $(stack.region)a')),
  );
  assert.match(errors.at(-1), /^a.yaml:4:1 .*Stack has neither "values" nor "environments"/);
});

test("another tool's way to write a declared value gets a warning", () => {
  const warningsOf = (script) => loadText(joined(stackWith('values: { v: x }'), templateWith(script))).desired.warnings;
  for (const script of ['${values.v}', '$( values.v )', '$(value.v)', '{{ .Values.v }}', '$(values.v']) {
    assert.match(warningsOf(script)[0].cause, 'looks like $(values.v)');
  }
  assert.is(warningsOf('${values.other} $$(values.v) $(values.v) ${stack.top}'), undefined);
});

test('an error points at the use and at the source of the value', async () => {
  const [inEnvironment] = await errorsOf(SIZED.replace('max: 12', 'max: lots'), { env: 'prod' });
  assert.match(inEnvironment, /^a.yaml:21:62 {2}AutoScalingGroup\/web: spec.size.max is not valid/);
  assert.match(inEnvironment, /\$\(values.size.max\) is set at a.yaml:11:30.$/);
  const [inStack] = await errorsOf(SIZED.replace('min: 1', 'min: few'), { env: 'prod' });
  assert.match(inStack, /\$\(values.size.min\) is set at a.yaml:7:18.$/);
  const [byFlag] = await errorsOf(SIZED, { env: 'prod', set: { 'size.max': 'x' } });
  assert.match(byFlag, /^a.yaml:21:62 .*\$\(values.size.max\) is set by --set.$/);
});

test('an error in a file of user data has its line there', async () => {
  const file = scratchFile('boot.sh', '#!/bin/sh\necho s3cret $(values.relase)\n');
  const errors = await errorsOf(joined(stackWith('values: { release: 1 }'), templateWith({ file })));
  const words = 'There is no $(values.relase). Did you mean "release"? $(values) is set at a.yaml:6:3.';
  assert.equal(errors, [`${file}:2:13  LaunchTemplate/web: ${words}`]);
});

for (const [what, values, use, set, words] of [
  ['a misspelt value', '{ host: a }', '$(values.hots)', {}, /^a.yaml:12:14 .*Did you mean "host"\?/],
  ['a part of a text', '{ host: a }', '$(values.host.name)', {}, '$(values.host) has no parts'],
  ["a list's length", '{ l: [a] }', '$(values.l.length)', {}, 'There is no $(values.l.length)'],
  ['what every object has', '{ a: b }', '$(values.constructor)', {}, 'There is no $(values.constructor)'],
  ['an expression', '{ n: 1 }', '$(values.n + 1)', {}, 'There are no expressions'],
  ['a list in a text', '{ l: [a] }', 'x$(values.l)', {}, /is a list, .* is set at a.yaml:6:13/],
  ['a misspelt field of the stack', '{}', '$(stack.nmae)', {}, 'Did you mean "name"?'],
  ['a region that is not stated', '{}', '$(stack.region)', {}, 'pass --region'],
  ['the environment of a stack that has none', '{}', '$(stack.environment)', {}, 'has no environments'],
  ['$(each) without forEach', '{}', '$(each.zone)', {}, 'needs metadata.forEach'],
  ['a circle', '{ a: $(values.b), b: x$(values.a) }', 'x', {}, 'depends on itself'],
  ['a fault in a value that is not used', '{ a: $(values.zzz) }', 'x', {}, /^a.yaml:6:16 /],
  [
    'a null that is not given',
    '{ a: { b: null } }',
    'x',
    {},
    /^a.yaml:6:18 .*"a.b" must be given. Pass --set a.b=VALUE/,
  ],
  ['an unset variable of the shell', '{ a: null }', 'x', { a: '' }, 'this is empty'],
  ['an undeclared --set', '{ size: { max: 1 } }', 'x', { 'size.mx': '2' }, /^--set .*"size.mx". Did you mean "max"/],
  ['a --set below a text', '{ a: b }', 'x', { 'a.b': '2' }, '"a" is no map'],
  ['a text for a list', '{ l: [a] }', 'x', { l: 'a,b' }, "Write it as '[a, b]'"],
  ['a list that is no YAML', '{ l: [a] }', 'x', { l: '[a' }, "Write it as '[a, b]'"],
]) {
  test(`${what} is one error`, async () => {
    const errors = await errorsOf(tagged(values, `{ t: ${use} }`), { set });
    assert.is(errors.length, 1, errors.join('\n'));
    assert.match(errors[0], words);
  });
}

test('--set is refused by a stack that has no values', async () => {
  assert.match((await errorsOf(stackWith(), { set: { a: '1' } }))[0], 'declares no value "a". Declare it');
});

test('a value that is meant for user data is in no error and no rendering', async () => {
  const stack = joined(
    stackWith('values: { token: s3cret-default }'),
    templateWith('#!/bin/sh\nlogin $(values.token)\n'),
  );
  for (const set of [{}, { token: 's3cret-given' }]) {
    assert.not.match(JSON.stringify(rendered(stack, { set })), /s3cret|login/);
    const misused = joined(
      stack,
      documentOf('SecurityGroup/a', 'ingress: [{ ports: 22, from: $(values.token) }]'),
      withMetadata('SecurityGroup', '{ name: $(values.token)! }'),
    );
    const errors = await errorsOf(misused, { set });
    assert.is(errors.length, 2);
    assert.not.match(errors.join(), 's3cret');
  }
  const tooLong = await errorsOf(stack, { set: { token: 's3cret'.repeat(3000) } });
  assert.match(tooLong[0], /AWS takes 16 KB.*is set by --set/);
  assert.not.match([tooLong, await errorsOf(stack, { set: { tokn: 's3cret' } })].join(), 's3cret');
});

const doubling = (make) =>
  `{ v0: ${'x'.repeat(100)}, ${Array.from({ length: 40 }, (_, n) => `v${n + 1}: ${make(`$(values.v${n})`)}`)} }`;
const chain = `{ ${Array.from({ length: 5000 }, (_, n) => `v${n}: $(values.v${n + 1})`)}, v5000: x }`;

for (const [what, text, words] of [
  [
    'texts that double',
    tagged(
      doubling((one) => one + one),
      '{}',
    ),
    'more than 8 MiB',
  ],
  [
    'lists that double',
    tagged(
      doubling((one) => `[${one}, ${one}]`),
      '$(values.v40)',
    ),
    'values filled in, this document holds more',
  ],
  ['a long chain', tagged(chain, '{}'), 'more than 50 deep'],
]) {
  test(`the limits hold against ${what}`, async () => assert.match((await errorsOf(text))[0], words));
}

test('anything in any field of the example is accepted or refused with a fix', () => {
  const { documents } = Stack.example('environments');
  const word = fc.constantFrom(
    '$(values.size)',
    '$(each)',
    '$(stack.name)',
    '__proto__',
    'dev',
    'values',
    'stack',
    '',
    null,
  );
  const junk = fc.oneof(word, fc.array(word), fc.dictionary(word.map(String), fc.oneof(word, fc.array(word))));
  const paths = pathsIn(documents).filter(([index]) => ['0', '4', '6'].includes(index));
  function holds(path, replacement) {
    const edited = withValueAt(documents, path, replacement);
    try {
      new Stack(edited).in('dev').load();
    } catch (error) {
      if (!(error instanceof TrueupError)) throw error;
      for (const { fix } of error.problems) assert.ok(fix);
    }
  }
  fc.assert(fc.property(fc.constantFrom(...paths), junk, holds), { seed: 1, numRuns: sized(100, 600) });
});

test.run();
