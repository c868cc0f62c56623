import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { diffPermissions } from '../../../src/diff/sets/ip-permissions.js';
import { differs } from '../../../src/model/json.js';
import { defaultEgress } from '../../../src/model/kinds/security/rules.js';

const test = suite('the diff of IP permissions');

const rule = (port, description = '') => ({ protocol: 'tcp', fromPort: port, toPort: port, peer: 'sg-1', description });
const live = (one, ...stacks) => ({
  ...one,
  direction: 'ingress',
  claims: Object.fromEntries(stacks.map((stack) => [stack, 'SecurityGroupRules/web'])),
});
const as = (role, more = {}) => ({ stacks: ['shop', 'former'], role, ...more });

/** The names of the diff's lists that hold anything. */
const outcome = (existing, wanted, authority) =>
  Object.entries(diffPermissions(existing, wanted, authority))
    .filter(([name, rules]) => name !== 'observed' && rules.length > 0)
    .map(([name]) => name)
    .join(' ');

// The claims on a rule; the role; what becomes of the rule if it is unwanted, and if it is wanted in other words.
for (const [claims, role, unwanted, wanted] of [
  [[], 'whole', 'revoked', 'reworded kept'],
  [[], 'shared', 'foreign', 'reworded kept claimed'],
  [[], 'guest', 'foreign', 'kept'],
  [['shop'], 'guest', 'revoked', 'reworded kept claimed'],
  [['former'], 'shared', 'revoked', 'reworded kept claimed'],
  [['other'], 'whole', 'foreign', 'kept claimed'],
  [['shop', 'other'], 'guest', 'released', 'kept claimed'],
]) {
  test(`in the role "${role}", an unwanted rule claimed by ${claims.join(' and ') || 'nobody'} is ${unwanted}`, () => {
    const existing = [live(rule(80), ...claims)];
    assert.is(outcome(existing, [], as(role)), unwanted);
    assert.is(outcome(existing, [rule(80, 'web')], as(role)), wanted);
  });
}

test("revokes AWS's default egress rule even where other unclaimed rules stay", () => {
  const existing = defaultEgress(true).map((one) => ({ ...live(one), direction: 'egress' }));
  assert.is(outcome(existing, [], as('shared')), 'revoked');
  assert.is(outcome(existing, [], as('guest')), 'foreign');
});

test('leaves a rule whose claim another resource of the stack holds', () => {
  assert.is(outcome([live(rule(80), 'shop')], [], as('guest', { holdsClaim: () => false })), 'foreign');
});

const portOf = ({ fromPort }) => fromPort;
const anyRule = fc.tuple(fc.nat(6), fc.constantFrom('', 'web')).map(([port, text]) => rule(port, text));
const anyLive = fc.tuple(anyRule, fc.subarray(['shop', 'other'])).map(([one, claims]) => live(one, ...claims));
const forAnyGroup = (check) =>
  fc.assert(
    fc.property(
      fc.uniqueArray(anyLive, { selector: portOf }),
      fc.uniqueArray(anyRule, { selector: portOf }),
      fc.constantFrom('whole', 'shared', 'guest').map((role) => as(role)),
      (existing, wanted, authority) => check(diffPermissions(existing, wanted, authority), existing, wanted, authority),
    ),
  );

test('applied to what exists leaves nothing to do, and never revokes what another stack claims', () => {
  forAnyGroup(({ added, reworded, revoked, released }, existing, wanted, authority) => {
    const changed = (old) => ({ ...old, ...reworded.find((one) => portOf(one) === portOf(old)) });
    const result = [
      ...existing
        .filter((old) => !revoked.includes(old))
        .map((old) => (released.includes(old) ? live(old, 'other') : changed(old))),
      ...added.map((one) => live(one, 'shop')),
    ];
    assert.equal(diffPermissions(result, wanted, authority).observed, wanted);
    assert.not(revoked.some(({ claims }) => claims.other));
  });
});

test('observes a difference exactly when a rule has to change', () => {
  forAnyGroup(({ added, reworded, revoked, released, observed }, _, wanted) => {
    assert.is(differs(observed, wanted), [added, reworded, revoked, released].flat().length > 0);
  });
});

test.run();
