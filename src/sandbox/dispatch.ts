import { acmActions } from './acm/certificates.js';
import { type Action, MISSING_PARAMETER, need } from './action.js';
import { autoScalingActions } from './autoscaling/index.js';
import type { Cloud } from './cloud.js';
import { cloudWatchActions } from './cloudwatch/alarms.js';
import { metricDataActions } from './cloudwatch/metric-data.js';
import { copy, isRecord, lookup, type Table } from './data.js';
import { ec2Actions } from './ec2/index.js';
import { find, kindOfId } from './ec2/resources.js';
import { classicActions } from './elb/index.js';
import { wafActions } from './elbv2/associations.js';
import { elbv2Actions } from './elbv2/index.js';
import { awsError, Refusal, refuse, unsupported } from './errors.js';
import { deny, enforce } from './iam/index.js';
import type { PolicyDocument } from './iam/policy.js';
import { lambdaActions } from './lambda.js';
import { shuffle } from './paging.js';
import { isWrite, type Request, type Service } from './request.js';
import { iamActions } from './roles/index.js';
import { route53Actions } from './route53/index.js';
import { s3Actions } from './s3.js';
import { ssmActions } from './ssm.js';
import { stsActions } from './sts.js';
import { passTime } from './transitions.js';

const ACTIONS = {
  ec2: ec2Actions,
  elbv2: elbv2Actions,
  elb: classicActions,
  autoscaling: autoScalingActions,
  route53: route53Actions,
  s3: s3Actions,
  ssm: ssmActions,
  sts: stsActions,
  wafv2: wafActions,
  iam: iamActions,
  lambda: lambdaActions,
  acm: acmActions,
  cloudwatch: { ...cloudWatchActions, ...metricDataActions },
} satisfies Record<Service, Table<Action>>;

type Actions = typeof ACTIONS;
export type ActionName<S extends Service> = keyof Actions[S] & string;
export type InputOf<S extends Service, A extends ActionName<S>> =
  Actions[S][A] extends Action<infer Input> ? Input : never;
type Reply<Handler> = Handler extends { run(...rest: never[]): infer Output }
  ? Output extends object
    ? Output
    : object
  : never;
export type OutputOf<S extends Service, A extends ActionName<S>> = Reply<Actions[S][A]>;

function checkPermission(cloud: Cloud, request: Request, policy = cloud.options.policy): void {
  if (!cloud.servingClient) return;
  const name = `${request.service}:${request.action}`;
  if (cloud.state.hooks.deniedActions.includes(name)) deny(request.service, name);
  if (policy) enforce(cloud, policy, request);
}

/** A dry run stops at the permission, but the resources that it names must exist. */
function checkIdsExist(cloud: Cloud, value: unknown, field = ''): void {
  if (Array.isArray(value)) {
    for (const item of value) checkIdsExist(cloud, item, field);
  } else if (isRecord(value)) {
    for (const [name, item] of Object.entries(value)) checkIdsExist(cloud, item, name);
  } else if (typeof value === 'string' && /(Ids?|Groups|Resources)$/.test(field)) {
    const kind = kindOfId(value);
    if (kind) find(cloud, kind, value);
  }
}

function perform(cloud: Cloud, request: Request, policy?: PolicyDocument): object {
  const { service, action } = request;
  const handler = lookup<Action>(ACTIONS[service], action) ?? unsupported(`${service}:${action}`);
  const input = copy(request.input);
  const isDryRun = input.DryRun === true;
  if (service === 'ec2') delete input.DryRun;
  for (const name of Object.keys(input))
    if (!handler.accepted.includes(name)) unsupported(`${name} in ${service}:${action}`);
  for (const name of handler.required) need(input[name], name);
  checkPermission(cloud, request, policy);
  if (isDryRun) {
    checkIdsExist(cloud, input);
    refuse('DryRunOperation', 'Request would have succeeded, but DryRun flag is set.');
  }
  return handler.run(cloud, input as never) ?? {};
}

const invalidIn = (service: Service) => (service === 'acm' ? 'ValidationException' : 'ValidationError');

/** Answers one request. Neither side keeps hold of the other's objects. `policy` is the client's own, if it has one. */
export function dispatch(cloud: Cloud, request: Request, sender: 'client' | 'hand', policy?: PolicyDocument): object {
  const { service } = request;
  passTime(cloud, cloud.now);
  cloud.servingClient = sender === 'client';
  try {
    return copy(
      perform(cloud, request, policy),
      cloud.shuffling ? (list, field) => shuffle(cloud, list, field) : undefined,
    );
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const code = error.code === MISSING_PARAMETER && service !== 'ec2' ? invalidIn(service) : error.code;
    throw awsError(service, code, error.message, error.status);
  } finally {
    cloud.servingClient = false;
    if (isWrite(request)) cloud.changed = true;
  }
}
