/** Makes a policy fit inline in a role, where that can be done without granting a write or a look at user data. */
import { sortedSet } from '../collections.js';

const MOST_CHARACTERS = 10_240;

interface Policy {
  Statement: { Sid?: string | undefined; Action: string[] }[];
}

export const fitsInRole = (policy: Policy): boolean => JSON.stringify(policy).length <= MOST_CHARACTERS;

function withWildcards(actions: string[]): string[] {
  // A launch configuration shows user data, and is all that Auto Scaling describes that does.
  const services = [
    'elasticloadbalancing',
    ...(actions.includes('autoscaling:DescribeLaunchConfigurations') ? ['autoscaling'] : []),
  ];
  const prefixes = services.map((service) => `${service}:Describe`);
  return sortedSet(
    actions.map((action) => prefixes.find((prefix) => action.startsWith(prefix))?.concat('*') ?? action),
  );
}

/** A policy that fits as it is, or in no form, stays as it is. */
export function shortened<P extends Policy>(policy: P): P {
  const Statement = policy.Statement.map(({ Sid, ...rest }) => ({ ...rest, Action: withWildcards(rest.Action) }));
  const short = { ...policy, Statement };
  return !fitsInRole(policy) && fitsInRole(short) ? short : policy;
}
