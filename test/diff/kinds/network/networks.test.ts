import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { HAZARDS } from '../../../../src/model/plan.js';
import { Account, changesOf } from '../../../support/account.js';
import { sampleOf } from '../../../support/sample.js';
import { firstService, network, Stack } from '../../../support/stack.js';
import { reaches } from '../../../support/traffic.js';

const test = suite('networks');

const allow = HAZARDS;
const viaGateway = (to, internetGateway = 'main') => ({ to, via: { internetGateway } });
const counts = ({ sandbox }) => Object.values(sandbox.inventory()).map((all) => Object.keys(all).length);

let service: Account;
let empty: Account;
test.before(async () => {
  [service, empty] = [await Account.running(firstService), await Account.running(network)];
});

for (const [change, address, spec, expected] of [
  ['DNS host names', 'Vpc/main', { dnsHostnames: false }, ['ModifyVpcAttribute']],
  ['public addresses', 'Subnet/public-a', { publicIps: true }, ['ModifySubnetAttribute']],
  ['leaving a route table', 'Subnet/public-a', { routeTable: undefined }, ['DisassociateRouteTable']],
  ['a route', 'RouteTable/public', { routes: [viaGateway('8.8.8.0/24')] }, ['CreateRoute', 'DeleteRoute']],
]) {
  test(`${change}: changed in place, and undone by undoing the edit`, async () => {
    const account = empty.copy();
    const { plan, calls } = await account.apply(network.with(address, spec));
    assert.equal([changesOf(plan), calls], [[`update ${address}`], expected.map((action) => `ec2:${action}`)]);
    assert.equal(changesOf((await account.apply(network)).plan), [`update ${address}`]);
  });
}

test('subnets move to a new route table once it has its routes, and then the old one goes', async () => {
  const stack = network
    .without('RouteTable/public')
    .with('RouteTable/next', network.spec('RouteTable/public'))
    .with('Subnet/public-a', { routeTable: 'next' })
    .with('Subnet/public-b', { routeTable: 'next' });
  const { calls } = await empty.copy().apply(stack);
  assert.equal(
    calls.map((call) => call.slice(4)),
    [
      'CreateRouteTable',
      'CreateRoute',
      'ReplaceRouteTableAssociation',
      'ReplaceRouteTableAssociation',
      'DeleteRouteTable',
    ],
  );
});

for (const [drift, byHand, changes] of [
  [
    'a deleted route',
    (ec2, id) => ec2('DeleteRoute', { RouteTableId: id['RouteTable/public'], DestinationCidrBlock: '0.0.0.0/0' }),
    ['update RouteTable/public'],
  ],
  [
    'an added route',
    (ec2, id) =>
      ec2('CreateRoute', {
        RouteTableId: id['RouteTable/public'],
        DestinationCidrBlock: '8.8.8.8/32',
        GatewayId: id['InternetGateway/main'],
      }),
    ['update RouteTable/public'],
  ],
  [
    'a detached gateway',
    (ec2, id) => ec2('DetachInternetGateway', { InternetGatewayId: id['InternetGateway/main'], VpcId: id['Vpc/main'] }),
    ['update InternetGateway/main', 'update RouteTable/public'],
  ],
  [
    'a deleted gateway',
    (ec2, id) => {
      ec2('DetachInternetGateway', { InternetGatewayId: id['InternetGateway/main'], VpcId: id['Vpc/main'] });
      ec2('DeleteInternetGateway', { InternetGatewayId: id['InternetGateway/main'] });
    },
    ['create InternetGateway/main', 'update RouteTable/public'],
  ],
  [
    'a deleted subnet',
    (ec2, id) => ec2('DeleteSubnet', { SubnetId: id['Subnet/public-a'] }),
    ['create Subnet/public-a'],
  ],
]) {
  test(`${drift} is mended in one apply`, async () => {
    const account = empty.copy();
    const ids = Object.fromEntries((await account.status(network)).resources.map(({ address, id }) => [address, id]));
    byHand((action, input) => account.sandbox.call('ec2', action, input), ids);
    assert.equal(changesOf((await account.apply(network)).plan), changes);
    assert.equal(counts(account), counts(empty));
  });
}

const widened = (stack) => stack.with('Vpc/main', { cidr: '10.0.0.0/17' });
const swapped = (stack) =>
  stack.with('Subnet/public-a', { cidr: '10.0.1.0/24' }).with('Subnet/public-b', { cidr: '10.0.0.0/24' });

const unchanged = (stack) => stack;

