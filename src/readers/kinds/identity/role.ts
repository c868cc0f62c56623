import type { Role } from '@aws-sdk/client-iam';
import type { Aws } from '../../../aws/aws.js';
import { ignoring } from '../../../aws/errors.js';
import { getInstanceProfile, getRole } from '../../../aws/listings.js';
import { having, type Reply } from '../../../aws/replies.js';
import { isDefined, sortedSet } from '../../../model/collections.js';
import { INLINE_POLICY, iamName, stackPath } from '../../../model/kinds/identity/names.js';
import { EC2_PRINCIPAL, HOLDS_THE_ROLE, type InstanceProfile } from '../../../model/kinds/identity/role.js';
import { notesOf, STACK_TAG } from '../../../model/ownership.js';
import { fromAwsTags, type Tags } from '../../../model/tags.js';
import type { Found, Reader, Reading } from '../../reader.js';
import { notedPlaces } from '../../services.js';
import { readStatements, readTrust } from './documents.js';

const USUAL_SESSION_SECONDS = 3600;

/** Where AWS keeps its own policies. */
const POLICY_PATHS = ['', 'service-role/', 'job-function/'];

/** For `catch`: a new role can be in one reply and missing from the next. */
export const ignoreMissing = ignoring('NoSuchEntity');

/** A stack of the same name in another region is another stack. */
function withRegionInOwner(tags: Tags, here: string): Tags {
  const { region = here } = notesOf(tags);
  return region === here ? tags : { ...tags, [STACK_TAG]: `${tags[STACK_TAG]}@${region}` };
}

function toRole(listed: Reply<Role>, { region }: Aws): Found<'Role'> {
  const found = having(listed, 'Arn', 'RoleName', 'AssumeRolePolicyDocument');
  const { trust, principals, trustsEc2 } = readTrust(found.AssumeRolePolicyDocument);
  return {
    id: found.Arn,
    awsName: found.RoleName,
    tags: withRegionInOwner(fromAwsTags(found.Tags), region),
    fields: {
      managedPolicies: [],
      statements: [],
      permissionsBoundary: found.PermissionsBoundary?.PermissionsBoundaryArn,
      trusts: trustsEc2 ? [EC2_PRINCIPAL] : [],
      instanceProfile: HOLDS_THE_ROLE,
    },
    facts: {
      trust,
      principals,
      otherPolicies: [],
      description: found.Description || undefined,
      sessionSeconds: found.MaxSessionDuration === USUAL_SESSION_SECONDS ? undefined : found.MaxSessionDuration,
    },
    holds: [],
    createdAt: found.CreateDate?.toISOString(),
  };
}

/** A list shows neither tags nor boundaries. */
const listRoles = (aws: Aws, PathPrefix?: string) =>
  aws.list('iam:ListRoles', { PathPrefix, MaxItems: 1000 }, (page) => page.Roles, ['RoleName']);

/** Those under the stack's path, and those that its note names. */
async function namesInStack(reading: Reading): Promise<string[]> {
  const { aws, stacks } = reading;
  const listed = await Promise.all(stacks.map((stack) => listRoles(aws, stackPath(stack, aws.region))));
  return [...listed.flat().map(({ RoleName }) => RoleName), ...(await notedPlaces('roles', reading))];
}

export async function readInstanceProfile(name: string, { aws }: Reading): Promise<InstanceProfile | null> {
  const found = await getInstanceProfile(aws, name);
  return found ? { arn: found.Arn, id: found.InstanceProfileId, role: found.Roles?.[0]?.RoleName } : null;
}

function describeProfile(profile: InstanceProfile | null, role: string): string {
  if (!profile) return 'is missing';
  if (!profile.role) return 'lacks the role';
  return profile.role === role ? HOLDS_THE_ROLE : `holds ${profile.role}`;
}

async function readInlinePolicies(aws: Aws, RoleName: string) {
  const names = await aws.list('iam:ListRolePolicies', { RoleName }, (page) => page.PolicyNames).catch(ignoreMissing);
  const own = names?.includes(INLINE_POLICY)
    ? await aws.call('iam:GetRolePolicy', { RoleName, PolicyName: INLINE_POLICY }).catch(ignoreMissing)
    : undefined;
  return {
    statements: own ? readStatements(having(own, 'PolicyDocument').PolicyDocument) : [],
    otherPolicies: sortedSet(names ?? []).filter((name) => name !== INLINE_POLICY),
  };
}

async function withParts(role: Found<'Role'>, reading: Reading): Promise<Found<'Role'>> {
  const { aws } = reading;
  const RoleName = iamName(role.id);
  const [attached = [], { statements, otherPolicies }, profile] = await Promise.all([
    aws
      .list('iam:ListAttachedRolePolicies', { RoleName }, (page) => page.AttachedPolicies, ['PolicyArn'])
      .catch(ignoreMissing),
    readInlinePolicies(aws, RoleName),
    readInstanceProfile(RoleName, reading),
  ]);
  const managedPolicies = sortedSet(attached.map(({ PolicyArn }) => PolicyArn));
  return {
    ...role,
    fields: { ...role.fields, managedPolicies, statements, instanceProfile: describeProfile(profile, RoleName) },
    facts: { ...role.facts, otherPolicies, profile: profile ?? undefined },
  };
}

async function rolesNamed(names: string[], { aws }: Reading): Promise<Found<'Role'>[]> {
  const found = await Promise.all(sortedSet(names).map((name) => getRole(aws, name)));
  return found.filter(isDefined).map((one) => toRole(one, aws));
}

export const role: Reader<'Role'> = {
  filters: { id: 'arn', name: 'name' },

  // IAM has no filters, and reads one role at a time by its name.
  async list(reading, [filter]) {
    const { aws } = reading;
    if (!filter) return (await listRoles(aws)).map((one) => toRole(one, aws));
    const names = filter.Name === 'tag-key' ? await namesInStack(reading) : filter.Values.map(iamName);
    return rolesNamed(names, reading);
  },

  among: async (reading, isSought) => rolesNamed((await namesInStack(reading)).filter(isSought), reading),

  complete: (reading, roles) => Promise.all(roles.map((one) => withParts(one, reading))),
};

/** The ARN of a managed policy that exists. A name is that of one of AWS's own. */
export async function readManagedPolicy(given: string, { aws }: Reading): Promise<string | null> {
  const { partition } = await aws.identity();
  const arns = given.startsWith('arn:')
    ? [given]
    : POLICY_PATHS.map((path) => `arn:${partition}:iam::aws:policy/${path}${given}`);
  for (const PolicyArn of arns) {
    const reply = await aws.call('iam:GetPolicy', { PolicyArn }).catch(ignoreMissing);
    if (reply) return having(reply.Policy, 'Arn').Arn;
  }
  return null;
}
