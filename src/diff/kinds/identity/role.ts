import { sortedSet, without } from '../../../model/collections.js';
import { INLINE_POLICY, pathOf, stackPath } from '../../../model/kinds/identity/names.js';
import { EC2_PRINCIPAL, HOLDS_THE_ROLE, type RoleFields, shortPolicy } from '../../../model/kinds/identity/role.js';
import {
  describeStatement,
  meaningOf,
  normalStatements,
  toDocument,
} from '../../../model/kinds/identity/statements.js';
import { isRecorded } from '../../../model/ownership.js';
import type { Resource } from '../../../model/snapshot.js';
import { toAwsTags } from '../../../model/tags.js';
import { relate } from '../../contract/draft.js';
import type { KindDiff } from '../../contract/kind.js';
import { ownTags } from '../../contract/ownership.js';
import type { Scope } from '../../contract/scope.js';
import { settingPart } from '../../contract/settings.js';
import { profileOf, roleNameIn, type Steps } from './calls.js';
import { changePermissions, deleteInlinePolicy, detachPolicy, resolvePolicy } from './permissions.js';
import { deleteProfile, fillProfile } from './profile.js';
import { usesRole } from './users.js';

type Role = Resource<'Role'>;

const BOUNDARY_PART = settingPart('permissionsBoundary');

const TRUST_IN_EC2 = { Effect: 'Allow', Principal: { Service: EC2_PRINCIPAL }, Action: 'sts:AssumeRole' };

const ownPath = ({ graph }: Scope) => stackPath(graph.desired.stack.name, graph.inquiry.snapshot.region);

/** Whoever else the role trusts stays trusted. */
const trustDocument = (role: Role | undefined) =>
  toDocument([...(role?.facts.trust ?? []), ...(role?.fields.trusts.length ? [] : [TRUST_IN_EC2])]);

/** Someone else's boundary is a safeguard, which neither an omission nor a replacement may lift. */
const othersBoundaryOf = ({ tags, fields }: Role) =>
  isRecorded(tags, BOUNDARY_PART) ? undefined : fields.permissionsBoundary;

const describeOtherPolicies = ({ facts }: Role) => facts.otherPolicies.map((name) => `the inline policy ${name}`);

/** What a successor may do, or let others do, beyond what its manifest says. */
function describeCarried(predecessor: Role, wanted: RoleFields): string[] {
  const boundary = !wanted.permissionsBoundary && othersBoundaryOf(predecessor);
  const principals = without(predecessor.facts.principals, [EC2_PRINCIPAL]);
  return [...principals.map((one) => `the trust in ${one}`), ...(boundary ? [`the boundary ${boundary}`] : [])];
}

/** `iam-policy` reads only the manifests, and these no longer say where such a role is. */
function warnOfOtherPath(live: Role, steps: Steps): void {
  const { renamedFrom } = steps.graph.desired.stack;
  const formerPath = renamedFrom && stackPath(renamedFrom, steps.graph.inquiry.snapshot.region);
  const isCovered = steps.node.declared?.spec.lifecycle.adopt || [ownPath(steps), formerPath].includes(pathOf(live.id));
  if (!isCovered)
    steps.warn(`It is outside the stack's path. For iam-policy to cover it, give it lifecycle.adopt: ${live.id}`);
}

/** A machine can name the role's profile as text, which no reference keeps from dangling. */
function refuseIfNamed({ id }: Role, steps: Steps): void {
  const { graph } = steps;
  const machines = [...graph.declaredOf('Instance'), ...graph.declaredOf('LaunchTemplate')];
  const users = machines.filter(({ wanted }) => usesRole(wanted, id)).map(({ address }) => address);
  const isSucceeded = steps.node.newName?.takenFrom.includes(id) ?? false;
  if (users.length === 0 || isSucceeded) return;
  const fix = 'Remove that use first, or leave the role in AWS with lifecycle.onRemove: retain.';
  steps.refuse('', `${id} has to go, but is still used by ${users.join(', ')}.`, fix);
}

