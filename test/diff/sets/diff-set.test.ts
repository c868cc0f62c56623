import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { changedEntries, diffSet } from '../../../src/diff/sets/diff-set.js';

const test = suite('the diff of two sets');

test('tells what comes, goes and stays, each in the order of its side', () => {
  assert.equal(diffSet(['c', 'b', 'a'], ['e', 'b', 'd']), {
    added: ['e', 'd'],
    removed: ['c', 'a'],
    kept: [{ existing: 'b', wanted: 'b' }],
  });
});

test('pairs members by their key, and removes all but the first that has it', () => {
  const [first, second, wanted] = ['http', 'tcp', 'https'].map((protocol) => ({ port: 80, protocol }));
  assert.equal(
    diffSet([first, second], [wanted], ({ port }) => port),
    { added: [], removed: [second], kept: [{ existing: first, wanted }] },
  );
});

test('applied to what exists gives what is wanted, and touches nothing that is on both sides', () => {
  const members = fc.uniqueArray(fc.nat(12));
  fc.assert(
    fc.property(members, members, (existing, wanted) => {
      const { added, removed } = diffSet(existing, wanted);
      const result = [...existing.filter((member) => !removed.includes(member)), ...added];
      assert.equal(result.toSorted(), wanted.toSorted());
      assert.not(added.some((member) => existing.includes(member)));
    }),
  );
});

test('of two records gives the entries that are new or have another value', () => {
  assert.equal(changedEntries({ a: '1', b: '2', c: '3' }, { a: '1', b: '', d: '4' }), { b: '', d: '4' });
});

test.run();
