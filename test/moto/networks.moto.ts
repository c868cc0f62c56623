/**
 * moto garbles the state of a subnet's IPv6 range, and cannot filter endpoints or ACLs by id. So subnets' ranges,
 * endpoints and the deletion of an ACL are tested only in the sandbox.
 */
import * as assert from 'uvu/assert';
import { Stack } from '../support/stack.js';
import { converge, ec2, motoSuite, s3, statusOf } from './moto.js';

const test = motoSuite('networks');

const plain = Stack.named('campus', { vpc: 'main' })
  .with('Vpc/main', { cidr: '10.0.0.0/16' })
  .with('RouteTable/inner')
  .with('Subnet/a', { cidr: '10.0.1.0/24', zone: 'us-east-1a', routeTable: 'inner' });

const furnished = plain
  .with('Vpc/main', { ipv6: true, secondaryCidrs: ['100.64.0.0/16'], flowLogs: { to: 'arn:aws:s3:::audit' } })
  .with('Subnet/a', { networkAcl: 'edge' })
  .with('Subnet/pods', { cidr: '100.64.1.0/24', zone: 'us-east-1a' })
  .with('EgressOnlyGateway/out')
  .with('RouteTable/inner', { routes: [{ to: '::/0', via: { egressOnlyGateway: 'out' } }] })
  .with('NetworkAcl/edge', { ingress: [{ allow: '0.0.0.0/0', ports: 443 }] });

test('a network gets IPv6, a range, an ACL and a flow log in place', async () => {
  await s3.createBucket({ Bucket: 'audit' });
  await converge(plain);
  const { id } = (await statusOf(plain))['Subnet/a'];
  await converge(furnished);
  const [vpc] = (await ec2.describeVpcs({ Filters: [{ Name: 'cidr', Values: ['10.0.0.0/16'] }] })).Vpcs;
  assert.equal([vpc.CidrBlockAssociationSet.length, vpc.Ipv6CidrBlockAssociationSet.length], [2, 1]);

  const guarded = furnished.with('NetworkAcl/edge', {
    ingress: [{ deny: '203.0.113.0/24' }, { allow: '0.0.0.0/0', ports: 443 }],
  });
  await converge(guarded);
  const { NetworkAcls } = await ec2.describeNetworkAcls({ Filters: [{ Name: 'association.subnet-id', Values: [id] }] });
  const entries = NetworkAcls[0].Entries.filter(({ RuleNumber }) => RuleNumber < 32767);
  assert.equal(
    entries.sort((left, right) => left.RuleNumber - right.RuleNumber).map(({ RuleAction }) => RuleAction),
    ['deny', 'allow'],
  );
});

test.run();
