import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { diffRoutes, fitIntoTable } from '../../../src/diff/sets/routes.js';

const test = suite('the diff of routes');

const NOTHING = { added: [], redirected: [], removed: [] };

const route = (to, via = 'tgw-1') => ({ to, via });
const routes = (from, count) => Array.from({ length: count }, (_, index) => route(`100.64.${from + index}.0/24`));
const roomFor = (existing, wanted) => [...fitIntoTable(diffRoutes(existing, wanted), existing).makingRoom];

test('redirects a route whose destination stays', () => {
  const [old, successor] = [route('0.0.0.0/0', 'nat-1'), route('0.0.0.0/0', 'igw-1')];
  assert.equal(diffRoutes([old, route('10.1.0.0/16')], [successor, route('10.2.0.0/16')]), {
    added: [route('10.2.0.0/16')],
    redirected: [{ existing: old, wanted: successor }],
    removed: [route('10.1.0.0/16')],
  });
});

test('takes a route to a machine for one to its interface too, even while the machine is stopped', () => {
  const existing = { ...route('10.1.0.0/16', 'i-1'), viaInterface: 'eni-1', isBlackhole: true };
  for (const via of ['i-1', 'eni-1']) assert.equal(diffRoutes([existing], [route('10.1.0.0/16', via)]), NOTHING);
});

test('makes any other blackhole again', () => {
  const wanted = route('10.1.0.0/16');
  assert.is(diffRoutes([{ ...wanted, isBlackhole: true }], [wanted]).redirected.length, 1);
});

test('is empty for a blackhole that is left as found', () => {
  const found = [{ ...route('10.1.0.0/16', 'eni-1'), isBlackhole: true }];
  assert.equal(diffRoutes(found, found), NOTHING);
});

test('applied to what exists gives what is wanted', () => {
  const to = fc.nat(8).map((number) => `10.${number}.0.0/16`);
  const table = fc.uniqueArray(fc.record({ to, via: fc.constantFrom('igw-1', 'nat-1', 'i-1') }), {
    selector: (one) => one.to,
  });
  const entriesOf = (all) => all.map((one) => [one.to, one.via]);
  fc.assert(
    fc.property(table, table, (existing, wanted) => {
      const { added, redirected, removed } = diffRoutes(existing, wanted);
      const result = new Map(entriesOf([...existing, ...added, ...redirected.map((pair) => pair.wanted)]));
      for (const one of removed) result.delete(one.to);
      assert.equal([...result].sort(), entriesOf(wanted).sort());
    }),
  );
});

test('deletes first just as many routes as keep a table within 50', () => {
  const size = fc.integer({ min: 35, max: 50 });
  fc.assert(
    fc.property(size, size, fc.nat(20), (before, after, shift) => {
      const [existing, wanted] = [routes(0, before), routes(shift, after)];
      const peak = before + diffRoutes(existing, wanted).added.length;
      assert.is(roomFor(existing, wanted).length, Math.max(0, peak - 50));
    }),
  );
});

test('makes room with a route that no new one takes over', () => {
  const existing = [route('172.16.0.0/24'), ...routes(0, 49)];
  const wider = route('172.16.0.0/16');
  assert.equal(roomFor(existing, [wider, ...routes(1, 48)]), [[wider, route('100.64.0.0/24')]]);
});

test('counts each address family apart', () => {
  assert.equal(roomFor(routes(0, 50), [...routes(1, 49), route('::/0')]), []);
});

test('leaves the free room to earlier diffs', () => {
  const [earlier, diff] = [diffRoutes([], routes(100, 2)), diffRoutes(routes(0, 3), routes(200, 1))];
  assert.is(fitIntoTable(diff, routes(0, 48)).makingRoom.size, 0);
  const { makingRoom, finalSizes } = fitIntoTable(diff, routes(0, 48), [earlier]);
  assert.equal([makingRoom.size, finalSizes], [1, [48]]);
});

test.run();
