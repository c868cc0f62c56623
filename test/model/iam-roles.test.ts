import { IAM } from '@aws-sdk/client-iam';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { policyFor } from '../../src/model/iam/policy.js';
import { allows } from '../../src/sandbox/iam/policy.js';
import { Sandbox } from '../../src/sandbox/index.js';
import {
  alone,
  awsPolicy,
  documentOf,
  EC2_TRUST,
  ownPolicy,
  ROLE,
  roleByHand,
  withInstance,
} from '../diff/kinds/identity/fixtures.js';
import { Account } from '../support/account.js';

const test = suite('iam-policy for roles');

const PATH = '/trueup/shop/us-east-1/';
const ADMINISTRATOR = awsPolicy('AdministratorAccess');
const bounded = alone.with(ROLE, { permissionsBoundary: ownPolicy('cap') });

/** An account with roles on and off the stack's path, and what the stack's policy lets its holder do there. */
function holderOf(stack) {
  const account = new Account();
  roleByHand(account, 'capped', { Path: PATH, PermissionsBoundary: ownPolicy('cap') });
  roleByHand(account, 'bare', { Path: PATH });
  roleByHand(account, 'legacy', { Path: '/team/' });
  roleByHand(account, 'not-legacy', { Path: '/trueup/shop-2/us-east-1/' });
  const client = new IAM({ region: 'us-east-1' });
  account.sandbox.attach('iam', client, policyFor(stack.load().desired));
  const may = (call, input) =>
    client[call](input).then(
      () => true,
      (error) => (error.Code === 'AccessDenied' ? false : Promise.reject(error)),
    );
  const creation = { AssumeRolePolicyDocument: documentOf(EC2_TRUST), Path: PATH };
  return {
    may,
    mayCreate: (RoleName, more) => may('createRole', { ...creation, RoleName, ...more }),
    mayGrant: (RoleName) => may('attachRolePolicy', { RoleName, PolicyArn: ADMINISTRATOR }),
  };
}

test("writes are confined to the stack's path in its region", async () => {
  const { may, mayCreate, mayGrant } = holderOf(alone);
  const paths = [PATH, '/', '/trueup/shop/eu-west-1/', '/trueup/shop-2/us-east-1/'];
  assert.equal(await Promise.all(paths.map((Path, n) => mayCreate(`new-${n}`, { Path }))), [true, false, false, false]);
  assert.equal(await Promise.all(['bare', 'legacy', 'not-legacy'].map(mayGrant)), [true, false, false]);
  assert.not(await may('tagRole', { RoleName: 'legacy', Tags: [{ Key: 'trueup:stack', Value: 'shop' }] }));
  assert.not(await may('addRoleToInstanceProfile', { InstanceProfileName: 'bare', RoleName: 'legacy' }));
});

test('adoption opens the one role that it names', async () => {
  const { mayGrant } = holderOf(alone.with(ROLE, { lifecycle: { adopt: 'legacy' } }));
  assert.equal(await Promise.all(['legacy', 'not-legacy'].map(mayGrant)), [true, false]);
});

test('with a boundary, nothing is granted outside it, and it cannot be swapped or lifted', async () => {
  const { may, mayCreate, mayGrant } = holderOf(bounded);
  const boundaries = [ownPolicy('cap'), ADMINISTRATOR, undefined];
  const creations = boundaries.map((PermissionsBoundary, n) => mayCreate(`new-${n}`, { PermissionsBoundary }));
  assert.equal(await Promise.all(creations), [true, false, false]);
  assert.equal(await Promise.all(['capped', 'bare'].map(mayGrant)), [true, false]);
  const PolicyDocument = documentOf({ Effect: 'Allow', Action: '*', Resource: '*' });
  assert.not(await may('putRolePolicy', { RoleName: 'bare', PolicyName: 'all', PolicyDocument }));
  assert.not(await may('putRolePermissionsBoundary', { RoleName: 'capped', PermissionsBoundary: ADMINISTRATOR }));
  assert.not(await may('deleteRolePermissionsBoundary', { RoleName: 'capped' }));
});

test("only the stack's own roles may be passed, and only to EC2", () => {
  const policy = policyFor(withInstance.load().desired);
  const mayPass = ([path, service]) =>
    allows(policy, {
      action: 'iam:PassRole',
      resource: `arn:aws:iam::123456789012:role${path}app`,
      keys: { 'iam:PassedToService': `${service}.amazonaws.com` },
    });
  assert.equal(
    [
      [PATH, 'ec2'],
      ['/', 'ec2'],
      [PATH, 'lambda'],
    ].map(mayPass),
    [true, false, false],
  );
});

test('a bounded stack outside the region of IAM is made, planned read-only and destroyed within its policy', async () => {
  const stack = bounded.with('Stack', { region: 'eu-west-1', account: '123456789012' });
  const account = new Account(new Sandbox({ region: 'eu-west-1' }));
  await account.apply(stack);
  const reader = account.copy();
  reader.sandbox.options.policy = policyFor(stack.load().desired, { readOnly: true });
  assert.equal((await reader.plan(stack, { destroy: true })).warnings, []);
  await account.destroy(stack);
});

test.run();
