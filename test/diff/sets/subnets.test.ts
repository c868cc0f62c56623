import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { planSubnetMoves, swapsOnlyZone } from '../../../src/diff/sets/subnets.js';

const test = suite("the set diff of a load balancer's subnets");

/** A subnet is named for its zone and a number. */
const at = (subnet, elasticIp?) => ({ subnet, zone: subnet[0], elasticIp });
const network = { fewestZones: 1, swapsInPlace: false, rangeOf: () => undefined };
const application = { ...network, fewestZones: 2, swapsInPlace: true };

const moves = (existing, wanted, limits) =>
  planSubnetMoves(existing, wanted, limits).map(({ purpose, joining, leaving }) =>
    [purpose, ...joining.map(({ subnet }) => `+${subnet}`), ...leaving.map(({ subnet }) => `-${subnet}`)].join(' '),
  );

test('new zones come first, then subnets are swapped, and old zones go last', () => {
  const [existing, wanted] = [
    [at('a1'), at('b1')],
    [at('b2'), at('c1')],
  ];
  assert.equal(moves(existing, wanted, application), ['join +c1', 'swap +b2 -b1', 'leave -a1']);
  assert.equal(moves(existing, wanted, network), ['join +c1', 'leave to return -b1', 'join late +b2', 'leave -a1']);
});

test('an old zone goes early when a new one needs its Elastic IP or its range', () => {
  const early = ['make room -a1', 'join late +c1'];
  assert.equal(moves([at('a1', 'eip'), at('b1')], [at('b1'), at('c1', 'eip')], network), early);
  const rangeOf = (subnet) => (subnet === 'b1' ? '10.0.1.0/24' : '10.0.0.0/24');
  assert.equal(moves([at('a1'), at('b1')], [at('b1'), at('c1')], { ...network, rangeOf }), early);
});

test('no zone goes early if too few would stay', () => {
  assert.equal(moves([at('a1', 'eip')], [at('c1', 'eip')], network), ['join +c1', 'leave -a1']);
});

test('the subnet of the only zone can be swapped once another zone has joined', () => {
  assert.ok(swapsOnlyZone([at('a1')], [at('a2')]));
  assert.not.ok(swapsOnlyZone([at('a1')], [at('a2'), at('b1')]));
  assert.not.ok(swapsOnlyZone([at('a1')], [at('b1')]));
});

test('the moves end in the wanted subnets, with one a zone and enough zones at every moment', () => {
  const subnet = fc.constantFrom('a1', 'a2', 'b1', 'b2', 'c1', 'c2', 'd1').map((name) => at(name));
  const subnets = fc.uniqueArray(subnet, { selector: ({ zone }) => zone, minLength: 2 });
  const names = (all) => all.map((one) => one.subnet).sort();
  fc.assert(
    fc.property(subnets, subnets, fc.constantFrom(network, application), (existing, wanted, limits) => {
      // Subnets with the same number overlap.
      const rangeOf = (name) => `10.0.${name[1]}.0/24`;
      let current = existing;
      for (const { joining, leaving } of planSubnetMoves(existing, wanted, { ...limits, rangeOf })) {
        current = [...current.filter((one) => !leaving.includes(one)), ...joining];
        assert.is(new Set(current.map(({ zone }) => zone)).size, current.length);
        assert.ok(current.length >= limits.fewestZones);
      }
      assert.equal(names(current), names(wanted));
    }),
    { numRuns: 500 },
  );
});

test.run();