// The last column is the refusal, where AWS allows no order while the service runs.
for (const [change, edit, options, refusal] of [
  ['a new range for the VPC', widened],
  ['a new range for a subnet', (stack) => stack.with('Subnet/public-a', { cidr: '10.0.9.0/24' })],
  ['a range that overlaps the old one', (stack) => stack.with('Subnet/public-a', { cidr: '10.0.0.0/25' })],
  ['a new zone for a subnet', (stack) => stack.with('Subnet/public-a', { zone: 'us-east-1c', cidr: '10.0.9.0/24' })],
  ['two subnets swapping ranges', swapped, {}, 'Give it a free range'],
  ['a new gateway', unchanged, { replace: ['InternetGateway/main'] }, 'still used by LoadBalancer/web'],
  ['a new route table', unchanged, { replace: ['RouteTable/public'] }],
]) {
  test(`${change} takes one apply, survives a crash at any write, and leaves one of everything`, async () => {
    const account = empty.copy();
    for (const crashed of sampleOf(await account.crashesOf(edit(network), { ...options, allow }))) {
      await crashed.apply(edit(network), { allow });
      assert.equal(counts(crashed), counts(empty));
    }
  });

  test(`${change} under a running service ${refusal ? 'is refused' : 'ends with it serving'}`, async () => {
    const account = service.copy();
    if (refusal) return assert.match(await account.refusal(edit(firstService), { ...options, allow }), refusal);
    await account.apply(edit(firstService), { ...options, allow });
    account.sandbox.advance(600);
    assert.ok(reaches(account.sandbox, { port: 80 }));
    assert.equal(counts(account), counts(service));
  });
}

for (const [change, stack] of [
  ['removing the route to the internet', firstService.with('RouteTable/public', { routes: [] })],
  ['taking a subnet off its route table', firstService.with('Subnet/public-a', { routeTable: undefined })],
]) {
  test(`${change} under a public load balancer is downtime`, async () => {
    assert.match(await service.copy().refusal(stack), '--allow downtime');
  });
}

test('a gateway that a public load balancer needs cannot go', async () => {
  const stack = firstService.with('RouteTable/public', { routes: [] }).without('InternetGateway/main');
  assert.match(await service.copy().refusal(stack, { allow }), 'LoadBalancer/web');
});

test("a subnet that holds a stranger's interface is not deleted, and the holder is named", async () => {
  const account = empty.copy();
  const SubnetId = await account.idOf(network, 'Subnet/public-a');
  const { NetworkInterface } = account.sandbox.call('ec2', 'CreateNetworkInterface', { SubnetId });
  assert.match(await account.refusal(network, { destroy: true }), NetworkInterface.NetworkInterfaceId);
});

for (const [fault, stack, words] of [
  ['a subnet outside its VPC', network.with('Subnet/public-a', { cidr: '10.1.0.0/24' }), 'outside Vpc/main'],
  ['subnets that overlap', network.with('Subnet/public-a', { cidr: '10.0.0.0/23' }), 'overlaps Subnet/public-b'],
  ['a zone of another region', network.with('Subnet/public-a', { zone: 'eu-west-1a' }), 'eu-west-1a'],
  ['a second gateway for one VPC', network.with('InternetGateway/second'), 'InternetGateway/'],
  [
    "a route through another VPC's gateway",
    network
      .with('Vpc/b', { cidr: '10.1.0.0/16' })
      .with('RouteTable/b', { vpc: 'b', routes: [viaGateway('0.0.0.0/0')] }),
    'InternetGateway/main',
  ],
  ['a VPC that does not exist', Stack.named('guest', { vpc: 'vpc-12345678' }).with('RouteTable/a'), 'vpc-12345678'],
]) {
  test(`${fault} is refused at its line, before any write`, async () => {
    const message = await new Account().refusal(stack);
    assert.match(message, /^stack.yaml:\d+:\d+ /);
    assert.match(message, words);
  });
}

test("a stack in someone else's VPC leaves that VPC as it was", async () => {
  const account = empty.copy();
  const guest = Stack.named('guest', { vpc: await account.idOf(network, 'Vpc/main') }).with('Subnet/a', {
    cidr: '10.0.5.0/24',
    zone: 'us-east-1a',
    routeTable: { tags: { team: 'payments' } },
  });
  const found = account.sandbox.inventory();
  await account.apply(guest);
  await account.destroy(guest);
  assert.equal(account.sandbox.inventory(), found);
});

test('a move to a new VPC can be taken back after its gateway was made', async () => {
  const account = await Account.running(firstService);
  const moved = firstService.with('Vpc/main', { cidr: '10.0.0.0/17' });
  const crashes = await account.crashesOf(moved, { allow });
  const halfWay = crashes.find(({ sandbox }) => Object.keys(sandbox.state.internetGateways).length === 2);
  const { cut } = await halfWay.apply(firstService);
  assert.is(cut.size, 0);
});

test.run();
