/** A registry is a target group or a Classic load balancer. Both keep a list of targets, and differ only in the calls. */

import type { TargetDescription } from '@aws-sdk/client-elastic-load-balancing-v2';
import { cidrContains, isIpv6, looksLikeAddress } from '../../../../model/cidr.js';
import { chunks, countOf, groupByEach } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { type ClassicFields, classicName } from '../../../../model/kinds/balancing/classic-load-balancer.js';
import { isHttp } from '../../../../model/kinds/balancing/listeners.js';
import type { SubnetMapping } from '../../../../model/kinds/balancing/load-balancer.js';
import type { Target } from '../../../../model/kinds/balancing/targets.js';
import { isPlaceholder, outputOf } from '../../../../model/placeholder.js';
import type { Draft, Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import type { Graph } from '../../../contract/graph.js';
import type { State } from '../../../contract/keys.js';
import { Scope } from '../../../contract/scope.js';
import { rangesOf } from '../../network/requirements.js';
import { checkAddressFamily, readyForIpv6 } from './families.js';

const MOST_TARGETS_A_CALL = 100;
const BOOT_SECONDS = 300;
const NETWORK_REGISTRATION_SECONDS = 300;

export interface Registry {
  id: Id;
  /** The subnets of its load balancer, where known. */
  subnets?: SubnetMapping[] | undefined;
  vpc: Id;
  /** The port of a target that has none of its own. A Classic load balancer's is 0, and so is a function's. */
  port: number;
  /** Only a target group has one. */
  targetType?: string | undefined;
  ipAddressType?: string | undefined;
  /** Undefined where the targets are left as found. */
  targets?: Target[] | undefined;
  /** The names of other people's Auto Scaling groups that it attaches. */
  pools?: string[] | undefined;
}

export type RegistryKind = 'TargetGroup' | 'ClassicLoadBalancer';

export const registryKind = (id: Id): RegistryKind =>
  /:targetgroup\/|^<new:TargetGroup\//.test(id) ? 'TargetGroup' : 'ClassicLoadBalancer';

/** What the Classic calls take in place of an id. */
export const classicNameOf = (id: Id): string => (isPlaceholder(id) ? outputOf(id, 'name') : classicName(id));

export const classicRegistry = (id: Id, { vpc, instances, pools }: ClassicFields): Registry => ({
  id,
  vpc,
  port: 0,
  targets: instances,
  pools,
});

export function registryWithId(id: Id, scope: Scope): Registry | undefined {
  if (registryKind(id) === 'TargetGroup') {
    const group = scope.withId('TargetGroup', id)?.fields;
    return group && { ...group, id };
  }
  const balancer = scope.withId('ClassicLoadBalancer', id)?.fields;
  return balancer && classicRegistry(id, balancer);
}

/** The stack's registries that exist and stay, as they are wanted. */
export const stayingRegistries = (graph: Graph) =>
  [...graph.declaredOf('TargetGroup'), ...graph.declaredOf('ClassicLoadBalancer')].flatMap((node, position) => {
    const registry = node.current && registryWithId(node.id, new Scope(graph, node));
    return registry ? [{ ...registry, address: node.address, position }] : [];
  });

/** For each instance or address, the staying registries whose manifests list it. */
export const registriesByTarget = (graph: Graph) =>
  groupByEach(graph.index(stayingRegistries), ({ targets }) => new Set(targets?.map(({ id }) => id)));

/** The load balancers whose listeners name this target group now. */
export const balancersOf = (group: Id, scope: Scope): Id[] =>
  scope.withId('TargetGroup', group)?.live?.facts.balancers ?? [];

/** Whether this is a target group for a network load balancer. */
export function isNetworkGroup(id: Id, scope: Scope): boolean {
  const group = registryKind(id) === 'TargetGroup' ? scope.withId('TargetGroup', id)?.fields : undefined;
  return group !== undefined && !isHttp(group.protocol);
}

/** How long a new target may take to pass: to boot, to be registered, and to pass enough checks in a row. */
export function secondsToPass(id: Id, scope: Scope): number {
  const { interval = 0, healthyThreshold = 0 } = scope.withId(registryKind(id), id)?.fields?.healthCheck ?? {};
  return BOOT_SECONDS + (isNetworkGroup(id, scope) ? NETWORK_REGISTRATION_SECONDS : 0) + interval * healthyThreshold;
}

export const withPorts = (targets: Target[], registry: Pick<Registry, 'port'>) =>
  targets.map(({ id, port = registry.port }) => ({ id, port }));

const isIpv4 = (id: string) => looksLikeAddress(id) && !isIpv6(id);

/** The stack's own subnet that will hold the address. */
const ownSubnetAt = (ip: string, vpc: Id, { graph }: Scope) =>
  graph.declaredOf('Subnet').find(({ wanted }) => wanted?.vpc === vpc && cidrContains(wanted.cidr, ip));

/** AWS wants the zone `all` for an IP target in none of the VPC's subnets, and refuses it for any other. */
function isInNoSubnet(id: string, vpc: Id, scope: Scope): boolean {
  if (!isIpv4(id) || ownSubnetAt(id, vpc, scope)) return false;
  if (isPlaceholder(vpc)) return true;
  const ranges = rangesOf(scope.withId('Vpc', vpc));
  if (ranges.length > 0 && !ranges.some((range) => cidrContains(range, id))) return true;
  // Where the subnets cannot be read, an address in the VPC's range is most likely in one.
  return scope.check('subnetRanges', vpc)?.every((range) => !cidrContains(range, id)) ?? false;
}

/** What has to exist before these targets are registered: their subnets, or their IPv6 addresses. */
function placesOf(ids: Id[], { id, vpc, ipAddressType }: Registry, scope: Scope): (Id | State)[] {
  checkAddressFamily(ids, ipAddressType === 'ipv6', scope);
  if (ipAddressType === 'ipv6') return readyForIpv6(ids, id, scope);
  return ids.filter(isIpv4).flatMap((ip) => ownSubnetAt(ip, vpc, scope)?.id ?? []);
}

function describeTargets(targets: Target[], registry: Registry, scope: Scope): TargetDescription[] {
  return withPorts(targets, registry).map(({ id, port }) => ({
    Id: id,
    Port: port || undefined,
    AvailabilityZone: isInNoSubnet(id, registry.vpc, scope) ? 'all' : undefined,
  }));
}

const CALLS = {
  register: ['elbv2:RegisterTargets', 'elb:RegisterInstancesWithLoadBalancer'],
  deregister: ['elbv2:DeregisterTargets', 'elb:DeregisterInstancesFromLoadBalancer'],
} as const;

/** Registers or deregisters targets, in as many calls as that takes. */
export function changeMembers(
  verb: keyof typeof CALLS,
  targets: Target[],
  registry: Registry,
  steps: Drafter,
  relationsOf: (ids: Id[]) => Relations,
): Draft[] {
  const [call, classicCall] = CALLS[verb];
  const where = registry.id === steps.id ? '' : ` ${verb === 'register' ? 'with' : 'from'} ${steps.label(registry.id)}`;
  return chunks(targets, MOST_TARGETS_A_CALL).map((batch) => {
    const ids = batch.map(({ id }) => id);
    const summary = `${verb} ${countOf(batch, 'target')}${where}`;
    const given = relationsOf(ids);
    const placed = verb === 'register' ? placesOf(ids, registry, steps) : [];
    const relations = { ...given, uses: [...(given.uses ?? []), ...placed] };
    if (registryKind(registry.id) === 'TargetGroup') {
      const Targets = describeTargets(batch, registry, steps);
      return steps.call(summary, call, { TargetGroupArn: registry.id, Targets }, relations);
    }
    const Instances = ids.map((InstanceId) => ({ InstanceId }));
    return steps.call(summary, classicCall, { LoadBalancerName: classicNameOf(registry.id), Instances }, relations);
  });
}
