import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { allToStable, divided, shareIn } from '../../../src/diff/sets/weights.js';

const test = suite('the weights of a canary');

const groups = { stable: 'old', next: 'new', family: ['old', 'new', 'abandoned'] };
const forward = (weights) => Object.entries(weights).map(([targetGroup, weight]) => ({ targetGroup, weight }));
const byGroup = (weights) => Object.fromEntries(weights.map(({ targetGroup, weight }) => [targetGroup, weight]));

test('a lone group is divided in percent, and comes back as it was', () => {
  assert.equal(byGroup(divided(forward({ old: 1 }), groups, 5)), { new: 5, old: 95 });
  assert.equal(allToStable(forward({ new: 5, old: 95 }), groups), forward({ old: 1 }));
});

test("an abandoned canary's share goes back to the stable group", () => {
  assert.equal(byGroup(divided(forward({ old: 75, abandoned: 25 }), groups, 0)), { new: 0, old: 100 });
});

test('the successor never gets more than asked, others keep their share, and an earlier step changes nothing', () => {
  const [weight, percent] = [fc.integer({ min: 1, max: 999 }), fc.integer({ min: 0, max: 99 })];
  fc.assert(
    fc.property(weight, weight, percent, percent, (old, other, earlier, share) => {
      const start = forward({ old, other });
      const weights = divided(start, groups, share);
      const now = byGroup(weights);
      assert.ok(shareIn(weights, groups) <= share && Math.max(...Object.values(now)) <= 999);
      assert.is((now.old + now.new) * other, now.other * old);
      assert.equal(divided(divided(start, groups, earlier), groups, share), weights);
    }),
    { seed: 1 },
  );
});

test.run();
