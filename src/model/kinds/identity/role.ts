import { repeats } from '../../collections.js';
import { type Id, looksLikeId } from '../../id.js';
import { defineKind } from '../../kind.js';
import { isPlaceholder } from '../../placeholder.js';
import type { Reference } from '../../reference.js';
import { decoded, defaulted, InvalidValue, optional, type Schema } from '../../schema.js';
import { list, matching, oneOrMany, text } from '../../values.js';
import { IAM_NAME, iamName, isAwsPolicy, pathOf, stackPath } from './names.js';
import { normalStatements, policyDocument, type Statement, statement } from './statements.js';

export const EC2_PRINCIPAL = 'ec2.amazonaws.com';

export const HOLDS_THE_ROLE = 'holds the role';

/** AWS's default quota. It can be raised. */
export const MOST_MANAGED_POLICIES = 10;

const MOST_INLINE_CHARACTERS = 10_240;

export interface RoleFields {
  /** Sorted ARNs. */
  managedPolicies: string[];
  statements: Statement[];
  permissionsBoundary?: string | undefined;
  /** Those whom the trust policy lets assume the role, with no condition. */
  trusts: string[];
  /** How its instance profile stands: `HOLDS_THE_ROLE`, or what is amiss. */
  instanceProfile: string;
}

export interface InstanceProfile {
  arn: string;
  /** One that is deleted and made again has the same ARN, and another id. */
  id: string;
  /** The name of the role that it holds. */
  role?: string | undefined;
}

export interface RoleFacts {
  /** The statements of the trust policy, as IAM writes them. */
  trust: object[];
  /** Everyone whom those statements let in, on whatever condition. */
  principals: string[];
  /** The profile that has the role's name. It is the role's own only if it has the same path too. */
  profile?: InstanceProfile | undefined;
  /** The names of the inline policies that no manifest describes. */
  otherPolicies: string[];
  description?: string | undefined;
  /** Undefined at AWS's default. */
  sessionSeconds?: number | undefined;
  /** Its holders. They are read only for an import. */
  users?: { ids: Id[]; description: string }[] | undefined;
}

const policy = matching(
  `^(arn:[\\w-]+:iam::(aws|\\d{12}):policy/([!-~]+/)?)?${IAM_NAME}$`,
  "a policy's ARN, or the name of one of AWS's own such as ReadOnlyAccess",
);

/** The shortest way in which a manifest can name a policy. */
export const shortPolicy = (arn: string): string => (isAwsPolicy(arn) ? iamName(arn) : arn);

/** Only a name will do. To read any other role, a stack would need IAM although it has no `Role`. */
export const roleReference: Schema<Reference<'Role'>> = {
  ...decoded(text({ minLength: 1 }), (name, { at }) => {
    if (!looksLikeId(name)) return { refersTo: 'Role' as const, at, name };
    throw new InvalidValue(
      `"${name}" is not the name of a Role in this stack.`,
      'For a role that is kept elsewhere, give its instanceProfile.',
    );
  }),
  title: 'a reference to a Role of the stack',
};

const ADOPTABLE = /^(arn:[\w-]+:iam::\d{12}:role\/([\w+=,.@-]+\/)*)?[\w+=,.@-]{1,64}$/;

export const role = defineKind<RoleFields, RoleFacts>()({
  summary: "A machine's IAM role, with its instance profile.",
  ownedBy: { tags: 'iam', type: 'role' },
  optionalService: 'roles',
  // A path never changes, so a role that was adopted, or made under the stack's former name, is noted by its name.
  place: (_, { id, stack, region }) =>
    isPlaceholder(id) || pathOf(id) === stackPath(stack, region) ? undefined : iamName(id),
  awsName: {
    pattern: `^${IAM_NAME}$`,
    title: 'letters, digits and _+=,.@-',
    longest: 64,
    uniqueIn: 'account',
    ignoresCase: true,
  },
  fields: {
    managedPolicies: defaulted(oneOrMany(policy), [], "By ARN, or by name for AWS's own. Any others are detached."),
    statements: defaulted(list(statement), [], 'What else it may do, as one inline policy.'),
    permissionsBoundary: optional(
      policy,
      'A managed policy that caps what the others grant. If omitted, one that someone else has set stays.',
    ),
  },
  check({ statements, lifecycle: { adopt }, tags = {} }, refuse) {
    const { length } = policyDocument(normalStatements(statements)).replace(/\s/g, '');
    if (length > MOST_INLINE_CHARACTERS) {
      const cause = `As a policy these take ${length} characters, and IAM allows a role ${MOST_INLINE_CHARACTERS}.`;
      refuse('/spec/statements', cause, 'Use wildcards, or move some into a managed policy.');
    }
    if (adopt && !ADOPTABLE.test(adopt))
      refuse('/spec/lifecycle/adopt', 'This is neither the name nor the ARN of a role.', 'Give one of the two.');
    for (const [key] of repeats(Object.keys(tags), (one) => one.toLowerCase()))
      refuse(`/spec/tags/${key}`, `IAM ignores the case of a tag's key, so it has "${key}" twice.`, 'Remove one.');
  },
  warnings({ managedPolicies: { length } }) {
    const cause = `It has ${length} managed policies, and AWS allows ${MOST_MANAGED_POLICIES} unless the quota is raised.`;
    return length > MOST_MANAGED_POLICIES ? [{ at: '/spec/managedPolicies', cause }] : [];
  },
  status: ({ managedPolicies, statements, permissionsBoundary, instanceProfile }, { principals, otherPolicies }) => ({
    instanceProfile,
    trusts: principals,
    managedPolicies: managedPolicies.map(shortPolicy),
    statements: statements.length,
    otherInlinePolicies: otherPolicies,
    permissionsBoundary: permissionsBoundary && shortPolicy(permissionsBoundary),
  }),
});
