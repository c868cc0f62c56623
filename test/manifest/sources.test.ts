import { mkdirSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { LIMITS } from '../../src/manifest/limits.js';
import { loadManifests } from '../../src/manifest/load.js';
import { scratchFile } from '../support/command.js';
import { ENCODINGS } from '../support/encodings.js';
import { documentOf, HEAD } from '../support/manifests.js';
import { refusalOf } from '../support/refusals.js';

const test = suite('files, folders and standard input');

const vpc = (name) => documentOf(`Vpc/${name}`, 'cidr: 10.0.0.0/16');

function folderOf(files) {
  const folder = scratchFile('stack');
  for (const [name, content] of Object.entries({ 'stack.yaml': HEAD, ...files })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

const namesIn = async (paths, options?) =>
  (await loadManifests(paths, options)).desired.resources.map(({ name }) => name);

test('a folder gives its YAML and JSON at any depth, but nothing hidden', async () => {
  const folder = folderOf({
    'a.yml': vpc('a'),
    'deep/er/b.YAML': vpc('b'),
    'c.json': '{"apiVersion":"trueup/v1","kind":"InternetGateway","metadata":{"name":"c"}}',
    'empty.yaml': '',
    'notes.md': '# {',
    '.github/ci.yaml': 'on: push',
  });
  assert.equal(await namesIn([folder]), ['a', 'b', 'c']);
});

test('a file that is named is read whatever it is called', async () => {
  assert.equal(await namesIn([scratchFile('rendered.txt', HEAD + vpc('a'))]), ['a']);
});

test('a file that is reached twice, or through a link to its own folder, is read once', async () => {
  const folder = folderOf({ 'a.yaml': vpc('a') });
  symlinkSync('a.yaml', join(folder, 'b.yaml'));
  symlinkSync('.', join(folder, 'again'));
  assert.equal(await namesIn([folder, join(folder, 'a.yaml')]), ['a']);
});

test('standard input joins the files, even when a character is split between reads', async () => {
  const bytes = Buffer.from(documentOf('Vpc/b', 'cidr: 10.0.0.0/16', 'tags: { city: Zürich }'));
  const stdin = Readable.from(Array.from(bytes, (byte) => Buffer.of(byte)));
  const { desired } = await loadManifests([folderOf({}), '-', '-'], { stdin });
  assert.equal(desired.resources[0].spec.tags, { city: 'Zürich' });
});

test('every path that cannot be read is named with its reason, and nothing is called missing', async () => {
  const folder = folderOf({ 'huge.yaml': '' });
  truncateSync(join(folder, 'huge.yaml'), LIMITS.fileBytes + 1);
  symlinkSync('loop.yaml', join(folder, 'loop.yaml'));
  symlinkSync('gone.yaml', join(folder, 'dangling.yaml'));
  const errors = await refusalOf(() => loadManifests([folder, join(folder, 'typo')]));
  assert.equal(
    errors.map((line) => line.slice(folder.length + 1).replace(/ Give .*/, '')),
    [
      'dangling.yaml  Cannot read this: no such file or directory.',
      'huge.yaml  Cannot read this: it is larger than 8 MiB.',
      'loop.yaml  Cannot read this: too many symbolic links encountered.',
      'typo  Cannot read this: no such file or directory.',
    ],
  );
});

for (const [encoding, encode] of Object.entries(ENCODINGS)) {
  test(`${encoding} reads as UTF-8 does, from a file and from standard input`, async () => {
    const text = HEAD + documentOf('Vpc/b', 'cidr: 10.0.0.0/16', 'tags: { city: Zürich 🏔 }');
    const { desired } = await loadManifests([scratchFile('a.yaml', text)]);
    assert.equal((await loadManifests([scratchFile('a.yaml', encode(text))])).desired, desired);
    assert.equal((await loadManifests(['-'], { stdin: Readable.from([encode(text)]) })).desired, desired);
  });
}

test('a byte that is no text is passed over in a comment, and is an error with its line in a key or a value', async () => {
  const latin1 = (line) => [scratchFile('a.yaml', Buffer.from(`${HEAD}${vpc('a')}  ${line}\n`, 'latin1'))];
  assert.equal(await namesIn(latin1('tags: { city: Bern } # not Zürich')), ['a']);
  for (const [line, place] of [
    ['tags: { city: Zürich }', '11:18'],
    ['tags: { Zürich: "yes" }', '11:12'],
    ['tags:\n    city: |\n      # Zürich', '13:10'],
  ]) {
    const errors = await refusalOf(() => loadManifests(latin1(line)));
    assert.match(errors.join('\n'), new RegExp(`^\\S+a.yaml:${place} .*not in UTF-8.*Save the file as UTF-8.$`));
  }
});

test('a U+FFFD that was written in UTF-8 stays', async () => {
  const { desired } = await loadManifests([scratchFile('a.yaml', `${HEAD}${vpc('a')}  tags: { a: b\uFFFD }`)]);
  assert.equal(desired.resources[0].spec.tags, { a: 'b\uFFFD' });
});

test('UTF-16 with no byte order mark is refused by name', async () => {
  const file = scratchFile('a.yaml', Buffer.from(HEAD, 'utf16le'));
  assert.match((await refusalOf(() => loadManifests([file])))[0], 'UTF-16 without a byte order mark');
});

test('standard input that never ends is refused', async () => {
  const stdin = new Readable({ read: () => stdin.push(Buffer.alloc(2 ** 20, '#')) });
  assert.match((await refusalOf(() => loadManifests(['-'], { stdin })))[0], 'larger than 8 MiB');
});

test.run();
