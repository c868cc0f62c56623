import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { loadManifests } from '../../src/manifest/load.js';
import { changedSince } from '../../src/workflows/since.js';
import { scratchFile } from '../support/command.js';
import { commitAll, git } from '../support/since.js';

const test = suite('the documents that differ from a commit');

const document = (address, spec) => {
  const [kind, name] = address.split('/');
  return `apiVersion: trueup/v1\nkind: ${kind}\nmetadata: { name: ${name} }\nspec: ${spec}\n`;
};
const stack = (values = 'port: 80, size: t3.micro, type: $(values.size)', more = '') =>
  document('Stack/shop', `{ region: us-east-1, vpc: vpc-12345678, values: { ${values} }${more} }`);
const group = (name, port) => document(`SecurityGroup/${name}`, `{ ingress: [{ ports: ${port}, from: 10.0.0.0/8 }] }`);
const template = document(
  'LaunchTemplate/app',
  '{ image: ami-12c6146b, type: $(values.type), userData: { file: ../boot.sh } }',
);

function repository(more = {}) {
  const top = scratchFile('repository');
  const write = (files) => {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(top, name)), { recursive: true });
      writeFileSync(join(top, name), text);
    }
  };
  write({
    'stack/stack.yaml': stack(),
    'stack/groups.yaml': `${group('web', '$(values.port)')}---\n${group('db', 5432)}`,
    'stack/admin.yaml': group('admin', 22),
    'stack/app.yaml': template,
    'boot.sh': '#!/bin/sh\necho one\n',
    ...more,
  });
  commitAll(top);
  const reasons = [];
  async function changed(overrides = {}, paths = ['stack'], ref = 'HEAD') {
    const given = paths.map((path) => join(top, path));
    return changedSince(ref, given, await loadManifests(given, overrides), overrides, (reason) => reasons.push(reason));
  }
  return { top, write, changed, reasons, addresses: async (...args) => (await changed(...args))?.addresses };
}

test('are the edited, the added and the removed, each as it was', async () => {
  const { top, write, changed } = repository();
  assert.equal(await changed(), { addresses: [], former: [] });
  write({
    'stack/groups.yaml': `${group('web', '$(values.port)')}---\n${group('db', 3306)}`,
    'stack/new.yml': group('new', 1),
  });
  rmSync(join(top, 'stack/admin.yaml'));
  const { addresses, former } = await changed();
  assert.equal(addresses, ['SecurityGroup/admin', 'SecurityGroup/db', 'SecurityGroup/new']);
  assert.equal(
    former.map(({ spec }) => spec.ingress[0].traffic[0].fromPort),
    [22, 5432],
  );
});

test('are not those that were moved, commented or saved with other line endings', async () => {
  const { top, write, addresses } = repository();
  renameSync(join(top, 'stack/admin.yaml'), join(top, 'stack/ops.yaml'));
  write({ 'stack/app.yaml': `\ufeff# The app\n${template}`.replaceAll('\n', '\r\n') });
  assert.equal(await addresses(), []);
});

test('include one whose file was emptied, or removed from under a pattern', async () => {
  const { top, write, addresses } = repository();
  write({ 'stack/admin.yaml': '# Gone\n' });
  assert.equal(await addresses(), ['SecurityGroup/admin']);
  rmSync(join(top, 'stack/admin.yaml'));
  assert.equal(await addresses({}, ['stack/stack.yaml', 'stack/groups.yaml', 'stack/app.yaml']), [
    'SecurityGroup/admin',
  ]);
});

test('include one that names a file which has changed, or which git does not track', async () => {
  const edited = repository();
  edited.write({ 'boot.sh': '#!/bin/sh\necho two\n' });
  assert.equal(await edited.addresses(), ['LaunchTemplate/app']);
  assert.equal(await repository({ '.gitignore': 'boot.sh\n' }).addresses(), ['LaunchTemplate/app']);
});

test('include those that take a changed value, or one from --set by way of another', async () => {
  const { write, addresses } = repository();
  assert.equal(await addresses({ set: { size: 't3.micro' } }), ['LaunchTemplate/app']);
  write({ 'stack/stack.yaml': stack('port: 81, size: t3.micro, type: $(values.size)') });
  assert.equal(await addresses(), ['SecurityGroup/web']);
});

test('include one that was not valid then', async () => {
  const { write, changed } = repository({ 'stack/admin.yaml': group('admin', 'many') });
  write({ 'stack/admin.yaml': group('admin', 22) });
  assert.equal(await changed(), { addresses: ['SecurityGroup/admin'], former: [] });
});

test('are all of them once the Stack has changed', async () => {
  const { write, changed, reasons } = repository();
  write({ 'stack/stack.yaml': stack(undefined, ', tags: { team: a }') });
  assert.equal([await changed(), reasons], [undefined, []]);
});

test('are all of them, with the reason, where the commit does not load or a link has changed', async () => {
  const broken = repository({ 'stack/admin.yaml': 'a: [' });
  broken.write({ 'stack/admin.yaml': group('admin', 22) });
  assert.is(await broken.changed(), undefined);
  assert.match(broken.reasons[0], 'the manifests of HEAD do not load');

  const { top, changed, reasons } = repository({ 'one/a.yaml': group('a', 1), 'two/a.yaml': group('a', 2) });
  symlinkSync('../one', join(top, 'stack/more'));
  commitAll(top);
  assert.equal((await changed()).addresses, []);
  rmSync(join(top, 'stack/more'));
  symlinkSync('../two', join(top, 'stack/more'));
  assert.is(await changed(), undefined);
  assert.match(reasons[0], /the link or submodule .*more has changed/);
});

const messageOf = (promise) => promise.then(assert.unreachable, ({ message }) => message);

test('cannot be told for a ref that git does not know, or one that looks like a flag', async () => {
  const { changed } = repository();
  for (const ref of ['mian', '--output=x', '^HEAD', 'HEAD~5'])
    assert.match(await messageOf(changed({}, ['stack'], ref)), /git knows no commit .*git fetch/s);
  for (const ref of ['HEAD..HEAD', 'main...HEAD'])
    assert.match(await messageOf(changed({}, ['stack'], ref)), `--since takes one commit, and "${ref}" is a range.`);
});

test('cannot be told in a shallow clone that lacks the commit, or outside a repository', async () => {
  const { top, changed } = repository();
  commitAll(top);
  git(top, 'clone', '--depth', '1', `file://${top}`, 'shallow');
  assert.equal((await changed({}, ['shallow/stack'])).addresses, []);
  assert.match(await messageOf(changed({}, ['shallow/stack'], 'HEAD~1')), /clone is shallow.*git fetch --unshallow/s);
  rmSync(join(top, '.git'), { recursive: true });
  assert.match(await messageOf(changed()), /--since needs the manifests in a git repository. git says ".+"\./);
});

test.run();
