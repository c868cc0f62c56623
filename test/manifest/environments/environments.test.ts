import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { parseEveryEnvironment } from '../../../src/manifest/every-environment.js';
import { documentOf, loadText } from '../../support/manifests.js';
import { refusalOf } from '../../support/refusals.js';
import { addressesIn, errorsOf, joined, POOL, rendered, stackWith, withMetadata } from './fixtures.js';

const test = suite('environments and forEach');

const TWO = stackWith('environments: { dev: {}, prod: {} }');
const group = (metadata, spec?) => withMetadata('SecurityGroup', metadata, spec);

test('an environment names the stack, and lays its fields over the others', () => {
  const text = stackWith(
    'region: us-east-1',
    'tags: { team: a, where: $(stack.name) $(stack.environment) $(stack.region) }',
    'scope: { a: b }',
    'values: { pr: 7 }',
    'environments:',
    '  dev:',
    '  preview: { stack: pr-$(values.pr) }',
    '  prod: { stack: live, region: EU-WEST-1, account: 012345678901, vpc: vpc-87654321, tags: { team: b }, scope: { c: d } }',
  );
  const stackIn = (options) => loadText(text, options).desired.stack;
  assert.equal(stackIn({ env: 'dev' }).tags, { team: 'a', where: 'shop-dev dev us-east-1' });
  assert.is(stackIn({ env: 'dev', region: 'us-west-2' }).tags.where, 'shop-dev dev us-west-2');
  assert.is(stackIn({ env: 'preview', set: { pr: '8' } }).name, 'pr-8');
  assert.equal(stackIn({ env: 'prod' }), {
    name: 'live',
    environment: 'prod',
    region: 'eu-west-1',
    account: '012345678901',
    vpc: { refersTo: 'Vpc', at: '/spec/vpc', id: 'vpc-87654321' },
    tags: { team: 'b', where: 'live prod eu-west-1' },
    scope: { a: 'b', c: 'd' },
  });
});

test("an environment's VPC takes the place of a lookup, and is not merged with it", () => {
  const text = documentOf('Stack/shop', 'vpc: { tags: { a: b } }', 'environments: { x: { vpc: { tags: { c: d } } } }');
  assert.equal(loadText(text, { env: 'x' }).desired.stack.vpc.tags, { c: 'd' });
});

test('with values alone, --stack still names the stack', () => {
  const [{ metadata, spec }] = rendered(stackWith('values: {}', 'tags: { a: $(stack.name) }'), { stack: 'other' });
  assert.equal([metadata.name, spec.tags.a], ['other', 'other']);
});

const withDev = (...lines) => stackWith('environments:', '  dev: {}', ...lines);

for (const [what, text, options, words] of [
  ['no --env', TWO, {}, /^a.yaml:6:3 .*Pass --env dev or --env prod/],
  ['--stack', TWO, { env: 'dev', stack: 'shop-prod' }, "--stack could put one environment's values into another's"],
  ['a misspelt --env', TWO, { env: 'prdo' }, 'Did you mean "prod"?'],
  ['an empty --env', TWO, { env: '' }, 'There is no environment ""'],
  ['--env without environments', stackWith(), { env: 'dev' }, 'It has no environments'],
  ['a misspelt "environments"', stackWith('enviroments: { dev: {} }'), { env: 'dev' }, 'Did you mean "environments"?'],
  ['a list of environments', stackWith('environments: [dev]'), { env: 'dev' }, 'It must be a map'],
  ['an empty map of them', stackWith('environments: {}'), {}, 'is empty'],
  ['a misspelt field of another', withDev('  prod: { acount: 1 }'), { env: 'dev' }, 'Did you mean "account"?'],
  ['an invalid field of its own', withDev('  prod: { account: 1 }'), { env: 'prod' }, /^a.yaml:8:22 .*12-digit/],
  ['an invalid stack name', withDev('  prod: { stack: a b }'), { env: 'prod' }, /^a.yaml:8:20 /],
  ['an invalid name', withDev('  my env: {}'), { env: 'dev' }, 'cannot name an environment'],
  [
    'two that own one stack',
    withDev('  prod: { stack: shop-dev, account: 123456789012 }'),
    { env: 'dev' },
    'would own the same',
  ],
  [
    "taking another's stack by a rename",
    withDev('  prod: { renamedFrom: shop-dev }'),
    { env: 'prod' },
    'would own the same',
  ],
  ['a rename for all', withDev('renamedFrom: old'), { env: 'dev' }, 'Move renamedFrom'],
  ['a second Stack', joined(TWO, stackWith()), { env: 'dev' }, /^a.yaml:10:19 .*exactly one Stack/],
  ['no Stack', POOL, {}, 'hold no Stack'],
  ['forEach on the Stack', withMetadata('Stack', '{ name: a, forEach: [a] }'), {}, 'no field "forEach"'],
  [
    'a misspelt environment of a document',
    joined(TWO, group('{ name: a, environments: [prdo] }')),
    { env: 'dev' },
    /^a.yaml:10:37 .*"prod"\?/,
  ],
  [
    'an environment that the Stack lacks',
    joined(stackWith(), group('{ name: a, environments: [prod] }')),
    {},
    'Declare it',
  ],
  [
    'a forEach that is text',
    joined(stackWith('values: { z: a }'), group('{ name: a, forEach: $(values.z) }')),
    {},
    /not a list.*a.yaml:6:16/,
  ],
  ['a forEach left empty', joined(stackWith(), group('{ name: a, forEach: }')), {}, 'left empty'],
  ['copies with one name', joined(stackWith(), group('{ name: a, forEach: [1, 2, 3] }')), {}, 'Put $(each) into it'],
  [
    'an item that lacks a key',
    joined(stackWith(), group('{ name: $(each.n), forEach: [{ n: a }, { m: b }] }')),
    {},
    /no \$\(each.n\).*set at a.yaml:9:50/,
  ],
  [
    'a fault that all copies share',
    joined(stackWith(), group('{ name: $(each), forEach: [a, b] }', '{ ingres: [] }')),
    {},
    '"ingress"?',
  ],
]) {
  test(`${what} is one error`, async () => {
    const errors = await errorsOf(text, options);
    assert.is(errors.length, 1, errors.join('\n'));
    assert.match(errors[0], words);
  });
}

