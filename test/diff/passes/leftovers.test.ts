import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Account, changesOf } from '../../support/account.js';
import { sampleOf } from '../../support/sample.js';
import { Stack } from '../../support/stack.js';

const test = suite('a duplicate beside a rename');

const subnet = { vpc: 'main', cidr: '10.0.0.0/24', zone: 'us-east-1a' };
const withVpc = (stack, name, spec = {}) =>
  stack.with(`Vpc/${name}`, { cidr: '10.0.0.0/16', ...spec }).with('Subnet/a', { ...subnet, vpc: name });

/** The duplicate has no DNS host names, so they would go if a field that is left as found were copied from it. */
async function accountWithDuplicate() {
  const account = await Account.running(withVpc(Stack.named('shop'), 'main'));
  const ec2 = (action, input) => account.sandbox.call('ec2', action, input);
  const [{ VpcId, CidrBlock, Tags }] = ec2('DescribeVpcs', {
    Filters: [{ Name: 'tag-key', Values: ['trueup:stack'] }],
  }).Vpcs;
  ec2('CreateVpc', { CidrBlock, TagSpecifications: [{ ResourceType: 'vpc', Tags }] });
  return { account, VpcId };
}

const ignore = ['dnsHostnames'];
const RENAMES = {
  resource: withVpc(Stack.named('shop'), 'core', { lifecycle: { renamedFrom: 'main', ignore } }),
  stack: withVpc(Stack.named('market', { renamedFrom: 'shop' }), 'main', { lifecycle: { ignore } }),
};

for (const [what, renamed] of Object.entries(RENAMES)) {
  test(`wherever the rename of a ${what} is killed, the duplicate goes and is taken for no predecessor`, async () => {
    const { account, VpcId } = await accountWithDuplicate();
    const crashes = await account.crashesOf(renamed);
    assert.ok(crashes.length >= 3);
    for (const crashed of sampleOf(crashes)) {
      const { plan, calls } = await crashed.apply(renamed);
      assert.not.match(changesOf(plan).join(), 'replace');
      assert.not(calls.includes('ec2:ModifyVpcAttribute'));
      const owned = crashed.sandbox.call('ec2', 'DescribeVpcs', {
        Filters: [{ Name: 'tag-key', Values: ['trueup:stack'] }],
      });
      assert.equal(
        owned.Vpcs.map((vpc) => vpc.VpcId),
        [VpcId],
      );
    }
  });
}

test('the duplicate is marked before the resource that stays is renamed', async () => {
  const { account, VpcId } = await accountWithDuplicate();
  const { writes } = await account.apply(RENAMES.resource);
  const [mark, rename] = writes.filter(({ action }) => action === 'CreateTags').map(({ input }) => input);
  assert.equal(mark.Tags, [{ Key: 'trueup:notes', Value: 'leftover=true' }]);
  assert.equal(rename.Resources, [VpcId]);
});

test.run();
