/** The first service under its printed policy, where IAM denies a call on anything that reads do not show yet. */

import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { HAZARDS } from '../../src/model/plan.js';
import { Sandbox } from '../../src/sandbox/index.js';
import { Account, counts } from '../support/account.js';
import { sampleOf } from '../support/sample.js';
import { firstService, moved } from '../support/stack.js';

const test = suite('the first service, while reads lag');

const retries = true;
const lagging = () => new Account(new Sandbox({ lagSeconds: 12 }));

test('it is created, mended, moved to a new port and destroyed, through denials that pass', async () => {
  const account = lagging();
  const found = account.sandbox.inventory();
  const { writes } = await account.apply(firstService, { retries });
  const errors = new Set(writes.map(({ error }) => error));
  assert.ok(errors.has('UnauthorizedOperation') && errors.has('AccessDenied'));

  const GroupId = await account.idOf(firstService, 'SecurityGroup/web');
  const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 3306, ToPort: 3306, IpRanges: [{ CidrIp: '0.0.0.0/0' }] }];
  account.sandbox.call('ec2', 'AuthorizeSecurityGroupIngress', { GroupId, IpPermissions });
  assert.equal((await account.apply(firstService, { retries })).calls, ['ec2:RevokeSecurityGroupIngress']);
  assert.is((await account.apply(moved, { retries })).cut.size, 0);
  await account.destroy(moved, { retries });
  assert.equal(account.sandbox.inventory(), found);
});

for (const [name, start, goal, options] of [
  ['the first apply', [], firstService, { retries }],
  ['a change of port', [firstService], moved, { retries }],
  ['destroy', [firstService], firstService, { retries, destroy: true, allow: HAZARDS }],
]) {
  test(`${name} is finished by the next run after a crash at every third write`, async () => {
    const account = await Account.running(...start);
    account.sandbox.options.lagSeconds = 12;
    const crashes = await account.crashesOf(goal, options);
    await account.apply(goal, options);
    for (const crashed of sampleOf(crashes.filter((_, index) => index % 3 === 0))) {
      // The minute that a takeover of the lock waits.
      crashed.sandbox.advance(60);
      await crashed.apply(goal, options);
      assert.equal(counts(crashed), counts(account));
    }
  });
}

test.run();