test('one name may serve in two accounts, and an environment may take a former stack over', () => {
  const text = stackWith(
    'environments:',
    '  dev: { stack: shop, account: 111111111111 }',
    '  prod: { stack: shop, account: 222222222222, renamedFrom: old }',
  );
  const { name, renamedFrom } = loadText(text, { env: 'prod' }).desired.stack;
  assert.equal([name, renamedFrom], ['shop', 'old']);
});

test('a document is kept to its environments, and is not filled in elsewhere', async () => {
  const text = joined(
    stackWith('values: { m: {} }', 'environments: { dev: {}, prod: { values: { m: { k: v } } } }'),
    group('{ name: a, environments: [prod] }', '{ tags: { t: $(values.m.k) } }'),
    group('{ name: b, environments: dev }'),
    group('{ name: c, environments: [dev] }'),
    group('{ name: c, environments: [prod] }'),
  );
  assert.equal(addressesIn(text, { env: 'dev' }), ['SecurityGroup/b', 'SecurityGroup/c']);
  assert.equal(addressesIn(text, { env: 'prod' }), ['SecurityGroup/a', 'SecurityGroup/c']);
});

test('forEach repeats a document for a list, or for a value that is one', () => {
  const plain = joined(stackWith(), group('{ name: $(stack.name)-$(each), forEach: [a, 1] }'));
  assert.equal(addressesIn(plain), ['SecurityGroup/shop-1', 'SecurityGroup/shop-a']);
  const text = joined(
    stackWith('values: { all: [{ n: a, tags: { x: y } }, { n: b, tags: null }] }'),
    group('{ name: $(each.n), forEach: $(values.all) }', '{ tags: $(each.tags) }'),
  );
  assert.equal(
    rendered(text)
      .slice(1)
      .map(({ metadata, spec }) => [metadata, spec]),
    [
      [{ name: 'a' }, { tags: { x: 'y' } }],
      [{ name: 'b' }, {}],
    ],
  );
  assert.equal(addressesIn(text, { set: { all: '[]' } }), []);
});

test('an error in a copy points at its item, wherever the list is', async () => {
  const subnet = (forEach) =>
    withMetadata('Subnet', `{ name: $(each.n), forEach: ${forEach} }`, '{ cidr: $(each.c), zone: us-east-1a }');
  const list = '[{ n: a, c: 10.0.0.0/24 }, { n: b, c: 10.0.0.0/99 }]';
  assert.match(
    (await errorsOf(joined(stackWith(), subnet(list))))[0],
    /^a.yaml:10:15 {2}Subnet\/b: .*\$\(each.c\) is set at a.yaml:9:77/,
  );
  const [error] = await errorsOf(joined(stackWith(`values: { l: ${list} }`), subnet('$(values.l)')));
  assert.match(error, '$(values.l.1.c) is set at a.yaml:6:54');
});

test('the limits on documents and on values hold for the copies', async () => {
  const copies = (count, spec?) =>
    joined(stackWith(), group(`{ name: g$(each), forEach: [${[...Array(count).keys()]}] }`, spec));
  assert.match((await errorsOf(copies(20_000)))[0], 'more than 20000 documents');
  assert.match(
    (await errorsOf(copies(600, `{ x: [${Array(1000).fill('a')}] }`)))[0],
    'filled in, this file holds more than 500000',
  );
});

test('checking every environment names those that a fault is in, and tells a common one once', async () => {
  const text = joined(
    stackWith('values: { size: 1 }', 'environments: { a: {}, b: { values: { size: x } }, c: {} }'),
    POOL,
    group('{ name: a }', '{ ingres: [] }'),
  );
  const errors = await refusalOf(() => parseEveryEnvironment([{ file: 'a.yaml', text, baseDir: '.' }]));
  assert.equal(
    errors.map((line) => / {2}\S+: (.*?)\. /.exec(line)[1]),
    ['In b: spec.size is not valid', 'spec has no field "ingres"'],
  );
});

test.run();
