import { CreateVpcCommand, DeleteVpcCommand, EC2Client } from '@aws-sdk/client-ec2';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { allows } from '../../src/sandbox/iam/policy.js';
import { Sandbox } from '../../src/sandbox/index.js';

const VPC = 'arn:aws:ec2:us-east-1:123456789012:vpc/vpc-1';

const allow = (more = {}) => ({ Effect: 'Allow', Action: 'ec2:*Vpc', Resource: '*', ...more });
const asks = (Statement, keys = {}) => allows({ Statement }, { action: 'ec2:DeleteVpc', resource: VPC, keys });

test('only what a statement allows is allowed, and a Deny wins', () => {
  assert.equal(
    [[], [allow()], [allow({ Action: 'EC2:deletevpc' })], [allow(), allow({ Effect: 'Deny' })]].map((all) => asks(all)),
    [false, true, true, false],
  );
});

test('a wildcard in an ARN stays within its part', () => {
  const patterns = ['arn:*:ec2:*:*:vpc/*', 'arn:*:ec2:*:*:subnet/*', 'arn:*:ec2:eu-*:*:*', 'arn:aws:ec2:*:*:vpc/vpc-?'];
  assert.equal(
    patterns.map((Resource) => asks(allow({ Resource }))),
    [true, false, false, true],
  );
});

for (const [operator, wanted, absent, same, other] of [
  ['StringEquals', 'shop', false, true, false],
  ['StringNotEquals', 'shop', true, false, true],
  ['StringEqualsIfExists', 'shop', true, true, false],
  ['StringLike', 's*p', false, true, false],
  ['ForAllValues:StringLike', 's*p', true, true, false],
  ['ForAnyValue:StringEquals', 'shop', false, true, false],
  ['Null', 'true', true, false, false],
]) {
  test(`${operator} on a key that is absent, that matches, and that differs in case`, () => {
    const statement = allow({ Condition: { [operator]: { 'aws:ResourceTag/stack': wanted } } });
    assert.equal(
      [undefined, 'shop', 'Shop'].map((value) => asks(statement, { 'aws:ResourceTag/stack': value })),
      [absent, same, other],
    );
  });
}

test('what the sandbox cannot judge is an error, never an answer', () => {
  assert.throws(() => asks(allow({ NotAction: 's3:*' })), /does not implement NotAction/);
  assert.throws(() => asks(allow({ Condition: { DateLessThan: { now: '2030' } } })), /DateLessThan/);
});

test("under a condition on a tag, an id that is new, gone or another's is forbidden", async () => {
  const Statement = [
    allow({ Action: ['ec2:CreateVpc', 'ec2:CreateTags'] }),
    allow({ Condition: { StringEquals: { 'aws:ResourceTag/stack': 'shop' } } }),
  ];
  const sandbox = new Sandbox({ policy: { Statement }, lagSeconds: 10 });
  const ec2 = new EC2Client({ region: sandbox.region, credentials: { accessKeyId: 'x', secretAccessKey: 'x' } });
  sandbox.attach('ec2', ec2);
  async function create(Value) {
    const TagSpecifications = [{ ResourceType: 'vpc', Tags: [{ Key: 'stack', Value }] }];
    return (await ec2.send(new CreateVpcCommand({ CidrBlock: '10.0.0.0/16', TagSpecifications }))).Vpc.VpcId;
  }
  const remove = (VpcId) =>
    ec2.send(new DeleteVpcCommand({ VpcId })).then(
      () => 'deleted',
      ({ Code }) => Code,
    );

  const [ours, theirs] = [await create('shop'), await create('bank')];
  assert.is(await remove(ours), 'UnauthorizedOperation');
  sandbox.advance(10);
  assert.equal(
    [await remove(theirs), await remove(ours), await remove(ours)],
    ['UnauthorizedOperation', 'deleted', 'UnauthorizedOperation'],
  );
});

test.run();
