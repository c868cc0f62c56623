import type { IAM } from '@aws-sdk/client-iam';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { lookup, store } from '../data.js';
import { SECONDS } from '../timings.js';
import { conflict, find, newEntity, noSuchEntity, overQuota, PAGING, pageOf, tagsOf, underPath } from './entities.js';
import { renderListed } from './roles.js';
import type { InstanceProfile } from './state.js';

function render(cloud: Cloud, profile: InstanceProfile) {
  const role = lookup(cloud.state.roles, profile.role?.toLowerCase());
  return {
    InstanceProfileId: profile.id,
    Arn: profile.arn,
    InstanceProfileName: profile.name,
    Path: profile.path,
    CreateDate: new Date(profile.createdAt),
    Roles: role ? [renderListed(cloud, role)] : [],
  };
}

const renderWithTags = (cloud: Cloud, profile: InstanceProfile) => ({
  InstanceProfile: { ...render(cloud, profile), Tags: tagsOf(profile) },
});

function renderPage(cloud: Cloud, profiles: InstanceProfile[], input: { Marker?: string; MaxItems?: number }) {
  const { items, more } = pageOf(cloud, profiles, ({ id }) => id, input);
  return { InstanceProfiles: items.map((profile) => render(cloud, profile)), ...more };
}

/** EC2 hears late of a client's change. */
function tellEc2({ state, now, servingClient }: Cloud, { name }: InstanceProfile): void {
  store(state.hooks.instanceProfiles, name, now + (servingClient ? SECONDS.profileReachesEc2 * 1000 : 0));
}

export const profileActions = {
  CreateInstanceProfile: action(['InstanceProfileName!', 'Path', 'Tags'], (cloud, input) => {
    const profile = newEntity(cloud, 'instanceProfiles', input.InstanceProfileName, input.Path, input.Tags);
    store(cloud.state.instanceProfiles, profile.name.toLowerCase(), profile);
    cloud.startLag(profile.id);
    tellEc2(cloud, profile);
    return renderWithTags(cloud, profile);
  }),

  GetInstanceProfile: action(['InstanceProfileName!'], (cloud, { InstanceProfileName }) =>
    renderWithTags(cloud, find(cloud, 'instanceProfiles', InstanceProfileName)),
  ),

  ListInstanceProfiles: action(['PathPrefix', ...PAGING], (cloud, input) =>
    renderPage(cloud, underPath(cloud, 'instanceProfiles', input.PathPrefix), input),
  ),

  ListInstanceProfilesForRole: action(['RoleName!', ...PAGING], (cloud, input) => {
    const { name } = find(cloud, 'roles', input.RoleName);
    const holders = underPath(cloud, 'instanceProfiles').filter(({ role }) => role === name);
    return renderPage(cloud, holders, input);
  }),

  AddRoleToInstanceProfile: action(['InstanceProfileName!', 'RoleName!'], (cloud, input) => {
    const profile = find(cloud, 'instanceProfiles', input.InstanceProfileName);
    const { name } = find(cloud, 'roles', input.RoleName);
    if (profile.role) overQuota('InstanceSessionsPerInstanceProfile', 1);
    profile.role = name;
    tellEc2(cloud, profile);
  }),

  RemoveRoleFromInstanceProfile: action(['InstanceProfileName!', 'RoleName!'], (cloud, input) => {
    const profile = find(cloud, 'instanceProfiles', input.InstanceProfileName);
    if (profile.role !== find(cloud, 'roles', input.RoleName).name)
      noSuchEntity(`The role with name ${input.RoleName} is not in the instance profile ${profile.name}.`);
    delete profile.role;
  }),

  DeleteInstanceProfile: action(['InstanceProfileName!'], (cloud, { InstanceProfileName }) => {
    const { name, role } = find(cloud, 'instanceProfiles', InstanceProfileName);
    if (role) conflict('must remove roles from instance profile first');
    delete cloud.state.instanceProfiles[name.toLowerCase()];
    store(cloud.state.hooks.instanceProfiles, name, null);
  }),
} satisfies Actions<IAM>;
