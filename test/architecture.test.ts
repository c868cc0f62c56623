import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';

const test = suite('the imports that docs/architecture.md allows');

const page = readFileSync('docs/architecture.md', 'utf8');
const table = page.slice(page.indexOf('| Folder in `src`')).split('\n\n')[0];
const rows = Array.from(table.matchAll(/^\| `(\w+)` *\|.*\|(.+)\|$/gm), ([, folder, allowed]) => ({
  folder,
  allowed: allowed.trim().split(', '),
}));

/** Each as the table would name it: a folder, `the SDK`, `SDK types`, or else the package. */
function importsOf(folder) {
  const files = readdirSync(`src/${folder}`, { recursive: true }).filter((name) => name.endsWith('.ts'));
  return files.flatMap((name) => {
    const file = join('src', folder, name);
    const statements = /^(?:import|export)( type\b)?(?:[^;'=]*from)? '([^']+)'|\bimport\('([^']+)'\)/gm;
    return Array.from(readFileSync(file, 'utf8').matchAll(statements), ([, isType, fixed, path = fixed]) => {
      if (path.startsWith('.')) return { file, target: relative('src', join(dirname(file), path)).split(sep)[0] };
      return { file, target: /^@(aws-sdk|smithy)\//.test(path) ? (isType ? 'SDK types' : 'the SDK') : path };
    });
  });
}

const folders = rows.map(({ folder }) => folder);

test('every folder has a row', () => {
  const found = readdirSync('src', { withFileTypes: true }).filter((entry) => entry.isDirectory());
  assert.equal(found.map(({ name }) => name).sort(), folders.toSorted());
});

for (const [index, { folder, allowed }] of rows.entries()) {
  test(`${folder} imports only ${allowed.join(', ')}`, () => {
    const permitted = [folder, ...(allowed.includes('all above') ? folders.slice(0, index) : allowed)];
    const imports = importsOf(folder);
    assert.ok(imports.length > 0);
    // The SDK's types leave nothing behind at run time, and come with the model.
    const ruled = imports.filter(({ target }) => folders.includes(target) || target === 'the SDK');
    assert.equal(
      ruled.filter(({ target }) => !permitted.includes(target)),
      [],
    );
  });
}

test('the model and the diff use no I/O, clock or randomness', () => {
  const imports = [...importsOf('model'), ...importsOf('diff')];
  assert.equal(
    imports.filter(({ target }) => target.startsWith('node:') && target !== 'node:crypto'),
    [],
  );
  const impure = /Date\.now|new Date\(\)|Math\.random|random(UUID|Bytes|Int)|\bprocess\.\w|setTimeout|localeCompare/;
  assert.equal(
    [...new Set(imports.map(({ file }) => file))].filter((file) => impure.test(readFileSync(file, 'utf8'))),
    [],
  );
});

test('src has no import cycle, not even one of types alone', () => {
  // biome.json sets the rule's options. Biome's report lists the files of each cycle.
  const lint = [
    'node_modules/@biomejs/biome/bin/biome',
    'lint',
    '--only=suspicious/noImportCycles',
    '--colors=off',
    'src',
  ];
  const { status, stderr } = spawnSync(process.execPath, lint, { encoding: 'utf8' });
  assert.is(status, 0, stderr);
});

test.run();
