import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Account, changesOf } from '../support/account.js';
import { readJson } from '../support/command.js';
import { changeRecords } from '../support/dns.js';
import { Stack } from '../support/stack.js';

const test = suite('the markers of DNS records');

const stack = Stack.named('shop')
  .with('DnsRecord/www', { name: 'www.example.com', type: 'A', values: '192.0.2.1', lifecycle: { protect: true } })
  .with('DnsRecord/any', { name: '*.example.com', type: 'CNAME', values: 'www.example.com', weight: 5, setId: 'blue' });

function accountWith(sets) {
  const account = new Account();
  changeRecords(account.sandbox, { CREATE: sets });
  return account;
}

const first = readJson('test/fixtures/dns-markers/1.json');

test('records with markers of format 1 plan no change', async () => {
  assert.equal(changesOf(await accountWith(first).plan(stack)), ['update Stack/shop']);
});

test('a marker of a newer format is left alone, even by adoption', async () => {
  const account = accountWith(JSON.parse(JSON.stringify(first).replaceAll('trueup/1', 'trueup/2')));
  const adopting = stack.without('DnsRecord/any').with('DnsRecord/www', { lifecycle: { adopt: 'www.example.com' } });
  assert.match(await account.refusal(adopting), 'a newer trueup has marked www.example.com');
});

test.run();
