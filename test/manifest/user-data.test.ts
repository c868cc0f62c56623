import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Account } from '../support/account.js';
import { scratchFile, trueup } from '../support/command.js';
import { ENCODINGS } from '../support/encodings.js';
import { loadText } from '../support/manifests.js';
import { network } from '../support/stack.js';

const test = suite('user data as people save it');

const SCRIPT = '#!/bin/sh\necho s3cret\n';
const [withMark, utf16, bigEndian] = Object.values(ENCODINGS);
const crlf = (text) => text.replaceAll('\n', '\r\n');

const machine = { image: 'ami-12c6146b', type: 't3.micro' };
const stackWith = (content) => {
  const userData = { file: scratchFile('boot', content) };
  return network
    .with('Instance/a', { ...machine, subnet: 'public-a', userData })
    .with('LaunchTemplate/a', { ...machine, userData });
};
const warningsOf = async (stack) => (await new Account().plan(stack)).warnings;

for (const [form, content, cause] of [
  ['a script with CRLF', crlf(SCRIPT), 'CRLF line endings'],
  ['a shell script with CRLF after its first line', `${SCRIPT}reboot\r\n`, 'CRLF line endings'],
  ['a Python script with CRLF', crlf('#!/usr/bin/python3\npass\n'), 'CRLF line endings'],
  ['a script with a byte order mark', withMark(SCRIPT), 'starts with a byte order mark'],
  ['a script in UTF-16', utf16(SCRIPT), 'is in UTF-16'],
  ['a cloud-config in big-endian UTF-16', bigEndian('#cloud-config\n'), 'is in UTF-16'],
  ['a script that is already in base64', btoa(SCRIPT), 'is in base64'],
  ['the name of a file', './boot.sh', 'only the name of a file'],
]) {
  test(`${form} gets a warning that names the cause`, async () => {
    const warnings = await warningsOf(stackWith(content));
    assert.equal(
      warnings.map((warning) => warning.split(':')[0]),
      ['Instance/a', 'LaunchTemplate/a'],
    );
    for (const warning of warnings) assert.match(warning, cause);
    assert.not.match(warnings.join(), 's3cret');
  });
}

test('what runs in spite of CRLF gets no warning', async () => {
  for (const content of [
    SCRIPT,
    crlf('#cloud-config\nruncmd: []\n'),
    crlf('<powershell>\ndir\n</powershell>\n'),
    Buffer.of(0x1f, 0x8b, 13, 10),
  ]) {
    assert.equal(await warningsOf(stackWith(content)), []);
  }
});

test('a script inside a manifest that has CRLF gets LF', () => {
  const text = `${network.text}---\napiVersion: trueup/v1\nkind: LaunchTemplate\nmetadata: { name: a }\nspec:\n  image: ami-12c6146b\n  type: t3.micro\n  userData: |\n    #!/bin/sh\n    echo s3cret\n`;
  const { spec } = loadText(crlf(text)).desired.resources.find(({ kind }) => kind === 'LaunchTemplate');
  assert.is(atob(spec.userData.base64), SCRIPT);
});

test('validate gives the warning with its line, and still exits 0', async () => {
  const { code, stderr } = await trueup(['validate', '-'], { input: stackWith(crlf(SCRIPT)).text });
  assert.is(code, 0);
  assert.match(stderr, /^Warning: <stdin>:\d+:\d+ {2}Instance\/a: .*CRLF/m);
});

test.run();
