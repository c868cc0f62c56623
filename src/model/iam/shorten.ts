/** Makes a policy fit AWS's limits: inline in a role, where that grants no write and no look at user data, or else in parts. */
import { sortedSet } from '../collections.js';

const MOST_CHARACTERS = { inline: 10_240, managed: 6144 };

interface Policy {
  Statement: { Sid?: string | undefined; Action: string[] }[];
}

export const fitsInRole = (policy: Policy): boolean => JSON.stringify(policy).length <= MOST_CHARACTERS.inline;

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

/** The same statements, over policies that each fit as a managed one. */
export function inParts<P extends Policy>(policy: P): P[] {
  const parts: P[] = [];
  for (const statement of policy.Statement) {
    const joined = (part: P): P => ({ ...part, Statement: [...part.Statement, statement] });
    const index = parts.findIndex((part) => JSON.stringify(joined(part)).length <= MOST_CHARACTERS.managed);
    const roomy = parts[index];
    if (roomy) parts[index] = joined(roomy);
    else parts.push({ ...policy, Statement: [statement] });
  }
  return parts;
}
