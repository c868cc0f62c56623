import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { findOrigins } from '../../../src/diff/sets/listener-rules.js';
import { layOutRules } from '../../../src/diff/sets/rule-priorities.js';
import { hides, mayOverlap } from '../../../src/model/kinds/balancing/overlap.js';

const test = suite("the priorities of rules, among other people's");

const rule = (path) => ({ conditions: { paths: [path] }, action: { forward: [{ targetGroup: 'blue', weight: 1 }] } });
const live = (path, priority, more = {}) => ({ ...rule(path), arn: path, priority, ...more });
const guests = (path, priority) => live(path, priority, { owner: { stack: 'api', address: 'ListenerRules/api' } });
const layOut = (present, paths) => {
  const wanted = paths.map(rule);
  return layOutRules({ rules: [], ...present }, wanted, findOrigins(present.rules ?? [], wanted));
};
const prioritiesOf = ({ wanted, reordered }) => reordered ?? wanted.map(({ priority }) => priority);

test('a rule hides another if it takes all that one matches for any of its values', () => {
  const cases = [
    [{ paths: ['/api/*'] }, { paths: ['/api/v?/*'] }, true],
    [{ paths: ['/api/?'] }, { paths: ['/api/*'] }, false],
    [{ paths: ['/API/*'] }, { paths: ['/api/x'] }, false],
    [{ paths: ['/*'] }, { methods: ['GET'] }, true],
    [{ hosts: ['*.Example.com'] }, { hosts: ['a.example.com', 'example.org'], paths: ['/x'] }, true],
    [{ hosts: ['*.example.com'] }, { hosts: ['example.com'] }, false],
    [{ hosts: ['example.com'], paths: ['/x'] }, { hosts: ['example.com'] }, false],
    [{ sourceIps: ['10.0.0.0/8'] }, { sourceIps: ['10.1.0.0/16'] }, true],
    [{ sourceIps: ['10.1.0.0/16'] }, { sourceIps: ['10.0.0.0/8'] }, false],
    [{ headers: { 'X-Team': ['a*'] } }, { headers: { 'x-team': ['API'] } }, true],
    [{ unsupported: 'a regular expression' }, { paths: ['/x'] }, false],
  ];
  for (const [ahead, behind, expected] of cases)
    assert.is(hides(ahead, behind), expected, JSON.stringify([ahead, behind]));
});

test('the owner goes ahead of its guests, but behind one that it would hide', () => {
  const others = [guests('/api/*', 15_000)];
  assert.equal(prioritiesOf(layOut({ others }, ['/api/admin', '/*'])), [10, 15_010]);
});

test('a guest goes behind whatever it overlaps, and keeps a place that it has', () => {
  const others = [guests('/*.png', 40_000)];
  assert.equal(prioritiesOf(layOut({ others, guestNumber: 0 }, ['/a', '/b/*'])), [10_010, 40_010]);
  const rules = [live('/b/*', 10_010)];
  assert.equal(prioritiesOf(layOut({ rules, others, guestNumber: 0 }, ['/b/c/*', '/b/*'])), [10_005, 10_010]);
});

test('with no priority to spare, rules trade theirs', () => {
  const present = { rules: [live('/a', 2), live('/b', 3)], others: [live('/*', 1), live('*', 4)] };
  assert.equal(layOut(present, ['/b', '/a']).reordered, [2, 3]);
});

test('renumbering gives the wanted order, and no rule that stays passes one of others that it overlaps', () => {
  const paths = ['/a', '/a/*', '/a/b', '/b', '/b*', '/*.png', '/*'];
  const placed = fc.uniqueArray(fc.tuple(fc.constantFrom(...paths), fc.integer({ min: 1, max: 30 }), fc.boolean()), {
    comparator: (left, right) => left[0] === right[0] || left[1] === right[1],
  });
  fc.assert(
    fc.property(
      placed,
      fc.shuffledSubarray(paths),
      fc.option(fc.nat(), { nil: undefined }),
      (all, wanted, guestNumber) => {
        const side = (isOwn) =>
          all
            .flatMap(([path, priority, own]) => (own === isOwn ? live(path, priority) : []))
            .sort((left, right) => left.priority - right.priority);
        const others = side(false);
        const layout = layOut({ rules: side(true), others, guestNumber }, wanted);
        const final = prioritiesOf(layout).slice(0, wanted.length);
        // The plan is then refused.
        if (final.includes(0)) return;
        assert.equal(
          final,
          [...new Set(final)].sort((left, right) => left - right),
        );
        for (const [index, { live }] of layout.wanted.entries()) {
          for (const { priority, conditions } of others) {
            assert.is.not(final[index], priority);
            if (live && mayOverlap(live.conditions, conditions))
              assert.is(final[index] < priority, live.priority < priority);
          }
        }
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});

test.run();
