import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { diffTargets, targetSet } from '../../../src/diff/sets/targets.js';

const port = 80;
const [a, b, c] = ['i-a', 'i-b', 'i-c'].map((id) => ({ id }));
const reported = (state, ...targets) => targets.map((target) => ({ port, ...target, state }));

test("a target on its group's port is the same as one with no port", () => {
  assert.equal(targetSet([{ ...b, port: 81 }, { ...a, port }, a], port), [a, { ...b, port: 81 }]);
});

test('a target that moves to another port joins there and leaves the old one', () => {
  const moved = { ...a, port: 81 };
  assert.equal(diffTargets([a, b], [moved, b], { port, health: reported('healthy', a, b) }), {
    added: [moved],
    removed: [a],
    removesHealthy: true,
    toDrain: [a],
  });
});

test('removing an unhealthy target cuts no traffic', () => {
  const health = [...reported('unhealthy', a), ...reported('healthy', b)];
  assert.is(diffTargets([a, b], [b], { port, health }).removesHealthy, false);
});

test('a target that an earlier run left draining is waited for, unless the manifest or a pool brings it back', () => {
  const diff = diffTargets([], [a], { port, health: reported('draining', a, b, c), poolMembers: [b.id] });
  assert.equal(diff, { added: [a], removed: [], removesHealthy: false, toDrain: [c] });
});

test('an instance that restarts is left to its own steps', () => {
  const health = [...reported('healthy', a), ...reported('draining', c)];
  const diff = diffTargets([a], [b], { port, health, restarting: new Set([a.id, b.id, c.id]) });
  assert.equal(diff, { added: [], removed: [], removesHealthy: false, toDrain: [] });
});

test('applying the diff to the existing targets gives the wanted ones, and touches no other', () => {
  const target = fc.record({ id: fc.constantFrom(a.id, b.id, '10.0.0.5'), port: fc.constantFrom(undefined, 80, 81) });
  const targets = fc.array(target).map((list) => targetSet(list, port));
  fc.assert(
    fc.property(targets, targets, (existing, wanted) => {
      const { added, removed, toDrain } = diffTargets(existing, wanted, { port, health: [] });
      const staying = existing.filter((one) => !removed.includes(one));
      assert.equal(targetSet([...staying, ...added], port), wanted);
      assert.equal(targetSet([...existing, ...wanted], port).length, existing.length + added.length);
      assert.is(staying.length + added.length, wanted.length);
      assert.equal(toDrain, removed);
    }),
  );
});

test.run();
