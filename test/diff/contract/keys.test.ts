import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { defineSlot, defineState } from '../../../src/diff/contract/keys.js';

test('a constructor gives the same key when it is mapped over a list', () => {
  for (const key of [defineState('ready'), defineSlot('place')])
    assert.equal(['i-1', 'i-2'].map(key), [key('i-1'), key('i-2')]);
});

test.run();
