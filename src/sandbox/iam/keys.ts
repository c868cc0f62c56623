/** The condition keys and the dependent actions that several services have in common. */
import type { Cloud } from '../cloud.js';
import { lookup, type Pair, type Tags } from '../data.js';
import type { Check, ConditionKeys } from './policy.js';

const prefixed = (prefix: string, tags: Tags): ConditionKeys =>
  Object.fromEntries(Object.entries(tags).map(([key, value]) => [`${prefix}/${key}`, value]));

/** With no tags, for a resource that is gone or still lags, no condition on a tag can match. */
export const resourceTagKeys = (service: string, tags: Tags = {}): ConditionKeys => ({
  ...prefixed('aws:ResourceTag', tags),
  ...prefixed(`${service}:ResourceTag`, tags),
});

/** A request to remove a tag may name only its key. */
export const requestTagKeys = (pairs: readonly Pair[] = []): ConditionKeys => ({
  ...Object.fromEntries(pairs.map(({ Key, Value }) => [`aws:RequestTag/${Key}`, Value])),
  'aws:TagKeys': pairs.flatMap(({ Key }) => Key ?? []),
});

export const passingRole = (role: string, service: string): Check => ({
  action: 'iam:PassRole',
  resource: role,
  keys: { 'iam:PassedToService': `${service}.amazonaws.com` },
});

/** A profile that nobody made in the sandbox is taken to hold a role of the same name and path. */
export function passingProfile({ state }: Cloud, given: { Arn?: string; Name?: string } | undefined): Check[] {
  const named = given?.Name ?? given?.Arn?.split(':instance-profile/').at(-1);
  if (!named) return [];
  const profile = lookup(state.instanceProfiles, named.split('/').at(-1)?.toLowerCase());
  const role = profile
    ? lookup(state.roles, profile.role?.toLowerCase())?.arn
    : `arn:aws:iam::${state.account}:role/${named}`;
  return role ? [passingRole(role, 'ec2')] : [];
}

/** AWS asks this only on an account's first use of the service. The sandbox takes every use for the first. */
export const linkingRole = ({ state }: Cloud, service: string): Check => ({
  action: 'iam:CreateServiceLinkedRole',
  resource: `arn:aws:iam::${state.account}:role/aws-service-role/${service}.amazonaws.com/*`,
  keys: { 'iam:AWSServiceName': `${service}.amazonaws.com` },
});
