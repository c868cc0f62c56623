import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { policyFor } from '../../../../src/model/iam/policy.js';
import { Stack } from '../../../support/stack.js';
import { actionsOf, ec2, running } from './fixtures.js';

const test = suite('flow logs');

const bare = Stack.named('shop', { vpc: 'main' }).with('Vpc/main', { cidr: '10.0.0.0/16' });
const logging = (flowLogs) => bare.with('Vpc/main', { flowLogs });
const [to, role] = ['arn:aws:s3:::audit', 'arn:aws:iam::123456789012:role/flows'];
const logsIn = (account) => ec2(account, 'DescribeFlowLogs').FlowLogs;

test("the field comes and goes beside someone else's flow log", async () => {
  const account = await running(bare);
  const theirs = { LogDestinationType: 's3', LogDestination: 'arn:aws:s3:::security', TrafficType: 'ALL' };
  ec2(account, 'CreateFlowLogs', {
    ResourceType: 'VPC',
    ResourceIds: [await account.idOf(bare, 'Vpc/main')],
    ...theirs,
  });
  await account.apply(logging({ to, format: ['srcaddr', 'action'], fileFormat: 'parquet' }));
  assert.equal(logsIn(account)[1].LogFormat.replaceAll('$', ''), '{srcaddr} {action}');
  await account.apply(bare);
  assert.equal(
    logsIn(account).map(({ LogDestination }) => LogDestination),
    [theirs.LogDestination],
  );
});

test('a successor comes first, unless AWS would take it for a duplicate', async () => {
  const account = await running(logging({ to }));
  assert.equal(actionsOf(await account.apply(logging({ to: 'flows', role }))), ['CreateFlowLogs', 'DeleteFlowLogs']);
  const byArn = 'arn:aws:logs:us-east-1:123456789012:log-group:flows:*';
  assert.equal((await account.plan(logging({ to: byArn, role }))).steps, []);
  assert.equal(actionsOf(await account.apply(logging({ to: 'flows', role, interval: 60 }))), [
    'DeleteFlowLogs',
    'CreateFlowLogs',
  ]);
});

test('a flow log follows its replaced VPC, and is not shown as dropped', async () => {
  const account = await running(logging({ to }));
  const { plan } = await account.apply(logging({ to }).with('Vpc/main', { cidr: '10.1.0.0/16' }));
  assert.not.match(JSON.stringify(plan.changes), 'dropped');
  assert.equal(
    logsIn(account).map(({ ResourceId }) => ResourceId),
    Object.keys(account.sandbox.state.vpcs),
  );
});

test('what does not suit the destination is invalid, and only the named role may be passed', () => {
  assert.throws(() => logging({ to: 'flows' }).load(), /only through a role/);
  assert.throws(() => logging({ to, role }).load(), /AWS takes no role/);
  assert.throws(
    () => bare.with('FlowLog/all', { of: 'Vpc/main', to: 'flows', role, fileFormat: 'parquet' }).load(),
    /are files/,
  );
  const { Statement } = policyFor(logging({ to: 'flows', role }).load().desired);
  assert.equal(
    Statement.filter(({ Action }) => Action.includes('iam:PassRole')).flatMap(({ Resource }) => Resource),
    [role],
  );
});

test.run();
