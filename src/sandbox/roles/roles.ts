import type { IAM } from '@aws-sdk/client-iam';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { store } from '../data.js';
import { checkRange } from '../errors.js';
import { readTrust, renderDocument } from './documents.js';
import { conflict, find, newEntity, PAGING, pageOf, tagsOf, underPath, withoutKeys, withTags } from './entities.js';
import { attachable } from './policies.js';
import type { Role } from './state.js';

/** As a list shows it: with neither its tags nor its boundary. */
export const renderListed = (cloud: Cloud, role: Role) => ({
  RoleId: role.id,
  Arn: role.arn,
  RoleName: role.name,
  Path: role.path,
  CreateDate: new Date(role.createdAt),
  AssumeRolePolicyDocument: renderDocument(cloud, role.trust),
  Description: role.description,
  MaxSessionDuration: role.sessionSeconds,
});

const render = (cloud: Cloud, role: Role) => ({
  ...renderListed(cloud, role),
  Tags: tagsOf(role),
  PermissionsBoundary: role.boundary
    ? { PermissionsBoundaryType: 'Policy', PermissionsBoundaryArn: role.boundary }
    : undefined,
});

const checkSession = (seconds: number | undefined) => checkRange('maxSessionDuration', seconds, 3600, 43_200);

export const roleActions = {
  CreateRole: action(
    [
      'RoleName!',
      'AssumeRolePolicyDocument!',
      'Path',
      'Description',
      'MaxSessionDuration',
      'PermissionsBoundary',
      'Tags',
    ],
    (cloud, input) => {
      checkSession(input.MaxSessionDuration);
      const role: Role = {
        ...newEntity(cloud, 'roles', input.RoleName, input.Path, input.Tags),
        trust: readTrust(cloud, input.AssumeRolePolicyDocument),
        inlinePolicies: {},
        managedPolicies: [],
        boundary: input.PermissionsBoundary && attachable(cloud, input.PermissionsBoundary),
        description: input.Description,
        sessionSeconds: input.MaxSessionDuration ?? 3600,
      };
      store(cloud.state.roles, role.name.toLowerCase(), role);
      cloud.startLag(role.id);
      return { Role: render(cloud, role) };
    },
  ),

  GetRole: action(['RoleName!'], (cloud, { RoleName }) => ({ Role: render(cloud, find(cloud, 'roles', RoleName)) })),

  ListRoles: action(['PathPrefix', ...PAGING], (cloud, input) => {
    const { items, more } = pageOf(cloud, underPath(cloud, 'roles', input.PathPrefix), ({ id }) => id, input);
    return { Roles: items.map((role) => renderListed(cloud, role)), ...more };
  }),

  UpdateRole: action(['RoleName!', 'Description', 'MaxSessionDuration'], (cloud, input) => {
    const role = find(cloud, 'roles', input.RoleName);
    checkSession(input.MaxSessionDuration);
    role.description = input.Description ?? role.description;
    role.sessionSeconds = input.MaxSessionDuration ?? role.sessionSeconds;
  }),

  UpdateAssumeRolePolicy: action(['RoleName!', 'PolicyDocument!'], (cloud, { RoleName, PolicyDocument }) => {
    find(cloud, 'roles', RoleName).trust = readTrust(cloud, PolicyDocument);
  }),

  TagRole: action(['RoleName!', 'Tags!'], (cloud, { RoleName, Tags }) => {
    const role = find(cloud, 'roles', RoleName);
    role.tags = withTags(role.tags, Tags);
  }),

  UntagRole: action(['RoleName!', 'TagKeys!'], (cloud, { RoleName, TagKeys }) => {
    const role = find(cloud, 'roles', RoleName);
    role.tags = withoutKeys(role.tags, TagKeys);
  }),

  // Machines that run with the role do not keep it from going. They lose their access.
  DeleteRole: action(['RoleName!'], (cloud, { RoleName }) => {
    const { name, managedPolicies, inlinePolicies } = find(cloud, 'roles', RoleName);
    if (Object.values(cloud.state.instanceProfiles).some(({ role }) => role === name))
      conflict('must remove roles from instance profile first');
    if (managedPolicies.length > 0) conflict('must detach all policies first');
    if (Object.keys(inlinePolicies).length > 0) conflict('must delete policies first');
    delete cloud.state.roles[name.toLowerCase()];
  }),
} satisfies Actions<IAM>;
