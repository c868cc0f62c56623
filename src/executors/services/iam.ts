import type { Aws } from '../../aws/aws.js';
import { getInstanceProfile, getRole } from '../../aws/listings.js';
import { having } from '../../aws/replies.js';
import type { ActionOf } from '../../model/actions.js';
import type { Id } from '../../model/id.js';
import { iamName, profileArnOf } from '../../model/kinds/identity/names.js';
import { fromAwsTags } from '../../model/tags.js';
import { doneOn, type Policies, SAFE } from '../policy.js';
import { ownerDiffers } from './owner-tags.js';

/** IAM is eventually consistent: for a while it may miss a new role, or count a policy that has been detached. */
const passing = (...errors: (string | RegExp)[]) => ({ errors: ['ConcurrentModification', ...errors], seconds: 60 });

/** The same code is final for a policy that does not exist. */
const NEW_ENTITY = /NoSuchEntity(?!.*\bPolicy arn:)/;

const change = { ...SAFE, notYet: passing(NEW_ENTITY) };
const removal = { ...doneOn('NoSuchEntity'), notYet: passing('DeleteConflict') };
const deletion = { ...removal, isDeletion: true as const };

const outputsOf = (role: Id) => ({ id: role, name: iamName(role), profile: profileArnOf(role) });

async function findProfile(aws: Aws, name: string, isSought: (found: { Path?: string; role?: string }) => boolean) {
  const found = await getInstanceProfile(aws, name);
  return found && isSought({ Path: found.Path, role: found.Roles?.[0]?.RoleName }) ? { id: found.Arn } : undefined;
}

export const IAM: Policies<ActionOf<'iam'>> = {
  'iam:CreateRole': {
    resend: 'refused',
    outputs: ({ Role }) => outputsOf(having(Role, 'Arn').Arn),
    notYet: passing(),
    refusals: ['EntityAlreadyExists'],
    async find(aws, { RoleName, Path, Tags }) {
      const found = await getRole(aws, RoleName);
      const isOurs = found?.Path === Path && !ownerDiffers(fromAwsTags(found?.Tags), Tags);
      return found && isOurs ? outputsOf(found.Arn) : undefined;
    },
  },
  'iam:TagRole': change,
  'iam:UntagRole': change,
  'iam:UpdateAssumeRolePolicy': change,
  'iam:PutRolePermissionsBoundary': change,
  'iam:DeleteRolePermissionsBoundary': deletion,
  'iam:AttachRolePolicy': { ...SAFE, notYet: passing(NEW_ENTITY, 'LimitExceeded') },
  'iam:DetachRolePolicy': removal,
  'iam:PutRolePolicy': change,
  'iam:DeleteRolePolicy': deletion,
  'iam:DeleteRole': deletion,

  // A profile with the role's name and path is the role's, also where it has outlived a role that was deleted by hand.
  'iam:CreateInstanceProfile': {
    resend: 'conflicts',
    outputs: ({ InstanceProfile }) => ({ id: InstanceProfile?.Arn }),
    notYet: passing(),
    exists: ['EntityAlreadyExists'],
    find: (aws, input) => findProfile(aws, input.InstanceProfileName, ({ Path }) => Path === input.Path),
  },
  'iam:AddRoleToInstanceProfile': {
    resend: 'conflicts',
    notYet: passing(NEW_ENTITY),
    exists: ['LimitExceeded'],
    find: (aws, input) => findProfile(aws, input.InstanceProfileName, ({ role }) => role === input.RoleName),
  },
  'iam:RemoveRoleFromInstanceProfile': removal,
  'iam:DeleteInstanceProfile': deletion,
};
