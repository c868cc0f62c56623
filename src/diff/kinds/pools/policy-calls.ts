/** The calls that set and delete a pool's scaling policies, whichever field gives them. */

import type { writePolicy } from '../../../model/kinds/pools/policies.js';
import type { Draft, Relations } from '../../contract/draft.js';
import { continuedIn } from '../../contract/graph.js';
import { checksRunning } from '../balancing/keys.js';
import { type PoolFields, poolNameIn, type Steps } from './pool.js';

/** The steps that a policy follows: the deletions, since AWS allows one policy on a metric, and the attachments. */
export interface BeforePolicies {
  cleared: Draft[];
  attached: Draft[];
}

export const livePolicy = (name: string, { node }: Steps) =>
  continuedIn(node)?.facts.extras?.policies?.find((one) => one.name === name);

/** AWS replaces the whole policy, so one that someone has disabled is sent as disabled. */
export function putPolicy(
  summary: string,
  name: string,
  policy: ReturnType<typeof writePolicy>,
  steps: Steps,
  relations: Relations,
): void {
  const Enabled = livePolicy(name, steps)?.isDisabled && false;
  const input = { AutoScalingGroupName: poolNameIn(steps), PolicyName: name, ...policy, Enabled };
  steps.call(summary, 'autoscaling:PutScalingPolicy', input, relations);
}

/** To count requests in, AWS takes only a target group that is attached and gets traffic. */
export const policyRelations = (
  countsRequests: boolean,
  { targetGroups }: PoolFields,
  before: BeforePolicies,
): Relations =>
  countsRequests
    ? { after: [...before.cleared, ...before.attached], uses: targetGroups.map(checksRunning) }
    : { after: before.cleared };

export function deletePolicyNamed(summary: string, PolicyName: string, steps: Steps, relations?: Relations): Draft {
  const input = { AutoScalingGroupName: poolNameIn(steps), PolicyName };
  return steps.call(summary, 'autoscaling:DeletePolicy', input, relations);
}
