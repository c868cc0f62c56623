/** The condition keys and the dependent actions that several services have in common. */
import type { Cloud } from '../cloud.js';
import type { Pair, Tags } from '../data.js';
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

/** The sandbox takes a profile's role to have the profile's name. */
export function passingProfile({ state }: Cloud, profile: { Arn?: string; Name?: string } | undefined): Check[] {
  const name = profile?.Name ?? profile?.Arn?.split('/').at(-1);
  return name ? [passingRole(`arn:aws:iam::${state.account}:role/${name}`, 'ec2')] : [];
}

/** AWS asks this only on an account's first use of the service. The sandbox takes every use for the first. */
export const linkingRole = ({ state }: Cloud, service: string): Check => ({
  action: 'iam:CreateServiceLinkedRole',
  resource: `arn:aws:iam::${state.account}:role/aws-service-role/${service}.amazonaws.com/*`,
  keys: { 'iam:AWSServiceName': `${service}.amazonaws.com` },
});
