import { network, Stack } from '../../../support/stack.js';

export const ROLE = 'Role/app';
export const EC2_TRUST = { Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' };

export const ownPolicy = (name) => `arn:aws:iam::123456789012:policy/${name}`;
export const awsPolicy = (name) => `arn:aws:iam::aws:policy/${name}`;
export const documentOf = (...Statement) => JSON.stringify({ Version: '2012-10-17', Statement });

export const readAssets = { actions: ['s3:GetObject'], resources: ['arn:aws:s3:::assets/*'] };
const spec = { managedPolicies: ['AmazonSSMManagedInstanceCore'], statements: [readAssets] };

export const alone = Stack.named('shop').with(ROLE, spec);

export const machine = { image: 'ami-12c6146b', type: 't3.micro' };

export const withInstance = network
  .with(ROLE, spec)
  .with('Instance/app', { ...machine, subnet: 'public-a', role: 'app' });

export const withPool = network
  .with(ROLE, spec)
  .with('LaunchTemplate/app', { ...machine, role: 'app' })
  .with('AutoScalingGroup/app', { launchTemplate: 'app', subnets: 'public-a', size: 2, rollout: { warmup: 10 } });

export const iam = ({ sandbox }, action, input) => sandbox.call('iam', action, input);

export const rolesIn = ({ sandbox }) => Object.values(sandbox.state.roles);
export const profilesIn = ({ sandbox }) => Object.values(sandbox.state.instanceProfiles);
export const iamWritesOf = ({ calls }) => calls.filter((call) => call.startsWith('iam:')).map((call) => call.slice(4));

/** A role with its profile, as the console makes them. */
export function roleByHand(account, RoleName, { Path = '/', policies = [], trust = [EC2_TRUST], ...more } = {}) {
  const AssumeRolePolicyDocument = documentOf(...trust);
  const { Role } = iam(account, 'CreateRole', { RoleName, Path, AssumeRolePolicyDocument, ...more });
  iam(account, 'CreateInstanceProfile', { InstanceProfileName: RoleName, Path });
  iam(account, 'AddRoleToInstanceProfile', { InstanceProfileName: RoleName, RoleName });
  for (const PolicyArn of policies) iam(account, 'AttachRolePolicy', { RoleName, PolicyArn });
  return Role.Arn;
}

/** The machines that run with a profile which is gone, is empty or has been made again. */
export const machinesWithoutRole = ({ state }) =>
  Object.values(state.instances)
    .filter(({ profile, state }) => profile?.id && !/^(shutting-down|terminated)$/.test(state))
    .filter(({ profile }) => !Object.values(state.instanceProfiles).some(({ id, role }) => id === profile.id && role))
    .map(({ id }) => id);
