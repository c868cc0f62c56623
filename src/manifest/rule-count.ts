/** Limits on security group rules. An entry makes one rule per port and peer, so a small file can stand for millions. */

import { sumBy } from '../model/collections.js';
import { type Declared, isOfKind } from '../model/desired.js';
import { ruleOfEndpoint } from '../model/kinds/network/vpc-endpoint.js';
import { countRules, DIRECTIONS, MOST_RULES, tooManyRules } from '../model/kinds/security/rules.js';
import type { Refuse } from '../model/problem.js';
import { LIMITS } from './limits.js';

/** How many security group rules each field makes. A lookup counts as one peer here, and the plan counts what it finds. */
function ruleCounts(declared: Declared): [field: string, count: number][] {
  if (isOfKind(declared, 'SecurityGroup') || isOfKind(declared, 'SecurityGroupRules'))
    return DIRECTIONS.map((direction) => [direction, countRules(declared.spec[direction] ?? [])]);
  if (isOfKind(declared, 'VpcEndpoint')) return [['allowFrom', countRules([ruleOfEndpoint(declared.spec)])]];
  const { spec } = declared;
  if (!('listeners' in spec)) return [];
  const counts = spec.listeners.map(({ allowFrom = spec.allowFrom ?? [] }) => allowFrom.length);
  return [['allowFrom', sumBy(counts, Number)]];
}

/** Gives a check to call for each resource of one stack in turn. */
export function ruleCounter(): (declared: Declared, refuse: Refuse) => void {
  let inStack = 0;
  return (declared, refuse) => {
    for (const [field, count] of ruleCounts(declared)) {
      if (count > MOST_RULES) {
        refuse(`/spec/${field}`, ...tooManyRules(count));
        continue;
      }
      if (inStack <= LIMITS.rules && inStack + count > LIMITS.rules) {
        refuse(
          `/spec/${field}`,
          `With these, the stack has more than ${LIMITS.rules} security group rules.`,
          'Split it.',
        );
      }
      inStack += count;
    }
  };
}
