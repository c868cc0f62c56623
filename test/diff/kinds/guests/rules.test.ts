import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { counts } from '../../../support/account.js';
import { applyWithCrashes, hazardsOf, ingressOf, LB } from '../balancing/fixtures.js';
import { answering, blog, host, hosting, ownersOn, wiki } from './fixtures.js';

const test = suite("a guest's rules");

test('a guest is served through its host, and leaves nothing behind', async () => {
  const account = await hosting(host);
  const before = counts(account);
  const { plan } = await applyWithCrashes(account, blog);
  assert.equal(hazardsOf(plan), []);
  assert.equal([answering(account, 'blog.example.com'), answering(account, 'www.example.com')], ['8001', '8000']);
  assert.equal(await ingressOf(account, blog, 'SecurityGroup/app'), [
    `tcp 8001 ${await account.idOf(host, `SecurityGroup/${LB}`)}`,
  ]);
  assert.equal((await account.plan(host)).steps, []);

  await account.destroy(blog);
  assert.equal([counts(account), ownersOn(account)], [before, []]);
});

test("a guest's change of port is handed over, with a kill at each call", async () => {
  const account = await hosting(host, blog, wiki);
  const { plan, cut } = await applyWithCrashes(account, blog.with('TargetGroup/app', { port: 9001 }));
  assert.equal([hazardsOf(plan), cut.size], [[], 0]);
  assert.equal([answering(account, 'blog.example.com'), answering(account, 'wiki.example.com')], ['9001', '8002']);
});

test.run();
