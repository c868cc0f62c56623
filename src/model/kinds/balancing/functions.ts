/** A Lambda function answers a target group only if the function's own policy lets that group invoke it. */
import { matchesPattern } from '../../reference.js';

export const BALANCING_PRINCIPAL = 'elasticloadbalancing.amazonaws.com';

/** On a target group: the function in whose policy trueup has put a statement for it. See docs/formats.md. */
export const FUNCTION_TAG = 'trueup:function';

/** A statement of a function's policy that lets load balancing invoke it. */
export interface FunctionPermission {
  id: string;
  /** Patterns for the ARNs of target groups. */
  sources: string[];
}

/** The id of trueup's statement for a target group. */
export const statementIdOf = (group: string): string => `trueup-${group.split('/').slice(1).join('-')}`;

export const permits = (permissions: FunctionPermission[], group: string): boolean =>
  permissions.some(({ sources }) => sources.some((source) => matchesPattern(group, source)));
