import { mkdirSync, writeFileSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { serving } from '../support/account.js';
import { jsonFile, readJson, scratchFile, trueup } from '../support/command.js';
import { commitAll } from '../support/since.js';
import { firstService } from '../support/stack.js';

const test = suite('--since');

test('a plan says what it did not check, and is saved and applied as it is', async () => {
  const folder = scratchFile('repository');
  mkdirSync(folder);
  writeFileSync(`${folder}/stack.yaml`, firstService.text);
  commitAll(folder);
  writeFileSync(`${folder}/stack.yaml`, firstService.with('SecurityGroup/new', {}).text);
  const [sandbox, out] = [['--sandbox', jsonFile((await serving()).sandbox)], scratchFile('plan.json')];

  const planned = await trueup(['plan', folder, '--since', 'HEAD', '--out', out, ...sandbox]);
  assert.match(planned.stdout, '1 to create, in 1 step. No hazards. 5 resources were not checked.', planned.stderr);
  assert.equal(readJson(out).options.changed.addresses, ['SecurityGroup/new']);
  const applied = await trueup(['apply', '--plan', out, '--yes', '--format', 'json', ...sandbox]);
  assert.is(JSON.parse(applied.stdout).unchecked, 5, applied.stderr);
  const again = await trueup(['apply', folder, '--since', 'HEAD', '--yes', ...sandbox]);
  assert.match(again.stdout, 'No changes. 5 resources were not checked.', again.stderr);
});

test('standard input is refused, with the fix', async () => {
  const { code, stderr } = await trueup(['plan', '-', '--since', 'HEAD'], { input: firstService.text });
  assert.is(code, 1);
  assert.match(stderr, /cannot compare standard input.*drop --since/s);
});

test.run();
