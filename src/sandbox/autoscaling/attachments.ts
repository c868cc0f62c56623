import type * as Scaling from '@aws-sdk/client-auto-scaling';
import { type Actions, action, type Given, need } from '../action.js';
import type { Cloud } from '../cloud.js';
import { lookup, store, unique } from '../data.js';
import { lagKey } from '../elb/resources.js';
import { invalid, refuse, unsupported } from '../errors.js';
import { healthOf } from '../health.js';
import { runHealthChecks } from '../health-rounds.js';
import { ATTACHMENT_KINDS, type AttachmentKind, attachmentsOf, registryOf } from './registrations.js';
import { findGroup, findLiveGroup, GROUP, PAGING, pageOf } from './resources.js';
import type { Attachment, Group } from './state.js';
import { wake } from './waking.js';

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
): object {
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
  return {};
}

function changeSources(cloud: Cloud, input: Given<Scaling.AttachTrafficSourcesType>, change: typeof attach): object {
  const keys = input.TrafficSources.map(({ Identifier }) => need(Identifier, 'Identifier'));
  if (keys.some((key) => key.includes(':vpc-lattice:'))) unsupported('a VPC Lattice target group');
  const kinds = unique(keys.map((key) => (key.startsWith('arn:') ? 'targetGroups' : 'classicLoadBalancers')));
  if (kinds.length > 1) unsupported('traffic sources of two types in one call');
  return changeBatch(cloud, input, change, kinds[0] ?? 'targetGroups', keys, { isTrafficSource: true });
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
