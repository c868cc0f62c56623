import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { HAZARDS } from '../../../../src/model/plan.js';
import { changesOf } from '../../../support/account.js';
import { sampleOf } from '../../../support/sample.js';
import { actionsOf, ec2, loseReplies, running, site } from './fixtures.js';

const test = suite('IPv6 and secondary ranges');

const ANY = { allow: HAZARDS };
const dual = site.with('Vpc/main', { ipv6: true }).with('Subnet/a', { ipv6: 0 }).with('Subnet/b', { ipv6: 171 });
const wider = (...secondaryCidrs) => site.with('Vpc/main', { secondaryCidrs });
const pods = (stack, cidr = '100.64.1.0/24') => stack.with('Subnet/pods', { cidr, zone: 'us-east-1a' });

const rangeCalls = (applied) => actionsOf(applied).filter((action) => action.endsWith('CidrBlock'));
const vpcIn = ({ sandbox }) => Object.values(sandbox.state.vpcs)[0];
const idsIn = ({ sandbox: { state } }) => [state.vpcs, state.subnets, state.instances].flatMap(Object.keys);
const numbersIn = ({ sandbox }) =>
  Object.values(sandbox.state.subnets).map(({ ipv6Cidr }) => ipv6Cidr?.replace(/^(\w+:){3}/, ''));

test('IPv6 comes and goes in place beside an old block, the VPC first and then last', async () => {
  const account = await running(site);
  const input = { VpcId: vpcIn(account).id, AmazonProvidedIpv6CidrBlock: true };
  const { AssociationId } = ec2(account, 'AssociateVpcCidrBlock', input).Ipv6CidrBlockAssociation;
  account.sandbox.advance(10);
  await account.apply(site.with('Vpc/main', { ipv6: false }), ANY);
  assert.equal(
    vpcIn(account).associations.map(({ id, state }) => [id, state]),
    [[AssociationId, 'disassociated']],
  );
  await account.apply(site);
  const ids = idsIn(account);

  const on = await account.apply(dual);
  assert.equal(rangeCalls(on), ['AssociateVpcCidrBlock', 'AssociateSubnetCidrBlock', 'AssociateSubnetCidrBlock']);
  assert.equal(numbersIn(account), [':/64', 'ab::/64']);
  const off = await account.apply(site, { allow: ['address-change'] });
  assert.equal(rangeCalls(off), [
    'DisassociateSubnetCidrBlock',
    'DisassociateSubnetCidrBlock',
    'DisassociateVpcCidrBlock',
  ]);
  assert.equal(idsIn(account), ids);
});

test('ranges from elsewhere are left as found, with no call about them', async () => {
  const account = await running(site);
  account.sandbox.hooks.addIpv6(vpcIn(account).id);
  ec2(account, 'AssociateVpcCidrBlock', { VpcId: vpcIn(account).id, CidrBlock: '100.64.0.0/16' });
  account.sandbox.advance(10);
  const start = account.sandbox.calls.length;
  assert.equal((await account.plan(site.with('SecurityGroup/app', { lifecycle: { ignore: ['egress'] } }))).steps, []);
  const reads = account.sandbox.calls.slice(start).map(({ action }) => action);
  assert.not.match(reads.join(), /NetworkAcls|FlowLogs|Endpoint|EgressOnly|PrefixList/);
});

test('a group ends with the egress that it declares, though AWS opens unedited groups to IPv6', async () => {
  const onlyIpv4 = (stack) => stack.with('SecurityGroup/old', { egress: [{ protocol: 'all', to: '0.0.0.0/0' }] });
  const account = await running(onlyIpv4(site));
  for (const crashed of sampleOf(await account.crashesOf(onlyIpv4(dual).with('SecurityGroup/new'))))
    await crashed.apply(onlyIpv4(dual).with('SecurityGroup/new'));
});

test('subnets swap their numbers, and one may be given as a range', async () => {
  const account = await running(dual.with('Subnet/a', { assignIpv6: true }).without('Instance/app'));
  const swapped = dual
    .without('Instance/app')
    .with('Subnet/a', { ipv6: 171, assignIpv6: true })
    .with('Subnet/b', { ipv6: 0 });
  await account.apply(swapped);
  assert.equal(numbersIn(account), ['ab::/64', ':/64']);
  const [{ ipv6Cidr: ipv6 }] = Object.values(account.sandbox.state.subnets);
  assert.equal((await account.plan(swapped.with('Subnet/a', { ipv6 }))).steps, []);
  await account.apply(site.without('Instance/app'), ANY);
});

