import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { diffCertificates, diffClassicListeners, diffListeners } from '../../../src/diff/sets/listeners.js';

const test = suite('the set diff of listeners');

const classic = (port, more = {}) => ({ port, protocol: 'tcp', instancePort: 8080, instanceProtocol: 'tcp', ...more });
const portsOf = (listeners) => listeners.map(({ port }) => port);

test('a listener is known by its port, whatever else changes', () => {
  const { added, removed, kept, reopened } = diffListeners(
    [classic(80), classic(81)],
    [classic(80, { protocol: 'http' }), classic(82)],
  );
  assert.equal([portsOf(added), portsOf(removed), portsOf(kept.map(({ wanted }) => wanted))], [[82], [81], [80]]);
  assert.is(reopened.size, 0);
});

test('a Classic listener changes its certificate in place, and is made again for anything else', () => {
  const old = classic(443, { protocol: 'ssl', certificate: 'a' });
  assert.is(diffClassicListeners([old], [{ ...old, certificate: 'b' }]).kept.length, 1);
  for (const change of [{ protocol: 'tcp' }, { instancePort: 8443 }, { instanceProtocol: 'ssl' }]) {
    const next = { ...old, ...change };
    assert.equal(diffClassicListeners([old], [next]), {
      added: [next],
      removed: [old],
      kept: [],
      reopened: new Map([[443, next]]),
    });
  }
});

test('applying the diff gives the wanted listeners, and only a reopened port is in the way of a new one', () => {
  const listener = fc.record({ port: fc.integer({ min: 1, max: 6 }), instancePort: fc.constantFrom(80, 81) });
  const listeners = fc.uniqueArray(
    listener.map(({ port, ...more }) => classic(port, more)),
    { selector: ({ port }) => port },
  );
  const byPort = (all) => all.toSorted((left, right) => left.port - right.port);
  fc.assert(
    fc.property(listeners, listeners, (existing, wanted) => {
      const { added, removed, reopened } = diffClassicListeners(existing, wanted);
      assert.equal(byPort([...existing.filter((one) => !removed.includes(one)), ...added]), byPort(wanted));
      assert.equal(
        [...reopened.keys()],
        portsOf(added).filter((port) => portsOf(existing).includes(port)),
      );
    }),
  );
});

test('the default certificate may stay among the extra ones, and is never added to them', () => {
  assert.equal(diffCertificates(['a', 'b'], ['a', 'c']), { added: ['c'], removed: ['b'] });
  assert.equal(diffCertificates([], ['a']), { added: [], removed: [] });
});

test('a listener that stops being secure has no certificate removed', () => {
  assert.equal(diffCertificates(['b'], []), { added: [], removed: [] });
});

test.run();
