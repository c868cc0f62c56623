import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { action, type Given } from '../action.js';
import { unique } from '../data.js';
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
  SuspendProcesses: action([GROUP, 'ScalingProcesses'], (cloud, input: Given<Scaling.ScalingProcessQuery>) => {
    const group = findLiveGroup(cloud, input);
    group.suspendedProcesses = unique([...(group.suspendedProcesses ?? []), ...processesIn(input)]);
    return {};
  }),

  ResumeProcesses: action([GROUP, 'ScalingProcesses'], (cloud, input: Given<Scaling.ScalingProcessQuery>) => {
    const group = findLiveGroup(cloud, input);
    const resumed = processesIn(input);
    group.suspendedProcesses = (group.suspendedProcesses ?? []).filter((process) => !resumed.includes(process));
    wake(cloud, group);
    return {};
  }),
};
