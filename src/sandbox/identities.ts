import type { Cloud } from './cloud.js';
import { isAmong, lookup, type Table } from './data.js';
import { badCombination, badValue, refuse } from './errors.js';

/** What nobody made or removed, by a call or a hook, exists. */
function isUsable(cloud: Cloud, usableAt: Table<number | null>, key: string): boolean {
  const time = lookup(usableAt, key);
  return time === undefined || (time !== null && time <= cloud.now);
}

/** `unissued` is the code for a certificate that ACM has and has not issued. */
export function checkCertificate(cloud: Cloud, arn: string, unissued = 'CertificateNotFound'): void {
  const wellFormed = [cloud.arn('acm', 'certificate/'), `arn:aws:iam::${cloud.state.account}:server-certificate/`].some(
    (prefix) => arn.startsWith(prefix) && arn.length > prefix.length,
  );
  if (!wellFormed || !isUsable(cloud, cloud.state.hooks.certificates, arn) || !cloud.sees(arn)) {
    refuse('CertificateNotFound', `Certificate '${arn}' not found`);
  }
  const { status = 'ISSUED' } = lookup(cloud.state.certificates, arn) ?? {};
  if (status !== 'ISSUED') refuse(unissued, `The certificate '${arn}' is not issued`);
}

const FREE_TIER_TYPES = ['t3.micro', 't3.small', 't4g.micro', 't4g.small', 'c7i-flex.large', 'm7i-flex.large'];

export function checkAccountMayLaunch(cloud: Cloud, type: string | undefined): void {
  const { verifiedAt, accountPlan } = cloud.state.hooks;
  if (cloud.now < verifiedAt)
    refuse('PendingVerification', 'Your request for accessing resources in this region is being validated.');
  if (accountPlan === 'free' && !isAmong(FREE_TIER_TYPES, type))
    badCombination('The specified instance type is not eligible for Free Tier.');
}

export function bucketExists(cloud: Cloud, name: string | undefined): boolean {
  if (name === undefined) return false;
  return /^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/.test(name) && !cloud.state.hooks.missingBuckets.includes(name);
}

/** The instance profile, which must exist, hold a role and have reached EC2. Only one that IAM made has an id. */
export function usableProfile(
  cloud: Cloud,
  { Arn, Name }: { Arn?: string; Name?: string },
): { arn: string; id?: string } {
  if (Arn && Name) badCombination('Specify the name or the ARN of the profile, not both.');
  const prefix = `arn:aws:iam::${cloud.state.account}:instance-profile/`;
  const given = Arn ?? prefix + (Name ?? '');
  const givenName = given.slice(given.lastIndexOf('/') + 1);
  const made = lookup(cloud.state.instanceProfiles, givenName.toLowerCase());
  const { arn, name } = made ?? { arn: given, name: givenName };
  const isKnown = arn.startsWith(prefix) && name && (Arn ?? arn) === arn;
  if (!isKnown || !isUsable(cloud, cloud.state.hooks.instanceProfiles, name)) {
    const [field, label] = Arn ? ['arn', 'ARN'] : ['name', 'name'];
    badValue(
      `Value (${Arn ?? Name}) for parameter iamInstanceProfile.${field} is invalid. Invalid IAM Instance Profile ${label}`,
    );
  }
  if (made && !made.role) badValue(`IAM Instance Profile "${arn}" has no associated IAM Roles`);
  return { arn, id: made?.id };
}
