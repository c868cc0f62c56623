/** A load balancer reaches only the targets in its zones, so leaving a zone is like deregistering those there. */

import { cidrContains, looksLikeAddress } from '../../../../model/cidr.js';
import { sortedSet } from '../../../../model/collections.js';
import type { Id } from '../../../../model/id.js';
import { activeGroupsBehind } from '../../../../model/kinds/balancing/listeners.js';
import type { SubnetMapping } from '../../../../model/kinds/balancing/load-balancer.js';
import { isHealthy, isInstance, type Target } from '../../../../model/kinds/balancing/targets.js';
import type { Relations } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import type { Graph, Node } from '../../../contract/graph.js';
import type { Scope } from '../../../contract/scope.js';
import { checksRunning } from '../keys.js';
import { ownPoolsOf } from '../targets/attachments.js';
import { targetsIn } from '../targets/health.js';
import { registryWithId } from '../targets/registry.js';
import { healthGates } from '../targets/targets.js';

/** The zone of a target that is an IP address is known only if the address lies in one of `known`. */
function zoneOf({ id }: Target, known: SubnetMapping[], scope: Scope): string | undefined {
  const subnetWith = (subnet: Id | undefined) => scope.withId('Subnet', subnet)?.fields;
  if (isInstance(id)) {
    const machine = scope.withId('Instance', id);
    return machine?.live?.facts.zone ?? subnetWith(machine?.fields?.subnet)?.zone;
  }
  if (!looksLikeAddress(id)) return undefined;
  return known.map(({ subnet }) => subnetWith(subnet)).find((subnet) => subnet && cidrContains(subnet.cidr, id))?.zone;
}

/** AWS checks no target outside the load balancer's zones, so a wait leaves those out, unless there are no others. */
export function withinReach(targets: Target[], subnets: SubnetMapping[], scope: Scope): Target[] {
  const reached = targets.filter((target) => {
    const zone = zoneOf(target, subnets, scope);
    if (!zone || subnets.some((mapping) => mapping.zone === zone)) return true;
    scope.warn(`${scope.label(target.id)} gets no traffic: the load balancer has no subnet in ${zone}.`);
    return false;
  });
  return reached.length > 0 ? reached : targets;
}

export function warnOfOtherZones(pool: Node<'AutoScalingGroup'>, subnets: SubnetMapping[], scope: Scope): void {
  const zones = (pool.wanted?.subnets ?? []).flatMap((id) => scope.withId('Subnet', id)?.fields?.zone ?? []);
  for (const zone of sortedSet(zones).filter((one) => !subnets.some((mapping) => mapping.zone === one)))
    scope.warn(`Members of ${pool.address} in ${zone} get no traffic: the load balancer has no subnet there.`);
}

/** By registry, the subnets in the zones that its load balancer leaves. */
function subnetsLeft(graph: Graph): Map<Id, SubnetMapping[]> {
  const leftBy = ({ current, wanted }: Node<'LoadBalancer' | 'ClassicLoadBalancer'>) =>
    current?.fields.subnets.filter(({ zone }) => !wanted?.subnets.some((mapping) => mapping.zone === zone)) ?? [];
  return new Map([
    ...graph.declaredOf('ClassicLoadBalancer').map((node) => [node.id, leftBy(node)] as const),
    ...graph
      .declaredOf('LoadBalancer')
      .flatMap((node) => activeGroupsBehind(node.wanted?.listeners ?? []).map((id) => [id, leftBy(node)] as const)),
  ]);
}

/** The targets in zones that are being left, whose health says nothing of the others. None, if there are no others. */
export function inZonesLeft(registry: Id, scope: Scope): Id[] {
  const left = scope.graph.index(subnetsLeft).get(registry) ?? [];
  const found = left.length > 0 ? targetsIn(registry, scope) : [];
  const behind = found.filter((target) => left.some(({ zone }) => zone === zoneOf(target, left, scope)));
  return behind.length < found.length ? behind.map(({ id }) => id) : [];
}

/** Relations for a step that joins zones too late for the stage `join`. AWS checks the targets there only after that step. */
export function joiningLate(registries: Id[], joined: SubnetMapping[], scope: Scope): Relations {
  const isThere = (target: Target) => joined.some(({ zone }) => zone === zoneOf(target, joined, scope));
  const launchesThere = ({ wanted }: Node<'AutoScalingGroup'>) =>
    joined.some(({ subnet }) => wanted?.subnets.includes(subnet));
  const hasTargetThere = (id: Id) =>
    registryWithId(id, scope)?.targets?.some(isThere) || ownPoolsOf(id, scope).some(launchesThere);
  return { readies: registries.filter(hasTargetThere).map(checksRunning) };
}

/**
 * Relations for the step that leaves zones. The step waits for each registry that would keep no healthy target, and for no other, so
 * that a failing zone can be left at once.
 */
export function leavingZones(registries: Id[], from: SubnetMapping[], to: SubnetMapping[], steps: Drafter): Relations {
  const stays = (target: Target) => {
    const zone = zoneOf(target, [...from, ...to], steps);
    return zone === undefined ? undefined : to.some((mapping) => mapping.zone === zone);
  };
  const atRisk = registries.flatMap((id) => {
    const found = targetsIn(id, steps);
    const healthy = found.filter(isHealthy);
    const listed = registryWithId(id, steps)?.targets;
    const wanted = listed?.length ? listed : found;
    const survives = (target: Target) => stays(target) && wanted.some((one) => one.id === target.id);
    if (healthy.length === 0 || healthy.some(survives)) return [];
    return [{ id, isStranded: wanted.every((target) => stays(target) === false) }];
  });
  const stranded = atRisk.filter(({ isStranded }) => isStranded).map(({ id }) => steps.label(id));
  const awaited = atRisk.filter(({ isStranded }) => !isStranded).map(({ id }) => id);
  return {
    stage: 'leave',
    gatedBy: healthGates(awaited, steps),
    hazards: { downtime: stranded.length > 0 && `the zones that remain hold no target of ${stranded.join(' or ')}` },
  };
}

/** Relations for a step that has to leave zones before their successors can be joined, so that there is nothing to wait for. */
export function leavingEarly(
  registries: Id[],
  from: SubnetMapping[],
  left: SubnetMapping[],
  steps: Drafter,
): Relations {
  const remaining = from.filter((mapping) => !left.includes(mapping));
  const { gatedBy = [], hazards } = leavingZones(registries, from, remaining, steps);
  const zones = left.map(({ zone }) => zone).join(' and ');
  return {
    hazards: gatedBy.length > 0 ? { downtime: `leaves ${zones} before other zones have healthy targets` } : hazards,
  };
}
