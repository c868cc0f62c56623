import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { findOrigins } from '../../../src/diff/sets/listener-rules.js';
import { layOutRules } from '../../../src/diff/sets/rule-priorities.js';

const test = suite('the set diff of listener rules');

const rule = (path, targetGroup = 'blue') => ({
  conditions: { paths: [path] },
  action: { forward: [{ targetGroup, weight: 1 }] },
});
const live = (path, priority, more = {}) => ({ ...rule(path), arn: path, priority, ...more });
const layOut = (existing, wanted, matching?) =>
  layOutRules({ rules: existing, others: [] }, wanted, findOrigins(existing, wanted, matching));
const placesOf = ({ wanted }) => wanted.map((one) => [one.live?.arn, one.priority]);
const extras = { logins: [{ Type: 'authenticate-oidc' }] };

test('a new rule goes between its neighbours, which stay where they are', () => {
  const layout = layOut([live('/a', 10), live('/c', 20)], [rule('/a'), rule('/b'), rule('/c', 'green')]);
  assert.equal(placesOf(layout), [
    ['/a', 10],
    [undefined, 15],
    ['/c', 20],
  ]);
  assert.not.ok(layout.reordered);
});

test('with no room between its neighbours, a new rule starts behind every other', () => {
  const layout = layOut([live('/a', 1), live('/c', 2)], [rule('/a'), rule('/b'), rule('/c')]);
  assert.equal(placesOf(layout), [
    ['/a', 1],
    [undefined, 12],
    ['/c', 2],
  ]);
  assert.equal(layout.reordered, [10, 20, 30]);
});

test('other conditions make a new rule, unless an edit keeps a login or saves room', () => {
  const wanted = [rule('/a/*')];
  assert.is(layOut([live('/a*', 10)], wanted).removed.length, 1);
  assert.equal(placesOf(layOut([live('/a*', 10, { extras })], wanted)), [['/a*', 10]]);
  assert.equal(placesOf(layOut([live('/a*', 10)], wanted, { isShortOfRoom: true })), [['/a*', 10]]);
});

test('a login stays with the one rule that forwards to its group, or to the successor of that', () => {
  const [existing, wanted] = [[live('/a', 10, { extras })], [rule('/b', 'green'), rule('/c', 'new blue')]];
  assert.is(findOrigins(existing, wanted).size, 0);
  assert.equal([...findOrigins(existing, wanted, { nameOf: (id) => id.replace('new ', '') }).keys()], [wanted[1]]);
});

test('the wanted rules end in order, and no priority is taken twice on the way', () => {
  const paths = fc.shuffledSubarray(['/a', '/b', '/c', '/d', '/a*', '/*']);
  const gap = fc.constantFrom(1, 2, 10, 8000);
  fc.assert(
    fc.property(paths, paths, gap, fc.boolean(), (before, after, step, isShortOfRoom) => {
      const existing = before.map((path, index) => live(path, (index + 1) * step));
      const { wanted, removed, reordered } = layOut(
        existing,
        after.map((path) => rule(path)),
        { isShortOfRoom },
      );
      const accountedFor = [...wanted.flatMap((one) => one.live ?? []), ...removed];
      assert.equal(accountedFor.map(({ arn }) => arn).sort(), before.toSorted());
      const taken = [...[...wanted, ...removed].map(({ priority }) => priority), ...(reordered ?? [])];
      assert.is(new Set(taken).size, taken.length);
      assert.ok(taken.every((priority) => priority >= 1 && priority <= 50_000));
      const final = reordered ?? wanted.map(({ priority }) => priority);
      assert.is(final.length, wanted.length + (reordered ? removed.length : 0));
      assert.equal(
        final,
        final.toSorted((left, right) => left - right),
      );
    }),
  );
});

test.run();
