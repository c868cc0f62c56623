/** The targets that a registry lists: resolving them, and the steps by which they join and leave. */

import { countOf, orNothing, sortedSet } from '../../../../model/collections.js';
import { asId, type Id } from '../../../../model/id.js';
import {
  isBalancer,
  isDraining,
  isHealthy,
  isInstance,
  type Target,
  type TargetHealth,
  type TargetSpec,
} from '../../../../model/kinds/balancing/targets.js';
import { type Draft, type Relations, relate } from '../../../contract/draft.js';
import type { Drafter } from '../../../contract/drafter.js';
import type { Slot, State } from '../../../contract/keys.js';
import type { Referent } from '../../../contract/references.js';
import type { Scope } from '../../../contract/scope.js';
import { diffTargets, type TargetsDiff, targetSet } from '../../../sets/targets.js';
import { restartsIn } from '../../machines/restart-order.js';
import { requireLocal } from '../foreign-arns.js';
import { checksPassed, targetDrained, targetedPort, targetsHealthy } from '../keys.js';
import { isSentTo, othersBalancerOf } from '../senders.js';
import { groupsGettingTraffic, notDrainingIn, targetsIn } from './health.js';
import { changeMembers, type Registry, secondsToPass, withPorts } from './registry.js';
import { afterTrafficStops, healthWaitRelations, lagOfDraining } from './settling.js';

/** AWS registers no stopped instance. */
function runningOnly(machines: Referent<'Instance'>[], scope: Scope): Id[] {
  const stopped = machines.filter(({ fields }) => fields?.state === 'stopped');
  for (const { id } of stopped) scope.warn(`${scope.label(id)} is stopped, so it is left out.`);
  return machines.filter((machine) => !stopped.includes(machine)).map(({ id }) => id);
}

export function resolveTargets(specs: TargetSpec[], { vpc, port }: Omit<Registry, 'id'>, scope: Scope): Target[] {
  const targets = specs.flatMap((spec): Target[] => {
    if ('ip' in spec) return [{ id: asId(spec.ip), port: spec.port }];
    if ('function' in spec) {
      requireLocal(spec.function, '/spec/targets', scope);
      return [{ id: asId(spec.function) }];
    }
    if ('loadBalancer' in spec) {
      const balancer = scope.one(spec.loadBalancer);
      scope.requireInVpc(vpc, [balancer], spec.loadBalancer.at);
      return balancer.id ? [{ id: balancer.id, port: spec.port }] : [];
    }
    if (!('instance' in spec)) return [];
    const machines = scope.all([spec.instance]);
    scope.requireInVpc(vpc, machines, spec.instance.at);
    return runningOnly(machines, scope).map((id) => ({ id, port: spec.port }));
  });
  return targetSet(targets, port);
}

/** A draining target counts as gone. */
export const registeredIn = (registry: Id, port: number, scope: Scope): Target[] =>
  targetSet(notDrainingIn(registry, scope), port);

/** Of the targets found in a predecessor, those that its successor can take. */
export function inheritTargets(found: Target[], port: number, scope: Scope): Target[] {
  const isUsable = ({ id }: Target) => {
    if (!isInstance(id)) return !scope.graph.isRetiring(id);
    const machine = scope.withId('Instance', id);
    return machine && !machine.live?.isGoing && !scope.graph.isRetiring(id) && runningOnly([machine], scope).length > 0;
  };
  return targetSet(found.filter(isUsable), port);
}

/** Waits for other people's instances that are still starting. The stack's own have such a wait among their steps. */
function awaitStrangers(ids: Id[], steps: Drafter): Draft[] {
  const machines = ids.flatMap((id) => (isInstance(id) ? (steps.withId('Instance', id) ?? []) : []));
  return machines
    .filter(({ node, live }) => !node && live?.facts.phase === 'pending')
    .map(({ id }) => steps.wait(`wait until ${id} is running`, 'instanceState', { instance: id, state: 'running' }));
}

/** The listeners that can go once these targets have left. */
export const portsFreedBy = (targets: Target[], registry: Pick<Registry, 'port'>): Slot[] =>
  withPorts(targets, registry).flatMap(({ id, port }) => (isBalancer(id) ? targetedPort(id, port) : []));

export function awaitDrained(
  targets: Target[],
  registry: Registry,
  steps: Drafter,
  relations: Relations,
): Draft | undefined {
  if (targets.length === 0) return undefined;
  const input = { registry: registry.id, targets: withPorts(targets, registry) };
  const ids = targets.map(({ id }) => id);
  const summary = `wait for ${countOf(targets, 'target')} to drain`;
  return steps.wait(summary, 'drained', input, {
    releases: ids,
    touches: ids,
    readies: ids.map(targetDrained),
    frees: portsFreedBy(targets, registry),
    lags: lagOfDraining(registry.id, steps),
    ...relations,
  });
}

/** Deregisters those of the targets that are not draining yet. Returns the step after which all of them have drained. */
export function drain(
  found: TargetHealth[],
  registry: Registry,
  steps: Drafter,
  leaving: (ids: Id[]) => Relations,
  drained: Relations,
): Draft | undefined {
  const registered = found.filter((target) => !isDraining(target));
  const after = changeMembers('deregister', registered, registry, steps, leaving);
  return awaitDrained(found, registry, steps, { after, ...drained });
}

