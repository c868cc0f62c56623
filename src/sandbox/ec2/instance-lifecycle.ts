import type * as Ec2 from '@aws-sdk/client-ec2';
import { wakeGroupOf } from '../autoscaling/resources.js';
import type { Cloud } from '../cloud.js';
import { lookup, rowsOf } from '../data.js';
import { refuse } from '../errors.js';
import { SECONDS } from '../timings.js';
import { detachInterface, interfacesOf, removeInterface, renewPublicIp } from './interface-lifecycle.js';
import type { Instance } from './state.js';
import { finishDetaching, settleVolumeAttachment } from './volume-lifecycle.js';

const PASSING_STATES = {
  pending: { seconds: SECONDS.instanceStart, next: 'running' },
  stopping: { seconds: SECONDS.instanceStop, next: 'stopped' },
  'shutting-down': { seconds: SECONDS.instanceTermination, next: 'terminated' },
} as const;

export const isShutDown = ({ state }: Instance): boolean => state === 'shutting-down' || state === 'terminated';

export function checkState(
  instance: Instance,
  allowed: Ec2.InstanceStateName[],
  code = 'IncorrectInstanceState',
): void {
  if (!allowed.includes(instance.state)) {
    refuse(code, `The instance '${instance.id}' is '${instance.state}', not in the '${allowed.join("' or '")}' state.`);
  }
}

export function checkSteady(instance: Instance, code?: string): void {
  checkState(instance, ['running', 'stopped'], code);
}

/** Puts the instance in a passing state. The transition names that state, so that it does nothing if the instance has moved on. */
export function enterState(cloud: Cloud, instance: Instance, state: keyof typeof PASSING_STATES): void {
  instance.state = state;
  cloud.schedule('instanceSettles', `${instance.id} ${state}`, PASSING_STATES[state].seconds);
  wakeGroupOf(cloud, instance);
}

export function terminate(cloud: Cloud, instance: Instance): void {
  if (!isShutDown(instance)) enterState(cloud, instance, 'shutting-down');
}

export function renewPublicIps(cloud: Cloud, instance: Instance): void {
  for (const eni of interfacesOf(cloud, instance)) renewPublicIp(cloud, eni);
}

export function settleInstance(cloud: Cloud, idAndState: string): void {
  const [id, state] = idAndState.split(' ');
  const instance = lookup(cloud.state.instances, id);
  const passing = lookup(PASSING_STATES, state);
  if (!instance || !passing || instance.state !== state) return;
  instance.state = passing.next;
  if (instance.state === 'terminated') releaseAttachments(cloud, instance);
  if (instance.state === 'stopped') {
    renewPublicIps(cloud, instance);
    for (const volumeId of instance.volumeIds) settleVolumeAttachment(cloud, volumeId);
  }
}

function releaseAttachments(cloud: Cloud, instance: Instance): void {
  const { state } = cloud;
  for (const eni of interfacesOf(cloud, instance)) {
    const isRemoved = eni.attachment?.deleteOnTermination;
    detachInterface(cloud, eni);
    if (isRemoved) removeInterface(cloud, eni.id);
  }
  for (const volume of rowsOf(state.volumes, instance.volumeIds)) {
    if (volume.attachment?.deleteOnTermination) delete state.volumes[volume.id];
    finishDetaching(cloud, volume);
  }
  delete instance.profile;
  const request = lookup(state.spotRequests, instance.spotRequestId);
  if (request?.isCancelled) cloud.schedule('spotRequestForgotten', request.id, SECONDS.listedAfterDeletion);
  else if (request) cloud.schedule('spotRequestReopens', request.id, SECONDS.instanceStart);
  cloud.schedule('instanceForgotten', instance.id, SECONDS.listedAfterDeletion);
}
