/** A group's members as targets of its target groups and Classic load balancers. */
import type { Cloud } from '../cloud.js';
import { lookup } from '../data.js';
import type { Instance } from '../ec2/state.js';
import { deregisterInstance, registerInstance } from '../elb/instances.js';
import type { HealthReport } from '../elbv2/state.js';
import { deregister, register, targetKey } from '../elbv2/targets.js';
import { type Checked, healthOf } from '../health.js';
import type { Attachment, Group } from './state.js';

export const ATTACHMENT_KINDS = ['targetGroups', 'classicLoadBalancers'] as const;
export type AttachmentKind = (typeof ATTACHMENT_KINDS)[number];

/** A target group or a Classic load balancer. */
export interface Registry {
  find(id: string): Checked | undefined;
  add(instance: Instance): void;
  remove(id: string): void;
}

/** Undefined if the target group or load balancer has been deleted. */
export function registryOf(cloud: Cloud, kind: AttachmentKind, key: string): Registry | undefined {
  if (kind === 'classicLoadBalancers') {
    const balancer = lookup(cloud.state.classicLoadBalancers, key);
    return (
      balancer && {
        find: (id) => balancer.instances[id],
        add: (instance) => registerInstance(balancer, instance),
        remove: (id) => deregisterInstance(cloud, balancer, id),
      }
    );
  }
  const group = lookup(cloud.state.targetGroups, key);
  return (
    group && {
      find: (id) => group.targets[targetKey({ id, port: group.port })],
      add: ({ id, zone }) => register(group, { id, zone, port: group.port }),
      remove: (id) => deregister(cloud, group, { id, port: group.port }),
    }
  );
}

export function attachmentsOf(cloud: Cloud, group: Group) {
  return ATTACHMENT_KINDS.flatMap((kind) =>
    Object.entries(group[kind]).map(([key, attachment]) => ({
      kind,
      key,
      attachment,
      registry: registryOf(cloud, kind, key),
    })),
  );
}

export function registriesOf(cloud: Cloud, group: Group, ...states: Attachment['state'][]): Registry[] {
  return attachmentsOf(cloud, group).flatMap(({ attachment, registry }) =>
    registry && states.includes(attachment.state) ? [registry] : [],
  );
}

/** The member's registrations that count towards its health: none unless the group uses ELB health checks. */
export function checkedTargets(cloud: Cloud, group: Group, id: string): Checked[] {
  if (!group.settings.HealthCheckType?.includes('ELB')) return [];
  return registriesOf(cloud, group, 'Added').flatMap((registry) => registry.find(id) ?? []);
}

export function reportsOn(cloud: Cloud, group: Group, id: string): HealthReport['state'][] {
  return checkedTargets(cloud, group, id).map((target) => healthOf(target, cloud.now).state);
}

export function settleAttachments(cloud: Cloud, group: Group): void {
  for (const { kind, key, attachment, registry } of attachmentsOf(cloud, group)) {
    if (attachment.state === 'Adding') {
      attachment.state = 'Added';
      for (const { id, state } of group.members) {
        const instance = cloud.state.instances[id];
        if (instance && state === 'InService') registry?.add(instance);
      }
    }
    const isDraining = () => group.members.some(({ id }) => registry?.find(id)?.drainedAt !== undefined);
    if (attachment.state === 'Removing' && !isDraining()) delete group[kind][key];
  }
}
