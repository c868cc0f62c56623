import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { recordsIn } from '../../src/model/kinds/dns/live.js';
import { comparableSet } from '../../src/model/kinds/dns/record-sets.js';

const AliasTarget = { DNSName: 'front.elb.amazonaws.com.', HostedZoneId: 'Z2', EvaluateTargetHealth: false };
const alias = { Name: 'shop.example.com.', Type: 'A', AliasTarget };
const ttlOf = (set) => recordsIn('Z1', [set], 'us-east-1')[0].fields.ttl;

test('an alias that is listed with a TTL of 0 has none', () => {
  assert.is(ttlOf({ ...alias, TTL: 0 }), undefined);
  assert.equal(comparableSet({ ...alias, TTL: 0 }), comparableSet(alias));
});

test('any other record keeps a TTL of 0', () => {
  assert.is(ttlOf({ Name: 'shop.example.com.', Type: 'A', TTL: 0, ResourceRecords: [{ Value: '192.0.2.1' }] }), 0);
});

test.run();
