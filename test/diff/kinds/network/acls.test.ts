import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { HAZARDS } from '../../../../src/model/plan.js';
import { passesAcls } from '../../../../src/sandbox/packets/subnets.js';
import { changesOf } from '../../../support/account.js';
import { actionsOf, ec2, loseReplies, machine, pathsOf, running, site } from './fixtures.js';

const test = suite('network ACLs');

const ANY = { allow: HAZARDS };
const https = (range, verdict = 'allow') => ({ [verdict]: range, ports: 443 });
const pair = site
  .with('SecurityGroup/app', { ingress: [{ ports: 443, from: 'app' }] })
  .with('Instance/client', { ...machine, subnet: 'b', securityGroups: ['app'] });
const guarded = (...ingress) =>
  pair
    .with('NetworkAcl/edge', {
      ingress: [...ingress, { allow: '10.0.0.0/16', ports: '1024-65535' }],
      egress: [{ allow: '0.0.0.0/0' }],
    })
    .with('Subnet/a', { networkAcl: 'edge' });
const start = guarded(https('10.0.9.0/24', 'deny'), https('10.0.0.0/20'));

const subnetIn = ({ sandbox }) => Object.values(sandbox.state.subnets).find(({ cidr }) => cidr === '10.0.1.0/24');
const admits = (account, peer) =>
  passesAcls(account.sandbox.state, [{ subnet: subnetIn(account), leaves: false, peer }], {
    protocol: 'tcp',
    port: 443,
  });

for (const [name, stack, actions, denied] of [
  ['a wider range is one call', guarded(https('10.0.9.0/24', 'deny'), https('10.0.0.0/16')), ['Replace'], '10.0.9.9'],
  [
    'a move creates first',
    guarded(https('10.0.0.0/20'), https('10.0.9.0/24', 'deny')),
    ['Create', 'Delete'],
    '10.0.99.9',
  ],
  [
    'a denial precedes what it limits',
    guarded(https('10.0.8.0/21', 'deny'), https('10.0.99.0/24', 'deny'), https('10.0.0.0/16')),
    ['Replace', 'Create', 'Replace'],
    '10.0.99.9',
  ],
])
  test(`${name}, and wherever it is killed, what both versions allow passes and what both deny does not`, async () => {
    const account = await running(start);
    for (const crashed of await account.crashesOf(stack)) {
      assert.equal([admits(crashed, '10.0.2.9'), admits(crashed, denied)], ['yes', 'no']);
      await crashed.apply(stack);
    }
    assert.equal(actionsOf(await account.apply(stack)).sort(), actions.map((verb) => `${verb}NetworkAclEntry`).sort());
  });

test('an ACL is filled before a subnet gets it, and left before it goes', async () => {
  const account = await running(pair);
  const made = actionsOf(await account.apply(start));
  assert.equal([made.at(0), made.at(-1)], ['CreateNetworkAcl', 'ReplaceNetworkAclAssociation']);
  loseReplies(account, /NetworkAcl(Entry|Association)?$/);
  await account.apply(start, { replace: ['NetworkAcl/edge'], retries: true });
  await account.apply(pair, { retries: true });
  assert.equal([subnetIn(account).aclId, account.sandbox.state.networkAcls], [undefined, {}]);
});

test('an entry that cuts a wanted path is downtime, and the plan names it', async () => {
  const plan = await (await running(start)).plan(guarded(https('10.0.2.0/24', 'deny'), https('10.0.0.0/20')));
  assert.equal(changesOf(plan), ['update NetworkAcl/edge downtime']);
  assert.equal(pathsOf(plan.access.lost), ['Instance/client → Instance/app tcp 443']);
  assert.match(plan.access.lost[0].cause, /NetworkAcl\/edge of Subnet\/a denies it, by ingress entry \d+/);
});

test("someone else's choice of ACL is left as found, and their subnet keeps the stack's ACL", async () => {
  const account = await running(start);
  const acls = ec2(account, 'DescribeNetworkAcls').NetworkAcls;
  const [{ NetworkAclAssociationId: AssociationId }] = acls.find(({ IsDefault }) => IsDefault).Associations;
  ec2(account, 'ReplaceNetworkAclAssociation', { AssociationId, NetworkAclId: subnetIn(account).aclId });
  assert.equal((await account.plan(start)).steps, []);
  assert.match(await account.refusal(pair, ANY), 'still used by Subnet/b');
  await account.destroy(start);
});

test('an entry has one verdict, and an ACL a limit', () => {
  assert.throws(() => guarded({ allow: '::/0', deny: '::/0' }).load(), /either allows or denies/);
  assert.throws(() => guarded({ allow: '::/0', protocol: 'udp' }).load(), /needs ports/);
  assert.throws(() => guarded({ allow: '10.0.0.0/8', ports: [...Array(40).keys()] }).load(), /makes 41 entries/);
});

test.run();
