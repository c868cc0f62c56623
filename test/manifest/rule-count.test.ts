import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { diff } from '../../src/diff/index.js';
import { lastSuccessors } from '../../src/diff/kinds/security/quota.js';
import { canonicalCidr, cidrsOverlap } from '../../src/model/cidr.js';
import { makePlan } from '../../src/workflows/plan.js';
import { Account } from '../support/account.js';
import { refusalOf } from '../support/refusals.js';
import { firstService, network } from '../support/stack.js';

const test = suite('very many rules');

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const ports = (count) => times(count, (index) => index + 1);
const addresses = (count, start = 172) => times(count, (index) => `${start}.16.${index >> 8}.${index & 255}/32`);
const withGroups = (count, spec) =>
  ports(count).reduce((stack, name) => stack.with(`SecurityGroup/g${name}`, spec), network);

for (const [what, stack, words] of [
  [
    '2,000 ports from 2,000 ranges',
    withGroups(1, { ingress: [{ ports: ports(2000), from: addresses(2000) }] }),
    'makes 4000000 rules',
  ],
  [
    'entries that add up',
    withGroups(1, { egress: ports(3).map((port) => ({ ports: port, to: addresses(667) })) }),
    'makes 2001 rules',
  ],
  [
    "rules in someone else's group",
    network.with('SecurityGroupRules/a', {
      group: 'sg-12345678',
      ingress: [{ ports: ports(50), from: addresses(50) }],
    }),
    'more than 2000',
  ],
  [
    'many listeners with a long allowFrom',
    firstService.with('LoadBalancer/web', {
      allowFrom: addresses(50),
      listeners: ports(50).map((port) => ({ port, forward: 'web' })),
    }),
    'makes 2500 rules',
  ],
  [
    'many full groups',
    withGroups(60, { ingress: [{ ports: ports(40), from: addresses(50) }] }),
    'stack has more than 100000',
  ],
  [
    'more listener rules than can be planned',
    firstService.with('LoadBalancer/web', {
      type: 'application',
      listeners: [
        { port: 80, forward: 'web', rules: times(1001, (index) => ({ paths: `/${index}`, forward: 'web' })) },
      ],
    }),
    '1001 listener rules',
  ],
]) {
  test(`${what}: one error with its place and the limit, before any plan`, async () => {
    const errors = await refusalOf(() => stack.load());
    assert.is(errors.length, 1);
    assert.match(errors[0], /^stack.yaml:\d+:\d+ /);
    assert.match(errors[0], words);
  });
}

test('what a lookup finds counts against the limit in the plan', async () => {
  const stack = withGroups(3, { tags: { role: 'peer' } }).with('SecurityGroup/a', {
    ingress: [{ ports: ports(1000), from: { tags: { role: 'peer' } } }],
  });
  assert.match(await new Account().refusal(stack), 'SecurityGroup/a: This makes 3000 rules');
});

test('a full group of 1,000 rules changes them all in a bounded number of steps, and never holds more', async () => {
  const groupOf = (from) => withGroups(1, { ingress: [{ ports: 22, from }] });
  const account = await Account.running(groupOf(addresses(1)));
  const goal = groupOf(addresses(1000, 173));
  const snapshot = structuredClone((await makePlan(await account.session(goal))).snapshot);
  const { facts } = Object.values(snapshot.resources).find(({ owner }) => owner?.address === 'SecurityGroup/g1');
  facts.rules = facts.rules.flatMap((rule) =>
    rule.direction === 'egress'
      ? [rule]
      : addresses(1000).map((peer, index) => ({ ...rule, peer, id: `sgr-${index}` })),
  );

  const { steps } = diff(goal.load().desired, snapshot).plan;
  assert.ok(steps.length <= 120, `${steps.length} steps`);
  let held = 1000;
  for (const { input } of steps) {
    held += (input.IpPermissions?.length ?? 0) - (input.SecurityGroupRuleIds?.length ?? 0);
    assert.ok(held <= 1000);
  }
  assert.is(held, 1000);
});

test('the index of successors agrees with trying every pair', () => {
  const range = fc
    .tuple(
      fc.constantFrom('10.0.0.0', '10.128.0.1', '10.0.3.0', '::', '2001:db8::'),
      fc.constantFrom(0, 8, 9, 22, 24, 32),
    )
    .map((parts) => ({ peer: canonicalCidr(parts.join('/')) }));
  fc.assert(
    fc.property(range, fc.array(range), (old, added) => {
      const expected = added.findLastIndex(({ peer }) => cidrsOverlap(peer, old.peer));
      assert.is(lastSuccessors([old], added).get(old), expected);
    }),
  );
  const old = [{ peer: 'sg-1' }, { peer: 'pl-1' }, { peer: 'pl-12' }];
  assert.equal([...lastSuccessors(old, [{ peer: 'sg-2' }, { peer: 'pl-1' }]).values()], [0, 1, 1]);
  assert.equal([...lastSuccessors(old, [{ peer: 'sg-2' }]).values()], [0, -1, -1]);
});

test.run();
