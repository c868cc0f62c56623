/** The statement in a Lambda function's policy that lets one target group invoke it. Other statements are never touched. */

import type { Id } from '../../../../model/id.js';
import {
  BALANCING_PRINCIPAL,
  FUNCTION_TAG,
  permits,
  statementIdOf,
} from '../../../../model/kinds/balancing/functions.js';
import { outputOf } from '../../../../model/placeholder.js';
import { type Draft, type Relations, relate } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import { elbv2Tags } from '../../../contract/ownership.js';

const statementOf = ({ id, live }: Drafter) => (live ? statementIdOf(id) : outputOf(id, 'statementId'));

/** Takes the group's statement out of the function that its tag names, unless that is the one to be `kept`. */
export function revokePermission(kept: Id | undefined, steps: Drafter, relations: Relations): Draft | undefined {
  const FunctionName = steps.live?.tags[FUNCTION_TAG];
  if (!FunctionName || FunctionName === kept) return undefined;
  const input = { FunctionName, StatementId: statementOf(steps) };
  return steps.call('take back its permission to invoke the function', 'lambda:RemovePermission', input, relations);
}

/** Where the policy cannot be read, a function that is registered is taken to have been permitted. */
function isPermitted(arn: Id, isRegistered: boolean, steps: Drafter): boolean {
  if (!steps.live) return false;
  const permissions = steps.check('functionPermissions', arn);
  return permissions ? permits(permissions, steps.id) : isRegistered;
}

/**
 * Brings the permission to the `wanted` function, once any other has `left` the group. The tag is written before the
 * statement and outlasts it, so that no run forgets one. Returns the step that the registration has to follow.
 */
export function movePermission(wanted: Id | undefined, isRegistered: boolean, left: Draft | undefined, steps: Drafter) {
  const revoked = revokePermission(wanted, steps, { after: [left] });
  if (!wanted || isPermitted(wanted, isRegistered, steps)) {
    if (revoked) relate(elbv2Tags.remove([FUNCTION_TAG], steps), { after: [revoked] });
    return undefined;
  }
  const isTagged = !steps.live || steps.live.tags[FUNCTION_TAG] === wanted;
  const tagged = isTagged ? undefined : relate(elbv2Tags.set({ [FUNCTION_TAG]: wanted }, steps), { after: [revoked] });
  const input = {
    FunctionName: wanted,
    StatementId: statementOf(steps),
    Action: 'lambda:InvokeFunction',
    Principal: BALANCING_PRINCIPAL,
    SourceArn: steps.id,
  };
  return steps.call('let it invoke the function', 'lambda:AddPermission', input, { stage: 'open', after: [tagged] });
}
