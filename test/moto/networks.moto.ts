/** moto has no IPv6 addresses by count, and gives a new ACL no denials. Those are tested in the sandbox. */
import * as assert from 'uvu/assert';
import { Stack } from '../support/stack.js';
import { converge, destroy, ec2, inventory, motoSuite, s3, statusOf } from './moto.js';

const test = motoSuite('networks');

const plain = Stack.named('campus', { vpc: 'main' })
  .with('Vpc/main', { cidr: '10.0.0.0/16' })
  .with('RouteTable/inner')
  .with('Subnet/a', { cidr: '10.0.1.0/24', zone: 'us-east-1a', routeTable: 'inner' });

const furnished = plain
  .with('Vpc/main', { ipv6: true, secondaryCidrs: ['100.64.0.0/16'], flowLogs: { to: 'arn:aws:s3:::audit' } })
  .with('Subnet/a', { ipv6: 1, networkAcl: 'edge' })
  .with('Subnet/pods', { cidr: '100.64.1.0/24', zone: 'us-east-1a' })
  .with('EgressOnlyGateway/out')
  .with('RouteTable/inner', { routes: [{ to: '::/0', via: { egressOnlyGateway: 'out' } }] })
  .with('NetworkAcl/edge', { ingress: [{ allow: '0.0.0.0/0', ports: 443 }] })
  .with('VpcEndpoint/s3', { service: 's3', routeTables: 'inner' });

test('a network gets IPv6, a range, an ACL, an endpoint and a flow log in place, and is destroyed', async () => {
  await s3.createBucket({ Bucket: 'audit' });
  const found = await inventory();
  await converge(plain);
  const { id } = (await statusOf(plain))['Subnet/a'];
  await converge(furnished);
  const [subnet] = (await ec2.describeSubnets({ SubnetIds: [id] })).Subnets;
  assert.match(subnet.Ipv6CidrBlockAssociationSet[0].Ipv6CidrBlock, /1::\/64$/);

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

  await destroy(guarded);
  assert.equal(await inventory(), found);
});

test.run();
