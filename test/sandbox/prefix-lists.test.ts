import { CreateManagedPrefixListCommand, EC2Client, GetManagedPrefixListEntriesCommand } from '@aws-sdk/client-ec2';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Sandbox } from '../../src/sandbox/index.js';
import { nextHop } from '../support/delivery.js';
import { reaches, workingEntrances } from '../support/traffic.js';
import { network, refuses, service } from './fixtures.js';

const OFFICE = '192.0.2.0/24';
const HOME = '198.51.100.0/24';
const REQUEST = { PrefixListName: 'offices', AddressFamily: 'IPv4', MaxEntries: 2, Entries: [{ Cidr: OFFICE }] };
const tagged = (Value) => ({ TagSpecifications: [{ ResourceType: 'prefix-list', Tags: [{ Key: 'stack', Value }] }] });

function withList(base = network(), request = {}) {
  const { sandbox } = base;
  const ec2 = (action, input) => sandbox.call('ec2', action, input);
  const { PrefixListId } = ec2('CreateManagedPrefixList', { ...REQUEST, ...request }).PrefixList;
  sandbox.advance(5);
  const onList = (action, input = {}) => ec2(action, { PrefixListId, ...input });
  return {
    ...base,
    ec2,
    PrefixListId,
    onList,
    modify: (input) => onList('ModifyManagedPrefixList', input).PrefixList,
    described: () => ec2('DescribeManagedPrefixLists', { PrefixListIds: [PrefixListId] }).PrefixLists[0],
    blocks: (input = {}) => onList('GetManagedPrefixListEntries', input).Entries.map(({ Cidr }) => Cidr),
    rule: (GroupId, port = 80) => ({
      GroupId,
      IpPermissions: [{ IpProtocol: 'tcp', FromPort: port, ToPort: port, PrefixListIds: [{ PrefixListId }] }],
    }),
  };
}

test('a list is created once for a token, is busy at first, and is found by name and by tag', () => {
  const { ec2 } = withList();
  const input = { ...REQUEST, PrefixListName: 'more', ClientToken: 'one', ...tagged('shop') };
  const { PrefixListId, State, Version } = ec2('CreateManagedPrefixList', input).PrefixList;
  assert.equal([State, Version], ['create-in-progress', 1]);
  assert.is(ec2('CreateManagedPrefixList', input).PrefixList.PrefixListId, PrefixListId);
  refuses('IncorrectState', () => ec2('ModifyManagedPrefixList', { PrefixListId, MaxEntries: 3 }));
  for (const [Name, value] of Object.entries({ 'prefix-list-name': 'more', 'tag:stack': 'shop' })) {
    const { PrefixLists } = ec2('DescribeManagedPrefixLists', { Filters: [{ Name, Values: [value] }] });
    assert.equal(
      PrefixLists.map((list) => list.PrefixListId),
      [PrefixListId],
    );
  }
});

test('a bad name, family, size or entry is refused', () => {
  const many = Array.from({ length: 101 }, (_, index) => ({ Cidr: `10.0.${index}.0/24` }));
  for (const request of [
    { PrefixListName: 'com.amazonaws.mine' },
    { AddressFamily: 'ipv4' },
    { AddressFamily: 'IPv6' },
    { MaxEntries: 1001 },
    { Entries: [{ Cidr: OFFICE }, { Cidr: OFFICE }] },
    { MaxEntries: 200, Entries: many },
  ])
    refuses('InvalidParameterValue', () => withList(network(), request));
});

test('a change of entries makes a version once it settles, and a new name makes none', () => {
  const { sandbox, modify, described, blocks } = withList();
  const { State } = modify({ CurrentVersion: 1, AddEntries: [{ Cidr: HOME }], RemoveEntries: [{ Cidr: OFFICE }] });
  assert.equal([State, blocks()], ['modify-in-progress', [OFFICE]]);
  refuses('IncorrectState', () => modify({ MaxEntries: 3 }));
  sandbox.advance(5);
  modify({ PrefixListName: 'homes' });
  assert.equal([described().Version, blocks(), blocks({ TargetVersion: 1 })], [2, [HOME], [OFFICE]]);
});

test('a change of entries needs the current version and room, and cannot come with a resize', () => {
  const { modify } = withList();
  const AddEntries = [{ Cidr: HOME }];
  const edit = (more) => () => modify({ CurrentVersion: 1, AddEntries, ...more });
  refuses('MissingParameter', edit({ CurrentVersion: undefined }));
  refuses('PrefixListVersionMismatch', edit({ CurrentVersion: 2 }));
  refuses('InvalidParameterCombination', edit({ MaxEntries: 3 }));
  refuses('InvalidParameterValue', edit({ RemoveEntries: AddEntries }));
  refuses('InvalidPrefixListModification', edit({ RemoveEntries: [{ Cidr: '10.0.0.0/8' }] }));
  refuses('PrefixListMaxEntriesExceeded', edit({ AddEntries: [...AddEntries, { Cidr: '10.0.0.0/8' }] }));
});

