import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Sandbox } from '../../src/sandbox/index.js';
import { awsPolicy, documentOf, EC2_TRUST, iam, roleByHand } from '../diff/kinds/identity/fixtures.js';
import { IMAGE, network, refuses } from './fixtures.js';

const test = suite('sandbox: roles');

const RoleName = 'app';
const both = { InstanceProfileName: 'app', RoleName };
const reading = { Effect: 'Allow', Action: ['s3:GetObject', 's3:ListBucket'], Resource: ['*'] };

function withRole(options = {}) {
  const account = { sandbox: new Sandbox() };
  roleByHand(account, 'app', options);
  const put = (statement, PolicyName = 'own') =>
    iam(account, 'PutRolePolicy', { RoleName, PolicyName, PolicyDocument: documentOf(statement) });
  return { account, put, call: (action, input) => iam(account, action, input) };
}

test('a name is taken whatever its case and path, and a list shows neither tags nor the boundary', () => {
  const Tags = [{ Key: 'team', Value: 'a' }];
  const { account, call } = withRole({ Path: '/team/', Tags, PermissionsBoundary: awsPolicy('ReadOnlyAccess') });
  refuses('EntityAlreadyExists', () => roleByHand(account, 'APP'));
  const [listed] = call('ListRoles', { PathPrefix: '/te' }).Roles;
  assert.equal([listed.RoleName, listed.Tags, listed.PermissionsBoundary], ['app', undefined, undefined]);
  assert.equal(call('ListRoles', { PathPrefix: '/other/' }).Roles, []);
  assert.equal(call('GetRole', { RoleName: 'App' }).Role.Tags, Tags);
});

test('documents come back encoded and reordered, with a list of one as text and an account as its root', () => {
  const { call, put } = withRole({ trust: [{ ...EC2_TRUST, Principal: { AWS: ['210987654321'] } }] });
  put(reading);
  const statementIn = (encoded) => JSON.parse(decodeURIComponent(encoded)).Statement[0];
  const { PolicyDocument } = call('GetRolePolicy', { RoleName, PolicyName: 'own' });
  assert.match(PolicyDocument, /^%7B/);
  assert.equal(statementIn(PolicyDocument), { ...reading, Action: ['s3:ListBucket', 's3:GetObject'], Resource: '*' });
  const { AssumeRolePolicyDocument } = call('GetRole', { RoleName }).Role;
  assert.is(statementIn(AssumeRolePolicyDocument).Principal.AWS, 'arn:aws:iam::210987654321:root');
});

test('a malformed document or an unknown principal is refused', () => {
  const { account, put } = withRole();
  for (const fault of [
    { Effect: 'allow' },
    { Action: 'Get' },
    { Resource: 'x' },
    { Condition: { Is: { 'a:b': 'c' } } },
  ])
    refuses('MalformedPolicyDocument', () => put({ ...reading, ...fault }));
  const trust = [{ ...EC2_TRUST, Principal: { AWS: 'arn:aws:iam::123456789012:role/nobody' } }];
  refuses('MalformedPolicyDocument', () => roleByHand(account, 'other', { trust }));
});

test('a role has ten managed policies and 10,240 characters inline, and a profile has one role', () => {
  const { call, put } = withRole({ policies: Array.from({ length: 10 }, (_, n) => awsPolicy(`P${n}`)) });
  refuses('LimitExceeded', () => call('AttachRolePolicy', { RoleName, PolicyArn: awsPolicy('OneMore') }));
  const half = { ...reading, Resource: `arn:${'x'.repeat(5200)}` };
  put(half);
  refuses('LimitExceeded', () => put(half, 'second'));
  refuses('LimitExceeded', () => call('AddRoleToInstanceProfile', both));
});

test('a role cannot be deleted until it is out of its profile and has no policies', () => {
  const PolicyArn = awsPolicy('ReadOnlyAccess');
  const { call, put } = withRole({ policies: [PolicyArn] });
  put(reading);
  refuses('DeleteConflict', () => call('DeleteInstanceProfile', { InstanceProfileName: 'app' }));
  for (const [action, input] of [
    ['RemoveRoleFromInstanceProfile', both],
    ['DetachRolePolicy', { RoleName, PolicyArn }],
    ['DeleteRolePolicy', { RoleName, PolicyName: 'own' }],
  ]) {
    refuses('DeleteConflict', () => call('DeleteRole', { RoleName }));
    call(action, input);
  }
  call('DeleteRole', { RoleName });
  refuses('NoSuchEntity', () => call('GetRole', { RoleName }));
});

test('EC2 refuses a profile that is new, empty or gone, and a machine does not keep one from going', async () => {
  const { sandbox, subnets } = network();
  const [client, ec2] = [new IAM({ region: 'us-east-1' }), new EC2({ region: 'us-east-1' })];
  sandbox.attach('iam', client);
  sandbox.attach('ec2', ec2);
  const input = { ImageId: IMAGE, MinCount: 1, MaxCount: 1, SubnetId: subnets[0], IamInstanceProfile: { Name: 'app' } };
  const launch = () =>
    ec2.runInstances(input).then(
      ({ Instances }) => Instances[0].IamInstanceProfile.Arn,
      ({ message }) => message,
    );
  await client.createRole({ RoleName, AssumeRolePolicyDocument: documentOf(EC2_TRUST) });
  await client.createInstanceProfile({ InstanceProfileName: 'app', Path: '/team/' });
  sandbox.advance(10);
  assert.match(await launch(), 'has no associated IAM Roles');
  await client.addRoleToInstanceProfile(both);
  assert.match(await launch(), 'Invalid IAM Instance Profile');
  sandbox.advance(10);
  assert.is(await launch(), 'arn:aws:iam::123456789012:instance-profile/team/app');
  await client.removeRoleFromInstanceProfile(both);
  await client.deleteInstanceProfile({ InstanceProfileName: 'app' });
  assert.match(await launch(), 'Invalid IAM Instance Profile');
});

test.run();
