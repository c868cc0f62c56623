import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { diffAttributes } from '../../../src/diff/sets/attributes.js';

const LOGS = ['logs.enabled', 'logs.bucket', 'logs.prefix'];

test('only the attributes that differ are sent', () => {
  assert.equal(diffAttributes({ idle: '60', http2: 'true' }, { idle: '90', http2: 'true' }), { idle: '90' });
});

test('an attribute that is not wanted is left as found', () => {
  assert.equal(diffAttributes({ idle: '90' }, {}), {});
});

test('a change to one key of a bundle sends the others that are wanted', () => {
  const existing = { idle: '60', 'logs.enabled': 'true', 'logs.bucket': 'old', 'logs.prefix': 'web' };
  const wanted = { idle: '60', 'logs.enabled': 'true', 'logs.bucket': 'new' };
  assert.equal(diffAttributes(existing, wanted, [LOGS]), { 'logs.enabled': 'true', 'logs.bucket': 'new' });
});

test('once the diff is sent, every wanted attribute holds and nothing is left to send', () => {
  const attributes = fc.dictionary(fc.constantFrom('idle', 'http2', ...LOGS), fc.constantFrom('', 'a', 'b'));
  fc.assert(
    fc.property(attributes, attributes, (existing, wanted) => {
      const after = { ...existing, ...diffAttributes(existing, wanted, [LOGS]) };
      assert.equal(after, { ...existing, ...wanted });
      assert.equal(diffAttributes(after, wanted, [LOGS]), {});
    }),
  );
});

test.run();
