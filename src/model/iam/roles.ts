/** What the policy of a stack with roles is confined to. */
import { sortedSet } from '../collections.js';
import { type Desired, specsOf, stackNames } from '../desired.js';
import { profileArnOf, stackPath } from '../kinds/identity/names.js';

/** A name does not tell its path. It holds no slash, so neither pattern fits any other name. */
const underAnyPath = (prefix: string, given: string) =>
  given.startsWith('arn:') ? [given] : [`${prefix}/${given}`, `${prefix}/*/${given}`];

/** Patterns of ARNs. `boundaries` is undefined unless every role has one, since a role without one could grant anything. */
export function roleLimits(desired: Desired) {
  const { stack } = desired;
  const specs = specsOf(desired, 'Role');
  const prefix = `arn:*:iam::${stack.account ?? '*'}:role`;
  const roles = [
    ...stackNames(stack).map((name) => `${prefix}${stackPath(name, stack.region ?? '*')}*`),
    ...specs.flatMap(({ lifecycle: { adopt } }) => (adopt ? underAnyPath(prefix, adopt) : [])),
  ];
  const given = specs.flatMap(({ permissionsBoundary }) => permissionsBoundary ?? []);
  const boundaries = sortedSet(given.flatMap((policy) => underAnyPath('arn:*:iam::aws:policy', policy)));
  return {
    roles,
    profiles: roles.map(profileArnOf),
    boundaries: given.length === specs.length ? boundaries : undefined,
  };
}
