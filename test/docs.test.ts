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
    return error.message.split('\n').filter((line) => !(isExcerpt && /There is no \w+( or \w+)? named/.test(line)));
  }
}

/** As GitHub spells them. */
const anchorsIn = (page) =>
  (read(page).match(/(?<=^#+ ).*/gm) ?? []).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const linksIn = (page) =>
  Array.from(read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g), ([, path, anchor]) => ({
    file: path ? join(dirname(page), path) : page,
    anchor,
  }));

const isBroken = ({ file, anchor }) => !existsSync(file) || (anchor && !anchorsIn(file).includes(anchor));

for (const page of PAGES) {
  test(`${page} has valid manifests, and links to files and headings that exist`, () => {
    assert.equal(blocksIn(page, 'yaml').filter(isManifest).flatMap(faultsIn), []);
    assert.equal(linksIn(page).filter(isBroken), []);
  });
}

test('the README leads to every page', () => {
  const linked = linksIn('README.md').map(({ file }) => file);
  assert.equal(
    PAGES.filter((page) => !linked.includes(page)),
    ['README.md'],
  );
});

const blockWith = (page, text) => blocksIn(page, 'text').find((block) => block.includes(text));

test("the first steps' plan of a new port is the one that trueup prints", () => {
  const golden = read('test/golden/replace-target-group/plan.txt');
  for (const paragraph of blockWith('docs/getting-started.md', '9090').split('\n\n')) assert.match(golden, paragraph);
});

test("so are the README's outage, and the answers on the page about access", async () => {
  const [example, sandbox] = ['examples/three-tiers.yaml', scratchFile('aws.json')];
  const run = (...args) => trueup([...args, '--sandbox', sandbox]);
  const resultOf = async (...args) => (await run(...args)).stdout.replace(/^Stack .*\n\n/, '');
  const edited = (before, after) => scratchFile('market.yaml', read(example).replace(before, after));
  assert.is((await run('apply', example, '--yes')).code, 0);

  const [removed, added] = blocksIn('README.md', 'diff')[0].match(/(?<=^[-+]).*/gm);
  assert.is(await resultOf('plan', edited(removed, added)), blockWith('README.md', 'downtime'));
  assert.match((await run('apply', edited(removed, added), '--yes')).stderr, '--allow downtime');

  const page = 'docs/access.md';
  const moved = edited('subnets: [public-a, public-b]', 'subnets: [private-a, private-b]');
  assert.match(await resultOf('plan', moved), blockWith(page, 'Loses 1 path'));
  const { stderr } = await run('plan', edited('ports: 5432, from: app', 'ports: 5423, from: app'));
  assert.match(stderr, blockWith(page, 'The plan breaks this').replace(/\n(?=.)/g, ' '));
  const [command, ...answer] = blockWith(page, '$ trueup reach').split('\n');
  assert.is(await resultOf(...command.split(' ').slice(2)), answer.join('\n'));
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
    .match(/(?<=^trueup )[^#\n]*[^#\s]/gm);
  for (const command of commands) {
    const { code, stderr } = await trueup(command.split(' ').map((word) => files[word] ?? word));
    assert.is(code, 0, `${command}\n${stderr}`);
  }
});

test.run();
