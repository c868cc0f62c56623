/** A role's permissions: inline policies, managed ones and the boundary. */
import type { IAM } from '@aws-sdk/client-iam';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { lookup, store, without } from '../data.js';
import { refuse } from '../errors.js';
import { readPermissions, renderDocument, sizeOf } from './documents.js';
import { checkName, find, noSuchEntity, overQuota, PAGING, pageOf } from './entities.js';
import type { Role } from './state.js';

const MOST_MANAGED = 10;
const MOST_INLINE_CHARACTERS = 10_240;

/** Some of AWS's own policies that lie under a path. Any other name is taken to lie at the root. */
const PATHS = {
  AmazonEC2ContainerServiceforEC2Role: '/service-role/',
  AmazonEC2RoleforAWSCodeDeploy: '/service-role/',
  AmazonEC2RoleforSSM: '/service-role/',
  AmazonEBSCSIDriverPolicy: '/service-role/',
  SystemAdministrator: '/job-function/',
  ViewOnlyAccess: '/job-function/',
};

const nameIn = (arn: string) => arn.slice(arn.lastIndexOf('/') + 1);

/** The sandbox keeps no managed policies, so one of AWS's or of the account's exists unless a hook has removed it. */
function exists({ state }: Cloud, arn: string): boolean {
  const [, owner, path, name] =
    /^arn:aws:iam::(aws|\d{12}):policy(\/|\/.+\/)([\w+=,.@-]+)$/.exec(arn) ??
    refuse('InvalidInput', `ARN ${arn} is not valid.`);
  if (state.hooks.missingPolicies.includes(nameIn(arn))) return false;
  return owner === 'aws' ? path === (lookup(PATHS, name) ?? '/') : owner === state.account;
}

export function attachable(cloud: Cloud, arn: string): string {
  return exists(cloud, arn) ? arn : noSuchEntity(`Policy ${arn} does not exist or is not attachable.`);
}

const inlinePolicy = ({ inlinePolicies }: Role, name: string) =>
  lookup(inlinePolicies, name) ?? noSuchEntity(`The role policy with name ${name} cannot be found.`);

export const policyActions = {
  GetPolicy: action(['PolicyArn!'], (cloud, { PolicyArn }) => {
    if (!exists(cloud, PolicyArn)) noSuchEntity(`Policy ${PolicyArn} was not found.`);
    return { Policy: { Arn: PolicyArn, PolicyName: nameIn(PolicyArn), IsAttachable: true } };
  }),

  AttachRolePolicy: action(['RoleName!', 'PolicyArn!'], (cloud, { RoleName, PolicyArn }) => {
    const { managedPolicies } = find(cloud, 'roles', RoleName);
    if (managedPolicies.includes(attachable(cloud, PolicyArn))) return;
    if (managedPolicies.length >= MOST_MANAGED) overQuota('PoliciesPerRole', MOST_MANAGED);
    managedPolicies.push(PolicyArn);
  }),

  DetachRolePolicy: action(['RoleName!', 'PolicyArn!'], (cloud, { RoleName, PolicyArn }) => {
    const role = find(cloud, 'roles', RoleName);
    if (!role.managedPolicies.includes(PolicyArn)) noSuchEntity(`Policy ${PolicyArn} was not found.`);
    role.managedPolicies = without(role.managedPolicies, PolicyArn);
  }),

  ListAttachedRolePolicies: action(['RoleName!', ...PAGING], (cloud, input) => {
    const { items, more } = pageOf(cloud, find(cloud, 'roles', input.RoleName).managedPolicies, String, input);
    return { AttachedPolicies: items.map((PolicyArn) => ({ PolicyArn, PolicyName: nameIn(PolicyArn) })), ...more };
  }),

  PutRolePolicy: action(['RoleName!', 'PolicyName!', 'PolicyDocument!'], (cloud, input) => {
    const { inlinePolicies } = find(cloud, 'roles', input.RoleName);
    checkName(input.PolicyName, 128);
    const document = readPermissions(input.PolicyDocument);
    if (sizeOf(Object.values({ ...inlinePolicies, [input.PolicyName]: document }).join('')) > MOST_INLINE_CHARACTERS)
      overQuota('the policy size of a role, in bytes', MOST_INLINE_CHARACTERS);
    store(inlinePolicies, input.PolicyName, document);
  }),

  GetRolePolicy: action(['RoleName!', 'PolicyName!'], (cloud, { RoleName, PolicyName }) => {
    const role = find(cloud, 'roles', RoleName);
    return { RoleName: role.name, PolicyName, PolicyDocument: renderDocument(cloud, inlinePolicy(role, PolicyName)) };
  }),

  DeleteRolePolicy: action(['RoleName!', 'PolicyName!'], (cloud, { RoleName, PolicyName }) => {
    const role = find(cloud, 'roles', RoleName);
    inlinePolicy(role, PolicyName);
    delete role.inlinePolicies[PolicyName];
  }),

  ListRolePolicies: action(['RoleName!', ...PAGING], (cloud, input) => {
    const names = Object.keys(find(cloud, 'roles', input.RoleName).inlinePolicies);
    const { items, more } = pageOf(cloud, names, String, input);
    return { PolicyNames: items, ...more };
  }),

  PutRolePermissionsBoundary: action(['RoleName!', 'PermissionsBoundary!'], (cloud, input) => {
    find(cloud, 'roles', input.RoleName).boundary = attachable(cloud, input.PermissionsBoundary);
  }),

  DeleteRolePermissionsBoundary: action(['RoleName!'], (cloud, { RoleName }) => {
    const role = find(cloud, 'roles', RoleName);
    if (!role.boundary) noSuchEntity(`The role ${RoleName} has no permissions boundary.`);
    delete role.boundary;
  }),
} satisfies Actions<IAM>;
