import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, action, need } from '../action.js';
import { lookup, store } from '../data.js';
import { checkRange, invalid } from '../errors.js';
import { LAUNCHING, proceed, TERMINATING } from './members.js';
import { findGroup, findLiveGroup, GROUP, namedIn, wake } from './resources.js';
import type { Group } from './state.js';

function checkResult(result: string): void {
  if (result !== 'CONTINUE' && result !== 'ABANDON')
    invalid('The result of a lifecycle action must be CONTINUE or ABANDON');
}

export function putHook(group: Group, given: Partial<Scaling.LifecycleHookSpecification>): void {
  const name = need(given.LifecycleHookName, 'LifecycleHookName');
  if (!/^[\w/-]{1,255}$/.test(name)) invalid(`The lifecycle hook name '${name}' is not valid`);
  const hook = {
    HeartbeatTimeout: 3600,
    DefaultResult: 'ABANDON',
    ...lookup(group.hooks, name),
    ...given,
    AutoScalingGroupName: group.name,
  };
  if (hook.LifecycleTransition !== LAUNCHING && hook.LifecycleTransition !== TERMINATING)
    invalid(`The lifecycle transition must be ${LAUNCHING} or ${TERMINATING}`);
  checkRange('HeartbeatTimeout', hook.HeartbeatTimeout, 30, 7200);
  checkResult(hook.DefaultResult);
  checkRange('The length of NotificationMetadata', given.NotificationMetadata?.length, 1, 4000);
  if (given.NotificationTargetARN && !hook.RoleARN && !lookup(group.hooks, name))
    invalid("'RoleARN' parameter required when 'NotificationTargetARN' parameter is specified");
  if (hook.NotificationTargetARN === '') Object.assign(hook, { NotificationTargetARN: undefined, RoleARN: undefined });
  store(group.hooks, name, { ...hook, GlobalTimeout: Math.min(172800, 100 * hook.HeartbeatTimeout) });
}

function findHook(group: Group, name: string): Scaling.LifecycleHook {
  return lookup(group.hooks, name) ?? invalid(`No Lifecycle Hook found with name ${name} for group ${group.name}`);
}

export const lifecycleHookActions = {
  PutLifecycleHook: action(
    [
      GROUP,
      'LifecycleHookName!',
      'LifecycleTransition',
      'HeartbeatTimeout',
      'DefaultResult',
      'NotificationMetadata',
      'NotificationTargetARN',
      'RoleARN',
    ],
    (cloud, input) => {
      putHook(findLiveGroup(cloud, input), input);
    },
  ),

  DescribeLifecycleHooks: action([GROUP, 'LifecycleHookNames'], (cloud, input) => {
    const isNamed = namedIn(input.LifecycleHookNames);
    return {
      LifecycleHooks: Object.values(findGroup(cloud, input).hooks).filter((hook) => isNamed(hook.LifecycleHookName)),
    };
  }),

  DeleteLifecycleHook: action([GROUP, 'LifecycleHookName!'], (cloud, input) => {
    const group = findGroup(cloud, input);
    findHook(group, input.LifecycleHookName);
    delete group.hooks[input.LifecycleHookName];
  }),

  CompleteLifecycleAction: action(
    [GROUP, 'LifecycleHookName!', 'InstanceId!', 'LifecycleActionResult!'],
    (cloud, input) => {
      const group = findGroup(cloud, input);
      const waiting =
        findHook(group, input.LifecycleHookName).LifecycleTransition === LAUNCHING
          ? 'Pending:Wait'
          : 'Terminating:Wait';
      const member =
        group.members.find(({ id, state }) => id === input.InstanceId && state === waiting) ??
        invalid(`No active Lifecycle Action found with instance ID ${input.InstanceId}`);
      checkResult(input.LifecycleActionResult);
      proceed(cloud, group, member, input.LifecycleActionResult);
      wake(cloud, group);
    },
  ),
} satisfies Actions<Scaling.AutoScaling>;
