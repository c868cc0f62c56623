/** The security groups of an interface or a load balancer. An empty list stands for the VPC's default group. */
import { sortedSet } from '../../../model/collections.js';
import type { Id } from '../../../model/id.js';
import { isPlaceholder } from '../../../model/placeholder.js';
import type { Draft, Relations } from '../../contract/draft.js';
import type { Scope } from '../../contract/scope.js';
import { diffSet } from '../../sets/diff-set.js';
import { settlingToLeaveGroups } from '../balancing/targets/in-use.js';

const MOST_GROUPS = 5;

/** The wanted groups, with the default one spelled out where its id is known. */
export function orDefaultGroup(groups: Id[], vpc: Id | undefined, scope: Scope): Id[] {
  if (groups.length > MOST_GROUPS)
    scope.warn(`${groups.length} security groups are more than AWS's default quota of ${MOST_GROUPS} an interface.`);
  if (groups.length > 0 || !vpc || isPlaceholder(vpc)) return groups;
  const found = scope.graph.inquiry.find('name', { kind: 'SecurityGroup' as const, name: 'default' });
  return found.filter(({ fields }) => fields.vpc === vpc).map(({ id }) => id);
}

/** Joins the new groups, and leaves the old ones only once whatever relies on them has moved. */
export function swapGroups(
  existing: Id[],
  wanted: Id[],
  scope: Scope,
  setGroups: (summary: string, groups: Id[], relations: Relations) => Draft,
): void {
  const { added, removed } = diffSet(existing, wanted);
  const both = sortedSet([...existing, ...wanted]);
  const touches = [...added, ...removed];
  const leaving = { releases: removed, touches, settles: settlingToLeaveGroups(removed, scope) };
  if (both.length > MOST_GROUPS && added.length > 0) {
    setGroups('swap security groups', wanted, { stage: 'switch', ...leaving });
    return;
  }
  const joined = added.length > 0 ? setGroups('join security groups', both, { stage: 'open', touches }) : undefined;
  if (removed.length > 0) {
    setGroups('leave security groups', wanted, { stage: 'close', ...leaving, after: [joined] });
  }
}
