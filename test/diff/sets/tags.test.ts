import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { diffTags } from '../../../src/diff/sets/tags.js';
import { managedTags } from '../../../src/model/ownership.js';

const test = suite('the diff of tags');

const ours = (tags, notes = {}) => managedTags({ stack: 'shop', address: 'Vpc/main' }, notes, tags);

test("sets only what differs, and leaves other people's tags", () => {
  const existing = { ...ours({ team: 'web', tier: 'front' }), backup: 'daily' };
  assert.equal(diffTags(existing, ours({ team: 'data', tier: 'front' })), { set: { team: 'data' }, removed: [] });
});

test('removes the tags that trueup set and no longer wants, its own included', () => {
  const existing = { ...ours({ team: 'web' }, { protect: 'true' }), backup: 'daily' };
  assert.equal(diffTags(existing, ours({})), { set: {}, removed: ['team', 'trueup:keys', 'trueup:notes'] });
});

test("applied to what exists gives what is wanted, beside other people's tags", () => {
  const tagsFrom = (...keys) => fc.dictionary(fc.constantFrom(...keys), fc.constantFrom('', 'a', 'b'));
  const own = tagsFrom('Name', 'team', 'constructor');
  fc.assert(
    fc.property(own, own, tagsFrom('backup', 'cost'), (before, after, theirs) => {
      const existing = { ...theirs, ...ours(before) };
      const { set, removed } = diffTags(existing, ours(after));
      const result = Object.fromEntries(
        Object.entries({ ...existing, ...set }).filter(([key]) => !removed.includes(key)),
      );
      assert.equal(Object.entries(result).sort(), Object.entries({ ...theirs, ...ours(after) }).sort());
      assert.equal(diffTags(result, ours(after)), { set: {}, removed: [] });
    }),
  );
});

test.run();