test('what AWS would refuse of IPv6 is refused first', async () => {
  const account = await running(dual);
  const [eni] = Object.values(account.sandbox.state.networkInterfaces);
  const address = account.sandbox.state.subnets[eni.subnetId].ipv6Cidr.replace('/64', '9');
  ec2(account, 'AssignIpv6Addresses', { NetworkInterfaceId: eni.id, Ipv6Addresses: [address] });
  for (const [stack, message] of [
    [site, 'Its IPv6 range has to go, but is still used by Instance/app'],
    [dual.with('Vpc/main', { ipv6: false }), 'Vpc/main has no IPv6 range'],
    [dual.with('Subnet/b', { ipv6: 0 }), 'Subnet/a has this IPv6 range too'],
    [dual.with('Subnet/b', { ipv6: '2600:1f18::/64' }), 'is outside Vpc/main'],
    [dual.with('Subnet/b', { ipv6: false, assignIpv6: true }), 'no IPv6 range to assign from'],
  ])
    assert.match(await account.refusal(stack, ANY), message);
});

test('a secondary range comes before its subnets and goes after them', async () => {
  const account = await running(site);
  assert.equal(actionsOf(await account.apply(pods(wider('100.64.0.0/16')))), ['AssociateVpcCidrBlock', 'CreateSubnet']);
  assert.match(
    await account.refusal(pods(site)),
    'Its range 100.64.0.0/16 has to go, but is still used by Subnet/pods',
  );
  const narrowed = await account.apply(pods(wider('100.64.0.0/17'), '100.64.2.0/24'));
  assert.equal(actionsOf(narrowed), [
    'DeleteSubnet',
    'DisassociateVpcCidrBlock',
    'AssociateVpcCidrBlock',
    'CreateSubnet',
  ]);
  const inside = { routes: [{ to: '100.64.9.0/24', via: { transitGateway: 'tgw-01' } }] };
  assert.match(await account.refusal(wider('100.64.0.0/17').with('RouteTable/inner', inside)), 'routes it itself');
  await account.apply(site);
  assert.equal(vpcIn(account).secondaryCidrs, []);
  assert.match(await account.refusal(pods(site)), 'is outside Vpc/main');
});

test('a VPC with all the ranges that it may have gives one up before it takes another', async () => {
  const ranges = (...numbers) => wider(...numbers.map((number) => `10.${number}.0.0/16`));
  const account = await running(site);
  await account.apply(ranges(4, 3, 2, 1));
  assert.equal(rangeCalls(await account.apply(ranges(1, 2, 3, 5))), [
    'DisassociateVpcCidrBlock',
    'AssociateVpcCidrBlock',
  ]);
});

test('ranges that overlap, or are of another private range, are invalid', () => {
  assert.throws(() => wider('10.0.4.0/24').load(), /overlaps 10.0.0.0\/16/);
  assert.throws(() => wider('192.168.0.0/16').load(), /does not add a part of 192.168.0.0\/16 to 10.0.0.0\/16/);
});

const out = (stack, to = '::/0') =>
  stack.with('EgressOnlyGateway/out').with('RouteTable/inner', { routes: [{ to, via: { egressOnlyGateway: 'out' } }] });

test('a VPC has one egress-only gateway, for IPv6 alone, and its successor takes the routes', async () => {
  const account = await running(dual);
  await account.apply(out(dual));
  assert.throws(() => out(dual, '0.0.0.0/0').load(), /takes only IPv6/);
  assert.match(await account.refusal(out(dual).with('EgressOnlyGateway/second')), 'already has EgressOnlyGateway/out');
  const { plan } = await account.apply(out(dual), { ...ANY, replace: ['EgressOnlyGateway/out'] });
  assert.equal(changesOf(plan), ['replace EgressOnlyGateway/out downtime', 'update RouteTable/inner']);
  await account.apply(dual);
  const { EgressOnlyInternetGateway: theirs } = ec2(account, 'CreateEgressOnlyInternetGateway', {
    VpcId: vpcIn(account).id,
  });
  assert.match(await account.refusal(out(dual)), `already has ${theirs.EgressOnlyInternetGatewayId}`);
  assert.match(await account.refusal(dual, { ...ANY, destroy: true }), 'still used by egress-only gateway eigw-');
});

test('a lost reply makes no second range', async () => {
  const account = await running(site);
  loseReplies(account, /CidrBlock$|EgressOnlyInternetGateway$/);
  await account.apply(out(dual).with('Vpc/main', { secondaryCidrs: ['100.64.0.0/16'] }), { retries: true });
  await account.apply(site, { ...ANY, retries: true });
  assert.is(vpcIn(account).associations.length, 2);
});

test.run();
