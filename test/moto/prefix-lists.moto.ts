/** moto neither resizes a list nor tells what names one, so room and deletion are tested in the sandbox alone. */
import * as assert from 'uvu/assert';
import { Stack } from '../support/stack.js';
import { converge, ec2, motoSuite, statusOf } from './moto.js';

const test = motoSuite('prefix lists');

const listing = (...entries) => Stack.named('shop').with('PrefixList/offices', { entries, maxEntries: 5 });

test('a list is made, and its entries change in place', async () => {
  const first = listing('192.0.2.0/24', { cidr: '198.51.100.0/24', description: 'Berlin' });
  await converge(first);
  const { id } = (await statusOf(first))['PrefixList/offices'];
  await converge(listing('192.0.2.0/24', '203.0.113.0/24'));
  const { Entries } = await ec2.getManagedPrefixListEntries({ PrefixListId: id });
  assert.equal(Entries.map(({ Cidr }) => Cidr).sort(), ['192.0.2.0/24', '203.0.113.0/24']);
});

test.run();
