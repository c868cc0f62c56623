/** How roles, their instance profiles and policies are named. A role's profile has the role's name and path. */
import { asId, type Id } from '../../id.js';

export const IAM_NAME = '[\\w+=,.@-]+';

/** The inline policy that holds a manifest's statements. */
export const INLINE_POLICY = 'trueup';

/** IAM is global, and lists by path alone. So each stack has a path of its own in each region. */
export const stackPath = (stack: string, region: string): string => `/trueup/${stack}/${region}/`;

/** The name at the end of an ARN. A name stays as it is. */
export const iamName = (arnOrName: string): string => arnOrName.slice(arnOrName.lastIndexOf('/') + 1);

export const pathOf = (arn: string): string => arn.slice(arn.indexOf('/'), arn.lastIndexOf('/') + 1);

/** Names in IAM are unique whatever their path and their case. */
export const isSameName = (one: string | undefined, other: string | undefined): boolean =>
  one !== undefined && other !== undefined && iamName(one).toLowerCase() === iamName(other).toLowerCase();

export const profileArnOf = (role: string): Id => asId(role.replace(':role/', ':instance-profile/'));

/** The ARN that a machine's role has if it is a `Role`. A profile that is given by name does not tell its path. */
export const roleHeldThrough = (profile: string | undefined): Id[] =>
  profile?.startsWith('arn:') ? [asId(profile.replace(':instance-profile/', ':role/'))] : [];

export const isAwsPolicy = (arn: string): boolean => arn.includes(':iam::aws:policy/');
