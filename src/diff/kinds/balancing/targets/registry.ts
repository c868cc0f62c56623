/** A target group and a Classic load balancer both keep a list of members, and differ only in the calls. */

import type { TargetDescription } from '@aws-sdk/client-elastic-load-balancing-v2';
import { chunks, countOf } from '../../../../model/collections.js';
import { classicName } from '../../../../model/kinds/balancing/classic-load-balancer.js';
import { isHttp } from '../../../../model/kinds/balancing/listeners.js';
import type { SubnetMapping } from '../../../../model/kinds/balancing/load-balancer.js';
import type { Target } from '../../../../model/kinds/balancing/targets.js';
import { isPlaceholder, outputOf } from '../../../../model/placeholder.js';
import type { Draft, Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import type { Scope } from '../../../contract/scope.js';
import { isInNoSubnet, subnetsFirst } from './addresses.js';

const MOST_TARGETS_A_CALL = 100;
const BOOT_SECONDS = 300;
const NETWORK_REGISTRATION_SECONDS = 300;

export interface Registry {
  id: string;
  /** Those of its load balancer, where known. */
  subnets?: SubnetMapping[] | undefined;
  vpc: string;
  /** The port of a target that has none of its own. A Classic load balancer's is 0. */
  port: number;
  /** Undefined where they are left as found. */
  targets?: Target[] | undefined;
  /** The names of other people's Auto Scaling groups that it attaches. */
  pools?: string[] | undefined;
}

export const registryKind = (id: string) =>
  /:targetgroup\/|^<new:TargetGroup\//.test(id) ? 'TargetGroup' : 'ClassicLoadBalancer';

/** What the Classic calls take in place of an id. */
export const classicNameOf = (id: string): string => (isPlaceholder(id) ? outputOf(id, 'name') : classicName(id));

export function registryWithId(id: string, scope: Scope): Registry | undefined {
  if (registryKind(id) === 'TargetGroup') {
    const group = scope.withId('TargetGroup', id)?.fields;
    return group && { ...group, id };
  }
  const balancer = scope.withId('ClassicLoadBalancer', id)?.fields;
  return balancer && { id, vpc: balancer.vpc, port: 0, targets: balancer.instances, pools: balancer.pools };
}

/** Whether it is a target group for a network load balancer. */
export function isNetworkGroup(id: string, scope: Scope): boolean {
  const group = registryKind(id) === 'TargetGroup' ? scope.withId('TargetGroup', id)?.fields : undefined;
  return group !== undefined && !isHttp(group.protocol);
}

/** How long a new target may take to pass: to boot, to be registered, and to meet every check that it has to. */
export function secondsToPass(id: string, scope: Scope): number {
  const { interval = 0, healthyThreshold = 0 } = scope.withId(registryKind(id), id)?.fields?.healthCheck ?? {};
  return BOOT_SECONDS + (isNetworkGroup(id, scope) ? NETWORK_REGISTRATION_SECONDS : 0) + interval * healthyThreshold;
}

export const withPorts = (targets: Target[], registry: Pick<Registry, 'port'>) =>
  targets.map(({ id, port = registry.port }) => ({ id, port }));

function describeTargets(targets: Target[], registry: Registry, scope: Scope): TargetDescription[] {
  return withPorts(targets, registry).map(({ id, port }) => ({
    Id: id,
    Port: port,
    AvailabilityZone: isInNoSubnet(id, registry.vpc, scope) ? 'all' : undefined,
  }));
}

const CALLS = {
  register: ['elbv2:RegisterTargets', 'elb:RegisterInstancesWithLoadBalancer'],
  deregister: ['elbv2:DeregisterTargets', 'elb:DeregisterInstancesFromLoadBalancer'],
} as const;

export function changeMembers(
  verb: keyof typeof CALLS,
  targets: Target[],
  registry: Registry,
  steps: Drafter,
  relationsOf: (ids: string[]) => Relations,
): Draft[] {
  const [call, classicCall] = CALLS[verb];
  const where = registry.id === steps.id ? '' : ` ${verb === 'register' ? 'with' : 'from'} ${steps.label(registry.id)}`;
  return chunks(targets, MOST_TARGETS_A_CALL).map((batch) => {
    const ids = batch.map(({ id }) => id);
    const summary = `${verb} ${countOf(batch, 'target')}${where}`;
    const given = relationsOf(ids);
    const placed = verb === 'register' ? subnetsFirst(ids, registry.vpc, steps) : [];
    const relations = { ...given, uses: [...(given.uses ?? []), ...placed] };
    if (registryKind(registry.id) === 'TargetGroup') {
      return steps.call(
        summary,
        call,
        { TargetGroupArn: registry.id, Targets: describeTargets(batch, registry, steps) },
        relations,
      );
    }
    const Instances = ids.map((InstanceId) => ({ InstanceId }));
    return steps.call(summary, classicCall, { LoadBalancerName: classicNameOf(registry.id), Instances }, relations);
  });
}
