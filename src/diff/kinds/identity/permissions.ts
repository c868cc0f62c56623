/** What a role may do: its managed policies, its statements and its boundary. */
import { isDefined } from '../../../model/collections.js';
import { differs } from '../../../model/json.js';
import { INLINE_POLICY, isAwsPolicy, isSameName } from '../../../model/kinds/identity/names.js';
import { MOST_MANAGED_POLICIES, type RoleFields, shortPolicy } from '../../../model/kinds/identity/role.js';
import { policyDocument } from '../../../model/kinds/identity/statements.js';
import { partitionOf } from '../../../model/regions.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Scope } from '../../contract/scope.js';
import { diffSet } from '../../sets/diff-set.js';
import { roleNameIn, type Steps } from './calls.js';

/** The ARN of a policy that a manifest names. One that the role has already takes no read. */
export function resolvePolicy(given: string, at: string, scope: Scope<'Role'>): string {
  const isArn = given.startsWith('arn:');
  const inUse = scope.node.candidates.flatMap(({ fields }) => [...fields.managedPolicies, fields.permissionsBoundary]);
  const known = inUse
    .filter(isDefined)
    .find((arn) => (isArn ? arn === given : isAwsPolicy(arn) && isSameName(arn, given)));
  const found = known ?? scope.check('managedPolicy', given);
  if (found === null && isArn) scope.refuse(at, `There is no policy ${given}.`, 'Check its account, path and name.');
  else if (found === null)
    scope.refuse(at, `AWS has no policy "${given}".`, 'Check it. One of your own goes by its ARN.');
  return found ?? (isArn ? given : `arn:${partitionOf(scope.graph.inquiry.snapshot.region)}:iam::aws:policy/${given}`);
}

export function detachPolicy(PolicyArn: string, steps: Steps, relations?: Relations): Draft {
  const input = { RoleName: roleNameIn(steps), PolicyArn };
  return steps.call(`detach ${shortPolicy(PolicyArn)}`, 'iam:DetachRolePolicy', input, relations);
}

export function deleteInlinePolicy(PolicyName: string, steps: Steps, relations?: Relations): Draft {
  const summary = PolicyName === INLINE_POLICY ? 'remove its statements' : `delete the inline policy ${PolicyName}`;
  return steps.call(summary, 'iam:DeleteRolePolicy', { RoleName: roleNameIn(steps), PolicyName }, relations);
}

/**
 * Grants come before removals, so that a permission which moves between policies is never absent. A boundary comes before
 * all that it caps, and goes after.
 */
export function changePermissions(existing: RoleFields, wanted: RoleFields, steps: Steps): void {
  const RoleName = roleNameIn(steps);
  const { statements, permissionsBoundary: PermissionsBoundary } = wanted;
  const { added, removed } = diffSet(existing.managedPolicies, wanted.managedPolicies);
  const hasOtherBoundary = existing.permissionsBoundary !== PermissionsBoundary;
  const drafted = steps.fromNow();
  const soFar = (): Relations => ({ after: drafted() });
  const detachAll = (arns: string[], relations: Relations) => arns.map((arn) => detachPolicy(arn, steps, relations));

  if (hasOtherBoundary && PermissionsBoundary) {
    const input = { RoleName, PermissionsBoundary };
    steps.changing('permissionsBoundary', () =>
      steps.call('set the boundary', 'iam:PutRolePermissionsBoundary', input),
    );
  }
  const lackingRoom = Math.min(added.length, existing.managedPolicies.length + added.length - MOST_MANAGED_POLICIES);
  detachAll(removed.splice(0, lackingRoom), soFar());
  const once = soFar();
  steps.changing('managedPolicies', () => {
    for (const PolicyArn of added)
      steps.call(`attach ${shortPolicy(PolicyArn)}`, 'iam:AttachRolePolicy', { RoleName, PolicyArn }, once);
  });
  steps.changing('statements', () => {
    if (!differs(existing.statements, statements)) return;
    const input = { RoleName, PolicyName: INLINE_POLICY, PolicyDocument: policyDocument(statements) };
    if (statements.length > 0) steps.call('set its statements', 'iam:PutRolePolicy', input, soFar());
    else deleteInlinePolicy(INLINE_POLICY, steps, soFar());
  });
  steps.changing('managedPolicies', () => detachAll(removed, soFar()));
  if (hasOtherBoundary && !PermissionsBoundary) {
    steps.warn('It loses its permissions boundary, so nothing caps what its policies grant.');
    steps.changing('permissionsBoundary', () =>
      steps.call('remove the boundary', 'iam:DeleteRolePermissionsBoundary', { RoleName }, soFar()),
    );
  }
}
