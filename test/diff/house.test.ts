import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { KIND_NAMES } from '../../src/model/address.js';

const test = suite('the layout of the diff');

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => join(folder, name));

const MAY_IMPORT = { passes: ['contract', 'sets'], kinds: ['contract', 'sets'], contract: ['sets'], sets: [] };

test('beside its four folders it has only the row of passes', () => {
  assert.equal(readdirSync('src/diff').sort(), [...Object.keys(MAY_IMPORT), 'index.ts'].sort());
});

for (const [folder, allowed] of Object.entries(MAY_IMPORT)) {
  test(`${folder} imports only ${['the model', ...allowed].join(', ')}`, () => {
    const strays = filesIn(`src/diff/${folder}`).flatMap((file) =>
      Array.from(readFileSync(file, 'utf8').matchAll(/from '(\.[^']+)'/g), ([, path]) => join(dirname(file), path))
        .filter((target) => !['..', folder, ...allowed].includes(relative('src/diff', target).split(sep)[0]))
        .map((target) => `${file} imports ${target}`),
    );
    assert.equal(strays, []);
  });
}

test('no pass names a kind', () => {
  const name = new RegExp(`\\b(${KIND_NAMES.join('|')})\\b`);
  const code = (file) => readFileSync(file, 'utf8').replace(/\/\*\*.*?\*\/|\/\/ [^\n]*/gs, '');
  assert.equal(
    filesIn('src/diff/passes').filter((file) => name.test(code(file))),
    [],
  );
});

test('the model, the readers and the diff have the same families', () => {
  const familiesIn = (folder) => readdirSync(`src/${folder}/kinds`).sort();
  assert.equal(familiesIn('model'), familiesIn('diff'));
  assert.equal(familiesIn('readers'), familiesIn('diff'));
});

test('each set diff has its own tests', () => {
  const tested = readdirSync('test/diff/sets').map((name) => name.replace('.test', ''));
  assert.equal(
    readdirSync('src/diff/sets').filter((name) => !tested.includes(name)),
    [],
  );
});

test.run();