/** The instances whose own steps take them out of the registry and put them back. */
export const restartingIn = (registry: Id, { graph }: Scope): Set<Id> =>
  new Set(restartsIn(registry, graph).flatMap(({ leaving, returning }) => [leaving, returning]));

/** Returns the step after which the targets have drained. Their machines and ports outlast it. */
export function deregister(
  { removed, toDrain }: TargetsDiff,
  registry: Registry,
  isEmptied: boolean,
  steps: Drafter,
  relations: Relations,
) {
  const after = changeMembers('deregister', removed, registry, steps, (releases) => ({
    stage: 'leave',
    releases,
    touches: releases,
    ...afterTrafficStops([registry.id], steps, () => !isEmptied),
    ...relations,
  }));
  return awaitDrained(toDrain, registry, steps, { stage: 'leave', after });
}

/** Before a registry is deleted. Returns the step after which every target has drained. */
export function deregisterAll(registry: Registry, steps: Drafter): Draft | undefined {
  const { id, port } = registry;
  const diff = diffTargets(registeredIn(id, port, steps), [], { port, health: targetsIn(id, steps) });
  return deregister(diff, registry, true, steps, { deletes: [id] });
}

/**
 * Whether these targets have to leave a group before its first traffic comes. One in security groups that are being
 * replaced gets no rule for that traffic, and may still pass a check on another port.
 */
function startsWithoutRetirees(group: Id, leaving: Target[], scope: Scope): boolean {
  const { graph } = scope;
  const isUnopened = ({ id }: Target) =>
    graph.isRetiring(id) && scope.withId('Instance', id)?.fields?.securityGroups.some((one) => graph.isRetiring(one));
  if (!graph.index(groupsGettingTraffic).has(group) || isSentTo(group, graph)) return false;
  const isOthers = othersBalancerOf({ id: group, live: graph.withId<'TargetGroup'>(group)?.current }, graph);
  return !isOthers && leaving.filter(({ id }) => isInstance(id)).some(isUnopened);
}

/** Returns whether any target joins. `poolMembers` is undefined for a registry that has no pool. */
export function changeTargets(
  existing: Target[],
  registry: Registry,
  poolMembers: Id[] | undefined,
  steps: Drafter,
): boolean {
  const { id, port, targets: wanted } = registry;
  if (!wanted) return false;
  const restarting = restartingIn(id, steps);
  const diff = diffTargets(existing, wanted, { port, health: targetsIn(id, steps), restarting, poolMembers });
  changeMembers('register', diff.added, registry, steps, (ids) => ({
    stage: 'join',
    after: awaitStrangers(ids, steps),
  }));
  const isEmptied = wanted.length === 0 && !poolMembers;
  if (startsWithoutRetirees(id, diff.removed, steps)) {
    const after = changeMembers('deregister', diff.removed, registry, steps, (releases) => ({
      releases,
      touches: releases,
    }));
    const drained = awaitDrained(diff.toDrain, registry, steps, { after });
    if (drained) relate(drained, { readies: [targetsHealthy(id)] });
    return diff.added.length > 0;
  }
  deregister(diff, registry, isEmptied, steps, {
    gatedBy: diff.removesHealthy && !isEmptied ? [targetsHealthy(id)] : [],
    hazards: { downtime: diff.removesHealthy && isEmptied && 'leaves it with no target' },
  });
  return diff.added.length > 0;
}

const provingHealth = (registry: Id, scope: Scope): Relations => ({
  ...healthWaitRelations(registry, scope),
  readies: [targetsHealthy(registry), checksPassed(registry)],
});

/** Always drafted, since a resumed run may have nothing left to do but the step that it gates. Linking drops it if unneeded. */
export function awaitHealth(registry: Registry, leaving: Id[], hasNewTargets: boolean, steps: Drafter): Draft {
  const { id, targets } = registry;
  // A target that was unhealthy in the predecessor must not hold up the replacement for good.
  const before = steps.node.predecessor ? targetsIn(steps.node.predecessor.id, steps) : [];
  const unhealthy = before.some(isHealthy)
    ? before.filter(({ state }) => state === 'unhealthy').map((one) => one.id)
    : [];
  const awaited = targets?.filter((target) => !unhealthy.includes(target.id));
  const input = awaited?.length
    ? { registry: id, targets: withPorts(awaited, registry) }
    : {
        registry: id,
        except: orNothing(sortedSet([...unhealthy, ...leaving])),
        ...(leaving.length > 0 && { needsOthers: true as const }),
      };
  const relations: Relations = { ...provingHealth(id, steps), keep: hasNewTargets ? 'advisory' : undefined };
  return steps.wait('wait for healthy targets', 'healthy', { ...input, within: secondsToPass(id, steps) }, relations);
}

/** The gates of a step that relies on these groups. Drafts the waits for other people's; the stack's draft their own. */
export function healthGates(groups: Id[], steps: Drafter): State[] {
  for (const group of groups.filter((one) => !steps.graph.withId(one))) {
    if (steps.drafts.some(({ readies }) => readies?.includes(targetsHealthy(group)))) continue;
    const input = { registry: group, within: secondsToPass(group, steps) };
    steps.wait(`wait for healthy targets in ${group}`, 'healthy', input, provingHealth(group, steps));
  }
  return groups.map(targetsHealthy);
}
