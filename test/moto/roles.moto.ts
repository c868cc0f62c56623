import * as assert from 'uvu/assert';
import { machine, ROLE, readAssets, withPool } from '../diff/kinds/identity/fixtures.js';
import { network } from '../support/stack.js';
import { converge, ec2, iam, motoSuite, run, statusOf } from './moto.js';

const test = motoSuite('roles');

const stack = withPool.with('Instance/app', { ...machine, subnet: 'public-a', role: 'app' });

test('a role is made for machines, changed in place, kept while they use it, and removed after them', async () => {
  await converge(stack);
  const { [ROLE]: role, 'Instance/app': instance } = await statusOf(stack);
  const { InstanceProfile } = await iam.getInstanceProfile({ InstanceProfileName: role.awsName });
  const { Reservations } = await ec2.describeInstances({ InstanceIds: [instance.id] });
  assert.equal(
    [InstanceProfile.Roles[0].Arn, Reservations[0].Instances[0].IamInstanceProfile.Arn],
    [role.id, InstanceProfile.Arn],
  );

  const conditions = { Bool: { 'aws:SecureTransport': false } };
  const denial = { effect: 'deny', actions: 's3:*', resources: 'arn:aws:s3:::100%/*', conditions };
  const edit = { managedPolicies: 'ViewOnlyAccess', statements: [readAssets, denial], tags: { team: 'a' } };
  await converge(stack.with(ROLE, { ...edit, permissionsBoundary: 'PowerUserAccess' }));
  const { AttachedPolicies } = await iam.listAttachedRolePolicies({ RoleName: role.awsName });
  assert.equal(
    AttachedPolicies.map(({ PolicyArn }) => PolicyArn),
    ['arn:aws:iam::aws:policy/job-function/ViewOnlyAccess'],
  );
  await converge(stack);

  const dangling = network.with('Instance/app', { ...machine, subnet: 'public-a', instanceProfile: role.awsName });
  assert.match((await run('plan', dangling, [], 1)).stderr, 'still used by Instance/app');

  const templateOnly = stack.without('AutoScalingGroup/app', 'Instance/app');
  await converge(templateOnly, '--allow', 'downtime,data-loss');
  await converge(templateOnly, '--replace', ROLE);
  await converge(network, '--allow', 'data-loss');
  assert.equal([(await iam.listRoles({})).Roles, (await iam.listInstanceProfiles({})).InstanceProfiles], [[], []]);
});

test.run();
