/** The target groups and Classic load balancers attached to a group, and its members as their targets. */
import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, action, type Given, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { lookup, store, unique } from '../data.js';
import type { Instance } from '../ec2/state.js';
import { deregisterInstance, registerInstance } from '../elb/instances.js';
import { lagKey } from '../elb/resources.js';
import type { HealthReport } from '../elbv2/state.js';
import { deregister, register, targetKey } from '../elbv2/targets.js';
import { invalid, refuse, unsupported } from '../errors.js';
import { type Checked, healthOf } from '../health.js';
import { runHealthChecks } from '../health-rounds.js';
import { findGroup, findLiveGroup, GROUP, PAGING, pageOf, wake } from './resources.js';
import type { Attachment, Group } from './state.js';

const ATTACHMENT_KINDS = ['targetGroups', 'classicLoadBalancers'] as const;
type AttachmentKind = (typeof ATTACHMENT_KINDS)[number];

/** A target group or a Classic load balancer. */
interface Registry {
  find(id: string): Checked | undefined;
  add(instance: Instance): void;
  remove(id: string): void;
}

/** Undefined if the target group or load balancer has been deleted. */
function registryOf(cloud: Cloud, kind: AttachmentKind, key: string): Registry | undefined {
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

const NOUNS = { targetGroups: 'Target Groups', classicLoadBalancers: 'Load Balancers' };
const SOURCE_TYPES = { targetGroups: 'elbv2', classicLoadBalancers: 'elb' };

/** The limit holds for one call, and for all the attachments of a group that are being added or removed. */
const MOST_IN_FLIGHT = 10;

type Origin = Pick<Attachment, 'isTrafficSource'>;

const stayingAttachments = (group: Group, kind: AttachmentKind) =>
  Object.entries(group[kind]).filter(([, { state }]) => state !== 'Removing');

/** The attachments that AttachTrafficSources did not make. */
export const attachedKeys = (group: Group, kind: AttachmentKind): string[] =>
  stayingAttachments(group, kind).flatMap(([key, { isTrafficSource }]) => (isTrafficSource ? [] : [key]));

export const renderTrafficSources = (group: Group): Scaling.TrafficSourceIdentifier[] =>
  ATTACHMENT_KINDS.flatMap((kind) =>
    stayingAttachments(group, kind).map(([Identifier]) => ({ Identifier, Type: SOURCE_TYPES[kind] })),
  );

export function attach(cloud: Cloud, group: Group, kind: AttachmentKind, keys: string[], origin: Origin = {}): void {
  const vpcId = lookup(cloud.state.subnets, group.subnetIds[0])?.vpcId;
  for (const key of keys) {
    const found =
      kind === 'targetGroups' ? lookup(cloud.state.targetGroups, key) : lookup(cloud.state.classicLoadBalancers, key);
    if (!found || found.vpcId !== vpcId || !cloud.sees('arn' in found ? key : lagKey(key))) {
      invalid(`Provided ${NOUNS[kind]} may not be valid. Please ensure they exist and try again.`);
    }
    if ('targetType' in found && found.targetType !== 'instance')
      invalid(
        `Provided Target Groups '${key}' have invalid target type. Please ensure all provided Target Groups have target type of instance.`,
      );
  }
  const attached = stayingAttachments(group, kind).map(([key]) => key);
  if (unique([...attached, ...keys]).length > 50) refuse('LimitExceeded', `A group can have at most 50 ${NOUNS[kind]}`);
  for (const key of keys) if (!attached.includes(key)) store(group[kind], key, { state: 'Adding', ...origin });
}

function detach(cloud: Cloud, group: Group, kind: AttachmentKind, keys: string[], origin: Origin = {}): void {
  const isKnown = (found?: Attachment) => found && (origin.isTrafficSource || !found.isTrafficSource);
  if (!keys.every((key) => isKnown(lookup(group[kind], key))))
    invalid(`Trying to remove ${NOUNS[kind]} that are not part of the group`);
  for (const key of keys) {
    store(group[kind], key, { ...lookup(group[kind], key), state: 'Removing' });
    for (const { id } of group.members) registryOf(cloud, kind, key)?.remove(id);
  }
}

function changeBatch(
  cloud: Cloud,
  input: { AutoScalingGroupName: string },
  change: typeof attach,
  kind: AttachmentKind,
  keys: string[],
  origin?: Origin,
): void {
  const group = findLiveGroup(cloud, input);
  if (keys.length === 0 || keys.length > MOST_IN_FLIGHT)
    invalid(`From 1 to ${MOST_IN_FLIGHT} ${NOUNS[kind]} can be given in one call`);
  const inFlight = attachmentsOf(cloud, group).flatMap(({ key, attachment }) =>
    attachment.state === 'Added' ? [] : [key],
  );
  if (unique([...inFlight, ...keys]).length > MOST_IN_FLIGHT)
    invalid(`Trying to update too many Load Balancers/Target Groups at once. The limit is ${MOST_IN_FLIGHT}`);
  change(cloud, group, kind, keys, origin);
  wake(cloud, group);
}

function changeSources(cloud: Cloud, input: Given<Scaling.AttachTrafficSourcesType>, change: typeof attach): void {
  const keys = input.TrafficSources.map(({ Identifier }) => need(Identifier, 'Identifier'));
  if (keys.some((key) => key.includes(':vpc-lattice:'))) unsupported('a VPC Lattice target group');
  const kinds = unique(keys.map((key) => (key.startsWith('arn:') ? 'targetGroups' : 'classicLoadBalancers')));
  if (kinds.length > 1) unsupported('traffic sources of two types in one call');
  changeBatch(cloud, input, change, kinds[0] ?? 'targetGroups', keys, { isTrafficSource: true });
}

function statesOf(cloud: Cloud, group: Group) {
  runHealthChecks(cloud);
  return attachmentsOf(cloud, group).map(({ kind, key, attachment: { state, isTrafficSource }, registry }) => {
    const targets = group.members.flatMap(({ id }) => registry?.find(id) ?? []);
    const isServing = state === 'Added' && targets.some((target) => healthOf(target, cloud.now).state === 'healthy');
    return { kind, key, isTrafficSource, State: isServing ? 'InService' : state };
  });
}

function listStates(cloud: Cloud, input: Given<Scaling.DescribeLoadBalancersRequest>, kind: AttachmentKind) {
  const states = statesOf(cloud, findGroup(cloud, input)).filter((one) => one.kind === kind && !one.isTrafficSource);
  return pageOf(cloud, states, ({ key }) => key, input);
}

export const attachmentActions = {
  AttachLoadBalancerTargetGroups: action([GROUP, 'TargetGroupARNs!'], (cloud, input) =>
    changeBatch(cloud, input, attach, 'targetGroups', input.TargetGroupARNs),
  ),

  DetachLoadBalancerTargetGroups: action([GROUP, 'TargetGroupARNs!'], (cloud, input) =>
    changeBatch(cloud, input, detach, 'targetGroups', input.TargetGroupARNs),
  ),

  AttachLoadBalancers: action([GROUP, 'LoadBalancerNames!'], (cloud, input) =>
    changeBatch(cloud, input, attach, 'classicLoadBalancers', input.LoadBalancerNames),
  ),

  DetachLoadBalancers: action([GROUP, 'LoadBalancerNames!'], (cloud, input) =>
    changeBatch(cloud, input, detach, 'classicLoadBalancers', input.LoadBalancerNames),
  ),

  AttachTrafficSources: action([GROUP, 'TrafficSources!'], (cloud, input) => changeSources(cloud, input, attach)),

  DetachTrafficSources: action([GROUP, 'TrafficSources!'], (cloud, input) => changeSources(cloud, input, detach)),

  DescribeLoadBalancerTargetGroups: action([GROUP, ...PAGING], (cloud, input) => {
    const { items, token } = listStates(cloud, input, 'targetGroups');
    return {
      LoadBalancerTargetGroups: items.map(({ key, State }) => ({ LoadBalancerTargetGroupARN: key, State })),
      NextToken: token,
    };
  }),

  DescribeLoadBalancers: action([GROUP, ...PAGING], (cloud, input) => {
    const { items, token } = listStates(cloud, input, 'classicLoadBalancers');
    return { LoadBalancers: items.map(({ key, State }) => ({ LoadBalancerName: key, State })), NextToken: token };
  }),

  DescribeTrafficSources: action([GROUP, ...PAGING], (cloud, input) => {
    const { items, token } = pageOf(cloud, statesOf(cloud, findGroup(cloud, input)), ({ key }) => key, input);
    const TrafficSources = items.map(({ kind, key, State }) => ({ Identifier: key, Type: SOURCE_TYPES[kind], State }));
    return { TrafficSources, NextToken: token };
  }),
} satisfies Actions<Scaling.AutoScaling>;
