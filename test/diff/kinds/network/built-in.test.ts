import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Account, changesOf } from '../../../support/account.js';
import { Stack } from '../../../support/stack.js';

const test = suite("a VPC's default group and main table");

const bare = Stack.named('shop', { vpc: 'main' }).with('Vpc/main', { cidr: '10.0.0.0/16' });

for (const [address, role, idIn] of [
  ['SecurityGroup/a', 'default group', (ec2) => ec2('DescribeSecurityGroups').SecurityGroups[0].GroupId],
  ['RouteTable/a', 'main table', (ec2) => ec2('DescribeRouteTables').RouteTables[0].RouteTableId],
]) {
  async function adopted(lifecycle = {}) {
    const account = await Account.running(bare);
    const adopt = idIn((action) => account.sandbox.call('ec2', action, {}));
    const stack = bare.with(address, { lifecycle: { adopt, ...lifecycle } });
    const { plan } = await account.apply(stack);
    return { account, stack, plan, cause: `${adopt} is its VPC's ${role}, which AWS deletes only with the VPC.` };
  }

  test(`the ${role} is adopted with a warning, and no plan tries to delete it`, async () => {
    const { account, stack, plan, cause } = await adopted();
    assert.match(plan.warnings.join(), `${cause} Give it lifecycle.onRemove: retain`);
    assert.equal((await account.plan(stack)).warnings, []);
    for (const [manifests, options] of [
      [bare, {}],
      [stack, { destroy: true }],
      [stack, { replace: [address] }],
      [stack.with('Vpc/main', { cidr: '10.1.0.0/16' }), {}],
    ]) {
      const refusal = await account.refusal(manifests, options);
      assert.match(refusal, `${cause} Release it first`);
      assert.not.match(refusal, 'still used');
    }
  });

  test(`a retained ${role} is released, and then goes with its VPC`, async () => {
    const { account, plan } = await adopted({ onRemove: 'retain' });
    assert.equal(plan.warnings, []);
    assert.equal(changesOf((await account.apply(bare)).plan), [`release ${address}`]);
    await account.destroy(bare);
  });
}

test.run();
