/** How machines take a role, and let go of it. */

import type { Declared } from '../../../model/desired.js';
import type { Id } from '../../../model/id.js';
import { isSameName } from '../../../model/kinds/identity/names.js';
import type { Machine, MachineSpec } from '../../../model/kinds/machines/machine.js';
import { alsoIgnoring } from '../../contract/declaring.js';
import type { Graph } from '../../contract/graph.js';
import type { Scope } from '../../contract/scope.js';
import { profileOf } from './calls.js';

/** A machine has at most one of the two. */
export type Identity = Pick<Machine, 'role' | 'instanceProfile'>;

export const ignoringIdentity = <K extends 'Instance' | 'LaunchTemplate'>(declared: Declared<K>): Declared<K> =>
  alsoIgnoring(alsoIgnoring(declared, 'role', ['instanceProfile']), 'instanceProfile', ['role']);

/** Either field of the manifest takes the place of both of a template's. */
export function resolveIdentity(spec: MachineSpec, base: Identity, scope: Scope): Identity {
  if (spec.role) return { role: scope.one(spec.role).id, instanceProfile: undefined };
  if (spec.instanceProfile) return { role: undefined, instanceProfile: spec.instanceProfile };
  return { role: base.role, instanceProfile: base.instanceProfile };
}

/** AWS tells only the profile, and by its ARN even where it was given by name. */
export function observeIdentity(found: Identity, wanted: Identity, graph: Graph): Identity {
  if (isSameName(found.instanceProfile, wanted.instanceProfile))
    return { role: undefined, instanceProfile: wanted.instanceProfile };
  const role = found.role ?? graph.candidatesOf('Role').find(({ id }) => isSameName(id, found.instanceProfile))?.id;
  return { role, instanceProfile: role ? undefined : found.instanceProfile };
}

/** A running instance is bound to one profile, and gains nothing from another that is made under the same name. */
export function hasLostProfile({ role }: Identity, profileId: string | undefined, scope: Scope): boolean {
  const profile = scope.withId('Role', role)?.live?.facts.profile;
  return role !== undefined && (!profile || (profileId ?? profile.id) !== profile.id);
}

export function profileInput({ role, instanceProfile }: Identity) {
  if (role) return { Arn: profileOf(role) };
  if (!instanceProfile) return undefined;
  return instanceProfile.startsWith('arn:') ? { Arn: instanceProfile } : { Name: instanceProfile };
}

export const usesRole = (machine: Identity | undefined, role: Id): boolean =>
  isSameName(machine?.role ?? machine?.instanceProfile, role);

/** The retiring roles that something lets go of by becoming this machine. */
export const rolesLeftBy = (machine: Identity | undefined, graph: Graph): Id[] =>
  graph.retiringIdsOf('Role').filter((role) => !usesRole(machine, role));
