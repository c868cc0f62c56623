import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import {
  awsPolicy,
  documentOf,
  EC2_TRUST,
  iam,
  machine,
  ownPolicy,
  roleByHand,
} from '../../diff/kinds/identity/fixtures.js';
import { adopted, fleetOf, imported } from '../../support/importing.js';
import { network } from '../../support/stack.js';

const test = suite('import: roles');

const fleet = network
  .with('Instance/one', { ...machine, subnet: 'public-a', instanceProfile: 'web', tags: { part: 'one' } })
  .with('LaunchTemplate/app', { ...machine, instanceProfile: 'web' })
  .with('AutoScalingGroup/app', { launchTemplate: 'app', subnets: 'public-a', size: 1 });

async function fleetWithRole(options = {}) {
  const account = await fleetOf(fleet);
  roleByHand(account, 'web', options);
  return account;
}

const profilesIn = ({ manifests }) => manifests.documents.flatMap(({ spec }) => spec?.instanceProfile ?? []);

test('the role of imported machines is adopted as it is, and they refer to it', async () => {
  const policies = [awsPolicy('service-role/AmazonEC2RoleforSSM'), ownPolicy('shared')];
  const account = await fleetWithRole({ policies, PermissionsBoundary: ownPolicy('cap') });
  const PolicyDocument = documentOf({ Effect: 'Allow', Action: 's3:*', Resource: '*' });
  iam(account, 'PutRolePolicy', { RoleName: 'web', PolicyName: 'files', PolicyDocument });
  roleByHand(account, 'unused');
  const { manifests, left, text } = await adopted(account);
  assert.equal(manifests.spec('Role/web'), {
    managedPolicies: [ownPolicy('shared'), 'AmazonEC2RoleforSSM'],
    permissionsBoundary: ownPolicy('cap'),
    lifecycle: { adopt: 'web' },
  });
  assert.equal([text.match(/role: web/g).length, profilesIn({ manifests })], [2, []]);
  assert.match(left.join('\n'), 'Role/web | A manifest cannot describe the inline policy files');
  assert.not.match(text, 'unused');
});

test('a role that another service may assume stays as it is', async () => {
  const trust = [{ ...EC2_TRUST, Principal: { Service: ['ec2.amazonaws.com', 'lambda.amazonaws.com'] } }];
  const result = await adopted(await fleetWithRole({ trust }));
  assert.equal(profilesIn(result), ['web', 'web']);
  assert.match(result.left.join('\n'), 'Role | It also trusts lambda.amazonaws.com.');
});

test('so does one that is used by machines which are not imported', async () => {
  const account = await fleetWithRole({ Tags: [{ Key: 'part', Value: 'one' }] });
  const result = await imported(account, { tags: { part: 'one' } });
  assert.equal(profilesIn(result), ['web']);
  assert.match(result.left.join('\n'), /Role \| It is also used by Auto Scaling group shop-app/);
});

test('credentials that may not read IAM import the rest, and are told', async () => {
  const account = await fleetWithRole();
  account.sandbox.hooks.deny('iam:ListRoles');
  const result = await adopted(account);
  assert.equal(profilesIn(result), ['web', 'web']);
  assert.equal(result.warnings, ['No Role is imported: these credentials may not call iam:ListRoles.']);
});

test.run();
