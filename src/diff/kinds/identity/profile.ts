/** A role's instance profile. It has no tags: its name and its path make it the role's. */
import { iamName, pathOf, profileArnOf } from '../../../model/kinds/identity/names.js';
import type { InstanceProfile } from '../../../model/kinds/identity/role.js';
import type { Resource } from '../../../model/snapshot.js';
import type { Draft, Relations } from '../../contract/draft.js';
import { roleNameIn, type Steps } from './calls.js';

const ownProfileOf = ({ id, facts: { profile } }: Resource<'Role'>) =>
  profile?.arn === profileArnOf(id) ? profile : undefined;

function empty({ arn, role: RoleName }: InstanceProfile, steps: Steps, relations?: Relations): Draft | undefined {
  if (!RoleName) return undefined;
  const summary = `take ${RoleName === roleNameIn(steps) ? 'the role' : RoleName} out of the instance profile`;
  const input = { InstanceProfileName: iamName(arn), RoleName };
  return steps.call(summary, 'iam:RemoveRoleFromInstanceProfile', input, relations);
}

/** The profile that has the role's name already, if any. */
function namesakeOf(steps: Steps): InstanceProfile | undefined {
  const { live, node } = steps;
  if (live) return live.facts.profile;
  // A name that trueup picks is nobody else's, and one that a predecessor frees takes its profile with it.
  const isChosen = node.declared?.spec.awsName && node.newName?.takenFrom.length === 0;
  return (isChosen && steps.check('instanceProfile', steps.awsName)) || undefined;
}

/** Brings the role into a profile of its name under `Path`. */
export function fillProfile(Path: string, steps: Steps): void {
  const found = namesakeOf(steps);
  const name = roleNameIn(steps);
  if (found && (pathOf(found.arn) !== Path || (found.role && found.role !== name && !steps.live?.owner))) {
    const cause = `The role needs an instance profile of its own name, and ${found.arn} is someone else's.`;
    steps.refuse('/spec', cause, 'Give the role another awsName, or delete that profile.');
  }
  if (found?.role === name) return;
  const readied = found
    ? empty(found, steps)
    : steps.call('create the instance profile', 'iam:CreateInstanceProfile', { InstanceProfileName: name, Path });
  const input = { InstanceProfileName: name, RoleName: name };
  steps.call('put the role into the instance profile', 'iam:AddRoleToInstanceProfile', input, { after: [readied] });
}

export function deleteProfile(live: Resource<'Role'>, steps: Steps, relations: Relations): void {
  const profile = ownProfileOf(live);
  if (!profile) return;
  const after = [empty(profile, steps, relations)];
  const input = { InstanceProfileName: iamName(profile.arn) };
  steps.call('delete the instance profile', 'iam:DeleteInstanceProfile', input, { ...relations, after });
}
