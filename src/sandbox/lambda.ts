/** The policies of Lambda functions, which say who may invoke them. Every function of the account exists unless a hook removed it. */
import type * as Lambda from '@aws-sdk/client-lambda';
import { type Actions, action } from './action.js';
import type { Cloud } from './cloud.js';
import { lookup, store } from './data.js';
import { refuse } from './errors.js';
import type { FunctionPermission, SandboxState } from './state.js';
import { SECONDS } from './timings.js';

export const isFunctionArn = (text: string): boolean =>
  /^arn:aws:lambda:[\w-]+:\d{12}:function:[\w-]{1,64}(:[\w$-]{1,128})?$/.test(text);

const functionExists = ({ region, account, hooks }: SandboxState, arn: string): boolean =>
  arn.startsWith(`arn:aws:lambda:${region}:${account}:`) && !hooks.missingFunctions.includes(arn);

/** Whether load balancing may invoke the function on behalf of this target group. */
export function mayInvoke(state: SandboxState, group: string, arn: string): boolean {
  const covers = (source: string) => (source.endsWith('*') ? group.startsWith(source.slice(0, -1)) : source === group);
  return (
    functionExists(state, arn) &&
    (lookup(state.functionPolicies, arn)?.permissions ?? []).some(
      ({ principal, action, sourceArn = '*', seenAt }) =>
        principal === 'elasticloadbalancing.amazonaws.com' &&
        /^(lambda:(InvokeFunction|\*)|\*)$/.test(action) &&
        covers(sourceArn) &&
        seenAt <= state.now,
    )
  );
}

function findPolicy(cloud: Cloud, name: string): { arn: string; permissions: FunctionPermission[] } {
  const arn = name.startsWith('arn:') ? name : cloud.arn('lambda', `function:${name}`);
  if (!isFunctionArn(arn) || !functionExists(cloud.state, arn))
    refuse('ResourceNotFoundException', `Function not found: ${arn}`, 404);
  return lookup(cloud.state.functionPolicies, arn) ?? { arn, permissions: [] };
}

const render = (Resource: string, { id, principal, action, sourceArn }: FunctionPermission) => ({
  Sid: id,
  Effect: 'Allow',
  Principal: principal.endsWith('.amazonaws.com') ? { Service: principal } : { AWS: principal },
  Action: action,
  Resource,
  Condition: sourceArn && { ArnLike: { 'AWS:SourceArn': sourceArn } },
});

export const lambdaActions = {
  AddPermission: action(['FunctionName!', 'StatementId!', 'Action!', 'Principal!', 'SourceArn'], (cloud, input) => {
    const { arn, permissions } = findPolicy(cloud, input.FunctionName);
    const { StatementId: id, Principal: principal, SourceArn: sourceArn } = input;
    if (!/^[\w.-]{1,100}$/.test(id)) refuse('ValidationException', `The statement id '${id}' is not valid`);
    if (arn.endsWith(':$LATEST'))
      refuse('InvalidParameterValueException', 'We currently do not support adding policies for $LATEST.');
    if (permissions.some((one) => one.id === id))
      refuse('ResourceConflictException', `The statement id (${id}) provided already exists.`, 409);
    const seenAt = cloud.now + (cloud.servingClient ? 1000 * SECONDS.permissionReachesBalancing : 0);
    const added = { id, principal, action: input.Action, sourceArn, seenAt };
    store(cloud.state.functionPolicies, arn, { arn, permissions: [...permissions, added] });
    return { Statement: JSON.stringify(render(arn, added)) };
  }),

  RemovePermission: action(['FunctionName!', 'StatementId!'], (cloud, { FunctionName, StatementId }) => {
    const { arn, permissions } = findPolicy(cloud, FunctionName);
    const kept = permissions.filter(({ id }) => id !== StatementId);
    if (kept.length === permissions.length)
      refuse('ResourceNotFoundException', `Statement ${StatementId} is not found in resource policy.`, 404);
    if (kept.length > 0) store(cloud.state.functionPolicies, arn, { arn, permissions: kept });
    else delete cloud.state.functionPolicies[arn];
  }),

  GetPolicy: action(['FunctionName!'], (cloud, { FunctionName }) => {
    const { arn, permissions } = findPolicy(cloud, FunctionName);
    if (permissions.length === 0)
      refuse('ResourceNotFoundException', 'The resource you requested does not exist.', 404);
    const Statement = permissions.map((one) => render(arn, one));
    return { Policy: JSON.stringify({ Version: '2012-10-17', Id: 'default', Statement }) };
  }),
} satisfies Actions<Lambda.Lambda>;
