import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { loadEveryEnvironment, parseEveryEnvironment } from '../src/manifest/every-environment.js';
import { LIMITS } from '../src/manifest/limits.js';
import { scratchFile, trueup } from './support/command.js';
import { HEAD } from './support/manifests.js';

const test = suite('the docs and the examples');

const read = (path) => readFileSync(path, 'utf8');
const filesAt = (path) =>
  statSync(path).isFile() ? [path] : readdirSync(path).flatMap((name) => filesAt(join(path, name)));
const blocksIn = (page, language) =>
  Array.from(read(page).matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm')), ([, text]) => text);
const isManifest = (text) => /^apiVersion: trueup\/v1/m.test(text);

const PAGES = ['README.md', ...filesAt('docs').filter((path) => path.endsWith('.md'))];

for (const example of readdirSync('examples').map((name) => join('examples', name))) {
  if (!filesAt(example).map(read).some(isManifest)) continue;
  test(`${example} is valid`, async () => {
    for (const { desired } of await loadEveryEnvironment([example])) assert.ok(desired.resources.length > 0);
  });
}

/** An excerpt, which has no Stack, may refer to resources that it does not show. */
function faultsIn(text) {
  const isExcerpt = !/^kind: Stack/m.test(text);
  try {
    parseEveryEnvironment([{ file: 'a.yaml', text: isExcerpt ? HEAD + text : text, baseDir: 'examples' }]);
    return [];
  } catch (error) {
    return error.message.split('\n').filter((line) => !(isExcerpt && /There is no \w+ named/.test(line)));
  }
}

for (const page of PAGES) {
  test(`${page} has valid manifests, and links to files that exist`, () => {
    assert.equal(blocksIn(page, 'yaml').filter(isManifest).flatMap(faultsIn), []);
    const targets = Array.from(read(page).matchAll(/\]\((?!https?:)([^)#]+)/g), ([, path]) =>
      join(dirname(page), path),
    );
    assert.equal(
      targets.filter((path) => !existsSync(path)),
      [],
    );
  });
}

test("the README's plan is the one that trueup prints", () => {
  const golden = read('test/golden/replace-target-group/plan.txt');
  for (const paragraph of blocksIn('README.md', 'text')[0].split('\n\n')) assert.match(golden, paragraph);
});

test('the manual states the limits that hold', () => {
  const { fileBytes, ...counts } = LIMITS;
  const stated = read('docs/manifests.md')
    .split('## Limits')[1]
    .match(/\d[\d,]*\d|\d/g);
  for (const limit of [fileBytes / 2 ** 20, ...Object.values(counts)])
    assert.ok(stated.includes(limit.toLocaleString('en')), `${limit}`);
});

test('the commands of the first steps succeed, in order', async () => {
  const files = { 'shop.yaml': 'examples/first-service.yaml', 'aws.json': scratchFile('aws.json') };
  const commands = blocksIn('docs/getting-started.md', 'sh')
    .join('')
    .match(/(?<=^trueup ).*/gm);
  for (const command of commands) {
    const { code, stderr } = await trueup(command.split(' ').map((word) => files[word] ?? word));
    assert.is(code, 0, `${command}\n${stderr}`);
  }
});

test.run();
