import { sortedSet } from '../../../model/collections.js';
import { iamName, isSameName, profileArnOf } from '../../../model/kinds/identity/names.js';
import { EC2_PRINCIPAL, HOLDS_THE_ROLE, shortPolicy } from '../../../model/kinds/identity/role.js';
import { profileUsedBy, type Resource } from '../../../model/snapshot.js';
import type { SpecWriter, Writing } from '../writer.js';
import { UNUSED } from '../writer.js';

/** A stack changes and deletes its roles at will, so it takes only one that serves its machines and nothing else. */
export function reasonToLeaveRole({ id, fields, facts }: Resource<'Role'>, imported: Resource[]): string | undefined {
  if (!imported.some((one) => isSameName(profileUsedBy(one), id))) return UNUSED;
  if (fields.instanceProfile !== HOLDS_THE_ROLE || facts.profile?.arn !== profileArnOf(id))
    return 'It is not in an instance profile of its own name and path.';
  const principals = facts.principals.filter((principal) => principal !== EC2_PRINCIPAL);
  if (principals.length > 0) return `It also trusts ${principals.join(', ')}.`;
  const strangers = facts.users?.filter(({ ids }) => !imported.some((one) => ids.includes(one.id))) ?? [];
  const named = sortedSet(strangers.map(({ description }) => description));
  return named.length > 0 ? `It is also used by ${named.join(', ')}.` : undefined;
}

/** A machine's `role` where that is imported, and else its `instanceProfile`. */
export function identityOf(profile: string | undefined, { imported, refer }: Writing) {
  const role = imported('Role').find(({ id }) => isSameName(id, profile));
  return role ? { role: refer(role.id) } : { instanceProfile: profile && iamName(profile) };
}

export const role: SpecWriter<'Role'> = ({ fields, facts }, { leave, mention }) => {
  for (const name of facts.otherPolicies) mention(`A manifest cannot describe the inline policy ${name}; it stays.`);
  if (fields.statements.some((one) => one.exceptsActions || one.exceptsResources))
    leave('statements', 'A manifest has no NotAction or NotResource.');
  return {
    managedPolicies: fields.managedPolicies.map(shortPolicy),
    statements: fields.statements,
    permissionsBoundary: fields.permissionsBoundary && shortPolicy(fields.permissionsBoundary),
  };
};