export const role: KindDiff<'Role'> = {
  sharing: 'shared',
  concerns: ({ graph }) => graph.unreadOf('Instance', 'LaunchTemplate').filter(({ spec }) => spec.instanceProfile),
  ownership: ownTags({
    set: (tags, steps) => steps.call('set tags', 'iam:TagRole', { RoleName: roleNameIn(steps), Tags: toAwsTags(tags) }),
    remove: (TagKeys, steps) => steps.call('remove tags', 'iam:UntagRole', { RoleName: roleNameIn(steps), TagKeys }),
  }),

  resolve: ({ managedPolicies, statements, permissionsBoundary }, scope) => ({
    managedPolicies: sortedSet(
      managedPolicies.map((one, index) => resolvePolicy(one, `/spec/managedPolicies/${index}`, scope)),
    ),
    statements: normalStatements(statements),
    permissionsBoundary: permissionsBoundary && resolvePolicy(permissionsBoundary, '/spec/permissionsBoundary', scope),
    trusts: [EC2_PRINCIPAL],
    instanceProfile: HOLDS_THE_ROLE,
  }),

  observe(live, wanted) {
    const { statements, permissionsBoundary } = live.fields;
    const asWritten = new Map(wanted.statements.map((one) => [meaningOf(one), one]));
    return {
      ...live.fields,
      statements: statements.map((one) => asWritten.get(meaningOf(one)) ?? one),
      permissionsBoundary: !wanted.permissionsBoundary && othersBoundaryOf(live) ? undefined : permissionsBoundary,
    };
  },

  // IAM is global, so the owner needs the region.
  notes: (_, { graph }) => ({ region: graph.inquiry.snapshot.region }),

  parts: ({ permissionsBoundary }) => (permissionsBoundary ? [BOUNDARY_PART] : []),

  create(wanted, steps) {
    const { predecessor } = steps.node;
    const input = {
      RoleName: steps.awsName,
      Path: ownPath(steps),
      AssumeRolePolicyDocument: trustDocument(predecessor),
      PermissionsBoundary: wanted.permissionsBoundary ?? (predecessor && othersBoundaryOf(predecessor)),
      Description: predecessor?.facts.description,
      MaxSessionDuration: predecessor?.facts.sessionSeconds,
      Tags: toAwsTags(steps.tags),
    };
    steps.create('iam:CreateRole', input, { carries: predecessor && describeCarried(predecessor, wanted) });
    if (predecessor) steps.warn(`Policies elsewhere that name ${predecessor.id} will not apply to its successor.`);
    return { managedPolicies: [], statements: [] };
  },

  update(existing, wanted, steps) {
    const { id, live } = steps;
    const drafted = steps.fromNow();
    changePermissions(existing, wanted, steps);
    if (existing.trusts.length === 0) {
      const input = { RoleName: roleNameIn(steps), PolicyDocument: trustDocument(live) };
      steps.changing('trusts', () => steps.call('let EC2 assume it', 'iam:UpdateAssumeRolePolicy', input));
    }
    steps.changing('instanceProfile', () => fillProfile(live ? pathOf(live.id) : ownPath(steps), steps));
    // A machine needs its permissions at boot.
    for (const draft of drafted()) relate(draft, { readies: [id, profileOf(id)] });
    if (live) warnOfOtherPath(live, steps);
  },

  // The role goes last, since its tags are how a later run finds the rest.
  delete(live, steps) {
    const { id, fields, facts } = live;
    const unused = { deletes: [id] };
    refuseIfNamed(live, steps);
    deleteProfile(live, steps, unused);
    for (const arn of fields.managedPolicies) detachPolicy(arn, steps, unused);
    for (const name of [...(fields.statements.length > 0 ? [INLINE_POLICY] : []), ...facts.otherPolicies])
      deleteInlinePolicy(name, steps, unused);
    steps.delete('iam:DeleteRole', { RoleName: roleNameIn(steps) }, { drops: describeOtherPolicies(live) });
  },

  show: ({ managedPolicies, statements, permissionsBoundary }) => ({
    managedPolicies: managedPolicies.map(shortPolicy),
    statements: statements.map(describeStatement),
    permissionsBoundary: permissionsBoundary && shortPolicy(permissionsBoundary),
  }),
};
