import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, action } from '../action.js';
import { unique, without } from '../data.js';
import { invalid } from '../errors.js';
import { findLiveGroup, GROUP } from './resources.js';
import { wake } from './waking.js';

const PROCESSES = [
  'Launch',
  'Terminate',
  'AddToLoadBalancer',
  'AlarmNotification',
  'AZRebalance',
  'HealthCheck',
  'InstanceRefresh',
  'ReplaceUnhealthy',
  'ScheduledActions',
];

function processesIn({ ScalingProcesses = PROCESSES }: Scaling.ScalingProcessQuery): string[] {
  const unknown = ScalingProcesses.find((process) => !PROCESSES.includes(process));
  return unknown ? invalid(`The scaling process '${unknown}' is not valid`) : ScalingProcesses;
}

export const processActions = {
  SuspendProcesses: action([GROUP, 'ScalingProcesses'], (cloud, input) => {
    const group = findLiveGroup(cloud, input);
    group.suspendedProcesses = unique([...(group.suspendedProcesses ?? []), ...processesIn(input)]);
  }),

  ResumeProcesses: action([GROUP, 'ScalingProcesses'], (cloud, input) => {
    const group = findLiveGroup(cloud, input);
    group.suspendedProcesses = without(group.suspendedProcesses ?? [], ...processesIn(input));
    wake(cloud, group);
  }),
} satisfies Actions<Scaling.AutoScaling>;
