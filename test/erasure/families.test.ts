import { existsSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { KIND_NAMES } from '../../src/model/address.js';
import { differences, linesOf } from './descriptions.js';
import { FAMILIES } from './families.js';

const test = suite('erasure: the harness');

test('every kind is in a family, and every family has its subjects', () => {
  assert.equal(Object.values(FAMILIES).flat().sort(), [...KIND_NAMES].sort());
  const missing = Object.keys(FAMILIES).filter((family) => !existsSync(`test/erasure/${family}.test.ts`));
  assert.equal(missing, []);
});

test('a successor equals its predecessor but for what it lost', () => {
  const [first, second, root, newRoot, data] = ['i-1', 'i-2', 'vol-3', 'vol-4', 'vol-5'].map((id) =>
    id.replace('-', `-${'0'.repeat(16)}`),
  );
  const look = (id, Volumes, Tags) => ({
    lines: linesOf({ Id: id, Volumes, Tags, Launched: new Date(Volumes.length) }),
    resources: [{ address: 'Instance/app', id }],
    ids: new Set([id, data, ...Volumes]),
  });
  const before = look(first, [root, data], [{ Key: 'backup', Value: 'daily' }]);
  const after = look(second, [newRoot], [{ Key: 'trueup:notes', Value: 'generation=1' }]);
  assert.equal(differences(before, after), [
    `- Volumes[] = ${data}`,
    '- Tags[backup].Key = backup',
    '- Tags[backup].Value = daily',
  ]);
});

test.run();