test("a rule counts as the list's size, and a resize that a group cannot take fails later", () => {
  const { sandbox, ec2, back, rule, modify, described } = withList(network(), { MaxEntries: 31 });
  ec2('AuthorizeSecurityGroupIngress', rule(back));
  refuses('RulesPerSecurityGroupLimitExceeded', () => ec2('AuthorizeSecurityGroupIngress', rule(back, 443)));
  for (const MaxEntries of [60, 61]) {
    modify({ MaxEntries });
    sandbox.advance(5);
  }
  assert.equal([described().State, described().MaxEntries, described().Version], ['modify-failed', 60, 1]);
  assert.match(described().StateMessage, back);
});

test('a list cannot be deleted while a rule or a route names it, nor named once it is deleted', () => {
  const base = network();
  const before = base.sandbox.inventory();
  const { sandbox, ec2, VpcId, subnets, back, rule, onList, described, PrefixListId } = withList(base);
  const route = { RouteTableId: sandbox.state.vpcs[VpcId].mainRouteTableId, DestinationPrefixListId: PrefixListId };
  const addRoute = () => ec2('CreateRoute', { ...route, TransitGatewayId: 'tgw-1' });
  addRoute();
  assert.is(nextHop(sandbox.state, subnets[0], OFFICE), 'tgw-1');
  ec2('AuthorizeSecurityGroupIngress', rule(back));
  const { PrefixListAssociations } = onList('GetManagedPrefixListAssociations');
  assert.equal(
    PrefixListAssociations.map(({ ResourceId }) => ResourceId),
    [route.RouteTableId, back],
  );
  for (const release of [() => ec2('RevokeSecurityGroupIngress', rule(back)), () => ec2('DeleteRoute', route)]) {
    refuses('DependencyViolation', () => onList('DeleteManagedPrefixList'));
    release();
  }
  assert.is(onList('DeleteManagedPrefixList').PrefixList.State, 'delete-in-progress');
  sandbox.advance(5);
  assert.is(described().State, 'delete-complete');
  refuses('InvalidPrefixListID.NotFound', () => ec2('AuthorizeSecurityGroupIngress', rule(back)));
  refuses('InvalidPrefixListID.NotFound', addRoute);
  assert.equal(sandbox.inventory(), before);
});

test("traffic and health checks follow a list's entries", () => {
  const Entries = [{ Cidr: OFFICE }, { Cidr: '10.0.0.0/16' }];
  const { sandbox, ec2, front, back, close, rule, modify } = withList(service(), { Entries });
  ec2('AuthorizeSecurityGroupIngress', rule(front));
  ec2('AuthorizeSecurityGroupIngress', rule(back, 8080));
  close(back, 8080, front);
  sandbox.advance(600);
  assert.ok(workingEntrances(sandbox).some(({ client }) => client === OFFICE));
  modify({ CurrentVersion: 1, RemoveEntries: [{ Cidr: OFFICE }] });
  sandbox.advance(5);
  assert.equal([reaches(sandbox, { client: OFFICE }), reaches(sandbox, { client: '10.1.0.1' })], [false, true]);
});

test('IAM judges a new list by the tags requested, and an existing one by its own', async () => {
  const { sandbox, PrefixListId } = withList(network(), tagged('bank'));
  const Statement = ['aws:RequestTag/stack', 'aws:ResourceTag/stack'].map((key) => ({
    Effect: 'Allow',
    Action: 'ec2:*',
    Resource: 'arn:aws:ec2:*:*:prefix-list/*',
    Condition: { StringEquals: { [key]: 'shop' } },
  }));
  const client = new EC2Client({ region: sandbox.region, credentials: { accessKeyId: 'x', secretAccessKey: 'x' } });
  sandbox.attach('ec2', client, { Statement });
  const { PrefixList: ours } = await client.send(new CreateManagedPrefixListCommand({ ...REQUEST, ...tagged('shop') }));
  await client.send(new GetManagedPrefixListEntriesCommand({ PrefixListId: ours.PrefixListId }));
  await client.send(new CreateManagedPrefixListCommand(REQUEST)).catch(() => {});
  await client.send(new GetManagedPrefixListEntriesCommand({ PrefixListId })).catch(() => {});
  assert.equal(
    sandbox.calls.map(({ error }) => error),
    [undefined, undefined, 'UnauthorizedOperation', 'UnauthorizedOperation'],
  );
});

test('a list saved with no state or entries opens as a settled, empty one', () => {
  const saved = new Sandbox().toJSON();
  const PrefixListId = 'pl-0123456789abcdef0';
  saved.state.prefixLists[PrefixListId] = { id: PrefixListId, name: 'old', family: 'IPv4', maxEntries: 5, tags: {} };
  const sandbox = Sandbox.fromJSON(saved);
  assert.is(sandbox.call('ec2', 'DescribeManagedPrefixLists', {}).PrefixLists[0].State, 'create-complete');
  assert.equal(sandbox.call('ec2', 'GetManagedPrefixListEntries', { PrefixListId }).Entries, []);
});

test.run();
